/* A step's status and totals go from the tally on the device, through the mailbox, to all
 * ranks. */
#include "md/state.h"
#include "system/totals.h"

#include <stdatomic.h>

_Static_assert(sizeof(Mailbox) <= MAILBOX_BYTES, "raise MAILBOX_BYTES");

void md_begin_update(Md *md, Update update) {
    Atoms *atoms = &md->atoms;
    atoms->update = update;
    atoms->horizon = forecast_horizon(update.step - md->rebuilt_at + 1);
    atoms->serial++;
    if (!md->fused)
        DEVICE_ZERO(md->engine.device, atoms->sums, atoms->counts.owned);
}

void md_end_update(Md *md) {
    Device *device = md->engine.device;
    const Atoms *atoms = &md->atoms;
    if (md->fused && md->kernels->posts_status && atoms->counts.owned > 0)
        return;
    if (atoms->update.measure) {
        DEVICE_DOWNLOAD(device, &atoms->mailbox->slots[atoms->serial % 2].totals,
                        &atoms->tally->totals, 1);
        device->zero(device, &atoms->tally->totals, sizeof(Totals));
    }
    StepStatus *status = &atoms->mailbox->slots[atoms->serial % 2].status;
    const StepStatus quiet = status_quiet();
    DEVICE_DOWNLOAD(device, status, &atoms->tally->status, 1);
    device->upload(device, &atoms->tally->status, &quiet, sizeof quiet);
    atoms->mailbox->slots[atoms->serial % 2].notice =
        notice_for(atoms->serial, true, status->lists);
}

bool md_status_is_ready(const Md *md) {
    return md->atoms.mailbox->slots[(md->read + 1) % 2].notice / NOTICE_SERIAL == md->read + 1;
}

StepStatus md_read_status(Md *md) {
    timers_enter(md->engine.timers, PHASE_FORCES);
    while (!md_status_is_ready(md))
        md->engine.device->idle(md->engine.device);
    atomic_thread_fence(memory_order_acquire);
    uint64_t notice = md->atoms.mailbox->slots[++md->read % 2].notice;
    StepStatus status =
        notice & NOTICE_DETAILED ? md->atoms.mailbox->slots[md->read % 2].status : status_quiet();
    status.lists = (int64_t)(notice & NOTICE_LISTS);
    return status;
}

void md_share_status(Md *md) {
    engine_post_status(&md->engine, md_read_status(md));
    md->shared = true;
}

void md_agree_on_status(Md *md, int64_t step, Measure measure) {
    Engine *engine = &md->engine;
    if (!md->shared)
        md_share_status(md);
    md->shared = false;
    engine_await_status(engine, step);
    if (!measure)
        return;
    int count = totals_measured(measure);
    memcpy(&engine->totals, &md->atoms.mailbox->slots[md->read % 2].totals,
           (size_t)count * sizeof(ExactSum));
    TRANSFER(engine, PHASE_REDUCE, exact_sums_reduce(engine->comm, engine->totals.sums, count));
}

void md_settle(Engine *engine) {
    Md *md = (Md *)engine;
    if (!md->in_flight)
        return;
    md_agree_on_status(md, engine->step - 1, md->measuring);
    md->lists = (ListAge)engine->status.lists;
    md->in_flight = false;
    engine_deliver(engine, md->atoms.serial > md->read);
}
