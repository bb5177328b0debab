/* Rank 0 alone surveys the file, so that a large job does not storm the file system for metadata.
 * Then each rank reads its own rows. */
#include "io/input.h"

#include "base/memory.h"
#include "domain/redistribute.h"
#include "io/guard.h"
#include "io/survey.h"

#include <ctype.h>
#include <stdio.h>

/* Text from a file may hold anything, and must not break a line or steer a terminal. */
static char *printable(char *text) {
    for (char *at = text; *at; at++)
        if (iscntrl((unsigned char)*at))
            *at = '?';
    return text;
}

static void take_survey(Survey *survey) {
    H5File *file = &survey->file;
    guard_begin(file->job, survey->path, 0);
    survey_open(survey, survey->path);
    file->subject = "the file";
    if (h5_find(file, file->id, "particles") < 0 && h5_find(file, file->id, "Header") >= 0)
        gadget_survey(survey);
    else
        h5md_survey(survey);
    h5_close(file);
    guard_end();
}

static void share_survey(const Job *job, Survey *survey) {
    Frame *frame = survey->frame;
    double *tables = frame->eam.values;
    job_broadcast(job, 0, frame, sizeof *frame);
    if (frame->eam.elements > 0) {
        size_t count = eam_value_count(&frame->eam);
        frame->eam.values = job->rank == 0 ? tables : ALLOCATE(job, double, (int64_t)count);
        job_broadcast(job, 0, frame->eam.values, count * sizeof(double));
    }
    job_broadcast(job, 0, &survey->seal, sizeof survey->seal);
    job_broadcast(job, 0, &survey->part_count, sizeof survey->part_count);
    RESERVE(job, survey->parts, survey->part_count);
    job_broadcast(job, 0, survey->parts, (size_t)survey->part_count * sizeof(Part));
}

static void print_notes(Survey *survey) {
    if (survey->frame->time != 0)
        survey_note(survey->taken, "the time %g", survey->frame->time);
    if (survey->foreign || *survey->left)
        printf("took       %s\n", printable(survey->taken));
    if (*survey->left)
        printf("left       %s\n", printable(survey->left));
    if (*survey->frame->wanted && !survey->running)
        printf("needs     %s\n", survey->frame->wanted);
}

static bool read_frame(const Job *job, Survey *survey, Problem *problem) {
    Frame *frame = survey->frame;
    if (job->rank == 0)
        take_survey(survey);
    printable(frame->wanted);
    for (int unit = 0; unit < UNIT_COUNT; unit++)
        printable(frame->unit_names[unit]);
    if (!job_agree(job, problem))
        return false;
    share_survey(job, survey);
    if (!parts_read(job, survey->path, survey->parts, survey->part_count, frame, problem))
        return false;
    if (frame->sealed)
        frame->whole =
            frame_checksum(job, frame) == survey->seal.checksum && !survey->seal.clocks_differ;
    particles_order_by_id(job, &frame->particles);
    if (frame->sealed)
        return !frame->whole || frame_validate(job, frame, problem);
    if (frame->has_masses && survey->options->mass.count == 0)
        frame_divide_momenta(frame);
    if (!frame_validate(job, frame, problem))
        return false;
    frame_begin(frame);
    if (job->rank == 0)
        print_notes(survey);
    return true;
}

static bool read_file(const Job *job, Survey survey, Problem *problem) {
    Frame *frame = survey.frame;
    *frame = (Frame){0};
    Problem cause = {0};
    survey.file = h5_begin(job, "read", &cause);
    bool read = read_frame(job, &survey, &cause);
    memory_release(survey.parts);
    if (read)
        return true;
    frame_release(frame);
    job_broadcast(job, 0, &frame->sealed, sizeof frame->sealed);
    return problem_set(problem, "%s: %s%s", survey.path, printable(cause.message),
                       frame->sealed ? ". If you changed this checkpoint on purpose, --edited "
                                       "takes it as a new start"
                                     : "");
}

bool input_read(const Job *job, const char *path, const Parameters *options, Frame *frame,
                Problem *problem) {
    return read_file(
        job, (Survey){.path = path, .options = options, .running = true, .frame = frame}, problem);
}

bool input_inspect(const Job *job, const char *path, const Parameters *options, Frame *frame,
                   Problem *problem) {
    return read_file(job, (Survey){.path = path, .options = options, .frame = frame}, problem);
}
