#include "init/thermal.h"

#include "domain/totals.h"
#include "physics/random.h"

Heat heat_of(const Job *job, const Particles *particles) {
    ExactSum sums[4] = {0};
    ExactSum *mass = &sums[3];
    for (int64_t i = 0; i < particles->count; i++) {
        const Particle *particle = &particles->items[i];
        for (int k = 0; k < 3; k++)
            exact_sum_add(&sums[k], particle->mass * particle->motion.velocity[k]);
        exact_sum_add(mass, particle->mass);
    }
    exact_sums_reduce(job, sums, 4);
    Heat heat;
    for (int k = 0; k < 3; k++)
        heat.drift[k] = exact_sum_value(&sums[k]) / exact_sum_value(mass);

    ExactSum mv2 = {0};
    for (int64_t i = 0; i < particles->count; i++) {
        double thermal[3];
        for (int k = 0; k < 3; k++)
            thermal[k] = particles->items[i].motion.velocity[k] - heat.drift[k];
        exact_sum_add(&mv2, particles->items[i].mass * length_squared(thermal));
    }
    exact_sums_reduce(job, &mv2, 1);
    heat.mv2 = exact_sum_value(&mv2);
    return heat;
}

void motion_set_energy(const Job *job, Particles *particles, double wanted_mv2) {
    Heat heat = heat_of(job, particles);
    double factor = heat.mv2 > 0 ? sqrt(wanted_mv2 / heat.mv2) : 0;
    for (int64_t i = 0; i < particles->count; i++)
        for (int k = 0; k < 3; k++) {
            double *velocity = &particles->items[i].motion.velocity[k];
            *velocity = (*velocity - heat.drift[k]) * factor;
        }
}

void heat_impose(const Job *job, Particles *particles, Heat heat) {
    motion_set_energy(job, particles, heat.mv2);
    for (int64_t i = 0; i < particles->count; i++)
        for (int k = 0; k < 3; k++)
            particles->items[i].motion.velocity[k] += heat.drift[k];
}

void heat_draw(const Job *job, const Model *model, Particles *particles, double temperature,
               uint64_t noise_key) {
    for (int64_t i = 0; i < particles->count; i++) {
        Particle *particle = &particles->items[i];
        RandomNormals normals =
            random_normals(random_draw(noise_key, RANDOM_MAXWELL, particle->label.id, 0));
        for (int k = 0; k < 3; k++)
            particle->motion.velocity[k] = normals.values[k] / sqrt(particle->mass);
    }
    double twice_kinetic = degrees_of_freedom(model) * model->units.boltzmann * temperature;
    heat_impose(job, particles, (Heat){.mv2 = twice_kinetic / model->units.energy_per_mv2});
}
