/* Words and numbers from a text, with any spaces and line ends between them. A # starts a comment.
 * It keeps the first problem, with its line, and does nothing after it. */
#pragma once

#include "base/comm.h"

#include <stddef.h>

typedef struct Scanner {
    const char *at, *end;
    int line;
    long taken; /* words so far */
    Problem problem;
} Scanner;

/* A whole file, to be released with memory_release() also after a problem. */
char *text_load(const Comm *comm, const char *path, size_t *length, Problem *problem);

Scanner scanner_over(const char *text, size_t length);

static inline bool scanner_ok(const Scanner *scanner) {
    return !scanner->problem.found;
}

void scanner_fail(Scanner *scanner, const char *format, ...) PRINTF_LIKE(2);
void scanner_skip_line(Scanner *scanner);

/* `what` names the expected thing in a message. */
void scanner_word_on_line(Scanner *scanner, const char *what, char *word, size_t room);
double scanner_number(Scanner *scanner, const char *what);
int scanner_count(Scanner *scanner, const char *what, int most);

/* These take the next word if there is one, and never fail. They give false or NAN otherwise. */
bool scanner_optional_word(Scanner *scanner, bool across_lines, char *word, size_t room);
double scanner_optional_number(Scanner *scanner, bool across_lines);
