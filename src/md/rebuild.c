/* A rebuild: migrate, sort, find the ghosts, build the lists. */
#include "base/failure.h"
#include "base/memory.h"
#include "md/state.h"

#include <inttypes.h>
#include <stdlib.h>

/* Indices within a rank have 32 bits; this leaves them room for padding. */
int md_checked_count(const Md *md, int64_t atoms) {
    if (atoms > 2000000000)
        fail(md->engine.comm, STATUS_FAILED,
             "%" PRId64 " particles and ghosts on one rank are over the limit of 2e9; use more "
             "ranks",
             atoms);
    return (int)atoms;
}

void md_reserve_planes(Device *device, Planes *planes, int components, int count) {
    if (planes->values && (size_t)count <= planes->stride)
        return;
    planes->stride = ((size_t)count + (size_t)count / 64 + 4096) / 32 * 32;
    DEVICE_RESERVE(device, planes->values, (size_t)components * planes->stride);
}

void md_reserve_next(Md *md, int owned) {
    Device *device = md->engine.device;
    Atoms *atoms = &md->atoms;
    md_reserve_planes(device, &atoms->next_motion, MOTION_PLANES, owned);
    atoms->next_fixed =
        device_reserve(device, atoms->next_fixed, (size_t)owned * md->kernels->fixed_size, 0);
    if (!(atoms->common_mass > 0))
        DEVICE_RESERVE(device, atoms->next_mass, owned);
    DEVICE_RESERVE(device, atoms->next_slot, owned);
    int64_t slots = owned > atoms->slot_count ? owned : atoms->slot_count;
    DEVICE_GROW(device, atoms->attributes, slots, atoms->slot_count);
    if (atoms->cargo_words > 0)
        DEVICE_GROW(device, atoms->cargo, slots * atoms->cargo_words,
                    (int64_t)atoms->slot_count * atoms->cargo_words);
    DEVICE_RESERVE(device, atoms->references, owned);
    DEVICE_RESERVE(device, atoms->packed_references, owned);
}

#define SWAP(a, b)                                                                                 \
    do {                                                                                           \
        __typeof__(a) was = (a);                                                                   \
        (a) = (b);                                                                                 \
        (b) = was;                                                                                 \
    } while (0)

void md_accept(Md *md) {
    SWAP(md->atoms.motion, md->atoms.next_motion);
    SWAP(md->atoms.fixed, md->atoms.next_fixed);
}

void md_accept_order(Md *md, int owned) {
    Device *device = md->engine.device;
    Atoms *atoms = &md->atoms;
    md_accept(md);
    SWAP(atoms->mass, atoms->next_mass);
    SWAP(atoms->slot, atoms->next_slot);
    atoms->slot_count = owned > atoms->slot_count ? owned : atoms->slot_count;
    atoms->free_count = atoms->slot_count - owned;
    atoms->counts = (AtomCounts){.owned = owned};
    md->engine.owned = owned;
    md_reserve_planes(device, &atoms->next_motion, MOTION_PLANES, owned);
    md_reserve_planes(device, &atoms->force, 3, owned);
    DEVICE_RESERVE(device, atoms->forecast, owned);
}

/* The cursors hold `count` counts. The second call turns them into where each starts, and leaves
 * those and the end in what the first returned. */
static int64_t *start_reading_cursors(Md *md, int count) {
    Device *device = md->engine.device;
    int64_t *starts = ALLOCATE(md->engine.comm, int64_t, count + 1);
    device->start_download(device, starts + 1, md->atoms.cursors, (size_t)count * sizeof *starts);
    return starts;
}

static void finish_reading_cursors(Md *md, int64_t *starts, int count) {
    md->engine.device->finish_download(md->engine.device);
    for (int k = 0; k < count; k++)
        starts[k + 1] += starts[k];
    md_checked_count(md, starts[count]);
    DEVICE_UPLOAD(md->engine.device, md->atoms.cursors, starts, count);
}

static void exchange(Md *md, Pattern *pattern, bool any_partners, const int64_t *counts,
                     const void *send, size_t item_size) {
    const HaloPlan *plan = &md->halo_plan;
    const Comm *comm = md->engine.comm;
    TRANSFER(&md->engine, PHASE_MIGRATE,
             any_partners ? pattern_plan(comm, pattern, counts)
                          : pattern_plan_among(comm, pattern, counts, plan->neighbours,
                                               plan->neighbour_count));
    void *receive = md->atoms.receive_buffer = device_reserve(
        md->engine.device, md->atoms.receive_buffer, (size_t)pattern->receive_total * item_size, 0);
    engine_exchange(&md->engine, PHASE_MIGRATE, &(Exchange){pattern, send, receive, item_size});
}

/* Unless the lists are scattered, an atom is less than a lead, half the skin and a cutoff outside
 * its region, and all ranks within that distance are neighbours. */
static void migrate(Md *md) {
    Device *device = md->engine.device;
    Atoms *atoms = &md->atoms;
    int ranks = md->engine.comm->ranks;
    DEVICE_RESERVE(device, atoms->migrants, atoms->counts.owned);
    DEVICE_ZERO(device, atoms->cursors, ranks + 1);
    MD_RUN(md, find_migrant, atoms->counts.owned);
    int64_t *counts = start_reading_cursors(md, ranks);
    md_settle(&md->engine);
    finish_reading_cursors(md, counts, ranks);
    int count = (int)counts[ranks];
    for (int rank = 0; rank < ranks; rank++)
        counts[rank] = counts[rank + 1] - counts[rank];

    DEVICE_GROW(device, atoms->free_slots, atoms->free_count + count, atoms->free_count);
    atoms->send_buffer =
        device_reserve(device, atoms->send_buffer, (size_t)count * migrant_bytes(atoms), 0);
    MD_RUN(md, pack_migrant, count);
    atoms->free_count += count;
    exchange(md, &md->migration, md->lists == LISTS_SCATTERED, counts, atoms->send_buffer,
             migrant_bytes(atoms));
    free(counts);
}

