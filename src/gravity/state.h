/* What the parts of the gravity engine share. */
#pragma once

#include "gravity/kernels.h"
#include "system/engine.h"

typedef struct Gravity {
    Engine engine;
    Workspace w;
    int64_t total;
    Pattern pattern;
    Counters counters; /* as last read */
} Gravity;

/* For the arrays of the workspace. */
#define GROW(self, array, count, kept)                                                             \
    DEVICE_GROW((self)->engine.device, (self)->w.array, count, kept)
#define UPLOAD(self, array, host, count)                                                           \
    DEVICE_UPLOAD((self)->engine.device, (self)->w.array, host, count)
#define DOWNLOAD(self, host, from, count) DEVICE_DOWNLOAD((self)->engine.device, host, from, count)

#define RUN(self, loop, items)                                                                     \
    (self)->engine.device->run((self)->engine.device, (self)->engine.device->gravity->loop,        \
                               &(self)->w, items)

static inline void gravity_write_counters(Gravity *self) {
    UPLOAD(self, counters, &self->counters, 1);
}

static inline void gravity_read_counters(Gravity *self) {
    DOWNLOAD(self, &self->counters, self->w.counters, 1);
}

static inline void gravity_swap_bodies(Gravity *self) {
    Body *bodies = self->w.bodies;
    self->w.bodies = self->w.next_bodies;
    self->w.next_bodies = bodies;
}

/* Enough slices of a loop over the bodies to fill a GPU, and few enough to be worth starting. */
static inline int gravity_slice_bodies(Gravity *self) {
    return self->w.slices = self->w.count < 64 * 16384 ? self->w.count / 64 + 1 : 16384;
}

/* Sets the number of bodies on this rank, within the limit of 32-bit items. */
void gravity_set_count(Gravity *self, int64_t count);

/* direct.c. Particles come in order of id, and leave on the ranks that own them. */
void direct_share_out(Gravity *self, Particles *particles);
void direct_gather_sources(Gravity *self);
void direct_sum(Gravity *self);

/* tree.c */
void tree_sort_bodies(Gravity *self);
void tree_build(Gravity *self);
void tree_walk(Gravity *self);

/* step.c */
void gravity_step(Engine *engine, Update update);

/* force_test.c */
ForceError tree_force_test(Engine *engine);
