#include "check/cases.h"

#include <assert.h>

_Static_assert(NUMERICS_VERSION == 2, "renew the hashes below, as docs/checking.md says");

#define LJ "epsilon=1 sigma=1 cutoff=2.5 tail=false units=reduced seed=1 "
#define MELT LJ "density=0.8442 temperature=1.44 dt=0.005 shift=false thermostat=none "
#define LIQUID LJ "density=0.8 temperature=1 dt=0.005 shift=true "
#define LANGEVIN LIQUID "thermostat=langevin damping=0.1"
#define COPPER                                                                                     \
    "units=metal seed=1 thermostat=none density=0.08467107295871168 temperature=1600 dt=0.002"
#define STARS "G=1 seed=1 max-energy-error=0.01 "
#define PLUMMER STARS "softening-kernel=plummer dt=0.00390625 "
#define GALAXIES STARS "softening=0.2,0.05 softening-kernel=spline dt=0.03125 "
#define UNIVERSE                                                                                   \
    "seed=1 max-energy-error=0.01 omega-matter=0.308 omega-lambda=0.692 omega-baryon=0.0482 "      \
    "little-h=0.678 "                                                                              \
    "spectral-index=0.96 sigma8=0.81 softening-kernel=spline solver=tree theta=0.45 dt=0.025 "

#define WATER                                                                                      \
    "units=metal seed=1 pair=0,0,0.00673853,3.16555789,10,0,1,0,1,10,1,1,0,1,10 shift=false "      \
    "tail=true coulomb=pme accuracy=3e-5 bond-length=1 bond-angle=109.47 density=0.100083 "        \
    "temperature=300 dt=0.002 "

/* Named problems have the defaults of their systems. */
#define METAL                                                                                      \
    "units=metal seed=1 thermostat=none density=0.08467107748473354 temperature=1600 dt=0.005"
#define HEATED LJ "density=0.8442 temperature=1.44 dt=0.005 shift=false thermostat=langevin"

// clang-format off
/* LAMMPS's log of bench/in.lj at step 0, whose 32,000 atoms have 31,999 times 3 degrees of freedom. */
#define MELT_START(atoms) \
    {FIRST_POTENTIAL, -6.7733681, 5e-6}, \
    {FIRST_PRESSURE, -5.0197073 + 0.8442 * 1.44 * (1.0 / 32000 - 1.0 / (atoms)), 1e-5}
#define LJ_PROBLEM(name, atoms, steps, ...) \
    {name, FOR_BENCH, "lj", MELT, {atoms, steps}, __VA_ARGS__, \
     .expectations = {MELT_START(atoms), {ENERGY_DRIFT, 0, 2e-4}}}
#define LANGEVIN_PROBLEM(name, atoms, steps, ...) \
    {name, FOR_BENCH, "lj", HEATED, {atoms, steps}, __VA_ARGS__, \
     .expectations = {MELT_START(atoms), {LAST_TEMPERATURE, 1.44, 0.03}}}

/* The lattice sum of the formulas of Zhou, Johnson and Wadley (2004), with our cutoff. Its slope
 * gives 932.3 bar, and the heat adds the rest. */
#define COPPER_ENERGY {FIRST_POTENTIAL, -3.5394382, 1e-5}
#define EAM_PROBLEM(name, atoms, steps, ...) \
    {name, FOR_BENCH, "eam", METAL, {atoms, steps}, __VA_ARGS__, \
     .expectations = {COPPER_ENERGY, {FIRST_PRESSURE, 932.3 + 18704.2 * (1 - 1.0 / (atoms)), 2}, \
                      {ENERGY_DRIFT, 0, 1e-2}}}

/* By a converged Ewald sum over the cell of 216 molecules, of which these sizes are stacks. */
#define WATER_ENERGY {FIRST_POTENTIAL, -0.1612987, 3e-5}
#define WATER_PROBLEM(name, atoms, steps, ...) \
    {name, FOR_BENCH, "water", WATER "thermostat=none", {atoms, steps}, __VA_ARGS__, \
     .expectations = {WATER_ENERGY, {LAST_TEMPERATURE, 300, 20}, {ENERGY_DRIFT, 0, 2e-3}}}

