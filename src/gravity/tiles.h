/* The mixed-precision direct sum. Sources, in order of id, form tiles. A task takes one tile
 * against a run of later ones, in float, for both partners. Its sums are then added as integers, so
 * it does not matter who runs which task, or when. */
#pragma once

#include "physics/atomic.h"
#include "physics/gravity.h"

enum { TILE = 256 };

/* A source as floats from the origin. `rest` is what they leave of its position. */
typedef struct __attribute__((aligned(16))) TilePoint {
    float at[3], mass;
    float rest[3], softening2;
} TilePoint;

/* Beyond this many softenings from the origin, a pair needs `rest`. */
#define NEAR_SOFTENINGS 4096

/* Tile t meets tiles t to t + count / 2, around the ring. */
typedef struct Tiling {
    int count;
    int run; /* tiles in a task */
    int runs_per_tile;
} Tiling;

static inline Tiling tiling_for(int64_t sources) {
    int64_t count = (sources + TILE - 1) / TILE;
    /* Longer runs save additions, once there are enough tasks to fill a GPU many times over. */
    int64_t run = count * count / 65536;
    run = run < 1 ? 1 : run > 8 ? 8 : run;
    Tiling tiling = {(int)count, (int)run, (int)(count / 2 / run + 1)};
    return tiling;
}

typedef struct TileTask {
    int tile;
    int first_step, end_step; /* its partners are this many tiles on */
    bool needs_rest;
} TileTask;

FORMULA int tile_partner(Tiling tiling, int tile, int step) {
    return tile + step < tiling.count ? tile + step : tile + step - tiling.count;
}

FORMULA TileTask tile_task(Tiling tiling, const int64_t *far_in, int64_t pass, int64_t number) {
    TileTask task = {(int)(number / tiling.runs_per_tile),
                     (int)(number % tiling.runs_per_tile) * tiling.run, 0, false};
    /* Opposite tiles of an even ring meet from the first half only. */
    bool met_already = tiling.count % 2 == 0 && task.tile >= tiling.count / 2;
    int steps = tiling.count / 2 + !met_already;
    task.end_step = task.first_step + tiling.run < steps ? task.first_step + tiling.run : steps;
    for (int step = task.first_step; far_in[task.tile] == pass && step < task.end_step; step++)
        task.needs_rest |= far_in[tile_partner(tiling, task.tile, step)] == pass;
    return task;
}

/* A float goes whole into the one of four integers that suits its size. Together they span 2^-76 to
 * 2^44, with room for 2^15 terms. */
enum { BINS = 4, BIN_BITS = 24, LOWEST_BIN_BIT = -76, SUM_PARTS = 4, SUM_LANES = 32 };
enum { MOST_TILED_SOURCES = TILE << 15 };

/* The sums of SUM_LANES neighbouring sources: acceleration along x, y and z, and potential. */
typedef struct TileSums {
    int64_t bins[SUM_PARTS][BINS][SUM_LANES];
    int64_t out_of_range[SUM_LANES];
} TileSums;

FORMULA void tile_sums_clear(TileSums *all, int source) {
    TileSums *sums = &all[source / SUM_LANES];
    for (int part = 0; part < SUM_PARTS; part++)
        for (int bin = 0; bin < BINS; bin++)
            sums->bins[part][bin][source % SUM_LANES] = 0;
    sums->out_of_range[source % SUM_LANES] = 0;
}

FORMULA void tile_sums_add(TileSums *all, int source, int part, float term) {
    TileSums *sums = &all[source / SUM_LANES];
    int exponent = (int)(float_to_bits(term) >> 23 & 0xff) - 127;
    int above_lowest = exponent - LOWEST_BIN_BIT - BIN_BITS;
    int bin = above_lowest > 0 ? above_lowest / BIN_BITS : 0;
    if (bin >= BINS) {
        atomic_add_wide(&sums->out_of_range[source % SUM_LANES], 1);
        return;
    }
    float per_unit = float_from_bits((uint32_t)(127 - LOWEST_BIN_BIT - BIN_BITS * bin) << 23);
    atomic_add_wide(&sums->bins[part][bin][source % SUM_LANES], (int64_t)(term * per_unit));
}

FORMULA double tile_sums_value(const TileSums *all, int source, int part) {
    const TileSums *sums = &all[source / SUM_LANES];
    double value = 0;
    for (int bin = BINS - 1; bin >= 0; bin--)
        value = fma(value, 0x1p24, (double)sums->bins[part][bin][source % SUM_LANES]);
    return sums->out_of_range[source % SUM_LANES] ? (double)INFINITY : value * 0x1p-76;
}
