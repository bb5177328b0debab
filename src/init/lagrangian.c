/* Runs on the host, with the mesh's transform, whose bits do not depend on the ranks. Each rank
 * makes the particles at the points of its pencil. */
#include "init/lagrangian.h"

#include "base/clock.h"
#include "base/memory.h"
#include "base/parallel.h"
#include "cpu/cpu.h"
#include "mesh/fft.h"
#include "model/model.h"
#include "physics/elementary.h"
#include "physics/random.h"
#include "system/particles.h"

#include <stdlib.h>

typedef struct Mode {
    double re, im;
} Mode;

typedef struct Lattice {
    Fft fft;
    int64_t modes;        /* on this rank */
    Mode *first, *second; /* today's linear density, and the source of the second order */
    Particles particles;
} Lattice;

static int frequencies_of(const Fft *fft, int64_t mode, int n[3]) {
    fft_mode_frequencies(fft, mode, n);
    return n[0] * n[0] + n[1] * n[1] + n[2] * n[2];
}

/* With a mean square of 1. It follows from the frequencies alone, so a finer lattice only adds
 * waves. The opposite wave gets its conjugate. */
static Mode draw_mode(uint64_t seed, const int n[3]) {
    const int64_t number = ((int64_t)n[0] * (1 << 16) + n[1]) * (1 << 16) + n[2];
    const RandomWords draw = random_draw(seed, RANDOM_WAVE, llabs(number), 0);
    const double size = sqrt(-portable_log(random_centred(draw.words[0]) + 0.5));
    const Turn phase = portable_turn(random_centred(draw.words[1]));
    return (Mode){size * phase.cosine, (number < 0 ? -size : size) * phase.sine};
}

static void draw_density(Lattice *lattice, const Frame *frame, const LinearSpectrum *spectrum) {
    const double fundamental = 2 * PI / frame->box.edges[0][0];
    PARALLEL_FOR(lattice->modes)
    for (int64_t mode = 0; mode < lattice->modes; mode++) {
        int n[3];
        const int n2 = frequencies_of(&lattice->fft, mode, n);
        if (n2 == 0)
            continue;
        const double size =
            sqrt(linear_power_at(spectrum, fundamental * sqrt(n2)) / frame->box.volume);
        const Mode unit = draw_mode((uint64_t)frame->parameters.seed, n);
        lattice->first[mode] = (Mode){size * unit.re, size * unit.im};
    }
}

enum { NO_AXIS = -1 };

/* A derivative along one axis or two of the potential whose Laplacian is this sum of both orders,
 * for a box of side 2 pi. Returns its values at this rank's particles. */
static const double *derivative(Lattice *lattice, double first, double second, int along,
                                int also_along) {
    Mode *modes = lattice->fft.values;
    PARALLEL_FOR(lattice->modes)
    for (int64_t mode = 0; mode < lattice->modes; mode++) {
        int n[3];
        const int n2 = frequencies_of(&lattice->fft, mode, n);
        const double factor =
            n2 > 0 ? (double)n[along] * (also_along == NO_AXIS ? 1 : n[also_along]) / n2 : 0;
        const Mode sum = {
            factor * (first * lattice->first[mode].re + second * lattice->second[mode].re),
            factor * (first * lattice->first[mode].im + second * lattice->second[mode].im)};
        modes[mode] = also_along == NO_AXIS ? (Mode){sum.im, -sum.re} : sum;
    }
    fft_backward(&lattice->fft, NULL);
    return lattice->fft.values;
}

/* The sum of the tidal tensor's minors. Until then the particles hold its six parts. */
static void find_second_order(Lattice *lattice) {
    Particle *items = lattice->particles.items;
    const int64_t count = lattice->particles.count;
    for (int part = 0; part < 6; part++) {
        const double *values = derivative(lattice, 1, 0, tensor_row(part), tensor_column(part));
        PARALLEL_FOR(count)
        for (int64_t i = 0; i < count; i++)
            (part < 3 ? items[i].position : items[i].velocity)[part % 3] = values[i];
    }
    const double points =
        (double)lattice->fft.size[0] * lattice->fft.size[1] * lattice->fft.size[2];
    double *source = lattice->fft.values;
    PARALLEL_FOR(count)
    for (int64_t i = 0; i < count; i++) {
        const double *diagonal = items[i].position;
        source[i] = (diagonal[0] * (diagonal[1] + diagonal[2]) + diagonal[1] * diagonal[2] -
                     length_squared(items[i].velocity)) /
                    points;
    }
    fft_forward(&lattice->fft, NULL);
    memcpy(lattice->second, lattice->fft.values, (size_t)lattice->modes * sizeof(Mode));
}

static void displace(Lattice *lattice, const Frame *frame) {
    const Fft *fft = &lattice->fft;
    const Background background = background_of(&frame->parameters);
    const Growth growth = growth_at(&background, frame->time);
    const double today = growth_at(&background, 1).first;
    const double length = frame->box.edges[0][0] / (2 * PI);
    const double speed = length * frame->time * hubble_rate(&background, frame->time);
    const int64_t side = fft->size[0];
    Particle *items = lattice->particles.items;
    for (int k = 0; k < 3; k++) {
        const double *values =
            derivative(lattice, -growth.first / today, growth.second / (today * today), k, NO_AXIS);
        PARALLEL_FOR(lattice->particles.count)
        for (int64_t i = 0; i < lattice->particles.count; i++) {
            const int64_t at[3] = {i % side, fft->y.first + i / side % fft->y.count,
                                   fft->z.first + i / side / fft->y.count};
            items[i].id = (at[2] * side + at[1]) * side + at[0];
            items[i].position[k] =
                frame->box.edges[0][0] * (double)at[k] / (double)side + length * values[i];
        }
        values = derivative(lattice, -growth.first_slope / today,
                            growth.second_slope / (today * today), k, NO_AXIS);
        PARALLEL_FOR(lattice->particles.count)
        for (int64_t i = 0; i < lattice->particles.count; i++)
            items[i].velocity[k] = speed * values[i];
    }
}

void lagrangian_displace(const Comm *comm, Frame *frame, int side, const LinearSpectrum *spectrum) {
    Timers timers = {.since = clock_seconds()};
    double sent = 0;
    const MeshHost host = {cpu_open(comm, cpu_thread_count(comm)),
                           transport_create_mpi(comm),
                           &timers,
                           false,
                           &sent,
                           &sent};
    const int size[3] = {side, side, side};
    const int highest[3] = {side / 2 - 1, side / 2 - 1, side / 2 - 1}; /* the next has no sine */
    Lattice lattice;
    Fft *fft = &lattice.fft;
    fft_create(fft, &host, size, highest, fft_best_rows(comm->ranks, size));
    lattice.modes = (int64_t)fft->passes[2].lines * fft->modes[2];
    lattice.first = ALLOCATE(comm, Mode, lattice.modes);
    lattice.second = ALLOCATE(comm, Mode, lattice.modes);
    lattice.particles = particles_create(comm, (int64_t)fft->passes[0].lines * side);

    draw_density(&lattice, frame, spectrum);
    find_second_order(&lattice);
    displace(&lattice, frame);
    frame->particles = lattice.particles;

    free(lattice.first);
    free(lattice.second);
    fft_destroy(fft);
    host.transport->destroy(host.transport);
    host.device->destroy(host.device);
}
