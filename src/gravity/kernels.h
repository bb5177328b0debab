/* What gravity needs of a back end. The solvers are written once, as functions of one item; only
 * a scan and the sums over sources are each back end's own. */
#pragma once

#include "device/device.h"
#include "gravity/workspace.h"

/* The functions of the headers *_kernels.h, which loops.h includes. */
#define EACH_GRAVITY_LOOP(X)                                                                       \
    X(make_source)                                                                                 \
    X(update_body)                                                                                 \
    X(add_up_totals)                                                                               \
    X(make_tile_point)                                                                             \
    X(pick_sample)                                                                                 \
    X(bound_slice)                                                                                 \
    X(make_key)                                                                                    \
    X(pick_splitter)                                                                               \
    X(compare_samples)                                                                             \
    X(place_splitter)                                                                              \
    X(find_bin)                                                                                    \
    X(move_to_bin)                                                                                 \
    X(rank_in_bin)                                                                                 \
    X(order_body_piece)                                                                            \
    X(reset_counters)                                                                              \
    X(split_cell)                                                                                  \
    X(add_up_from_leaf)                                                                            \
    X(describe_group)                                                                              \
    X(tally_keys)                                                                                  \
    X(pack_migrant)                                                                                \
    X(copy_root_cell)                                                                              \
    X(follow_requests)                                                                             \
    X(pack_request)                                                                                \
    X(unpack_item)

typedef struct GravityKernels {
    EACH_GRAVITY_LOOP(LOOP_MEMBER)
    /* Replaces the first `count` of `sorting.bin_starts` by the sums of those before them. */
    void (*scan_bins)(Device *device, Workspace *workspace, int count);

    /* Mixed direct sum: adds this rank's tasks to `tile_sums`. */
    void (*sum_tiles)(Device *device, const Workspace *workspace);
    /* Double direct sum, in the order of the sources, into `row_parts`. */
    void (*sum_rows)(Device *device, const Workspace *workspace, const Rows *rows);
    /* The gravitation, work and interactions of the groups of one stage. Later calls may run beside
     * it, except after the last stage. */
    void (*walk)(Device *device, const Workspace *workspace);
} GravityKernels;
