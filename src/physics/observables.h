/* What the log and the report show of a step. */
#pragma once

#include "physics/digest.h"
#include "physics/model.h"
#include "physics/nose_hoover.h"

/* What a run carries from step to step besides the particles. A checkpoint stores it. */
typedef struct RestartState {
    Chain chain;
    /* Gravity's scales, which the input fixed. */
    double length_scale, origin[3];
    /* The conserved quantities as they were at step `guard_since`, and what the error in the
     * energy is a part of: K + |W| then, or in MD the highest thermal energy since. */
    double energy, energy_scale, momentum[3], angular_momentum[3];
    double recent_energy;           /* in MD, as it was up to some thousand steps ago; 0 at first */
    double guard_since, guard_next; /* steps; the energy is checked at the second */
    double safe_dt;                 /* for MD, as judged from its start */
    double noise_stream;            /* 0, or a digest of the state that an edited run began with */
    double beyond_table;            /* 1 once a density has left the embedding table */
    double expansion_work;          /* see Expansion */
} RestartState;

/* The key of a run's random numbers. */
static inline uint64_t restart_noise_key(const RestartState *restart, uint64_t seed) {
    return restart->noise_stream == 0 ? seed : digest_word((uint64_t)restart->noise_stream, seed);
}

/* What does not apply to a run is NaN. */
typedef struct Observables {
    double temperature, kinetic, potential, total;
    double momentum[3];
    double internal_kinetic;           /* about the centre of mass */
    double guarded_energy;             /* what exact steps would keep constant */
    double energy_drift, recent_drift; /* its errors, as parts of the scale in RestartState */

    double pressure, pressure_tensor[6];
    double virial;
    double tail_energy, coulomb; /* included in `potential` */
    double mean_square_displacement;
    double conserved; /* the total plus the Nose-Hoover chain's energy */

    double virial_ratio;
    double angular_momentum[3];
    double momentum_drift, angular_momentum_drift;
    ForceError force_error;

    double scale_factor, redshift;
} Observables;

/* By Layzer and Irvine's equation, a (K + W) + work is constant. */
typedef struct Expansion {
    double scale_factor;
    double work; /* the integral of K da so far */
} Expansion;

Observables observables_unknown(void);
Observables observe(const Model *model, const Totals *totals, const RestartState *restart,
                    double thermostat_energy);

/* Turns what observe() gives of comoving gravity into peculiar energies and their error. */
void observe_expansion(const Model *model, const RestartState *restart, Expansion expansion,
                       Observables *seen);

/* The kinetic energy of the centre of mass. */
double bulk_energy(const Model *model, const double momentum[3]);
