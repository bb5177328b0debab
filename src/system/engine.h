/* An engine takes one workload through its steps: md/ and gravity/ each have one. This is what they
 * share, and all that a run sees of them. All calls are collective, and a fault in the physics ends
 * the job. */
#pragma once

#include "base/timers.h"
#include "device/device.h"
#include "device/transport.h"
#include "physics/power_spectrum.h"
#include "physics/step_status.h"
#include "physics/update.h"
#include "system/frame.h"
#include "system/guards.h"

/* In order of precedence. */
typedef enum Request {
    REQUEST_NONE,
    REQUEST_CHECKPOINT,
    REQUEST_STOP_FOR_WALLTIME,
    REQUEST_STOP_FOR_FILE,
    REQUEST_STOP_FOR_SIGNAL
} Request;

typedef struct Engine Engine;

typedef struct EngineMethods {
    /* Copies the particles, which are in order of id. It may move them between ranks first. */
    void (*start)(Engine *engine, Particles *particles);
    /* Evaluates the forces and applies the update. One that measures leaves the totals. */
    void (*step)(Engine *engine, Update update);
    /* Waits for a step that still runs. NULL where none ever does. */
    void (*settle)(Engine *engine);
    /* Of the last step, which must have measured. NULL where forces are exact. */
    ForceError (*force_test)(Engine *engine);
    /* Of the density contrast, after an update without a drift. NULL but in cosmology. */
    PowerSpectrum (*power_spectrum)(Engine *engine);
    /* This rank's share of the work: listed pairs, or gravity's interactions. */
    double (*count_pairs)(Engine *engine);
    /* After an update without a drift. */
    void (*download)(Engine *engine, Particle *particles);
    void (*destroy)(Engine *engine);
} EngineMethods;

struct Engine {
    const Comm *comm;
    const Model *model;
    Timers *timers;
    Device *device;
    Transport *transport;
    bool has_peers; /* other ranks, or itself under --loopback */
    EngineMethods methods;
    RestartState *restart;
    Particles spare; /* the input's memory, which saves the first copy back its page faults */

    int64_t step;
    double scale_factor;  /* at that step, in cosmology; else 0 */
    bool lagging;         /* velocities are half a step behind */
    bool sound;           /* the energy was within its bound at the step last measured */
    Request request;      /* this rank's; the caller sets it */
    Request agreed;       /* all ranks' so far; the caller clears it */
    LostOrbit lost_orbit; /* which only a run that takes a step fails for */

    /* The last step may still be measuring, if the engine `delivers_late` and has an observer. */
    bool delivers_late, unjudged;
    Observables *seen;
    void (*observer)(void *context, int64_t step, bool behind_step);
    void *observer_context;

    StepStatus status;
    Totals totals;
    double thermostat_energy;
    Expansion expansion;

    int owned;
    int64_t rebuilds, rebalances;
    double messages, bytes; /* that this rank has sent through the transport */
    double interactions;    /* on this rank in the last step, where they are counted */
};

static inline bool engine_is_at_end(const Engine *engine, const Parameters *parameters) {
    return parameters_end_at(parameters, engine->step, engine->scale_factor);
}

/* Takes the frame's particles, and measures the first step. */
Observables engine_start(Engine *engine, Frame *frame);

/* Moves on one step. With `seen`, also measures the step that it leaves. An observer is called once
 * `seen` is filled, which may be as late as the next call of the engine. */
void engine_advance(Engine *engine, Observables *seen);

/* Measures the present step and readies it for output, without moving. */
Observables engine_observe(Engine *engine);

/* A copy of the particles as engine_observe() left them, in the memory of `spare`, if any. */
Particles engine_particles(Engine *engine, Particles spare);

void engine_settle(Engine *engine);
void engine_destroy(Engine *engine);

/* For the engines: the one reduction of a step, which may run behind other work. `step` is that of
 * the forces. */
void engine_post_status(Engine *engine, StepStatus mine);
void engine_await_status(Engine *engine, int64_t step);

/* For an engine that delivers late, when it has settled a step. */
void engine_deliver(Engine *engine, bool behind_step);

/* Counts the time of a statement that communicates under `phase`. */
#define TRANSFER(engine, phase, ...)                                                               \
    do {                                                                                           \
        Phase interrupted = (engine)->timers->current;                                             \
        timers_enter((engine)->timers, (engine)->has_peers ? (phase) : interrupted);               \
        __VA_ARGS__;                                                                               \
        timers_enter((engine)->timers, interrupted);                                               \
    } while (0)

void engine_start_exchange(Engine *engine, const Exchange *exchange);
void engine_exchange(Engine *engine, Phase phase, const Exchange *exchange);
