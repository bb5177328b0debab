/* What the mesh needs of a back end, and what its kernels take. Arrays of void hold types whose
 * size depends on the precision. */
#pragma once

#include "device/device.h"
#include "mesh/pass.h"
#include "mesh/window.h"
#include "physics/box.h"
#include "physics/exact_sum.h"

/* A block of the mesh, stored as [z][y][x]. It may wrap around the box, but not overlap itself. */
typedef struct Patch {
    int first[3], extent[3];
} Patch;

/* How a GPU sorts the particles, by the bricks into which it cuts the patch. */
typedef struct Bricks {
    int bits[3]; /* of each edge */
    int counts[3], total;
    int row, plane, volume; /* of a brick's tile: all the points that its particles reach */
    /* Each brick has a bucket. Those that follow take what the full ones cannot. */
    int buckets, room;
    int *members, *sizes; /* the sizes are 0 between uses */
} Bricks;

#define SPREADING_CONSTANTS(type)                                                                  \
    struct {                                                                                       \
        type window[WINDOW_TERMS(HIGHEST_ORDER)][HIGHEST_ORDER];                                   \
        type to_sum;         /* from a weight */                                                   \
        type to_force[3][3]; /* from the slope along each edge */                                  \
    }

/* For spreading and gathering. */
typedef struct Spreading {
    int size[3];
    Patch patch;
    int order;
    int count;
    const void *points;
    void *sums;
    const void *potential;
    void *forces;
    Bricks bricks;
    union {
        SPREADING_CONSTANTS(float) constants_mixed;
        SPREADING_CONSTANTS(double) constants_double;
    };
} Spreading;

/* For copies between a message and the mesh points that it lists. */
typedef struct Packing {
    const int *list;
    void *message, *mesh;
} Packing;

enum { MESH_TOTALS = 7 }; /* the energy, then the virial */

/* A rank's modes, as [kz][ky][kx]. */
typedef struct Modes {
    Share kx, ky;
    int kept[3];        /* on all ranks */
    double waves[3][3]; /* the wave vector of frequency 1 along each edge, times the cutoff */
    double shape;
    double *deconvolution[3];     /* by the size of the frequency */
    void *filter, *filter_slopes; /* by the square of that wave vector */
    const void *values;
    ExactSum *totals;
} Modes;

/* The functions of loops.h, each with its argument. */
#define EACH_MESH_LOOP(X)                                                                          \
    X(Packing, take_sum)                                                                           \
    X(Packing, add_sum)                                                                            \
    X(Packing, pack_value)                                                                         \
    X(Packing, unpack_value)                                                                       \
    X(Modes, fill_filter)                                                                          \
    X(Modes, measure_line)

#define MESH_LOOP_MEMBER(Arguments, name) LOOP_MEMBER(name)
#define MESH_LOOP_ENTRY(Arguments, name) LOOP_ENTRY(name)

/* For one device and one precision. */
typedef struct MeshKernels {
    EACH_MESH_LOOP(MESH_LOOP_MEMBER)
    void (*transform)(Device *device, const Pass *pass);
    /* Both passes at once, from the first one's input to the second one's output, for a rank with
     * whole planes. False if it did not, since they are large. May be NULL. */
    bool (*transform_planes)(Device *device, const Pass *along_x, const Pass *along_y);
    void (*spread)(Device *device, Spreading *spreading);
    void (*gather)(Device *device, const Spreading *spreading);
    void (*prepare)(Device *device); /* once, before the others; or NULL */
    bool uses_host_memory;
} MeshKernels;
