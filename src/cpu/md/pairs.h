/* The pairs of a group, a batch at a time. Each SIMD lane has an atom, as each thread of a GPU has.
 *
 * A pair is a chain of some twenty operations, too long for a core to overlap with enough others.
 * So a batch goes through short loops, one after the other: separations, terms, and sums. */
#pragma once

#include "cpu/md/gather.h"
#include "md/plain.h"

typedef struct Group {
    coordinate flags[LANES], at[3][LANES];
    const FixedPosition *positions;
    const int *lists;
    size_t stride;
    int longest;
} Group;

/* Lanes past the last atom repeat it. */
FORMULA Group group_from(const Atoms *atoms, int first) {
    Group group = {.positions = atoms->neighbours,
                   .lists = list_of_atom(atoms, first),
                   .stride = atoms->lists.atom_stride,
                   .longest = longest_list(atoms, first)};
    int last = group_end(atoms, first) - 1;
    for (int lane = 0; lane < LANES; lane++) {
        const FixedPosition *own = &group.positions[min_int(first + lane, last)];
        group.flags[lane] = own->flags;
        for (int k = 0; k < 3; k++)
            group.at[k][lane] = own->at[k];
    }
    return group;
}

FORMULA FixedPosition own_position(const Group *group, int lane) {
    return (FixedPosition){group->flags[lane],
                           {group->at[0][lane], group->at[1][lane], group->at[2][lane]}};
}

enum { ENTRIES = BATCH / LANES };

/* By entry of the lists, and by lane. */
typedef struct Pairs {
    int entries;
    _Alignas(32) coordinate flags[ENTRIES][LANES];
    real x[ENTRIES][LANES], y[ENTRIES][LANES], z[ENTRIES][LANES], length2[ENTRIES][LANES];
    /* As in a TablePoint, and the rows of a table that the atom and its neighbour read. */
    real fraction[ENTRIES][LANES], inverse_distance[ENTRIES][LANES];
    int mine[ENTRIES][LANES], theirs[ENTRIES][LANES];
    /* As in PairTerms. */
    real force[ENTRIES][LANES], energy[ENTRIES][LANES], energy_scale[ENTRIES][LANES];
    real shift[ENTRIES][LANES];
} Pairs;

/* Each entry also prefetches a line of the next group's lists, whose short rows a core does not see
 * coming. */
FORMULA void gather_separations(Simd simd, const Group *group, int first, Pairs *restrict pairs) {
    enum { INTS_PER_LINE = 16 };
    const int *ahead = group->lists + LANES * group->stride + (size_t)first * INTS_PER_LINE;
    int entries = pairs->entries = min_int(group->longest - first, ENTRIES);
    for (int k = 0; k < entries; k++, ahead += INTS_PER_LINE) {
        __builtin_prefetch(ahead);
        Batch batch;
        gather_for(simd)(group->positions, sizeof(FixedPosition), group->lists + first + k,
                         group->stride, &batch, 0);
#ifdef __clang__ /* which would take the first lane apart, and then not vectorise */
        __asm__("" : "+m"(batch));
#endif
        EACH_LANE {
            const FixedPosition own = own_position(group, lane);
            const FixedPosition other = batch_position(&batch, lane);
            const Separation apart = separation_of(&own, &other);
            pairs->flags[k][lane] = other.flags;
            pairs->x[k][lane] = apart.x;
            pairs->y[k][lane] = apart.y;
            pairs->z[k][lane] = apart.z;
            pairs->length2[k][lane] = apart.length2;
        }
    }
}

/* Not inlined, so that the loop has a register for each list. */
__attribute__((noinline)) static void separations_baseline(const Group *group, int first,
                                                           Pairs *pairs) {
    gather_separations(SIMD_BASELINE, group, first, pairs);
}

__attribute__((noinline)) TARGET_AVX2 static void separations_avx2(const Group *group, int first,
                                                                   Pairs *pairs) {
    gather_separations(SIMD_AVX2, group, first, pairs);
}

/* Begins the batch that starts at entry `first` of the lists. */
FORMULA void find_separations(Simd simd, const Group *group, int first, Pairs *pairs) {
    (simd == SIMD_AVX2 ? separations_avx2 : separations_baseline)(group, first, pairs);
}

/* From here on, only its flags matter. */
FORMULA FixedPosition other_atom(const Pairs *pairs, int k, int lane) {
    return (FixedPosition){.flags = pairs->flags[k][lane]};
}

