/* Water's part of MD's step, which docs/architecture.md draws. */
#include "pme/pme.h"
#include "water/state.h"

static void exchange_sites(Water *water) {
    Md *md = water->md;
    int width = water->molecules.width;
    if (md->halo.peer_count == 0)
        return;
    TRANSFER(&md->engine, PHASE_HALO, WATER_RUN(water, pack_site, md->atoms.sent * width));
    engine_exchange(&md->engine, PHASE_HALO,
                    &(Exchange){&md->halo, md->atoms.send_buffer, water->molecules.received_sites,
                                (size_t)width * md->kernels->fixed_size});
}

/* An oxygen strays half the skin from its reference position, and its hydrogens a bond more. */
static void follow_cuts(Water *water) {
    const Md *md = water->md;
    if (water->region_for == md->engine.rebalances)
        return;
    water->region_for = md->engine.rebalances;
    double margin = md->list_cutoff - md->engine.model->cutoff - 0.5 * md->skin +
                    water->molecules.shape.bond_length;
    const Region region = region_grown(md->halo_plan.span, &md->atoms.box, margin);
    mesh_set_region(water->mesh, region.low, region.high);
}

/* The mesh's totals are those of all ranks, so one rank's tally starts from them. */
static void tally_mesh(Water *water) {
    const Engine *engine = &water->md->engine;
    const MeshTotals far = pme_totals(water->mesh, &engine->model->box, &engine->model->pme);
    if (engine->comm->rank != 0)
        return;
    Totals totals = {0};
    exact_sum_add(&totals.sums[TOTAL_POTENTIAL], far.energy);
    exact_sum_add(&totals.sums[TOTAL_COULOMB], far.energy);
    for (int k = 0; k < 6; k++) {
        exact_sum_add(&totals.sums[TOTAL_STRESS + k], far.virial[k]);
        exact_sum_add(&totals.sums[TOTAL_VIRIAL], k < 3 ? far.virial[k] : 0);
    }
    engine->device->upload(engine->device, &water->md->atoms.tally->totals, &totals,
                           (size_t)totals_measured(water->md->atoms.update.measure) *
                               sizeof(ExactSum));
}

static void compute_mesh(Water *water) {
    const Molecules *molecules = &water->molecules;
    const Atoms *atoms = &water->md->atoms;
    bool measure = atoms->update.measure >= MEASURE_ENERGY;
    follow_cuts(water);
    mesh_forces(water->mesh, molecules->mesh_points, molecules->mesh_forces,
                atoms->counts.owned * molecules->width, measure);
    if (measure)
        tally_mesh(water);
    timers_enter(water->md->engine.timers, PHASE_FORCES);
}

/* On a GPU the pairs run beside the mesh, and so hide its exchanges. */
void water_compute_forces(Water *water) {
    bool tuned = !water->plain && !water->molecules.hydrogen_pairs;
    exchange_sites(water);
    if (tuned) {
        water->kernels->start_pairs(water);
    } else {
        WATER_RUN(water, unpack_site, water_ghost_sites(water));
        WATER_RUN(water, plain_pairs, water->md->atoms.counts.owned);
    }
    if (water->mesh)
        compute_mesh(water);
    if (tuned && water->kernels->finish_pairs)
        water->kernels->finish_pairs(water);
}

/* A recording has no exchange, no download and no time stamp. The first step after a rebuild keeps
 * the device busy while it is made. */
static bool may_replay(const Water *water) {
    const Md *md = water->md;
    return water->kernels->replay_forces && !md->engine.has_peers && !md->engine.device->stamping &&
           md->atoms.update.measure < MEASURE_ENERGY && md->engine.step > md->rebuilt_at;
}

/* The halo is water's own, so it takes all molecules as one part. */
void water_compute(Md *md, Sum sum, Part part) {
    Water *water = water_of(md);
    if (part == PART_INTERIOR)
        return;
    if (sum == SUM_FORCES) /* or else those of the last call still stand */
        (may_replay(water) ? water->kernels->replay_forces : water_compute_forces)(water);
    if (water->plain)
        WATER_RUN(water, plain_molecule_update, md->atoms.counts.owned);
    else
        water->kernels->update(water);
}

static void reserve_arrays(Water *water) {
    Device *device = water->md->engine.device;
    Atoms *atoms = &water->md->atoms;
    Molecules *molecules = &water->molecules;
    const AtomCounts *counts = &atoms->counts;
    size_t width = (size_t)molecules->width;
    size_t bytes = width * water->md->kernels->fixed_size;
    molecules->padding = counts->owned + counts->received + counts->images;
    md_checked_count(water->md, (int64_t)molecules->padding * molecules->width);
    molecules->site_stride = ((size_t)molecules->padding + PADDING_ATOMS + 7) / 8 * 8;
    molecules->sites = device_reserve(device, molecules->sites, molecules->site_stride * bytes, 0);
    atoms->send_buffer = device_reserve(device, atoms->send_buffer, (size_t)atoms->sent * bytes, 0);
    molecules->received_sites =
        device_reserve(device, molecules->received_sites, (size_t)counts->received * bytes, 0);
    md_reserve_planes(device, &molecules->short_sums, SHORT_COUNT, counts->owned);
    if (!water->mesh)
        return;
    size_t points = (size_t)counts->owned * width;
    molecules->mesh_points =
        device_reserve(device, molecules->mesh_points, points * water->kernels->point_size, 0);
    molecules->mesh_forces =
        device_reserve(device, molecules->mesh_forces, points * water->kernels->force_size, 0);
}

/* The engine counts atoms, and MD molecules. */
void water_follow_sort(Md *md, size_t fixed_bytes) {
    (void)fixed_bytes;
    Water *water = water_of(md);
    Engine *engine = &md->engine;
    water->recorded = false;
    reserve_arrays(water);
    int rigid = engine->model->rigid_molecules > 0 ? md->atoms.counts.owned : 0;
    bool some_free = engine->model->rigid_molecules > 0 &&
                     engine->model->particles > SITES * engine->model->rigid_molecules;
    if (some_free)
        DEVICE_ZERO(engine->device, water->molecules.rigid_count, 1);
    WATER_RUN(water, place_molecule, md->atoms.counts.owned + PADDING_ATOMS);
    if (some_free)
        DEVICE_DOWNLOAD(engine->device, &rigid, water->molecules.rigid_count, 1);
    engine->owned = md->atoms.counts.owned + HYDROGENS * rigid;
}
