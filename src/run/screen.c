#include "run/screen.h"

#include "base/clock.h"

#include <fnmatch.h>
#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

static bool writes_to_terminal(long process, int descriptor) {
    char link[NAME_SIZE];
    char target[NAME_SIZE] = "";
    snprintf(link, sizeof link, "/proc/%ld/fd/%d", process, descriptor);
    return readlink(link, target, sizeof target - 1) > 0 &&
           fnmatch("/dev/@(pts/|tty)*", target, FNM_EXTMATCH) == 0;
}

/* The launcher among this process's ancestors, or 0. */
static long find_launcher(void) {
    for (long process = getppid(); process > 1;) {
        char text[NAME_SIZE];
        snprintf(text, sizeof text, "/proc/%ld/stat", process);
        FILE *file = fopen(text, "r");
        if (!file)
            return 0;
        /* "PID (NAME) STATE PARENT ..." */
        const char *name_end = fgets(text, sizeof text, file) ? strrchr(text, ')') : NULL;
        fclose(file);
        if (fnmatch("+([0-9]) [(]@(mpirun|mpiexec|orterun|prterun)*", text, FNM_EXTMATCH) == 0)
            return process;
        process = name_end ? strtol(name_end + strlen(") S"), NULL, 10) : 0;
    }
    return 0;
}

/* Open MPI gives ranks a terminal even in a batch job, and Hydra a pipe even at a desk, so it is
 * the launcher's own output that counts. Under srun, or on another host, stderr is a pipe. */
static bool someone_is_watching(void) {
    long launcher = find_launcher();
    if (launcher)
        return writes_to_terminal(launcher, STDOUT_FILENO) &&
               writes_to_terminal(launcher, STDERR_FILENO);
    return isatty(STDOUT_FILENO) && isatty(STDERR_FILENO);
}

static void clear_progress(Screen *screen) {
    if (screen->progress_shown)
        fputs("\033[K", stdout);
    screen->progress_shown = false;
}

static void print_charges(const Model *model) {
    const PmePlan *plan = &model->pme;
    if (model->rigid_molecules > 0)
        printf("molecules  %" PRId64 ", rigid\n", model->rigid_molecules);
    if (model->coulomb)
        printf("coulomb    pme: cutoff %.4g, mesh %d x %d x %d of order %d, RMS force error about "
               "%.2g\n",
               plan->splitting.cutoff, plan->size[0], plan->size[1], plan->size[2], plan->order,
               plan->estimated_error);
}

static void print_cosmology(const Run *run) {
    const Model *model = &run->model;
    if (!model->cosmological)
        return;
    printf("cosmology  Omega_m %g, Omega_Lambda %g, H0 %g, from a = %g\n", model->background.matter,
           model->background.lambda, model->background.hubble, run->frame.time);
    printf("mesh       %d^3 points; the tree reaches %.4g of the box's %g\n", model->pme.size[0],
           1 / model->gravity.length_scale, model->box.edges[0][0]);
}

const char *screen_name_end(const Parameters *parameters, char text[VALUE_SIZE]) {
    if (parameters->steps == INT64_MAX)
        snprintf(text, VALUE_SIZE, "a run until a = %g", parameters->until);
    else
        snprintf(text, VALUE_SIZE, "%" PRId64, parameters->steps);
    return text;
}

void screen_begin(Run *run) {
    if (run->comm->rank != 0)
        return;
    double now = clock_seconds();
    run->screen = (Screen){someone_is_watching(), false, now, now};
    const Parameters *parameters = &run->frame.parameters;
    const Machine *machine = &run->machine;
    char interaction[FORMATTED_SIZE];
    char precision[FORMATTED_SIZE];
    const char *const solvers[] = {"", " (direct sum)", " (tree)"};
    printf("nbody " NBODY_VERSION ": %" PRId64 " particles, %s%s in %s precision, ",
           run->frame.total,
           parameter_format(parameters, parameter_find("interaction"), interaction),
           run->model.cosmological ? " (TreePM)" : solvers[run->model.gravity.solver],
           parameter_format(parameters, parameter_find("precision"), precision));
    if (parameters->steps == INT64_MAX)
        printf("from step %" PRId64 " until a = %g\n", run->first_step, parameters->until);
    else
        printf("steps %" PRId64 " to %" PRId64 "\n", run->first_step, parameters->steps);
    print_charges(&run->model);
    print_cosmology(run);
    printf("device     %s (%s)\n", machine->device_name, machine->device_reason);
    printf("ranks      %d on %d node%s, over %s (%s%s)\n", run->comm->ranks, run->comm->nodes,
           run->comm->nodes > 1 ? "s" : "", machine->transport_name, machine->transport_reason,
           machine->cuda_aware_mpi ? "; CUDA-aware" : "");
    if (machine->gpu && run->meters.ranks_per_gpu > 1)
        printf("           without CUDA MPS, %d ranks take turns on one GPU, 4 to 60 times slower "
               "than one;\n"
               "           start one rank for each GPU, or else MPS: nvidia-cuda-mps-control -d\n",
               run->meters.ranks_per_gpu);
    printf("output     %s\n", run->directory.home.path);
    if (run->directory.replacing)
        printf("           its results stay until this run, in %s, has a checkpoint\n",
               run->directory.results.path);
    if (run->oldest_numerics < NUMERICS_VERSION)
        printf("numerics   %d, from a state of numerics %" PRId64
               ": the hash may be that of neither\n",
               NUMERICS_VERSION, run->oldest_numerics);
    putchar('\n');
    if (run->model.cosmological)
        printf("%10s %12s %10s %15s %15s %13s %15s\n", "step", "scale factor", "redshift",
               "kinetic", "potential", "Layzer-Irvine", "interactions/s");
    else if (run->model.interaction == INTERACTION_GRAVITY)
        printf("%10s %15s %10s %11s %11s %11s %11s %15s\n", "step", "energy", "2K/|W|",
               "dE/(K+|W|)", "|dP|", "|dL|", "force error", "interactions/s");
    else
        printf("%10s %15s %15s %15s %15s\n", "step", "temperature", "potential/N", "total/N",
               "pressure");
    fflush(stdout);
}

