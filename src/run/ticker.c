#include "run/ticker.h"

#include "base/failure.h"
#include "base/memory.h"

#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <unistd.h>

struct Ticker {
    const Comm *comm;
    pthread_t thread;
    int stop; /* an eventfd */
    double seconds;
    void (*tick)(void *context);
    void *context;
};

static void *keep_ticking(void *context) {
    const Ticker *ticker = context;
    struct pollfd stop = {.fd = ticker->stop, .events = POLLIN};
    while (poll(&stop, 1, (int)(1e3 * ticker->seconds)) != 1)
        ticker->tick(ticker->context);
    return NULL;
}

Ticker *ticker_start(const Comm *comm, double seconds, void (*tick)(void *context), void *context) {
    Ticker *ticker = ALLOCATE(comm, Ticker, 1);
    *ticker = (Ticker){.comm = comm,
                       .stop = eventfd(0, EFD_CLOEXEC),
                       .seconds = seconds,
                       .tick = tick,
                       .context = context};
    int error =
        ticker->stop < 0 ? errno : pthread_create(&ticker->thread, NULL, keep_ticking, ticker);
    if (error != 0)
        fail(comm, STATUS_FAILED,
             "cannot start a thread: %s; raise the limits that ulimit -a shows", strerror(error));
    return ticker;
}

void ticker_stop(Ticker *ticker) {
    if (eventfd_write(ticker->stop, 1) != 0 || pthread_join(ticker->thread, NULL) != 0)
        fail(ticker->comm, STATUS_FAILED, "a thread did not end; results are complete");
    close(ticker->stop);
    free(ticker);
}
