/* Files in an open directory, which stays the same one whatever becomes of its path. Nothing here
 * calls MPI, and a failure leaves a whole message in `problem`. */
#pragma once

#include "base/problem.h"

#include <limits.h>
#include <stdint.h>
#include <stdio.h>

/* A file is written under its name plus this, and renamed once it is complete. */
#define UNFINISHED_SUFFIX ".unfinished"

#define DISK_REMEDY "check the disk's space, quota and permissions"

typedef struct Directory {
    int descriptor;
    char path[PATH_MAX]; /* for messages */
} Directory;

/* `path` is relative to `parent`, or without one to the working directory. False, with errno. */
bool directory_open(Directory *directory, const Directory *parent, const char *path);
void directory_close(Directory *directory);

/* Splits the path of a file, or of the one that it links to. */
void path_split(const char *path, char parent[PATH_MAX], char name[PATH_MAX]);

/* For a library that takes only paths. */
void file_path_by_descriptor(const Directory *directory, const char *name, char path[PATH_MAX]);

bool file_exists(const Directory *directory, const char *name);

/* Whether the name leads to the same file as `path`, or as `descriptor`. */
bool file_is_at(const Directory *directory, const char *name, const char *path);
bool file_is_open_as(const Directory *directory, const char *name, int descriptor);

/* Says that the file was not written. Returns false. */
bool file_blame(const Directory *directory, const char *name, const char *cause, Problem *problem);

/* These give false, with errno. A file system that cannot sync has not failed at it. */
bool file_sync(int descriptor);
bool file_write_at(int descriptor, const void *data, size_t bytes, int64_t offset);

/* Renames, and syncs the directory. The second never replaces a file. */
bool file_replace(const Directory *directory, const char *from, const char *to, Problem *problem);
bool file_add(const Directory *directory, const char *from, const char *to, Problem *problem);

/* True also if it was not there. */
bool file_remove(const Directory *directory, const char *name, Problem *problem);

/* Writes text so that the file is at all times either its old self or complete. Allocates nothing
 * that could end the job, so it can report a lack of memory. */
typedef void TextWriter(FILE *stream, const void *context);
bool file_write_text(const Directory *directory, const char *name, TextWriter *write,
                     const void *context, Problem *problem);
