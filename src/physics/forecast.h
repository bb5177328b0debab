/* Lists hold while every particle is within half the skin of its reference position. A reference
 * position lies ahead of its particle, where that is expected to be over the lists' life, which
 * nearly doubles this life.
 *
 * A forecast is a hint: with any bits, the reference position is close enough and the lists are
 * exact. */
#pragma once

#include "physics/portable.h"

/* A Forecast has a signed number of units for each axis. It spans eight of the longest leads each
 * way, and wraps beyond. */
typedef uint32_t Forecast;
enum { FORECAST_BITS = 10, UNITS_PER_LEAD = 64 };

/* How far a reference position may lie from its particle. */
static inline double longest_lead(double skin) {
    return 0.47 * skin;
}

/* The steps to look ahead, if the next lists last as long as ones of this age. Collisions soon
 * spoil a forecast, and long-lived lists, as a solid's are, do better with none. */
static inline float forecast_horizon(int64_t list_age) {
    return list_age > 48 ? 0 : fminf(0.5F * (float)list_age, 8);
}

/* The mean of a parabola over twice the horizon. `kick` is half a step's. */
FORMULA Forecast forecast_for(const double velocity[3], const double kick[3], float horizon,
                              float units_per_velocity) {
    Forecast forecast = 0;
    for (int k = 0; k < 3; k++) {
        float mean_velocity = (float)fma(kick[k], (double)(4.0F / 3 * horizon), velocity[k]);
        uint32_t units =
            float_to_bits(fmaf(horizon * units_per_velocity, mean_velocity, 0x1.8p23F));
        forecast |= units % (1U << FORECAST_BITS) << (FORECAST_BITS * k);
    }
    return forecast;
}

/* Floats do, since the list cutoff has slack for them. */
typedef struct ReferencePosition {
    float at[3];
} ReferencePosition;

FORMULA ReferencePosition reference_position(const double position[3], Forecast forecast,
                                             float lead) {
    float units[3];
    for (int k = 0; k < 3; k++)
        units[k] =
            (float)((int32_t)(forecast << (32 - FORECAST_BITS * (k + 1))) >> (32 - FORECAST_BITS));
    float length = sqrtf(units[0] * units[0] + units[1] * units[1] + units[2] * units[2]);
    float unit = lead / (length > UNITS_PER_LEAD ? length : (float)UNITS_PER_LEAD);
    ReferencePosition reference;
    for (int k = 0; k < 3; k++)
        reference.at[k] = (float)(position[k] + (double)(unit * units[k]));
    return reference;
}
