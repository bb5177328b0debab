/* What the log and the report show of a step. */
#pragma once

#include "physics/model.h"
#include "physics/nose_hoover.h"

/* What a run carries from step to step besides the particles. A checkpoint stores it. */
typedef struct Carried {
    Chain chain;
    /* Gravity's scales, which the input fixed. */
    double length_scale, origin[3];
    /* The conserved quantities as they were at step `guard_since`, and what the error in the
     * energy is a part of: K + |W| then, or in MD the highest thermal energy since. */
    double energy, energy_scale, momentum[3], angular_momentum[3];
    double guard_since, guard_next; /* steps; the energy is checked at the second */
    double safe_dt;                 /* for MD, as judged from its start */
    double noise_stream;            /* 0, or a digest of the state that an edited run began with */
    double beyond_table;            /* 1 once a density has left the embedding table */
} Carried;

/* What does not apply to a run is NaN. */
typedef struct Observables {
    double temperature, kinetic, potential, total;
    double momentum[3];

    double pressure, pressure_tensor[6];
    double virial;
    double tail_energy; /* included in `potential` */
    double mean_square_displacement;
    double conserved; /* the total plus the Nose-Hoover chain's energy */

    double virial_ratio;
    double angular_momentum[3];
    double energy_drift, momentum_drift, angular_momentum_drift;
    ForceError force_error;
} Observables;

Observables observables_unknown(void);
Observables observe(const Model *model, const Totals *totals, const Carried *carried);

/* Takes from the first step of a run what later steps go on from. */
void carried_begin(Carried *carried, const Model *model, const Totals *totals);
