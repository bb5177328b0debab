/* A thread that runs until its descriptor `stop` becomes readable. */
#pragma once

#include "base/comm.h"

#include <pthread.h>

typedef struct Thread {
    pthread_t id;
    int stop; /* an eventfd */
} Thread;

void thread_start(const Comm *comm, Thread *thread, void *(*run)(void *context), void *context);
void thread_stop(const Comm *comm, Thread *thread);

/* Ends the job if a call that prepares a thread has returned an error. */
void thread_check(const Comm *comm, int error);
