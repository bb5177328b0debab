/* Stacks a small periodic cell of the liquid. Cells come in several sizes, so that some stack has
 * only a few molecules too many. Those are left out, and the rest pressed together. */
#include "init/water.h"

#include "base/failure.h"
#include "base/parallel.h"
#include "init/crystal.h"
#include "init/generators.h"
#include "init/water_cells.h"
#include "physics/elementary.h"
#include "system/molecules.h"
#include "system/particles.h"

#include <inttypes.h>

static const double MASSES[2] = {15.9994, 1.00794};
static const double CHARGES[2] = {-0.8476, 0.4238};
static const double LIQUID_DENSITY = 0.100083; /* 0.998 g/cm^3, in atoms per cubic angstrom */
static const double MOST_COMPRESSION = 1.25;

enum { LARGEST_CELL = sizeof WATER_CELL_SIZES / sizeof *WATER_CELL_SIZES - 1 };

typedef struct Stack {
    int cell;
    int64_t counts[3];
} Stack;

static int64_t count_cells(const Stack *stack) {
    return stack->counts[0] * stack->counts[1] * stack->counts[2];
}

static double count_sites(const Stack *stack) {
    return (double)WATER_CELL_SIZES[stack->cell] * (double)count_cells(stack);
}

/* Weighs vacancies against a small cell, which is less like the liquid, and against a long box. */
static double flaw_of(const Stack *stack, int64_t molecules) {
    return count_sites(stack) / (double)molecules + 0.4 / WATER_CELL_SIZES[stack->cell] +
           0.02 * (double)stack->counts[2] / (double)stack->counts[0];
}

static Stack best_stack(int64_t molecules) {
    Stack best = {0};
    double least = INFINITY;
    for (int cell = 0; cell <= LARGEST_CELL; cell++) {
        const int64_t copies = (molecules - 1) / WATER_CELL_SIZES[cell] + 1;
        for (int64_t x = 1; (x - 1) * (x - 1) * (x - 1) < copies; x++)
            for (int64_t y = x; y <= 2 * x; y++) {
                const int64_t z = (copies - 1) / (x * y) + 1;
                const Stack stack = {cell, {x, y, z > y ? z : y}};
                if (z <= 2 * x && flaw_of(&stack, molecules) < least) {
                    least = flaw_of(&stack, molecules);
                    best = stack;
                }
            }
    }
    return best;
}

static void suggest_spce(const Comm *comm, Parameters *parameters) {
    parameters_suggest(parameters, "units", "metal");
    if (parameters->units != UNITS_METAL)
        fail(comm, STATUS_BAD_INPUT, "the system water has --units metal; leave the option out");
    parameters_suggest(parameters, "pair", "0,0,0.00673853,3.16555789,10,0,1,0,1,10,1,1,0,1,10");
    parameters_suggest(parameters, "tail", parameters->shift ? "false" : "true");
    parameters_suggest(parameters, "coulomb", "pme");
    parameters_suggest(parameters, "bond-length", "1");
    parameters_suggest(parameters, "bond-angle", "109.47");
    parameters_suggest(parameters, "dt", "0.002");
    parameters_suggest(parameters, "temperature", "300");
    parameters_suggest(parameters, "steps", "100");
    suggest_real(comm, parameters, "density", LIQUID_DENSITY);
    parameters_fill_defaults(parameters);
    if (parameters->density > MOST_COMPRESSION * LIQUID_DENSITY)
        fail(comm, STATUS_BAD_INPUT,
             "--density %g is too much for water: it counts atoms per cubic angstrom, and the "
             "liquid has %g",
             parameters->density, LIQUID_DENSITY);
}

