/* A word that follows a message, and ties it to its sender and its place in a sequence. */
#pragma once

#include "physics/digest.h"

#include <string.h>

static inline uint64_t checksum_of(const char *data, size_t bytes, uint64_t serial, int sender) {
    uint64_t digest = digest_word(digest_word(0, serial), (uint64_t)sender);
    for (size_t at = 0; at < bytes; at += sizeof digest) {
        uint64_t word = 0;
        if (bytes - at < sizeof word)
            memcpy(&word, data + at, bytes - at);
        else
            memcpy(&word, data + at, sizeof word);
        digest = digest_word(digest, word);
    }
    return digest;
}

static inline void checksum_append(char *data, size_t bytes, uint64_t serial, int sender) {
    uint64_t checksum = checksum_of(data, bytes, serial, sender);
    memcpy(data + bytes, &checksum, sizeof checksum);
}

static inline bool checksum_holds(const char *data, size_t bytes, uint64_t serial, int sender) {
    uint64_t checksum = checksum_of(data, bytes, serial, sender);
    return memcmp(data + bytes, &checksum, sizeof checksum) == 0;
}
