/* The tree walk on the CPU, in one precision. It meets cells and sources in the GPU's order. */
#include "gravity/walk.h"

#include "cpu/gravity/targets.h"

typedef struct Walk {
    Group group;
    GroupFrame frame;
    Image image;
    Targets targets;
    LaneSums from_sources, from_cells;
    real local[LOCAL_TERMS][CELLS_PER_BATCH];
    WalkCounts counts;
    Siblings stack[WALK_STACK];
    int size;
} Walk;

/* The multipoles of a batch's far cells, laid out for SIMD. The other places have no mass. */
enum { POLE_WORDS = sizeof(Multipole) / sizeof(real) };
typedef struct FarCells {
    real words[POLE_WORDS][CELLS_PER_BATCH];
    int end; /* of the places in use */
    bool needs_spline;
} FarCells;

typedef union PoleWords {
    Multipole pole;
    real words[POLE_WORDS];
} PoleWords;

FORMULA void add_far_cells(Walk *restrict walk, const FarCells *restrict far, PairKind kind) {
    const GroupFrame frame = walk->frame;
    const int places = (far->end + 7) & -8;
    for (int place = 0; place < places; place++) {
        PoleWords cell;
        real local[LOCAL_TERMS];
        UNROLLED
        for (int k = 0; k < POLE_WORDS; k++)
            cell.words[k] = far->words[k][place];
        UNROLLED
        for (int k = 0; k < LOCAL_TERMS; k++)
            local[k] = walk->local[k][place];
        add_far_cell(local, &frame, &cell.pole, kind);
        UNROLLED
        for (int k = 0; k < LOCAL_TERMS; k++)
            walk->local[k][place] = local[k];
    }
}

FORMULA void add_cell(Walk *walk, const Multipole *pole, PairKind kind) {
    const Targets *targets = &walk->targets;
    const int lanes = targets->lanes & -8;
    for (int lane = 0; lane < lanes; lane++) {
        PartialSum sum = lane_sum(&walk->from_cells, lane);
        add_near_cell(&sum, target_position(targets, lane),
                      real_larger(targets->softening2[lane], pole->softening2), pole, kind);
        set_lane_sum(&walk->from_cells, lane, sum);
    }
}

FORMULA Softening softening_for(const GravityLaw *law, bool needs_spline) {
    return !NBODY_PERIODIC && !law->spline ? PLUMMER : needs_spline ? SPLINE : NEWTON;
}

FORMULA void add_run(const Workspace *w, Walk *walk, int first, int end) {
    bool needs_spline = false;
    for (int k = first; w->law.spline && !needs_spline && k < end; k++)
        needs_spline = frame_needs_spline(
            &walk->frame, point_mass_from(w->sources[k].at, 0, walk->frame.origin).at);
    CALL_WITH_KIND(softening_for(&w->law, needs_spline), w->update.measure, add_sources,
                   &walk->from_sources, &walk->targets, w->sources, first, end);
    walk->counts.sources += end - first;
}

FORMULA void add_leaf(const Workspace *w, Walk *walk, const Cell *leaf) {
    const int end = leaf->first + (int)leaf->count;
    if (!NBODY_PERIODIC) {
        add_run(w, walk, leaf->first, end);
        return;
    }
    for (int k = leaf->first; k < end; k++)
        if (frame_gap2(&walk->frame, point_mass_from(w->sources[k].at, 0, walk->frame.origin).at) <
            1)
            add_run(w, walk, k, k + 1);
}