/* Makes this rank's share of the atoms, and says how to stack the cells for them. */
static Stack populate(const Comm *comm, Frame *frame) {
    const Parameters *parameters = &frame->parameters;
    Stack stack = {LARGEST_CELL, {3, 3, 3}};
    if (parameters_have(parameters, "cells"))
        memcpy(stack.counts, parameters->cells, sizeof stack.counts);
    const bool by_count = is_sized_by_count(comm, parameters);
    if (by_count && parameters->particles % SITES != 0)
        fail(comm, STATUS_BAD_INPUT,
             "--particles counts atoms, and a water has three; give %" PRId64,
             (parameters->particles / SITES + 1) * SITES);
    const int copies = count_copies(comm, parameters);
    frame_populate(comm, frame,
                   copies *
                       (by_count ? (double)parameters->particles : SITES * count_sites(&stack)));
    if (by_count)
        return best_stack(frame->total / SITES);
    repeat_for_ranks(stack.counts, copies);
    return stack;
}

/* A molecule that is not turned has its bisector along y, and its hydrogens apart along x. */
static void add_bond(const Parameters *parameters, const CellMolecule *molecule, int hydrogen,
                     double position[3]) {
    const Turn half = portable_turn(parameters->bond_angle / 720);
    const double bond[3] = {parameters->bond_length * (hydrogen == 1 ? half.sine : -half.sine),
                            parameters->bond_length * half.cosine, 0};
    const double real_part = molecule->turn[0];
    const double axis[3] = {molecule->turn[1], molecule->turn[2], molecule->turn[3]};
    double once[3];
    double twice[3];
    cross_product(axis, bond, once);
    cross_product(axis, once, twice);
    const double scale = 2 / (real_part * real_part + length_squared(axis));
    for (int k = 0; k < 3; k++)
        position[k] += bond[k] + scale * (real_part * once[k] + twice[k]);
}

/* Each copy of the cell takes an even share of the molecules, from the start of its table. */
static void place_atom(const Frame *frame, const Stack *stack, double edge, Particle *atom) {
    const Numbers *masses = &frame->parameters.mass;
    const int64_t molecules = frame->total / SITES;
    const int64_t copies = count_cells(stack);
    atom->molecule = atom->id / SITES + 1;
    atom->species = atom->id % SITES > 0;
    atom->charge = CHARGES[atom->species];
    atom->mass =
        masses->count > 0 ? masses->values[atom->species % masses->count] : MASSES[atom->species];

    int64_t copy = (atom->molecule * copies - 1) / molecules;
    const CellMolecule *molecule = &WATER_CELLS[atom->molecule - 1 - copy * molecules / copies];
    for (int cell = 0; cell < stack->cell; cell++)
        molecule += WATER_CELL_SIZES[cell];
    for (int k = 0; k < 3; k++) {
        atom->position[k] = edge * ((double)(copy % stack->counts[k]) + 0.001 * molecule->at[k]);
        copy /= stack->counts[k];
    }
    if (atom->species > 0)
        add_bond(&frame->parameters, molecule, (int)(atom->id % SITES), atom->position);
}

static void heat(const Comm *comm, Frame *frame) {
    const Parameters *parameters = &frame->parameters;
    const Model model = {.units = units_of(parameters->units),
                         .particles = frame->total,
                         .rigid_molecules = frame->total / SITES,
                         .thermostat.method = parameters->thermostat};
    molecules_gather(comm, &frame->particles);
    heat_draw_rigid(comm, &model, &frame->particles, parameters->temperature,
                    (uint64_t)parameters->seed);
    particles_order_by_id(comm, &frame->particles);
}

void make_water(const Comm *comm, Frame *frame) {
    suggest_spce(comm, &frame->parameters);
    const Stack stack = populate(comm, frame);
    const double volume = fmax((double)frame->total / frame->parameters.density,
                               SITES * count_sites(&stack) / (MOST_COMPRESSION * LIQUID_DENSITY));
    const double edge = portable_cube_root(volume / (double)count_cells(&stack));
    frame->periodic = true;
    for (int k = 0; k < 3; k++)
        frame->box.edges[k][k] = edge * (double)stack.counts[k];
    box_complete(&frame->box);
    PARALLEL_FOR(frame->particles.count)
    for (int64_t i = 0; i < frame->particles.count; i++)
        place_atom(frame, &stack, edge, &frame->particles.items[i]);
    frame_find_fields(comm, frame);
    heat(comm, frame);
}