/* A Plummer sphere in standard units has an energy of -1/4. The recorded values hold for any
 * device and both precisions: docs/benchmarks.md compares their tolerances with what differs. */
#define PLUMMER_VALUES(steps, potential, velocities, accelerations) \
    {FIRST_TOTAL, -0.25, 3e-3}, {ENERGY_DRIFT, 0, 1e-5}, {LAST_POTENTIAL, potential, 1e-6}, \
    {VELOCITY_CHECKSUM, velocities, 4e-8 * (steps)}, {ACCELERATION_CHECKSUM, accelerations, 2e-5}
#define DIRECT_PROBLEM(name, bodies, steps, mixed, exact, ...) \
    {name, FOR_BENCH, "plummer", PLUMMER "softening=0.01 solver=direct", {bodies, steps}, \
     mixed, exact, .expectations = {PLUMMER_VALUES(steps, __VA_ARGS__)}}
#define TREE_PROBLEM(name, bodies, steps, mixed, exact, ...) \
    {name, FOR_BENCH, "plummer", PLUMMER "softening=0.01 solver=tree theta=0.45", {bodies, steps}, \
     mixed, exact, .expectations = {PLUMMER_VALUES(steps, __VA_ARGS__), {TREE_FORCE_ERROR, 0, 3e-4}}}

/* The first steps from z = 49, with a spacing of 1 Mpc/h. */
#define COSMOLOGY_PROBLEM(name, side, steps, mixed, exact, velocities, accelerations) \
    {name, FOR_BENCH, "cosmology", UNIVERSE "scale-factor=0.02 softening=0.04 box=" #side, \
     {(int64_t)(side) * (side) * (side), steps}, mixed, exact, \
     .expectations = {{ENERGY_DRIFT, 0, 1e-4}, {VELOCITY_CHECKSUM, velocities, 1e-4}, \
                      {ACCELERATION_CHECKSUM, accelerations, 3e-3}}}

