/* A thread that calls a function at intervals, however long the steps are. */
#pragma once

#include "base/comm.h"

typedef struct Ticker Ticker;

Ticker *ticker_start(const Comm *comm, double seconds, void (*tick)(void *context), void *context);
void ticker_stop(Ticker *ticker);
