#include "mesh/patches.h"

#include "base/failure.h"
#include "base/memory.h"

#include <limits.h>
#include <stdlib.h>

static int64_t patch_volume(const Patch *patch) {
    return (int64_t)patch->extent[0] * patch->extent[1] * patch->extent[2];
}

static Patch pencil_of(const Fft *fft, int rank) {
    const Share y = share_of(fft->size[1], fft->rows, rank % fft->rows);
    const Share z = share_of(fft->size[2], fft->columns, rank / fft->rows);
    return (Patch){{0, y.first, z.first}, {fft->size[0], y.count, z.count}};
}

typedef struct PointList {
    int *points;
    int64_t count;
} PointList;

/* Appends the points that a patch and a pencil share, in the patch's order, by their index in
 * `whose`, which is one of the two. Returns how many. */
static int64_t list_shared(const Fft *fft, const Patch *patch, const Patch *pencil,
                           const Patch *whose, PointList *list) {
    int places[3][FFT_LONGEST];
    int counts[3] = {0, 0, 0};
    for (int axis = 0; axis < 3; axis++)
        for (int place = 0; place < patch->extent[axis]; place++) {
            const int in_pencil =
                (patch->first[axis] + place) % fft->size[axis] - pencil->first[axis];
            if (in_pencil >= 0 && in_pencil < pencil->extent[axis])
                places[axis][counts[axis]++] = whose == patch ? place : in_pencil;
        }
    const int64_t shared = (int64_t)counts[0] * counts[1] * counts[2];
    if (list->count + shared > INT_MAX)
        fail(fft->host.device->comm, STATUS_FAILED,
             "one rank would exchange over 2^31 points of the mesh; use more ranks");
    RESERVE(fft->host.device->comm, list->points, list->count + shared);
    for (int z = 0; z < counts[2]; z++)
        for (int y = 0; y < counts[1]; y++)
            for (int x = 0; x < counts[0]; x++)
                list->points[list->count++] =
                    (places[2][z] * whose->extent[1] + places[1][y]) * whose->extent[0] +
                    places[0][x];
    return shared;
}

static void plan_messages(Patches *patches, Fft *fft) {
    Device *device = fft->host.device;
    const Comm *comm = device->comm;
    const Patch *patch = &patches->all[comm->rank];
    const Patch pencil = pencil_of(fft, comm->rank);
    PointList sent = {0};
    PointList received = {0};
    Transfer transfer = {0};
    for (int rank = 0; rank < comm->ranks; rank++) {
        const Patch other = pencil_of(fft, rank);
        transfer_add(comm, &transfer, rank, list_shared(fft, patch, &other, patch, &sent),
                     list_shared(fft, &patches->all[rank], &pencil, &pencil, &received));
    }
    patches->to_pencils = transfer;
    patches->from_pencils = transfer_reversed(comm, &transfer);
    DEVICE_UPLOAD(device, patches->patch_points, sent.points, sent.count);
    DEVICE_UPLOAD(device, patches->pencil_points, received.points, received.count);
    fft_reserve(fft, sent.count > received.count ? sent.count : received.count);
    memory_release(sent.points);
    memory_release(received.points);
}

static void *cleared_sums(const Fft *fft, void *sums, const Patch *patch) {
    Device *device = fft->host.device;
    const size_t bytes = (size_t)patch_volume(patch) * fft_real_size(fft);
    sums = device_reserve(device, sums, bytes, 0);
    device->zero(device, sums, bytes);
    return sums;
}

static bool has_messages(const Fft *fft) {
    return fft->host.device->comm->ranks > 1;
}

void patches_plan(Patches *patches, Fft *fft, const Patch *own) {
    const Comm *comm = fft->host.device->comm;
    Patch *all = ALLOCATE(comm, Patch, comm->ranks);
    comm_gather_to_all(comm, own, sizeof *own, all);
    if (patches->all && memcmp(all, patches->all, (size_t)comm->ranks * sizeof *all) == 0) {
        free(all);
        return;
    }
    patches_release(patches);
    patches->all = all;
    const Patch pencil = pencil_of(fft, comm->rank);
    patches->pencil_sums = cleared_sums(fft, patches->pencil_sums, &pencil);
    if (!has_messages(fft)) {
        patches->patch_sums = patches->pencil_sums;
        return;
    }
    plan_messages(patches, fft);
    patches->patch_sums = cleared_sums(fft, patches->patch_sums, own);
}

void patches_release(Patches *patches) {
    free(patches->all);
    pattern_release(&patches->to_pencils.pattern);
    pattern_release(&patches->from_pencils.pattern);
}

static void run(const Fft *fft, Loop loop, Packing packing, int64_t items) {
    timers_enter(fft->host.timers, PHASE_MESH);
    fft->host.device->run(fft->host.device, loop, &packing, (int)items);
}

void patches_add_to_pencils(const Patches *patches, Fft *fft) {
    if (!has_messages(fft))
        return;
    const Pattern *pattern = &patches->to_pencils.pattern;
    run(fft, fft->kernels->take_sum,
        (Packing){patches->patch_points, fft->values, patches->patch_sums}, pattern->send_total);
    fft_transfer(fft, &patches->to_pencils, 1);
    run(fft, fft->kernels->add_sum,
        (Packing){patches->pencil_points, fft->values, patches->pencil_sums},
        pattern->receive_total);
}

void patches_fill_from_pencils(const Patches *patches, Fft *fft) {
    if (!has_messages(fft))
        return;
    const Pattern *pattern = &patches->from_pencils.pattern;
    run(fft, fft->kernels->pack_value, (Packing){patches->pencil_points, fft->spare, fft->values},
        pattern->send_total);
    fft_swap(fft);
    fft_transfer(fft, &patches->from_pencils, 1);
    run(fft, fft->kernels->unpack_value, (Packing){patches->patch_points, fft->values, fft->spare},
        pattern->receive_total);
    fft_swap(fft);
}