FORMULA void meet_cell(const Workspace *w, Walk *walk, const Cell *cell, FarCells *far, int place) {
    const Cell moved = cell_in_image(cell, &walk->image);
    const Treatment treatment =
        group_treatment(&walk->group, &w->law, NBODY_PERIODIC ? &moved : cell);
    if (treatment == CELL_OPENED && cell->is_leaf)
        add_leaf(w, walk, cell);
    else if (treatment == CELL_OPENED)
        walk->stack[walk->size++] = siblings_of(cell->first, (int)cell->count);
    if (treatment != CELL_NEAR && treatment != CELL_FAR)
        return;
    const PoleWords accepted = {frame_multipole(&walk->frame, cell)};
    const bool needs_spline =
        w->law.spline && frame_needs_spline(&walk->frame, accepted.pole.centre.at);
    if (treatment == CELL_NEAR) {
        CALL_WITH_KIND(softening_for(&w->law, needs_spline), w->update.measure, add_cell, walk,
                       &accepted.pole);
        walk->counts.near_cells++;
        return;
    }
    UNROLLED
    for (int k = 0; k < POLE_WORDS; k++)
        far->words[k][place] = accepted.words[k];
    far->end = place + 1;
    far->needs_spline |= needs_spline;
    walk->counts.far_cells++;
}

FORMULA void walk_batch(const Workspace *w, Walk *walk) {
    const int taken = walk->size < PARENTS_PER_BATCH ? walk->size : PARENTS_PER_BATCH;
    Siblings taken_siblings[PARENTS_PER_BATCH];
    walk->size -= taken;
    memcpy(taken_siblings, walk->stack + walk->size, sizeof taken_siblings);
    FarCells far = {.end = 0};
    for (int place = 0; place < CELLS_PER_BATCH; place++)
        far.words[0][place] = 1; /* off the middle, or their terms would not be finite */
    for (int place = 0; place < taken * OCTANTS; place++) {
        const int index = sibling_at(taken_siblings[place / OCTANTS], place % OCTANTS);
        if (index != NO_CELL)
            meet_cell(w, walk, &w->cells[index], &far, place);
    }
    CALL_WITH_KIND(softening_for(&w->law, far.needs_spline), w->update.measure, add_far_cells, walk,
                   &far);
}

FORMULA void descend(const Workspace *w, Walk *walk) {
    walk->stack[walk->size++] = siblings_of(0, 1);
    while (walk->size > 0)
        walk_batch(w, walk);
}

FORMULA void walk_group(const Workspace *w, const Group *group) {
    Walk walk = {
        .group = *group, .frame = group_frame(group, &w->law), .targets.first = group->first};
    memcpy(walk.targets.centre, walk.frame.origin, sizeof walk.frame.origin);
    targets_load(&walk.targets, &w->sources[group->first], sizeof(Source), group->count);
    if (!NBODY_PERIODIC)
        descend(w, &walk);
    for (int number = 0; NBODY_PERIODIC && number < IMAGES; number++) {
        walk.image = image_numbered(&w->law, number);
        if (!image_is_reached(&walk.image, &w->law, &group->region.bounds))
            continue;
        walk.frame = frame_in_image(group, &w->law, &walk.image);
        memcpy(walk.targets.centre, walk.frame.origin, sizeof walk.frame.origin);
        descend(w, &walk);
    }

    real local[LOCAL_TERMS];
    for (int k = 0; k < LOCAL_TERMS; k++) {
        for (int half = CELLS_PER_BATCH / 2; half > 0; half /= 2)
            for (int place = 0; place < half; place++)
                walk.local[k][place] += walk.local[k][place + half];
        local[k] = walk.local[k][0];
    }
    for (int lane = 0; lane < group->count; lane++) {
        const WalkResult result = walk_result(&walk.frame, target_position(&walk.targets, lane),
                                              lane_sum(&walk.from_sources, lane),
                                              lane_sum(&walk.from_cells, lane), local, walk.counts);
        walk_finish_body(w, group, group->first + lane, &result);
    }
}

SIMD_VERSIONS(walk_group, (const Workspace *w, const Group *group), (w, group));

void WITH_BOUNDARY(WITH_PRECISION(cpu_walk))(const Cpu *cpu, const Workspace *w) {
#pragma omp parallel for num_threads(cpu->threads) schedule(dynamic, 4) if (w->group_count > 4)
    for (int index = 0; index < w->group_count; index++)
        if (group_walks_now(w, &w->groups[index], NBODY_MIXED))
            walk_group_for[cpu->simd](w, &w->groups[index]);
}
