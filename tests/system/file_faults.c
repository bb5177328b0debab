/* Preloaded into nbody to make a chosen file operation go wrong.
 *
 * FAULT_PATH     only paths that contain this count
 * FAULT_COUNTER  a file that gains a byte for each such operation
 * FAULT_AT       the fault strikes once that file is this long
 * FAULT_KIND     kill, crash, freeze, hang, suspend (once), or the number of an error
 * FAULT_RANK     if set, the only rank whose operations count
 *
 * Locks count only if FAULT_LOCKS is set, reads only if FAULT_READS is, and then nothing else does.
 * Removals count only towards a kill.
 */
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

/* As the counter file shows them. */
typedef enum Operation {
    WRITE = 'w',
    READ = 'r',
    LOCK = 'l',
    REMOVAL = 'x',
    OTHER = '.'
} Operation;

static const char *setting(const char *name) {
    const char *value = getenv(name);
    return value ? value : "";
}

static long count_operation(Operation operation) {
    int counter = open(setting("FAULT_COUNTER"), O_WRONLY | O_CREAT | O_APPEND, 0600);
    if (counter < 0 || syscall(SYS_write, counter, &(char){(char)operation}, 1) != 1)
        abort();
    long count = lseek(counter, 0, SEEK_CUR);
    close(counter);
    return count;
}

static bool is_kind(const char *kind) {
    return strcmp(setting("FAULT_KIND"), kind) == 0;
}

static bool counts(Operation operation) {
    if (*setting("FAULT_LOCKS") || *setting("FAULT_READS"))
        return operation == (*setting("FAULT_LOCKS") ? LOCK : READ);
    return operation == WRITE || operation == OTHER || (operation == REMOVAL && is_kind("kill"));
}

static bool strikes_as(Operation operation, const char *path) {
    const char *rank = setting("FAULT_RANK");
    const char *mine = setting(getenv("PMI_RANK") ? "PMI_RANK" : "OMPI_COMM_WORLD_RANK");
    if (!counts(operation) || !strstr(path, setting("FAULT_PATH")) ||
        (*rank && strcmp(rank, mine) != 0) ||
        count_operation(operation) < strtol(setting("FAULT_AT"), NULL, 10))
        return false;
    if (is_kind("suspend"))
        return raise(SIGSTOP) != 0 || setenv("FAULT_AT", "1000000000", 1) != 0;
    if (is_kind("kill"))
        raise(SIGKILL);
    if (is_kind("crash"))
        *(volatile char *)mmap(NULL, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) = 0;
    while (is_kind("hang"))
        pause();
    while (is_kind("freeze"))
        raise(SIGSTOP);
    errno = (int)strtol(setting("FAULT_KIND"), NULL, 10);
    return true;
}

/* For the file `name` in an open directory, or with no name for any open file. */
static bool strikes_in(Operation operation, int descriptor, const char *name) {
    char entry[PATH_MAX];
    char target[PATH_MAX] = "";
    snprintf(entry, sizeof entry, "/proc/self/fd/%d", descriptor);
    bool known = readlink(entry, target, sizeof target - 1) > 0;
    char path[2 * PATH_MAX];
    snprintf(path, sizeof path, "%s%s%s", target, *name ? "/" : "", name);
    return known && strikes_as(operation, path);
}

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): libc's names are reserved
#define ORIGINAL(name) ((__typeof__(name) *)dlsym(RTLD_NEXT, #name))

ssize_t pwrite(int descriptor, const void *data, size_t size, off_t offset) {
    return strikes_in(WRITE, descriptor, "") ? -1
                                             : ORIGINAL(pwrite)(descriptor, data, size, offset);
}

ssize_t pwrite64(int descriptor, const void *data, size_t size, off64_t offset) {
    return pwrite(descriptor, data, size, offset);
}

ssize_t pread(int descriptor, void *data, size_t size, off_t offset) {
    return strikes_in(READ, descriptor, "") ? -1 : ORIGINAL(pread)(descriptor, data, size, offset);
}

ssize_t pread64(int descriptor, void *data, size_t size, off64_t offset) {
    return pread(descriptor, data, size, offset);
}

int fsync(int descriptor) {
    return strikes_in(OTHER, descriptor, "") ? -1 : ORIGINAL(fsync)(descriptor);
}

int renameat(int source, const char *from, int target, const char *to) {
    return strikes_in(OTHER, source, from) ? -1 : ORIGINAL(renameat)(source, from, target, to);
}

int unlinkat(int directory, const char *name, int flags) {
    return strikes_in(REMOVAL, directory, name) ? -1 : ORIGINAL(unlinkat)(directory, name, flags);
}

int mkdir(const char *path, mode_t mode) {
    return strikes_as(OTHER, path) ? -1 : ORIGINAL(mkdir)(path, mode);
}

int flock(int descriptor, int operation) {
    return strikes_in(LOCK, descriptor, "") ? -1 : ORIGINAL(flock)(descriptor, operation);
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
