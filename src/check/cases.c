#include "check/cases.h"

_Static_assert(NUMERICS_VERSION == 1, "renew the hashes below, as docs/checking.md says");

#define LJ "epsilon=1 sigma=1 cutoff=2.5 tail=false units=reduced seed=1 "
#define MELT LJ "density=0.8442 temperature=1.44 dt=0.005 shift=false thermostat=none "
#define LIQUID LJ "density=0.8 temperature=1 dt=0.005 shift=true "
#define LANGEVIN LIQUID "thermostat=langevin damping=0.1"
#define COPPER                                                                                     \
    "units=metal seed=1 thermostat=none density=0.08467107295871168 temperature=1600 dt=0.002"
#define STARS "G=1 seed=1 max-energy-error=0.01 "
#define PLUMMER STARS "softening-kernel=plummer dt=0.00390625 "
#define GALAXIES STARS "softening=0.2,0.05 softening-kernel=spline dt=0.03125 "

// clang-format off
const Case CASES[] = {
    /* These take a core about 10 ms each, so that a soak of seconds gets through them all. */
    {"lj", FOR_SOAK, "lj", MELT, {500, 100},
     0xeb2a7e1f86da19a6, 0xe647f606f4e31d84,
     {{FIRST_POTENTIAL, -6.7733681, 5e-6}}, .on_gpu = {500000, 2000}},
    {"lj-langevin", FOR_SOAK, "lj", LANGEVIN, {256, 80},
     0x35e6301c002021c4, 0x07d5e14b2f747fcb, .on_gpu = {500000, 500}},
    {"eam", FOR_SOAK, "copper", COPPER, {256, 20},
     0x4c4b3bde9caa7239, 0xabd86e094213fd56, .on_gpu = {500000, 500}},
    {"direct", FOR_SOAK, "plummer", PLUMMER "softening=0.05 solver=direct", {600, 16},
     0x3d1c77813a52cbe2, 0x6e154934902daf24, .on_gpu = {65536, 32}},
    {"tree", FOR_SOAK, "plummer", PLUMMER "softening=0.05 solver=tree theta=0.5", {600, 8},
     0xfd2246537dec6085, 0x2bae86b4a7ae311e, .on_gpu = {262144, 64}},

    /* LAMMPS's log of bench/in.lj, at step 0. */
    {"melt", FOR_VERIFY, "lj", MELT, {32000, 12},
     0x8c068c8a4ad05df6, 0x2de2c4cbe7fc675a,
     .expectations = {{FIRST_POTENTIAL, -6.7733681, 5e-6}, {FIRST_TOTAL, -4.6134356, 5e-6},
                      {FIRST_PRESSURE, -5.0197073, 1e-5}}},
    {"mixture", FOR_VERIFY, "kob-andersen",
     "pair=0,0,1,1,2.5,0,1,1.5,0.8,2,1,1,0.5,0.88,2.2 shift=true tail=false units=reduced seed=1 "
     "thermostat=none density=1.2 temperature=2 dt=0.002", {864, 100},
     0xf7ec7cebf1bd5260, 0x6d6cc38523ef905c,
     .expectations = {{FORCE_ERROR, 0, 1e-5}, {ENERGY_CHANGE, 0, 3e-4}}},
    /* The lattice sum of the formulas of Zhou, Johnson and Wadley (2004), with our cutoff. */
    {"copper", FOR_VERIFY, "copper", COPPER, {500, 100},
     0x5e42f45d6da1dddc, 0xb3ed0ab1334742fc,
     .expectations = {{FIRST_POTENTIAL, -3.5394382, 1e-5}, {ENERGY_CHANGE, 0, 1e-4}}},
    /* Without a thermostat, half the heat goes into the lattice and the temperature nears 0.5. */
    {"langevin", FOR_VERIFY, "lj", LANGEVIN, {500, 300},
     0x98157aadf491fc27, 0x133d60573f929ddd,
     .expectations = {{MEAN_TEMPERATURE, 1, 0.05}}},
    {"nose-hoover", FOR_VERIFY, "lj", LIQUID "thermostat=nose-hoover damping=0.05", {500, 300},
     0xcda1ddaf94dd4f86, 0xb33f6ce1ca383393,
     .expectations = {{MEAN_TEMPERATURE, 1, 0.05}, {ENERGY_CHANGE, 0, 1e-3}}},
    /* One period, 6.32591398, of the orbit of Chenciner and Montgomery (2000). */
    {"figure-eight", FOR_VERIFY, "figure-eight",
     STARS "softening=0 softening-kernel=plummer solver=direct dt=0.01265182796", {3, 500},
     0, 0xcad0162ec364e68d,
     .expectations = {{FIRST_TOTAL, -1.287141991766, 1e-9}, {RETURN_DISTANCE, 0, 4e-4}}},
    /* A Plummer sphere in standard units has an energy of -1/4. */
    {"plummer-direct", FOR_VERIFY, "plummer", PLUMMER "softening=0.01 solver=direct", {2500, 8},
     0x93c2e2a97722c2e3, 0xcd3767df88e2a231,
     .expectations = {{FIRST_TOTAL, -0.25, 0.01}, {FORCE_ERROR, 0, 1e-5},
                      {ENERGY_CHANGE, 0, 1e-5}}},
    {"plummer-tree", FOR_VERIFY, "plummer", PLUMMER "softening=0.01 solver=tree theta=0.5",
     {2500, 8},
     0xa265a8fce8a29270, 0x7cac47da1e75da3c,
     .expectations = {{FIRST_TOTAL, -0.25, 0.01}, {FORCE_ERROR, 0, 2e-3},
                      {ENERGY_CHANGE, 0, 1e-4}}},
    {"spline-direct", FOR_VERIFY, "galaxies", GALAXIES "solver=direct", {1500, 8},
     0xd691526ce0b29542, 0x1958f6477885964e,
     .expectations = {{FORCE_ERROR, 0, 1e-5}, {ENERGY_CHANGE, 0, 1e-4}}},
    {"spline-tree", FOR_VERIFY, "galaxies", GALAXIES "solver=tree theta=0.5", {1500, 8},
     0x717fdfcfd2964ef7, 0x0fc035bef3d4cc29,
     .expectations = {{FORCE_ERROR, 0, 2e-3}, {ENERGY_CHANGE, 0, 1e-4}}},
    {0},
};
// clang-format on

_Static_assert(2 * sizeof CASES / sizeof *CASES <= MOST_WORKLOADS, "raise MOST_WORKLOADS");

int workloads_list(int command, Workload list[MOST_WORKLOADS]) {
    int count = 0;
    for (const Case *which = CASES; which->name; which++) {
        if (which->command == command && which->mixed_hash)
            list[count++] = (Workload){which, PRECISION_MIXED, which->size};
        if (which->command == command && which->double_hash)
            list[count++] = (Workload){which, PRECISION_DOUBLE, which->size};
    }
    return count;
}

bool workload_is_approximate(const Workload *workload, bool on_gpu) {
    return on_gpu && workload->precision == PRECISION_MIXED &&
           strstr(workload->which->options, STARS);
}

uint64_t workload_recorded_hash(const Workload *workload, bool on_gpu) {
    const Case *which = workload->which;
    if (workload_is_approximate(workload, on_gpu) || !sizes_are_equal(workload->size, which->size))
        return 0;
    return workload->precision == PRECISION_MIXED ? which->mixed_hash : which->double_hash;
}

const char *workload_precision(const Workload *workload) {
    return workload->precision == PRECISION_MIXED ? "mixed" : "double";
}
