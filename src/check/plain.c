#include "check/plain.h"

#include "base/memory.h"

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

static void add_force(const Frame *frame, const Particle *one, const Particle *other,
                      double force[3]) {
    double apart[3];
    for (int k = 0; k < 3; k++) {
        apart[k] = one->position[k] - other->position[k];
        if (frame->periodic)
            apart[k] = remainder(apart[k], frame->box.edges[k][k]);
    }
    double r = sqrt(length_squared(apart));
    double factor = frame->periodic ? lennard_jones(&frame->parameters.pair, one, other, r)
                                    : gravity(&frame->parameters, one, other, r);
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
    double squares[2] = {0, 0};
    for (int64_t i = 0; i < frame->particles.count; i++) {
        const Particle *one = &frame->particles.items[i];
        double force[3] = {0, 0, 0};
        for (int64_t j = 0; j < frame->total; j++)
            if (all[j].id != one->id)
                add_force(frame, one, &all[j], force);
        squares[0] += pow(distance_between(force, one->force), 2);
        squares[1] += length_squared(force);
    }
    free(all);
    comm_reduce_doubles(comm, REDUCE_SUM, squares, 2);
    return sqrt(squares[0] / squares[1]);
}
