#include "base/failure.h"
#include "base/order.h"
#include "gravity/body_kernels.h"
#include "model/model.h"
#include "physics/elementary.h"
#include "physics/kepler.h"

#include <inttypes.h>

enum { MOST_FOR_DIRECT = 16384, SCALE_SAMPLES = 255 };

/* In scaled lengths: how far from the origin a body's force stays in range, by arithmetic. */
static const double FARTHEST_IN_TILES = 0x1p24;
static const double FARTHEST_IN_FLOAT = 0x1p36;
static const double FARTHEST_IN_DOUBLE = 0x1p50;

/* The power of two that brings a positive value into [1/2, 1). */
static double scale_for(double value) {
    int exponent = 0;
    frexp(value, &exponent);
    return ldexp(1, -exponent);
}

/* Medians over evenly spread rows: outliers do not move them, and neither do the ranks. */
static void choose_scales(const Comm *comm, const Frame *frame, double softening,
                          RestartState *restart) {
    int count = frame->total < SCALE_SAMPLES ? (int)frame->total : SCALE_SAMPLES;
    int64_t first = comm_sum_of_lower_ranks(comm, frame->particles.count);
    double points[SCALE_SAMPLES][3] = {0};
    for (int sample = 0; sample < count; sample++) {
        int64_t row = frame->total / count * sample - first;
        for (int k = 0; k < 3 && row >= 0 && row < frame->particles.count; k++)
            points[sample][k] += frame->particles.items[row].position[k];
    }
    comm_reduce_doubles(comm, REDUCE_SUM, points[0], 3 * count);

    double values[SCALE_SAMPLES] = {0};
    double middle[3];
    for (int k = 0; k < 3; k++) {
        for (int sample = 0; sample < count; sample++)
            values[sample] = points[sample][k];
        sort_doubles(values, count);
        middle[k] = values[count / 2];
    }
    for (int sample = 0; sample < count; sample++)
        values[sample] = distance_between(points[sample], middle);
    sort_doubles(values, count);
    double radius = fmax(values[count / 2] > 0 ? values[count / 2] : values[count - 1], softening);
    restart->length_scale = radius > 0 ? scale_for(radius) : 1;
    for (int k = 0; k < 3; k++)
        restart->origin[k] = middle[k] * restart->length_scale;
}

static void set_softenings(Model *model, const Comm *comm, Frame *frame) {
    const Numbers *given = &frame->parameters.softening;
    model_match_list(model, comm, &frame->particles, "--softening", given);
    GravityLaw *law = &model->gravity;
    double least = INFINITY;
    double most = 0;
    for (int type = 0; type < given->count; type++) {
        least = fmin(least, given->values[type]);
        most = fmax(most, given->values[type]);
    }
    if (frame->restart.length_scale == 0)
        choose_scales(comm, frame, most, &frame->restart);
    law->length_scale = frame->restart.length_scale;
    memcpy(law->origin, frame->restart.origin, sizeof law->origin);
    double factor = law->length_scale * (law->spline ? SPLINE_RADIUS : 1);
    for (int type = 0; type < given->count; type++)
        model->softenings[type] = given->values[type] * factor;
    law->least_softening = least * factor;
    law->most_softening = most * factor;
    law->one_softening = least == most;
}

/* The lowest id of a particle that is further out, or INT64_MAX. */
static int64_t find_beyond(const Comm *comm, GravityLaw *law, const Particles *particles,
                           double farthest) {
    law->farthest = farthest;
    int64_t i = 0;
    while (i < particles->count && position_in_range(law, particles->items[i].position))
        i++;
    return comm_reduce_integer(comm, REDUCE_MIN,
                               i < particles->count ? particles->items[i].id : INT64_MAX);
}

/* A run that goes on was judged at its start. */
static void choose_precision(Model *model, const Comm *comm, const Particles *particles,
                             bool goes_on) {
    GravityLaw *law = &model->gravity;
    if (model->precision == PRECISION_AUTO && law->least_softening < LEAST_MIXED_SOFTENING)
        model->precision = PRECISION_DOUBLE;
    char cause[MESSAGE_SIZE] = "";
    if (model->precision != PRECISION_DOUBLE) {
        double farthest = law->solver == SOLVER_TREE ? FARTHEST_IN_FLOAT : FARTHEST_IN_TILES;
        int64_t far = find_beyond(comm, law, particles, farthest);
        double light = goes_on ? 0 : model_lost_mass(model, comm, particles);
        if (far != INT64_MAX)
            message_append(cause,
                           "the force on particle %" PRId64 ", which is over %.0e times "
                           "further out than the others",
                           far, farthest / 2);
        else if (light > 0)
            message_append(cause, "the gravity among the bodies lighter than %.3g", light);
    }
    if (*cause && model->precision == PRECISION_MIXED)
        fail(comm, STATUS_BAD_INPUT, "mixed precision would lose %s; use --precision double",
             cause);
    if (model->precision == PRECISION_AUTO)
        model->precision = *cause ? PRECISION_DOUBLE : PRECISION_MIXED;
    if (model->precision == PRECISION_MIXED)
        return;
    int64_t far = find_beyond(comm, law, particles, FARTHEST_IN_DOUBLE);
    if (far != INT64_MAX)
        fail(comm, STATUS_BAD_INPUT,
             "particle %" PRId64 " is over 1e15 times further out than the others; remove it", far);
}

Solver model_solver(const Parameters *parameters, int64_t particles) {
    if (parameters->solver != SOLVER_AUTO)
        return parameters->solver;
    return particles <= MOST_FOR_DIRECT && !is_cosmological(parameters) ? SOLVER_DIRECT
                                                                        : SOLVER_TREE;
}

void model_set_gravity(Model *model, const Comm *comm, Frame *frame) {
    Parameters *parameters = &frame->parameters;
    GravityLaw *law = &model->gravity;
    law->solver = parameters->solver = model_solver(parameters, frame->total);
    if (law->solver == SOLVER_DIRECT && frame->total > MOST_TILED_SOURCES)
        fail(comm, STATUS_BAD_INPUT, "the direct sum takes up to %d particles; use --solver tree",
             MOST_TILED_SOURCES);
    law->spline = parameters->softening_kernel == KERNEL_SPLINE;
    law->theta = parameters->theta;
    law->least_usual_group = 0.5 * portable_cube_root(GROUP_BODIES / (double)frame->total);
    bool goes_on = frame->restart.length_scale != 0;
    set_softenings(model, comm, frame);

    model_weigh(model, comm, &frame->particles);
    double mass = model->total_mass;
    law->mass_scale = mass > 0 ? scale_for(mass) : 1;
    law->potential_unit = parameters->gravity_constant * (law->length_scale / law->mass_scale);
    law->acceleration_unit = law->potential_unit * law->length_scale;
    choose_precision(model, comm, &frame->particles, goes_on);

    /* A step of this angle puts a body's energy off by about a twentieth of its square. */
    model->max_energy_error = parameters->max_energy_error;
    double angle2 = 20 * orbit_tolerance(model);
    law->tide_limit = angle2 / (model->dt * model->dt * tide_unit(law));
    law->least_orbit =
        mass > 0 ? 0.5 * portable_cube_root(model->least_mass * law->mass_scale / law->tide_limit)
                 : 0;
}
