/* Preloaded into nbody to make a chosen file operation go wrong.
 *
 * FAULT_PATH     only paths that contain this count
 * FAULT_COUNTER  a file that gains a byte for each such operation
 * FAULT_AT       the fault strikes once that file is this long
 * FAULT_KIND     kill, crash, freeze, hang, or the number of an error
 * FAULT_RANK     if set, the only rank whose operations count
 *
 * Locks count only if FAULT_LOCKS is set, and then nothing else does.
 */
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

static const char *setting(const char *name) {
    const char *value = getenv(name);
    return value ? value : "";
}

static long count_operation(void) {
    int counter = open(setting("FAULT_COUNTER"), O_WRONLY | O_CREAT | O_APPEND, 0600);
    if (counter < 0 || syscall(SYS_write, counter, ".", 1) != 1)
        abort();
    long count = lseek(counter, 0, SEEK_CUR);
    close(counter);
    return count;
}

static bool is_kind(const char *kind) {
    return strcmp(setting("FAULT_KIND"), kind) == 0;
}

static bool strikes_as(bool lock, const char *path) {
    const char *rank = setting("FAULT_RANK");
    const char *mine = setting(getenv("PMI_RANK") ? "PMI_RANK" : "OMPI_COMM_WORLD_RANK");
    if (lock != (*setting("FAULT_LOCKS") != 0) || !strstr(path, setting("FAULT_PATH")) ||
        (*rank && strcmp(rank, mine) != 0) ||
        count_operation() < strtol(setting("FAULT_AT"), NULL, 10))
        return false;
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

static bool strikes(const char *path) {
    return strikes_as(false, path);
}

static bool strikes_descriptor_as(bool lock, int descriptor) {
    char entry[PATH_MAX];
    char target[PATH_MAX] = "";
    snprintf(entry, sizeof entry, "/proc/self/fd/%d", descriptor);
    return readlink(entry, target, sizeof target - 1) > 0 && strikes_as(lock, target);
}

static bool strikes_descriptor(int descriptor) {
    return strikes_descriptor_as(false, descriptor);
}

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): libc's names are reserved
#define ORIGINAL(name) ((__typeof__(name) *)dlsym(RTLD_NEXT, #name))

ssize_t pwrite(int descriptor, const void *data, size_t size, off_t offset) {
    return strikes_descriptor(descriptor) ? -1 : ORIGINAL(pwrite)(descriptor, data, size, offset);
}

ssize_t pwrite64(int descriptor, const void *data, size_t size, off64_t offset) {
    return pwrite(descriptor, data, size, offset);
}

ssize_t pwritev(int descriptor, const struct iovec *parts, int count, off_t offset) {
    return strikes_descriptor(descriptor) ? -1
                                          : ORIGINAL(pwritev)(descriptor, parts, count, offset);
}

int fallocate(int descriptor, int mode, off_t offset, off_t size) {
    return strikes_descriptor(descriptor) ? -1
                                          : ORIGINAL(fallocate)(descriptor, mode, offset, size);
}

int fsync(int descriptor) {
    return strikes_descriptor(descriptor) ? -1 : ORIGINAL(fsync)(descriptor);
}

int rename(const char *from, const char *to) {
    return strikes(from) ? -1 : ORIGINAL(rename)(from, to);
}

int mkdir(const char *path, mode_t mode) {
    return strikes(path) ? -1 : ORIGINAL(mkdir)(path, mode);
}

int flock(int descriptor, int operation) {
    return strikes_descriptor_as(true, descriptor) ? -1 : ORIGINAL(flock)(descriptor, operation);
}

int fcntl(int descriptor, int command, ...) {
    va_list arguments;
    va_start(arguments, command);
    void *argument = va_arg(arguments, void *);
    va_end(arguments);
    if ((command == F_SETLK || command == F_SETLKW) && strikes_descriptor_as(true, descriptor))
        return -1;
    return ORIGINAL(fcntl)(descriptor, command, argument);
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
