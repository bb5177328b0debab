/* What the parts of the MD engine share, and what it needs of a back end. */
#pragma once

#include "md/atoms.h"
#include "system/engine.h"

typedef struct Md Md;

/* Interior atoms have no ghost from another rank in their lists. */
typedef enum Part { PART_INTERIOR, PART_BOUNDARY } Part;

typedef enum Sum {
    SUM_DENSITIES, /* EAM's, and the embedding */
    SUM_FORCES,
    SUM_NOTHING /* the forces are those that the last update kept */
} Sum;

/* A loop over neighbours, and the field of the atoms that their ghosts must have for it. */
typedef struct NeighbourLoop {
    Sum sum;
    void **ghost_field;
} NeighbourLoop;

/* Its last loop sums the forces, and those before prepare for that. */
typedef struct Force {
    NeighbourLoop loops[2];
    int loop_count;
    void (*reserve)(Md *md, size_t fixed_bytes); /* its own arrays, after a rebuild; or NULL */
} Force;

/* Functions of loops.h and plain.h. */
#define EACH_MD_LOOP(X)                                                                            \
    X(load_atom)                                                                                   \
    X(store_atom)                                                                                  \
    X(sample_atom)                                                                                 \
    X(find_migrant)                                                                                \
    X(pack_migrant)                                                                                \
    X(count_in_cells)                                                                              \
    X(shift_swap)                                                                                  \
    X(pack_halo)                                                                                   \
    X(unpack_halo)                                                                                 \
    X(plain_embed)                                                                                 \
    X(plain_forces)                                                                                \
    X(plain_update)

/* For one device and one precision. */
typedef struct MdKernels {
    EACH_MD_LOOP(LOOP_MEMBER)
    /* Of `present` atoms, `owned` stay. The first calls find_ghosts() to count, and begins the
     * sort. The second calls move_atom() in the order that suits it. */
    void (*count_atoms)(Md *md, int present, int owned);
    void (*sort)(Md *md, int present, int owned);
    Loop find_ghosts;
    void (*build_lists)(Md *md);
    void (*set_constants)(Md *md);
    size_t fixed_size, short_size, own_size;

    /* The rest is tuning. compute() fuses the last loop of a step with the update. */
    void (*compute)(Md *md, Sum sum, Part part);
    void (*await_lists)(Md *md);   /* if build_lists() returns early; or NULL */
    bool (*begin_overlap)(Md *md); /* false if the interior is not to hide this halo; or NULL */
    int64_t least_to_shorten;      /* atoms on a rank, from which short ghosts are faster */
    bool posts_status;             /* by itself, from a fused update */
    int padding;                   /* 0, or images are stored, with this many atoms after them */
    /* In diameters: the fastest for that many atoms on a rank. */
    double (*best_skin)(const Force *force, int64_t atoms);
    double host_bytes, host_bytes_per_neighbour; /* of an atom */
} MdKernels;

enum { MOST_FORCES = 4 };

struct Md {
    Engine engine;
    const MdKernels *kernels;
    void *own; /* the kernels' own state, which starts as zeros */
    Atoms atoms;
    Force forces[MOST_FORCES + 1]; /* their terms add in this order; the last has no loops */
    bool fused;
    bool plain_lists; /* rows of atom numbers, even if it is fused */

    double skin, list_cutoff;
    Decomposition decomposition;
    HaloPlan halo_plan;
    Pattern migration, halo;
    bool shortens_ghosts;
    double best_imbalance; /* just after the last cuts */

    ListAge lists;
    int64_t rebuilt_at; /* a step */
    uint64_t read;      /* the serial of the last status taken from the mailbox */
    bool in_flight;     /* the ranks have not agreed on the last step's status yet */
    Measure measuring;  /* what that step measures */
    bool shared;        /* this rank has posted its part of that */

    Scaling chain_scaling; /* with which the chain ends `chain_step` */
    int64_t chain_step;
};

#define MD_RUN(md, loop, items)                                                                    \
    (md)->engine.device->run((md)->engine.device, (md)->kernels->loop, &(md)->atoms, items)

/* md.c. The halves of a start. Particle i of the second takes slot i. */
void md_share_out(Md *md, Particles *particles);
void md_load(Md *md, Particles *particles);

/* step.c. The second is for an update without a drift, which leaves the state as it is. */
void md_step(Engine *engine, Update update);
void md_measure(Md *md, Update update);

/* forces.c */
extern const Force KEPT_FORCES[];
void md_list_forces(Md *md, bool plain);
void md_start_halo(Md *md, const NeighbourLoop *loop);
void md_finish_halo(Md *md, const NeighbourLoop *loop);
void md_compute(Md *md, const NeighbourLoop *loop, Part part);

/* nose_hoover.c. True if the update may use the forces that this had evaluated. */
bool md_apply_chain(Md *md, Update *update);

/* status.c. Of two unread statuses, these concern the older. */
void md_begin_update(Md *md, Update update);
void md_end_update(Md *md);
bool md_status_is_ready(const Md *md);
StepStatus md_read_status(Md *md);
void md_share_status(Md *md);
void md_agree_on_status(Md *md, int64_t step, Measure measure);
void md_settle(Engine *engine);

/* rebuild.c. md_accept() swaps the two copies after an update, md_accept_order() after a sort. */
void md_rebuild(Md *md);
void md_await_lists(Md *md);
void md_reserve_planes(Device *device, Planes *planes, int components, int count);
void md_reserve_next(Md *md, int owned);
void md_accept(Md *md);
void md_accept_order(Md *md, int owned);
int md_checked_count(const Md *md, int64_t atoms);

/* balance.c. The second moves the cuts and rebuilds if that is worth it. */
void md_cut_box(Md *md, const WeightedPoint *points, int count);
bool md_rebalance(Md *md);
double md_count_pairs(Engine *engine);
