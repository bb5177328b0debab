/* The embedded-atom method, with LAMMPS's interpolation. A first sweep adds up each atom's density
 * and leaves the slope of its embedding energy in its site's tag; a second gives the forces. */
#pragma once

#include "physics/pair.h"

/* A table between two of its points, as a cubic in the fraction of the way. */
typedef struct __attribute__((aligned(16))) Cubic {
    real c[4];
} Cubic;

typedef struct EmbeddingCubic {
    double c[4];
} EmbeddingCubic;

typedef struct EamLaw {
    /* By the kinds of an atom and its neighbour, then by interval: what the neighbour gives. */
    const Cubic *densities, *pairs;
    const EmbeddingCubic *embeddings;
    int kinds, intervals, embedding_intervals;
    real cutoff2;
    real intervals_per_point, intervals_per_length;
    real points_per_length;
    double density_quantum, quanta_per_density, density_step;
} EamLaw;

/* The size is in eV, or eV per angstrom. */
static inline Quanta eam_quanta(const Model *model) {
    Quanta quanta = {1 / (double)QUANTA_PER_UNIT, 1 / (double)QUANTA_PER_UNIT,
                     (real)(1600 / fmax(1, model->cutoff)), (real)0x1p48};
    return quanta;
}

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

/* The law's tables lie in `memory`, which needs eam_table_bytes(). */
static inline EamLaw eam_law(const Model *model, double points_per_length, const void *memory) {
    const EamTables *tables = model->eam;
    EamLaw law;
    law.kinds = model->kinds.count;
    law.intervals = tables->distance_points - 1;
    law.embedding_intervals = tables->density_points - 1;
    law.densities = (const Cubic *)memory;
    law.pairs = law.densities + law.kinds * law.kinds * law.intervals;
    law.embeddings = (const EmbeddingCubic *)(law.pairs + law.kinds * law.kinds * law.intervals);
    double cutoff = tables->cutoff * points_per_length;
    law.cutoff2 = (real)(cutoff * cutoff);
    law.intervals_per_point = (real)(1 / (tables->distance_step * points_per_length));
    law.intervals_per_length = (real)(1 / tables->distance_step);
    law.points_per_length = (real)points_per_length;
    law.density_step = tables->density_step;

    /* The largest density of one neighbour is near 2^48 quanta, which leaves room for any sum. */
    double largest = 0x1p-100;
    for (int pair = 0; pair < law.kinds * law.kinds; pair++)
        for (int at = 0; at < tables->distance_points; at++)
            largest = fmax(largest, fabs(eam_density(tables, model->elements[pair / law.kinds],
                                                     model->elements[pair % law.kinds])[at]));
    int exponent = 0;
    frexp(largest, &exponent);
    law.density_quantum = ldexp(1, exponent - 48);
    law.quanta_per_density = ldexp(1, 48 - exponent);
    return law;
}

static inline size_t eam_table_bytes(const Model *model) {
    size_t kinds = (size_t)model->kinds.count;
    return 2 * kinds * kinds * (size_t)model->eam->distance_points * sizeof(Cubic) +
           kinds * (size_t)model->eam->density_points * sizeof(EmbeddingCubic);
}

static inline void eam_fill_tables(const Model *model, void *memory) {
    const EamTables *tables = model->eam;
    const EamLaw law = eam_law(model, 1, memory);
    for (int self = 0; self < law.kinds; self++) {
        int element = model->elements[self];
        for (int other = 0; other < law.kinds; other++) {
            int first = (self * law.kinds + other) * law.intervals;
            fill_cubics((Cubic *)law.densities + first,
                        eam_density(tables, model->elements[other], element),
                        tables->distance_points);
            fill_cubics((Cubic *)law.pairs + first,
                        eam_pair(tables, model->elements[other], element), tables->distance_points);
        }
        for (int at = 0; at < law.embedding_intervals; at++)
            ((EmbeddingCubic *)law.embeddings)[self * law.embedding_intervals + at] =
                table_cubic(eam_embedding(tables, element), tables->density_points, at);
    }
}

typedef struct TablePlace {
    bool inside;
    int interval; /* 0 outside, so that those lanes of a GPU share one load */
    real fraction;
    real inverse_distance;
} TablePlace;

FORMULA TablePlace eam_place(const EamLaw *law, real distance2) {
    TablePlace place;
    place.inside = distance2 < law->cutoff2;
    /* The addend is lost in any distance but 0. */
    place.inverse_distance = real_inverse_root(distance2 + (real)0x1p-20);
    real scaled = distance2 * place.inverse_distance * law->intervals_per_point;
    real along = real_choose(place.inside, scaled, 0);
    place.interval = (int)along < law->intervals ? (int)along : law->intervals - 1;
    real fraction = along - (real)place.interval;
    place.fraction = real_choose(fraction < 1, fraction, 1);
    return place;
}

