/* What the step loop drives: a way to share out the particles and to run passes over them.
 * Short-range forces and gravity each have one. All calls are collective. */
#pragma once

#include "base/timers.h"
#include "comm/transport.h"
#include "physics/model.h"
#include "physics/pass.h"

typedef struct Engine Engine;
struct Engine {
    const Job *job;
    const Model *model;
    Timers *timers;

    bool synchronous; /* a launch waits for its pass, so none is made ahead of a verdict */

    int owned;
    int64_t rebuilds, rebalances;
    double messages, bytes; /* that this rank has sent through the transport */
    double interactions;    /* on this rank in the last pass, where they are counted */

    /* Takes the particles, which are in order of id. */
    void (*start)(Engine *engine, Particles *particles);
    /* After an outcome that says the lists are stale. No pass may be in flight. */
    void (*rebuild)(Engine *engine, ListAge lists);

    /* A pass reads one copy of the state and writes the other. Until it is accepted, it has changed
     * nothing. */
    void (*launch)(Engine *engine, Pass pass);
    void (*accept)(Engine *engine);

    /* Up to two passes may be unread. These concern the older one, and this rank alone. */
    bool (*pass_is_done)(Engine *engine);
    Outcome (*await_outcome)(Engine *engine);

    /* These concern the last pass, which must have measured and been read. audit() is NULL where
     * forces are exact. */
    void (*read_totals)(Engine *engine, Totals *totals);
    ForceError (*audit)(Engine *engine);

    /* This rank's share of the work: listed pairs, or gravity's interactions. */
    double (*count_pairs)(Engine *engine);

    /* A copy on the host, valid after a pass that does not open the next step. It takes over
     * the memory of `spare`, which may be empty. */
    Particles (*particles)(Engine *engine, Particles spare);
    void (*destroy)(Engine *engine);
};

static inline void engine_count_traffic(Engine *engine, const Exchange *exchange) {
    for (int p = 0; p < exchange->route->peer_count; p++) {
        engine->messages += exchange->route->peers[p].send_count > 0;
        engine->bytes += (double)exchange->route->peers[p].send_count * (double)exchange->item_size;
    }
}

static inline void engine_exchange(Engine *engine, Transport *transport, const Exchange *exchange) {
    engine_count_traffic(engine, exchange);
    transport_exchange(transport, exchange);
}
