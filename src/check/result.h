/* The results of nbody verify and nbody soak, on the screen and as JUnit XML. */
#pragma once

#include "base/failure.h"

#include <stdio.h>

typedef struct Result {
    char place[NAME_SIZE]; /* the GPU, or the whole job */
    char name[NAME_SIZE];
    uint64_t hash;
    bool failed;
    bool is_recorded; /* if not, the hash can only be held against other GPUs' */
    double seconds, rate;
    char findings[MESSAGE_SIZE]; /* a line for each check */
} Result;

/* Adds a line to the findings. */
void result_note(Result *result, bool holds, const char *format, ...) PRINTF_LIKE(3);

/* Gives only the verdict and the hash of a result that passed, unless `in_full`. */
void result_print(const Result *result, bool in_full);

typedef struct Suite {
    const char *command;
    const Result *results;
    int count;
    const char *error; /* why the command has not finished, or NULL */
} Suite;

void junit_print(FILE *file, const Suite *suite);

/* For --junit, which may name any file. */
bool junit_write(const char *path, const Suite *suite, Problem *problem);
