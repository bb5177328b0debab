/* The mesh's part of the force. It works in gravity's scaled units, and in double in either
 * precision: 32-bit sums could not hold a halo and resolve the nearly uniform start too. */
#include "cosmology/state.h"
#include "mesh/point.h"
#include "pme/pme.h"

#include <assert.h>

/* Regions are whole multiples of this many cells, so that they seldom change. */
enum { REGION_CELLS = 8 };

void long_range_start(Cosmology *self) {
    Engine *engine = &self->gravity.engine;
    Box *box = &self->comoving.scaled_box;
    for (int k = 0; k < 3; k++)
        box->edges[k][k] = engine->model->gravity.side;
    box_complete(box);
    const MeshHost host = {engine->device, engine->transport, engine->timers,
                           false,          &engine->messages, &engine->bytes};
    self->mesh = pme_create_mesh(&host, box, &engine->model->pme);
}

static double volume_of(const Bounds *bounds) {
    return (bounds->high[0] - bounds->low[0]) * (bounds->high[1] - bounds->low[1]) *
           (bounds->high[2] - bounds->low[2]);
}

/* Any rank's new region makes all ranks plan their messages anew. So a region also keeps what it
 * had, until that wastes a third of it. */
static void follow_bodies(Cosmology *self) {
    Gravity *gravity = &self->gravity;
    const Model *model = gravity->engine.model;
    if (gravity->w.ranks > 1 && gravity->w.count > 0) {
        Bounds needed = tree_bound_bodies(gravity);
        const double unit = (double)REGION_CELLS / model->pme.size[0];
        for (int k = 0; k < 3; k++) {
            needed.low[k] = unit * floor(needed.low[k] * model->box.inverse[k][k] / unit);
            needed.high[k] = unit * (floor(needed.high[k] * model->box.inverse[k][k] / unit) + 1);
        }
        bounds_include(&self->region, needed.low, needed.high);
        if (volume_of(&self->region) > 1.5 * volume_of(&needed))
            self->region = needed;
    }
    TRANSFER(&gravity->engine, PHASE_TRANSPOSE,
             mesh_set_region(self->mesh, self->region.low, self->region.high));
}

/* Once the bodies are sorted their other copy is idle, and holds all three arrays. */
static MeshPoint *part_of_idle_copy(const Workspace *w, int part) {
    static_assert(sizeof(Body) >= 3 * sizeof(MeshPoint), "they fit");
    return (MeshPoint *)w->next_bodies + (size_t)part * (size_t)w->count;
}

void long_range_forces(Cosmology *self) {
    Workspace *w = &self->gravity.w;
    timers_enter(self->gravity.engine.timers, PHASE_MESH);
    follow_bodies(self);
    self->comoving.mesh_points = part_of_idle_copy(w, 0);
    w->gravitation = (Gravitation *)part_of_idle_copy(w, 1);
    RUN_COMOVING(self, make_mesh_point, w->count);
    mesh_forces(self->mesh, self->comoving.mesh_points, w->gravitation, w->count,
                w->update.measure);
    RUN_COMOVING(self, take_mesh_force, w->count);
    timers_enter(self->gravity.engine.timers, PHASE_TREE);
}

double long_range_energy(Cosmology *self) {
    const Model *model = self->gravity.engine.model;
    return pme_totals(self->mesh, &self->comoving.scaled_box, &model->pme).energy *
           (model->gravity.potential_unit / model->gravity.mass_scale);
}

PowerSpectrum long_range_power(Engine *engine) {
    Cosmology *self = (Cosmology *)engine;
    const Workspace *w = &self->gravity.w;
    const Model *model = engine->model;
    PowerSpectrum spectrum =
        mesh_power(self->mesh, self->comoving.mesh_points, part_of_idle_copy(w, 2), w->count);
    const double mass = model->pme.net_charge;
    for (int shell = 0; shell < spectrum.count; shell++)
        spectrum.shells[shell].power *= model->box.volume / (mass * mass);
    return spectrum;
}
