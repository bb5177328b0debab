#include "io/text/json_lookup.h"

#include "base/memory.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define SPACE " \t\r\n"

enum { MOST_BYTES = 1 << 20 };

char *json_load(const Comm *comm, int directory, const char *path) {
    /* A FIFO with no writer then reads as empty, and one with a writer is still waited for. */
    int descriptor = openat(directory, path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (descriptor < 0)
        return NULL;
    char *text = ALLOCATE(comm, char, MOST_BYTES + 1);
    ssize_t length = fcntl(descriptor, F_SETFL, 0) == 0 ? 1 : -1;
    for (size_t done = 0; length > 0; done += (size_t)length)
        length = read(descriptor, text + done, MOST_BYTES - done);
    int error = errno;
    close(descriptor);
    if (length == 0)
        return text;
    free(text);
    errno = error;
    return NULL;
}

static const char *skip_space(const char *at) {
    return at + strspn(at, SPACE);
}

/* Just past the string or word at `at`, or at the end of the text. */
static const char *skip_scalar(const char *at) {
    if (*at != '"')
        return at + strcspn(at, SPACE ",:[]{}\"");
    for (at++; *at && *at != '"'; at++)
        at += *at == '\\' && at[1];
    return at + (*at == '"');
}

const char *json_member(const char *object, const char *key) {
    if (!object || *skip_space(object) != '{')
        return NULL;
    const char *value = NULL;
    size_t length = strlen(key);
    int depth = 0;
    for (const char *at = skip_space(object); *at;) {
        depth += (*at == '{' || *at == '[') - (*at == '}' || *at == ']');
        if (depth == 0)
            return value;
        const char *end = skip_scalar(at);
        const char *next = skip_space(end > at ? end : at + 1);
        if (depth == 1 && *at == '"' && *next == ':' && (size_t)(end - at) == length + 2 &&
            strncmp(at + 1, key, length) == 0)
            value = skip_space(next + 1);
        at = next;
    }
    return NULL;
}

bool json_scalar(const char *value, char *text, size_t size) {
    if (!value || strncmp(value, "null", 4) == 0)
        return false;
    int quotes = *value == '"';
    snprintf(text, size, "%.*s", (int)(skip_scalar(value) - value) - 2 * quotes, value + quotes);
    return true;
}

bool json_is(const char *value, const char *text) {
    char found[NAME_SIZE];
    return json_scalar(value, found, sizeof found) && strcmp(found, text) == 0;
}

bool json_is_digest(const char *value, uint64_t digest) {
    char text[NAME_SIZE];
    snprintf(text, sizeof text, "%016" PRIx64, digest);
    return json_is(value, text);
}

double json_number(const char *object, const char *key) {
    char text[NAME_SIZE] = "";
    char *end = NULL;
    json_scalar(json_member(object, key), text, sizeof text);
    double number = strtod(text, &end);
    return end > text && !*end ? number : NAN;
}

const char *json_skip(const char *value) {
    int depth = 0;
    do {
        depth += (*value == '{' || *value == '[') - (*value == '}' || *value == ']');
        const char *end = skip_scalar(value);
        value = end > value ? end : value + 1;
    } while (depth > 0);
    return value;
}
