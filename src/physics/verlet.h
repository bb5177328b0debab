/* One particle's part in a pass: velocity Verlet, with its two half kicks rounded separately so
 * that a stop between them changes nothing. Langevin's friction and noise act in the middle of the
 * drift, which is the BAOAB splitting. */
#pragma once

#include "physics/elementary.h"
#include "physics/pair_sum.h"
#include "physics/pass.h"
#include "physics/random.h"

typedef struct StepRules {
    Box box;
    Lattice lattice;
    Laws laws;
    double dt;
    double half_impulse;  /* velocity times mass from one quantum of force in half a step */
    double largest_kick2; /* of a half kick */
    double largest_hop2;  /* a longer drift could alias in the window */
    double energy_per_mv2;
    float allowed_travel2; /* as site_list_age() takes it */
    float forecast_units;  /* that a unit velocity covers in a step */

    bool langevin;
    double velocity_kept;
    double noise2; /* the variance that a step adds to the velocity of a unit mass */
} StepRules;

/* `host` and `resident` are as for laws_for(). */
static inline StepRules step_rules_for(const Model *model, double skin, void *host,
                                       const void *resident) {
    StepRules rules;
    rules.box = model->box;
    rules.lattice = lattice_for(&model->box, model->cutoff);
    rules.laws = laws_for(model, rules.lattice.scale, host, resident);
    rules.dt = model->dt;
    rules.energy_per_mv2 = model->units.energy_per_mv2;
    rules.half_impulse = 0.5 * model->dt * rules.laws.quanta.force / rules.energy_per_mv2;
    /* Verlet turns unstable well before acceleration times dt^2 reaches half a diameter. */
    double largest_kick = 0.25 * model->diameter / model->dt;
    rules.largest_kick2 = largest_kick * largest_kick;
    rules.largest_hop2 = model->cutoff * model->cutoff;
    double allowed = ldexp(0.5 * skin * rules.lattice.scale, 32 - WINDOW_BITS);
    rules.allowed_travel2 = (float)(allowed * allowed);
    rules.forecast_units = skin > 0 ? (float)(UNITS_PER_LEAD * model->dt / longest_lead(skin)) : 0;

    const Thermostat *bath = &model->thermostat;
    rules.langevin = bath->kind == THERMOSTAT_LANGEVIN;
    rules.velocity_kept = rules.langevin ? portable_exp(-model->dt / bath->damping) : 1;
    rules.noise2 = (1 - rules.velocity_kept * rules.velocity_kept) * model->units.boltzmann *
                   bath->temperature / rules.energy_per_mv2;
    return rules;
}

/* A particle as a pass finds it. Its label is read only when needed. */
typedef struct Mover {
    Motion motion;
    Site site;
    uint64_t anchor;
    double mass;
    const Label *label;
} Mover;

typedef struct Stepped {
    /* After a pass that does not open the next step, `position` holds the force instead. */
    Motion motion;
    Site site;
    Forecast forecast;
    ListAge lists;
    Fault fault;
    double totals[TOTAL_COUNT];
} Stepped;

FORMULA double scaled(const Scaling *scaling, double velocity, int axis) {
    return fma(velocity, scaling->factor, scaling->offset[axis]);
}

/* Turns the velocity into that after the drift, and gives the way gone. */
FORMULA void verlet_drift(const StepRules *rules, const Pass *pass, const Mover *mover,
                          double velocity[3], double hop[3]) {
    if (!rules->langevin) {
        for (int k = 0; k < 3; k++)
            hop[k] = rules->dt * velocity[k];
        return;
    }
    RandomNormals noise =
        random_normals(random_draw(pass->noise_key, RANDOM_LANGEVIN, mover->label->id, pass->step));
    double spread = sqrt(rules->noise2 / mover->mass);
    for (int k = 0; k < 3; k++) {
        double before = velocity[k];
        velocity[k] = fma(spread, (double)noise.values[k], rules->velocity_kept * before);
        hop[k] = 0.5 * rules->dt * (before + velocity[k]);
    }
}

/* A faulty particle stays where it is, so that a pass launched before the fault is known reads
 * nothing out of range. */
