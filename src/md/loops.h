/* The functions of one item that move atoms: to and from the host, between ranks, and in a sort. */
#pragma once

#include "md/plain.h"
#include "physics/short_position.h"

FORMULA Particle particle_of(const Atoms *atoms, int i, int slot) {
    Particle particle;
    const AtomState state = atom_state(atoms, i);
    for (int k = 0; k < 3; k++) {
        particle.position[k] = state.position[k];
        particle.velocity[k] = state.velocity[k];
        particle.force[k] = 0;
    }
    particle.mass = atom_mass(atoms, i);
    attributes_to_particle(&particle, &atoms->attributes[slot]);
    image_add_wraps(particle.image, (uint32_t)state.fixed.flags);
    return particle;
}

/* Puts an atom into the next copy, with no wraps in its flags. */
FORMULA void place_atom(const Atoms *atoms, int to, AtomState state, double mass, int slot) {
    state.fixed = fixed_at(&constants_of(atoms)->fixed_grid, state.position,
                           (uint32_t)state.fixed.flags & TYPE_FLAGS);
    atom_store_next(atoms, to, &state);
    atoms->next_slot[to] = slot;
    if (!(atoms->common_mass > 0))
        atoms->next_mass[to] = mass;
}

FORMULA AtomState take_in(const Atoms *atoms, const Particle *particle, int slot) {
    AtomState state;
    for (int k = 0; k < 3; k++) {
        state.position[k] = particle->position[k];
        state.velocity[k] = particle->velocity[k];
    }
    state.fixed.flags = (coordinate)type_of(&atoms->types, particle->species);
    attributes_from_particle(&atoms->attributes[slot], particle);
    return state;
}

FORMULA void load_atom(const Atoms *atoms, int item) {
    const Particle *particle = &atoms->batch[item];
    int i = atoms->first + item;
    place_atom(atoms, i, take_in(atoms, particle, i), particle->mass, i);
}

/* The update that was not accepted has the velocity of this step. A fault's message may ask for an
 * atom that is about to leave. */
FORMULA void store_atom(const Atoms *atoms, int item) {
    int i = atoms->first + item;
    Particle particle =
        particle_of(atoms, i, has_left(atoms, i) ? ~atoms->slot[i] : atoms->slot[i]);
    planes_load(atoms->next_motion, VELOCITY, i, particle.velocity);
    planes_load(atoms->force, 0, i, particle.force);
    for (int k = 0; k < 3; k++)
        particle.force[k] *= constants_of(atoms)->coefficients.force_unit;
    atoms->batch[item] = particle;
}

FORMULA void sample_atom(const Atoms *atoms, int item) {
    planes_load(atoms->motion, POSITION, item * atoms->sample_stride, atoms->sample[item].position);
    atoms->sample[item].weight = atoms->lists.lengths[item * atoms->sample_stride];
}

FORMULA int owner_of(const Atoms *atoms, int i) {
    double position[3];
    planes_load(atoms->motion, POSITION, i, position);
    return decomposition_owner(atoms->cuts, atoms->ranks, &atoms->box, position);
}

/* Counts the migrants for each rank, and after those counts, all of them. */
FORMULA void find_migrant(const Atoms *atoms, int i) {
    int owner = owner_of(atoms, i);
    if (owner == atoms->rank &&
        !(atoms->loopback &&
          flags_have_wraps((uint32_t)((const FixedPosition *)atoms->fixed)[i].flags)))
        return;
    atomic_add_wide(&atoms->cursors[owner], 1);
    atoms->migrants[atomic_add_wide(&atoms->cursors[atoms->ranks], 1)] = i;
    atoms->slot[i] = ~atoms->slot[i];
}

FORMULA void pack_migrant(const Atoms *atoms, int item) {
    int i = atoms->migrants[item];
    int slot = atoms->free_slots[atoms->free_count + item] = ~atoms->slot[i];
    const Migrant migrant = {particle_of(atoms, i, slot), atoms->forecast[i]};
    size_t place = (size_t)atomic_add_wide(&atoms->cursors[owner_of(atoms, i)], 1);
    Migrant *packed = (Migrant *)((char *)atoms->send_buffer + place * migrant_bytes(atoms));
    *packed = migrant;
    for (int k = 0; k < atoms->cargo_words; k++)
        ((uint64_t *)(packed + 1))[k] = atom_cargo(atoms, slot)[k];
}

