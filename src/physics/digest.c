#include "physics/digest.h"

uint64_t digest_doubles(uint64_t digest, const double *values, int count) {
    for (int k = 0; k < count; k++)
        digest = digest_word(digest, double_to_bits(values[k]));
    return digest;
}

uint64_t digest_text(uint64_t digest, const char *text) {
    for (; *text; text++)
        digest = digest_word(digest, (unsigned char)*text);
    return digest_word(digest, 0);
}
