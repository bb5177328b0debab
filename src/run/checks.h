/* What --expect and --baseline ask of a run. */
#pragma once

#include "run/report.h"

/* Collective, before the run. Refuses a check that would have nothing to check. */
void checks_prepare(Run *run);

/* Whether the run was asked for any. */
bool checks_were_asked(const Run *run);

/* Gives the reasons for those that a finished run fails. */
void checks_judge(const Run *run, Summary *summary);
