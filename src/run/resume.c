#include "run/resume.h"

#include "comm/failure.h"
#include "io/input.h"

#include <stdio.h>

#define ALTERNATIVES "replace it with --overwrite, or choose another -o"

static bool read_whole(const Job *job, const char *path, Frame *frame, Problem *problem) {
    if (!input_inspect(job, path, &(Parameters){0}, frame, problem))
        return false;
    if (frame->whole)
        return true;
    frame_release(frame);
    return problem_set(problem, "%s: its checksum does not hold", path);
}

static void require_same_run(const RunDirectory *directory, const Frame *input, Frame *found) {
    if (found->origin != input->origin)
        fail(directory->job, STATUS_BAD_INPUT,
             "%s belongs to a run from another input or potential; give that one, " ALTERNATIVES,
             directory->path);
    EACH_PARAMETER(row) {
        char buffers[2][FORMATTED_SIZE];
        if (!(row->uses & SHAPES_BITS) || !parameter_is_stored(&found->parameters, row))
            continue;
        const char *was = parameter_format(&found->parameters, row, buffers[0]);
        const char *is = parameter_is_stored(&input->parameters, row)
                             ? parameter_format(&input->parameters, row, buffers[1])
                             : "none";
        if (strcmp(was, is) != 0)
            fail(directory->job, STATUS_BAD_INPUT,
                 "%s belongs to a run with other physics: --%s was %s, and is now %s; "
                 "match it, " ALTERNATIVES,
                 directory->path, row->name, was, is);
    }
}

bool resume_newest(const RunDirectory *directory, Frame *frame) {
    const Job *job = directory->job;
    frame_release(frame);
    Frame found;
    Problem newest = {0};
    Problem older = {0};
    if (!read_whole(job, directory->checkpoint, &found, &newest) &&
        !read_whole(job, directory->previous, &found, &older))
        fail(job, STATUS_BAD_INPUT,
             "every checkpoint in %s is damaged (%s); restore one from a copy, " ALTERNATIVES,
             directory->path, newest.message);
    require_same_run(directory, frame, &found);
    if (newest.found && job->rank == 0)
        printf("note: resuming from %s instead of %s\n", directory->previous, newest.message);
    found.parameters = frame->parameters;
    *frame = found;
    return !newest.found;
}
