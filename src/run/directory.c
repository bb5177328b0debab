#include "run/directory.h"

#include "base/clock.h"
#include "base/failure.h"
#include "base/memory.h"
#include "io/h5md/h5md.h"
#include "io/save.h"
#include "io/text/json_lookup.h"
#include "physics/digest.h"
#include "run/resume.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

static bool is_keeper(const RunDirectory *directory) {
    return directory->comm->rank == 0;
}

static void open_and_lock(RunDirectory *directory, const char *path) {
    const Comm *comm = directory->comm;
    Problem problem = {0};
    if (is_keeper(directory) && !directory_open(&directory->home, NULL, path))
        problem_set(&problem, "cannot write in %s: %s; " DISK_REMEDY ", or choose another -o", path,
                    strerror(errno));
    else if (is_keeper(directory))
        lock_take(&directory->lock, comm, &directory->home, &problem);
    bool refused = comm_reduce_integer(comm, REDUCE_MAX, directory->lock.is_anothers);
    fail_on_problem(comm, &problem, refused ? STATUS_BAD_INPUT : STATUS_FAILED);
    directory_open_on_all_ranks(comm, &directory->home);
    directory->results = directory->home;
    directory->is_open = true;
}

static void refuse_inputs_among_results(const RunDirectory *directory, const char *input,
                                        const Parameters *parameters) {
    const char *const inputs[][3] = {
        {"input", input ? input : "", "give the first input with --resume"},
        {"potential", parameters->potential, "move it"},
        {"baseline", parameters->baseline, "copy it elsewhere"}};
    Problem problem = {0};
    for (size_t k = 0; k < sizeof inputs / sizeof inputs[0] && is_keeper(directory); k++)
        if (*inputs[k][1] && results_include(&directory->home, inputs[k][1], &problem))
            problem_set(&problem,
                        "the %s %s is one of the results in %s, which this run would replace; %s, "
                        "or choose another -o",
                        inputs[k][0], inputs[k][1], directory->home.path, inputs[k][2]);
    fail_on_problem(directory->comm, &problem, STATUS_BAD_INPUT);
}

/* Reads the claim, and returns the kinds of result that are there. */
static int listing(RunDirectory *directory) {
    Problem problem = {0};
    int kinds = 0;
    if (is_keeper(directory)) {
        directory->claim = claim_read(&directory->lock);
        results_replace(&directory->lock, &directory->claim, &problem);
        kinds = results_find(&directory->home, &problem);
    }
    fail_on_problem(directory->comm, &problem, STATUS_FAILED);
    comm_broadcast(directory->comm, 0, &directory->claim, sizeof directory->claim);
    comm_broadcast(directory->comm, 0, &kinds, sizeof kinds);
    return kinds;
}

static void refuse_results(const RunDirectory *directory) {
    fail(directory->comm, STATUS_BAD_INPUT,
         "%s already holds results; continue them with --resume, " ALTERNATIVES,
         directory->home.path);
}

/* A run that ends with a hash has saved its last step, unless it was told not to. */
static bool has_had_checkpoint(const RunDirectory *directory) {
    const char *report = directory->earlier_report;
    return directory->claim.progress == HAS_HAD_CHECKPOINT ||
           (json_scalar(json_member(report, "hash"), (char[VALUE_SIZE]){0}, VALUE_SIZE) &&
            json_is(json_member(json_member(report, "parameters"), "no_checkpoint"), "false"));
}

/* A run that was killed before its first checkpoint has only to start again. */
static void require_unsaved_start(const RunDirectory *directory) {
    const char *path = directory->home.path;
    fail_if_any(
        directory->comm, has_had_checkpoint(directory), STATUS_BAD_INPUT,
        "%s has lost its checkpoints, which were deleted or moved; restore one, " ALTERNATIVES,
        path);
    if (directory->claim.run != directory->identity)
        fail(directory->comm, STATUS_BAD_INPUT,
             "%s holds results of another input or other physics; " ALTERNATIVES, path);
}

static bool output_exists(const Comm *comm, const Parameters *parameters) {
    return comm_reduce_integer(comm, REDUCE_MAX,
                               comm->rank == 0 && access(parameters->output, F_OK) == 0);
}

