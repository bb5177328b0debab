#include "system/guards.h"

#include "base/parallel.h"
#include "physics/kepler.h"
#include "system/particles.h"
#include "system/totals.h"

/* In steps. A check costs about three more steps in MD, and half of one in gravity. */
enum { FIRST_MD_WAIT = 8, LONGEST_MD_WAIT = 512, LONGEST_GRAVITY_WAIT = 64 };

/* A start shifts the energy once, and a long run lets it creep. What it gains in one window after
 * the first steps is neither, so that may be only a third of the bound, unless the particles are
 * so few that it fluctuates. */
enum { SETTLING_STEPS = 64, WINDOW_STEPS = 4096, FEW_PARTICLES = 64 };

/* A system that starts at rest has little heat to compare with at first. */
enum { WARMING_STEPS = 32 };

/* The first step's guard tries the orbits about the heaviest bodies, and always about one. */
enum { MOST_CENTRES = 32, MOST_ORBITS = 1 << 20 };

/* In eV: the depth of a metal's bond. */
static const double METAL_WELL = 0.4;

/* No particle covers over a fiftieth of a diameter, at five thermal speeds or at its own. */
double guard_safe_dt(const Comm *comm, const Model *model, const Particles *particles) {
    double energy = model->eam ? METAL_WELL : 0;
    for (int a = 0; a < model->types.count; a++)
        for (int b = 0; b < model->types.count; b++)
            energy = fmax(energy, model->pairs[a][b].epsilon);
    energy += model->units.boltzmann * model->thermostat.temperature;
    double speed = 5 * sqrt(energy / (model->least_mass * model->units.energy_per_mv2));
    double fastest2 = 0;
    PARALLEL_FOR_WITH(particles->count, reduction(max : fastest2))
    for (int64_t i = 0; i < particles->count; i++)
        fastest2 = fmax(fastest2, length_squared(particles->items[i].velocity));
    speed = comm_reduce_double(comm, REDUCE_MAX, fmax(speed, sqrt(fastest2)));
    return speed > 0 ? 0.02 * model->diameter / speed : model->dt;
}

/* Ranks the bodies that come after `previous` by falling mass, and then by id. */
static double mass_after(const Particle *particle, const void *context) {
    const Particle *previous = context;
    bool after = particle->mass < previous->mass ||
                 (particle->mass == previous->mass && particle->id > previous->id);
    return after ? particle->mass : -1;
}

/* The depth of the potential that a body makes at a centre, and the tide there. */
typedef struct Hold {
    double depth, tide;
} Hold;

static Hold hold_of(const Orbit *orbit, const Particle *body, const Particle *centre) {
    double distance2 = length_squared(orbit->position) + orbit->softening * orbit->softening;
    if (body->id == centre->id || distance2 == 0)
        return (Hold){0};
    double depth = orbit->mu * body->mass / (body->mass + centre->mass) / sqrt(distance2);
    return (Hold){depth, depth / distance2};
}

static Hold hold_of_all(const Comm *comm, const Model *model, const Particles *particles,
                        const Particle *centre) {
    ExactSum sums[2] = {0};
    for (int64_t i = 0; i < particles->count; i++) {
        Orbit orbit = orbit_of(model, &particles->items[i], centre);
        Hold hold = hold_of(&orbit, &particles->items[i], centre);
        exact_sum_add(&sums[0], hold.depth);
        exact_sum_add(&sums[1], hold.tide);
    }
    exact_sums_reduce(comm, sums, 2);
    return (Hold){exact_sum_value(&sums[0]), exact_sum_value(&sums[1])};
}

/* What the other bodies do across the orbit counts as binding, which leaves star clusters alone. */
static bool is_lost(const Model *model, const Particle *body, const Particle *centre, Hold all) {
    Orbit orbit = orbit_of(model, body, centre);
    double energy = orbit_energy(&orbit);
    if (mass_after(body, centre) < 0 || !(energy < 0))
        return false;
    Hold own = hold_of(&orbit, body, centre);
    double width = orbit.mu / energy;
    double others = fmin(all.depth - own.depth, (all.tide - own.tide) * width * width);
    double binding =
        fmax(others, 0) - energy + 1e-4 * length_squared(orbit.velocity); /* a parabola has none */
    double error = fabs(orbit_energy_offset(&orbit)) * model->dt * model->dt;
    return error > 10 * orbit_tolerance(model) * binding;
}

