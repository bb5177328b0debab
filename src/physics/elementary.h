/* The transcendental functions that reach the state. libm's differ between machines in the last
 * bit; these use basic arithmetic alone, and are good to a few units in the last place. */
#pragma once

#include "physics/portable.h"

#define PI 3.14159265358979323846

double portable_exp(double value);
double portable_log(double value);
double portable_cube_root(double value);

typedef struct Turn {
    double cosine, sine;
} Turn;

/* Of an angle in whole turns. */
Turn portable_turn(double turns);
