/* Stages that both solvers use, and those of the direct sum. */
#pragma once

#include "gravity/tide.h"
#include "physics/digest.h"

FORMULA Source source_of(const GravityLaw *law, const Body *body) {
    const double *position = body->particle.motion.position;
    Source source = {{position[0] * law->length_scale, position[1] * law->length_scale,
                      position[2] * law->length_scale},
                     body->particle.mass * law->mass_scale,
                     body->softening2};
    return source;
}

FORMULA bool position_in_range(const GravityLaw *law, const double position[3]) {
    bool inside = true;
    for (int k = 0; k < 3; k++)
        inside &= fabs(position[k] * law->length_scale - law->origin[k]) < law->farthest;
    return inside;
}

FORMULA void make_source(const Workspace *w, int body) {
    w->sources[w->first_source + body] = source_of(&w->law, &w->bodies[body]);
}

/* Kick-drift-kick, with the two half kicks rounded separately. A faulty body stays where it is. */
FORMULA void step_body(const Workspace *w, int index) {
    Body body = w->bodies[index];
    Motion *motion = &body.particle.motion;
    const Field field = w->fields[index];
    Motion next;
    for (int k = 0; k < 3; k++) {
        double acceleration = field.pull[k] * w->law.acceleration_unit;
        double kick = 0.5 * w->dt * acceleration;
        body.particle.force[k] = body.particle.mass * acceleration;
        if (w->pass.close)
            motion->velocity[k] += kick;
        next.velocity[k] = motion->velocity[k] + kick;
        next.position[k] = motion->position[k] + w->dt * next.velocity[k];
    }
    double tide = w->pass.close || w->pass.open
                      ? tide_on(w, &w->sources[w->first_source + index], field.pull)
                      : 0;
    Fault fault = FAULT_NONE;
    if (!(length_squared(field.pull) + field.potential < INFINITY))
        fault = FAULT_OVERLAP;
    else if (tide > w->law.tide_limit)
        fault = FAULT_KICK;
    else if (w->pass.open && !position_in_range(&w->law, next.position))
        fault = FAULT_SPEED;
    else if (w->pass.open)
        *motion = next;
    if (fault != FAULT_NONE)
        atomic_raise(&w->counters->outcome.faulty[fault], fault_mark(body.particle.label.id));
    if (fault == FAULT_KICK)
        atomic_raise(&w->counters->outcome.worst_tide, (int64_t)double_to_bits(tide));
    w->next_bodies[index] = body;
}

FORMULA double body_term(const Workspace *w, int index, int total) {
    const Particle *particle = &w->bodies[index].particle;
    const Field *field = &w->fields[index];
    if (total == TOTAL_POTENTIAL)
        return -0.5 * particle->mass * (field->potential * w->law.potential_unit);
    double velocity[3];
    for (int k = 0; k < 3; k++) {
        double kick = 0.5 * w->dt * (field->pull[k] * w->law.acceleration_unit);
        velocity[k] = particle->motion.velocity[k] + (w->pass.close ? kick : 0);
    }
    if (total == TOTAL_MV2)
        return particle->mass * length_squared(velocity);
    if (total < TOTAL_ANGULAR_MOMENTUM)
        return particle->mass * velocity[total - TOTAL_MOMENTUM];
    int a = (total - TOTAL_ANGULAR_MOMENTUM + 1) % 3;
    int b = (a + 1) % 3;
    const double *position = particle->motion.position;
    return particle->mass * (position[a] * velocity[b] - position[b] * velocity[a]);
}

/* An item is one slice of one total. */
FORMULA void add_up_totals(const Workspace *w, int item) {
    int total = item / w->slices;
    ExactSum sum = {{0}};
    for (int index = item % w->slices; index < w->count; index += w->slices)
        exact_sum_add(&sum, body_term(w, index, total));
    for (int limb = 0; limb < EXACT_SUM_LIMBS; limb++)
        if (sum.limbs[limb] != 0)
            atomic_add_wide(&w->totals->sums[total].limbs[limb], sum.limbs[limb]);
}

/* The last tile is filled with massless points far beyond any body. */
FORMULA void make_tile_point(const Workspace *w, int index) {
    TilePoint point = {{0x1p56F, 0, 0}, 0, {0, 0, 0}, 1};
    if (index < w->source_count) {
        const Source *source = &w->sources[index];
        double offset[3];
        for (int k = 0; k < 3; k++) {
            offset[k] = source->at[k] - w->law.origin[k];
            point.at[k] = (float)offset[k];
            point.rest[k] = (float)(offset[k] - point.at[k]);
        }
        point.mass = w->common_mass > 0 ? 1 : (float)source->mass;
        point.softening2 = (float)source->softening2;
        double near = NEAR_SOFTENINGS * w->law.least_softening;
        if (length_squared(offset) >= near * near)
            atomic_add(&w->tile_is_far[index / TILE], 1);
    }
    w->tile_points[index] = point;
}

/* An item is one word of this rank's sums; `slices` peers each sent all of them. */
FORMULA void merge_tile_sums(const Workspace *w, int word) {
    int64_t words =
        (w->count + SUM_LANES - 1) / SUM_LANES * (int64_t)(sizeof(TileSums) / sizeof(int64_t));
    int64_t *own = (int64_t *)&w->tile_sums[w->first_source / SUM_LANES];
    for (int peer = 0; peer < w->slices; peer++)
        own[word] += ((const int64_t *)w->received_sums)[peer * words + word];
}

FORMULA void read_tile_sums(const Workspace *w, int body) {
    int source = w->first_source + body;
    Field field = {{tile_sums_value(w->tile_sums, source, 0),
                    tile_sums_value(w->tile_sums, source, 1),
                    tile_sums_value(w->tile_sums, source, 2)},
                   tile_sums_value(w->tile_sums, source, 3)};
    w->fields[body] = field;
}

/* Runs after the pass, when `bodies` may be either copy; both have the order of the sources. */
FORMULA void pick_sample(const Workspace *w, int body) {
    if (digest_word(0, (uint64_t)w->bodies[body].particle.label.id) > w->sample_below)
        return;
    int slot = atomic_add(&w->counters->samples, 1);
    const double *pull = w->fields[body].pull;
    Sample sample = {w->sources[body], {pull[0], pull[1], pull[2]}};
    if (slot < MOST_SAMPLES)
        w->samples[slot] = sample;
}
