/* The commands, but for those in check/. All are collective. */
#pragma once

#include "base/failure.h"
#include "cli/arguments.h"

/* Also bench. `started` is when the program began. */
ExitStatus command_run(Comm *comm, const Arguments *arguments, double started);
ExitStatus command_init(const Comm *comm, const Arguments *arguments);
ExitStatus command_info(const Comm *comm, const Arguments *arguments);
ExitStatus command_compare(const Comm *comm, const Arguments *arguments);
ExitStatus command_version(const Comm *comm);
