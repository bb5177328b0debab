/* A thread that calls a function at intervals, however long the steps are. */
#pragma once

#include "comm/job.h"

typedef struct Ticker Ticker;

Ticker *ticker_start(const Job *job, double seconds, void (*tick)(void *context), void *context);
void ticker_stop(Ticker *ticker);
