/* The direct sum in mixed precision on the CPU. */
#define NBODY_MIXED 1
#include "cpu/gravity/kernels.h"
#include "gravity/tile_pair.h"

#include <stdatomic.h>

/* A tile, twice over so that it can be read from any point on, and its sums. */
typedef struct Tile {
    float at[3][2 * TILE], rest[3][2 * TILE];
    float mass[2 * TILE], softening2[2 * TILE];
    float sums[SUM_PARTS][2 * TILE];
} Tile;

FORMULA void tile_load(Tile *tile, const Workspace *w, const TileTask *task, int number) {
    for (int i = 0; i < 2 * TILE; i++) {
        TilePoint point = tile_point_for(task, w->tile_points[number * TILE + i % TILE]);
        for (int k = 0; k < 3; k++) {
            tile->at[k][i] = point.at[k];
            tile->rest[k][i] = point.rest[k];
        }
        tile->mass[i] = point.mass;
        tile->softening2[i] = point.softening2;
    }
    memset(tile->sums, 0, sizeof tile->sums);
}

FORMULA TilePoint tile_point(const Tile *tile, int i) {
    return (TilePoint){{tile->at[0][i], tile->at[1][i], tile->at[2][i]},
                       tile->mass[i],
                       {tile->rest[0][i], tile->rest[1][i], tile->rest[2][i]},
                       tile->softening2[i]};
}

FORMULA PartialSum tile_sum(const Tile *tile, int i) {
    return (PartialSum){tile->sums[0][i], tile->sums[1][i], tile->sums[2][i], tile->sums[3][i]};
}

FORMULA void tile_set_sum(Tile *tile, int i, PartialSum sum) {
    tile->sums[0][i] = sum.x;
    tile->sums[1][i] = sum.y;
    tile->sums[2][i] = sum.z;
    tile->sums[3][i] = sum.potential;
}

/* Sliding one tile along the other makes every lane a pair of its own, so nothing is added across
 * lanes, and the width of the vectors cannot change a bit. */
FORMULA void tiles_meet(Tile *restrict targets, Tile *restrict sources, int count, bool same,
                        TileKind kind) {
    for (int slide = 0; slide < TILE; slide++) {
        bool is_self = same && slide == 0;
        for (int i = 0; i < (count & -8); i++) {
            TilePoint target = tile_point(targets, i);
            TilePoint source = tile_point(sources, i + slide);
            PartialSum on_target = tile_sum(targets, i);
            PartialSum on_source = tile_sum(sources, i + slide);
            tile_pair(&target, &source, is_self, kind, &on_target, &on_source);
            tile_set_sum(targets, i, on_target);
            tile_set_sum(sources, i + slide, on_source);
        }
        /* Without this, GCC 12 jams two slides into one loop, which reorders the sums. */
        atomic_signal_fence(memory_order_seq_cst);
    }
}

FORMULA void tile_hand_in(const Tile *tile, const Workspace *w, int number) {
    for (int i = 0; i < TILE; i++) {
        PartialSum one = tile_sum(tile, i);
        PartialSum other = tile_sum(tile, i + TILE);
        tile_sums_add_all(w, number * TILE + i,
                          (PartialSum){one.x + other.x, one.y + other.y, one.z + other.z,
                                       one.potential + other.potential});
    }
}

FORMULA void run_task(const Workspace *w, int64_t number) {
    TileTask task = tile_task(w->tiling, w->tile_far_in, w->pass, number);
    Tile targets;
    Tile sources;
    tile_load(&targets, w, &task, task.tile);
    int left = w->source_count - task.tile * TILE;
    int count = left < TILE ? left + 7 : TILE;
    for (int step = task.first_step; step < task.end_step; step++) {
        int partner = tile_partner(w->tiling, task.tile, step);
        tile_load(&sources, w, &task, partner);
        if (tile_task_is_plain(w, &task))
            tiles_meet(&targets, &sources, count, step == 0, (TileKind){false, false, false});
        else if (w->law.spline)
            tiles_meet(&targets, &sources, count, step == 0, (TileKind){true, true, false});
        else
            tiles_meet(&targets, &sources, count, step == 0, (TileKind){true, false, false});
        /* Within one tile, each pair has come up from both sides. */
        if (step > 0)
            tile_hand_in(&sources, w, partner);
    }
    tile_hand_in(&targets, w, task.tile);
}

SIMD_VERSIONS(run_task, (const Workspace *w, int64_t number), (w, number));

void cpu_sum_tiles(Device *device, const Workspace *w) {
    const Cpu *cpu = (Cpu *)device;
#pragma omp parallel for num_threads(cpu->threads) schedule(dynamic) if (w->task_count > 1)
    for (int64_t task = 0; task < w->task_count; task++)
        run_task_for[cpu->simd](w, w->first_task + task);
}
