/* Whether mixed precision is accurate for a gravitating system. */
#include "base/order.h"
#include "model/model.h"
#include "system/totals.h"

#include <float.h>

/* A float sum keeps a part this small of itself to 3 digits. */
static const double LEAST_OWN_SHARE = 1e-3;

/* Masses this many powers of two apart, with none between, are of different classes. */
enum { CLASS_GAP = 8, SAMPLES = 15 };
enum { EXPONENTS = DBL_MAX_EXP - DBL_MIN_EXP + 1 };

static bool is_light(const Particle *particle, double below) {
    return particle->mass > 0 && particle->mass < below;
}

/* Evenly spread among the `count` light bodies. */
static void pick_light(const Comm *comm, const Particles *particles, double below, int64_t count,
                       double points[SAMPLES][3]) {
    int64_t mine = 0;
    for (int64_t i = 0; i < particles->count; i++)
        mine += is_light(&particles->items[i], below);
    int64_t place = comm_sum_of_lower_ranks(comm, mine);
    for (int64_t i = 0; i < particles->count; i++) {
        if (!is_light(&particles->items[i], below))
            continue;
        for (int sample = 0; sample < SAMPLES; sample++)
            if (count * sample / SAMPLES == place)
                memcpy(points[sample], particles->items[i].position, sizeof *points);
        place++;
    }
    comm_reduce_doubles(comm, REDUCE_SUM, points[0], 3 * SAMPLES);
}

/* The median part that light bodies have in the force on a light body, by magnitudes. */
static double own_share(const Comm *comm, const Particles *particles, double softening,
                        double below, int64_t count) {
    double points[SAMPLES][3] = {0};
    pick_light(comm, particles, below, count, points);
    double shares[SAMPLES];
    for (int sample = 0; sample < SAMPLES; sample++) {
        ExactSum forces[2] = {0};
        for (int64_t i = 0; i < particles->count; i++) {
            const Particle *other = &particles->items[i];
            double distance = distance_between(other->position, points[sample]);
            if (distance > 0)
                exact_sum_add(&forces[is_light(other, below)],
                              other->mass / (distance * distance + softening * softening));
        }
        exact_sums_reduce(comm, forces, 2);
        double own = exact_sum_value(&forces[1]);
        shares[sample] = own > 0 ? own / (own + exact_sum_value(&forces[0])) : 1;
    }
    sort_doubles(shares, SAMPLES);
    return shares[SAMPLES / 2];
}

double model_lost_mass(const Model *model, const Comm *comm, const Particles *particles) {
    if (model->common_mass > 0)
        return 0;
    int64_t counts[EXPONENTS] = {0};
    for (int64_t i = 0; i < particles->count; i++)
        if (particles->items[i].mass > 0)
            counts[ilogb(particles->items[i].mass) - DBL_MIN_EXP + 1]++;
    comm_reduce_integers(comm, REDUCE_SUM, counts, EXPONENTS);
    double softening = model->gravity.least_softening / model->gravity.length_scale;
    int64_t lighter = 0;
    for (int exponent = 0, last = 0; exponent < EXPONENTS; exponent++) {
        if (counts[exponent] == 0)
            continue;
        double below = ldexp(1, last + DBL_MIN_EXP);
        if (lighter > 1 && exponent - last >= CLASS_GAP &&
            own_share(comm, particles, softening, below, lighter) < LEAST_OWN_SHARE)
            return below;
        lighter += counts[exponent];
        last = exponent;
    }
    return 0;
}
