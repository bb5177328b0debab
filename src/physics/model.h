/* Everything that shapes the bits of a run, apart from the particles. */
#pragma once

#include "physics/box.h"
#include "physics/eam_tables.h"
#include "physics/exact_sum.h"
#include "physics/gravity.h"

typedef enum Interaction { INTERACTION_LJ, INTERACTION_EAM, INTERACTION_GRAVITY } Interaction;
typedef enum Precision { PRECISION_AUTO, PRECISION_MIXED, PRECISION_DOUBLE } Precision;
typedef enum UnitSystem { UNITS_REDUCED, UNITS_METAL } UnitSystem;
typedef enum ThermostatKind {
    THERMOSTAT_NONE,
    THERMOSTAT_LANGEVIN,
    THERMOSTAT_NOSE_HOOVER
} ThermostatKind;

typedef struct Units {
    double boltzmann;
    double energy_per_mv2;
    double pressure_per_energy_density;
} Units;

/* LAMMPS's constants. */
static inline Units units_of(int system) {
    const Units reduced = {1, 1, 1};
    const Units metal = {8.617343e-5, 1.0364269e-4, 1.6021765e6};
    return system == UNITS_METAL ? metal : reduced;
}

enum { MOST_KINDS = 16 };

/* A particle's kind is the place of its species among those present, in ascending order. Where the
 * physics does not tell species apart, there is one kind. */
typedef struct Kinds {
    int count;
    int32_t species[MOST_KINDS];
} Kinds;

FORMULA int kind_of(const Kinds *kinds, int32_t species) {
    int kind = 0;
    while (kind + 1 < kinds->count && kinds->species[kind] != species)
        kind++;
    return kind;
}

typedef struct LjPair {
    double epsilon, sigma, cutoff;
} LjPair;

typedef struct Thermostat {
    ThermostatKind kind;
    double temperature, damping;
    uint64_t seed;
} Thermostat;

typedef struct Model {
    Interaction interaction;
    Precision precision;
    Units units;
    double dt;
    int64_t particles;
    double total_mass, least_mass; /* the least of those above 0 */
    double common_mass;            /* 0 if masses differ */
    double max_energy_error;
    Kinds kinds;
    int64_t kind_counts[MOST_KINDS];

    /* Short-range forces. */
    Box box;
    double cutoff;   /* the longest */
    double diameter; /* of the smallest particle, roughly */
    Thermostat thermostat;
    LjPair pairs[MOST_KINDS][MOST_KINDS];
    bool shift, tail;
    bool extrapolate; /* past the embedding table */
    const EamTables *eam;
    int elements[MOST_KINDS]; /* of `eam`, by kind */

    GravityLaw gravity;
    double softenings[MOST_KINDS]; /* as in GravityLaw, by kind */
} Model;

/* Only Langevin's noise moves the centre of mass. */
static inline double degrees_of_freedom(const Model *model) {
    return 3 * (double)(model->particles - (model->thermostat.kind != THERMOSTAT_LANGEVIN));
}

/* The sums over particles from which all observables follow. Tensors are xx, yy, zz, xy, xz, yz. */
enum {
    TOTAL_MV2,
    TOTAL_POTENTIAL,
    TOTAL_MOMENTUM,

    TOTAL_ANGULAR_MOMENTUM = TOTAL_MOMENTUM + 3,
    GRAVITY_TOTALS = TOTAL_ANGULAR_MOMENTUM + 3,

    TOTAL_SHIFT = TOTAL_MOMENTUM + 3, /* what --shift would add to the potential energy */
    ENERGY_TOTALS,

    TOTAL_DISPLACEMENT2 = ENERGY_TOTALS,
    TOTAL_DISPLACEMENT,
    TOTAL_MASS_DISPLACEMENT = TOTAL_DISPLACEMENT + 3,
    TOTAL_VIRIAL = TOTAL_MASS_DISPLACEMENT + 3,
    TOTAL_STRESS, /* pressure tensor times volume */
    TOTAL_COUNT = TOTAL_STRESS + 6
};

typedef struct Totals {
    ExactSum sums[TOTAL_COUNT];
} Totals;

/* Relative errors of the acceleration. */
typedef struct ForceError {
    double median, percentile99;
} ForceError;
