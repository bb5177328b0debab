/* The direct sum. Ranks own runs of ids, and each holds all sources. */
#include "base/memory.h"
#include "gravity/state.h"
#include "system/particles.h"

#include <stdlib.h>

/* In double, each body's sum is cut into slices, enough for this many to run side by side. */
enum { PARALLEL_ROWS = (1 << 17) - 1, LEAST_SLICE = 32 };

/* Collectives need equal shares, so the last ones are padded. Each is whole TileSums. */
static int bodies_per_share(const Gravity *self) {
    const int64_t unit = (int64_t)SUM_LANES * self->engine.comm->ranks;
    return (int)((self->w.total + unit - 1) / unit * SUM_LANES);
}

static void prepare_tiles(Gravity *self) {
    const Comm *comm = self->engine.comm;
    Device *device = self->engine.device;
    Workspace *w = &self->w;
    w->tiling = tiling_for(self->w.total);
    const int64_t tasks = (int64_t)w->tiling.count * w->tiling.runs_per_tile;
    w->first_task = comm_share_start(comm, tasks, comm->rank);
    w->task_count = comm_share_start(comm, tasks, comm->rank + 1) - w->first_task;
    const int blocks = bodies_per_share(self) / SUM_LANES;
    GROW(self, tile_points, w->tiling.count * TILE, 0);
    DEVICE_ZERO(device, w->tile_far_in, w->tiling.count);
    DEVICE_ZERO(device, w->tile_sums, blocks * comm->ranks + TILE / SUM_LANES);
    w->own_sums = comm->ranks == 1 ? w->tile_sums : GROW(self, own_sums, blocks, 0);
}

void direct_share_out(Gravity *self, Particles *particles) {
    const Comm *comm = self->engine.comm;
    const int share = bodies_per_share(self);
    const int64_t first = comm_sum_of_lower_ranks(comm, particles->count);
    int *owners = ALLOCATE(comm, int, particles->count);
    for (int64_t i = 0; i < particles->count; i++)
        owners[i] = (int)((first + i) / share);
    particles_send(comm, particles, owners);
    free(owners);

    Workspace *w = &self->w;
    w->source_count = (int)self->w.total;
    w->first_source = share * comm->rank;
    DEVICE_ZERO(self->engine.device, w->sources, share * comm->ranks);
    GROW(self, gravitation, share, 0);
    self->counters =
        (Counters){.status = status_quiet(), .interactions = particles->count * self->w.total};
    gravity_write_counters(self);
    if (w->precision == PRECISION_MIXED) {
        prepare_tiles(self);
        return;
    }
    const int64_t slices = PARALLEL_ROWS / self->w.total;
    const int64_t most = self->w.total / LEAST_SLICE;
    w->row_slices = (int)fmax((double)(slices < most ? slices : most), 1);
    GROW(self, row_parts, share * w->row_slices, 0);
}

static void collect(Gravity *self, Collective kind, const void *send, void *receive, size_t share) {
    Engine *engine = &self->engine;
    const int words = (int)(share / sizeof(int64_t));
    engine->messages++;
    engine->bytes += (double)share * (engine->comm->ranks - 1);
    TRANSFER(engine, PHASE_HALO,
             engine->transport->collect(engine->transport, kind, send, receive, words));
}

void direct_gather_sources(Gravity *self) {
    Workspace *w = &self->w;
    if (w->ranks > 1 || !w->tile_sums)
        RUN(self, make_source, w->count);
    if (w->ranks > 1)
        collect(self, GATHER_SHARES, w->sources + w->first_source, w->sources,
                (size_t)bodies_per_share(self) * sizeof(Source));
}

static void sum_tiles(Gravity *self) {
    Workspace *w = &self->w;
    w->pass++;
    RUN(self, make_tile_point, w->tiling.count * TILE);
    self->kernels->sum_tiles(self->engine.device, w);
    if (w->ranks > 1)
        collect(self, SUM_SHARES, w->tile_sums, w->own_sums,
                (size_t)bodies_per_share(self) / SUM_LANES * sizeof(TileSums));
}

void direct_sum(Gravity *self) {
    const Workspace *w = &self->w;
    const Rows rows = {.targets = w->sources + w->first_source,
                       .stride = sizeof(Source),
                       .count = w->count,
                       .first_source = w->first_source,
                       .sources = w->source_count,
                       .slices = w->row_slices,
                       .measure = w->update.measure};
    if (w->tile_sums)
        sum_tiles(self);
    else
        self->kernels->sum_rows(self->engine.device, w, &rows);
}
