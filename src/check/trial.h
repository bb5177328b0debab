/* Runs the cases in memory, through the step loop of any other run. Collective. */
#pragma once

#include "check/cases.h"
#include "check/result.h"
#include "run/machine.h"

/* Trials are numbered: each case, in each precision that it has. */
int trial_count(void);
Result trial_run(Machine *machine, const Comm *comm, int trial);

/* Gives the rate of the timed case's fastest interval. */
Result trial_time(Machine *machine, const Comm *comm);
