/* What gravity needs of a back end. The solvers are written once, as functions of one item; only
 * the sort and the sums over sources are each back end's own. */
#pragma once

#include "device/device.h"
#include "gravity/workspace.h"

/* The functions of tree_kernels.h and body_kernels.h. */
#define EACH_GRAVITY_LOOP(X)                                                                       \
    X(make_source)                                                                                 \
    X(update_body)                                                                                 \
    X(add_up_totals)                                                                               \
    X(make_tile_point)                                                                             \
    X(merge_tile_sums)                                                                             \
    X(read_tile_sums)                                                                              \
    X(pick_sample)                                                                                 \
    X(bound_slice)                                                                                 \
    X(make_key)                                                                                    \
    X(order_body_piece)                                                                            \
    X(find_key_range)                                                                              \
    X(weigh_key_range)                                                                             \
    X(split_cell)                                                                                  \
    X(add_up_cell)                                                                                 \
    X(bound_group)                                                                                 \
    X(follow_request)                                                                              \
    X(pack_request)                                                                                \
    X(import_node)

typedef struct GravityKernels {
    EACH_GRAVITY_LOOP(LOOP_MEMBER)
    void (*sort_keys)(Device *device, Workspace *workspace);

    /* Mixed direct sum: adds this rank's tasks to `tile_sums`. */
    void (*sum_tiles)(Device *device, const Workspace *workspace);
    /* Double direct sum: each body's gravitation from all sources, in their order. */
    void (*sum_rows)(Device *device, const Workspace *workspace);
    /* Each group's gravitation, work and interactions from the tree. */
    void (*walk)(Device *device, const Workspace *workspace, Precision precision);
    /* In double: the acceleration of each sample due to each slice of this rank's bodies. */
    void (*sum_samples)(Device *device, const Workspace *workspace, int samples);
} GravityKernels;
