#include "system/fields.h"

#include "base/parallel.h"
#include "physics/digest.h"

#define FIELD_ROW(type, name, shape, ...)                                                          \
    {#name,         offsetof(Particle, name),          sizeof(type shape),                         \
     SCALAR_##type, sizeof(type shape) / sizeof(type), __VA_ARGS__},

// NOLINTNEXTLINE(bugprone-sizeof-expression): a scalar is one wide
const Field FIELDS[] = {EACH_FIELD(FIELD_ROW, FIELD_ROW){0}};

static uint64_t word_of(const Particle *particle, const Field *field, int k) {
    const void *values = (const char *)particle + field->offset;
    uint64_t word = 0;
    if (field->scalar == SCALAR_int32_t)
        word = ((const uint32_t *)values)[k];
    else
        memcpy(&word, (const uint64_t *)values + k, sizeof word);
    return word;
}

/* A digest is a long chain of multiplications, so those of several particles run side by side. */
enum { DIGEST_BATCH = 32 };

static uint64_t digest_field(uint64_t digest, const Field *field, uint64_t word) {
    if (!(field->flags & OPTIONAL))
        return digest_word(digest, word);
    return word ? digest_word(digest_word(digest, (uint64_t)field->place_in_digest), word) : digest;
}

uint64_t fields_digest(const Particles *particles, int flags) {
    const Field *ordered[FIELD_COUNT] = {0};
    for (const Field *field = FIELDS; field->name; field++)
        ordered[field->place_in_digest] = (field->flags & flags) == flags ? field : NULL;
    uint64_t sum = 0;
    PARALLEL_FOR_WITH(particles->count, reduction(+ : sum))
    for (int64_t first = 0; first < particles->count; first += DIGEST_BATCH) {
        int64_t left = particles->count - first;
        int count = left < DIGEST_BATCH ? (int)left : DIGEST_BATCH;
        uint64_t digests[DIGEST_BATCH] = {0};
        for (int place = 0; place < FIELD_COUNT; place++)
            for (int k = 0; ordered[place] && k < ordered[place]->width; k++)
                for (int i = 0; i < count; i++)
                    digests[i] =
                        digest_field(digests[i], ordered[place],
                                     word_of(&particles->items[first + i], ordered[place], k));
        for (int i = 0; i < count; i++)
            sum += digests[i];
    }
    return sum;
}
