/* The usual update, for all lanes of a group at once. Atom by atom, it would take a quarter of a
 * step. */
#pragma once

#include "cpu/md/state.h"
#include "md/update.h"

/* update_atom() without a branch, for a whole step that measures nothing. Returns 0 if the atom
 * stays in the box and keeps the lists fresh; any other must be updated again. The loop over lanes
 * vectorises only if structs are copied by their members, and conditions are added up. */
FORMULA int advance_if_usual(const Atoms *atoms, const Update *update, int i, const double force[3],
                             double mass, bool langevin, int64_t id) {
    const MdConstants *constants = constants_of(atoms);
    const FixedPosition *before = (const FixedPosition *)atoms->fixed + i;
    uint32_t flags = (uint32_t)before->flags;
    double position[3];
    double velocity[3];
    double kick[3];
    planes_load(atoms->motion, POSITION, i, position);
    planes_load(atoms->motion, VELOCITY, i, velocity);
    for (int k = 0; k < 3; k++)
        kick[k] = force[k] * (constants->half_impulse / mass);
    second_half_kick(update, kick, velocity);
    first_half_kick(update, kick, velocity);
    double mean[3] = {velocity[0], velocity[1], velocity[2]};
    if (langevin)
        apply_langevin(atoms, id, mass, velocity, mean);
    drift(constants->dt, mean, position);

    const FixedPosition fixed = fixed_at(&constants->fixed_grid, position, flags & TYPE_FLAGS);
    ListAge lists =
        list_age_of(&fixed, before, atoms->packed_references[i], constants->allowed_travel2);
    int doubts = flags_have_wraps(flags) + (lists != LISTS_FRESH) +
                 !(length_squared(kick) < constants->largest_kick2) +
                 !(length_squared(mean) < constants->fastest2);
    double fractions[3];
    box_fractions(&atoms->box, position, fractions);
    FixedPosition *next = (FixedPosition *)atoms->next_fixed + i;
    next->flags = fixed.flags;
    for (int k = 0; k < 3; k++) {
        next->at[k] = fixed.at[k];
        doubts += floor(fractions[k]) != 0;
    }
    planes_store(atoms->next_motion, POSITION, i, position);
    planes_store(atoms->next_motion, VELOCITY, i, velocity);
    atoms->forecast[i] = forecast_for(velocity, kick, atoms->horizon, constants->forecast_units);
    return doubts;
}

FORMULA void advance_lanes(const Atoms *atoms, int first, const ForceSums sums[LANES],
                           bool langevin, int pending[LANES]) {
    Update update = atoms->update;
    update.second_kick = true; /* as it is, but now the compiler knows */
    double forces[3][LANES];
    double masses[LANES];
    int64_t ids[LANES];
    for (int lane = 0; lane < LANES; lane++) {
        for (int k = 0; k < 3; k++)
            forces[k][lane] = sums[lane].values[SUM_FORCE + k];
        masses[lane] = atom_mass(atoms, first + lane);
        ids[lane] = langevin ? atom_id(atoms, first + lane) : 0;
    }
    EACH_LANE {
        const double force[3] = {forces[0][lane], forces[1][lane], forces[2][lane]};
        pending[lane] = advance_if_usual(atoms, &update, first + lane, force, masses[lane],
                                         langevin, ids[lane]);
    }
}

/* The update has more arrays than a core follows by itself. */
FORMULA void prefetch_state(const Atoms *atoms, int i) {
    for (size_t k = 0; k < MOTION_PLANES; k++) {
        __builtin_prefetch(atoms->motion.values + k * atoms->motion.stride + i);
        __builtin_prefetch(atoms->next_motion.values + k * atoms->next_motion.stride + i);
    }
    __builtin_prefetch(atoms->packed_references + i);
    __builtin_prefetch(atoms->forecast + i);
    __builtin_prefetch((FixedPosition *)atoms->next_fixed + i);
}
