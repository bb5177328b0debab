/* nbody verify: the built-in acceptance suite. */
#pragma once

#include "base/failure.h"
#include "system/parameters.h"

/* Collective. */
ExitStatus command_verify(const Comm *comm, const Parameters *options);
