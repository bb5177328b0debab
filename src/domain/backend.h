/* A back end: the particles of one rank, in its own memory, and the work on them.
 * Buffers that it returns lie in that memory, for its transport. */
#pragma once

#include "comm/transport.h"
#include "domain/grid.h"
#include "domain/halo.h"
#include "physics/model.h"
#include "physics/pass.h"
#include "physics/tags.h"

/* Interior particles have no ghost from another rank in their lists. */
typedef enum Part { PART_INTERIOR, PART_BOUNDARY } Part;

/* EAM sweeps over the lists twice in a pass, with a halo exchange before each. */
typedef enum Sweep { SWEEP_DENSITY, SWEEP_FORCE } Sweep;

/* Sites are numbered in this order. */
typedef struct SiteCounts {
    int owned;
    int received; /* ghosts from other ranks */
    int images;   /* of this rank's own particles */
} SiteCounts;

typedef struct Backend Backend;
struct Backend {
    void (*load)(Backend *backend, const Particles *particles, double skin);
    /* Valid after a pass that does not open the next step. */
    void (*store)(Backend *backend, Particle *particles);

    /* Every `stride`th particle, weighted by the length of its list. */
    void (*sample)(Backend *backend, int stride, WeightedPoint *points);

    /* A rebuild, in order. */
    /* Packs the Particles that other ranks now own, in order of rank, and counts them. */
    const void *(*pack_leavers)(Backend *backend, const Decomposition *decomposition,
                                int64_t *counts);
    /* Room for the Particles or AnchorPositions that the next call takes in. */
    void *(*inbox)(Backend *backend, size_t bytes);
    /* Drops leavers, takes in arrivals, and orders the `owned` particles that this leaves. */
    void (*sort)(Backend *backend, const Grid *grid, int arrivals, int owned);
    /* Adds the particles of each zone to its count. */
    void (*count_ghosts)(Backend *backend, const HaloPlan *plan, int64_t *counts);
    /* Links the ghosts, zone z from starts[z] on, and packs their AnchorPositions. */
    const void *(*pack_ghosts)(Backend *backend, const HaloPlan *plan, const int64_t *starts);
    void (*build_lists)(Backend *backend, SiteCounts counts);

    /* A sweep, in order. A pass reads one copy of the state and writes the other. */
    Exchange (*pack_halo)(Backend *backend, const Route *route, Sweep sweep);
    void (*advance)(Backend *backend, const Pass *pass, Sweep sweep, Part part);
    /* Swaps the copies. A pass that is not accepted has changed nothing. */
    void (*accept)(Backend *backend);

    /* Up to two passes may be unread. These concern the older one. */
    bool (*pass_is_done)(Backend *backend);
    Outcome (*await_outcome)(Backend *backend);
    /* Of the last pass that measured, once its outcome is read. */
    void (*read_totals)(Backend *backend, Totals *totals);

    /* The skin, in particle diameters, at which this back end runs `particles` fastest. */
    double (*best_skin)(const Model *model, int64_t particles);
    /* The host memory that a particle with this many neighbours takes. */
    double (*host_bytes)(double neighbours);
    void (*destroy)(Backend *backend);
};
