#include "io/same_file.h"

#include "physics/digest.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#define REMEDY "put it on a file system that all hosts share"

/* Opening makes NFS look again, where stat() alone may answer from a cache. */
int file_open_identified(const char *path, FileIdentity *identity) {
    struct stat status = {0};
    int descriptor = open(path, O_RDONLY | O_NONBLOCK);
    *identity = (FileIdentity){0};
    if (descriptor >= 0 && fstat(descriptor, &status) == 0)
        *identity = (FileIdentity){status.st_size, (int64_t)status.st_ino, status.st_mtim.tv_sec,
                                   status.st_mtim.tv_nsec};
    return descriptor;
}

bool file_identify(const char *path, FileIdentity *identity) {
    int descriptor = file_open_identified(path, identity);
    return descriptor >= 0 && close(descriptor) == 0;
}

bool file_identities_match(const FileIdentity *a, const FileIdentity *b) {
    return memcmp(a, b, sizeof *a) == 0;
}

/* Of as much as can be read. */
static uint64_t digest_file(const char *path) {
    uint64_t digest = 0;
    uint64_t words[BUFSIZ] = {0};
    FILE *stream = fopen(path, "rb");
    if (!stream)
        return digest;
    while (!feof(stream) && !ferror(stream)) {
        size_t bytes = fread(words, 1, sizeof words, stream);
        for (size_t k = 0; k * sizeof *words < bytes; k++)
            digest = digest_word(digest, words[k]);
    }
    fclose(stream);
    return digest;
}

/* On a shared file system the identities match, so only copies are read through. */
bool file_is_same_for_ranks(const Comm *comm, const char *path, bool reads, Problem *problem) {
    struct {
        FileIdentity identity;
        char host[NAME_SIZE];
    } first = {0};
    reads |= comm->rank == 0;
    if (reads && !file_identify(path, &first.identity))
        problem_set(problem, "rank %d on host %s cannot open %s (%s); " REMEDY, comm->rank,
                    comm->host, path, strerror(errno));
    if (!comm_agree(comm, problem))
        return false;
    FileIdentity mine = first.identity;
    memcpy(first.host, comm->host, sizeof first.host);
    comm_broadcast(comm, 0, &first, sizeof first);

    bool differs = reads && mine.size != first.identity.size;
    bool copy = reads && !file_identities_match(&mine, &first.identity);
    if (comm_reduce_integer(comm, REDUCE_MAX, copy + differs) == 1) {
        uint64_t digest = copy || comm->rank == 0 ? digest_file(path) : 0;
        uint64_t expected = digest;
        comm_broadcast(comm, 0, &expected, sizeof expected);
        differs = copy && digest != expected;
    }
    if (differs)
        problem_set(problem,
                    "rank %d on host %s finds other content in %s than rank 0 on host %s; " REMEDY
                    ", and wait for its writer to end",
                    comm->rank, comm->host, path, first.host);
    return comm_agree(comm, problem);
}
