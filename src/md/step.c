/* The MD step. docs/architecture.md draws it. */
#include "md/state.h"

enum { REBUILDS_PER_BALANCE = 10 };

/* Forces, and velocity Verlet as md/update.h has it. It counts only after md_accept(). */
static void launch(Md *md, Update update, bool reuses_forces) {
    if (md->lists >= (md->in_flight ? LISTS_AGEING : LISTS_STALE)) {
        if (++md->engine.rebuilds % REBUILDS_PER_BALANCE != 0 || !md_rebalance(md))
            md_rebuild(md); /* migrate, sort, ghosts, lists */
    }
    md_begin_update(md, update);
    const Force *forces = reuses_forces ? KEPT_FORCES : md->forces;
    for (const Force *force = forces; force->loop_count > 0; force++)
        for (const NeighbourLoop *loop = force->loops; loop < force->loops + force->loop_count;
             loop++) {
            md_start_halo(md, loop);
            md_compute(md, loop, PART_INTERIOR);
            md_finish_halo(md, loop);
            md_compute(md, loop, PART_BOUNDARY);
        }
    if (!md->fused) /* or else the last loop has updated each atom */
        MD_RUN(md, plain_update, md->atoms.counts.owned);
    md_end_update(md);
}

/* A step is launched before the ranks have agreed on the one before it. So that reduction hides
 * behind the forces, and a GPU never waits for the host. */
static void launch_ahead(Md *md, Update update, bool reuses_forces) {
    launch(md, update, reuses_forces);
    md_settle(&md->engine);
    if (md->lists >= LISTS_STALE) { /* the launch used stale lists, which is rare */
        md_read_status(md);
        launch(md, update, reuses_forces);
    }
}

void md_step(Engine *engine, Update update) {
    Md *md = (Md *)engine;
    bool reuses_forces = md_apply_chain(md, &update);
    if (!update.drift) {
        md_measure(md, update);
        return;
    }
    launch_ahead(md, update, reuses_forces);
    md_accept(md);
    engine->step++;
    engine->lagging = md->in_flight = true;
    md->measuring = update.measure;
    if (md_status_is_ready(md))
        md_share_status(md);
}

void md_measure(Md *md, Update update) {
    launch_ahead(md, update, false);
    md_agree_on_status(md, update.step, update.measure);
}
