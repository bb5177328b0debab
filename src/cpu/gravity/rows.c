/* The direct sum in double on the CPU. */
#define NBODY_MIXED 0
#include "cpu/gravity/targets.h"

FORMULA void sum_batch(const Workspace *w, int first) {
    int count = w->count - first < GROUP_BODIES ? w->count - first : GROUP_BODIES;
    Targets targets = {.first = w->first_source + first};
    targets_load(&targets, &w->sources[targets.first], sizeof(Source), count);
    targets_interact(&targets, w, 0, w->source_count);
    targets_store(&targets, w, &w->gravitation[first], count);
}

SIMD_VERSIONS(sum_batch, (const Workspace *w, int first), (w, first));

void cpu_sum_rows(Device *device, const Workspace *w) {
    const Cpu *cpu = (Cpu *)device;
#pragma omp parallel for num_threads(cpu->threads)                                                 \
    schedule(dynamic) if (w->count > 4 * GROUP_BODIES)
    for (int first = 0; first < w->count; first += GROUP_BODIES)
        sum_batch_for[cpu->simd](w, first);
}

FORMULA void sum_slice(const Workspace *w, int samples, int slice) {
    for (int first = 0; first < samples; first += GROUP_BODIES) {
        int count = samples - first < GROUP_BODIES ? samples - first : GROUP_BODIES;
        Targets targets = {.first = 0};
        targets_load(&targets, &w->samples[first].source, sizeof(Sample), count);
        targets_interact(&targets, w, sample_slice_start(w, slice),
                         sample_slice_start(w, slice + 1));
        targets_store(&targets, w, &w->sample_parts[slice * samples + first], count);
    }
}

SIMD_VERSIONS(sum_slice, (const Workspace *w, int samples, int slice), (w, samples, slice));

void cpu_sum_samples(Device *device, const Workspace *w, int samples) {
    const Cpu *cpu = (Cpu *)device;
#pragma omp parallel for num_threads(cpu->threads)
    for (int slice = 0; slice < w->slices; slice++)
        sum_slice_for[cpu->simd](w, samples, slice);
}
