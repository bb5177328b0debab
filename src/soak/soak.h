/* nbody soak: a burn-in that names the culprit. */
#pragma once

#include "cli/parameters.h"
#include "comm/failure.h"

/* Collective. `started` is when the program began. */
ExitStatus command_soak(Job *job, const Parameters *options, double started);
