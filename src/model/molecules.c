/* Checks the input's molecules, and makes them whole and rigid. */
#include "system/molecules.h"

#include "base/failure.h"
#include "model/model.h"
#include "physics/elementary.h"
#include "system/thermal.h"

#include <inttypes.h>
#include <stdio.h>

/* Errors of a bond, as parts of its length. Three decimals in nanometres leave about a third of the
 * first, and another model of water differs by more. */
static const double BROKEN = 0.03;
static const double WORTH_A_NOTE = 1e-6;

static RigidShape shape_from(const Comm *comm, const Parameters *parameters) {
    if (!parameters_have(parameters, "bond-length") || !parameters_have(parameters, "bond-angle"))
        fail(comm, STATUS_BAD_INPUT,
             "the input has molecules, whose shape is missing; add --bond-length and --bond-angle "
             "(1 and 109.47 for SPC/E)");
    const Turn half = portable_turn(parameters->bond_angle / 720);
    return (RigidShape){parameters->bond_length, parameters->bond_length * half.sine,
                        parameters->bond_length * half.cosine};
}

static double shape_error(const RigidShape *shape, const Particle atoms[SITES]) {
    double worst = 0;
    for (int bond = 0; bond < BONDS; bond++) {
        double length =
            distance_between(atoms[bond_from(bond)].position, atoms[bond_to(bond)].position);
        worst = fmax(worst, fabs(length / rigid_bond_length(shape, bond) - 1));
    }
    return worst;
}

/* Wraps the first atom into the box, and gives the others its image, and the place nearest to it.
 */
static void make_whole(const Box *box, Particle *atoms, int64_t count) {
    double crossings[3];
    if (box_wrap(box, atoms->position, crossings))
        for (int k = 0; k < 3; k++)
            atoms->image[k] = (int32_t)(atoms->image[k] + (int64_t)crossings[k]);
    for (Particle *atom = atoms + 1; atom < atoms + count; atom++) {
        double apart[3];
        for (int k = 0; k < 3; k++)
            apart[k] = atoms->position[k] - atom->position[k];
        box_fractions(box, apart, crossings);
        const int32_t edges[3] = {(int32_t)rint(crossings[0]), (int32_t)rint(crossings[1]),
                                  (int32_t)rint(crossings[2])};
        memcpy(apart, atom->position, sizeof apart);
        if (edges[0] || edges[1] || edges[2])
            box_unwrap(box, apart, edges, atom->position);
        memcpy(atom->image, atoms->image, sizeof atom->image);
    }
}

/* Keeps the centre of mass, the plane, and the line that halves the angle. */
static void impose_shape(const RigidShape *shape, Particle atoms[SITES]) {
    const Triple positions = molecule_positions(atoms);
    double share = atoms[1].mass / (atoms[0].mass + 2 * atoms[1].mass);
    double centre[3];
    weighted_centre(&positions, share, centre);
    double arms[2][3];
    for (int bond = 0; bond < 2; bond++) {
        bond_difference(&positions, bond, arms[bond]);
        normalise(arms[bond]);
    }
    double down[3];
    double across[3];
    for (int k = 0; k < 3; k++) {
        down[k] = arms[1][k] + arms[0][k];
        across[k] = arms[1][k] - arms[0][k];
    }
    normalise(down);
    normalise(across);
    for (int k = 0; k < 3; k++) {
        atoms[0].position[k] = centre[k] - 2 * share * shape->height * down[k];
        double base = atoms[0].position[k] + shape->height * down[k];
        atoms[1].position[k] = base - shape->half_base * across[k];
        atoms[2].position[k] = base + shape->half_base * across[k];
    }
}

static bool check_topology(const Particle *atoms, int64_t count, Problem *problem) {
    if (count != 1 && count != SITES)
        return problem_set(problem,
                           "molecule %" PRId64 ", which has particle %" PRId64 ", has %" PRId64
                           " atoms; only rigid water of three and single atoms are supported",
                           atoms->molecule, atoms->id, count);
    if (count == SITES && !atoms_are_alike(&atoms[1], &atoms[2]))
        return problem_set(problem,
                           "molecule %" PRId64 ", which has particle %" PRId64
                           ", is no water: two of its atoms must have the same species, mass and "
                           "charge; correct the input",
                           atoms->molecule, atoms->id);
    return true;
}

/* Returns how far off it was. A run's own molecules are left as they are, so that it continues on
 * the same bits. */
