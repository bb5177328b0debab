#include "run/resume.h"

#include "base/failure.h"
#include "base/memory.h"
#include "io/input.h"
#include "run/results.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

void refuse_later_release(const Comm *comm, const char *path, const Frame *frame) {
    fail_if_any(comm, frame->format_version > FORMAT_VERSION, STATUS_BAD_INPUT,
                "%s has format version %" PRId64 ", and this nbody reads up to %d; use a newer one",
                path, frame->format_version, FORMAT_VERSION);
    fail_if_any(comm, frame->checksummed && frame->numerics_version > NUMERICS_VERSION,
                STATUS_BAD_INPUT,
                "%s has numerics version %" PRId64 ", later than this nbody's %d, which would go "
                "on with other formulas; use a newer nbody",
                path, frame->numerics_version, NUMERICS_VERSION);
}

/* The number of the error that keeps this rank from reading its share of a file, or 0. */
static int read_error(const Comm *comm, const char *path) {
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return errno;
    int64_t size = lseek(descriptor, 0, SEEK_END);
    int64_t end = comm_share_start(comm, size, comm->rank + 1);
    char buffer[1 << 16];
    ssize_t length = 1;
    for (int64_t at = comm_share_start(comm, size, comm->rank); at < end && length > 0;
         at += length)
        length = pread(descriptor, buffer, sizeof buffer, at);
    int error = size < 0 || length < 0 ? errno : 0;
    close(descriptor);
    return error;
}

/* A checkpoint that is passed over gets replaced, so only one that is absent or damaged may be. */
static void require_absent_or_damaged(const Comm *comm, const char *path) {
    int error = read_error(comm, path);
    bool absent = comm_reduce_integer(comm, REDUCE_MAX, comm->rank == 0 && error == ENOENT);
    fail_if_any(comm, error != 0 && !absent, STATUS_BAD_INPUT,
                "%s cannot be read on %s: %s; make it readable, or move it away to go back to the "
                "checkpoint before it",
                path, comm->host, strerror(error));
}

static bool read_valid(const Comm *comm, const Directory *directory, const char *name, Frame *frame,
                       Problem *problem) {
    char *path = memory_format(comm, "%s/%s", directory->path, name);
    bool read = input_inspect(comm, path, &(Parameters){0}, frame, problem);
    refuse_later_release(comm, path, frame);
    if (read && !frame->valid) {
        frame_release(frame);
        problem_set(problem, "%s: its checksum does not hold", path);
    }
    if (problem->found)
        require_absent_or_damaged(comm, path);
    free(path);
    return !problem->found;
}

static void require_same_run(const Comm *comm, const char *path, const Frame *input, Frame *found) {
    if (found->origin != input->origin)
        fail(comm, STATUS_BAD_INPUT,
             "%s holds results of another input or potential; give that one, " ALTERNATIVES, path);
    EACH_PARAMETER(row) {
        char buffers[2][FORMATTED_SIZE];
        if (!(row->uses & SHAPES_BITS) || !parameter_is_stored(&found->parameters, row))
            continue;
        const char *was = parameter_format(&found->parameters, row, buffers[0]);
        const char *is = parameter_is_stored(&input->parameters, row)
                             ? parameter_format(&input->parameters, row, buffers[1])
                             : "none";
        if (strcmp(was, is) != 0)
            fail(comm, STATUS_BAD_INPUT,
                 "%s holds results of other physics: --%s was %s, and is now %s; match "
                 "it, " ALTERNATIVES,
                 path, row->name, was, is);
    }
}

/* The last step is not among them: each command says how far to go. */
static void keep_settings(Parameters *parameters, const Parameters *options,
                          const Parameters *earlier) {
    EACH_PARAMETER(row) {
        char text[FORMATTED_SIZE];
        if (!(row->uses & SHAPES_BITS) && row != parameter_find("steps") &&
            row != parameter_find("until") && parameter_is_stored(earlier, row) &&
            !parameter_has(options, row))
            parameters_set(parameters, row->name, parameter_format(earlier, row, text));
    }
}

bool resume_newest(const Comm *comm, const Directory *directory, const Parameters *options,
                   Frame *frame) {
    frame_release(frame);
    Frame found;
    Problem newest = {0};
    Problem older = {0};
    if (!read_valid(comm, directory, CHECKPOINT_NAME, &found, &newest) &&
        !read_valid(comm, directory, PREVIOUS_NAME, &found, &older))
        fail(comm, STATUS_BAD_INPUT,
             "every checkpoint in %s is damaged (%s); restore one from a copy, " ALTERNATIVES,
             directory->path, newest.message);
    require_same_run(comm, directory->path, frame, &found);
    if (newest.found && comm->rank == 0)
        printf("note: resuming from %s/" PREVIOUS_NAME " instead of %s\n", directory->path,
               newest.message);
    keep_settings(&frame->parameters, options, &found.parameters);
    found.parameters = frame->parameters;
    *frame = found;
    return !newest.found;
}
