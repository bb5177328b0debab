/* One atom's update, which is velocity Verlet. Langevin's friction and noise act in the middle of
 * the drift: the BAOAB splitting. */
#pragma once

#include "md/constants.h"
#include "physics/random.h"

typedef struct AtomState {
    double position[3], velocity[3];
    FixedPosition fixed;
} AtomState;

FORMULA AtomState atom_state(const Atoms *atoms, int i) {
    AtomState state;
    planes_load(atoms->motion, POSITION, i, state.position);
    planes_load(atoms->motion, VELOCITY, i, state.velocity);
    state.fixed = ((const FixedPosition *)atoms->fixed)[i];
    return state;
}

FORMULA void atom_store_next(const Atoms *atoms, int i, const AtomState *state) {
    planes_store(atoms->next_motion, POSITION, i, state->position);
    planes_store(atoms->next_motion, VELOCITY, i, state->velocity);
    ((FixedPosition *)atoms->next_fixed)[i] = state->fixed;
}

/* Leaves the velocity after the drift, and its mean over the drift. */
FORMULA void apply_langevin(const Atoms *atoms, int64_t id, double mass, double velocity[3],
                            double mean[3]) {
    const MdConstants *constants = constants_of(atoms);
    const Update *update = &atoms->update;
    RandomNormals noise =
        random_normals(random_draw(update->noise_key, RANDOM_LANGEVIN, id, update->step));
    double spread = sqrt(constants->noise2 / mass);
    for (int k = 0; k < 3; k++) {
        velocity[k] = fma(spread, (double)noise.values[k], constants->velocity_kept * velocity[k]);
        mean[k] = 0.5 * (mean[k] + velocity[k]);
    }
}

/* Ends a drift to `next` at the velocity `mean`: wraps the atom, and ages the lists. A faulty atom
 * stays where it is, so that a step launched before the fault is known reads nothing out of range.
 */
FORMULA Fault end_drift(const Atoms *atoms, AtomState next, const double mean[3],
                        uint64_t reference, AtomState *state) {
    const MdConstants *constants = constants_of(atoms);
    uint32_t flags = (uint32_t)state->fixed.flags;
    double crossings[3];
    if (box_wrap(&atoms->box, next.position, crossings)) {
        if (!(fabs(crossings[0]) <= 2 && fabs(crossings[1]) <= 2 && fabs(crossings[2]) <= 2))
            return FAULT_SPEED;
        flags = flags_add_wraps(flags, crossings);
    }
    next.fixed = fixed_at(&constants->fixed_grid, next.position, flags);
    ListAge lists =
        length_squared(mean) < constants->fastest2
            ? list_age_of(&next.fixed, &state->fixed, reference, constants->allowed_travel2)
            : LISTS_SCATTERED;
    if (lists != LISTS_FRESH)
        atomic_publish(&atoms->tally->status.lists, lists);
    *state = next;
    return FAULT_NONE;
}

FORMULA Fault advance_atom(const Atoms *atoms, int i, double mass, const double kick[3],
                           uint64_t reference, AtomState *state) {
    const MdConstants *constants = constants_of(atoms);
    AtomState next = *state;
    first_half_kick(&atoms->update, kick, next.velocity);
    double mean[3] = {next.velocity[0], next.velocity[1], next.velocity[2]};
    if (constants->langevin)
        apply_langevin(atoms, atom_id(atoms, i), mass, next.velocity, mean);
    drift(constants->dt, mean, next.position);
    atoms->forecast[i] =
        forecast_for(next.velocity, kick, atoms->horizon, constants->forecast_units);
    return end_drift(atoms, next, mean, reference, state);
}

/* The terms that only MEASURE_ALL has. */
FORMULA void measure_transport(const Atoms *atoms, Attributes attributes, double mass,
                               const AtomState *state, const double virial[6], double half_unit,
                               double terms[TOTAL_COUNT]) {
    const MdConstants *constants = constants_of(atoms);
    const double *velocity = state->velocity;
    image_add_wraps(attributes.image, (uint32_t)state->fixed.flags);
    double moved[3];
    box_unwrap(&atoms->box, state->position, attributes.image, moved);
    for (int k = 0; k < 3; k++) {
        moved[k] -= attributes.initial_position[k];
        terms[TOTAL_DISPLACEMENT + k] = moved[k];
        terms[TOTAL_MASS_DISPLACEMENT + k] = mass * moved[k];
    }
    terms[TOTAL_DISPLACEMENT2] = length_squared(moved);
    terms[TOTAL_VIRIAL] = half_unit * (virial[0] + virial[1] + virial[2]);
    const double flow[6] = {velocity[0] * velocity[0], velocity[1] * velocity[1],
                            velocity[2] * velocity[2], velocity[0] * velocity[1],
                            velocity[0] * velocity[2], velocity[1] * velocity[2]};
    for (int k = 0; k < 6; k++)
        terms[TOTAL_STRESS + k] =
            fma(constants->energy_per_mv2 * mass, flow[k], half_unit * virial[k]);
}

