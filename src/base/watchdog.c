#include "base/watchdog.h"

#include "base/clock.h"
#include "base/crash.h"
#include "base/failure.h"
#include "base/heartbeat.h"
#include "base/memory.h"
#include "base/phase_display.h"
#include "base/thread.h"
#include "base/timers.h"

#include <math.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { FIRST_ANSWER_SECONDS = 5, LAST_WORDS_SECONDS = 5 };

/* What shows that the main thread is getting on. */
typedef struct Signs {
    unsigned milestones; /* waits ended and phases entered */
    double thread_seconds, process_seconds;
} Signs;

typedef struct Watchdog {
    /* The main thread writes these. */
    PhaseDisplay display;
    atomic_int activity;
    atomic_uint waits;
    _Atomic double disk_seconds, gpu_seconds;
    atomic_bool requires_steps;
    atomic_bool all_answer; /* without which no stall can be told from a firewall */

    const Comm *comm;
    double timeout, tick, heartbeat_interval;
    Thread thread;
    clockid_t main_clock;
    CrashHandlers handlers;
    Signs signs;

    HeartbeatSocket *socket; /* NULL for a lone rank */
    Heartbeat heartbeat;
    double heartbeat_due;
    atomic_bool answered;
    Watched *watched; /* by rank: rank 0 watches all, and the others watch it */
    int watched_count;
} Watchdog;

void watchdog_note(const Comm *comm, Activity activity) {
    Watchdog *self = comm->watchdog;
    if (!self)
        return;
    unsigned waits = atomic_load_explicit(&self->waits, memory_order_relaxed);
    atomic_store_explicit(&self->waits, waits + (activity == ACTIVITY_WORKING),
                          memory_order_relaxed);
    atomic_store_explicit(&self->activity, (int)activity, memory_order_relaxed);
}

void watchdog_allow(const Comm *comm, double disk_seconds, double gpu_seconds) {
    if (!comm->watchdog)
        return;
    comm->watchdog->disk_seconds = disk_seconds;
    comm->watchdog->gpu_seconds = gpu_seconds;
}

void watchdog_require_steps(const Comm *comm) {
    if (comm->watchdog)
        comm->watchdog->requires_steps = true;
}

void watchdog_follow(const Comm *comm, Timers *timers) {
    timers->display = comm->watchdog ? &comm->watchdog->display : NULL;
    timers_enter(timers, timers->current);
}

static void update_heartbeat(Watchdog *self, double seconds) {
    Signs before = self->signs;
    Signs now = self->signs =
        (Signs){self->waits + self->display.entries, clock_read(self->main_clock),
                clock_read(CLOCK_PROCESS_CPUTIME_ID) - clock_read(CLOCK_THREAD_CPUTIME_ID)};
    Heartbeat *heartbeat = &self->heartbeat;
    heartbeat->phase = self->display.phase;
    heartbeat->activity = self->activity;
    bool working = heartbeat->activity == ACTIVITY_WORKING;
    /* The main thread may sleep while another of OpenMP's works, and helper threads use little. */
    heartbeat->computes = now.thread_seconds > before.thread_seconds ||
                          now.process_seconds > before.process_seconds + seconds / 10;
    bool gets_on = now.milestones != before.milestones ||
                   (working && heartbeat->computes && !self->requires_steps);
    heartbeat->still = gets_on ? 0 : heartbeat->still + seconds;
    heartbeat->allowed = working ? self->disk_seconds : self->gpu_seconds;
}

/* MPI_Abort is the main thread's, and not every launcher ends the other ranks when one exits. */
NORETURN static void exit_all(Watchdog *self, int status) {
    self->heartbeat.exit_status = status;
    for (int rank = 0; rank < self->watched_count; rank++)
        if (rank != self->comm->rank)
            heartbeat_send(self->socket, rank, &self->heartbeat);
    _Exit(status);
}

static void receive_heartbeats(Watchdog *self) {
    Heartbeat heartbeat;
    for (int rank = 0; (rank = heartbeat_receive(self->socket, &heartbeat)) != NO_RANK;) {
        if (heartbeat.exit_status)
            exit_all(self, heartbeat.exit_status);
        self->watched[rank] = (Watched){heartbeat, 0};
        if (rank > 0)
            heartbeat_send(self->socket, rank, &self->heartbeat);
        else
            self->answered = true;
    }
}

NORETURN static void end_job(Watchdog *self, int rank_at_fault, const char *message) {
    /* The file system that stalled a rank may stall the report too. */
    exit_after(LAST_WORDS_SECONDS, STATUS_FAILED, NULL);
    exit_all(self, announce_failure(self->comm, rank_at_fault, STATUS_FAILED, message));
}

static void judge_all_ranks(Watchdog *self) {
    char message[MESSAGE_SIZE] = "";
    self->watched[0] = (Watched){self->heartbeat, 0};
    int rank = find_stall(self->watched, self->watched_count, self->timeout, message);
    if (rank == NO_RANK)
        return;
    /* A node that is cut off blames rank 0, and may still reach the report. This one comes last. */
    if (self->comm->nodes > 1)
        clock_sleep(3 * self->tick);
    end_job(self, rank, message);
}

