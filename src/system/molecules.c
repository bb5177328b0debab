#include "system/molecules.h"

#include "base/memory.h"
#include "physics/digest.h"
#include "system/particles.h"
#include "system/thermal.h"

#include <stdlib.h>

static int compare_by_molecule(const void *left, const void *right) {
    const Particle *one = left;
    const Particle *other = right;
    if (one->molecule != other->molecule)
        return one->molecule < other->molecule ? -1 : 1;
    return (one->id > other->id) - (one->id < other->id);
}

static void sort_by_molecule(Particles *particles) {
    for (int64_t i = 1; i < particles->count; i++)
        if (compare_by_molecule(&particles->items[i - 1], &particles->items[i]) > 0) {
            qsort(particles->items, (size_t)particles->count, sizeof(Particle),
                  compare_by_molecule);
            return;
        }
}

int64_t molecule_size(const Particles *particles, int64_t first) {
    int64_t end = first + 1;
    while (end < particles->count && continues_molecule(particles, end))
        end++;
    return end - first;
}

bool atoms_are_alike(const Particle *one, const Particle *other) {
    return one->species == other->species && one->mass == other->mass &&
           one->charge == other->charge;
}

static void put_oxygen_first(Particle atoms[SITES]) {
    int odd = atoms_are_alike(&atoms[1], &atoms[2])   ? 0
              : atoms_are_alike(&atoms[0], &atoms[2]) ? 1
                                                      : 2;
    const Particle oxygen = atoms[odd];
    memmove(atoms + 1, atoms, (size_t)odd * sizeof *atoms);
    atoms[0] = oxygen;
}

void molecules_gather(const Comm *comm, Particles *particles) {
    int *ranks = ALLOCATE(comm, int, particles->count);
    for (int64_t i = 0; i < particles->count; i++) {
        uint64_t molecule = (uint64_t)particles->items[i].molecule;
        ranks[i] = molecule ? (int)(digest_word(0, molecule) % (uint64_t)comm->ranks) : comm->rank;
    }
    particles_send(comm, particles, ranks);
    free(ranks);
    sort_by_molecule(particles);
    for (int64_t i = 0; i < particles->count; i += molecule_size(particles, i))
        if (molecule_size(particles, i) == SITES)
            put_oxygen_first(&particles->items[i]);
}

Triple molecule_positions(const Particle atoms[SITES]) {
    Triple positions;
    for (int site = 0; site < SITES; site++)
        memcpy(positions.of[site], atoms[site].position, sizeof atoms->position);
    return positions;
}

/* Of the speeds. A run's own state is within this, so that it continues on the same bits. */
static const double ROUNDING = 1e-9;

static bool constrain_molecule(Particle atoms[SITES]) {
    const Triple positions = molecule_positions(atoms);
    const Bonds bonds = bonds_of(&positions, 1 / atoms[0].mass, 1 / atoms[1].mass);
    Triple velocities;
    for (int site = 0; site < SITES; site++)
        memcpy(velocities.of[site], atoms[site].velocity, sizeof atoms->velocity);
    constrain_velocities(&bonds, &velocities);
    double change = 0;
    double speeds = 0;
    for (int site = 0; site < SITES; site++) {
        change += distance_between(velocities.of[site], atoms[site].velocity);
        speeds += sqrt(length_squared(atoms[site].velocity));
    }
    if (change <= ROUNDING * speeds)
        return false;
    for (int site = 0; site < SITES; site++)
        memcpy(atoms[site].velocity, velocities.of[site], sizeof atoms->velocity);
    return true;
}

int64_t molecules_constrain_velocities(Particles *particles) {
    int64_t changed = 0;
    for (int64_t i = 0; i < particles->count; i += molecule_size(particles, i))
        if (molecule_size(particles, i) == SITES)
            changed += constrain_molecule(&particles->items[i]);
    return changed;
}

/* The constraints leave a Maxwell distribution of the motions that remain. */
void heat_draw_rigid(const Comm *comm, const Model *model, Particles *particles, double temperature,
                     uint64_t noise_key) {
    heat_draw(comm, model, particles, temperature, noise_key);
    const Heat heat = {.mv2 = heat_of(comm, particles).mv2};
    molecules_constrain_velocities(particles);
    heat_impose(comm, particles, heat);
}
