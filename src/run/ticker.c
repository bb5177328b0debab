#include "run/ticker.h"

#include "base/memory.h"
#include "base/thread.h"

#include <poll.h>
#include <stdlib.h>

struct Ticker {
    const Comm *comm;
    Thread thread;
    double seconds;
    void (*tick)(void *context);
    void *context;
};

static void *keep_ticking(void *context) {
    const Ticker *ticker = context;
    struct pollfd stop = {.fd = ticker->thread.stop, .events = POLLIN};
    while (poll(&stop, 1, (int)(1e3 * ticker->seconds)) != 1)
        ticker->tick(ticker->context);
    return NULL;
}

Ticker *ticker_start(const Comm *comm, double seconds, void (*tick)(void *context), void *context) {
    Ticker *ticker = ALLOCATE(comm, Ticker, 1);
    *ticker = (Ticker){.comm = comm, .seconds = seconds, .tick = tick, .context = context};
    thread_start(comm, &ticker->thread, keep_ticking, ticker);
    return ticker;
}

void ticker_stop(Ticker *ticker) {
    thread_stop(ticker->comm, &ticker->thread);
    free(ticker);
}