FORMULA void count_in_cells(const Atoms *atoms, int item) {
    const Binning *binning = &atoms->binning;
    int atom = item * atoms->sample_stride;
    const ReferencePosition reference = next_reference(atoms, atom);
    for (int k = 0; k < 3 && !has_left(atoms, atom); k++) {
        const Squeeze *squeeze = &binning->squeezes[k];
        int cell = squeeze_cell(squeeze, binning_along(binning, k, reference));
        atomic_add_wide(&atoms->cursors[squeeze->first + cell], 1);
    }
}

/* Migrants take the slots that others freed, and then fresh ones. */
FORMULA void move_atom(const Atoms *atoms, int from, int to) {
    const ReferencePosition reference = next_reference(atoms, from);
    int received = from - atoms->counts.owned;
    if (received < 0) {
        const AtomState state = atom_state(atoms, from);
        int slot = atoms->slot[from];
        place_atom(atoms, to, state, atom_mass(atoms, from), slot);
        if (flags_have_wraps((uint32_t)state.fixed.flags))
            image_add_wraps(atoms->attributes[slot].image, (uint32_t)state.fixed.flags);
    } else {
        const Particle *particle = &migrant_at(atoms, from)->particle;
        int slot = received < atoms->free_count
                       ? atoms->free_slots[atoms->free_count - 1 - received]
                       : atoms->slot_count + received - atoms->free_count;
        place_atom(atoms, to, take_in(atoms, particle, slot), particle->mass, slot);
        for (int k = 0; k < atoms->cargo_words; k++)
            atom_cargo(atoms, slot)[k] = ((const uint64_t *)(migrant_at(atoms, from) + 1))[k];
    }
    atoms->references[to] = reference;
    atoms->packed_references[to] = reference_packed(&constants_of(atoms)->fixed_grid, reference);
}

/* Advances a swap's cursor for each of its ghosts. */
FORMULA void find_ghosts(const Atoms *atoms, int i) {
    double fractions[3];
    if (!may_be_ghost(atoms, i, fractions))
        return;
    for (int swap = 0; swap < atoms->swap_count; swap++)
        if (region_holds(&atoms->swaps[swap].region, fractions))
            pack_ghost(atoms, i, swap, atomic_add_wide(&atoms->cursors[swap], 1));
}

FORMULA void shift_swap(const Atoms *atoms, int item) {
    const FixedPosition zero = {0, {0, 0, 0}};
    ((FixedPosition *)atoms->swap_shifts)[item] =
        item == 0
            ? zero
            : fixed_shifted(&constants_of(atoms)->fixed_grid, zero, atoms->swaps[item - 1].shift);
}

/* Items past those that are sent are stored images. */
FORMULA void pack_halo(const Atoms *atoms, int item) {
    FixedPosition *stored = (FixedPosition *)atoms->neighbours;
    const SendEntry entry = atoms->send_list[item];
    const FixedPosition ghost = shifted_by_swap(atoms, stored[entry.source], entry.swap);
    if (item >= atoms->sent)
        stored[atoms->counts.owned + atoms->counts.received + item - atoms->sent] = ghost;
    else if (atoms->shortened)
        ((ShortPosition *)atoms->send_buffer)[item] = position_shortened(&ghost);
    else
        ((FixedPosition *)atoms->send_buffer)[item] = ghost;
}

FORMULA void unpack_halo(const Atoms *atoms, int item) {
    int atom = atoms->counts.owned + item;
    const FixedPosition reference =
        fixed_at_reference(&constants_of(atoms)->fixed_grid, atom_reference(atoms, atom));
    ((FixedPosition *)atoms->neighbours)[atom] =
        position_restored(((const ShortPosition *)atoms->short_ghosts)[item], &reference);
}
