/* A molecule's sums over its neighbours. The plain loop here is all that a port needs. The tuned
 * ones give its bits, and fall back on it for the rare molecule that is out of their range. */
#pragma once

#include "md/constants.h"
#include "water/coulomb.h"

FORMULA FixedPosition *site_plane(const Molecules *molecules, int site) {
    return (FixedPosition *)molecules->sites + (size_t)site * molecules->site_stride;
}

FORMULA void sites_load(const Molecules *molecules, int molecule, int width,
                        FixedPosition sites[SITES]) {
    for (int site = 0; site < width; site++)
        sites[site] = site_plane(molecules, site)[molecule];
}

FORMULA const int *list_of(const Molecules *molecules, int i) {
    const NeighbourLists *lists = &molecules->atoms.lists;
    return (const int *)lists->entries + (size_t)i * lists->atom_stride;
}

FORMULA bool measures_pairs(const Molecules *molecules) {
    return molecules->atoms.update.measure >= MEASURE_ENERGY;
}

/* `pairs` are the pair style's sums on each site. An overlap leaves an infinite force. */
FORMULA void short_sums_store(const Molecules *molecules, int i, CoulombForm form,
                              const ForceSums pairs[SITES], const CoulombSums *charges) {
    const Coefficients *coefficients = &constants_of(&molecules->atoms)->coefficients;
    double sums[SHORT_COUNT] = {0};
    bool overlap = charges->overlap;
    for (int k = 0; k < COULOMB_SUMS; k++)
        sums[k] = charges->values[k] * (k < SHORT_COULOMB ? molecules->coulomb.force_unit
                                                          : 0.5 * molecules->coulomb.energy_unit);
    double half_unit = 0.5 * coefficients->energy_unit;
    for (int site = 0; site < form.width; site++) {
        const double *values = pairs[site].values;
        overlap |= pairs[site].overlap;
        for (int k = 0; k < 3; k++)
            sums[SHORT_FORCE + 3 * site + k] += coefficients->force_unit * values[SUM_FORCE + k];
        for (int k = 0; k < 6; k++)
            sums[SHORT_VIRIAL + k] += half_unit * values[SUM_VIRIAL + k];
        sums[SHORT_PAIR_ENERGY] += half_unit * values[SUM_ENERGY];
        sums[SHORT_SHIFT] += half_unit * values[SUM_SHIFT];
    }
    sums[SHORT_FORCE] = overlap ? INFINITY : sums[SHORT_FORCE];
    const Planes planes = molecules->short_sums;
    for (int k = 0; k < SHORT_COUNT; k++)
        if (coulomb_sum_is_wanted(form, k))
            planes.values[(size_t)k * planes.stride + (size_t)i] = sums[k];
}

FORMULA ForceSums plain_pair_sums(const Molecules *molecules, int i, int site, int sources) {
    const Coefficients *coefficients = &constants_of(&molecules->atoms)->coefficients;
    const FixedPosition own = site_plane(molecules, site)[i];
    WidePairs wide = {{{0, 0}}, false};
    for (int k = 0; k < molecules->atoms.lists.lengths[i]; k++)
        for (int from = 0; from < sources; from++) {
            const FixedPosition other = site_plane(molecules, from)[list_of(molecules, i)[k]];
            if (own.flags == ABSENT_SITE || other.flags == ABSENT_SITE)
                continue;
            const PairFactors factors =
                pair_factors(coefficients, coefficients->style, &own, &other);
            wide_pairs_add(&wide, coefficients, &factors, measures_pairs(molecules));
        }
    return wide_pairs_result(&wide);
}

FORMULA CoulombSums plain_coulomb_sums(const Molecules *molecules, int i, CoulombForm form) {
    FixedPosition sites[SITES];
    sites_load(molecules, i, form.width, sites);
    const Target target = target_of(&molecules->coulomb, sites, form.width);
    WideSum wide[COULOMB_SUMS] = {{0, 0}};
    CoulombSums sums = {{0}, false};
    for (int k = 0; k < molecules->atoms.lists.lengths[i]; k++) {
        sites_load(molecules, list_of(molecules, i)[k], form.width, sites);
        if (!(separation_of(&target.centre, sites).length2 < (real)molecules->coulomb.near2))
            continue;
        const CoulombTerms terms = coulomb_terms(&molecules->coulomb, form, &target, sites);
        sums.overlap |= terms.nearest < real_magnitude(NEAREST_WIDE);
        for (int sum = 0; sum < COULOMB_SUMS && !sums.overlap; sum++)
            wide_sum_add(&wide[sum], terms.values[sum], coulomb_scale(&target, sum));
    }
    for (int sum = 0; sum < COULOMB_SUMS; sum++)
        sums.values[sum] = wide_sum_value(&wide[sum]);
    return sums;
}

FORMULA void plain_pairs(const Molecules *molecules, int i) {
    const CoulombForm rigid = {SITES, MOST_SPLITTING_TERMS, measures_pairs(molecules)};
    const CoulombForm atomic = {1, MOST_SPLITTING_TERMS, measures_pairs(molecules)};
    ForceSums pairs[SITES];
    memset(pairs, 0, sizeof pairs);
    int sites = molecules->hydrogen_pairs ? SITES : 1;
    for (int site = 0; site < sites; site++)
        pairs[site] = plain_pair_sums(molecules, i, site, sites);
    const CoulombSums charges = molecules->width == SITES
                                    ? plain_coulomb_sums(molecules, i, rigid)
                                    : plain_coulomb_sums(molecules, i, atomic);
    short_sums_store(molecules, i, molecules->width == SITES ? rigid : atomic, pairs, &charges);
}
