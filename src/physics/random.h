/* Counter-based random numbers: Philox4x32-10 (Salmon et al., SC11). A draw depends on what it is
 * for, never on who makes it or when. */
#pragma once

#include "physics/portable.h"

typedef enum RandomPurpose {
    RANDOM_INITIAL_VELOCITY = 1,
    RANDOM_LANGEVIN,
    RANDOM_PLACEMENT,
    RANDOM_MAXWELL,
    RANDOM_WAVE
} RandomPurpose;

typedef struct RandomWords {
    uint32_t words[4];
} RandomWords;

FORMULA RandomWords philox(RandomWords counter, uint64_t key) {
    uint32_t key_low = (uint32_t)key;
    uint32_t key_high = (uint32_t)(key >> 32);
    for (int round = 0; round < 10; round++) {
        uint64_t first = (uint64_t)0xd2511f53U * counter.words[0];
        uint64_t second = (uint64_t)0xcd9e8d57U * counter.words[2];
        RandomWords next = {
            {(uint32_t)(second >> 32) ^ counter.words[1] ^ key_low, (uint32_t)second,
             (uint32_t)(first >> 32) ^ counter.words[3] ^ key_high, (uint32_t)first}};
        counter = next;
        key_low += 0x9e3779b9U;
        key_high += 0xbb67ae85U;
    }
    return counter;
}

FORMULA RandomWords random_draw(uint64_t seed, RandomPurpose purpose, int64_t id, int64_t step) {
    uint64_t when = (uint64_t)step | (uint64_t)purpose << 56;
    RandomWords counter = {
        {(uint32_t)id, (uint32_t)((uint64_t)id >> 32), (uint32_t)when, (uint32_t)(when >> 32)}};
    return philox(counter, seed);
}

/* Uniform in (-1/2, 1/2). */
FORMULA double random_centred(uint32_t word) {
    return ((double)word + 0.5) * 0x1p-32 - 0.5;
}

typedef struct RandomNormals {
    float values[4];
} RandomNormals;

/* -2 ln u for a uniform u that is never 0. */
FORMULA float random_radius2(uint32_t word) {
    uint32_t bits = float_to_bits(((float)word + 0.5F) * 0x1p-32F) + (0x3f800000U - 0x3f3504f3U);
    float mantissa = float_from_bits((bits & 0x7fffffU) + 0x3f3504f3U);
    float ratio = (mantissa - 1) * float_reciprocal(mantissa + 1);
    float ratio2 = ratio * ratio;
    float series = fmaf(fmaf(fmaf(1.0F / 7, ratio2, 0.2F), ratio2, 1.0F / 3), ratio2, 1);
    return fmaf((float)(127 - (int)(bits >> 23)), 1.3862944F, -4 * ratio * series);
}

/* Box and Muller's transform, in float and without libm. Two bits pick a quarter of the circle. */
FORMULA RandomNormals random_normals(RandomWords draw) {
    RandomNormals normals;
    for (int k = 0; k < 4; k += 2) {
        uint32_t word = draw.words[k + 1];
        float angle = ((float)(int32_t)(word << 2) + 2) * (0.78539816F * 0x1p-31F);
        float square = angle * angle;
        float sine = angle * fmaf(fmaf(fmaf(-1.0F / 5040, square, 1.0F / 120), square, -1.0F / 6),
                                  square, 1);
        float cosine = fmaf(
            fmaf(fmaf(fmaf(1.0F / 40320, square, -1.0F / 720), square, 1.0F / 24), square, -0.5F),
            square, 1);
        float radius = sqrtf(random_radius2(draw.words[k]));
        radius = word >> 31 ? -radius : radius;
        normals.values[k] = radius * (word >> 30 & 1 ? sine : cosine);
        normals.values[k + 1] = radius * (word >> 30 & 1 ? cosine : sine);
    }
    return normals;
}