/* The bins are only a hint, so they may serve while the atoms move a few skins. */
static void plan_bins(Md *md, int present, int owned) {
    enum { REBUILDS_PER_PLAN = 4, SAMPLED_ATOMS = 1 << 14 };
    if (md->lists != LISTS_SCATTERED && md->engine.rebuilds % REBUILDS_PER_PLAN != 0)
        return;
    const Comm *comm = md->engine.comm;
    Device *device = md->engine.device;
    Atoms *atoms = &md->atoms;
    Binning *binning = &atoms->binning;
    double *cell_edges = binning->cell_edges;
    *binning = binning_plan(&atoms->box, &md->halo_plan.span, md->list_cutoff, owned);
    binning->cell_edges = cell_edges;
    if (!binning->squeezed)
        return;
    int count = binning_edge_count(binning);
    int64_t *counts = ALLOCATE(comm, int64_t, count);
    double *edges = ALLOCATE(comm, double, count);
    DEVICE_ZERO(device, atoms->cursors, count);
    atoms->sample_stride = present / SAMPLED_ATOMS + 1;
    MD_RUN(md, count_in_cells, present / atoms->sample_stride);
    DEVICE_DOWNLOAD(device, counts, atoms->cursors, count);
    binning_squeeze(comm, binning, owned, counts, edges);
    DEVICE_UPLOAD(device, binning->cell_edges, edges, count);
    free(edges);
    free(counts);
}

static int64_t *count_ghosts(Md *md, int present, int owned) {
    Atoms *atoms = &md->atoms;
    DEVICE_ZERO(md->engine.device, atoms->cursors, atoms->swap_count);
    atoms->packs_ghosts = false;
    md->kernels->count_atoms(md, present, owned);
    return start_reading_cursors(md, atoms->swap_count);
}

static void exchange_ghosts(Md *md, int64_t *starts) {
    const Comm *comm = md->engine.comm;
    const HaloPlan *plan = &md->halo_plan;
    Device *device = md->engine.device;
    Atoms *atoms = &md->atoms;
    finish_reading_cursors(md, starts, plan->swap_count);
    int all = (int)starts[plan->swap_count];
    DEVICE_RESERVE(device, atoms->send_list, all);
    DEVICE_RESERVE(device, atoms->ghost_references, all);
    atoms->packs_ghosts = true;
    MD_RUN(md, find_ghosts, atoms->counts.owned);

    int64_t *counts = ALLOCATE(comm, int64_t, comm->ranks);
    for (int swap = 0; swap < plan->swap_count; swap++)
        counts[plan->swaps[swap].rank] += starts[swap + 1] - starts[swap];
    int images = md->atoms.loopback ? 0 : (int)counts[comm->rank];
    counts[comm->rank] -= images;
    exchange(md, &md->halo, false, counts, atoms->ghost_references, sizeof(ReferencePosition));
    md_checked_count(md, atoms->counts.owned + md->halo.receive_total + images);
    atoms->counts.received = (int)md->halo.receive_total;
    atoms->counts.images = images;
    atoms->sent = all - images;
    free(counts);
    free(starts);
}

static void reserve_ghosts(Md *md) {
    Device *device = md->engine.device;
    Atoms *atoms = &md->atoms;
    const AtomCounts *counts = &atoms->counts;
    size_t size = md->kernels->fixed_size;
    atoms->stored = counts->owned + counts->received + (md->kernels->padding ? counts->images : 0);
    size_t bytes = (size_t)(atoms->stored + md->kernels->padding) * size;
    atoms->fixed = device_reserve(device, atoms->fixed, bytes, (size_t)counts->owned * size);
    atoms->next_fixed = device_reserve(device, atoms->next_fixed, bytes, 0);
    atoms->send_buffer = device_reserve(device, atoms->send_buffer, (size_t)atoms->sent * size, 0);
    if (md->shortens_ghosts)
        atoms->short_ghosts = device_reserve(device, atoms->short_ghosts,
                                             (size_t)counts->received * md->kernels->short_size, 0);
    DEVICE_RESERVE(device, atoms->lists.lengths, counts->owned);
    for (const Force *force = md->forces; force->loop_count > 0; force++)
        if (force->reserve)
            force->reserve(md, bytes);
}

/* The step before may still run, and is settled where the host has to wait anyway. */
void md_rebuild(Md *md) {
    timers_enter(md->engine.timers, PHASE_LISTS);
    if (md->engine.has_peers)
        migrate(md);
    int present = md_checked_count(md, md->atoms.counts.owned + md->migration.receive_total);
    int owned = present - (int)md->migration.send_total;
    plan_bins(md, present, owned);
    int64_t *ghost_counts = count_ghosts(md, present, owned);
    md_reserve_next(md, owned);
    md->kernels->sort(md, present, owned);
    md_accept_order(md, owned);
    exchange_ghosts(md, ghost_counts);
    reserve_ghosts(md);
    md_settle(&md->engine);
    md->kernels->build_lists(md);
    /* If the last lists did not serve even two steps, a launch ahead would be wasted again. */
    bool fleeting = md->lists >= LISTS_STALE && md->engine.step == md->rebuilt_at + 1;
    md->lists = fleeting ? LISTS_AGEING : LISTS_FRESH;
    md->rebuilt_at = md->engine.step;
}

void md_await_lists(Md *md) {
    if (md->kernels->await_lists)
        md->kernels->await_lists(md);
}
