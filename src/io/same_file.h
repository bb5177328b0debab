/* Ranks open an input by its path, which need not lead to the same file on every host. */
#pragma once

#include "base/comm.h"

/* Equal for two looks at one file that did not change between them. */
typedef struct FileIdentity {
    int64_t size, inode, seconds, nanoseconds;
} FileIdentity;

/* These give -1 or false, with errno set, if the file cannot be opened. */
int file_open_identified(const char *path, FileIdentity *identity);
bool file_identify(const char *path, FileIdentity *identity);
bool file_identities_match(const FileIdentity *a, const FileIdentity *b);

/* Collective. Refuses a path that gives a rank which `reads` it other content than it gives rank 0.
 */
bool file_is_same_for_ranks(const Comm *comm, const char *path, bool reads, Problem *problem);
