/* Molecular dynamics with charges, rigid water, or both. */
#pragma once

#include "system/engine.h"

Engine *water_create(Engine shared, Parameters *parameters);
