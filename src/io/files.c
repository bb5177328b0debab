#include "io/files.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

bool directory_open(Directory *directory, const Directory *parent, const char *path) {
    snprintf(directory->path, sizeof directory->path, "%.3800s%s%s", parent ? parent->path : "",
             parent ? "/" : "", path);
    directory->descriptor =
        openat(parent ? parent->descriptor : AT_FDCWD, path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    return directory->descriptor >= 0;
}

void directory_close(Directory *directory) {
    close(directory->descriptor);
    directory->descriptor = -1;
}

void path_split(const char *path, char parent[PATH_MAX], char name[PATH_MAX]) {
    char whole[PATH_MAX];
    if (!realpath(path, whole))
        snprintf(whole, sizeof whole, "%s", path);
    const char *slash = strrchr(whole, '/');
    snprintf(name, PATH_MAX, "%s", slash ? slash + 1 : whole);
    snprintf(parent, PATH_MAX, "%.*s", slash && slash > whole ? (int)(slash - whole) : 1,
             slash ? whole : ".");
}

void file_path_by_descriptor(const Directory *directory, const char *name, char path[PATH_MAX]) {
    snprintf(path, PATH_MAX, "/proc/self/fd/%d/%s", directory->descriptor, name);
}

bool file_exists(const Directory *directory, const char *name) {
    return faccessat(directory->descriptor, name, F_OK, 0) == 0;
}

static bool leads_to(const Directory *directory, const char *name, const struct stat *file) {
    struct stat named;
    return fstatat(directory->descriptor, name, &named, 0) == 0 && named.st_dev == file->st_dev &&
           named.st_ino == file->st_ino;
}

bool file_is_at(const Directory *directory, const char *name, const char *path) {
    struct stat file;
    return stat(path, &file) == 0 && leads_to(directory, name, &file);
}

bool file_is_open_as(const Directory *directory, const char *name, int descriptor) {
    struct stat file;
    return fstat(descriptor, &file) == 0 && leads_to(directory, name, &file);
}

bool file_blame(const Directory *directory, const char *name, const char *cause, Problem *problem) {
    struct stat status;
    if (fstat(directory->descriptor, &status) == 0 && status.st_nlink == 0)
        return problem_set(problem, "%s was deleted while this run was writing to it; start again",
                           directory->path);
    return problem_set(problem, "%s/%s was not written: %s; " DISK_REMEDY, directory->path, name,
                       cause);
}

static bool is_unsupported(int error) {
    return error == EOPNOTSUPP || error == ENOSYS || error == EINVAL;
}

bool file_sync(int descriptor) {
    return fsync(descriptor) == 0 || is_unsupported(errno);
}

bool file_write_at(int descriptor, const void *data, size_t bytes, int64_t offset) {
    for (size_t done = 0; done < bytes;) {
        errno = ENOSPC; /* which a write of nothing does not set */
        ssize_t written =
            pwrite(descriptor, (const char *)data + done, bytes - done, offset + (int64_t)done);
        if (written <= 0)
            return false;
        done += (size_t)written;
    }
    return true;
}

bool file_replace(const Directory *directory, const char *from, const char *to, Problem *problem) {
    int at = directory->descriptor;
    return (renameat(at, from, at, to) == 0 && file_sync(at)) ||
           file_blame(directory, to, strerror(errno), problem);
}

bool file_add(const Directory *directory, const char *from, const char *to, Problem *problem) {
    int at = directory->descriptor;
    /* NFS lacks the first way, and FAT the second. */
    bool added =
        renameat2(at, from, at, to, RENAME_NOREPLACE) == 0 ||
        (is_unsupported(errno) && linkat(at, from, at, to, 0) == 0 && unlinkat(at, from, 0) == 0);
    return (added && file_sync(at)) || file_blame(directory, to, strerror(errno), problem);
}

bool file_remove(const Directory *directory, const char *name, Problem *problem) {
    return unlinkat(directory->descriptor, name, 0) == 0 || errno == ENOENT ||
           problem_set(problem, "cannot remove %s/%s: %s", directory->path, name, strerror(errno));
}

/* Returns the number of an error, or 0. */
static int write_and_close(int descriptor, TextWriter *write, const void *context) {
    FILE *stream = fdopen(descriptor, "w");
    if (!stream) {
        close(descriptor);
        return ENOMEM;
    }
    write(stream, context);
    int error = fflush(stream) == 0 && !ferror(stream) && file_sync(descriptor) ? 0 : errno;
    return fclose(stream) == 0 || error ? error : errno;
}

bool file_write_text(const Directory *directory, const char *name, TextWriter *write,
                     const void *context, Problem *problem) {
    char unfinished[PATH_MAX];
    snprintf(unfinished, sizeof unfinished, "%s" UNFINISHED_SUFFIX, name);
    int descriptor =
        openat(directory->descriptor, unfinished, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
    int error = descriptor < 0 ? errno : write_and_close(descriptor, write, context);
    if (error == 0 && file_replace(directory, unfinished, name, problem))
        return true;
    file_blame(directory, name, strerror(error), problem);
    file_remove(directory, unfinished, problem);
    return false;
}
