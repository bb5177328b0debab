/* Messages for what can go wrong in the physics. Each names the step, the particle where there is
 * one, and a time step that would work. All calls are collective. */
#pragma once

#include "base/failure.h"
#include "system/engine.h"

/* Ends the job if the agreed status has a fault that the run does not accept. */
void fail_on_fault(Engine *engine, int64_t step);

void fail_on_runaway_chain(const Engine *engine, double factor);
NORETURN void fail_on_orbit(Engine *engine, int64_t id, int64_t step);
NORETURN void fail_on_energy_error(const Engine *engine, const Observables *seen, int64_t step);
