#include "run/meters.h"

#include "base/host.h"

#include <stdlib.h>

void meters_open(Meters *meters, const Comm *comm, const Machine *machine) {
    const Placement *all = meters->placements = placements_gather(comm, &machine->card);
    meters->reads_energy = machine->gpu;
    int sharers = 0;
    for (int rank = 0; rank < comm->ranks; rank++) {
        /* The slices of a MIG card have one bus, and one counter. */
        bool shares =
            gpus_are_same(&all[rank].gpu, &machine->card) ||
            (all[rank].gpu.bus == machine->card.bus && strcmp(all[rank].host, comm->host) == 0);
        sharers += shares;
        meters->reads_energy &= !shares || rank >= comm->rank;
    }
    meters->ranks_per_gpu = (int)comm_reduce_integer(comm, REDUCE_MAX, sharers);
    if (meters->reads_energy)
        meters->energy = energy_open(&machine->card);
}

/* A stamp is a call into the driver, so on GPUs short steps are sampled. A lone rank has few
 * stamps unless it has a mesh, and a body under gravity takes longer than an atom. */
static int sampling_stride(const Machine *machine) {
    enum { MOST = 16 };
    const Engine *engine = machine->engine;
    double atoms = (double)engine->model->particles / engine->comm->ranks *
                   (engine->model->interaction == INTERACTION_GRAVITY ? 2 : 1);
    double enough = engine->has_peers || engine->model->pme.order > 0 ? 4e6 : 2e5;
    return machine->gpu ? (int)fmin(ceil(enough / atoms), MOST) : 1;
}

void meters_start(Meters *meters, const Machine *machine) {
    const Engine *engine = machine->engine;
    energy_start(&meters->energy);
    comm_barrier(engine->comm);
    meters->core_wait = 0;
    meters_resume(meters);
    timeline_start(&meters->timeline, engine->device, engine->timers, sampling_stride(machine));
}

void meters_begin_step(Meters *meters, Engine *engine) {
    while (!timeline_begin_step(&meters->timeline)) {
        engine_settle(engine); /* ranks begin a step's reduction at different times */
        timeline_compare_ranks(&meters->timeline);
    }
}

void meters_pause(Meters *meters) {
    double queued = host_queued_seconds(1);
    /* A thread has waited at least once, so none at all means that the kernel does not count. */
    meters->core_wait += queued > 0 ? queued : NAN;
}

void meters_resume(Meters *meters) {
    meters->core_wait -= host_queued_seconds(1);
}

void meters_stop(Meters *meters) {
    meters->joules = meters->reads_energy ? energy_joules(&meters->energy) : 0;
    timeline_finish(&meters->timeline);
}

void meters_close(Meters *meters) {
    energy_close(&meters->energy);
    free(meters->placements);
}
