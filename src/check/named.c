#include "check/named.h"

#include "base/failure.h"
#include "init/generators.h"
#include "system/spelling.h"

#include <inttypes.h>
#include <stdio.h>

static void offer(const char *name, const char *typed, char *known, const char **nearest) {
    message_append(known, "%s%s", *known ? ", " : "", name);
    if (!*nearest || spelling_distance(typed, name) < spelling_distance(typed, *nearest))
        *nearest = name;
}

const Case *named_find(const Comm *comm, const char *word) {
    char systems[MESSAGE_SIZE] = "";
    char problems[MESSAGE_SIZE] = "";
    const char *nearest = NULL;
    for (const Generator *generator = GENERATORS; generator->name; generator++) {
        if (strcmp(word, generator->name) == 0)
            return NULL;
        offer(generator->name, word, systems, &nearest);
    }
    EACH_CASE(which, FOR_BENCH) {
        if (strcmp(word, which->name) == 0)
            return which;
        offer(which->name, word, problems, &nearest);
    }
    char hint[MESSAGE_SIZE] = "";
    if (nearest && spelling_is_near(word, nearest))
        message_append(hint, " (did you mean %s?)", nearest);
    fail(comm, STATUS_BAD_INPUT,
         "unknown system '%.100s'%s; choose from: %s; or from the named problems: %s", word, hint,
         systems, problems);
}

/* Lists the options that make it another problem, if any do. The precision is none of them. */
static bool find_changes(const Comm *comm, const Case *which, const Parameters *options,
                         char *list) {
    Parameters own = case_options(comm, which, which->size);
    parameters_set(&own, "interaction", generator_find(comm, which->system)->interaction);
    parameters_fill_defaults(&own);
    EACH_PARAMETER(row) {
        if ((row->uses & (SHAPES_BITS | SHAPES_PROBLEM)) && row != parameter_find("precision") &&
            parameter_has(options, row) && !parameter_is_same(options, &own, row))
            message_append(list, "%s--%s", *list ? ", " : "", row->name);
    }
    return *list;
}

Parameters named_options(const Comm *comm, const Case *which, const Parameters *options) {
    Parameters own = case_options(comm, which, which->size);
    bool is_changed = find_changes(comm, which, options, (char[MESSAGE_SIZE]){""});
    Parameters merged = *options;
    EACH_PARAMETER(row) {
        /* Once it is changed, numbers such as the density may have to follow, as in any system. */
        bool is_size = (row == parameter_find("steps") && !parameters_have(options, "until")) ||
                       (row == parameter_find("particles") && !parameters_have(options, "cells"));
        char text[FORMATTED_SIZE];
        if (parameter_has(&own, row) && (!is_changed || is_size || row->type == VALUE_CHOICE))
            parameters_suggest(&merged, row->name, parameter_format(&own, row, text));
    }
    return merged;
}

static bool has_recorded_values(const Case *which) {
    for (int k = 0; k < MOST_EXPECTATIONS; k++)
        if (which->expectations[k].quantity == VELOCITY_CHECKSUM)
            return true;
    return false;
}

Record named_record(const Comm *comm, const Case *which, const Parameters *options,
                    Precision precision, bool on_gpu) {
    const Workload workload = {which, precision, which->size};
    char changes[MESSAGE_SIZE] = "";
    uint64_t hash = workload_recorded_hash(&workload, on_gpu);
    Record record = {0};
    if (find_changes(comm, which, options, changes)) {
        message_append(record.waiver, "with %s it is another problem than %s", changes,
                       which->name);
    } else if (!hash && !has_recorded_values(which)) {
        message_append(record.waiver, "%s has no record in %s precision", which->name,
                       workload_precision(&workload));
    } else {
        record = (Record){.name = which->name, .hash = hash};
        memcpy(record.expectations, which->expectations, sizeof record.expectations);
    }
    return record;
}

static const char *describe_record(const Case *which, uint64_t hash, char text[VALUE_SIZE]) {
    snprintf(text, VALUE_SIZE, "%016" PRIx64, hash);
    return hash ? text : has_recorded_values(which) ? "values" : "none";
}

void named_print_table(void) {
    printf("%-14s %-9s %10s %6s  %-16s  %-16s  %s\n", "name", "system", "particles", "steps",
           "mixed_on_cpu", "mixed_on_gpu", "double");
    EACH_CASE(which, FOR_BENCH) {
        const Workload mixed = {which, PRECISION_MIXED, which->size};
        char texts[3][VALUE_SIZE];
        printf("%-14s %-9s %10" PRId64 " %6" PRId64 "  %-16s  %-16s  %s\n", which->name,
               which->system, which->size.particles, which->size.steps,
               describe_record(which, which->mixed_hash, texts[0]),
               describe_record(which, workload_recorded_hash(&mixed, true), texts[1]),
               describe_record(which, which->double_hash, texts[2]));
    }
}