FORMULA Cubic cubic_at(const Cubic *table, int index) {
#ifdef __CUDA_ARCH__
    return table[index];
#else
    return (Cubic){{table_real(table, 4 * index), table_real(table, 4 * index + 1),
                    table_real(table, 4 * index + 2), table_real(table, 4 * index + 3)}};
#endif
}

FORMULA real cubic_value(Cubic cubic, real at) {
    return real_fma(real_fma(real_fma(cubic.c[3], at, cubic.c[2]), at, cubic.c[1]), at, cubic.c[0]);
}

FORMULA real cubic_slope(Cubic cubic, real at) {
    return real_fma(real_fma(3 * cubic.c[3], at, 2 * cubic.c[2]), at, cubic.c[1]);
}

FORMULA int eam_table_start(const EamLaw *law, bool alloy, const Site *row, const Site *column) {
    return alloy ? (site_kind(row, law->kinds) * law->kinds + site_kind(column, law->kinds)) *
                       law->intervals
                 : 0;
}

/* In quanta. */
FORMULA int64_t eam_density_term(const EamLaw *law, bool alloy, const Site *self, const Site *other,
                                 real distance2) {
    TablePlace place = eam_place(law, distance2);
    real density = cubic_value(
        cubic_at(law->densities, eam_table_start(law, alloy, self, other) + place.interval),
        place.fraction);
    return rounded_integer(fma((double)real_choose(place.inside, density, 0),
                               law->quanta_per_density, DOUBLE_ROUNDER));
}

typedef struct Embedding {
    double energy; /* in quanta, doubled like a pair's */
    Site site;     /* with the slope in its tag */
    bool beyond_table;
} Embedding;

/* Past either end of its table, the embedding energy goes on in a straight line. */
FORMULA Embedding eam_embed(const EamLaw *law, Site site, int64_t density) {
    int kind = site_kind(&site, law->kinds);
    double along = (double)density * law->density_quantum / law->density_step;
    double within = fmin(fmax(along, 0.0), (double)law->embedding_intervals);
    int interval =
        (int)within < law->embedding_intervals ? (int)within : law->embedding_intervals - 1;
    const double *c = law->embeddings[kind * law->embedding_intervals + interval].c;
    double at = within - interval;
    double slope = fma(fma(3 * c[3], at, 2 * c[2]), at, c[1]);
    double energy = fma(slope, along - within, fma(fma(fma(c[3], at, c[2]), at, c[1]), at, c[0]));
    /* An interpolated density may dip a little under 0 at the cutoff. */
    Embedding embedding = {2 * (double)QUANTA_PER_UNIT * energy, site,
                           along > within || along < -1};
    embedding.site.tag = tag_with_value((real)(slope / law->density_step), kind, law->kinds);
    return embedding;
}

/* Both sites come from eam_embed(). Swapping them gives the same bits, so momentum is conserved. */
FORMULA PairTerms eam_terms(const EamLaw *law, bool alloy, const Site *self, const Site *other,
                            real distance2) {
    TablePlace place = eam_place(law, distance2);
    int mine = eam_table_start(law, alloy, self, other) + place.interval;
    real gained = cubic_slope(cubic_at(law->densities, mine), place.fraction);
    real given = gained;
    if (alloy)
        given = cubic_slope(
            cubic_at(law->densities, eam_table_start(law, alloy, other, self) + place.interval),
            place.fraction);
    real embedding = real_from_bits(self->tag) * gained + real_from_bits(other->tag) * given;

    Cubic pair = cubic_at(law->pairs, mine);
    real per_length = place.inverse_distance * law->points_per_length;
    real energy = cubic_value(pair, place.fraction) * per_length;
    real slope =
        real_fma(real_fma(cubic_slope(pair, place.fraction), law->intervals_per_length, -energy),
                 per_length, embedding * law->intervals_per_length);
    /* Atoms within a thousandth of the cutoff count as coincident, whatever the table says. */
    real size = real_choose(distance2 * (real)0x1p20 < law->cutoff2, (real)INFINITY,
                            real_absolute(slope) + real_absolute(energy));
    real force = slope * place.inverse_distance * -QUANTA_PER_UNIT;
    PairTerms terms = {real_choose(place.inside, force, 0), real_choose(place.inside, energy, 0),
                       QUANTA_PER_UNIT, 0, real_choose(place.inside, size, 0)};
    return terms;
}
