/* nbody devices: where each rank runs, how fast it moves data, and what is wrong with that. */
#pragma once

#include "base/failure.h"
#include "system/parameters.h"

/* Collective. */
ExitStatus command_devices(const Comm *comm, const Parameters *options);
