#include "physics/kepler.h"

Orbit orbit_of(const Model *model, const Particle *one, const Particle *other) {
    const GravityLaw *law = &model->gravity;
    double softening = fmax(model->softenings[type_of(&model->types, one->species)],
                            model->softenings[type_of(&model->types, other->species)]);
    double gravity_constant = law->potential_unit * law->mass_scale / law->length_scale;
    Orbit orbit = {.mu = gravity_constant * (one->mass + other->mass),
                   .softening =
                       sqrt(tide_softening2(law, softening * softening)) / law->length_scale};
    for (int k = 0; k < 3; k++) {
        orbit.position[k] = one->position[k] - other->position[k];
        orbit.velocity[k] = one->velocity[k] - other->velocity[k];
    }
    return orbit;
}

static double softened_distance2(const Orbit *orbit) {
    return length_squared(orbit->position) + orbit->softening * orbit->softening;
}

double orbit_energy(const Orbit *orbit) {
    return 0.5 * length_squared(orbit->velocity) - orbit->mu / sqrt(softened_distance2(orbit));
}

double orbit_pericentre(const Orbit *orbit) {
    double momentum[3];
    cross_product(orbit->position, orbit->velocity, momentum);
    double latus = length_squared(momentum) / orbit->mu;
    double eccentricity2 = 1 + 2 * orbit_energy(orbit) * latus / orbit->mu;
    return latus / (1 + sqrt(fmax(eccentricity2, 0)));
}

double orbit_energy_offset(const Orbit *orbit) {
    double distance2 = softened_distance2(orbit);
    double rate2 = orbit->mu / (distance2 * sqrt(distance2));
    double outward = dot_product(orbit->position, orbit->velocity);
    return rate2 * (length_squared(orbit->velocity) - 3 * outward * outward / distance2) / 12 -
           rate2 * rate2 * length_squared(orbit->position) / 24;
}

/* A start at the pericentre puts the energy off by an eighth of the angle squared, in parts of the
 * potential there. The second limit keeps that to 1% of a bound orbit's energy. */
double orbit_safe_dt(const Orbit *orbit) {
    double nearest = hypot(orbit_pericentre(orbit), orbit->softening);
    double potential = orbit->mu / nearest;
    double binding = -orbit_energy(orbit) / potential;
    double angle =
        binding > 0 ? fmin(SAFE_STEP_ANGLE, sqrt(0.08 * fmax(binding, 1e-4))) : SAFE_STEP_ANGLE;
    return angle * nearest / sqrt(potential);
}
