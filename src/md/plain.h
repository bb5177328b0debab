/* The forces and the update as plain loops over atoms, for --kernel plain. A port can start with
 * these: they give the bits of the tuned kernels. */
#pragma once

#include "md/update.h"

FORMULA FixedPosition shifted_by_swap(const Atoms *atoms, FixedPosition position, int swap) {
    const FixedPosition shift = ((const FixedPosition *)atoms->swap_shifts)[swap + 1];
    for (int k = 0; k < 3; k++)
        position.at[k] += shift.at[k];
    return position;
}

FORMULA FixedPosition position_of(const Atoms *atoms, int atom) {
    const FixedPosition *stored = (const FixedPosition *)atoms->neighbours;
    if (atom < atoms->stored)
        return stored[atom];
    const SendEntry image = atoms->send_list[atoms->sent + atom - atoms->stored];
    return shifted_by_swap(atoms, stored[image.source], image.swap);
}

FORMULA FixedPosition neighbour_of(const Atoms *atoms, int i, int k) {
    const NeighbourLists *lists = &atoms->lists;
    size_t at = (size_t)i * lists->atom_stride + (size_t)k * lists->entry_stride;
    return position_of(atoms, ((const int *)lists->entries)[at]);
}

FORMULA void add_pair_widely(const Atoms *atoms, const FixedPosition *own,
                             const FixedPosition *other, WidePairs *wide) {
    const Coefficients *coefficients = &constants_of(atoms)->coefficients;
    /* Atoms that do not interact even one grid point apart may also coincide. */
    if (separation_of(own, other).length2 == 0 &&
        pair_terms(coefficients, coefficients->style, own, other, 1).size == 0)
        return;
    const PairFactors factors = pair_factors(coefficients, coefficients->style, own, other);
    wide_pairs_add(wide, coefficients, &factors, atoms->update.measure >= MEASURE_ENERGY);
}

FORMULA ForceSums sum_pairs(const Atoms *atoms, int i) {
    const FixedPosition own = position_of(atoms, i);
    WidePairs wide = {{{0, 0}}, false};
    for (int k = 0; k < atoms->lists.lengths[i]; k++) {
        const FixedPosition other = neighbour_of(atoms, i, k);
        add_pair_widely(atoms, &own, &other, &wide);
    }
    return wide_pairs_result(&wide);
}

FORMULA void plain_embed(const Atoms *atoms, int i) {
    const FixedPosition own = position_of(atoms, i);
    int64_t density = 0;
    for (int k = 0; k < atoms->lists.lengths[i]; k++) {
        const FixedPosition other = neighbour_of(atoms, i, k);
        density += density_between(&constants_of(atoms)->coefficients, true, &own, &other);
    }
    embed_atom(atoms, i, own, density);
}

FORMULA void plain_forces(const Atoms *atoms, int i) {
    const ForceSums sums = sum_pairs(atoms, i);
    for (int k = 0; k < SUM_COUNT; k++)
        atoms->sums[i].values[k] += sums.values[k];
    atoms->sums[i].overlap |= sums.overlap;
}

FORMULA void tally_terms(const Atoms *atoms, const double terms[TOTAL_COUNT]) {
    for (int total = 0; total < totals_measured(atoms->update.measure); total++) {
        const ExactTerm term = exact_term(terms[total]);
        for (int k = 0; k < 3; k++)
            atomic_add_wide(&atoms->tally->totals.sums[total].limbs[term.first_limb + k],
                            term.pieces[k]);
    }
}

FORMULA void plain_update(const Atoms *atoms, int i) {
    double terms[TOTAL_COUNT] = {0};
    update_atom(atoms, i, &atoms->sums[i], true, terms);
    tally_terms(atoms, terms);
}
