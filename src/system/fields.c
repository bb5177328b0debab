#include "system/fields.h"

#include "physics/digest.h"

#define FIELD_ROW(type, name, shape, ...)                                                          \
    {#name,         offsetof(Particle, name),          sizeof(type shape),                         \
     SCALAR_##type, sizeof(type shape) / sizeof(type), __VA_ARGS__},

// NOLINTNEXTLINE(bugprone-sizeof-expression): a scalar is one wide
const Field FIELDS[] = {EACH_FIELD(FIELD_ROW, FIELD_ROW){0}};

uint64_t fields_digest(const Particles *particles, int flags) {
    const Field *ordered[FIELD_COUNT] = {0};
    for (const Field *field = FIELDS; field->name; field++)
        ordered[field->place_in_digest] = (field->flags & flags) == flags ? field : NULL;
    uint64_t sum = 0;
    for (int64_t i = 0; i < particles->count; i++) {
        uint64_t digest = 0;
        for (int place = 0; place < FIELD_COUNT; place++)
            for (int k = 0; ordered[place] && k < ordered[place]->width; k++) {
                const void *values = (const char *)&particles->items[i] + ordered[place]->offset;
                uint64_t word = 0;
                if (ordered[place]->scalar == SCALAR_int32_t)
                    word = ((const uint32_t *)values)[k];
                else
                    memcpy(&word, (const uint64_t *)values + k, sizeof word);
                if (!(ordered[place]->flags & OPTIONAL))
                    digest = digest_word(digest, word);
                else if (word != 0)
                    digest = digest_word(digest_word(digest, (uint64_t)place), word);
            }
        sum += digest;
    }
    return sum;
}
