/* report.json. */
#pragma once

#include "run/summary.h"

/* Collective. Writes ranks.csv too. */
void report_write(const Run *run, const Summary *summary);

/* On any one rank, and without MPI. */
void report_write_failure(const Run *run, const char *message);
