#include "run/results.h"

#include "io/text/logs.h"
#include "io/trajectory.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <unistd.h>

static int kind_of_file(const char *name) {
    static const struct {
        const char *pattern;
        int kind;
    } kinds[] = {{"@(" CHECKPOINT_NAME "|" PREVIOUS_NAME ")", CHECKPOINTS},
                 {"@(" THERMO_NAME "|" WALLTIME_NAME "|" TRAJECTORY_FILES ")", LOGS},
                 {"@(" REPORT_NAME "|" RANKS_NAME ")", REPORT},
                 {JUNIT_NAME, JUNIT},
                 {"@(" CHECKPOINT_NAME "|" REPORT_NAME "|" RANKS_NAME "|" TRAJECTORY_FILES
                  "|probe.+([0-9a-f]))" UNFINISHED_SUFFIX,
                  UNFINISHED},
                 {"@(" STOP_NAME "|" LOCK_NAME "|" OWNER_NAME ")", CONTROLS}};
    for (size_t k = 0; k < sizeof kinds / sizeof kinds[0]; k++)
        if (fnmatch(kinds[k].pattern, name, FNM_EXTMATCH) == 0)
            return kinds[k].kind;
    return 0;
}

typedef bool Visitor(const Directory *directory, const char *name, const void *context,
                     Problem *problem);

/* Returns the kinds of those files, among `kinds`, for which the visitor gives true. */
static int visit(const Directory *directory, int kinds, Visitor *visitor, const void *context,
                 Problem *problem) {
    struct dirent **entries = NULL;
    int count = scandirat(directory->descriptor, ".", &entries, NULL, NULL);
    if (count < 0)
        problem_set(problem, "cannot list %s: %s", directory->path, strerror(errno));
    int found = 0;
    for (int k = 0; k < count; k++) {
        const char *name = entries[k]->d_name;
        int kind = kind_of_file(name) & kinds;
        if (kind && !problem->found && (!visitor || visitor(directory, name, context, problem)))
            found |= kind;
        free(entries[k]);
    }
    free((void *)entries);
    return found;
}

int results_find(const Directory *directory, Problem *problem) {
    return visit(directory, RESULTS | JUNIT, NULL, NULL, problem);
}

static bool is_at(const Directory *directory, const char *name, const void *path,
                  Problem *problem) {
    (void)problem;
    return file_is_at(directory, name, path);
}

bool results_include(const Directory *directory, const char *path, Problem *problem) {
    bool found = visit(directory, ~JUNIT, is_at, path, problem);
    Directory replacement;
    if (!directory_open(&replacement, directory, REPLACEMENT_NAME))
        return found;
    found |= visit(&replacement, ~JUNIT, is_at, path, problem) != 0;
    directory_close(&replacement);
    return found;
}

static bool remove_one(const Directory *directory, const char *name, const void *context,
                       Problem *problem) {
    (void)context;
    return file_remove(directory, name, problem);
}

void results_remove(const Directory *directory, int kinds, Problem *problem) {
    visit(directory, kinds, remove_one, NULL, problem);
}

Claim claim_read(const Lock *lock) {
    char text[NAME_SIZE] = "";
    Claim claim = {0};
    char *rest = text;
    if (pread(lock->file, text, sizeof text - 1, 0) > 0) {
        claim.run = strtoull(rest, &rest, 16);
        claim.progress = (Progress)strtol(rest, &rest, 10);
        claim.replacing_run = strtoull(rest, &rest, 16);
    }
    return claim;
}

bool claim_write(const Lock *lock, Claim claim, Problem *problem) {
    char text[NAME_SIZE];
    int length = snprintf(text, sizeof text, "%016" PRIx64 " %d\n%016" PRIx64 "\n", claim.run,
                          (int)claim.progress, claim.replacing_run);
    return (file_write_at(lock->file, text, (size_t)length, 0) && file_sync(lock->file)) ||
           file_blame(lock->directory, LOCK_NAME, strerror(errno), problem);
}

static bool move_up(const Directory *replacement, const char *name, const void *context,
                    Problem *problem) {
    const Directory *directory = context;
    return renameat(replacement->descriptor, name, directory->descriptor, name) == 0 ||
           file_blame(directory, name, strerror(errno), problem);
}

static void move_results(const Lock *lock, Claim *claim, Problem *problem) {
    const Directory *directory = lock->directory;
    Directory replacement;
    if (!directory_open(&replacement, directory, REPLACEMENT_NAME)) {
        if (errno != ENOENT)
            problem_set(problem, "cannot list %s: %s", replacement.path, strerror(errno));
        return;
    }
    if (claim->progress == REMOVING_OLD_RESULTS)
        results_remove(directory, RESULTS, problem);
    claim->progress = MOVING_NEW_RESULTS;
    if (!problem->found && claim_write(lock, *claim, problem))
        visit(&replacement, RESULTS, move_up, directory, problem);
    directory_close(&replacement);
    if (!file_sync(directory->descriptor))
        file_blame(directory, CHECKPOINT_NAME, strerror(errno), problem);
}

void results_replace(const Lock *lock, Claim *claim, Problem *problem) {
    if (claim->progress < REMOVING_OLD_RESULTS)
        return;
    move_results(lock, claim, problem);
    if (problem->found)
        return;
    results_discard_replacement(lock->directory, problem);
    bool saved = file_exists(lock->directory, CHECKPOINT_NAME);
    *claim = (Claim){claim->replacing_run, saved ? HAS_HAD_CHECKPOINT : NO_CHECKPOINT_YET, 0};
    claim_write(lock, *claim, problem);
}

void results_discard_replacement(const Directory *directory, Problem *problem) {
    Directory replacement;
    if (!directory_open(&replacement, directory, REPLACEMENT_NAME))
        return;
    results_remove(&replacement, RESULTS | UNFINISHED, problem);
    directory_close(&replacement);
    /* It stays if it holds a file of the user's. */
    unlinkat(directory->descriptor, REPLACEMENT_NAME, AT_REMOVEDIR);
}
