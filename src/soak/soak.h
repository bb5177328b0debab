/* nbody soak: a burn-in that names the culprit. */
#pragma once

#include "base/failure.h"
#include "system/parameters.h"

/* Collective. `started` is when the program began. */
ExitStatus command_soak(Comm *comm, const Parameters *options, double started);