FORMULA void find_rows(const Coefficients *coefficients, Style style, const Group *group,
                       Pairs *pairs) {
    for (int k = 0; k < pairs->entries; k++)
        EACH_LANE {
            const FixedPosition own = own_position(group, lane);
            const FixedPosition other = other_atom(pairs, k, lane);
            if (style.interaction != STYLE_eam) {
                pairs->mine[k][lane] = mixture_row(coefficients, &own, &other);
                continue;
            }
            const EamSplines *eam = &coefficients->eam;
            const TablePoint point = eam_point(eam, pairs->length2[k][lane]);
            pairs->fraction[k][lane] = point.fraction;
            pairs->inverse_distance[k][lane] = point.inverse_distance;
            pairs->mine[k][lane] = eam_row(eam, style.mixture, &own, &other, point);
            if (style.mixture)
                pairs->theirs[k][lane] = eam_row(eam, true, &other, &own, point);
        }
}

FORMULA TablePoint point_at(const EamSplines *eam, const Pairs *pairs, int k, int lane) {
    return (TablePoint){pairs->length2[k][lane] < eam->cutoff2, 0, pairs->fraction[k][lane],
                        pairs->inverse_distance[k][lane]};
}

FORMULA Cubic cubic_at(const Batch *rows, int place) {
    Cubic cubic;
    for (int k = 0; k < 4; k++)
        cubic.c[k] = real_from_bits(rows->words[k][place]);
    return cubic;
}

/* A compiler would load a table one real at a time. A pair has up to three rows of four, and those
 * that its style does not use are dropped as dead code. */
FORMULA void gather_rows(Simd simd, const Coefficients *coefficients, Style style,
                         const Pairs *pairs, int k, Batch *rows) {
    GatherFunction *gather = gather_for(simd);
    const EamSplines *eam = &coefficients->eam;
    if (style.interaction == STYLE_eam) {
        gather(eam->densities, sizeof(Cubic), pairs->mine[k], 1, rows, 0);
        gather(eam->pairs, sizeof(Cubic), pairs->mine[k], 1, rows, LANES);
        if (style.mixture)
            gather(eam->densities, sizeof(Cubic), pairs->theirs[k], 1, rows, 2 * LANES);
    } else if (style.mixture) {
        const PairCoefficients *table = coefficients->mixture;
        gather(&table->cutoff2, sizeof *table, pairs->mine[k], 1, rows, 0);
        gather(&table->values[3], sizeof *table, pairs->mine[k], 1, rows, LANES);
        gather(&table->missing_shift, sizeof *table, pairs->mine[k], 1, rows, 2 * LANES);
    }
}

FORMULA PairTerms terms_at(const Coefficients *coefficients, Style style, const Group *group,
                           const Pairs *pairs, const Batch *rows, int k, int lane) {
    real length2 = pairs->length2[k][lane];
    if (style.interaction != STYLE_eam && !style.mixture)
        return style_terms(style, &coefficients->pair, length2);
    const Cubic a = cubic_at(rows, lane);
    const Cubic b = cubic_at(rows, LANES + lane);
    const Cubic c = style.mixture ? cubic_at(rows, 2 * LANES + lane) : a;
    if (style.interaction != STYLE_eam) { /* in the order of gather_rows() */
        const PairCoefficients pair = {
            a.c[0], {a.c[1], a.c[2], a.c[3], b.c[0]}, b.c[1], c.c[0], c.c[1], c.c[2], c.c[3]};
        return style_terms(style, &pair, length2);
    }
    const FixedPosition own = own_position(group, lane);
    const FixedPosition other = other_atom(pairs, k, lane);
    const EamCubics cubics = {.gained = a, .given = c, .pair = b};
    return eam_terms_from(&coefficients->eam, &cubics, point_at(&coefficients->eam, pairs, k, lane),
                          &own, &other, length2);
}

/* Raises `largest` as QuickPairs does. */
FORMULA void find_terms(Simd simd, const Coefficients *coefficients, Style style,
                        const Group *group, bool measure, Pairs *pairs, uint32_t largest[LANES]) {
    if (style.interaction == STYLE_eam || style.mixture)
        find_rows(coefficients, style, group, pairs);
    for (int k = 0; k < pairs->entries; k++) {
        Batch rows;
        gather_rows(simd, coefficients, style, pairs, k, &rows);
        EACH_LANE {
            const PairTerms terms = terms_at(coefficients, style, group, pairs, &rows, k, lane);
            uint32_t magnitude = real_magnitude(terms.size);
            largest[lane] = magnitude > largest[lane] ? magnitude : largest[lane];
            pairs->force[k][lane] = terms.force_over_distance;
            if (measure) {
                pairs->energy[k][lane] = terms.energy;
                pairs->energy_scale[k][lane] = terms.energy_scale;
                pairs->shift[k][lane] = terms.shift;
            }
        }
    }
}
