/* Brings the positions of a list into one array for each axis. */
#pragma once

#include "cpu/md/state.h"
#include "physics/fixed_position.h"

enum { BATCH = 256 };

typedef struct Batch {
    _Alignas(32) coordinate flags[BATCH], at[3][BATCH];
} Batch;

FORMULA FixedPosition batch_position(const Batch *batch, int place) {
    return (FixedPosition){batch->flags[place],
                           {batch->at[0][place], batch->at[1][place], batch->at[2][place]}};
}

/* Puts one granule of the list at `place` in the batch. */
typedef void GatherFunction(const FixedPosition *positions, const int *list, Batch *batch,
                            int place);

FORMULA void gather_baseline(const FixedPosition *positions, const int *list, Batch *batch,
                             int place) {
    for (int lane = 0; lane < LIST_GRANULE; lane++) {
        batch->flags[place + lane] = positions[list[lane]].flags;
        for (int k = 0; k < 3; k++)
            batch->at[k][place + lane] = positions[list[lane]].at[k];
    }
}

/* Loading whole positions and transposing them beats the gather instructions. */
#ifndef __x86_64__
#define gather_avx2 gather_baseline
#elif NBODY_MIXED
TARGET_AVX2 static inline void gather_avx2(const FixedPosition *positions, const int *list,
                                           Batch *batch, int place) {
    __m256 rows[4];
    for (int k = 0; k < 4; k++)
        rows[k] = _mm256_loadu2_m128((const float *)&positions[list[k + 4]],
                                     (const float *)&positions[list[k]]);
    __m256 wx01 = _mm256_unpacklo_ps(rows[0], rows[1]);
    __m256 wx23 = _mm256_unpacklo_ps(rows[2], rows[3]);
    __m256 yz01 = _mm256_unpackhi_ps(rows[0], rows[1]);
    __m256 yz23 = _mm256_unpackhi_ps(rows[2], rows[3]);
    _mm256_store_ps((float *)&batch->flags[place], _mm256_shuffle_ps(wx01, wx23, 0x44));
    _mm256_store_ps((float *)&batch->at[0][place], _mm256_shuffle_ps(wx01, wx23, 0xee));
    _mm256_store_ps((float *)&batch->at[1][place], _mm256_shuffle_ps(yz01, yz23, 0x44));
    _mm256_store_ps((float *)&batch->at[2][place], _mm256_shuffle_ps(yz01, yz23, 0xee));
}
#else
TARGET_AVX2 static inline void gather_avx2(const FixedPosition *positions, const int *list,
                                           Batch *batch, int place) {
    for (int first = 0; first < LIST_GRANULE; first += 4) {
        __m256d wx[2];
        __m256d yz[2];
        for (int k = 0; k < 2; k++) {
            const double *low = (const double *)&positions[list[first + k]];
            const double *high = (const double *)&positions[list[first + k + 2]];
            wx[k] = _mm256_loadu2_m128d(high, low);
            yz[k] = _mm256_loadu2_m128d(high + 2, low + 2);
        }
        _mm256_store_pd((double *)&batch->flags[place + first], _mm256_unpacklo_pd(wx[0], wx[1]));
        _mm256_store_pd((double *)&batch->at[0][place + first], _mm256_unpackhi_pd(wx[0], wx[1]));
        _mm256_store_pd((double *)&batch->at[1][place + first], _mm256_unpacklo_pd(yz[0], yz[1]));
        _mm256_store_pd((double *)&batch->at[2][place + first], _mm256_unpackhi_pd(yz[0], yz[1]));
    }
}
#endif
