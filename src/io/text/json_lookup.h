/* Finds members in JSON text, however it is laid out. */
#pragma once

#include "base/comm.h"

/* The text of a file of a report's size, at `path` from the open directory or AT_FDCWD. Release
 * with free(). NULL, with errno, if it cannot be read. */
char *json_load(const Comm *comm, int directory, const char *path);

/* Where the value of `key` starts in the object at `object`. NULL if that is NULL, is no complete
 * object, or lacks the key. */
const char *json_member(const char *object, const char *key);

/* Copies a number, a flag, or a string without its quotes. False for null and for NULL. */
bool json_scalar(const char *value, char *text, size_t size);
bool json_is(const char *value, const char *text);
bool json_is_digest(const char *value, uint64_t digest);

/* NaN unless the member is a number. */
double json_number(const char *object, const char *key);

/* Just past the value that starts at `value`, in an object that is complete. */
const char *json_skip(const char *value);
