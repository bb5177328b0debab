#include "io/text/step_log.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static void check(StepLog *log, bool succeeded) {
    if (succeeded)
        return;
    file_blame(log->directory, log->name, strerror(errno), log->problem);
    if (log->stream)
        fclose(log->stream);
    log->stream = NULL;
}

static bool adopt_header(StepLog *log, const char *line) {
    const char *third_field = strchr(strchr(log->header, ',') + 1, ',') + 1;
    size_t length = strcspn(line, "\r\n");
    if (length >= sizeof log->header ||
        strncmp(line, log->header, (size_t)(third_field - log->header)) != 0)
        return problem_set(log->problem, "%s/%s lacks its header; move it away",
                           log->directory->path, log->name);
    snprintf(log->header, sizeof log->header, "%.*s", (int)length, line);
    return true;
}

/* The length of the header and the complete rows before `step`. */
static off_t length_to_keep(StepLog *log, int64_t step) {
    char *line = NULL;
    size_t room = 0;
    off_t kept = 0;
    log->is_empty = true;
    for (ssize_t length = 0; (length = getline(&line, &room, log->stream)) > 0; kept += length) {
        if (line[length - 1] != '\n' ||
            (kept == 0 ? !adopt_header(log, line) : strtoll(line, NULL, 10) >= step))
            break;
        log->is_empty = kept == 0;
    }
    free(line);
    return kept;
}

void step_log_open(StepLog *log, const char *header, int64_t step) {
    snprintf(log->header, sizeof log->header, "%s", header);
    int descriptor = openat(log->directory->descriptor, log->name,
                            O_RDWR | O_CREAT | O_APPEND | O_CLOEXEC, 0666);
    log->stream = descriptor < 0 ? NULL : fdopen(descriptor, "a+");
    /* A pipe or a device would never be read to its end, and cannot be cut. */
    struct stat status;
    check(log, log->stream && fstat(descriptor, &status) == 0 &&
                   (S_ISREG(status.st_mode) || ftruncate(descriptor, 0) == 0));
    if (!log->stream)
        return;
    rewind(log->stream);
    off_t kept = length_to_keep(log, step);
    check(log, !log->problem->found && !ferror(log->stream) && ftruncate(descriptor, kept) == 0 &&
                   fseeko(log->stream, 0, SEEK_END) == 0);
    if (log->stream && kept == 0) {
        fputs(header, log->stream);
        step_log_end_row(log);
    }
}

bool step_log_is_detached(const StepLog *log) {
    return log->stream && !file_is_open_as(log->directory, log->name, fileno(log->stream));
}

void step_log_end_row(StepLog *log) {
    fputc('\n', log->stream);
    check(log, fflush(log->stream) == 0 && !ferror(log->stream));
}

void step_log_sync(StepLog *log) {
    check(log, !log->stream || file_sync(fileno(log->stream)));
}

void step_log_close(StepLog *log) {
    FILE *stream = log->stream;
    log->stream = NULL;
    check(log, !stream || fclose(stream) == 0);
}
