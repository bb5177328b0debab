/* The engine's start and end, and the copies of atoms to and from the host. */
#include "md/md.h"

#include "base/memory.h"
#include "base/parallel.h"
#include "md/state.h"
#include "physics/short_position.h"
#include "system/particles.h"
#include "system/values.h"

#include <inttypes.h>
#include <stdlib.h>

/* Atoms cross in batches, so that this takes little device memory. */
enum { BATCH = 1 << 15 };

static int batch_size(const Atoms *atoms, int count) {
    return count - atoms->first < BATCH ? count - atoms->first : BATCH;
}

static void require_memory(const Md *md) {
    int64_t total = md->engine.model->particles;
    double neighbours = 4.19 * pow(md->list_cutoff, 3) * (double)total / md->atoms.box.volume;
    double each = md->kernels->host_bytes + md->kernels->host_bytes_per_neighbour * neighbours +
                  2 * sizeof(Particle);
    char purpose[MESSAGE_SIZE] = "";
    message_append(purpose, "running %" PRId64 " particles with about %.0f neighbours each", total,
                   neighbours);
    memory_require(md->engine.comm, each * (double)total / md->engine.comm->ranks, purpose);
}

void md_share_out(Md *md, Particles *particles) {
    const Comm *comm = md->engine.comm;
    require_memory(md);
    md->kernels->set_constants(md);
    int count = md_checked_count(md, particles->count);
    WeightedPoint *points = ALLOCATE(comm, WeightedPoint, comm->ranks > 1 ? count : 0);
    for (int i = 0; i < count && comm->ranks > 1; i++) {
        memcpy(points[i].position, particles->items[i].position, sizeof points[i].position);
        points[i].weight = 1;
    }
    md_cut_box(md, points, count);
    free(points);
    if (comm->ranks == 1)
        return;

    int *owners = ALLOCATE(comm, int, count);
    PARALLEL_FOR(count)
    for (int i = 0; i < count; i++) {
        int first = i; /* a molecule goes with its first atom */
        while (continues_molecule(particles, first))
            first--;
        owners[i] = decomposition_owner(md->decomposition.cuts, comm->ranks, &md->atoms.box,
                                        particles->items[first].position);
    }
    particles_send(comm, particles, owners);
    free(owners);
}

void md_load(Md *md, Particles *particles) {
    Engine *engine = &md->engine;
    Atoms *atoms = &md->atoms;
    DEVICE_UPLOAD(engine->device, atoms->tally, &(Tally){.status = status_quiet()}, 1);
    int count = md_checked_count(md, particles->count);
    md_reserve_next(md, count);
    for (atoms->first = 0; atoms->first < count; atoms->first += BATCH) {
        DEVICE_UPLOAD(engine->device, atoms->batch, particles->items + atoms->first,
                      batch_size(atoms, count));
        MD_RUN(md, load_atom, batch_size(atoms, count));
    }
    md_accept_order(md, count);
    DEVICE_ZERO(engine->device, atoms->forecast, count);
    md_rebuild(md);
    md_rebalance(md);
}

static void start(Engine *engine, Particles *particles) {
    md_share_out((Md *)engine, particles);
    md_load((Md *)engine, particles);
}

static void download(Engine *engine, Particle *particles) {
    Md *md = (Md *)engine;
    Atoms *atoms = &md->atoms;
    for (atoms->first = 0; atoms->first < engine->owned; atoms->first += BATCH) {
        int count = batch_size(atoms, engine->owned);
        DEVICE_RESERVE(engine->device, atoms->batch, count);
        MD_RUN(md, store_atom, count);
        DEVICE_DOWNLOAD(engine->device, particles + atoms->first, atoms->batch, count);
    }
}

static void destroy(Engine *engine) {
    Md *md = (Md *)engine;
    pattern_release(&md->migration);
    pattern_release(&md->halo);
    halo_plan_destroy(&md->halo_plan);
    decomposition_destroy(&md->decomposition);
    free(md->own);
    free(md);
}

Engine *md_create(Engine shared, Parameters *parameters) {
    const Comm *comm = shared.comm;
    const Model *model = shared.model;
    Device *device = shared.device;
    Md *md = ALLOCATE(comm, Md, 1);
    md->engine = shared;
    md->engine.methods = (EngineMethods){.start = start,
                                         .step = md_step,
                                         .settle = md_settle,
                                         .count_pairs = md_count_pairs,
                                         .download = download,
                                         .destroy = destroy};
    md->kernels = model->precision == PRECISION_MIXED ? device->md_mixed : device->md_double;
    md->own = memory_allocate(comm, 1, md->kernels->own_size);
    md->engine.delivers_late = md->kernels->posts_status;
    md->best_imbalance = 1;
    md_list_forces(md, parameters->kernel == KERNEL_PLAIN);

    double best =
        model->diameter * md->kernels->best_skin(md->forces, model->particles / comm->ranks);
    md->skin = fmin(parameters_have(parameters, "skin") ? parameters->skin : best, model->cutoff);
    double slack = binning_slack(&model->box, model->cutoff);
    md->list_cutoff = model->cutoff + md->skin + slack;
    md->shortens_ghosts = model->particles / comm->ranks >= md->kernels->least_to_shorten &&
                          0.5 * md->skin + slack < short_position_reach(model);
    char text[VALUE_SIZE];
    parameters_set(parameters, "skin", format_real(md->skin, text));
    md->atoms = (Atoms){.common_mass = model->common_mass,
                        .mailbox = memset(device->mailbox, 0, sizeof(Mailbox)),
                        .rank = comm->rank,
                        .ranks = comm->ranks,
                        .loopback = parameters->loopback,
                        .lead = (float)longest_lead(md->skin),
                        .types = model->types,
                        .box = model->box};
    return &md->engine;
}