/* An eccentric orbit survives steps that pass its pericentre far better than a start there. */
LostOrbit guard_first_step(const Comm *comm, const Model *model, const Particles *particles) {
    Particle centre = {.mass = INFINITY};
    int64_t lowest = INT64_MAX;
    double count = (double)model->particles;
    for (int k = 0; k < fmin(fmin(count, MOST_CENTRES), MOST_ORBITS / count); k++) {
        centre = particles_find_best(comm, particles, mass_after, &centre);
        if (centre.mass == 0)
            break;
        Hold all = hold_of_all(comm, model, particles, &centre);
        for (int64_t i = 0; i < particles->count; i++)
            if (particles->items[i].id < lowest &&
                is_lost(model, &particles->items[i], &centre, all))
                lowest = particles->items[i].id;
    }
    lowest = comm_reduce_integer(comm, REDUCE_MIN, lowest);
    return (LostOrbit){lowest != INT64_MAX, lowest};
}

void guard_take_baseline(RestartState *restart, const Model *model, const Observables *seen,
                         int64_t step) {
    bool gravity = model->interaction == INTERACTION_GRAVITY;
    restart->guard_since = (double)step;
    restart->guard_next = model->thermostat.method == THERMOSTAT_LANGEVIN
                              ? -1
                              : (double)(step + (gravity ? 1 : FIRST_MD_WAIT));
    /* A checkpoint from before there was a schedule has gravity's quantities already. */
    if (restart->energy_scale != 0)
        return;
    restart->energy = seen->guarded_energy;
    restart->energy_scale = gravity ? seen->kinetic - seen->potential : seen->internal_kinetic;
    if (!gravity)
        return;
    memcpy(restart->momentum, seen->momentum, sizeof seen->momentum);
    memcpy(restart->angular_momentum, seen->angular_momentum, sizeof seen->angular_momentum);
}

double guard_error(const RestartState *restart, const Model *model, const Observables *seen,
                   int64_t step) {
    double count = (double)model->particles;
    bool warming = model->interaction != INTERACTION_GRAVITY &&
                   (double)step - restart->guard_since < WARMING_STEPS;
    return fmax(fabs(seen->energy_drift) / (warming ? 3 : 1),
                3 * count / (count + FEW_PARTICLES) * fabs(seen->recent_drift));
}

/* Checks come closer as the error nears its bound, so a run that ends between two is not far past
 * it. MD starts densely, since a crystal's first steps show no error yet. */
void guard_schedule(RestartState *restart, const Model *model, const Observables *seen,
                    int64_t step) {
    double elapsed = (double)step - restart->guard_since;
    double error = guard_error(restart, model, seen, step);
    bool gravity = model->interaction == INTERACTION_GRAVITY;
    double wait = gravity ? LONGEST_GRAVITY_WAIT : fmin(elapsed, LONGEST_MD_WAIT);
    if (error > 0)
        wait =
            fmin(wait, 0.25 * fmin(elapsed, WINDOW_STEPS) * (model->max_energy_error / error - 1));
    wait = fmax(1, floor(wait));
    restart->guard_next = (double)step + wait;
    if (gravity)
        return;
    restart->energy_scale = fmax(restart->energy_scale, seen->internal_kinetic);
    bool window_ends = fmod(elapsed, WINDOW_STEPS) + wait >= WINDOW_STEPS;
    if (window_ends || (restart->recent_energy == 0 && elapsed >= SETTLING_STEPS))
        restart->recent_energy = seen->guarded_energy;
    /* A thermostat takes away the heat of the creep. */
    if (window_ends && model->thermostat.method == THERMOSTAT_NOSE_HOOVER)
        restart->energy = seen->guarded_energy;
}
