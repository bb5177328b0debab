/* The embedded-atom method, with LAMMPS's interpolation. A first loop adds up each atom's density
 * and leaves the slope of its embedding energy in its flags; a second gives the forces. */
#pragma once

#include "physics/pair.h"

/* A table between two of its points, as a cubic in the fraction of the way. */
typedef struct __attribute__((aligned(16))) Cubic {
    real c[4];
} Cubic;

typedef struct EmbeddingCubic {
    double c[4];
} EmbeddingCubic;

typedef struct EamSplines {
    /* By the types of an atom and its neighbour, then by interval: what the neighbour gives. */
    const Cubic *densities, *pairs;
    const EmbeddingCubic *embeddings;
    int types, intervals, embedding_intervals;
    real cutoff2;
    real intervals_per_point, intervals_per_length;
    real points_per_length;
    double density_unit, units_per_density, density_step;
} EamSplines;

/* Slopes are five-point differences, or narrower ones at the ends. */
static inline double table_slope(const double *values, int count, int at) {
    if (at == 0 || at == count - 1)
        return at == 0 ? values[1] - values[0] : values[at] - values[at - 1];
    if (at == 1 || at == count - 2)
        return 0.5 * (values[at + 1] - values[at - 1]);
    return ((values[at - 2] - values[at + 2]) + 8 * (values[at + 1] - values[at - 1])) / 12;
}

static inline EmbeddingCubic table_cubic(const double *values, int count, int at) {
    double here = table_slope(values, count, at);
    double next = table_slope(values, count, at + 1);
    double rise = values[at + 1] - values[at];
    EmbeddingCubic cubic = {{values[at], here, 3 * rise - 2 * here - next, here + next - 2 * rise}};
    return cubic;
}

static inline void fill_cubics(Cubic *cubics, const double *values, int count) {
    for (int at = 0; at + 1 < count; at++) {
        EmbeddingCubic cubic = table_cubic(values, count, at);
        for (int k = 0; k < 4; k++)
            cubics[at].c[k] = (real)cubic.c[k];
    }
}

/* The tables lie in `memory`, which needs eam_table_bytes(). */
static inline EamSplines eam_splines(const Model *model, double points_per_length,
                                     const void *memory) {
    const EamTables *tables = model->eam;
    EamSplines splines;
    splines.types = model->types.count;
    splines.intervals = tables->distance_points - 1;
    splines.embedding_intervals = tables->density_points - 1;
    splines.densities = (const Cubic *)memory;
    splines.pairs = splines.densities + splines.types * splines.types * splines.intervals;
    splines.embeddings =
        (const EmbeddingCubic *)(splines.pairs + splines.types * splines.types * splines.intervals);
    double cutoff = tables->cutoff * points_per_length;
    splines.cutoff2 = (real)(cutoff * cutoff);
    splines.intervals_per_point = (real)(1 / (tables->distance_step * points_per_length));
    splines.intervals_per_length = (real)(1 / tables->distance_step);
    splines.points_per_length = (real)points_per_length;
    splines.density_step = tables->density_step;

    /* The largest density of one neighbour is near 2^48 fixed-point units, which leaves room for
     * any sum. */
    double largest = 0x1p-100;
    for (int pair = 0; pair < splines.types * splines.types; pair++)
        for (int at = 0; at < tables->distance_points; at++)
            largest = fmax(largest, fabs(eam_density(tables, model->elements[pair / splines.types],
                                                     model->elements[pair % splines.types])[at]));
    int exponent = 0;
    frexp(largest, &exponent);
    splines.density_unit = ldexp(1, exponent - 48);
    splines.units_per_density = ldexp(1, 48 - exponent);
    return splines;
}

static inline size_t eam_table_bytes(const Model *model) {
    size_t types = (size_t)model->types.count;
    return 2 * types * types * (size_t)model->eam->distance_points * sizeof(Cubic) +
           types * (size_t)model->eam->density_points * sizeof(EmbeddingCubic);
}

static inline void eam_fill_tables(const Model *model, void *memory) {
    const EamTables *tables = model->eam;
    const EamSplines splines = eam_splines(model, 1, memory);
    for (int self = 0; self < splines.types; self++) {
        int element = model->elements[self];
        for (int other = 0; other < splines.types; other++) {
            int first = (self * splines.types + other) * splines.intervals;
            fill_cubics((Cubic *)splines.densities + first,
                        eam_density(tables, model->elements[other], element),
                        tables->distance_points);
            fill_cubics((Cubic *)splines.pairs + first,
                        eam_pair(tables, model->elements[other], element), tables->distance_points);
        }
        for (int at = 0; at < splines.embedding_intervals; at++)
            ((EmbeddingCubic *)splines.embeddings)[self * splines.embedding_intervals + at] =
                table_cubic(eam_embedding(tables, element), tables->density_points, at);
    }
}

typedef struct TablePoint {
    bool inside;
    int interval; /* 0 outside, so that those lanes of a GPU share one load */
    real fraction;
    real inverse_distance;
} TablePoint;

