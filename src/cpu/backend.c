#include "base/memory.h"
#include "cpu/state.h"

#include <stdlib.h>

static void *cpu_inbox(Backend *backend, size_t bytes) {
    Cpu *cpu = (Cpu *)backend;
    cpu->inbox = memory_reserve(cpu->job, cpu->inbox, (int64_t)bytes, 1);
    return cpu->inbox;
}

static Exchange cpu_pack_halo(Backend *backend, const Route *route, Sweep sweep) {
    Cpu *cpu = (Cpu *)backend;
    size_t site_size = cpu->kernels->site_size;
    char *sites = cpu_sites_for(cpu, sweep);
    cpu->kernels->copy_ghosts(cpu, sites);
    return (Exchange){route, cpu->halo_out, sites + (size_t)cpu->counts.owned * site_size,
                      site_size};
}

static void cpu_advance(Backend *backend, const Pass *pass, Sweep sweep, Part part) {
    Cpu *cpu = (Cpu *)backend;
    if (part == PART_INTERIOR && pass->measure != MEASURE_NOTHING)
        memset(&cpu->totals, 0, sizeof cpu->totals);
    if (part == PART_INTERIOR || cpu->counts.received > 0)
        cpu->kernels->advance(cpu, pass, sweep, part);
    if (part == PART_BOUNDARY && sweep == SWEEP_FORCE)
        cpu->next_written ^= 1;
}

static void cpu_accept(Backend *backend) {
    ((Cpu *)backend)->now ^= 1;
}

static bool cpu_pass_is_done(Backend *backend) {
    (void)backend;
    return true;
}

static Outcome cpu_await_outcome(Backend *backend) {
    Cpu *cpu = (Cpu *)backend;
    Outcome outcome = cpu->outcomes[cpu->next_read];
    cpu->outcomes[cpu->next_read] = outcome_quiet();
    cpu->next_read ^= 1;
    return outcome;
}

static void cpu_read_totals(Backend *backend, Totals *totals) {
    *totals = ((Cpu *)backend)->totals;
}

static double cpu_best_skin(const Model *model, int64_t particles) {
    (void)particles;
    return model->eam ? 0.15 : 0.25;
}

static double cpu_host_bytes(double neighbours) {
    return 300 + 1.25 * sizeof(int) * neighbours;
}

static void cpu_destroy(Backend *backend) {
    Cpu *cpu = (Cpu *)backend;
    void *arrays[] = {cpu->motions[0],
                      cpu->motions[1],
                      cpu->sites[0],
                      cpu->sites[1],
                      cpu->masses,
                      cpu->spare_masses,
                      cpu->labels,
                      cpu->spare_labels,
                      cpu->forecasts,
                      cpu->anchor_positions,
                      cpu->anchors,
                      cpu->destinations,
                      cpu->inbox,
                      cpu->leavers,
                      cpu->links,
                      cpu->halo_out,
                      cpu->ghost_positions,
                      cpu->cell_starts,
                      cpu->cell_of,
                      cpu->order,
                      cpu->places[0],
                      cpu->places[1],
                      cpu->places[2],
                      cpu->neighbours,
                      cpu->lists,
                      cpu->embedded_sites,
                      cpu->embedding_energies};
    for (size_t k = 0; k < sizeof arrays / sizeof arrays[0]; k++)
        memory_release(arrays[k]);
    free(cpu->rules);
    free(cpu->tables);
    free(cpu);
}

Backend *cpu_backend_create(const Job *job, const Model *model, int threads) {
    Cpu *cpu = ALLOCATE(job, Cpu, 1);
    cpu->base = (Backend){.load = cpu_load,
                          .store = cpu_store,
                          .sample = cpu_sample,
                          .pack_leavers = cpu_pack_leavers,
                          .inbox = cpu_inbox,
                          .sort = cpu_sort,
                          .count_ghosts = cpu_count_ghosts,
                          .pack_ghosts = cpu_pack_ghosts,
                          .build_lists = cpu_build_lists,
                          .pack_halo = cpu_pack_halo,
                          .advance = cpu_advance,
                          .accept = cpu_accept,
                          .pass_is_done = cpu_pass_is_done,
                          .await_outcome = cpu_await_outcome,
                          .read_totals = cpu_read_totals,
                          .best_skin = cpu_best_skin,
                          .host_bytes = cpu_host_bytes,
                          .destroy = cpu_destroy};
    cpu->job = job;
    cpu->model = model;
    cpu->kernels = model->precision == PRECISION_MIXED ? &cpu_kernels_mixed : &cpu_kernels_double;
    cpu->threads = threads;
    cpu->simd = cpu_simd();
    cpu->outcomes[0] = cpu->outcomes[1] = outcome_quiet();
    return &cpu->base;
}
