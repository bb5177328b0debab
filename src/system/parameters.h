/* Every parameter, defined once: the table drives options, help, file attributes and the report. */
#pragma once

#include "base/problem.h"
#include "physics/model.h"

#include <stddef.h>
#include <stdint.h>

typedef enum DeviceChoice { DEVICE_AUTO, DEVICE_GPU, DEVICE_CPU } DeviceChoice;
typedef enum TransportChoice { TRANSPORT_AUTO, TRANSPORT_NCCL, TRANSPORT_MPI } TransportChoice;

typedef enum KernelChoice { KERNEL_TUNED, KERNEL_PLAIN } KernelChoice;

typedef enum CoulombChoice { COULOMB_PME, COULOMB_NONE } CoulombChoice;

typedef enum Boundary { BOUNDARY_PERIODIC, BOUNDARY_NONE } Boundary;

/* One of the two is set. Both zero means never. */
typedef struct Interval {
    int64_t steps;
    double seconds;
} Interval;

/* A row of --pair has two species, epsilon, the style's own coefficients and the cutoff. */
enum {
    LJ_PAIR_WIDTH = 5,
    MOST_NUMBERS = (4 + MOST_COEFFICIENTS) * MOST_TYPES * (MOST_TYPES + 1) / 2
};

typedef struct Numbers {
    int count;
    int divisor; /* of the length of each piece that they were given in */
    double values[MOST_NUMBERS];
} Numbers;

enum { MOST_PARAMETERS = 96, TEXT_SIZE = 4096 };

typedef struct Parameters {
    int interaction, precision, units;
    bool shift, tail, extrapolate;
    double dt;
    int64_t steps;
    double epsilon, cutoff;
    double coefficients[MOST_PARAMETERS]; /* of pair styles, by row of the table */
    Numbers pair;
    int coulomb;
    bool background;
    double accuracy, bond_length, bond_angle;
    char potential[TEXT_SIZE], elements[TEXT_SIZE];
    double gravity_constant, theta, max_energy_error;
    Numbers softening;
    int softening_kernel, solver;
    double omega_matter, omega_lambda, omega_radiation, hubble, scale_factor, until;
    int thermostat;
    double temperature, initial_temperature, damping;
    int64_t seed;

    char group[TEXT_SIZE];
    Numbers mass;
    int boundary;
    bool renumber;

    bool loopback;
    int device, transport, kernel;
    double skin;

    char output[TEXT_SIZE];
    bool resume, overwrite, edited, no_checkpoint, gadget;
    int64_t log_every, snapshot_every;
    Interval checkpoint_every;
    double walltime;
    uint64_t expect;

    int64_t cells[3];
    int64_t particles;
    bool per_rank;
    double density;
    int64_t warmup;
    double box, omega_baryon, little_h, spectral_index, sigma8;
    char spectrum[TEXT_SIZE];

    double stall_timeout;
    char baseline[TEXT_SIZE], junit[TEXT_SIZE], replay[TEXT_SIZE];
    double max_slowdown, tolerance;
    bool each_gpu;

    bool has[MOST_PARAMETERS]; /* by row of the table */
} Parameters;

#define LEAST_SCALE_FACTOR 1e-6
#define MOST_SCALE_FACTOR 1e6

static inline bool is_cosmological(const Parameters *parameters) {
    return parameters->omega_matter > 0;
}

static inline bool parameters_end_at(const Parameters *parameters, int64_t step, double time) {
    return step == parameters->steps ||
           (is_cosmological(parameters) && parameters->until > 0 && time >= parameters->until);
}

typedef enum ValueType {
    VALUE_FLAG,
    VALUE_CHOICE,
    VALUE_COUNT,
    VALUE_REAL,
    VALUE_TEXT,
    VALUE_LIST,
    VALUE_PAIRS, /* adds to those before it */
    VALUE_CELLS,
    VALUE_DURATION,
    VALUE_INTERVAL,
    VALUE_HASH
} ValueType;

