/* Kick and drift, for every workload. An update follows each force evaluation: the second half
 * kick of the step that ends, and the first half kick and the drift of the next. Between updates,
 * velocities are half a step behind. The halves round separately, so a stop between them changes
 * nothing. */
#pragma once

#include "physics/portable.h"

/* Which totals an update adds up, after its second half kick. */
typedef enum Measure { MEASURE_NOTHING, MEASURE_KINETIC, MEASURE_ENERGY, MEASURE_ALL } Measure;

/* What a thermostat does to a velocity. */
typedef struct Scaling {
    double factor, offset[3];
} Scaling;

typedef struct Update {
    int64_t step;
    Measure measure;
    bool second_kick; /* false where velocities are not behind */
    bool drift;       /* with the first half kick; without, the forces are kept */
    Scaling after_second_kick, before_first_kick;
    uint64_t noise_key;
} Update;

FORMULA void second_half_kick(const Update *update, const double kick[3], double velocity[3]) {
    const Scaling *scaling = &update->after_second_kick;
    for (int k = 0; k < 3; k++)
        if (update->second_kick)
            velocity[k] = fma(velocity[k] + kick[k], scaling->factor, scaling->offset[k]);
}

FORMULA void first_half_kick(const Update *update, const double kick[3], double velocity[3]) {
    const Scaling *scaling = &update->before_first_kick;
    for (int k = 0; k < 3; k++)
        velocity[k] = fma(velocity[k], scaling->factor, scaling->offset[k]) + kick[k];
}

FORMULA void drift(double dt, const double velocity[3], double position[3]) {
    for (int k = 0; k < 3; k++)
        position[k] += dt * velocity[k];
}
