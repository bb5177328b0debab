#include "system/thermal.h"

#include "base/parallel.h"
#include "physics/random.h"
#include "system/particles.h"

static void momentum_and_mass(const Particle *particle, const void *context, double terms[]) {
    (void)context;
    for (int k = 0; k < 3; k++)
        terms[k] = particle->mass * particle->velocity[k];
    terms[3] = particle->mass;
}

static void mv2_about(const Particle *particle, const void *drift, double terms[]) {
    double thermal[3];
    for (int k = 0; k < 3; k++)
        thermal[k] = particle->velocity[k] - ((const double *)drift)[k];
    terms[0] = particle->mass * length_squared(thermal);
}

Heat heat_of(const Comm *comm, const Particles *particles) {
    double sums[4];
    particles_sum(comm, particles, momentum_and_mass, NULL, 4, sums);
    Heat heat = {{sums[0] / sums[3], sums[1] / sums[3], sums[2] / sums[3]}, 0};
    particles_sum(comm, particles, mv2_about, heat.drift, 1, &heat.mv2);
    return heat;
}

void motion_set_energy(const Comm *comm, Particles *particles, double wanted_mv2) {
    Heat heat = heat_of(comm, particles);
    double factor = heat.mv2 > 0 ? sqrt(wanted_mv2 / heat.mv2) : 0;
    PARALLEL_FOR(particles->count)
    for (int64_t i = 0; i < particles->count; i++)
        for (int k = 0; k < 3; k++) {
            double *velocity = &particles->items[i].velocity[k];
            *velocity = (*velocity - heat.drift[k]) * factor;
        }
}

void heat_impose(const Comm *comm, Particles *particles, Heat heat) {
    motion_set_energy(comm, particles, heat.mv2);
    PARALLEL_FOR(particles->count)
    for (int64_t i = 0; i < particles->count; i++)
        for (int k = 0; k < 3; k++)
            particles->items[i].velocity[k] += heat.drift[k];
}

void heat_draw(const Comm *comm, const Model *model, Particles *particles, double temperature,
               uint64_t noise_key) {
    PARALLEL_FOR(particles->count)
    for (int64_t i = 0; i < particles->count; i++) {
        Particle *particle = &particles->items[i];
        RandomNormals normals =
            random_normals(random_draw(noise_key, RANDOM_MAXWELL, particle->id, 0));
        for (int k = 0; k < 3; k++)
            particle->velocity[k] = normals.values[k] / sqrt(particle->mass);
    }
    double twice_kinetic = degrees_of_freedom(model) * model->units.boltzmann * temperature;
    heat_impose(comm, particles, (Heat){.mv2 = twice_kinetic / model->units.energy_per_mv2});
}
