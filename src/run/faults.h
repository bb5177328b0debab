/* Messages for what can go wrong in the physics. Each names the step, the particle where there is
 * one, and a time step that would work. All calls are collective. */
#pragma once

#include "comm/failure.h"
#include "domain/engine.h"
#include "physics/observables.h"

/* Ends the job if the agreed outcome has a fault. `in_input` says that no step has been taken, so
 * the input is to blame. */
void fail_on_fault(Engine *engine, const Carried *carried, const Outcome *outcome, int64_t step,
                   bool in_input);

void fail_on_runaway_chain(const Engine *engine, double factor, int64_t step);

/* `worst_tide` is as in an Outcome. */
NORETURN void fail_on_orbit(Engine *engine, int64_t id, int64_t worst_tide, int64_t step);
NORETURN void fail_on_energy_error(const Engine *engine, const Carried *carried,
                                   const Observables *seen, int64_t step);
