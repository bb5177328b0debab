#include "base/order.h"
#include "comm/failure.h"
#include "gravity/body_stages.h"
#include "run/model.h"

#include <inttypes.h>

enum { MOST_FOR_DIRECT = 16384, SCALE_SAMPLES = 255 };

/* The power of two that brings a positive value into [1/2, 1). */
static double scale_for(double value) {
    int exponent = 0;
    frexp(value, &exponent);
    return ldexp(1, -exponent);
}

/* Medians over evenly spread rows: outliers do not move them, and neither do the ranks. */
static void choose_scales(const Job *job, const Frame *frame, double softening, Carried *carried) {
    int count = frame->total < SCALE_SAMPLES ? (int)frame->total : SCALE_SAMPLES;
    int64_t first = job_sum_of_lower_ranks(job, frame->particles.count);
    double points[SCALE_SAMPLES][3] = {0};
    for (int sample = 0; sample < count; sample++) {
        int64_t row = frame->total / count * sample - first;
        for (int k = 0; k < 3 && row >= 0 && row < frame->particles.count; k++)
            points[sample][k] += frame->particles.items[row].motion.position[k];
    }
    job_reduce_doubles(job, REDUCE_SUM, points[0], 3 * count);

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
    carried->length_scale = radius > 0 ? scale_for(radius) : 1;
    for (int k = 0; k < 3; k++)
        carried->origin[k] = middle[k] * carried->length_scale;
}

static void set_softenings(Model *model, const Job *job, Frame *frame) {
    const Numbers *given = &frame->parameters.softening;
    model_match_list(model, job, &frame->particles, "--softening", given);
    GravityLaw *law = &model->gravity;
    double least = INFINITY;
    double most = 0;
    for (int kind = 0; kind < given->count; kind++) {
        least = fmin(least, given->values[kind]);
        most = fmax(most, given->values[kind]);
    }
    if (frame->carried.length_scale == 0)
        choose_scales(job, frame, most, &frame->carried);
    law->length_scale = frame->carried.length_scale;
    memcpy(law->origin, frame->carried.origin, sizeof law->origin);
    double factor = law->length_scale * (law->spline ? SPLINE_RADIUS : 1);
    for (int kind = 0; kind < given->count; kind++)
        model->softenings[kind] = given->values[kind] * factor;
    law->least_softening = least * factor;
    law->most_softening = most * factor;
    law->one_softening = least == most;
}

static void check_range(const Job *job, const GravityLaw *law, const Particles *particles) {
    int64_t i = 0;
    while (i < particles->count && position_in_range(law, particles->items[i].motion.position))
        i++;
    fail_if_any(job, i < particles->count, STATUS_BAD_INPUT,
                "particle %" PRId64 " is over 1e15 times further out than the others; remove it",
                i < particles->count ? particles->items[i].label.id : 0);
}

void model_set_gravity(Model *model, const Job *job, Frame *frame) {
    Parameters *parameters = &frame->parameters;
    GravityLaw *law = &model->gravity;
    if (parameters->solver == SOLVER_AUTO)
        parameters->solver = frame->total <= MOST_FOR_DIRECT ? SOLVER_DIRECT : SOLVER_TREE;
    law->solver = parameters->solver;
    law->spline = parameters->softening_kernel == KERNEL_SPLINE;
    law->theta = parameters->theta;
    set_softenings(model, job, frame);
    check_range(job, law, &frame->particles);

    double mass = model_weigh(model, job, &frame->particles);
    law->mass_scale = mass > 0 ? scale_for(mass) : 1;
    /* The more particles, the smoother each cell and the better their errors average out. */
    law->light_mass = mass * law->mass_scale * fmin((double)frame->total * 0x1p-26, 0x1p-6);
    law->potential_unit = parameters->gravity_constant * (law->length_scale / law->mass_scale);
    law->acceleration_unit = law->potential_unit * law->length_scale;
    if (model->precision == PRECISION_AUTO)
        model->precision =
            law->least_softening >= LEAST_MIXED_SOFTENING ? PRECISION_MIXED : PRECISION_DOUBLE;
    if (law->solver == SOLVER_DIRECT && frame->total > MOST_TILED_SOURCES)
        fail(job, STATUS_BAD_INPUT, "the direct sum takes up to %d particles; use --solver tree",
             MOST_TILED_SOURCES);
}
