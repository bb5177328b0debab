/* The tree's force error on a sample of bodies, against the direct sum in double. */
#include "base/memory.h"
#include "base/order.h"
#include "gravity/state.h"

#include <stdlib.h>

enum { EXPECTED_SAMPLES = 256 };

/* Ids alone choose the sample, so it is the same on any ranks. Returns its size. */
static int gather_samples(Gravity *self, Sample **all) {
    const Comm *comm = self->engine.comm;
    self->w.sample_below = self->w.total <= EXPECTED_SAMPLES
                               ? UINT64_MAX
                               : UINT64_MAX / (uint64_t)self->w.total * EXPECTED_SAMPLES;
    self->counters.samples = 0;
    gravity_write_counters(self);
    GROW(self, samples, MOST_SAMPLES, 0);
    RUN(self, pick_sample, self->w.count);
    DOWNLOAD(self, &self->counters, self->w.counters, 1);
    int mine = self->counters.samples < MOST_SAMPLES ? self->counters.samples : MOST_SAMPLES;

    int *starts = comm_gather_starts(comm, mine);
    int count = starts[comm->ranks];
    *all = ALLOCATE(comm, Sample, count);
    DOWNLOAD(self, *all + starts[comm->rank], self->w.samples, mine);
    comm_gather_shares(comm, *all, starts, sizeof **all);
    free(starts);
    return count;
}

static double *sum_directly(Gravity *self, const Sample *samples, int count) {
    const Comm *comm = self->engine.comm;
    const int slices = gravity_slice_bodies(self, 256, 256);
    UPLOAD(self, samples, samples, count);
    GROW(self, row_parts, count * slices, 0);
    const Rows rows = {.targets = &self->w.samples->source,
                       .stride = sizeof(Sample),
                       .count = count,
                       .sources = self->w.count,
                       .slices = slices};
    self->kernels->sum_rows(self->engine.device, &self->w, &rows);
    Gravitation *parts = ALLOCATE(comm, Gravitation, count * slices);
    DOWNLOAD(self, parts, self->w.row_parts, count * slices);
    double *accelerations = ALLOCATE(comm, double, 3 * count);
    for (int row = 0; row < count; row++)
        memcpy(&accelerations[3 * row], add_up_row(parts + row, count, slices).acceleration,
               3 * sizeof(double));
    comm_reduce_doubles(comm, REDUCE_SUM, accelerations, 3 * count);
    free(parts);
    return accelerations;
}

/* The direct sum's last bits depend on the ranks, so the errors are given to 1e-9. */
static double rounded(double error) {
    return rint(error * 1e9) / 1e9;
}

ForceError tree_force_test(Engine *engine) {
    Gravity *self = (Gravity *)engine;
    Sample *samples = NULL;
    int count = gather_samples(self, &samples);
    double *exact = sum_directly(self, samples, count);
    double *errors = ALLOCATE(engine->comm, double, count);
    for (int i = 0; i < count; i++) {
        const double *acceleration = &exact[3 * i];
        const double miss[3] = {samples[i].acceleration[0] - acceleration[0],
                                samples[i].acceleration[1] - acceleration[1],
                                samples[i].acceleration[2] - acceleration[2]};
        errors[i] = length_squared(acceleration) > 0
                        ? sqrt(length_squared(miss) / length_squared(acceleration))
                        : 0;
    }
    sort_doubles(errors, count);
    ForceError error = {rounded(errors[count / 2]), rounded(errors[count * 99 / 100])};
    free(errors);
    free(exact);
    free(samples);
    return error;
}