const Case CASES[] = {
    /* These take a core about 10 ms each, so that a soak of seconds gets through them all. */
    {"lj", FOR_SOAK, "lj", MELT, {500, 100},
     0xeb2a7e1f86da19a6, 0xe647f606f4e31d84,
     {{FIRST_POTENTIAL, -6.7733681, 5e-6}}, .on_gpu = "lj-500k"},
    {"lj-langevin", FOR_SOAK, "lj", LANGEVIN, {256, 80},
     0x35e6301c002021c4, 0x07d5e14b2f747fcb, .on_gpu = "langevin-500k"},
    {"eam", FOR_SOAK, "eam", COPPER, {256, 20},
     0x4c4b3bde9caa7239, 0xabd86e094213fd56, .on_gpu = "eam-500k"},
    {"water", FOR_SOAK, "water", WATER "thermostat=none", {192, 10},
     0x02aa5f98b9c58bb8, 0x13acdc6c945a73dd, .on_gpu = "water-140k"},
    {"direct", FOR_SOAK, "plummer", PLUMMER "softening=0.05 solver=direct", {600, 16},
     0x3d1c77813a52cbe2, 0xcce754d3de092ec7, .on_gpu = "direct-65k"},
    {"tree", FOR_SOAK, "plummer", PLUMMER "softening=0.05 solver=tree theta=0.5", {600, 8},
     0x8c4b17a7a810a078, 0x776b8e5fd2de259f, .on_gpu = "tree-262k"},
    {"cosmology", FOR_SOAK, "cosmology", UNIVERSE "scale-factor=0.2 softening=0.2 box=12", {216, 4},
     0x9cbcd35620c80346, 0x706851ec890066cb, .on_gpu = "cosmology-262k"},

    {"melt", FOR_VERIFY, "lj", MELT, {32000, 12},
     0x8c068c8a4ad05df6, 0x2de2c4cbe7fc675a,
     .expectations = {MELT_START(32000), {FIRST_TOTAL, -4.6134356, 5e-6}}},
    {"mixture", FOR_VERIFY, "kob-andersen",
     "pair=0,0,1,1,2.5,0,1,1.5,0.8,2,1,1,0.5,0.88,2.2 shift=true tail=false units=reduced seed=1 "
     "thermostat=none density=1.2 temperature=2 dt=0.002", {864, 100},
     0xf7ec7cebf1bd5260, 0x6d6cc38523ef905c,
     .expectations = {{FORCE_ERROR, 0, 1e-5}, {ENERGY_CHANGE, 0, 3e-4}}},
    {"copper", FOR_VERIFY, "eam", COPPER, {500, 100},
     0x5e42f45d6da1dddc, 0xb3ed0ab1334742fc,
     .expectations = {COPPER_ENERGY, {ENERGY_CHANGE, 0, 1e-4}}},
    /* Without a thermostat, half the heat goes into the lattice and the temperature nears 0.5. */
    {"langevin", FOR_VERIFY, "lj", LANGEVIN, {500, 300},
     0x98157aadf491fc27, 0x133d60573f929ddd,
     .expectations = {{MEAN_TEMPERATURE, 1, 0.05}}},
    {"nose-hoover", FOR_VERIFY, "lj", LIQUID "thermostat=nose-hoover damping=0.05", {500, 300},
     0xcda1ddaf94dd4f86, 0xb33f6ce1ca383393,
     .expectations = {{MEAN_TEMPERATURE, 1, 0.05}, {ENERGY_CHANGE, 0, 1e-3}}},
    {"water", FOR_VERIFY, "water", WATER "thermostat=nose-hoover damping=0.2", {648, 30},
     0x845b71614512fa22, 0x0ddda1a49c3042f1,
     .expectations = {WATER_ENERGY, {ENERGY_CHANGE, 0, 2e-4}}},
    /* Half of Madelung's constant. At a distance of sigma, Lennard-Jones adds nothing. */
    {"rock-salt", FOR_VERIFY, "rock-salt",
     "units=reduced seed=1 epsilon=0.0121 sigma=1 cutoff=1.3 shift=false tail=false coulomb=pme "
     "accuracy=3e-5 thermostat=none initial-temperature=0.001 dt=0.05", {512, 30},
     0xc0c554bb21240453, 0x0fa944e27967330b,
     .expectations = {{FIRST_POTENTIAL, -0.8737822973, 5e-5}, {ENERGY_CHANGE, 0, 1e-5}}},
    /* One period, 6.32591398, of the orbit of Chenciner and Montgomery (2000). */
    {"figure-eight", FOR_VERIFY, "figure-eight",
     STARS "softening=0 softening-kernel=plummer solver=direct dt=0.01265182796", {3, 500},
     0, 0xcad0162ec364e68d,
     .expectations = {{FIRST_TOTAL, -1.287141991766, 1e-9}, {RETURN_DISTANCE, 0, 4e-4}}},
    {"plummer-direct", FOR_VERIFY, "plummer", PLUMMER "softening=0.01 solver=direct", {2500, 8},
     0x93c2e2a97722c2e3, 0xfb037dbab7d29918,
     .expectations = {{FIRST_TOTAL, -0.25, 0.01}, {FORCE_ERROR, 0, 1e-5},
                      {ENERGY_CHANGE, 0, 1e-5}}},
    {"plummer-tree", FOR_VERIFY, "plummer", PLUMMER "softening=0.01 solver=tree theta=0.5",
     {2500, 8},
     0x809f8ecab1f9ed4a, 0xab2544c1ccb09cf7,
     .expectations = {{FIRST_TOTAL, -0.25, 0.01}, {FORCE_ERROR, 0, 2e-3},
                      {ENERGY_CHANGE, 0, 1e-4}}},
    {"spline-direct", FOR_VERIFY, "galaxies", GALAXIES "solver=direct", {1500, 8},
     0xd691526ce0b29542, 0xbea39765c4cec000,
     .expectations = {{FORCE_ERROR, 0, 1e-5}, {ENERGY_CHANGE, 0, 1e-4}}},
    {"spline-tree", FOR_VERIFY, "galaxies", GALAXIES "solver=tree theta=0.5", {1500, 8},
     0x7255d3cff4d465ae, 0x84a36642398366ba,
     .expectations = {{FORCE_ERROR, 0, 2e-3}, {ENERGY_CHANGE, 0, 1e-4}}},
    /* It starts late, so that halos have begun to form. */
    {"cosmology", FOR_VERIFY, "cosmology", UNIVERSE "scale-factor=0.3 softening=0.2 box=16", {512, 12},
     0x720482d05a8b80a5, 0x0a298a2bb6452c68,
     .expectations = {{FORCE_ERROR, 0, 1e-3}, {ENERGY_DRIFT, 0, 1e-3}}},

    /* Name, particles, steps, and the hashes in mixed and in double precision. Gravity's rows go on
     * with the last potential energy and the checksums of velocities and accelerations.
     * Cosmology's have the particles along an edge, and only the checksums. */
    LJ_PROBLEM("lj-4k", 4000, 100, 0x23911a9c8ca7f4a4, 0x67c5b264beaff143),
    LJ_PROBLEM("lj-32k", 32000, 1000, 0x821f6c1377d71b59, 0xa8cb5415ca92d367),
    LJ_PROBLEM("lj-32k-long", 32000, 20000, 0xa4cfe11bafcc2fbe, 0x3e749a5e7055e017),
    LJ_PROBLEM("lj-256k", 256000, 5000, 0xf57fae29269e2f56, 0xb73c096c8d3489b0),
    LJ_PROBLEM("lj-500k", 500000, 2000, 0x73d1bfa35f22f004, 0xda5829d54b716a71),
    LJ_PROBLEM("lj-2m", 2048000, 1000, 0x6263de84acd66aa0, 0xc72754c19967e932),
    LJ_PROBLEM("lj-16m", 16384000, 500, 0xc7eb90c0cb5ab37d, 0x1bda2c1510cfa4af),
    LJ_PROBLEM("lj-131m", 131072000, 250, 0x155e1b48e030d2a1, 0),
    LANGEVIN_PROBLEM("langevin-500k", 500000, 500, 0x93ec1909ded40582, 0x0a327c264520bd32),
    EAM_PROBLEM("eam-4k", 4000, 100, 0x6734f06cf93e4851, 0x99c018b964072f76),
    EAM_PROBLEM("eam-32k", 32000, 500, 0xdf3997646db383af, 0x2d128a23ac7cdb8c),
    EAM_PROBLEM("eam-256k", 256000, 2000, 0xd325ad121536d9d8, 0x9c2742eddd1165d3),
    EAM_PROBLEM("eam-500k", 500000, 500, 0xf32bc0fd7d7836a4, 0xa6360b38cbff78f2),
    EAM_PROBLEM("eam-2m", 2048000, 500, 0xdcb24bf605a9a1bf, 0xaf0970e4a358403f),
    EAM_PROBLEM("eam-16m", 16384000, 250, 0x6b3e02cef0de7826, 0x7a57099bbd976216),
    EAM_PROBLEM("eam-131m", 131072000, 100, 0x0fa5231d1a732832, 0),
    WATER_PROBLEM("water-5k", 5184, 50, 0x217d06459743f7dd, 0x68c0d8cc99579383),
    WATER_PROBLEM("water-17k", 17496, 5000, 0x1597b3ec79e77784, 0x717f8408b8af941e),
    WATER_PROBLEM("water-140k", 139968, 2000, 0x86c2c2fed8bf282b, 0x45f9cb7c380ae32c),
    WATER_PROBLEM("water-1m", 1119744, 500, 0x087f6ef8e194c905, 0x29e32b25410f2744),
    WATER_PROBLEM("water-30m", 30233088, 100, 0xbc6566c4294b4ea6, 0x64a67070673be71f),
    DIRECT_PROBLEM("direct-4k", 4096, 10, 0x1d6262c32c271ed9, 0x25c1e4408acb5b03,
                   -0.499611623, -0.225532862, -0.174573412),
    DIRECT_PROBLEM("direct-16k", 16384, 20, 0x61d351d78726968b, 0x17bd30d0253c3a04,
                   -0.499494199, 0.111545620, -0.321473986),
    DIRECT_PROBLEM("direct-65k", 65536, 32, 0, 0x553c54d8990ef047,
                   -0.499398606, -0.170592619, -0.457869010),
    DIRECT_PROBLEM("direct-262k", 262144, 20, 0, 0x1266688994f5bc74,
                   -0.499645294, 0.220056091, 0.303947063),
    DIRECT_PROBLEM("direct-1m", 1048576, 5, 0, 0x4bf0cbdd943ee59f,
                   -0.499698359, 0.003805767, 0.025410489),
    TREE_PROBLEM("tree-4k", 4096, 10, 0x001d0606df69c58e, 0xff4a799b457ca50e,
                 -0.499611348, -0.225532956, -0.174582625),
    TREE_PROBLEM("tree-65k", 65536, 20, 0x477183133fe7d902, 0xa53a0de9097f136d,
                 -0.499515413, -0.149885749, -0.437513528),
    TREE_PROBLEM("tree-262k", 262144, 64, 0, 0x61cd698917d001d8,
                 -0.499548284, 0.277626463, 0.383401993),
    TREE_PROBLEM("tree-1m", 1048576, 60, 0, 0x9c13da157fae11a6,
                 -0.499801546, 0.020224960, 0.099979187),
    TREE_PROBLEM("tree-8m", 8388608, 20, 0, 0xb7a013f2c6b46f89,
                 -0.499691127, 0.286055717, -0.333496274),
    TREE_PROBLEM("tree-134m", 134217728, 10, 0, 0, -0.4996861659, 0.6175177394, 0.5712590538),
    COSMOLOGY_PROBLEM("cosmology-4k", 16, 10, 0x7d4e527d1bf3eb0f, 0x1a312475f49eafcd,
                      22.838397, 286.0620),
    COSMOLOGY_PROBLEM("cosmology-262k", 64, 20, 0x3b2fe73b597cfb55, 0x414bf99e50db978b,
                      -7.019290, -77.1711),
    COSMOLOGY_PROBLEM("cosmology-2m", 128, 20, 0x24c0000fdd96d585, 0x8d0aa28e61214ad8,
                      -11.897889, -165.6061),
    COSMOLOGY_PROBLEM("cosmology-16m", 256, 10, 0x5a50484abc81b06e, 0x2649c63a85e1d1e4,
                      -60.553466, -783.5802),
    COSMOLOGY_PROBLEM("cosmology-134m", 512, 10, 0, 0x1e7a007c7680c897, -66.714247, -845.2219),
    {0},
};
// clang-format on

int workloads_list(int command, Workload list[MOST_WORKLOADS]) {
    int count = 0;
    EACH_CASE(which, command) {
        assert(count + 2 <= MOST_WORKLOADS);
        if (which->mixed_hash)
            list[count++] = (Workload){which, PRECISION_MIXED, which->size};
        if (which->double_hash)
            list[count++] = (Workload){which, PRECISION_DOUBLE, which->size};
    }
    return count;
}

Workload workload_for_gpu(const Workload *workload) {
    const Case *larger = CASES;
    while (strcmp(larger->name, workload->which->on_gpu) != 0)
        larger++;
    return (Workload){larger, workload->precision, larger->size};
}

bool workload_is_approximate(const Workload *workload, bool on_gpu) {
    return on_gpu && workload->precision == PRECISION_MIXED &&
           strstr(workload->which->options, "softening=");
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
