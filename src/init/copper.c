#include "init/copper.h"

#include "base/memory.h"
#include "physics/elementary.h"

static const double CUTOFF = 4.95;
static const double TAPER_START = 4.7;
static const double NEIGHBOUR_DISTANCE = 2.556162;

static double decay(double distance, double size, double rate, double cut) {
    double scaled = distance / NEIGHBOUR_DISTANCE;
    double power = 1;
    for (int k = 0; k < 20; k++)
        power *= scaled - cut;
    double along = fmin(1, fmax(0, (distance - TAPER_START) / (CUTOFF - TAPER_START)));
    double taper = 1 - along * along * along * (10 - along * (15 - 6 * along));
    return taper * size * portable_exp(-rate * (scaled - 1)) / (1 + power);
}

static double cubic(const double c[4], double at) {
    return c[0] + at * (c[1] + at * (c[2] + at * c[3]));
}

static double embedding_energy(double density) {
    const double equilibrium = 21.175871;
    if (density < 0.85 * equilibrium)
        return cubic((const double[]){-2.170269, -0.263788, 1.088878, -0.817603},
                     density / (0.85 * equilibrium) - 1);
    if (density < 1.15 * equilibrium)
        return cubic((const double[]){-2.19, 0, 0.561830, -2.100595}, density / equilibrium - 1);
    double logarithm = 0.310490 * portable_log(density / 21.175395);
    return -2.186568 * (1 - logarithm) * portable_exp(logarithm);
}

EamTables copper_tabulate(const Comm *comm) {
    EamTables tables = {.elements = 1,
                        .names = {"Cu"},
                        .masses = {63.546},
                        .lattices = {"fcc"},
                        .density_points = 1001,
                        .distance_points = 500,
                        .density_step = 0.1,
                        .distance_step = 0.01,
                        .cutoff = CUTOFF};
    tables.values = ALLOCATE(comm, double, (int64_t)eam_value_count(&tables));
    for (int k = 0; k < tables.density_points; k++)
        eam_embedding(&tables, 0)[k] = embedding_energy(k * tables.density_step);
    for (int k = 0; k < tables.distance_points; k++) {
        double distance = k * tables.distance_step;
        eam_density(&tables, 0, 0)[k] = decay(distance, 1.554485, 4.334731, 0.756515);
        eam_pair(&tables, 0, 0)[k] = distance * (decay(distance, 0.396620, 8.127620, 0.308782) -
                                                 decay(distance, 0.548085, 4.334731, 0.756515));
    }
    return tables;
}
