#include "run/lock.h"

#include "base/clock.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

static const double HEARTBEAT_SECONDS = 0.5;
static const double SILENCE_SECONDS = 6; /* after which an owner on another host counts as dead */
static const double DYING_SECONDS = 2;   /* the ranks of a killed job take a moment to go */
static const double RETRY_SECONDS = 0.1;

static bool refuse(Lock *lock, Problem *problem) {
    lock->is_anothers = true;
    return problem_set(problem,
                       "another run is writing to %s; wait for it to end, or choose another -o",
                       lock->directory->path);
}

/* False if another has it. */
static bool try_flock(int descriptor, bool *supported) {
    double deadline = clock_seconds() + DYING_SECONDS;
    while (!(*supported = flock(descriptor, LOCK_EX | LOCK_NB) == 0) && errno == EWOULDBLOCK) {
        if (clock_seconds() > deadline)
            return false;
        clock_sleep(RETRY_SECONDS);
    }
    return true;
}

/* What run.owner says. */
typedef struct Owner {
    bool is_here; /* on this host */
    long process;
    struct timespec touched;
} Owner;

/* Opening the file makes NFS fetch its time. False if there is none. */
static bool read_owner(const Lock *lock, Owner *owner) {
    int descriptor = openat(lock->directory->descriptor, OWNER_NAME, O_RDONLY | O_CLOEXEC);
    char text[2 * NAME_SIZE] = "";
    struct stat status = {0};
    bool found = descriptor >= 0 && read(descriptor, text, sizeof text - 1) >= 0 &&
                 fstat(descriptor, &status) == 0;
    if (descriptor >= 0)
        close(descriptor);
    char *host = text;
    *owner = (Owner){.process = strtol(text, &host, 10), .touched = status.st_mtim};
    host[strcspn(host, "\n")] = '\0';
    owner->is_here = *host == ' ' && strcmp(host + 1, lock->comm->host) == 0;
    return found;
}

/* Unlike kill(), this does not take a zombie for alive. */
static bool is_running(long process) {
    char path[NAME_SIZE];
    snprintf(path, sizeof path, "/proc/%ld/exe", process);
    char target = 0;
    return process != getpid() && (readlink(path, &target, 1) >= 0 || errno != ENOENT);
}

/* Compares no clocks, since those of two hosts may differ. */
static bool owner_lives(const Lock *lock, bool has_flock) {
    Owner first;
    Owner now;
    read_owner(lock, &first);
    double deadline = clock_seconds() + SILENCE_SECONDS;
    while (read_owner(lock, &now) && (!now.is_here || is_running(now.process))) {
        if (now.touched.tv_sec != first.touched.tv_sec ||
            now.touched.tv_nsec != first.touched.tv_nsec)
            return true;
        /* It is suspended, unless flock() has shown that another process got its number. */
        if (clock_seconds() > deadline)
            return now.is_here && !has_flock;
        clock_sleep(RETRY_SECONDS);
    }
    return false;
}

static int create_owner_file(const Lock *lock) {
    return openat(lock->directory->descriptor, OWNER_NAME, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC,
                  0666);
}

static bool become_owner(Lock *lock, bool has_flock, Problem *problem) {
    int descriptor = create_owner_file(lock);
    if (descriptor < 0 && errno == EEXIST) {
        if (owner_lives(lock, has_flock))
            return refuse(lock, problem);
        if (!file_remove(lock->directory, OWNER_NAME, problem))
            return false;
        descriptor = create_owner_file(lock);
    }
    if (descriptor < 0 && errno == EEXIST)
        return refuse(lock, problem);
    int old = lock->owner_file;
    lock->owner_file = descriptor;
    if (old >= 0)
        close(old);
    return (descriptor >= 0 &&
            dprintf(descriptor, "%d %s\n", (int)getpid(), lock->comm->host) > 0) ||
           file_blame(lock->directory, OWNER_NAME, strerror(errno), problem);
}

bool lock_confirm(Lock *lock, Problem *problem) {
    const Directory *directory = lock->directory;
    bool has_flock = false;
    if (!file_is_open_as(directory, LOCK_NAME, lock->file)) {
        if (lock->file >= 0)
            close(lock->file);
        lock->file = openat(directory->descriptor, LOCK_NAME, O_RDWR | O_CREAT | O_CLOEXEC, 0666);
        if (lock->file < 0)
            return file_blame(directory, LOCK_NAME, strerror(errno), problem);
        if (!try_flock(lock->file, &has_flock))
            return refuse(lock, problem);
    }
    return file_is_open_as(directory, OWNER_NAME, lock->owner_file) ||
           become_owner(lock, has_flock, problem);
}

/* If this fails, lock_confirm() learns of the outcome before the next write. */
static void beat(void *context) {
    const Lock *lock = context;
    futimens(lock->owner_file, NULL);
}

bool lock_take(Lock *lock, const Comm *comm, const Directory *directory, Problem *problem) {
    *lock = (Lock){.comm = comm, .directory = directory, .file = -1, .owner_file = -1};
    if (!try_flock(directory->descriptor, &(bool){false}))
        return refuse(lock, problem);
    if (!lock_confirm(lock, problem))
        return false;
    lock->heartbeat = ticker_start(comm, HEARTBEAT_SECONDS, beat, lock);
    return true;
}

void lock_abandon(const Lock *lock) {
    if (lock->heartbeat && file_is_open_as(lock->directory, OWNER_NAME, lock->owner_file))
        file_remove(lock->directory, OWNER_NAME, &(Problem){0});
}

void lock_release(Lock *lock) {
    if (!lock->heartbeat)
        return;
    ticker_stop(lock->heartbeat);
    lock_abandon(lock);
    lock->heartbeat = NULL;
    close(lock->owner_file);
    close(lock->file);
}
