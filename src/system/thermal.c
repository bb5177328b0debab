#include "system/thermal.h"

#include "physics/random.h"
#include "system/totals.h"

Heat heat_of(const Comm *comm, const Particles *particles) {
    ExactSum sums[4] = {0};
    ExactSum *mass = &sums[3];
    for (int64_t i = 0; i < particles->count; i++) {
        const Particle *particle = &particles->items[i];
        for (int k = 0; k < 3; k++)
            exact_sum_add(&sums[k], particle->mass * particle->velocity[k]);
        exact_sum_add(mass, particle->mass);
    }
    exact_sums_reduce(comm, sums, 4);
    Heat heat;
    for (int k = 0; k < 3; k++)
        heat.drift[k] = exact_sum_value(&sums[k]) / exact_sum_value(mass);

    ExactSum mv2 = {0};
    for (int64_t i = 0; i < particles->count; i++) {
        double thermal[3];
        for (int k = 0; k < 3; k++)
            thermal[k] = particles->items[i].velocity[k] - heat.drift[k];
        exact_sum_add(&mv2, particles->items[i].mass * length_squared(thermal));
    }
    exact_sums_reduce(comm, &mv2, 1);
    heat.mv2 = exact_sum_value(&mv2);
    return heat;
}

void motion_set_energy(const Comm *comm, Particles *particles, double wanted_mv2) {
    Heat heat = heat_of(comm, particles);
    double factor = heat.mv2 > 0 ? sqrt(wanted_mv2 / heat.mv2) : 0;
    for (int64_t i = 0; i < particles->count; i++)
        for (int k = 0; k < 3; k++) {
            double *velocity = &particles->items[i].velocity[k];
            *velocity = (*velocity - heat.drift[k]) * factor;
        }
}

void heat_impose(const Comm *comm, Particles *particles, Heat heat) {
    motion_set_energy(comm, particles, heat.mv2);
    for (int64_t i = 0; i < particles->count; i++)
        for (int k = 0; k < 3; k++)
            particles->items[i].velocity[k] += heat.drift[k];
}

void heat_draw(const Comm *comm, const Model *model, Particles *particles, double temperature,
               uint64_t noise_key) {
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
