#include "physics/pair/styles.h"
#include "system/parameters.h"

#define AT(field) offsetof(Parameters, field)

enum {
    RUNNING = FOR_RUN | FOR_BENCH,
    PLACING = RUNNING | FOR_VERIFY | FOR_DEVICES | FOR_SOAK,
    READING = FOR_RUN | FOR_INFO | FOR_COMPARE,
    MAKING = FOR_INIT | FOR_BENCH | SHAPES_PROBLEM,
    KEPT = FOR_RUN | FOR_INIT | FOR_BENCH | STORED,
    PHYSICS = KEPT | SHAPES_BITS,
};

/* Wide enough for any unit system, and narrow enough that no product overflows. */
#define TINY 1e-50
#define VAST 1e50
#define MOST_STEPS 1e15

#define CHOICE(name) "|" #name
#define STYLE_ROWS(name) name##_options(COEFFICIENT_ROW)
#define COEFFICIENT_ROW(name, form, fallback, help)                                                \
    {"pair styles", name,     0,    VALUE_REAL, PHYSICS | WITH_ONE_PAIR | COEFFICIENT,             \
     form,          fallback, TINY, VAST,       help},

// clang-format off
const Parameter PARAMETER_TABLE[] = {
    {"physics", "interaction", AT(interaction), VALUE_CHOICE, PHYSICS, &(EACH_INTERACTION(CHOICE, CHOICE))[1], NULL, 0, 0,
     "the force between particles"},
    {"physics", "dt", AT(dt), VALUE_REAL, PHYSICS, "TIME", NULL, TINY, VAST,
     "time step"},
    {"physics", "steps", AT(steps), VALUE_COUNT, KEPT | SHAPES_PROBLEM, "N", NULL, 0, MOST_STEPS,
     "number of the last step; 0 computes forces and energies only"},
    {"physics", "precision", AT(precision), VALUE_CHOICE, PHYSICS, "auto|mixed|double", "auto", 0, 0,
     "arithmetic of the pair forces"},
    {"physics", "units", AT(units), VALUE_CHOICE, PHYSICS | READING | WITH_MD, "reduced|metal", "reduced", 0, 0,
     "metal is angstrom, ps, eV, g/mol, K and bar; EAM implies it"},
    {"physics", "max-energy-error", AT(max_energy_error), VALUE_REAL, KEPT | WITH_ENERGY, "FRACTION", NULL, 0, VAST,
     "fail past this error: 0.1 of the heat in MD, 0.01 of K + |W| in gravity"},

    {"pair styles", "epsilon", AT(epsilon), VALUE_REAL, PHYSICS | WITH_ONE_PAIR, "ENERGY", "1", 0, VAST,
     "depth of the well"},
    EACH_INTERACTION(STYLE_ROWS, LEAVE_OUT)
    {"pair styles", "cutoff", AT(cutoff), VALUE_REAL, PHYSICS | WITH_ONE_PAIR, "LENGTH", NULL, TINY, VAST,
     "pairs closer than this interact"},
    {"pair styles", "shift", AT(shift), VALUE_FLAG, PHYSICS | WITH_PAIRS, "", "false", 0, 0,
     "shift the potential to zero at the cutoff"},
    {"pair styles", "tail", AT(tail), VALUE_FLAG, PHYSICS | WITH_PAIRS, "", "false", 0, 0,
     "add the long-range corrections to energy and pressure"},
    {"pair styles", "pair", AT(pair), VALUE_PAIRS, PHYSICS | WITH_PAIRS, "I,J,EPSILON,...,CUTOFF", NULL, -VAST, VAST,
     "for species I and J, with the style's options in order; give all pairs or none"},

    {"charges and water", "coulomb", AT(coulomb), VALUE_CHOICE, PHYSICS, "pme|none", NULL, 0, 0,
     "particle-mesh Ewald, as an input with charges gets, or none to ignore them"},
    {"charges and water", "accuracy", AT(accuracy), VALUE_REAL, PHYSICS | WITH_COULOMB, "FRACTION", NULL, TINY, 1,
     "RMS force error over the force of two unit charges at unit distance; 3e-5 unless given"},
    {"charges and water", "background", AT(background), VALUE_FLAG, PHYSICS | WITH_COULOMB, "", NULL, 0, 0,
     "neutralise a net charge by a uniform background"},
    {"charges and water", "bond-length", AT(bond_length), VALUE_REAL, PHYSICS | WITH_PAIRS, "LENGTH", NULL, TINY, VAST,
     "of the input's rigid molecules, from the oxygen to each hydrogen"},
    {"charges and water", "bond-angle", AT(bond_angle), VALUE_REAL, PHYSICS | WITH_PAIRS, "DEGREES", NULL, 10, 170,
     "of those molecules, at the oxygen"},

    {"EAM", "potential", AT(potential), VALUE_TEXT, KEPT | SHAPES_PROBLEM | WITH_EAM, "FILE", NULL, 0, 0,
     "a funcfl, setfl or Finnis-Sinclair file"},
    {"EAM", "elements", AT(elements), VALUE_TEXT, PHYSICS | WITH_EAM, "A,B", NULL, 0, 0,
     "the element of each species, in ascending order of species"},
    {"EAM", "extrapolate", AT(extrapolate), VALUE_FLAG, KEPT | WITH_EAM, "", NULL, 0, 0,
     "go on in a straight line where a density is past the embedding table"},

    {"gravity", "G", AT(gravity_constant), VALUE_REAL, PHYSICS | WITH_GRAVITY, "G", "1", TINY, VAST,
     "the gravitational constant"},
    {"gravity", "softening", AT(softening), VALUE_LIST, PHYSICS | WITH_GRAVITY, "LENGTH[,...]", "0", 0, VAST,
     "one, or one for each species in ascending order; a pair takes the larger"},
    {"gravity", "softening-kernel", AT(softening_kernel), VALUE_CHOICE, PHYSICS | WITH_GRAVITY,
     "plummer|spline", "plummer", 0, 0,
     "spline is GADGET's, and Newtonian from 2.8 softenings on"},
    {"gravity", "solver", AT(solver), VALUE_CHOICE, PHYSICS | WITH_GRAVITY, "auto|direct|tree", "auto", 0, 0,
     "auto is direct up to 16,384 particles"},
    {"gravity", "theta", AT(theta), VALUE_REAL, PHYSICS | WITH_GRAVITY, "ANGLE", "0.45", 0.01, 1,
     "the tree's opening angle; smaller is more accurate"},

    {"thermostat", "thermostat", AT(thermostat), VALUE_CHOICE, PHYSICS | WITH_MD,
     "none|langevin|nose-hoover", "none", 0, 0,
     "none keeps the energy"},
    {"thermostat", "temperature", AT(temperature), VALUE_REAL, PHYSICS | WITH_THERMOSTAT, "T", NULL, 0, VAST,
     "the thermostat's, and for init and bench the initial one"},
    {"thermostat", "initial-temperature", AT(initial_temperature), VALUE_REAL, FOR_RUN | MAKING | WITH_MD, "T", NULL, 0, VAST,
     "draw new velocities, at exactly this temperature"},
    {"thermostat", "damping", AT(damping), VALUE_REAL, PHYSICS | WITH_THERMOSTAT, "TIME", NULL, TINY, VAST,
     "the thermostat's time scale; 100 steps unless given"},
    {"thermostat", "seed", AT(seed), VALUE_COUNT, PHYSICS | WITH_NOISE | INHERITED, "N", "1", 0, 9e18,
     "seed of the random numbers, also for init and bench"},

    {"reading an input", "boundary", AT(boundary), VALUE_CHOICE, READING, "periodic|none", NULL, 0, 0,
     "the kind of box, whatever the file says"},
    {"reading an input", "group", AT(group), VALUE_TEXT, READING, "NAME[,...]", NULL, 0, 0,
     "the groups of /particles to take from an H5MD file"},
    {"reading an input", "mass", AT(mass), VALUE_LIST, READING | MAKING, "MASS[,...]", NULL, TINY, VAST,
     "one, or one for each species in ascending order, instead of the input's"},
    {"reading an input", "renumber", AT(renumber), VALUE_FLAG, READING, "", "false", 0, 0,
     "number the rows instead of taking the file's ids"},

    {"machine (never changes the result)", "device", AT(device), VALUE_CHOICE, PLACING,
     "auto|gpu|cpu", "auto", 0, 0,
     "where the forces are computed"},
    {"machine (never changes the result)", "transport", AT(transport), VALUE_CHOICE, PLACING,
     "auto|nccl|mpi", "auto", 0, 0,
     "how halos travel between GPUs"},
    {"machine (never changes the result)", "kernel", AT(kernel), VALUE_CHOICE, RUNNING | WITH_MD, "tuned|plain", "tuned", 0, 0,
     "plain is a simple loop over atoms, for ports to start from"},
    {"machine (never changes the result)", "skin", AT(skin), VALUE_REAL, RUNNING | WITH_MD, "LENGTH", NULL, 0, VAST,
     "margin of the neighbour lists, capped at the cutoff; chosen if not given"},
    {"machine (never changes the result)", "loopback", AT(loopback), VALUE_FLAG, RUNNING | WITH_MD, "", "false", 0, 0,
     "one rank works as one inside a large job, sending its faces to itself"},
    {"machine (never changes the result)", "stall-timeout", AT(stall_timeout), VALUE_DURATION, PLACING, "TIME", "10m", 0, 1e9,
     "end the job once a rank has made no progress for this long; 0 for never"},

    {"output", "output", AT(output), VALUE_TEXT, RUNNING | FOR_INIT | FOR_SOAK, "PATH", NULL, 0, 0,
     "or -o: the run's directory, or the file that init makes"},
    {"output", "resume", AT(resume), VALUE_FLAG, RUNNING, "", "false", 0, 0,
     "continue from the directory's newest valid checkpoint, if it has one"},
    {"output", "overwrite", AT(overwrite), VALUE_FLAG, RUNNING | FOR_INIT | FOR_SOAK, "", "false", 0, 0,
     "replace the results that are there"},
    {"output", "edited", AT(edited), VALUE_FLAG, FOR_RUN, "", "false", 0, 0,
     "take a checkpoint that was changed on purpose as a new start"},
    {"output", "log-every", AT(log_every), VALUE_COUNT, KEPT, "N", "1000", 0, MOST_STEPS,
     "steps between rows of thermo.csv; 0 for the first and last only"},
    {"output", "checkpoint-every", AT(checkpoint_every), VALUE_INTERVAL, KEPT, "N|TIME", "15m", 0,
     MOST_STEPS,
     "steps, or a time such as 90s, 2h or 00:15:00; 0 for the end only"},
    {"output", "snapshot-every", AT(snapshot_every), VALUE_COUNT, KEPT, "N", "0", 0, MOST_STEPS,
     "steps between snapshots; 0 for none"},
    {"output", "gadget", AT(gadget), VALUE_FLAG, KEPT | WITH_GRAVITY, "", NULL, 0, 0,
     "also write each snapshot and the last step as GADGET HDF5"},
    {"output", "no-checkpoint", AT(no_checkpoint), VALUE_FLAG, RUNNING, "", "false", 0, 0,
     "write no checkpoint at all"},
    {"output", "walltime", AT(walltime), VALUE_DURATION, RUNNING | FOR_SOAK, "HH:MM:SS", NULL, 1e-3, 1e9,
     "stop with a checkpoint before this much time has passed; how long soak runs"},

    {"checks", "expect", AT(expect), VALUE_HASH, RUNNING, "HASH", NULL, 0, 0,
     "end with status 3 unless the final state has this hash"},
    {"checks", "baseline", AT(baseline), VALUE_TEXT, RUNNING, "DIR|REPORT", NULL, 0, 0,
     "end with status 3 if slower than the earlier runs there, or on other bits"},
    {"checks", "max-slowdown", AT(max_slowdown), VALUE_REAL, RUNNING | FOR_VERIFY | FOR_SOAK, "FRACTION", "0.1", 0, 1,
     "the part of the rate that may be lost against --baseline, or other GPUs or ranks"},
    {"checks", "tolerance", AT(tolerance), VALUE_REAL, FOR_COMPARE, "DISTANCE", NULL, 0, VAST,
     "compare takes positions and velocities this close as equal"},
    {"checks", "each-gpu", AT(each_gpu), VALUE_FLAG, FOR_VERIFY, "", "false", 0, 0,
     "verify runs its cases on every GPU alone"},
    {"checks", "replay", AT(replay), VALUE_TEXT, FOR_SOAK, "CASE", NULL, 0, 0,
     "soak repeats only this case, as its report names it"},
    {"checks", "junit", AT(junit), VALUE_TEXT, FOR_VERIFY | FOR_SOAK, "FILE", NULL, 0, 0,
     "JUnit XML of verify's results, or of soak's instead of DIR/junit.xml"},

    {"init and bench", "cells", AT(cells), VALUE_CELLS, MAKING | WITH_MD, "N|NX,NY,NZ", NULL, 1, 1e5,
     "unit cells along each edge"},
    {"init and bench", "particles", AT(particles), VALUE_COUNT, MAKING | FOR_SOAK, "N", NULL, 1, 1e15,
     "number of particles; for soak, of its largest case"},
    {"init and bench", "per-rank", AT(per_rank), VALUE_FLAG, MAKING, "", "false", 0, 0,
     "the size is each rank's, for weak scaling"},
    {"init and bench", "density", AT(density), VALUE_REAL, MAKING | WITH_MD, "RHO", NULL, TINY, VAST,
     "particles per unit volume"},
    {"init and bench", "warmup", AT(warmup), VALUE_COUNT, FOR_BENCH, "N", NULL, 0, MOST_STEPS,
     "steps that bench leaves out of its timing; a fifth unless given"},
    {0},
};
// clang-format on

_Static_assert(sizeof PARAMETER_TABLE / sizeof PARAMETER_TABLE[0] <= MOST_PARAMETERS,
               "raise MOST_PARAMETERS");