static void log_gravity(const Run *run, int64_t step, double interaction_rate) {
    const Observables *seen = &run->seen;
    if (run->model.cosmological) {
        printf("%10" PRId64 " %12.6g %10.4f %15.8g %15.8g %13.2e %15.3g\n", step,
               seen->scale_factor, seen->redshift, seen->kinetic, seen->potential,
               seen->energy_drift, interaction_rate);
        return;
    }
    printf("%10" PRId64 " %15.8g %10.4f %11.2e %11.2e %11.2e", step, seen->total,
           seen->virial_ratio, seen->energy_drift, seen->momentum_drift,
           seen->angular_momentum_drift);
    printf(isnan(seen->force_error.median) ? "           -" : " %11.2e", seen->force_error.median);
    printf(" %15.3g\n", interaction_rate);
}

void screen_log(Run *run, int64_t step) {
    bool gravity = run->model.interaction == INTERACTION_GRAVITY;
    double interactions =
        gravity ? comm_reduce_double(run->comm, REDUCE_SUM, run->interactions) : 0;
    if (run->comm->rank != 0)
        return;
    const Observables *seen = &run->seen;
    double count = (double)run->frame.total;
    clear_progress(&run->screen);
    if (gravity)
        log_gravity(run, step,
                    interactions > 0 ? interactions / timers_loop_seconds(&run->timers) : 0);
    else
        printf("%10" PRId64 " %15.8g %15.8g %15.8g %15.8g\n", step, seen->temperature,
               seen->potential / count, seen->total / count, seen->pressure);
    fflush(stdout);
}

void screen_progress(Run *run) {
    Screen *screen = &run->screen;
    double now = run->stopwatch.last_look;
    if (run->comm->rank != 0 || now - screen->last_progress < (screen->on_terminal ? 0.25 : 60))
        return;
    screen->last_progress = now;
    int64_t step = run->machine.engine->step;
    int64_t last = run->frame.parameters.steps;
    double pace = (now - screen->loop_started) / (double)(step - run->first_step);
    int64_t left = (int64_t)fmin(pace * (double)(last - step), 1e12);
    clear_progress(screen);
    char end[VALUE_SIZE];
    printf("step %" PRId64 " of %s", step, screen_name_end(&run->frame.parameters, end));
    if (last == INT64_MAX) /* its steps shorten as halos form, so nothing tells the time left */
        printf(", at a = %.4g", run->machine.engine->scale_factor);
    else
        printf(" (%.0f%%), %" PRId64 ":%02d:%02d left", floor(100 * (double)step / (double)last),
               left / 3600, (int)(left / 60 % 60), (int)(left % 60));
    putchar(screen->on_terminal ? '\r' : '\n');
    screen->progress_shown = screen->on_terminal;
    fflush(stdout);
}

static void print_costs(const Run *run, const Summary *summary) {
    const Spread *costs = summary->costs;
    if (run->comm->ranks > 1 && costs[COST_PAIRS].mean > 0)
        printf("imbalance  %.3f (the busiest rank's pairs over the mean)\n",
               costs[COST_PAIRS].max / costs[COST_PAIRS].mean);
    if (run->comm->ranks > 1 && summary->rate > 0)
        printf("efficiency load balance %.0f%%, communication %.0f%%; rank %d on %s computed "
               "longest\n",
               100 * summary->load_balance, 100 * summary->communication, summary->slowest_rank,
               run->meters.placements[summary->slowest_rank].host);
    printf("seconds   ");
    for (Phase phase = 0; phase < PHASE_COUNT; phase++)
        if (costs[phase].max > 0)
            printf(" %s %.3f", phase_name(phase), costs[phase].mean);
    printf("\nmemory     %.0f MB on the host", costs[COST_HOST_BYTES].max / 1e6);
    if (costs[COST_GPU_BYTES].max > 0)
        printf(" and %.0f MB on the GPU", costs[COST_GPU_BYTES].max / 1e6);
    printf(", for the largest rank\n");
    if (summary->joules > 0)
        printf("GPU energy %.4g J\n", summary->joules);
}

void screen_end(Run *run, const Summary *summary) {
    if (run->comm->rank != 0)
        return;
    clear_progress(&run->screen);
    printf("\n%s at step %" PRId64 "\n", summary->finished ? "finished" : "stopped",
           run->machine.engine->step);
    printf("hash       %016" PRIx64 " (numerics %d)\n", run->hash, NUMERICS_VERSION);
    if (summary->rate > 0)
        printf("rate       %.4g M particle-steps/s (%" PRId64 " steps in %.3g s)\n",
               summary->rate / 1e6, run->machine.engine->step - run->first_timed_step,
               summary->loop_seconds);
    if (summary->interaction_rate > 0)
        printf("           %.4g G interactions/s\n", summary->interaction_rate / 1e9);
    print_costs(run, summary);
    if (!summary->finished && !run->frame.parameters.resume)
        printf("To go on, repeat the command with --resume and -o %s\n", run->directory.home.path);
    checks_print(run, summary);
    fflush(stdout);
    if (*summary->failed_checks)
        fprintf(stderr, "nbody: %s\n", summary->failed_checks);
}
