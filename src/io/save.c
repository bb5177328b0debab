#include "io/save.h"

#include "base/memory.h"
#include "comm/failure.h"
#include "domain/redistribute.h"
#include "io/lustre.h"
#include "physics/digest.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

static const char *unfinished_name(const Save *save, char buffer[NAME_SIZE]) {
    snprintf(buffer, NAME_SIZE, "%s" UNFINISHED_SUFFIX, save->name);
    return save->unfinished ? save->unfinished : buffer;
}

static void lay_out(const Job *job, Save *save, const char *unfinished) {
    const Frame *frame = save->frame;
    char path[PATH_MAX];
    file_path_by_descriptor(save->directory, unfinished, path);
    if (job->rank == 0)
        lustre_stripe_new_file(save->directory, unfinished,
                               (double)frame->total * sizeof(Particle));
    uint64_t checksum = frame_checksum_of(frame, job_sum_digests(job, save->digest));
    Problem cause = {0};
    save->layout(job, path, frame, checksum, &save->blocks, &cause);
    blocks_locate(job, path, &save->blocks, &cause);
    if (!job_agree(job, &cause))
        file_blame(save->directory, save->name, cause.message, &save->problem);
}

/* Unless writes are synchronous, an NFS client may send whole pages, and so wipe out the rows of
 * another host. Opening the directory makes it forget the last file that had this name. */
static int open_for_rows(const Job *job, const Directory *directory, const char *name) {
    Directory afresh;
    if (directory_open(&afresh, directory, "."))
        directory_close(&afresh);
    int synchronous = job->node_ranks < job->ranks ? O_DSYNC : 0;
    return openat(directory->descriptor, name, O_WRONLY | O_CLOEXEC | synchronous);
}

static void write_rows(const Job *job, Save *save, const char *unfinished) {
    int descriptor = open_for_rows(job, save->directory, unfinished);
    if (descriptor < 0 || !blocks_write(job, descriptor, &save->blocks, &save->frame->particles) ||
        !file_sync(descriptor))
        file_blame(save->directory, save->name, strerror(errno), &save->problem);
    if (descriptor >= 0 && close(descriptor) != 0)
        file_blame(save->directory, save->name, strerror(errno), &save->problem);
}

static void rename_file(Save *save, const char *unfinished) {
    const Directory *directory = save->directory;
    if (save->previous && file_exists(directory, save->name) &&
        !file_replace(directory, save->name, save->previous, &save->problem))
        return;
    (save->only_if_absent ? file_add : file_replace)(directory, unfinished, save->name,
                                                     &save->problem);
}

bool save_begin_stage(const Job *job, Save *save) {
    char buffer[NAME_SIZE];
    const char *unfinished = unfinished_name(save, buffer);
    save->stage = job_agree(job, &save->problem) ? save->stage + 1 : SAVE_OVER;
    if (save->stage == SAVE_ORDER)
        particles_share_by_id(job, &save->frame->particles);
    if (save->stage == SAVE_WRITE)
        lay_out(job, save, unfinished);
    if (save->stage != SAVE_OVER)
        return true;
    free(save->blocks.picks);
    if (save->problem.found && job->rank == 0)
        file_remove(save->directory, unfinished, &save->problem);
    return false;
}

void save_do_stage(const Job *job, Save *save) {
    char buffer[NAME_SIZE];
    const char *unfinished = unfinished_name(save, buffer);
    if (save->stage == SAVE_DIGEST && save->frame->sealed)
        save->digest = digest_everything(&save->frame->particles);
    if (save->stage <= SAVE_ORDER)
        particles_sort_locally(job, &save->frame->particles);
    if (save->stage == SAVE_WRITE && !save->problem.found)
        write_rows(job, save, unfinished);
    if (save->stage == SAVE_RENAME && job->rank == 0)
        rename_file(save, unfinished);
}

bool save_now(const Job *job, Save *save) {
    while (save_begin_stage(job, save))
        save_do_stage(job, save);
    return !save->problem.found;
}

char *unique_name(const Job *job, const char *stem) {
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    uint64_t token = digest_word(digest_text((uint64_t)getpid(), job->host), (uint64_t)now.tv_nsec);
    job_broadcast(job, 0, &token, sizeof token);
    return memory_format(job, "%.200s.%016" PRIx64 UNFINISHED_SUFFIX, stem, token);
}

static bool can_open(const Directory *directory, const char *name, int flags) {
    int descriptor = openat(directory->descriptor, name, flags | O_WRONLY | O_CLOEXEC, 0666);
    return descriptor >= 0 && close(descriptor) == 0;
}

/* Hosts number their files differently, so only a new file shows that a directory is the same. */
void directory_open_on_all_ranks(const Job *job, Directory *directory) {
    if (job->ranks == 1)
        return;
    char *probe = unique_name(job, "probe");
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s", directory->path);
    job_broadcast(job, 0, path, sizeof path);
    bool failed = job->rank == 0 && !can_open(directory, probe, O_CREAT);
    fail_if_any(job, failed, STATUS_FAILED, "cannot write in %s: %s; " DISK_REMEDY, path,
                strerror(errno));
    Problem problem = {0};
    if (job->rank > 0 && !(directory_open(directory, NULL, path) && can_open(directory, probe, 0)))
        problem_set(&problem,
                    "rank %d on %s cannot write in the directory %s that rank 0 has: %s; choose "
                    "an -o that all ranks share, by its full path",
                    job->rank, job->host, path,
                    errno == ENOENT ? "it does not see it" : strerror(errno));
    job_agree(job, &problem);
    if (job->rank == 0)
        file_remove(directory, probe, &problem);
    fail_on_problem(job, &problem, STATUS_BAD_INPUT);
    free(probe);
}
