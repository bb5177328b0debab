/* What a named problem, --expect and --baseline ask of a run. */
#pragma once

#include "io/text/json.h"
#include "run/baseline.h"
#include "run/expectation.h"

struct Run;
struct Summary;

/* What a named problem must give. All zero for any other run. */
typedef struct Record {
    const char *name;
    uint64_t hash; /* 0 where only the values tell */
    Expectation expectations[MOST_EXPECTATIONS];
    char waiver[MESSAGE_SIZE]; /* instead of all these: why the problem cannot be checked */
} Record;

typedef struct Finding {
    Expectation expected;
    double value;
} Finding;

typedef struct Checks {
    Record record;
    Finding findings[MOST_EXPECTATIONS];
    int finding_count;
    Baseline baseline;
} Checks;

/* Collective, once the machine is chosen. Refuses a check that would have nothing to check.
 * `options` are those of the command line. */
void checks_prepare(struct Run *run, const Record *record, const Parameters *options);

/* Collective. They measure what the record expects: once the run has begun, and at its end, while
 * the frame has the particles. */
void checks_observe_start(struct Run *run);
void checks_observe(struct Run *run);

/* Whether the run has any. */
bool checks_were_asked(const struct Run *run);

/* Gives the reasons for those that a finished run fails. */
void checks_judge(const struct Run *run, struct Summary *summary);

/* What was compared with what. */
void checks_write(Json *json, const struct Run *run);
void checks_print(const struct Run *run, const struct Summary *summary);
