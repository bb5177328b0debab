/* The Lennard-Jones pair. */
#pragma once

#include "physics/pair.h"

typedef struct __attribute__((aligned(16))) LjLaw {
    real cutoff2, sigma2, repulsion, attraction;
    real energy_shift, energy_scale, missing_shift;
} LjLaw;

/* The size is (sigma / r)^2: quick down to 0.76 sigma, and wide down to a sixteenth. */
static inline Quanta lj_quanta(const Model *model) {
    Quanta quanta = {0, 0, (real)(1 / (0.76 * 0.76)), 256};
    for (int a = 0; a < model->kinds.count; a++)
        for (int b = 0; b < model->kinds.count; b++) {
            const LjPair *pair = &model->pairs[a][b];
            quanta.force = fmax(quanta.force, pair->epsilon / pair->sigma / QUANTA_PER_UNIT);
            quanta.energy = fmax(quanta.energy, pair->epsilon / QUANTA_PER_UNIT);
        }
    return quanta;
}

static inline LjLaw lj_law(const LjPair *pair, bool shift, const Quanta *quanta,
                           double points_per_length) {
    double sigma = pair->sigma * points_per_length;
    double cutoff = pair->cutoff * points_per_length;
    double ratio2 = (sigma * sigma) / (cutoff * cutoff);
    double ratio6 = ratio2 * ratio2 * ratio2;
    /* A pair that does not interact may overlap as well. */
    LjLaw law = {0, 0, 0, 0, 0, 0, 0};
    if (pair->epsilon == 0)
        return law;
    double force = pair->epsilon / pair->sigma / quanta->force;
    law.cutoff2 = (real)(cutoff * cutoff);
    law.sigma2 = (real)(sigma * sigma);
    law.repulsion = (real)(48 * force / sigma);
    law.attraction = (real)(-24 * force / sigma);
    *(shift ? &law.energy_shift : &law.missing_shift) = (real)(-4 * ratio6 * (ratio6 - 1));
    law.energy_scale = (real)(pair->epsilon / quanta->energy);
    return law;
}

FORMULA LjLaw lj_law_at(const LjLaw *table, int index) {
#ifdef __CUDA_ARCH__
    return table[index];
#else
    int at = index * (int)(sizeof(LjLaw) / sizeof(real));
    return (LjLaw){table_real(table, at),     table_real(table, at + 1), table_real(table, at + 2),
                   table_real(table, at + 3), table_real(table, at + 4), table_real(table, at + 5),
                   table_real(table, at + 6)};
#endif
}

FORMULA PairTerms lj_terms(const LjLaw *law, real distance2) {
    bool inside = distance2 < law->cutoff2;
    real ratio2 = real_choose(inside, law->sigma2 * real_reciprocal(distance2), 0);
    real ratio4 = ratio2 * ratio2;
    real ratio6 = ratio4 * ratio2;
    PairTerms terms = {
        (ratio4 * ratio4) * real_fma(law->repulsion, ratio6, law->attraction),
        real_fma(ratio6, real_fma(4, ratio6, -4), real_choose(inside, law->energy_shift, 0)),
        law->energy_scale, real_choose(inside, law->missing_shift, 0), ratio2};
    return terms;
}
