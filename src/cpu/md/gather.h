/* Brings rows of four words, such as the positions of a list, into one array for each word. */
#pragma once

#include "cpu/md/state.h"
#include "physics/fixed_position.h"

enum { BATCH = 256 };

typedef struct Batch {
    _Alignas(32) coordinate words[4][BATCH];
} Batch;

FORMULA FixedPosition batch_position(const Batch *batch, int place) {
    return (FixedPosition){
        batch->words[0][place],
        {batch->words[1][place], batch->words[2][place], batch->words[3][place]}};
}

/* Puts a granule of a table's rows at `place` in the batch. Their numbers are `stride` apart in
 * the list. */
typedef void GatherFunction(const void *table, size_t row_bytes, const int *list, size_t stride,
                            Batch *batch, int place);

#define GATHERED_ROW(lane)                                                                         \
    (const void *)((const char *)table + (size_t)list[(size_t)(lane)*stride] * row_bytes)

FORMULA void gather_baseline(const void *table, size_t row_bytes, const int *list, size_t stride,
                             Batch *batch, int place) {
    for (int lane = 0; lane < LIST_GRANULE; lane++) {
        coordinate row[4];
        memcpy(row, GATHERED_ROW(lane), sizeof row);
        for (int k = 0; k < 4; k++)
            batch->words[k][place + lane] = row[k];
    }
}

/* Loading whole rows and transposing them beats the gather instructions. */
#ifndef __x86_64__
#define gather_avx2 gather_baseline
#elif NBODY_MIXED
TARGET_AVX2 static inline void gather_avx2(const void *table, size_t row_bytes, const int *list,
                                           size_t stride, Batch *batch, int place) {
    __m256 rows[4];
    for (int k = 0; k < 4; k++)
        rows[k] = _mm256_loadu2_m128(GATHERED_ROW(k + 4), GATHERED_ROW(k));
    __m256 wx01 = _mm256_unpacklo_ps(rows[0], rows[1]);
    __m256 wx23 = _mm256_unpacklo_ps(rows[2], rows[3]);
    __m256 yz01 = _mm256_unpackhi_ps(rows[0], rows[1]);
    __m256 yz23 = _mm256_unpackhi_ps(rows[2], rows[3]);
    _mm256_store_ps((float *)&batch->words[0][place], _mm256_shuffle_ps(wx01, wx23, 0x44));
    _mm256_store_ps((float *)&batch->words[1][place], _mm256_shuffle_ps(wx01, wx23, 0xee));
    _mm256_store_ps((float *)&batch->words[2][place], _mm256_shuffle_ps(yz01, yz23, 0x44));
    _mm256_store_ps((float *)&batch->words[3][place], _mm256_shuffle_ps(yz01, yz23, 0xee));
}
#else
TARGET_AVX2 static inline void gather_avx2(const void *table, size_t row_bytes, const int *list,
                                           size_t stride, Batch *batch, int place) {
    for (int first = 0; first < LIST_GRANULE; first += 4) {
        __m256d wx[2];
        __m256d yz[2];
        for (int k = 0; k < 2; k++) {
            const double *low = GATHERED_ROW(first + k);
            const double *high = GATHERED_ROW(first + k + 2);
            wx[k] = _mm256_loadu2_m128d(high, low);
            yz[k] = _mm256_loadu2_m128d(high + 2, low + 2);
        }
        int at = place + first;
        _mm256_store_pd((double *)&batch->words[0][at], _mm256_unpacklo_pd(wx[0], wx[1]));
        _mm256_store_pd((double *)&batch->words[1][at], _mm256_unpackhi_pd(wx[0], wx[1]));
        _mm256_store_pd((double *)&batch->words[2][at], _mm256_unpacklo_pd(yz[0], yz[1]));
        _mm256_store_pd((double *)&batch->words[3][at], _mm256_unpackhi_pd(yz[0], yz[1]));
    }
}
#endif

FORMULA GatherFunction *gather_for(Simd simd) {
    return simd == SIMD_AVX2 ? gather_avx2 : gather_baseline;
}
