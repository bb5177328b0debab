/* The list of forces, and the loops over neighbours that they ask for. */
#include "md/state.h"

const Force KEPT_FORCES[] = {{{{SUM_NOTHING, NULL}}, 1, NULL}, {{{0}}, 0, NULL}};

static Force pair_force(Atoms *atoms) {
    return (Force){.loops = {{SUM_FORCES, &atoms->fixed}}, .loop_count = 1};
}

static void reserve_embedding(Md *md, size_t fixed_bytes) {
    Atoms *atoms = &md->atoms;
    atoms->embedded = device_reserve(md->engine.device, atoms->embedded, fixed_bytes, 0);
    DEVICE_RESERVE(md->engine.device, atoms->embedding_energy, atoms->counts.owned);
}

/* The force between two atoms needs the slope of each one's embedding energy. */
static Force eam_force(Atoms *atoms) {
    return (Force){.loops = {{SUM_DENSITIES, &atoms->fixed}, {SUM_FORCES, &atoms->embedded}},
                   .loop_count = 2,
                   .reserve = reserve_embedding};
}

void md_list_forces(Md *md, bool plain) {
    const Model *model = md->engine.model;
    int count = 0;
    if (model->pair_style)
        md->forces[count++] = pair_force(&md->atoms);
    if (model->eam)
        md->forces[count++] = eam_force(&md->atoms);
    md->fused = count == 1 && !plain;
}

static bool has_halo(const Md *md, const NeighbourLoop *loop) {
    return loop->ghost_field && md->halo.peer_count > 0;
}

void md_start_halo(Md *md, const NeighbourLoop *loop) {
    if (!loop->ghost_field)
        return;
    Atoms *atoms = &md->atoms;
    const MdKernels *kernels = md->kernels;
    timers_enter(md->engine.timers, has_halo(md, loop) ? PHASE_HALO : PHASE_FORCES);
    atoms->neighbours = *loop->ghost_field;
    atoms->shortened = md->shortens_ghosts && loop->ghost_field == &atoms->fixed;
    MD_RUN(md, pack_halo, atoms->sent + (kernels->padding ? atoms->counts.images : 0));
    if (!has_halo(md, loop))
        return;
    Exchange exchange = {&md->halo, atoms->send_buffer, atoms->short_ghosts, kernels->short_size};
    if (!atoms->shortened) {
        exchange.item_size = kernels->fixed_size;
        exchange.receive =
            (char *)atoms->neighbours + (size_t)atoms->counts.owned * exchange.item_size;
    }
    md->engine.device->overlapping = kernels->begin_overlap && kernels->begin_overlap(md);
    engine_start_exchange(&md->engine, &exchange);
}

void md_finish_halo(Md *md, const NeighbourLoop *loop) {
    if (!has_halo(md, loop))
        return;
    timers_enter(md->engine.timers, PHASE_HALO);
    md->engine.transport->finish(md->engine.transport);
    MD_RUN(md, unpack_halo, md->atoms.shortened ? md->atoms.counts.received : 0);
    md->engine.device->overlapping = false;
}

/* The plain loops take all atoms once the halo is there. */
void md_compute(Md *md, const NeighbourLoop *loop, Part part) {
    timers_enter(md->engine.timers, PHASE_FORCES);
    md_await_lists(md);
    if (md->fused)
        md->kernels->compute(md, loop->sum, part);
    else if (part == PART_BOUNDARY && loop->sum == SUM_DENSITIES)
        MD_RUN(md, plain_embed, md->atoms.counts.owned);
    else if (part == PART_BOUNDARY)
        MD_RUN(md, plain_forces, md->atoms.counts.owned);
}
