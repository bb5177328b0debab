/* Molecular dynamics with short-range forces in a periodic box. step.c has the algorithm. */
#pragma once

#include "system/engine.h"

/* `shared` has the engine's communicator, model, timers, device and transport. Sets the skin among
 * the parameters. */
Engine *md_create(Engine shared, Parameters *parameters);
