/* How the elements of a line enter and leave a pass of the Fourier transform. Back ends hold some
 * lines at a time, and run the stages in between.
 *
 * The backward transform is the conjugate of a forward one of the conjugates. That one runs the
 * stages last to first, and multiplies by the roots before each butterfly rather than after. */
#pragma once

#include "mesh/butterflies.h"
#include "mesh/pass.h"
#include "mesh/sums.h"

/* A butterfly's first element. Its element k goes with root k * root. */
typedef struct ButterflyPlace {
    int first, root;
} ButterflyPlace;

FORMULA ButterflyPlace butterfly_place(const Stage *stage, int radix, int which) {
    const int group = divided(which, stage->gap);
    const int within = which - group * stage->gap.value;
    const ButterflyPlace place = {group * stage->gap.value * radix + within,
                                  within * stage->root_step};
    return place;
}

FORMULA int element_index(const Pass *pass, int line, int element) {
    if (!pass->segments)
        return line * pass->length + element;
    const Segment segment = pass->segments[element];
    return segment.offset + line * segment.stride;
}

FORMULA int mode_index(const Pass *pass, int line, int mode) {
    return mode * pass->lines + line;
}

typedef struct __attribute__((aligned(2 * sizeof(MeshSum)))) SumPair {
    MeshSum first, second;
} SumPair;

FORMULA Complex read_element(const Pass *pass, int line, int element) {
    const int index = element_index(pass, line, element);
    if (!pass->sums)
        return ((const Complex *)pass->from)[index];
    const SumPair pair = ((const SumPair *)pass->sums)[index];
    return complex_of(sum_value(pair.first), sum_value(pair.second));
}

FORMULA void clear_sums(const Pass *pass, int line, int element) {
    const SumPair zeros = {0, 0};
    ((SumPair *)pass->sums)[line * pass->length + element] = zeros;
}

FORMULA void write_element(const Pass *pass, int line, int element, Complex value) {
    ((Complex *)pass->to)[element_index(pass, line, element)] = complex_conjugate(value);
}

FORMULA void write_mode(const Pass *pass, int line, int mode, Complex value) {
    if (mode != DROPPED)
        ((Complex *)pass->to)[mode_index(pass, line, mode)] = value;
}

/* What the backward stages start from. */
FORMULA Complex filtered_mode(const Pass *pass, int line, int mode, Complex value) {
    if (mode == DROPPED)
        return complex_of(0, 0);
    if (pass->filter)
        value = complex_scaled(((const real *)pass->filter)[mode_index(pass, line, mode)], value);
    return complex_conjugate(value);
}

FORMULA Complex read_mode(const Pass *pass, int line, int mode) {
    const bool kept = mode != DROPPED && mode < pass->modes;
    return kept ? ((const Complex *)pass->from)[mode_index(pass, line, mode)] : complex_of(0, 0);
}

/* A line of reals is transformed as half as many complex numbers. This takes frequencies k and
 * length - k of either transform to twice frequency k of the other. */
FORMULA Complex untangled(const Pass *pass, int frequency, Complex own, Complex opposite) {
    opposite = complex_conjugate(opposite);
    butterfly2(&own, &opposite);
    const Complex root = ((const Complex *)pass->roots)[frequency];
    return complex_plus(own, complex_turned(complex_times(opposite, root)));
}

FORMULA void write_mode_of_reals(const Pass *pass, int line, int mode, Complex own,
                                 Complex opposite) {
    write_mode(pass, line, mode, complex_scaled((real)0.5, untangled(pass, mode, own, opposite)));
}

FORMULA Complex read_mode_of_reals(const Pass *pass, int line, int frequency) {
    return untangled(pass, frequency, complex_conjugate(read_mode(pass, line, frequency)),
                     complex_conjugate(read_mode(pass, line, pass->length - frequency)));
}
