/* What the parts of the gravity engine share. */
#pragma once

#include "gravity/kernels.h"
#include "gravity/top_tree.h"
#include "system/engine.h"

typedef struct Gravity {
    Engine engine;
    const GravityKernels *kernels;
    Workspace w;
    Counters counters; /* as last read */
    bool in_flight;    /* the ranks have not agreed on the status of the last update */
    int64_t updated_step;
    TopTree top_tree;
    Pattern pattern;
} Gravity;

/* For the arrays of the workspace. */
#define GROW(self, array, count, kept)                                                             \
    DEVICE_GROW((self)->engine.device, (self)->w.array, count, kept)
#define UPLOAD(self, array, host, count)                                                           \
    DEVICE_UPLOAD((self)->engine.device, (self)->w.array, host, count)
#define DOWNLOAD(self, host, from, count) DEVICE_DOWNLOAD((self)->engine.device, host, from, count)

#define RUN(self, loop, items)                                                                     \
    (self)->engine.device->run((self)->engine.device, (self)->kernels->loop, &(self)->w, items)

/* For a size that wanders from step to step: rounds it up by at most an eighth, so that its array
 * seldom grows. */
static inline int64_t room_for(int64_t count) {
    const int64_t unit = (int64_t)1 << (60 - leading_zeros((uint64_t)count | 8));
    return (count / unit + 1) * unit;
}

static inline void gravity_write_counters(Gravity *self) {
    UPLOAD(self, counters, &self->counters, 1);
}

/* Work that is given between these two hides the wait. */
static inline void gravity_request_counters(Gravity *self) {
    Device *device = self->engine.device;
    device->start_download(device, &self->counters, self->w.counters, sizeof self->counters);
}

static inline void gravity_await_counters(Gravity *self) {
    self->engine.device->finish_download(self->engine.device);
}

static inline void gravity_swap_bodies(Gravity *self) {
    Body *bodies = self->w.bodies;
    self->w.bodies = self->w.next_bodies;
    self->w.next_bodies = bodies;
}

/* Cuts a loop over the bodies into slices of about `length`, but into no more than `most`. */
static inline int gravity_slice_bodies(Gravity *self, int length, int most) {
    return self->w.slices = self->w.count / length < most ? self->w.count / length + 1 : most;
}

void gravity_prepare(Gravity *self, Engine shared);

/* Fails if so many bodies on this rank are past the limit of 32-bit items. */
int gravity_checked_count(const Gravity *self, int64_t count);

/* direct.c. Particles come in order of id, and leave on the ranks that own them. */
void direct_share_out(Gravity *self, Particles *particles);
void direct_gather_sources(Gravity *self);
void direct_sum(Gravity *self);

/* tree.c */
void tree_start(Gravity *self, const Particles *particles);
void tree_make_keys(Gravity *self);
/* Sorts that many keys, of which the first `w.count` then belong to this rank's bodies. */
void tree_sort_keys(Gravity *self, int count);
void tree_build(Gravity *self);
/* Of this rank's bodies, once the tree is built. */
Bounds tree_bound_bodies(Gravity *self);
void tree_describe_groups(Gravity *self);
void tree_walk(Gravity *self);

/* top_tree.c. Collective. Shares out the top leaves by the last walk's work, and sends each body to
 * the owner of its top leaf. Returns the number of keys, which include those of bodies that left.
 */
int top_tree_migrate(Gravity *self);

/* top_cells.c. Collective. Adds up the top tree from the top leaves of all ranks. */
void top_tree_complete(Gravity *self);

/* essential.c. Collective. Finds every cell and source that other ranks' groups can reach, and then
 * exchanges those that `w.stage` is the first to need. */
void essential_tree_plan(Gravity *self);
void essential_tree_fetch(Gravity *self);

/* step.c */
void gravity_build_tree(Gravity *self);
void gravity_walk_tree(Gravity *self);
void gravity_step(Engine *engine, Update update);
void gravity_settle(Engine *engine);

/* force_test.c */
ForceError tree_force_test(Engine *engine);