FORMULA void verlet_open(const StepRules *rules, const Pass *pass, const Mover *mover,
                         const double kick[3], Stepped *stepped) {
    Motion next;
    double hop[3];
    double crossings[3];
    for (int k = 0; k < 3; k++)
        next.velocity[k] = scaled(&pass->opening, stepped->motion.velocity[k], k) + kick[k];
    verlet_drift(rules, pass, mover, next.velocity, hop);
    for (int k = 0; k < 3; k++)
        next.position[k] = stepped->motion.position[k] + hop[k];
    uint32_t tag = (uint32_t)stepped->site.tag;
    if (box_wrap(&rules->box, next.position, crossings)) {
        if (!(fabs(crossings[0]) <= 2 && fabs(crossings[1]) <= 2 && fabs(crossings[2]) <= 2)) {
            stepped->fault = FAULT_SPEED;
            return;
        }
        tag = tag_add_wraps(tag, crossings);
    }
    stepped->motion = next;
    stepped->site = site_at(&rules->lattice, next.position, tag);
    stepped->forecast = forecast_for(next.velocity, kick, pass->horizon, rules->forecast_units);
    stepped->lists =
        length_squared(hop) < rules->largest_hop2
            ? site_list_age(&stepped->site, &mover->site, mover->anchor, rules->allowed_travel2)
            : LISTS_SCATTERED;
}

FORMULA void verlet_measure(const StepRules *rules, const Felt *felt, const Mover *mover,
                            const double velocity[3], double totals[TOTAL_COUNT]) {
    double half_quantum = 0.5 * rules->laws.quanta.energy;
    const double *virial = &felt->sums[SUM_VIRIAL];
    totals[TOTAL_POTENTIAL] = half_quantum * felt->sums[SUM_ENERGY];
    totals[TOTAL_SHIFT] = half_quantum * felt->sums[SUM_SHIFT];
    totals[TOTAL_VIRIAL] = half_quantum * (virial[0] + virial[1] + virial[2]);
    Label label = label_with_wraps(*mover->label, (uint32_t)mover->site.tag);
    double moved[3];
    box_unwrap(&rules->box, mover->motion.position, label.image, moved);
    for (int k = 0; k < 3; k++) {
        moved[k] -= label.start[k];
        totals[TOTAL_DISPLACEMENT + k] = moved[k];
        totals[TOTAL_MASS_DISPLACEMENT + k] = mover->mass * moved[k];
        totals[TOTAL_MOMENTUM + k] = mover->mass * velocity[k];
    }
    totals[TOTAL_DISPLACEMENT2] = length_squared(moved);
    const double flow[6] = {velocity[0] * velocity[0], velocity[1] * velocity[1],
                            velocity[2] * velocity[2], velocity[0] * velocity[1],
                            velocity[0] * velocity[2], velocity[1] * velocity[2]};
    for (int k = 0; k < 6; k++)
        totals[TOTAL_STRESS + k] =
            fma(rules->energy_per_mv2 * mover->mass, flow[k], half_quantum * virial[k]);
}

/* `measure` repeats the pass's own, for callers that know it when they are compiled. */
FORMULA Stepped verlet_step(const StepRules *rules, const Pass *pass, Measure measure,
                            const Felt *felt, const Mover *mover) {
    Stepped stepped = {mover->motion, mover->site, 0, LISTS_FRESH, FAULT_NONE, {0}};
    double *velocity = stepped.motion.velocity;
    double kick_per_quantum = rules->half_impulse / mover->mass;
    double kick[3];
    for (int k = 0; k < 3; k++) {
        kick[k] = felt->sums[SUM_FORCE + k] * kick_per_quantum;
        if (pass->close)
            velocity[k] = scaled(&pass->closing, velocity[k] + kick[k], k);
    }
    if (measure != MEASURE_NOTHING)
        stepped.totals[TOTAL_MV2] = mover->mass * length_squared(velocity);
    if (measure >= MEASURE_ENERGY)
        verlet_measure(rules, felt, mover, velocity, stepped.totals);

    /* Also at the last step: a run must not end as a success just because that one blew up. */
    if (felt->overlap)
        stepped.fault = FAULT_OVERLAP;
    else if ((pass->close || pass->open) && !(length_squared(kick) < rules->largest_kick2))
        stepped.fault = FAULT_KICK;
    else if (pass->open)
        verlet_open(rules, pass, mover, kick, &stepped);
    else
        for (int k = 0; k < 3; k++)
            stepped.motion.position[k] =
                felt->sums[SUM_FORCE + k] *
                (measure == MEASURE_KINETIC ? 1 : rules->laws.quanta.force);
    return stepped;
}

/* The forces that a MEASURE_KINETIC pass left. */
FORMULA Felt felt_before(const double position[3]) {
    Felt felt = {{position[0], position[1], position[2]}, false};
    return felt;
}

/* How many of the totals, from the first on, a pass adds up. */
FORMULA int totals_measured(Measure measure) {
    return measure == MEASURE_ALL       ? TOTAL_COUNT
           : measure == MEASURE_ENERGY  ? ENERGY_TOTALS
           : measure == MEASURE_KINETIC ? TOTAL_MV2 + 1
                                        : 0;
}
