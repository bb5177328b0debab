/* An error that the caller may survive. It keeps its first message, so a chain of calls can be
 * checked once at its end. */
#pragma once

#include <stdbool.h>

#define PRINTF_LIKE(format_at) __attribute__((format(printf, format_at, (format_at) + 1)))

enum { MESSAGE_SIZE = 2048 };

typedef struct Problem {
    bool found;
    char message[MESSAGE_SIZE];
} Problem;

/* Returns false, for `return problem_set(...)`. */
bool problem_set(Problem *problem, const char *format, ...) PRINTF_LIKE(2);

/* Adds to a string in a buffer of MESSAGE_SIZE bytes; what does not fit is cut. */
void message_append(char *message, const char *format, ...) PRINTF_LIKE(2);

/* The same for one word of a shell command, quoted if it must be. */
void message_append_for_shell(char *message, const char *word);
