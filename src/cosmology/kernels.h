/* What cosmology needs of a back end, besides the periodic tree and the mesh. */
#pragma once

#include "device/device.h"
#include "gravity/workspace.h"

/* What its kernels take. */
typedef struct Comoving {
    Workspace w;
    Box box, scaled_box;
    void *mesh_points;
    double kick;             /* from a scaled acceleration to the change in momentum */
    double least_softening2; /* scaled; a smaller one shortens the step no further */
    double fastest;          /* peculiar velocity */
    int totals;              /* how many are added up, from the first on */
} Comoving;

/* The functions of loops.h. */
#define EACH_COSMOLOGY_LOOP(X)                                                                     \
    X(make_mesh_point)                                                                             \
    X(take_mesh_force)                                                                             \
    X(end_comoving_step)                                                                           \
    X(add_up_first_totals)                                                                         \
    X(begin_comoving_step)

typedef struct CosmologyKernels {
    EACH_COSMOLOGY_LOOP(LOOP_MEMBER)
} CosmologyKernels;
