#include "check/result.h"
#include "physics/portable.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

/* Names of hosts and GPUs may hold any byte, and XML may not. */
static void write_text(FILE *file, const char *before, const char *text, const char *after) {
    fputs(before, file);
    for (; *text; text++) {
        if (strchr("<>&\"", *text))
            fprintf(file, "&#%d;", *text);
        else
            fputc((*text >= ' ' && *text <= '~') || *text == '\n' ? *text : '?', file);
    }
    fputs(after, file);
}

static void write_case(FILE *file, const Result *result) {
    write_text(file, "    <testcase classname=\"", result->place, "\"");
    write_text(file, " name=\"", result->name, "\"");
    fprintf(file, " time=\"%.3f\">\n", result->seconds);
    if (result->failed)
        write_text(file, "      <failure message=\"a check does not hold\">\n", result->findings,
                   "      </failure>\n");
    else
        write_text(file, "      <system-out>\n", result->findings, "      </system-out>\n");
    fputs("    </testcase>\n", file);
}

void junit_print(FILE *file, const Suite *suite) {
    int failures = 0;
    for (int k = 0; k < suite->count; k++)
        failures += suite->results[k].failed;
    int errors = suite->error != NULL;
    fprintf(file,
            "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n"
            "  <testsuite name=\"nbody %s, numerics %d\" tests=\"%d\" failures=\"%d\" "
            "errors=\"%d\">\n",
            suite->command, NUMERICS_VERSION, suite->count + errors, failures, errors);
    for (int k = 0; k < suite->count; k++)
        write_case(file, &suite->results[k]);
    if (suite->error) {
        write_text(file, "    <testcase classname=\"nbody\" name=\"", suite->command, "\">");
        write_text(file, "<error message=\"", suite->error, "\"/></testcase>\n");
    }
    fputs("  </testsuite>\n</testsuites>\n", file);
}

bool junit_write(const char *path, const Suite *suite, Problem *problem) {
    FILE *file = fopen(path, "w");
    if (file) {
        junit_print(file, suite);
        bool failed = ferror(file);
        if (fclose(file) == 0 && !failed)
            return true;
    }
    return problem_set(problem, "%s was not written: %s; choose another --junit", path,
                       strerror(errno));
}
