/* The observables by name: the columns of thermo.csv, and keys of the report. */
#pragma once

#include "physics/observables.h"

typedef struct Keyword {
    const char *name;
    size_t offset;
    int runs;         /* which kinds log it */
    bool is_headline; /* has a place of its own in every report */
} Keyword;

/* The table ends with a row whose name is NULL. */
extern const Keyword KEYWORDS[];

bool keyword_is_logged(const Keyword *keyword, const Model *model);
double keyword_value(const Keyword *keyword, const Observables *seen);
