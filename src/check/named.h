/* Named problems: the cases that nbody bench takes in place of a system. */
#pragma once

#include "check/cases.h"
#include "run/checks.h"

/* Collective. NULL for the name of a system. Refuses any other word. */
const Case *named_find(const Comm *comm, const char *word);

/* The options of the command line, completed by the problem's. */
Parameters named_options(const Comm *comm, const Case *which, const Parameters *options);

/* What a run with those options must give, in the precision and on the device that it has. */
Record named_record(const Comm *comm, const Case *which, const Parameters *options,
                    Precision precision, bool on_gpu);

/* nbody problems. No field has a blank. */
void named_print_table(void);
