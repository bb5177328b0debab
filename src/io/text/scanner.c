#include "io/text/scanner.h"

#include "base/memory.h"

#include <ctype.h>
#include <errno.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { NUMBER_SIZE = 64 };

char *text_load(const Comm *comm, const char *path, size_t *length, Problem *problem) {
    const double largest_bytes = 1e9;
    FILE *stream = fopen(path, "r");
    char *text = NULL;
    *length = 0;
    while (stream && !feof(stream) && !ferror(stream) && (double)*length < largest_bytes) {
        RESERVE(comm, text, (int64_t)(2 * *length + BUFSIZ));
        *length += fread(text + *length, 1, *length + BUFSIZ, stream);
    }
    if (!stream || ferror(stream))
        problem_set(problem, "%s", strerror(errno));
    else if (!feof(stream))
        problem_set(problem, "is over 1 GB");
    if (stream)
        fclose(stream);
    return text;
}

/* Windows may start UTF-8 with a mark. */
Scanner scanner_over(const char *text, size_t length) {
    const bool marked = length >= 3 && memcmp(text, "\xef\xbb\xbf", 3) == 0;
    return (Scanner){.at = marked ? text + 3 : text, .end = text + length, .line = 1};
}

void scanner_fail(Scanner *scanner, const char *format, ...) {
    char message[MESSAGE_SIZE];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    problem_set(&scanner->problem, "line %d: %s", scanner->line, message);
}

static bool ends_line(char character) {
    return character == '\n' || character == '\r';
}

void scanner_skip_line(Scanner *scanner) {
    while (scanner->at < scanner->end && !ends_line(*scanner->at))
        scanner->at++;
    if (scanner->at == scanner->end)
        return;
    scanner->at +=
        *scanner->at == '\r' && scanner->at + 1 < scanner->end && scanner->at[1] == '\n' ? 2 : 1;
    scanner->line += scanner->at < scanner->end;
}

static bool parts_words(char character) {
    return isspace((unsigned char)character) || character == '#';
}

/* True if a word follows. */
static bool find_word(Scanner *scanner, bool across_lines) {
    while (scanner->at < scanner->end && parts_words(*scanner->at)) {
        if (!ends_line(*scanner->at) && *scanner->at != '#')
            scanner->at++;
        else if (across_lines)
            scanner_skip_line(scanner);
        else
            return false;
    }
    return scanner->at < scanner->end;
}

static void take_word(Scanner *scanner, bool across_lines, const char *what, char *word,
                      size_t room) {
    *word = '\0';
    if (!scanner_ok(scanner))
        return;
    if (!find_word(scanner, across_lines)) {
        scanner_fail(scanner, "the %s ends where %s should be", across_lines ? "file" : "line",
                     what);
        return;
    }
    size_t length = 0;
    for (; scanner->at < scanner->end && !parts_words(*scanner->at); scanner->at++, length++)
        if (length + 1 < room)
            word[length] = isprint((unsigned char)*scanner->at) ? *scanner->at : (char)'?';
    word[length < room ? length : room - 1] = '\0';
    if (length >= room)
        scanner_fail(scanner, "'%s...' is too long for %s", word, what);
}

void scanner_word_on_line(Scanner *scanner, const char *what, char *word, size_t room) {
    take_word(scanner, false, what, word, room);
    scanner->taken += scanner_ok(scanner);
}

/* NAN if the word is no finite number. */
static double number_in(const char *word) {
    /* Fortran writes the exponents of doubles with a D. */
    char number[NUMBER_SIZE];
    memcpy(number, word, strlen(word) + 1);
    char *exponent = strpbrk(number, "dD");
    if (exponent)
        *exponent = 'e';
    char *end = NULL;
    double value = strtod(number, &end);
    return *end || !isfinite(value) ? NAN : value;
}

double scanner_number(Scanner *scanner, const char *what) {
    char word[NUMBER_SIZE];
    take_word(scanner, true, what, word, sizeof word);
    double value = number_in(word);
    if (isnan(value))
        scanner_fail(scanner, "'%s' stands where %s should be", word, what);
    scanner->taken += scanner_ok(scanner);
    return scanner_ok(scanner) ? value : 0;
}

bool scanner_optional_word(Scanner *scanner, bool across_lines, char *word, size_t room) {
    Scanner ahead = *scanner;
    take_word(&ahead, across_lines, "a word", word, room);
    if (scanner_ok(&ahead))
        *scanner = ahead;
    return scanner_ok(&ahead);
}

double scanner_optional_number(Scanner *scanner, bool across_lines) {
    char word[NUMBER_SIZE];
    return scanner_optional_word(scanner, across_lines, word, sizeof word) ? number_in(word) : NAN;
}

int scanner_count(Scanner *scanner, const char *what, int most) {
    double value = scanner_number(scanner, what);
    if (value >= 0 && value <= most && value == floor(value))
        return (int)value;
    scanner_fail(scanner, "%s is %g, but must be a whole number up to %d", what, value, most);
    return 0;
}