FORMULA void measure_atom(const Atoms *atoms, int i, double mass, const ForceSums *sums,
                          const AtomState *state, double terms[TOTAL_COUNT]) {
    double half_unit = 0.5 * constants_of(atoms)->coefficients.energy_unit;
    double embedding = atoms->embedding_energy ? atoms->embedding_energy[i] : 0;
    terms[TOTAL_POTENTIAL] = half_unit * (sums->values[SUM_ENERGY] + embedding);
    terms[TOTAL_SHIFT] = half_unit * sums->values[SUM_SHIFT];
    for (int k = 0; k < 3; k++)
        terms[TOTAL_MOMENTUM + k] = mass * state->velocity[k];
    if (atoms->update.measure != MEASURE_ALL)
        return;
    measure_transport(atoms, atoms->attributes[atoms->slot[i]], mass, state,
                      &sums->values[SUM_VIRIAL], half_unit, terms);
    terms[TOTAL_COULOMB] = 0;
}

/* Gives the atom's term of each total that the update measures. Without `with_energy`, which
 * callers know when they are compiled, that is the kinetic energy at most. */
FORMULA void update_atom(const Atoms *atoms, int i, const ForceSums *sums, bool with_energy,
                         double terms[TOTAL_COUNT]) {
    const MdConstants *constants = constants_of(atoms);
    const Update *update = &atoms->update;
    AtomState state = atom_state(atoms, i);
    uint64_t reference = atoms->packed_references[i];
    double mass = atom_mass(atoms, i);
    double kick_per_unit =
        atoms->common_mass > 0 ? constants->common_half_kick : constants->half_impulse / mass;
    double kick[3];
    for (int k = 0; k < 3; k++)
        kick[k] = sums->values[SUM_FORCE + k] * kick_per_unit;
    second_half_kick(update, kick, state.velocity);
    if (update->measure)
        terms[TOTAL_MV2] = mass * length_squared(state.velocity);
    if (with_energy && update->measure >= MEASURE_ENERGY)
        measure_atom(atoms, i, mass, sums, &state, terms);

    /* Also at the last step: a run must not end as a success just because that one blew up. */
    Fault fault = FAULT_NONE;
    if (sums->overlap)
        fault = FAULT_OVERLAP;
    else if ((update->second_kick || update->drift) &&
             !(length_squared(kick) < constants->largest_kick2))
        fault = FAULT_KICK;
    else if (update->drift)
        fault = advance_atom(atoms, i, mass, kick, reference, &state);
    else
        planes_store(atoms->force, 0, i, &sums->values[SUM_FORCE]);
    if (update->measure != MEASURE_KINETIC) /* which another update follows */
        atom_store_next(atoms, i, &state);
    if (fault != FAULT_NONE)
        status_note_fault(&atoms->tally->status, fault, atom_id(atoms, i));
}

FORMULA ForceSums kept_forces(const Atoms *atoms, int i) {
    ForceSums sums = {{0}, false};
    planes_load(atoms->force, 0, i, &sums.values[SUM_FORCE]);
    return sums;
}

/* What follows the sum of an atom's density. */
FORMULA void embed_atom(const Atoms *atoms, int i, FixedPosition own, int64_t density) {
    Embedding embedding = eam_embed(&constants_of(atoms)->coefficients.eam, own, density);
    ((FixedPosition *)atoms->embedded)[i] = embedding.fixed;
    if (atoms->update.measure >= MEASURE_ENERGY)
        atoms->embedding_energy[i] = embedding.energy;
    if (embedding.beyond_table)
        status_note_fault(&atoms->tally->status, FAULT_BEYOND_TABLE, atom_id(atoms, i));
}