static double make_rigid(const Model *model, Particle atoms[SITES], Problem *problem) {
    const RigidShape *shape = &model->shape;
    double error = shape_error(shape, atoms);
    if (!(error <= BROKEN))
        problem_set(problem,
                    "molecule %" PRId64 " is broken: particle %" PRId64
                    " is %.4g and %.4g from its hydrogens, which are %.4g apart, where the rigid "
                    "shape has %.4g and %.4g; correct the input, --bond-length or --bond-angle",
                    atoms->molecule, atoms->id,
                    distance_between(atoms[0].position, atoms[1].position),
                    distance_between(atoms[0].position, atoms[2].position),
                    distance_between(atoms[1].position, atoms[2].position), shape->bond_length,
                    2 * shape->half_base);
    double rounding = 1e-12 + 0x1p-48 * sqrt(length_squared(atoms->position)) / shape->half_base;
    if (!problem->found && error > rounding) {
        impose_shape(shape, atoms);
        make_whole(&model->box, atoms, SITES);
    }
    return error;
}

static void count_molecules(Model *model, const Comm *comm, const Particles *particles) {
    Problem problem = {0};
    int64_t found[1 + 2 * MOST_TYPES] = {0}; /* molecules; centres and hydrogens by type */
    for (int64_t i = 0, size = 0; i < particles->count; i += size) {
        const Particle *atoms = &particles->items[i];
        size = molecule_size(particles, i);
        check_topology(atoms, size, &problem);
        found[1 + type_of(&model->types, atoms->species)]++;
        found[0] += size == SITES;
        if (size == SITES)
            found[1 + MOST_TYPES + type_of(&model->types, atoms[1].species)]++;
    }
    fail_on_problem(comm, &problem, STATUS_BAD_INPUT);
    comm_reduce_integers(comm, REDUCE_SUM, found, 1 + 2 * MOST_TYPES);
    model->rigid_molecules = found[0];
    model->centre_types = model->hydrogen_types = 0;
    for (int type = 0; type < model->types.count; type++) {
        model->centre_types |= (uint32_t)(found[1 + type] > 0) << type;
        model->hydrogen_types |= (uint32_t)(found[1 + MOST_TYPES + type] > 0) << type;
    }
}

static void place_molecules(const Model *model, const Comm *comm, Frame *frame) {
    Problem problem = {0};
    double worst = 0;
    for (int64_t i = 0, size = 0; i < frame->particles.count; i += size) {
        Particle *atoms = &frame->particles.items[i];
        size = molecule_size(&frame->particles, i);
        if (atoms->molecule == 0)
            continue;
        if (!frame->checksummed)
            make_whole(&model->box, atoms, size);
        if (size == SITES)
            worst = fmax(worst, make_rigid(model, atoms, &problem));
        for (Particle *atom = atoms; atom < atoms + size && !frame->checksummed; atom++)
            box_unwrap(&model->box, atom->position, atom->image, atom->initial_position);
    }
    fail_on_problem(comm, &problem, STATUS_BAD_INPUT);
    worst = comm_reduce_double(comm, REDUCE_MAX, worst);
    if (worst > WORTH_A_NOTE && comm->rank == 0)
        printf(
            "note: the molecules were put on their rigid shape, from which they were up to %.2g%% "
            "off\n",
            100 * worst);
}

void model_set_molecules(Model *model, const Comm *comm, Frame *frame) {
    const Parameters *parameters = &frame->parameters;
    model->centre_types = (1U << model->types.count) - 1;
    if (frame_has_optional(frame, FIELD_molecule)) {
        molecules_gather(comm, &frame->particles);
        count_molecules(model, comm, &frame->particles);
        if (model->rigid_molecules > 0)
            model->shape = shape_from(comm, parameters);
        place_molecules(model, comm, frame);
    }
    if (model->rigid_molecules == 0 &&
        (parameters_have(parameters, "bond-length") || parameters_have(parameters, "bond-angle")))
        fail(comm, STATUS_BAD_INPUT,
             "--bond-length and --bond-angle have no effect in this run: no three particles of the "
             "input share a molecule; leave them out");
}

/* The velocities of a generated input stand for its temperature, also with other masses. */
void model_constrain_velocities(const Comm *comm, Frame *frame) {
    Particles *particles = &frame->particles;
    bool thermal = frame->generated && frame->parameters.mass.count > 0;
    Heat heat = thermal ? heat_of(comm, particles) : (Heat){0};
    int64_t changed =
        comm_reduce_integer(comm, REDUCE_SUM, molecules_constrain_velocities(particles));
    if (changed > 0 && thermal)
        heat_impose(comm, particles, heat);
    else if (changed > 0 && comm->rank == 0)
        printf("note: motion along the bonds was taken out of %" PRId64 " molecules\n", changed);
}
