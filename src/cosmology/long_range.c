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

static void follow_bodies(Cosmology *self) {
    Gravity *gravity = &self->gravity;
    const Model *model = gravity->engine.model;
    double low[3] = {0, 0, 0};
    double high[3] = {0, 0, 0};
    if (gravity->w.ranks > 1 && gravity->w.count > 0) {
        const Bounds bounds = tree_bound_bodies(gravity);
        const double unit = (double)REGION_CELLS / model->pme.size[0];
        for (int k = 0; k < 3; k++) {
            low[k] = unit * floor(bounds.low[k] * model->box.inverse[k][k] / unit);
            high[k] = unit * ceil(bounds.high[k] * model->box.inverse[k][k] / unit);
        }
    }
    TRANSFER(&gravity->engine, PHASE_TRANSPOSE, mesh_set_region(self->mesh, low, high));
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
