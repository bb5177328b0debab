#include "io/text/logs.h"

#include "base/clock.h"
#include "system/values.h"

#include <inttypes.h>

#define FIRST_FIELDS "step,time"

static const Keyword *find_keyword(const Model *model, const char *name) {
    for (const Keyword *keyword = KEYWORDS; keyword->name; keyword++)
        if (strcmp(keyword->name, name) == 0 && keyword_is_logged(keyword, model))
            return keyword;
    return NULL;
}

void logs_open(Logs *logs, int64_t step) {
    char header[MESSAGE_SIZE] = FIRST_FIELDS;
    for (const Keyword *keyword = KEYWORDS; keyword->name; keyword++)
        if (keyword_is_logged(keyword, logs->model))
            message_append(header, ",%s", keyword->name);
    logs->thermo =
        (StepLog){.directory = logs->directory, .name = THERMO_NAME, .problem = &logs->problem};
    logs->walltime = logs->thermo;
    logs->walltime.name = WALLTIME_NAME;
    step_log_open(&logs->thermo, header, step);
    step_log_open(&logs->walltime, "step,date,seconds,rate", step);

    /* A log goes on with the columns that it has, whichever release began it. */
    char *rest = logs->thermo.header + sizeof FIRST_FIELDS;
    for (logs->column_count = 0; rest;)
        logs->columns[logs->column_count++] = find_keyword(logs->model, strsep(&rest, ","));
}

bool logs_are_detached(const Logs *logs) {
    return step_log_is_detached(&logs->thermo) || step_log_is_detached(&logs->walltime);
}

static void write_walltime(Logs *logs, int64_t step) {
    double now = clock_seconds();
    double seconds = now - logs->started;
    double work = (double)logs->model->particles * (double)(step - logs->last_step);
    char date[DATE_SIZE];
    fprintf(logs->walltime.stream, "%" PRId64 ",%s,%.6f,%.6g", step, clock_date(now, date), seconds,
            logs->last_seconds > 0 ? work / (seconds - logs->last_seconds) : NAN);
    step_log_end_row(&logs->walltime);
    logs->last_step = step;
    logs->last_seconds = seconds;
}

void logs_write(Logs *logs, int64_t step, double time, const Observables *seen) {
    FILE *stream = logs->thermo.stream;
    if (!stream)
        return;
    char text[VALUE_SIZE];
    fprintf(stream, "%" PRId64 ",%s", step, format_real(time, text));
    for (int k = 0; k < logs->column_count; k++) {
        const Keyword *column = logs->columns[k];
        fprintf(stream, ",%s", column ? format_real(keyword_value(column, seen), text) : "nan");
    }
    step_log_end_row(&logs->thermo);
    if (logs->walltime.stream)
        write_walltime(logs, step);
}

void logs_close(Logs *logs) {
    step_log_close(&logs->thermo);
    step_log_close(&logs->walltime);
}