void directory_inspect(RunDirectory *directory, const Comm *comm, const char *input,
                       const Parameters *options, Frame *frame) {
    const Parameters *parameters = &frame->parameters;
    uint64_t identity = digest_word(frame->origin, parameters_digest(parameters, SHAPES_BITS));
    *directory = (RunDirectory){.comm = comm, .identity = identity};
    if (!output_exists(comm, parameters))
        return;
    open_and_lock(directory, parameters->output);
    refuse_inputs_among_results(directory, input, parameters);
    int kinds = listing(directory) & RESULTS;
    const Claim *claim = &directory->claim;
    bool was_replacing = claim->replacing_run == identity && claim->run != identity;
    directory->replacing =
        kinds && (parameters->overwrite || (parameters->resume && was_replacing));
    if (!kinds || directory->replacing)
        return;
    if (!parameters->resume)
        refuse_results(directory);
    if (is_keeper(directory))
        directory->earlier_report = json_load(comm, directory->home.descriptor, REPORT_NAME);
    directory->resumed = kinds & CHECKPOINTS;
    if (directory->resumed)
        directory->checkpoint_valid = resume_newest(comm, &directory->home, options, frame);
    else
        require_unsaved_start(directory);
}

static bool make_with_parents(char *path) {
    for (char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        bool present = mkdir(path, 0777) == 0 || errno == EEXIST;
        *slash = '/';
        if (!present)
            return false;
    }
    return mkdir(path, 0777) == 0 || errno == EEXIST;
}

/* mkdir is atomic, so concurrent runs never take the same number. */
static bool make_first_free(const char *stem, char path[PATH_MAX]) {
    snprintf(path, PATH_MAX, "%s.out", stem);
    for (int64_t number = 2; mkdir(path, 0777) != 0; number++) {
        if (errno != EEXIST)
            return false;
        snprintf(path, PATH_MAX, "%s.out.%" PRId64, stem, number);
    }
    return true;
}

static void create(RunDirectory *directory, const char *output, const char *stem) {
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s", output);
    bool failed =
        is_keeper(directory) && !(*output ? make_with_parents(path) : make_first_free(stem, path));
    fail_if_any(directory->comm, failed, STATUS_FAILED,
                "cannot make the directory %s: %s; " DISK_REMEDY ", or choose another with -o",
                path, strerror(errno));
    open_and_lock(directory, path);
}

/* A job script dates its own stop file 1970. One that is left is from a job that was killed. */
static void remove_stale_stop_file(const Directory *home, Problem *problem) {
    struct stat status;
    if (fstatat(home->descriptor, STOP_NAME, &status, 0) == 0 && status.st_mtime == 0)
        file_remove(home, STOP_NAME, problem);
}

/* A report that stayed while the run moved on would tell of a state that is gone. */
static void clear_the_way(RunDirectory *directory, bool moves_on, Problem *problem) {
    const Directory *home = &directory->home;
    int outdated = directory->claim.progress == LOGS_ARE_ANOTHERS ? LOGS : 0;
    outdated |= moves_on ? REPORT : 0;
    results_remove(home, UNFINISHED | (directory->replacing ? 0 : outdated), problem);
    results_discard_replacement(home, problem);
    remove_stale_stop_file(home, problem);
    if (directory->replacing && mkdirat(home->descriptor, REPLACEMENT_NAME, 0777) != 0 &&
        errno != EEXIST)
        file_blame(home, REPLACEMENT_NAME, strerror(errno), problem);
}

static void set_claim(RunDirectory *directory, Claim claim, Problem *problem) {
    directory->claim = claim;
    if (is_keeper(directory) && !problem->found)
        claim_write(&directory->lock, claim, problem);
    fail_on_problem(directory->comm, problem, STATUS_FAILED);
}

void directory_take(RunDirectory *directory, const Frame *frame, const char *stem) {
    if (!directory->is_open) {
        create(directory, frame->parameters.output, stem);
        /* Another run may have come and gone while this one was setting up. */
        if (listing(directory) & RESULTS)
            refuse_results(directory);
    }
    directory_confirm(directory);
    Problem problem = {0};
    if (is_keeper(directory))
        clear_the_way(directory, !frame_is_at_end(frame), &problem);
    Claim claim = {directory->identity, directory->resumed ? HAS_HAD_CHECKPOINT : NO_CHECKPOINT_YET,
                   0};
    if (directory->replacing)
        claim = (Claim){directory->claim.run, directory->claim.progress, directory->identity};
    set_claim(directory, claim, &problem);
    if (directory->replacing &&
        !directory_open(&directory->results, &directory->home, REPLACEMENT_NAME))
        file_blame(&directory->home, REPLACEMENT_NAME, strerror(errno), &problem);
    fail_on_problem(directory->comm, &problem, STATUS_FAILED);
}

