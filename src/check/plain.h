/* Forces by the textbook: all pairs, in double, with none of the formulas in physics/. */
#pragma once

#include "system/frame.h"

/* Collective. The rms difference between the frame's forces and those, over the rms of those. For
 * gravity, and for --pair in a rectangular box. Species must count from 0. */
double plain_force_error(const Comm *comm, const Frame *frame);
