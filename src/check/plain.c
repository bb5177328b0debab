#include "check/plain.h"

#include "base/memory.h"
#include "physics/elementary.h"

#include <stdlib.h>

/* These give the force on `one` over its separation from `other`. */

static double lennard_jones(const Numbers *pairs, const Particle *one, const Particle *other,
                            double r) {
    int a = one->species;
    int b = other->species;
    for (const double *pair = pairs->values; pair < pairs->values + pairs->count;
         pair += LJ_PAIR_WIDTH)
        if (r < pair[4] && ((pair[0] == a && pair[1] == b) || (pair[0] == b && pair[1] == a)))
            return 24 * pair[2] * (2 * pow(pair[3] / r, 12) - pow(pair[3] / r, 6)) / (r * r);
    return 0;
}

/* The part of a cubic spline's mass that lies within `u` of its radius. */
static double spline_mass(double u) {
    if (u < 0.5)
        return u * u * u * (32.0 / 3 + u * u * (32 * u - 192.0 / 5));
    if (u < 1)
        return u * u * u * (64.0 / 3 + u * (-48 + u * (192.0 / 5 - 32.0 / 3 * u))) - 1.0 / 15;
    return 1;
}

static double gravity(const Parameters *parameters, const Particle *one, const Particle *other,
                      double r) {
    const Numbers *lengths = &parameters->softening;
    double softening = fmax(lengths->values[one->species % lengths->count],
                            lengths->values[other->species % lengths->count]);
    double strength = -parameters->gravity_constant * one->mass * other->mass;
    if (parameters->softening_kernel == KERNEL_SPLINE)
        return strength * spline_mass(r / (2.8 * softening)) / (r * r * r);
    double softened = sqrt(r * r + softening * softening);
    return strength / (softened * softened * softened);
}

/* Ewald's sum for a cube. With this many over its side as the Gaussian's alpha, the nearest image
 * and the waves up to that frequency leave out under 1e-5. */
enum { EWALD_ALPHA = 7, EWALD_FREQUENCY = 8 };

/* What the waves give of a pair, to be taken off. */
static double in_waves(const Frame *frame, const Particle *one, const Particle *other, double r) {
    double x = EWALD_ALPHA * r / frame->box.edges[0][0];
    return -frame->parameters.gravity_constant * one->mass * other->mass *
           (erf(x) - 2 / sqrt(PI) * x * exp(-x * x)) / (r * r * r);
}

static void add_wave(const Frame *frame, const Particle *all, const double k[3],
                     double (*forces)[3]) {
    double cosines = 0;
    double sines = 0;
    for (const Particle *other = all; other < all + frame->total; other++) {
        cosines += other->mass * cos(dot_product(k, other->position));
        sines += other->mass * sin(dot_product(k, other->position));
    }
    double alpha = EWALD_ALPHA / frame->box.edges[0][0];
    double strength = 4 * PI * frame->parameters.gravity_constant / frame->box.volume *
                      exp(-length_squared(k) / (4 * alpha * alpha)) / length_squared(k);
    for (int64_t i = 0; i < frame->particles.count; i++) {
        const Particle *one = &frame->particles.items[i];
        double phase = dot_product(k, one->position);
        double pull = strength * one->mass * (sines * cos(phase) - cosines * sin(phase));
        for (int axis = 0; axis < 3; axis++)
            forces[i][axis] += 2 * pull * k[axis]; /* with the opposite wave */
    }
}

static void add_waves(const Frame *frame, const Particle *all, double (*forces)[3]) {
    const int width = 2 * EWALD_FREQUENCY + 1;
    for (int wave = 0; wave < width * width * width / 2; wave++) {
        double k[3];
        for (int axis = 0, rest = wave; axis < 3; axis++, rest /= width)
            k[axis] = 2 * PI / frame->box.edges[0][0] * (rest % width - EWALD_FREQUENCY);
        add_wave(frame, all, k, forces);
    }
}

static void add_force(const Frame *frame, const Particle *one, const Particle *other,
                      double force[3]) {
    double apart[3];
    for (int k = 0; k < 3; k++) {
        apart[k] = one->position[k] - other->position[k];
        if (frame->periodic)
            apart[k] = remainder(apart[k], frame->box.edges[k][k]);
    }
    double r = sqrt(length_squared(apart));
    double factor = frame_is_molecular(frame)
                        ? lennard_jones(&frame->parameters.pair, one, other, r)
                        : gravity(&frame->parameters, one, other, r);
    if (is_cosmological(&frame->parameters))
        factor -= in_waves(frame, one, other, r);
    for (int k = 0; k < 3; k++)
        force[k] += factor * apart[k];
}

static Particle *gather_all(const Comm *comm, const Frame *frame) {
    int *starts = comm_gather_starts(comm, (int)frame->particles.count);
    Particle *all = ALLOCATE(comm, Particle, frame->total);
    for (int64_t i = 0; i < frame->particles.count; i++)
        all[starts[comm->rank] + i] = frame->particles.items[i];
    comm_gather_shares(comm, all, starts, sizeof *all);
    free(starts);
    return all;
}

double plain_force_error(const Comm *comm, const Frame *frame) {
    Particle *all = gather_all(comm, frame);
    double(*forces)[3] = memory_allocate(comm, frame->particles.count, sizeof *forces);
    if (is_cosmological(&frame->parameters))
        add_waves(frame, all, forces);
    double squares[2] = {0, 0};
    for (int64_t i = 0; i < frame->particles.count; i++) {
        const Particle *one = &frame->particles.items[i];
        double *force = forces[i];
        for (int64_t j = 0; j < frame->total; j++)
            if (all[j].id != one->id)
                add_force(frame, one, &all[j], force);
        squares[0] += pow(distance_between(force, one->force), 2);
        squares[1] += length_squared(force);
    }
    free(forces);
    free(all);
    comm_reduce_doubles(comm, REDUCE_SUM, squares, 2);
    return sqrt(squares[0] / squares[1]);
}
