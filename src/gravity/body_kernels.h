/* Kernels that both solvers use, and those of the direct sum. */
#pragma once

#include "gravity/tide.h"
#include "physics/digest.h"

FORMULA Source source_of(const GravityLaw *law, const Body *body) {
    const double *position = body->particle.position;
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

/* The velocity at the step of the forces, and the kick that led to it. */
FORMULA void end_step(const Workspace *w, int index, double kick[3], double velocity[3]) {
    for (int k = 0; k < 3; k++) {
        kick[k] = 0.5 * w->dt * (w->gravitation[index].acceleration[k] * w->law.acceleration_unit);
        velocity[k] = w->bodies[index].particle.velocity[k];
    }
    second_half_kick(&w->update, kick, velocity);
}

/* The direct sum leaves its results in parts. */
FORMULA Gravitation direct_gravitation(const Workspace *w, int body) {
    if (!w->tile_sums)
        return add_up_row(w->row_parts + body, w->count, w->row_slices);
    Gravitation gravitation = {{tile_sums_value(w->own_sums, body, 0),
                                tile_sums_value(w->own_sums, body, 1),
                                tile_sums_value(w->own_sums, body, 2)},
                               tile_sums_value(w->own_sums, body, 3)};
    return gravitation;
}

FORMULA void update_body(const Workspace *w, int index) {
    if (w->law.solver == SOLVER_DIRECT)
        w->gravitation[index] = direct_gravitation(w, index);
    Body body = w->bodies[index];
    Particle *particle = &body.particle;
    const Gravitation sums = w->gravitation[index];
    double kick[3];
    end_step(w, index, kick, particle->velocity);
    for (int k = 0; k < 3; k++)
        particle->force[k] = particle->mass * (sums.acceleration[k] * w->law.acceleration_unit);
    if (w->update.drift) {
        first_half_kick(&w->update, kick, particle->velocity);
        drift(w->dt, particle->velocity, particle->position);
    }
    w->next_bodies[index] = body;

    StepStatus *status = &w->counters->status;
    double tide = w->update.second_kick || w->update.drift
                      ? tide_on(w, &w->sources[w->first_source + index], sums.acceleration)
                      : 0;
    if (!(length_squared(sums.acceleration) + sums.potential < INFINITY)) {
        status_note_fault(status, FAULT_OVERLAP, particle->id);
    } else if (tide > w->law.tide_limit) {
        status_note_fault(status, FAULT_KICK, particle->id);
        atomic_raise(&status->worst_tide, (int64_t)double_to_bits(tide));
    } else if (!position_in_range(&w->law, particle->position)) {
        status_note_fault(status, FAULT_SPEED, particle->id);
    }
}

FORMULA double body_term(const Workspace *w, int index, int total) {
    const Particle *particle = &w->bodies[index].particle;
    if (total == TOTAL_POTENTIAL)
        return -0.5 * particle->mass * (w->gravitation[index].potential * w->law.potential_unit);
    double kick[3];
    double velocity[3];
    end_step(w, index, kick, velocity);
    if (total == TOTAL_MV2)
        return particle->mass * length_squared(velocity);
    if (total < TOTAL_ANGULAR_MOMENTUM)
        return particle->mass * velocity[total - TOTAL_MOMENTUM];
    double turning[3];
    cross_product(particle->position, velocity, turning);
    return particle->mass * turning[total - TOTAL_ANGULAR_MOMENTUM];
}

/* An item is one slice of one total. */
FORMULA void add_up_totals(const Workspace *w, int item) {
    int total = item % GRAVITY_TOTALS;
    ExactSum sum = {{0}};
    const Span bodies = slice_of(w->count, w->slices, item / GRAVITY_TOTALS);
    for (int index = bodies.begin; index < bodies.end; index++)
        exact_sum_add(&sum, body_term(w, index, total));
    for (int limb = 0; limb < EXACT_SUM_LIMBS; limb++)
        if (sum.limbs[limb] != 0)
            atomic_add_wide(&w->totals->sums[total].limbs[limb], sum.limbs[limb]);
}

/* The last tile is filled with massless points far beyond any body. A lone rank has no sources to
 * gather first, and saves a kernel by making them here. */
FORMULA void make_tile_point(const Workspace *w, int index) {
    if (w->ranks == 1 && index < w->count)
        make_source(w, index);
    tile_sums_clear(w->tile_sums, index);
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
            atomic_raise(&w->tile_far_in[index / TILE], w->pass);
    }
    w->tile_points[index] = point;
}

/* Runs after the step, when `bodies` may be either copy; both have the order of the sources. */
FORMULA void pick_sample(const Workspace *w, int body) {
    if (digest_word(0, (uint64_t)w->bodies[body].particle.id) > w->sample_below)
        return;
    int slot = atomic_add(&w->counters->samples, 1);
    const double *acceleration = w->gravitation[body].acceleration;
    Sample sample = {w->sources[body], {acceleration[0], acceleration[1], acceleration[2]}};
    if (slot < MOST_SAMPLES)
        w->samples[slot] = sample;
}
