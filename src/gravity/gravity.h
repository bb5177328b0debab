/* Gravity in an open box. step.c has the algorithm. */
#pragma once

#include "system/engine.h"

/* `shared` has the engine's communicator, model, timers, device and transport. */
Engine *gravity_create(Engine shared);