/* Which commands take a parameter, and what becomes of it. */
enum {
    FOR_RUN = 1,
    FOR_INIT = 2,
    FOR_BENCH = 4,
    FOR_COMPARE = 32,
    FOR_VERIFY = 64,
    FOR_DEVICES = 128,
    FOR_INFO = 1 << 20,
    FOR_SOAK = 1 << 21,
    STORED = 8, /* is an attribute of /parameters/nbody */
    INHERITED =
        1 << 22, /* unless at its default, is stored for later runs even if it does not apply */
    COEFFICIENT = 1 << 23,    /* of the pair styles that name it */
    SHAPES_BITS = 16,         /* may not change under --resume */
    SHAPES_PROBLEM = 1 << 24, /* changes the first state, the potential or the last step */
};

/* A row with any of these means something only in a run that has one of them. */
enum {
    WITH_ONE_PAIR = 1 << 8, /* and no --pair */
    WITH_PAIRS = 1 << 9,
    WITH_EAM = 1 << 10,
    WITH_GRAVITY = 1 << 11,
    WITH_THERMOSTAT = 1 << 12,
    WITH_NOISE = 1 << 13,
    WITH_ENERGY = 1 << 14, /* that is conserved */
    WITH_COULOMB = 1 << 15,
    WITH_COSMOLOGY = 1 << 16,
    WITH_MD = WITH_PAIRS | WITH_EAM,
    WITH_ANY = WITH_ONE_PAIR | WITH_MD | WITH_GRAVITY | WITH_THERMOSTAT | WITH_NOISE | WITH_ENERGY |
               WITH_COULOMB | WITH_COSMOLOGY
};

typedef struct Parameter {
    const char *group, *name;
    size_t offset;
    ValueType type;
    int uses;
    const char *form;     /* as the help shows it; for a choice, the words in the enum's order */
    const char *fallback; /* the default, or NULL */
    double least, most;
    const char *help;
} Parameter;

/* The table ends with a row whose name is NULL. */
extern const Parameter PARAMETER_TABLE[];
#define EACH_PARAMETER(row) for (const Parameter *(row) = PARAMETER_TABLE; (row)->name; (row)++)

enum { VALUE_SIZE = 96, FORMATTED_SIZE = 26 * MOST_NUMBERS };

/* Takes `_` for `-`. NULL if unknown. */
const Parameter *parameter_find(const char *name);
const Parameter *parameter_nearest(const char *name, int uses);

/* The name with `_` for `-`, as files and the report have it. */
void parameter_key(const Parameter *row, char key[VALUE_SIZE]);

bool parameter_has(const Parameters *parameters, const Parameter *row);
bool parameters_have(const Parameters *parameters, const char *name);
const void *parameter_value(const Parameters *parameters, const Parameter *row);
double parameters_real(const Parameters *parameters, const char *name);

/* `label` names the value's source in a message. */
bool parameter_parse(Parameters *parameters, const Parameter *row, const char *text,
                     const char *label, Problem *problem);

/* Text that parses back to the same value. */
const char *parameter_format(const Parameters *parameters, const Parameter *row,
                             char buffer[FORMATTED_SIZE]);

/* Whether both lack it, or have one value. */
bool parameter_is_same(const Parameters *one, const Parameters *other, const Parameter *row);

/* `making` is for init and bench, which need a seed and a temperature in any case. */
bool parameter_applies(const Parameters *parameters, const Parameter *row, bool making);

/* Whether a file gets it: it is present, STORED and applies. */
bool parameter_is_stored(const Parameters *parameters, const Parameter *row);

/* Refuses an option that would have no effect. */
bool parameters_check_options(const Parameters *parameters, const Parameters *options, bool making,
                              Problem *problem);

/* For values that the program itself chooses. */
void parameters_set(Parameters *parameters, const char *name, const char *text);
void parameters_suggest(Parameters *parameters, const char *name, const char *text);

void parameters_forget(Parameters *parameters, const char *name);

/* Gives `parameters` what it lacks from `fallbacks`, or from the table's defaults. */
void parameters_fill(Parameters *parameters, const Parameters *fallbacks);
void parameters_fill_defaults(Parameters *parameters);

/* Of the stored names and values that have all of `uses`. */
uint64_t parameters_digest(const Parameters *parameters, int uses);
