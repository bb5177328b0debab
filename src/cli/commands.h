/* The commands, but for those in check/. All are collective. */
#pragma once

#include "cli/arguments.h"
#include "comm/failure.h"

/* Also bench. `started` is when the program began. */
ExitStatus command_run(Job *job, const Arguments *arguments, double started);
ExitStatus command_init(const Job *job, const Arguments *arguments);
ExitStatus command_info(const Job *job, const Arguments *arguments);
ExitStatus command_compare(const Job *job, const Arguments *arguments);
ExitStatus command_version(const Job *job);