/* One rank speaks for all, from another node if there is one. The rest wait for it, and go too. */
static void judge_rank_0(Watchdog *self) {
    const Comm *comm = self->comm;
    bool speaks = comm->nodes > 1 ? comm->node == 1 && comm->node_rank == 0 : comm->rank == 1;
    double silent = self->watched[0].silent;
    if (speaks && silent > self->timeout) {
        char message[MESSAGE_SIZE] = "";
        find_stall(self->watched, 1, self->timeout, message);
        message_append(message, " (as seen by rank %d on %s)", comm->rank, comm->host);
        end_job(self, 0, message);
    }
    if (silent > self->timeout + 2 * self->heartbeat_interval + LAST_WORDS_SECONDS)
        _Exit(STATUS_FAILED);
}

static void tick(Watchdog *self, double now, double seconds) {
    update_heartbeat(self, seconds);
    if (self->comm->rank > 0 && (!self->answered || now >= self->heartbeat_due)) {
        heartbeat_send(self->socket, 0, &self->heartbeat);
        self->heartbeat_due = now + self->heartbeat_interval;
    }
    if (!self->all_answer)
        return;
    for (int rank = 0; rank < self->watched_count; rank++)
        self->watched[rank].silent += seconds;
    if (self->comm->rank == 0)
        judge_all_ranks(self);
    else
        judge_rank_0(self);
}

static void report_crash(Watchdog *self) {
    const Comm *comm = self->comm;
    char message[MESSAGE_SIZE] = "";
    message_append(message,
                   "rank %d on %s crashed in phase %s: %s; check that node with nbody verify, and "
                   "report a bug if it is sound",
                   comm->rank, comm->host, phase_name((Phase)self->display.phase),
                   strsignal(crash_signal()));
    if (comm->on_blame)
        end_job(self, comm->rank, message);
    announce_failure(comm, comm->rank, STATUS_FAILED, message);
    crash_release(&self->handlers);
}

static void *watch(void *context) {
    Watchdog *self = context;
    crash_spare_this_thread();
    struct pollfd events[] = {
        {.fd = self->thread.stop, .events = POLLIN},
        {.fd = self->socket ? heartbeat_descriptor(self->socket) : -1, .events = POLLIN}};
    double last = clock_seconds();
    /* Ranks take turns, or their heartbeats would overflow rank 0's socket. */
    double due = last + 50e-6 * self->comm->rank;
    while (!events[0].revents && !crash_signal()) {
        double now = clock_seconds();
        if (now >= due) {
            /* Time during which this rank was suspended counts against nobody. */
            tick(self, now, fmin(now - last, 2 * self->tick));
            last = now;
            due = now + self->tick;
        }
        if (poll(events, 2, (int)ceil(1e3 * (due - now))) > 0 && events[1].revents)
            receive_heartbeats(self);
    }
    if (crash_signal())
        report_crash(self);
    return NULL;
}

static void await_first_answers(Watchdog *self) {
    const Comm *comm = self->comm;
    Problem problem = {0};
    for (int waits = 0; comm->rank > 0 && !self->answered && !problem.found; waits++) {
        clock_sleep(1e-3);
        if (waits > 1000 * fmin(FIRST_ANSWER_SECONDS, self->timeout))
            problem_set(&problem, "rank %d on %s", comm->rank, comm->host);
    }
    self->all_answer = comm_agree(comm, &problem);
    if (problem.found && comm->rank == 0)
        fprintf(
            stderr,
            "nbody: warning: %s cannot reach rank 0 on %s by UDP, so a stall will go unnoticed; "
            "let UDP pass between the nodes, or give --stall-timeout 0\n",
            problem.message, comm->host);
}

void watchdog_start(Comm *comm, double timeout) {
    Watchdog *self = ALLOCATE(comm, Watchdog, 1);
    self->comm = comm;
    self->timeout = timeout;
    self->tick = fmin(1, timeout / 50);
    /* Answering should take little of rank 0's core, however many ranks there are. */
    self->heartbeat_interval = fmin(fmax(1, comm->ranks / 500.0), timeout / 50);
    memcpy(self->heartbeat.host, comm->host, NAME_SIZE);
    self->watched_count = comm->rank == 0 ? comm->ranks : 1;
    self->watched = ALLOCATE(comm, Watched, self->watched_count);
    if (comm->ranks > 1)
        self->socket = heartbeat_open(comm);

    thread_check(comm, pthread_getcpuclockid(pthread_self(), &self->main_clock));
    crash_catch(&self->handlers);
    thread_start(comm, &self->thread, watch, self);
    comm->watchdog = self;
    await_first_answers(self);
}

void watchdog_stop(Comm *comm) {
    Watchdog *self = comm->watchdog;
    if (!self)
        return;
    thread_stop(comm, &self->thread);
    comm->watchdog = NULL;
    crash_release(&self->handlers);
    if (self->socket)
        heartbeat_close(self->socket);
    exit_after(fmax(self->timeout, 3) + (comm->rank > 0), STATUS_FAILED,
               "MPI did not shut down in time; results are complete");
    free(self->watched);
    free(self);
}
