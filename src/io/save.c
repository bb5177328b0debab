#include "io/save.h"

#include "base/failure.h"
#include "base/memory.h"
#include "io/hdf5/lustre.h"
#include "physics/digest.h"
#include "system/particles.h"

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

static void lay_out(const Comm *comm, Save *save, const char *unfinished) {
    const Frame *frame = save->frame;
    char path[PATH_MAX];
    file_path_by_descriptor(save->directory, unfinished, path);
    if (comm->rank == 0)
        lustre_stripe_new_file(save->directory, unfinished,
                               (double)frame->total * sizeof(Particle));
    uint64_t checksum = frame_checksum_of(frame, comm_sum_digests(comm, save->digest));
    Problem cause = {0};
    save->layout(comm, path, frame, checksum, &save->blocks, &cause);
    blocks_locate(comm, path, &save->blocks, &cause);
    if (!comm_agree(comm, &cause))
        file_blame(save->directory, save->name, cause.message, &save->problem);
}

/* Unless writes are synchronous, an NFS client may send whole pages, and so wipe out the rows of
 * another host. Opening the directory makes it forget the last file that had this name. */
static int open_for_rows(const Comm *comm, const Directory *directory, const char *name) {
    Directory afresh;
    if (directory_open(&afresh, directory, "."))
        directory_close(&afresh);
    int synchronous = comm->node_ranks < comm->ranks ? O_DSYNC : 0;
    return openat(directory->descriptor, name, O_WRONLY | O_CLOEXEC | synchronous);
}

static void write_rows(const Comm *comm, Save *save, const char *unfinished) {
    int descriptor = open_for_rows(comm, save->directory, unfinished);
    if (descriptor < 0 || !blocks_write(comm, descriptor, &save->blocks, &save->frame->particles) ||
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

bool save_begin_stage(const Comm *comm, Save *save) {
    char buffer[NAME_SIZE];
    const char *unfinished = unfinished_name(save, buffer);
    save->stage = comm_agree(comm, &save->problem) ? save->stage + 1 : SAVE_OVER;
    if (save->stage == SAVE_ORDER)
        particles_share_by_id(comm, &save->frame->particles);
    if (save->stage == SAVE_WRITE)
        lay_out(comm, save, unfinished);
    if (save->stage != SAVE_OVER)
        return true;
    free(save->blocks.picks);
    if (save->problem.found && comm->rank == 0)
        file_remove(save->directory, unfinished, &save->problem);
    return false;
}

void save_do_stage(const Comm *comm, Save *save) {
    char buffer[NAME_SIZE];
    const char *unfinished = unfinished_name(save, buffer);
    if (save->stage == SAVE_DIGEST && save->frame->checksummed)
        save->digest = fields_digest(&save->frame->particles, 0);
    if (save->stage <= SAVE_ORDER)
        particles_sort_locally(comm, &save->frame->particles);
    if (save->stage == SAVE_WRITE && !save->problem.found)
        write_rows(comm, save, unfinished);
    if (save->stage == SAVE_RENAME && comm->rank == 0)
        rename_file(save, unfinished);
}

bool save_now(const Comm *comm, Save *save) {
    while (save_begin_stage(comm, save))
        save_do_stage(comm, save);
    return !save->problem.found;
}

char *unique_name(const Comm *comm, const char *stem) {
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    uint64_t token =
        digest_word(digest_text((uint64_t)getpid(), comm->host), (uint64_t)now.tv_nsec);
    comm_broadcast(comm, 0, &token, sizeof token);
    return memory_format(comm, "%.200s.%016" PRIx64 UNFINISHED_SUFFIX, stem, token);
}

static bool can_open(const Directory *directory, const char *name, int flags) {
    int descriptor = openat(directory->descriptor, name, flags | O_WRONLY | O_CLOEXEC, 0666);
    return descriptor >= 0 && close(descriptor) == 0;
}

/* Hosts number their files differently, so only a new file shows that a directory is the same. */
void directory_open_on_all_ranks(const Comm *comm, Directory *directory) {
    if (comm->ranks == 1)
        return;
    char *probe = unique_name(comm, "probe");
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s", directory->path);
    comm_broadcast(comm, 0, path, sizeof path);
    bool failed = comm->rank == 0 && !can_open(directory, probe, O_CREAT);
    fail_if_any(comm, failed, STATUS_FAILED, "cannot write in %s: %s; " DISK_REMEDY, path,
                strerror(errno));
    Problem problem = {0};
    if (comm->rank > 0 && !(directory_open(directory, NULL, path) && can_open(directory, probe, 0)))
        problem_set(&problem,
                    "rank %d on %s cannot write in the directory %s that rank 0 has: %s; choose "
                    "an -o that all ranks share, by its full path",
                    comm->rank, comm->host, path,
                    errno == ENOENT ? "it does not see it" : strerror(errno));
    comm_agree(comm, &problem);
    if (comm->rank == 0)
        file_remove(directory, probe, &problem);
    fail_on_problem(comm, &problem, STATUS_BAD_INPUT);
    free(probe);
}
