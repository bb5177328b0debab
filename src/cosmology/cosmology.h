/* The engine of cosmology: gravity's tree and the mesh, in a periodic box that expands. */
#pragma once

#include "system/engine.h"

Engine *cosmology_create(Engine shared);
