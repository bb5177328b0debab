/* What the parts of the engine for charges and rigid water share, and what it needs of a back end.
 */
#pragma once

#include "md/state.h"
#include "mesh/mesh.h"
#include "water/molecules.h"

typedef struct Water Water;

/* Functions of loops.h and pairs.h. */
#define EACH_WATER_LOOP(X)                                                                         \
    X(place_molecule)                                                                              \
    X(store_molecule)                                                                              \
    X(pack_site)                                                                                   \
    X(unpack_site)                                                                                 \
    X(plain_pairs)                                                                                 \
    X(plain_molecule_update)

/* For one device and one precision. */
typedef struct WaterKernels {
    EACH_WATER_LOOP(LOOP_MEMBER)
    void (*set_constants)(Water *water);
    size_t point_size, force_size; /* of the mesh's */

    /* The rest is tuning. The first unpacks the sites and sums the pairs, perhaps beside the calls
     * that follow it. The second waits for that. */
    void (*start_pairs)(Water *water);
    void (*finish_pairs)(Water *water); /* or NULL */
    void (*update)(Water *water);
    /* Has the effect of water_compute_forces(), from a recording. Both may be NULL. */
    void (*replay_forces)(Water *water);
    void (*forget_forces)(Water *water);
    double (*best_skin)(int64_t molecules); /* in diameters, for that many on a rank */
} WaterKernels;

struct Water {
    MdKernels md_kernels; /* the device's, with water's compute(); MD points to these */
    Md *md;
    const WaterKernels *kernels;
    void (*destroy_md)(Engine *engine);
    bool plain;
    void *recording; /* the kernels' own */
    bool recorded;   /* since the last rebuild */
    Molecules molecules;
    Mesh *mesh;         /* or NULL */
    int64_t region_for; /* the count of rebalances at which the mesh learned of the cuts */
};

static inline Water *water_of(const Md *md) {
    return (Water *)md->kernels;
}

/* What a kernel takes, as of now. */
static inline const Molecules *water_arguments(Water *water) {
    water->molecules.atoms = water->md->atoms;
    water->molecules.turn = (int)(water->md->engine.step % 2);
    return &water->molecules;
}

#define WATER_RUN(water, loop, items)                                                              \
    (water)->md->engine.device->run((water)->md->engine.device, (water)->kernels->loop,            \
                                    water_arguments(water), items)

static inline int water_ghost_sites(const Water *water) {
    const AtomCounts *counts = &water->md->atoms.counts;
    return (counts->received + counts->images) * water->molecules.width;
}

/* step.c. MD's step calls the first, and its rebuild the last. */
void water_compute(Md *md, Sum sum, Part part);
void water_compute_forces(Water *water);
void water_follow_sort(Md *md, size_t fixed_bytes);
