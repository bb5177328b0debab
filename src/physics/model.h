/* Everything that shapes the bits of a run, apart from the particles. */
#pragma once

#include "physics/box.h"
#include "physics/eam_tables.h"
#include "physics/exact_sum.h"
#include "physics/expansion.h"
#include "physics/gravity.h"
#include "physics/pair_style.h"
#include "physics/particle.h"
#include "physics/pme_plan.h"
#include "physics/rigid.h"
#include "physics/update.h"

/* The first choices of --interaction; physics/pair/styles.h has them all. */
enum { INTERACTION_LJ, INTERACTION_EAM, INTERACTION_GRAVITY };

typedef enum Precision { PRECISION_AUTO, PRECISION_MIXED, PRECISION_DOUBLE } Precision;
typedef enum UnitSystem { UNITS_REDUCED, UNITS_METAL } UnitSystem;
typedef enum ThermostatMethod {
    THERMOSTAT_NONE,
    THERMOSTAT_LANGEVIN,
    THERMOSTAT_NOSE_HOOVER
} ThermostatMethod;

typedef struct Units {
    double boltzmann;
    double energy_per_mv2;
    double pressure_per_energy_density;
    double coulomb; /* the energy of two unit charges at unit distance */
} Units;

/* LAMMPS's constants, and CODATA's for Coulomb's, which LAMMPS rounds to 8 digits. */
static inline Units units_of(int system) {
    const Units reduced = {1, 1, 1, 1};
    const Units metal = {8.617343e-5, 1.0364269e-4, 1.6021765e6, 14.3996454784};
    return system == UNITS_METAL ? metal : reduced;
}

enum { MOST_TYPES = 16 };

/* A particle's type is the place of its species among those present, in ascending order. Where the
 * physics does not tell species apart, there is one type. */
typedef struct AtomTypes {
    int count;
    int32_t species[MOST_TYPES];
} AtomTypes;

FORMULA int type_of(const AtomTypes *types, int32_t species) {
    int type = 0;
    while (type + 1 < types->count && types->species[type] != species)
        type++;
    return type;
}

typedef struct Thermostat {
    ThermostatMethod method;
    double temperature, damping;
    uint64_t seed;
} Thermostat;

typedef struct Model {
    int interaction;
    Precision precision;
    Units units;
    double dt;
    int64_t particles;
    double total_mass, least_mass; /* the least of those above 0 */
    double common_mass;            /* 0 if masses differ */
    double max_energy_error;
    AtomTypes types;
    int64_t type_counts[MOST_TYPES];

    /* Short-range forces. */
    Box box;
    double cutoff;   /* the longest */
    double diameter; /* of the smallest particle, roughly */
    Thermostat thermostat;
    const PairStyle *pair_style; /* or NULL */
    Pair pairs[MOST_TYPES][MOST_TYPES];
    bool shift, tail;
    bool extrapolate; /* past the embedding table */
    const EamTables *eam;
    int elements[MOST_TYPES]; /* of `eam`, by type */

    int64_t rigid_molecules;
    RigidShape shape;                      /* of them all */
    uint32_t centre_types, hydrogen_types; /* a bit for each; a free atom is a centre */
    bool coulomb;
    PmePlan pme; /* or cosmology's, in scaled units, with masses for charges */

    GravityLaw gravity;
    double softenings[MOST_TYPES]; /* as in GravityLaw, by type */

    bool cosmological; /* then `dt` is the longest step in ln a */
    Background background;
    double until;   /* the last scale factor, or 0 */
    double spacing; /* of the particles, if they were a lattice */
} Model;

static inline bool model_needs_water_engine(const Model *model) {
    return model->coulomb || model->rigid_molecules > 0;
}

/* A rigid molecule has three constraints. Only Langevin's noise moves the centre of mass. */
static inline double degrees_of_freedom(const Model *model) {
    return 3 * (double)(model->particles - model->rigid_molecules -
                        (model->thermostat.method != THERMOSTAT_LANGEVIN));
}

/* What an atom gets from its neighbours, in fixed-point units. All but the force count each of its
 * pairs in full. */
enum { SUM_FORCE = 0, SUM_ENERGY = 3, SUM_SHIFT, SUM_VIRIAL, SUM_COUNT = SUM_VIRIAL + 6 };

typedef struct ForceSums {
    double values[SUM_COUNT];
    bool overlap;
} ForceSums;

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
    TOTAL_STRESS,                     /* pressure tensor times volume */
    TOTAL_COULOMB = TOTAL_STRESS + 6, /* a part of the potential energy */
    TOTAL_COUNT
};

FORMULA int tensor_row(int part) {
    return part < 3 ? part : part / 5;
}

FORMULA int tensor_column(int part) {
    return part < 3 ? part : part > 3 ? 2 : 1;
}

typedef struct Totals {
    ExactSum sums[TOTAL_COUNT];
} Totals;

/* How many of MD's totals, from the first on. */
FORMULA int totals_measured(Measure measure) {
    return measure == MEASURE_ALL       ? TOTAL_COUNT
           : measure == MEASURE_ENERGY  ? ENERGY_TOTALS
           : measure == MEASURE_KINETIC ? TOTAL_MV2 + 1
                                        : 0;
}

/* Relative errors of the acceleration. */
typedef struct ForceError {
    double median, percentile99;
} ForceError;
