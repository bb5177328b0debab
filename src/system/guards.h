/* Guards against a time step that is too long. When they look, and what they find, follows from the
 * input and the step alone: their state is in RestartState, and no output moves it. */
#pragma once

#include "base/comm.h"
#include "physics/observables.h"

/* A body whose orbit about one of the heaviest is lost in the very first step. */
typedef struct LostOrbit {
    bool found;
    int64_t id;
} LostOrbit;

/* These two are collective, and take the particles of the step that the guards start from. */

/* A time step with which an MD run from here would be sound. */
double guard_safe_dt(const Comm *comm, const Model *model, const Particles *particles);
LostOrbit guard_first_step(const Comm *comm, const Model *model, const Particles *particles);

/* Takes from a step what later ones are compared with. */
void guard_take_baseline(RestartState *restart, const Model *model, const Observables *seen,
                         int64_t step);

static inline bool guard_is_due(const RestartState *restart, int64_t step) {
    return restart->guard_next == (double)step;
}

/* What the model's max_energy_error bounds. */
double guard_error(const RestartState *restart, const Model *model, const Observables *seen,
                   int64_t step);

/* After a check that passed, chooses the step of the next. */
void guard_schedule(RestartState *restart, const Model *model, const Observables *seen,
                    int64_t step);