void directory_take_for_report(RunDirectory *directory, const Comm *comm,
                               const Parameters *parameters, const char *stem) {
    *directory = (RunDirectory){.comm = comm};
    create(directory, parameters->output, stem);
    int kinds = listing(directory);
    bool is_a_runs = kinds & (CHECKPOINTS | LOGS);
    if (!is_a_runs && (!kinds || parameters->overwrite))
        return;
    directory_abandon(directory);
    fail(comm, STATUS_BAD_INPUT, "%s already holds results%s", directory->home.path,
         is_a_runs ? " of a run; choose another -o" : "; " ALTERNATIVES);
}

bool directory_is_held(RunDirectory *directory, Problem *problem) {
    Lock *lock = &directory->lock;
    if (lock_confirm(lock, problem)) {
        Claim found = claim_read(lock);
        if (found.run == 0 && found.replacing_run == 0) /* run.lock was deleted */
            return claim_write(lock, directory->claim, problem);
        if (found.run == directory->claim.run &&
            found.replacing_run == directory->claim.replacing_run)
            return true;
    } else if (!lock->is_anothers) {
        return false;
    }
    directory->lost = true;
    *problem = (Problem){0};
    return problem_set(problem,
                       "another run has taken %s, whose lock was deleted or had lapsed; this one "
                       "writes no more there",
                       directory->home.path);
}

void directory_confirm(RunDirectory *directory) {
    Problem problem = {0};
    if (is_keeper(directory))
        directory_is_held(directory, &problem);
    fail_on_problem(directory->comm, &problem, STATUS_FAILED);
}

static void replace_results(RunDirectory *directory) {
    Problem problem = {0};
    Claim *claim = &directory->claim;
    set_claim(directory, (Claim){claim->run, REMOVING_OLD_RESULTS, directory->identity}, &problem);
    directory_close(&directory->results);
    directory->results = directory->home;
    directory->replacing = false;
    if (is_keeper(directory))
        results_replace(&directory->lock, claim, &problem);
    fail_on_problem(directory->comm, &problem, STATUS_FAILED);
    comm_broadcast(directory->comm, 0, claim, sizeof *claim);
}

static void count_checkpoint(RunDirectory *directory, double seconds) {
    struct stat file;
    directory->saved.count++;
    directory->saved.seconds += seconds;
    if (is_keeper(directory))
        directory->saved.bytes +=
            fstatat(directory->results.descriptor, CHECKPOINT_NAME, &file, 0) == 0
                ? (double)file.st_size
                : NAN;
}

void directory_save_checkpoint(RunDirectory *directory, Frame *frame) {
    Save save = {.frame = frame,
                 .layout = h5md_lay_out,
                 .directory = &directory->results,
                 .name = CHECKPOINT_NAME,
                 .previous = directory->checkpoint_valid ? PREVIOUS_NAME : NULL};
    double since = clock_seconds();
    save_now(directory->comm, &save);
    fail_on_problem(directory->comm, &save.problem, STATUS_FAILED);
    count_checkpoint(directory, clock_seconds() - since);
    directory->checkpoint_valid = true;
    if (directory->replacing)
        replace_results(directory);
    else if (directory->claim.progress != HAS_HAD_CHECKPOINT)
        set_claim(directory, (Claim){directory->identity, HAS_HAD_CHECKPOINT, 0}, &save.problem);
}

void directory_finish(RunDirectory *directory, bool obeyed_stop_file) {
    if (directory->replacing)
        replace_results(directory);
    Problem problem = {0};
    if (obeyed_stop_file && is_keeper(directory))
        file_remove(&directory->home, STOP_NAME, &problem);
    fail_on_problem(directory->comm, &problem, STATUS_FAILED);
}

void directory_abandon(const RunDirectory *directory) {
    lock_abandon(&directory->lock);
}

void directory_release(RunDirectory *directory) {
    lock_release(&directory->lock);
    directory_close(&directory->home);
    free(directory->earlier_report);
}
