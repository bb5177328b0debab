/* The tree walk on the CPU, in one precision. It meets cells and sources in the GPU's order. */
#include "cpu/gravity/targets.h"

FORMULA void interact_cell(Targets *targets, const Cell *cell, bool spline, bool measure) {
    const Multipole pole =
        multipole_from(point_mass_from(cell->centre, cell->mass, targets->centre), cell->moments,
                       cell->softening2);
    const int lanes = targets->lanes & -8;
    for (int lane = 0; lane < lanes; lane++) {
        PartialSum sum = target_sum(targets, lane);
        real softening2 = real_larger(targets->softening2[lane], pole.softening2);
        add_multipole(&sum, target_position(targets, lane), &pole,
                      real_choose(spline, LEAST_SOFTENING2, softening2), measure);
        target_set_sum(targets, lane, sum);
    }
}

typedef struct Walk {
    uint32_t stack[WALK_STACK];
    int size;
    int64_t work;
} Walk;

FORMULA void walk_batch(const Workspace *w, const Group *group, Targets *targets, Walk *walk) {
    int taken = walk->size < PARENTS_PER_BATCH ? walk->size : PARENTS_PER_BATCH;
    uint32_t taken_siblings[PARENTS_PER_BATCH];
    walk->size -= taken;
    memcpy(taken_siblings, walk->stack + walk->size, sizeof taken_siblings);
    const Cell *leaves[CELLS_PER_BATCH];
    int leaf_count = 0;
    for (int place = 0; place < taken * OCTANTS; place++) {
        int index = sibling_at(taken_siblings[place / OCTANTS], place % OCTANTS);
        if (index < 0 || w->cells[index].open2 < 0)
            continue;
        const Cell *cell = &w->cells[index];
        if (!bounds_open_cell(&group->bounds, cell)) {
            if (w->update.measure)
                interact_cell(targets, cell, w->law.spline, true);
            else
                interact_cell(targets, cell, w->law.spline, false);
            walk->work++;
        } else if (cell->is_leaf) {
            leaves[leaf_count++] = cell;
        } else {
            walk->stack[walk->size++] = siblings_of(cell->first, cell->count);
        }
    }
    for (int k = 0; k < leaf_count; k++) {
        targets_interact(targets, w, leaves[k]->first, leaves[k]->first + leaves[k]->count);
        walk->work += leaves[k]->count;
    }
}

FORMULA void walk_group(const Workspace *w, const Group *group) {
    Targets targets = {.first = group->first};
    if (NBODY_MIXED)
        bounds_middle(&group->bounds, targets.centre);
    targets_load(&targets, &w->sources[group->first], sizeof(Source), group->count);
    Walk walk = {.stack = {siblings_of(0, 1)}, .size = 1};
    while (walk.size > 0)
        walk_batch(w, group, &targets, &walk);
    targets_store(&targets, w, &w->gravitation[group->first], group->count);
    for (int k = 0; k < group->count; k++)
        w->bodies[group->first + k].work = walk.work + 1;
    atomic_add_wide(&w->counters->interactions, walk.work * group->count);
}

SIMD_VERSIONS(walk_group, (const Workspace *w, const Group *group), (w, group));

void WITH_PRECISION(cpu_walk)(const Cpu *cpu, const Workspace *w, Precision precision) {
#pragma omp parallel for num_threads(cpu->threads) schedule(dynamic, 4) if (w->group_count > 4)
    for (int index = 0; index < w->group_count; index++)
        if (group_walks_in_float(&w->groups[index], precision) == NBODY_MIXED)
            walk_group_for[cpu->simd](w, &w->groups[index]);
}
