#include "soak/attempt.h"

#include "base/clock.h"
#include "base/host.h"
#include "base/watchdog.h"
#include "check/simulation.h"
#include "physics/digest.h"
#include "run/stopping.h"
#include "system/particles.h"

enum { MOST_PARTICLES_KEPT = 1 << 17 };

/* With fewer, threads mostly wait for each other, and on a busy host for very long. */
enum { PARTICLES_PER_THREAD = 4096 };

/* Far more than making a particle takes, during which the watchdog sees no step. */
static const double SECONDS_TO_MAKE_ONE = 1e-5;

void runner_open(Runner *runner, const Comm *comm, const Machine *machine, double deadline) {
    Parameters parameters = {.device = machine->gpu ? DEVICE_GPU : DEVICE_CPU,
                             .transport = TRANSPORT_MPI};
    runner->deadline = deadline;
    runner->alone = comm_split_off(comm, comm->gpu_index);
    machine_connect(&runner->machine, &runner->alone, &parameters);
    runner->most_threads = machine->threads;
}

void runner_close(Runner *runner) {
    particles_release(&runner->particles);
    machine_disconnect(&runner->machine);
    comm_rejoin(&runner->alone);
}

/* These are exact sums over all particles, and cost no copy of the state. The momentum is near
 * zero, so it shows even the last bit of one velocity. */
static uint64_t digest_step(const Observables *seen) {
    const double energies[] = {seen->kinetic, seen->potential};
    return digest_doubles(digest_doubles(0, energies, 2), seen->momentum, 3);
}

static void take_steps(Runner *runner, Engine *engine, Attempt *attempt) {
    const Machine *machine = &runner->machine;
    double queued = host_queued_seconds(machine->threads);
    double started = clock_seconds();
    while (runner->step < attempt->size.steps && clock_seconds() < runner->deadline &&
           !stopping_signalled()) {
        Observables seen;
        engine_advance(engine, &seen);
        runner->trace.digests[runner->step++] = digest_step(&seen);
    }
    double elapsed = attempt->stepping = clock_seconds() - started;
    attempt->complete = runner->step == attempt->size.steps;
    attempt->least = elapsed - (host_queued_seconds(machine->threads) - queued);
    /* A GPU, or another thread, works on while a thread waits for a core. */
    attempt->most = machine->gpu || machine->threads > 1 ? elapsed : attempt->least;
}

static void keep_some(Runner *runner, const Particles *particles) {
    int64_t count = particles->count < MOST_PARTICLES_KEPT ? particles->count : MOST_PARTICLES_KEPT;
    runner->particles = particles_reuse(&runner->alone, runner->particles, count);
    memcpy(runner->particles.items, particles->items, (size_t)count * sizeof(Particle));
}

Attempt runner_attempt(Runner *runner, const Workload *workload, const Trace *first) {
    const Comm *comm = &runner->alone;
    uint64_t *digests = runner->trace.digests;
    double started = clock_seconds();
    Attempt attempt = {.size = workload->size, .changed_at = NO_STEP};
    runner->step = 0;
    runner->machine.device->peak_bytes = 0;
    int64_t useful_threads = 1 + workload->size.particles / PARTICLES_PER_THREAD;
    runner->machine.threads = (int)fmin(runner->most_threads, (double)useful_threads);
    watchdog_allow(comm, SECONDS_TO_MAKE_ONE * (double)workload->size.particles, 0);
    Simulation run = {.frame = workload_make(comm, workload)};
    simulation_start(&run, &runner->machine, comm);
    take_steps(runner, run.engine, &attempt);
    Observables last = simulation_end(&run, &runner->machine);
    attempt.gpu_bytes = machine_gpu_peak_bytes(&runner->machine);
    attempt.hash = frame_state_hash(comm, &run.frame);
    digests[runner->step] = digest_word(digest_step(&last), attempt.hash);
    keep_some(runner, &run.frame.particles);
    frame_release(&run.frame);

    for (int64_t step = runner->step; step >= 0; step--) {
        attempt.answer = digest_word(attempt.answer, digests[step]);
        if (first && digests[step] != first->digests[step])
            attempt.changed_at = step;
    }
    attempt.seconds = clock_seconds() - started;
    return attempt;
}