FORMULA TablePoint eam_point(const EamSplines *splines, real distance2) {
    TablePoint point;
    point.inside = distance2 < splines->cutoff2;
    /* The addend is lost in any distance but 0. */
    point.inverse_distance = real_inverse_root(distance2 + (real)0x1p-20);
    real scaled = distance2 * point.inverse_distance * splines->intervals_per_point;
    real along = real_choose(point.inside, scaled, 0);
    point.interval = (int)along < splines->intervals ? (int)along : splines->intervals - 1;
    real fraction = along - (real)point.interval;
    point.fraction = real_choose(fraction < 1, fraction, 1);
    return point;
}

FORMULA real cubic_value(Cubic cubic, real at) {
    return real_fma(real_fma(real_fma(cubic.c[3], at, cubic.c[2]), at, cubic.c[1]), at, cubic.c[0]);
}

FORMULA real cubic_slope(Cubic cubic, real at) {
    return real_fma(real_fma(3 * cubic.c[3], at, 2 * cubic.c[2]), at, cubic.c[1]);
}

/* Where the tables have what `giver` gives to `taker`. */
FORMULA int eam_row(const EamSplines *splines, bool alloy, const FixedPosition *taker,
                    const FixedPosition *giver, TablePoint point) {
    int table =
        fixed_type(taker, splines->types) * splines->types + fixed_type(giver, splines->types);
    return (alloy ? table * splines->intervals : 0) + point.interval;
}

/* In fixed-point units. */
FORMULA int64_t eam_density_from(const EamSplines *splines, Cubic cubic, TablePoint point) {
    real density = real_choose(point.inside, cubic_value(cubic, point.fraction), 0);
    return rounded_integer(fma((double)density, splines->units_per_density, DOUBLE_ROUNDER));
}

FORMULA int64_t eam_density_term(const EamSplines *splines, bool alloy, const FixedPosition *self,
                                 const FixedPosition *other, real distance2) {
    TablePoint point = eam_point(splines, distance2);
    return eam_density_from(splines,
                            splines->densities[eam_row(splines, alloy, self, other, point)], point);
}

typedef struct Embedding {
    double energy;       /* in fixed-point units, doubled like a pair's */
    FixedPosition fixed; /* with the slope in its flags */
    bool beyond_table;
} Embedding;

/* Past either end of its table, the embedding energy goes on in a straight line. */
FORMULA Embedding eam_embed(const EamSplines *splines, FixedPosition atom, int64_t density) {
    int type = fixed_type(&atom, splines->types);
    double along = (double)density * splines->density_unit / splines->density_step;
    double within = fmin(fmax(along, 0.0), (double)splines->embedding_intervals);
    int interval =
        (int)within < splines->embedding_intervals ? (int)within : splines->embedding_intervals - 1;
    const double *c = splines->embeddings[type * splines->embedding_intervals + interval].c;
    double at = within - interval;
    double slope = fma(fma(3 * c[3], at, 2 * c[2]), at, c[1]);
    double energy = fma(slope, along - within, fma(fma(fma(c[3], at, c[2]), at, c[1]), at, c[0]));
    /* An interpolated density may dip a little under 0 at the cutoff. */
    Embedding embedding = {2 * (double)FIXED_ONE * energy, atom, along > within || along < -1};
    embedding.fixed.flags =
        flags_with_value((real)(slope / splines->density_step), type, splines->types);
    return embedding;
}

/* The density that an atom gains from its neighbour, that which it gives, and their pair term. */
typedef struct EamCubics {
    Cubic gained, given, pair;
} EamCubics;

/* Both atoms come from eam_embed(). Swapping them gives the same bits, so momentum is conserved. */
FORMULA PairTerms eam_terms_from(const EamSplines *splines, const EamCubics *cubics,
                                 TablePoint point, const FixedPosition *self,
                                 const FixedPosition *other, real distance2) {
    real gained = cubic_slope(cubics->gained, point.fraction);
    real given = cubic_slope(cubics->given, point.fraction);
    real embedding = real_from_bits(self->flags) * gained + real_from_bits(other->flags) * given;

    Cubic pair = cubics->pair;
    real per_length = point.inverse_distance * splines->points_per_length;
    real energy = cubic_value(pair, point.fraction) * per_length;
    real slope = real_fma(
        real_fma(cubic_slope(pair, point.fraction), splines->intervals_per_length, -energy),
        per_length, embedding * splines->intervals_per_length);
    /* Atoms within a thousandth of the cutoff count as coincident, whatever the table says. */
    real size = real_choose(distance2 * (real)0x1p20 < splines->cutoff2, (real)INFINITY,
                            real_absolute(slope) + real_absolute(energy));
    real force = slope * point.inverse_distance * -FIXED_ONE;
    PairTerms terms = {real_choose(point.inside, force, 0), real_choose(point.inside, energy, 0),
                       FIXED_ONE, 0, real_choose(point.inside, size, 0)};
    return terms;
}

FORMULA PairTerms eam_terms(const EamSplines *splines, bool alloy, const FixedPosition *self,
                            const FixedPosition *other, real distance2) {
    TablePoint point = eam_point(splines, distance2);
    int mine = eam_row(splines, alloy, self, other, point);
    const Cubic gained = splines->densities[mine];
    const EamCubics cubics = {
        gained, alloy ? splines->densities[eam_row(splines, true, other, self, point)] : gained,
        splines->pairs[mine]};
    return eam_terms_from(splines, &cubics, point, self, other, distance2);
}
