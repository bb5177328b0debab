/* The long-range part of a 1/r potential in a periodic box, on a mesh that the ranks share.
 *
 * Each rank spreads its particles onto a patch of the mesh around them, as integers. Patches add
 * up in the pencils of mesh/fft.h, which turns them into the potential. That returns to the
 * patches, and each particle gathers its force. All functions are collective. */
#pragma once

#include "mesh/fft.h"
#include "physics/box.h"
#include "physics/power_spectrum.h"

typedef struct MeshSettings {
    Box box;
    int size[3];           /* from fft_length_from(), and at least the order */
    int order;             /* a particle reaches this many points along each edge */
    double window_shape;   /* of the Kaiser-Bessel function that spreads it */
    double largest_weight; /* in size */
    /* Two unit weights have the energy strength / r from the cutoff on. Within it, 1/r is smoothed
     * by the Kaiser-Bessel function of this shape. */
    double strength, cutoff, shape;
} MeshSettings;

typedef struct Mesh Mesh;

Mesh *mesh_create(const MeshHost *host, const MeshSettings *settings);
void mesh_destroy(Mesh *mesh);

/* Says where this rank's particles will be, in fractions of the edges, which may pass 0 and 1.
 * Particles elsewhere make the forces wrong, but do no other harm. */
void mesh_set_region(Mesh *mesh, const double low[3], const double high[3]);

/* From MeshPoints to MeshForces, both on the device. It is fastest if neighbours in the array are
 * close in space. If a mesh point gets over 64 times the largest weight (2,048 in double), which is
 * the range of its sum, all forces are NaN. */
void mesh_forces(Mesh *mesh, const void *points, void *forces, int count, bool measure);

/* The same for a cubic mesh in double. It also gives the mean of |sum of weight exp(i k.x)|^2 in
 * each shell up to 3/4 of the highest frequency, or to the end of the splitting's band. */
PowerSpectrum mesh_power(Mesh *mesh, const void *points, void *forces, int count);

/* Over all pairs and images, each particle with itself included, but without the mean weight. */
typedef struct MeshTotals {
    double energy;
    double virial[6]; /* the sum of r f: xx, yy, zz, xy, xz, yz */
} MeshTotals;

/* Of the last mesh_forces() that measured. */
MeshTotals mesh_totals(Mesh *mesh);
