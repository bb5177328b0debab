/* Moves the cuts between ranks when the work has moved. */
#include "base/memory.h"
#include "md/state.h"

#include <stdlib.h>

/* A look at the balance, and a cut, sample so many of a rank's atoms. */
enum { POINTS_PER_LOOK = 1 << 12, POINTS_PER_CUT = 1 << 16 };

/* The busiest rank may have this much more work than the mean, or than the last cuts gave it. */
static const double TOLERATED_EXCESS = 1.05;

/* Moving an atom takes about as long as this many pairs. */
enum { ATOM_WEIGHT = 2 };

void md_cut_box(Md *md, const WeightedPoint *points, int count) {
    const Comm *comm = md->engine.comm;
    Device *device = md->engine.device;
    Atoms *atoms = &md->atoms;
    halo_plan_destroy(&md->halo_plan);
    decomposition_destroy(&md->decomposition);
    int *nodes = ALLOCATE(comm, int, comm->ranks);
    comm_gather_to_all(comm, &comm->node, sizeof comm->node, nodes);
    md->decomposition = decomposition_create(comm, &atoms->box, nodes, comm->ranks, points, count);
    free(nodes);
    md->halo_plan = halo_plan_create(comm, &md->decomposition, &atoms->box, md->list_cutoff,
                                     longest_lead(md->skin));

    md->lists = LISTS_SCATTERED;
    int swaps = atoms->swap_count = md->halo_plan.swap_count;
    atoms->core = md->halo_plan.core;
    DEVICE_UPLOAD(device, atoms->cuts, md->decomposition.cuts, comm->ranks);
    DEVICE_UPLOAD(device, atoms->swaps, md->halo_plan.swaps, swaps);
    atoms->swap_shifts = device_reserve(device, atoms->swap_shifts,
                                        (size_t)(swaps + 1) * md->kernels->fixed_size, 0);
    MD_RUN(md, shift_swap, swaps + 1);
}

typedef struct Workload {
    WeightedPoint *points;
    int count;
    double pairs, work;
} Workload;

static Workload sample_workload(Md *md, int most_points) {
    Atoms *atoms = &md->atoms;
    md_await_lists(md);
    int stride = atoms->sample_stride = atoms->counts.owned / most_points + 1;
    Workload load = {.count = (atoms->counts.owned + stride - 1) / stride};
    load.points = ALLOCATE(md->engine.comm, WeightedPoint, load.count);
    DEVICE_RESERVE(md->engine.device, atoms->sample, load.count);
    MD_RUN(md, sample_atom, load.count);
    DEVICE_DOWNLOAD(md->engine.device, load.points, atoms->sample, load.count);
    for (int i = 0; i < load.count; i++) {
        load.pairs += 0.5 * (double)(stride * load.points[i].weight);
        load.points[i].weight = stride * (load.points[i].weight + ATOM_WEIGHT);
        load.work += (double)load.points[i].weight;
    }
    return load;
}

static double measure_imbalance(Md *md) {
    const Comm *comm = md->engine.comm;
    Workload load = sample_workload(md, POINTS_PER_LOOK);
    free(load.points);
    double most = load.work;
    TRANSFER(&md->engine, PHASE_REDUCE, comm_reduce_doubles(comm, REDUCE_MAX, &most, 1);
             comm_reduce_doubles(comm, REDUCE_SUM, &load.work, 1));
    return most * comm->ranks / load.work;
}

/* Ordinary migration carries the atoms. */
bool md_rebalance(Md *md) {
    if (!md->engine.has_peers)
        return false;
    md_settle(&md->engine);
    timers_enter(md->engine.timers, PHASE_LISTS);
    double imbalance = measure_imbalance(md);
    md->best_imbalance = fmin(md->best_imbalance, imbalance);
    if (!(imbalance > TOLERATED_EXCESS * md->best_imbalance))
        return false;
    Workload load = sample_workload(md, POINTS_PER_CUT);
    TRANSFER(&md->engine, PHASE_MIGRATE, md_cut_box(md, load.points, load.count));
    free(load.points);
    md_rebuild(md);
    md->best_imbalance = measure_imbalance(md);
    md->engine.rebalances++;
    return true;
}

double md_count_pairs(Engine *engine) {
    Workload load = sample_workload((Md *)engine, POINTS_PER_CUT);
    free(load.points);
    return load.pairs;
}
