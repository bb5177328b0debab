#include "base/thread.h"

#include "base/failure.h"

#include <errno.h>
#include <string.h>
#include <sys/eventfd.h>
#include <unistd.h>

void thread_check(const Comm *comm, int error) {
    if (error)
        fail(comm, STATUS_FAILED,
             "cannot start a thread: %s; raise the limits that ulimit -a shows", strerror(error));
}

void thread_start(const Comm *comm, Thread *thread, void *(*run)(void *context), void *context) {
    thread->stop = eventfd(0, EFD_CLOEXEC);
    thread_check(comm, thread->stop < 0 ? errno : pthread_create(&thread->id, NULL, run, context));
}

void thread_stop(const Comm *comm, Thread *thread) {
    if (eventfd_write(thread->stop, 1) != 0 || pthread_join(thread->id, NULL) != 0)
        fail(comm, STATUS_FAILED, "a thread did not end; results are complete");
    close(thread->stop);
}
