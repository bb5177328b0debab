#include "system/guards.h"

#include "physics/kepler.h"
#include "system/particles.h"

/* In steps. A check costs about three more steps in MD, and half of one in gravity. */
enum { FIRST_MD_WAIT = 8, LONGEST_MD_WAIT = 512, LONGEST_GRAVITY_WAIT = 64 };

/* A start shifts the energy once, and a long run lets it creep. What it gains in one window after
 * the first steps is neither, so that may be only a third of the bound, unless the particles are
 * so few that it fluctuates. */
enum { SETTLING_STEPS = 64, WINDOW_STEPS = 4096, FEW_PARTICLES = 64 };

/* A system that starts at rest has little heat to compare with at first. */
enum { WARMING_STEPS = 32 };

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
    for (int64_t i = 0; i < particles->count; i++)
        speed = fmax(speed, sqrt(length_squared(particles->items[i].velocity)));
    speed = comm_reduce_double(comm, REDUCE_MAX, speed);
    return speed > 0 ? 0.02 * model->diameter / speed : model->dt;
}

static double mass_of(const Particle *particle, const void *context) {
    (void)context;
    return particle->mass;
}

/* An eccentric orbit survives steps that pass its pericentre far better than a start there. What
 * the other bodies add to its binding counts too, which leaves star clusters alone. */
LostOrbit guard_first_step(const Comm *comm, const Model *model, const Particles *particles) {
    const Particle centre = particles_find_best(comm, particles, mass_of, NULL);
    const GravityLaw *law = &model->gravity;
    int64_t lowest = INT64_MAX;
    for (int64_t i = 0; i < particles->count; i++) {
        const Particle *body = &particles->items[i];
        Orbit orbit = orbit_of(model, body, &centre);
        double energy = orbit_energy(&orbit);
        double others = (model->total_mass - centre.mass - body->mass) * law->mass_scale;
        double binding = others * law->potential_unit - energy +
                         1e-4 * length_squared(orbit.velocity); /* a parabola has none */
        double error = fabs(orbit_energy_offset(&orbit)) * model->dt * model->dt;
        if (body->id != centre.id && body->id < lowest && energy < 0 &&
            error > 10 * orbit_tolerance(model) * binding)
            lowest = body->id;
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
