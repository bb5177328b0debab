#include "init/crystal.h"

#include "base/failure.h"
#include "base/parallel.h"
#include "init/generators.h"
#include "physics/elementary.h"
#include "physics/random.h"
#include "system/thermal.h"

#include <inttypes.h>

void repeat_for_ranks(int64_t cells[3], int ranks) {
    int primes[32];
    int count = 0;
    for (int factor = 2; ranks > 1; factor++)
        for (; ranks % factor == 0; ranks /= factor)
            primes[count++] = factor;
    while (count > 0) {
        int shortest = 2;
        for (int k = 1; k >= 0; k--)
            shortest = cells[k] < cells[shortest] ? k : shortest;
        cells[shortest] *= primes[--count];
    }
}

int count_copies(const Comm *comm, const Parameters *parameters) {
    return parameters->per_rank ? comm->ranks : 1;
}

bool is_sized_by_count(const Comm *comm, const Parameters *parameters) {
    bool by_count = parameters_have(parameters, "particles");
    if (by_count && parameters_have(parameters, "cells"))
        fail(comm, STATUS_BAD_INPUT, "--cells and --particles both set the size; give one of them");
    return by_count;
}

/* In cells: the longest edge of a crystal whose shape nbody chooses, over the shortest. */
enum { MOST_ELONGATION = 4 };

/* The block of that many cells that is most like a cube. False if there is none. */
static bool stack_cells(int64_t count, int64_t cells[3]) {
    double least = MOST_ELONGATION + 1e-9;
    for (int64_t x = 1; x * x * x <= count; x++) {
        if (count % x != 0 || x * x * x * MOST_ELONGATION * MOST_ELONGATION < count)
            continue;
        for (int64_t y = x; y * y <= count / x; y++) {
            int64_t z = count / x / y;
            if (x * y * z == count && (double)z / (double)x < least) {
                least = (double)z / (double)x;
                memcpy(cells, (const int64_t[]){x, y, z}, sizeof(int64_t[3]));
            }
        }
    }
    return least <= MOST_ELONGATION;
}

static void stack_particles(const Comm *comm, const UnitCell *cell, int64_t count,
                            int64_t cells[3]) {
    if (count % cell->atoms == 0 && stack_cells(count / cell->atoms, cells))
        return;
    int64_t fewer = count / cell->atoms;
    int64_t more = fewer + 1;
    while (fewer > 0 && !stack_cells(fewer, cells))
        fewer--;
    while (!stack_cells(more, cells))
        more++;
    char choices[MESSAGE_SIZE] = "";
    if (fewer > 0)
        message_append(choices, "%" PRId64 " or ", fewer * cell->atoms);
    fail(comm, STATUS_BAD_INPUT,
         "%" PRId64 " atoms make no whole %s crystal of a compact shape; give --particles "
         "%s%" PRId64 ", or --cells",
         count, cell->name, choices, more * cell->atoms);
}

/* Fewer particles than sites leave evenly spread vacancies. */
static void place_on_sites(Frame *frame, const UnitCell *cell, const int64_t cells[3]) {
    int64_t sites = cell->atoms * cells[0] * cells[1] * cells[2];
    double sites_each = (double)sites / (double)frame->total;
    double constant =
        portable_cube_root(unit_cell_density(cell) / (frame->parameters.density * sites_each));
    frame->periodic = true;
    for (int k = 0; k < 3; k++)
        frame->box.edges[k][k] = constant * cell->edges[k] * (double)cells[k];
    box_complete(&frame->box);

    PARALLEL_FOR(frame->particles.count)
    for (int64_t i = 0; i < frame->particles.count; i++) {
        Particle *particle = &frame->particles.items[i];
        int64_t site = (int64_t)((double)particle->id * sites_each);
        int64_t copy = site / cell->atoms;
        for (int k = 0; k < 3; k++) {
            particle->position[k] =
                constant * cell->edges[k] *
                ((double)(copy % cells[k]) + cell->sites[site % cell->atoms][k]);
            copy /= cells[k];
        }
    }
}

void crystal_make_whole(const Comm *comm, Frame *frame, const UnitCell *cell) {
    const Parameters *parameters = &frame->parameters;
    int64_t cells[3];
    for (int k = 0; k < 3; k++)
        cells[k] = parameters_have(parameters, "cells") ? parameters->cells[k] : 20;
    bool by_count = is_sized_by_count(comm, parameters);
    int copies = count_copies(comm, parameters);
    int64_t count = by_count ? parameters->particles : cell->atoms * cells[0] * cells[1] * cells[2];
    frame_populate(comm, frame, copies * (double)count);
    if (by_count)
        stack_particles(comm, cell, count, cells);
    repeat_for_ranks(cells, copies);
    place_on_sites(frame, cell, cells);
}

void crystal_make_fcc(const Comm *comm, Frame *frame) {
    const Parameters *parameters = &frame->parameters;
    if (!is_sized_by_count(comm, parameters)) {
        crystal_make_whole(comm, frame, &FCC_CELL);
        return;
    }
    frame_populate(comm, frame, count_copies(comm, parameters) * (double)parameters->particles);
    int64_t side = 1;
    while (FCC_CELL.atoms * side * side * side < frame->total)
        side++;
    place_on_sites(frame, &FCC_CELL, (const int64_t[]){side, side, side});
}

void crystal_heat(const Comm *comm, Frame *frame) {
    const Parameters *parameters = &frame->parameters;
    Particles *particles = &frame->particles;
    if (frame->total < 2 || parameters->temperature == 0)
        return;
    PARALLEL_FOR(particles->count)
    for (int64_t i = 0; i < particles->count; i++) {
        Particle *particle = &particles->items[i];
        RandomWords draw =
            random_draw((uint64_t)parameters->seed, RANDOM_INITIAL_VELOCITY, particle->id, 0);
        for (int k = 0; k < 3; k++)
            particle->velocity[k] = random_centred(draw.words[k]) / sqrt(particle->mass);
    }
    Units units = units_of(parameters->units);
    double twice_kinetic =
        3 * (double)(frame->total - 1) * units.boltzmann * parameters->temperature;
    motion_set_energy(comm, particles, twice_kinetic / units.energy_per_mv2);
}
