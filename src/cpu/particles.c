/* Particles into, out of and within the CPU back end's arrays. */
#include "base/memory.h"
#include "cpu/state.h"

#include <stdlib.h>

static void reserve_spares(Cpu *cpu, int count) {
    RESERVE(cpu->job, cpu->motions[!cpu->now], count);
    RESERVE(cpu->job, cpu->spare_masses, count);
    RESERVE(cpu->job, cpu->spare_labels, count);
    RESERVE(cpu->job, cpu->anchor_positions, count);
}

static AnchorPosition anchor_of(const Cpu *cpu, const Particle *particle) {
    return anchor_position(particle->motion.position, particle->forecast, cpu->lead);
}

static void put_in_spares(Cpu *cpu, int index, const Particle *particle) {
    cpu->motions[!cpu->now][index] = particle->motion;
    cpu->spare_masses[index] = particle->mass;
    cpu->spare_labels[index] = particle->label;
    cpu->anchor_positions[index] = anchor_of(cpu, particle);
}

static void adopt_spares(Cpu *cpu, int count) {
    double *masses = cpu->masses;
    Label *labels = cpu->labels;
    cpu->masses = cpu->spare_masses;
    cpu->labels = cpu->spare_labels;
    cpu->spare_masses = masses;
    cpu->spare_labels = labels;
    cpu->now ^= 1;
    cpu->counts = (SiteCounts){.owned = count};
    RESERVE(cpu->job, cpu->motions[!cpu->now], count);
    RESERVE(cpu->job, cpu->anchors, count);
    RESERVE(cpu->job, cpu->forecasts, count);
    memset(cpu->forecasts, 0, sizeof(Forecast) * (size_t)count);
    cpu->sites[cpu->now] =
        memory_reserve(cpu->job, cpu->sites[cpu->now], count, cpu->kernels->site_size);
    cpu->kernels->reset_sites(cpu);
}

static Particle particle_at(const Cpu *cpu, int index) {
    return (Particle){
        .motion = cpu->motions[cpu->now][index],
        .forecast = cpu->forecasts[index],
        .mass = cpu->masses[index],
        .label = label_with_wraps(
            cpu->labels[index], tag_of_site(cpu->sites[cpu->now], cpu->kernels->site_size, index))};
}

void cpu_load(Backend *backend, const Particles *particles, double skin) {
    Cpu *cpu = (Cpu *)backend;
    cpu->kernels->prepare(cpu, skin);
    cpu->lead = (float)longest_lead(skin);
    int count = (int)particles->count;
    reserve_spares(cpu, count);
    for (int i = 0; i < count; i++)
        put_in_spares(cpu, i, &particles->items[i]);
    adopt_spares(cpu, count);
}

void cpu_store(Backend *backend, Particle *particles) {
    const Cpu *cpu = (Cpu *)backend;
#pragma omp parallel for num_threads(cpu_team(cpu))
    for (int i = 0; i < cpu->counts.owned; i++) {
        particles[i] = particle_at(cpu, i);
        particle_take_closed(&particles[i], &cpu->motions[!cpu->now][i]);
    }
}

void cpu_sample(Backend *backend, int stride, WeightedPoint *points) {
    const Cpu *cpu = (Cpu *)backend;
    for (int i = 0; i < cpu->counts.owned; i += stride, points++) {
        memcpy(points->position, cpu->motions[cpu->now][i].position, sizeof points->position);
        points->weight = cpu->lists[i].length;
    }
}

const void *cpu_pack_leavers(Backend *backend, const Decomposition *decomposition,
                             int64_t *counts) {
    Cpu *cpu = (Cpu *)backend;
    const Job *job = cpu->job;
    int owned = cpu->counts.owned;
    RESERVE(job, cpu->destinations, owned);
#pragma omp parallel for num_threads(cpu_team(cpu))
    for (int i = 0; i < owned; i++)
        cpu->destinations[i] = decomposition_destination(
            decomposition, job->rank, &cpu->model->box, cpu->motions[cpu->now][i].position,
            tag_of_site(cpu->sites[cpu->now], cpu->kernels->site_size, i));
    for (int i = 0; i < owned; i++)
        if (cpu->destinations[i] != STAYS)
            counts[cpu->destinations[i]]++;

    int64_t *next = ALLOCATE(job, int64_t, job->ranks + 1);
    for (int rank = 0; rank < job->ranks; rank++)
        next[rank + 1] = next[rank] + counts[rank];
    RESERVE(job, cpu->leavers, next[job->ranks]);
    for (int i = 0; i < owned; i++)
        if (cpu->destinations[i] != STAYS)
            cpu->leavers[next[cpu->destinations[i]]++] = particle_at(cpu, i);
    free(next);
    return cpu->leavers;
}

void cpu_order_by_cell(Cpu *cpu, int items) {
    int cells = grid_cell_count(&cpu->grid);
    int *starts = RESERVE(cpu->job, cpu->cell_starts, cells + 2);
    RESERVE(cpu->job, cpu->order, items + LIST_GRANULE);
    memset(starts, 0, sizeof *starts * (size_t)(cells + 2));
    for (int i = 0; i < items; i++)
        if (cpu->cell_of[i] >= 0)
            starts[cpu->cell_of[i] + 2]++;
    for (int cell = 2; cell < cells + 2; cell++)
        starts[cell] += starts[cell - 1];
    for (int i = 0; i < items; i++)
        if (cpu->cell_of[i] >= 0)
            cpu->order[starts[cpu->cell_of[i] + 1]++] = i;
}

void cpu_sort(Backend *backend, const Grid *grid, int arrivals, int owned) {
    Cpu *cpu = (Cpu *)backend;
    const Particle *arrived = cpu->inbox;
    int before = cpu->counts.owned;
    cpu->grid = *grid;
    RESERVE(cpu->job, cpu->cell_of, before + arrivals);
#pragma omp parallel for num_threads(cpu_team(cpu))
    for (int i = 0; i < before + arrivals; i++) {
        AnchorPosition anchor = i < before ? anchor_position(cpu->motions[cpu->now][i].position,
                                                             cpu->forecasts[i], cpu->lead)
                                           : anchor_of(cpu, &arrived[i - before]);
        bool left = i < before && cpu->destinations && cpu->destinations[i] != STAYS;
        cpu->cell_of[i] = left ? -1 : grid_cell(grid, grid_place(grid, anchor));
    }
    cpu_order_by_cell(cpu, before + arrivals);

    reserve_spares(cpu, owned);
#pragma omp parallel for num_threads(cpu_team(cpu))
    for (int i = 0; i < owned; i++) {
        int from = cpu->order[i];
        Particle particle = from < before ? particle_at(cpu, from) : arrived[from - before];
        put_in_spares(cpu, i, &particle);
    }
    adopt_spares(cpu, owned);
}
