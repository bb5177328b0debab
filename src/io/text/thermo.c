#include "io/text/thermo.h"

#include "system/values.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#define FIRST_FIELDS "step,time"

static void check(ThermoLog *log, bool succeeded) {
    if (succeeded)
        return;
    file_blame(log->directory, THERMO_NAME, strerror(errno), &log->problem);
    if (log->stream)
        fclose(log->stream);
    log->stream = NULL;
}

static const Keyword *find_reading(const Model *model, const char *name) {
    for (const Keyword *keyword = KEYWORDS; keyword->name; keyword++)
        if (strcmp(keyword->name, name) == 0 && keyword_is_logged(keyword, model))
            return keyword;
    return NULL;
}

/* A log goes on with the columns that it has, whichever release began it. */
static bool adopt_columns(ThermoLog *log, char *header) {
    header[strcspn(header, "\r\n")] = '\0';
    bool is_log = strncmp(header, FIRST_FIELDS ",", sizeof FIRST_FIELDS) == 0;
    char *rest = is_log ? header + sizeof FIRST_FIELDS : NULL;
    for (log->column_count = 0; rest && log->column_count < MOST_LOG_FIELDS;)
        log->columns[log->column_count++] = find_reading(log->model, strsep(&rest, ","));
    return (is_log && !rest) ||
           problem_set(&log->problem, "%s/" THERMO_NAME " lacks its header; move it away",
                       log->directory->path);
}

static bool write_header(ThermoLog *log) {
    char header[MESSAGE_SIZE] = FIRST_FIELDS;
    for (const Keyword *keyword = KEYWORDS; keyword->name; keyword++)
        if (keyword_is_logged(keyword, log->model))
            message_append(header, ",%s", keyword->name);
    return fprintf(log->stream, "%s\n", header) > 0 && fflush(log->stream) == 0 &&
           adopt_columns(log, header);
}

/* The length of the header and the complete rows before `step`. */
static off_t length_to_keep(ThermoLog *log, int64_t step) {
    char *line = NULL;
    size_t room = 0;
    off_t kept = 0;
    log->is_empty = true;
    for (ssize_t length = 0; (length = getline(&line, &room, log->stream)) > 0; kept += length) {
        if (line[length - 1] != '\n' ||
            (kept == 0 ? !adopt_columns(log, line) : strtoll(line, NULL, 10) >= step))
            break;
        log->is_empty = kept == 0;
    }
    free(line);
    return kept;
}

void thermo_open(ThermoLog *log, int64_t step) {
    int descriptor = openat(log->directory->descriptor, THERMO_NAME,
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
    check(log, !log->problem.found && !ferror(log->stream) && ftruncate(descriptor, kept) == 0 &&
                   fseeko(log->stream, 0, SEEK_END) == 0 && (kept > 0 || write_header(log)));
}

bool thermo_is_detached(const ThermoLog *log) {
    return log->stream && !file_is_open_as(log->directory, THERMO_NAME, fileno(log->stream));
}

void thermo_write(ThermoLog *log, int64_t step, double time, const Observables *seen) {
    if (!log->stream)
        return;
    char text[VALUE_SIZE];
    fprintf(log->stream, "%" PRId64 ",%s", step, format_real(time, text));
    for (int k = 0; k < log->column_count; k++)
        fprintf(log->stream, ",%s",
                log->columns[k] ? format_real(keyword_value(log->columns[k], seen), text) : "nan");
    fputc('\n', log->stream);
    check(log, fflush(log->stream) == 0 && !ferror(log->stream));
}

void thermo_sync(ThermoLog *log) {
    check(log, !log->stream || file_sync(fileno(log->stream)));
}

void thermo_close(ThermoLog *log) {
    FILE *stream = log->stream;
    log->stream = NULL;
    check(log, !stream || fclose(stream) == 0);
}
