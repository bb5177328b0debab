/* The direct sum. Ranks own runs of ids, and each holds all sources. */
#include "base/memory.h"
#include "gravity/state.h"
#include "system/particles.h"

#include <stdlib.h>

/* Shares are whole TileSums. */
static int64_t first_block(const Gravity *self, int rank) {
    return comm_share_start(self->engine.comm, (self->total + SUM_LANES - 1) / SUM_LANES, rank);
}

static int64_t first_source(const Gravity *self, int rank) {
    int64_t first = first_block(self, rank) * SUM_LANES;
    return first < self->total ? first : self->total;
}

void direct_share_out(Gravity *self, Particles *particles) {
    const Comm *comm = self->engine.comm;
    int64_t first = comm_sum_of_lower_ranks(comm, particles->count);
    int *owners = ALLOCATE(comm, int, particles->count);
    int owner = 0;
    for (int64_t i = 0; i < particles->count; i++) {
        while (first + i >= first_source(self, owner + 1))
            owner++;
        owners[i] = owner;
    }
    particles_send(comm, particles, owners);
    free(owners);

    Workspace *w = &self->w;
    w->source_count = (int)self->total;
    w->first_source = (int)first_source(self, comm->rank);
    w->common_mass = (float)(self->engine.model->common_mass * w->law.mass_scale);
    w->tiling = tiling_for(self->total);
    int64_t tasks = (int64_t)w->tiling.count * w->tiling.runs_per_tile;
    w->first_task = comm_share_start(comm, tasks, comm->rank);
    w->task_count = comm_share_start(comm, tasks, comm->rank + 1) - w->first_task;
}

static void add_peer(Gravity *self, Peer peer) {
    RESERVE(self->engine.comm, self->pattern.peers, self->pattern.peer_count + 1);
    self->pattern.peers[self->pattern.peer_count++] = peer;
}

void direct_gather_sources(Gravity *self) {
    const Comm *comm = self->engine.comm;
    Workspace *w = &self->w;
    GROW(self, sources, self->total, 0);
    RUN(self, make_source, w->count);
    self->pattern = (Pattern){self->pattern.peers, 0, w->count, self->total};
    for (int rank = 0; rank < comm->ranks; rank++) {
        int64_t first = first_source(self, rank);
        if (rank != comm->rank)
            add_peer(self, (Peer){rank, 0, w->count, first, first_source(self, rank + 1) - first});
    }
    engine_exchange(
        &self->engine, PHASE_HALO,
        &(Exchange){&self->pattern, w->sources + w->first_source, w->sources, sizeof(Source)});
}

/* Each rank has sums for all sources, and sends them to their owners. */
static void merge_sums(Gravity *self) {
    const Comm *comm = self->engine.comm;
    Workspace *w = &self->w;
    int64_t mine = first_block(self, comm->rank + 1) - first_block(self, comm->rank);
    self->pattern =
        (Pattern){self->pattern.peers, 0, first_block(self, comm->ranks), mine * (comm->ranks - 1)};
    for (int rank = 0; rank < comm->ranks; rank++) {
        int64_t first = first_block(self, rank);
        if (rank != comm->rank)
            add_peer(self, (Peer){rank, first, first_block(self, rank + 1) - first,
                                  mine * self->pattern.peer_count, mine});
    }
    GROW(self, received_sums, self->pattern.receive_total, 0);
    engine_exchange(&self->engine, PHASE_HALO,
                    &(Exchange){&self->pattern, w->tile_sums, w->received_sums, sizeof(TileSums)});
    w->slices = comm->ranks - 1;
    RUN(self, merge_tile_sums, (int)(mine * (int64_t)(sizeof(TileSums) / sizeof(int64_t))));
}

static void sum_tiles(Gravity *self) {
    Device *device = self->engine.device;
    Workspace *w = &self->w;
    int points = w->tiling.count * TILE;
    GROW(self, tile_points, points, 0);
    DEVICE_ZERO(device, w->tile_is_far, w->tiling.count);
    DEVICE_ZERO(device, w->tile_sums, points / SUM_LANES);
    RUN(self, make_tile_point, points);
    device->gravity->sum_tiles(device, w);
    if (self->engine.comm->ranks > 1)
        merge_sums(self);
    RUN(self, read_tile_sums, w->count);
}

void direct_sum(Gravity *self) {
    self->counters.interactions = self->w.count * self->total;
    gravity_write_counters(self);
    GROW(self, gravitation, self->w.count, 0);
    if (self->engine.model->precision == PRECISION_MIXED)
        sum_tiles(self);
    else
        self->engine.device->gravity->sum_rows(self->engine.device, &self->w);
}
