/* What a pass of the Fourier transform does with one line, besides the butterflies. Back ends hold
 * several lines at a time, and take them through these steps:
 *
 *     forward:    load the elements, the stages, store_mode()
 *     backward:   load the modes, filter_mode() or untangle_modes(), the stages, store_element()
 *
 * The backward stages run last to first, and multiply by the roots before each butterfly rather
 * than after. They swap real and imaginary parts, which makes a forward butterfly a backward one.
 */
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

/* A line in a back end's cache, with the tables that it may have cached too. */
typedef struct Line {
    real *first;
    int pitch; /* in reals */
    int index; /* among the pass's lines */
    const Complex *roots;
    const int *order;
} Line;

/* A GPU has an element in one piece. A CPU has a SIMD vector of real parts, and then the others. */
#ifdef __CUDACC__
FORMULA Complex line_get(Line line, int element) {
    return *(const Complex *)(line.first + element * line.pitch);
}

FORMULA void line_set(Line line, int element, Complex value) {
    *(Complex *)(line.first + element * line.pitch) = value;
}
#else
FORMULA Complex line_get(Line line, int element) {
    const real *parts = line.first + (size_t)element * (size_t)line.pitch;
    return complex_of(parts[0], parts[line.pitch / 2]);
}

FORMULA void line_set(Line line, int element, Complex value) {
    real *parts = line.first + (size_t)element * (size_t)line.pitch;
    parts[0] = value.re;
    parts[line.pitch / 2] = value.im;
}
#endif

/* For an element that was loaded from two sums. Those start again from 0. */
FORMULA void convert_sums(const Pass *pass, Line line, int element) {
    const Complex bits = line_get(line, element);
    line_set(line, element,
             complex_of(sum_value((MeshSum)real_to_bits(bits.re)),
                        sum_value((MeshSum)real_to_bits(bits.im))));
    ((Complex *)pass->sums)[line.index * pass->length + element] = complex_of(0, 0);
}

/* A line of reals is transformed as half as many complex numbers. This takes frequencies k and
 * length - k of either transform to twice frequency k of the other, with the backward one's
 * conjugated. */
FORMULA Complex untangled(Line line, int frequency, Complex own, Complex opposite) {
    opposite = complex_conjugate(opposite);
    butterfly2(&own, &opposite);
    return complex_plus(own, complex_turned(complex_times(opposite, line.roots[frequency])));
}

FORMULA Complex mode_of(const Pass *pass, Line line, int mode) {
    const Complex value = line_get(line, line.order[mode < pass->length ? mode : 0]);
    if (!pass->of_reals)
        return value;
    const Complex opposite = line_get(line, line.order[mode > 0 ? pass->length - mode : 0]);
    return complex_scaled((real)0.5, untangled(line, mode, value, opposite));
}

FORMULA void store_mode(const Pass *pass, Line line, int mode) {
    ((Complex *)pass->to)[mode_index(pass, line.index, mode)] = mode_of(pass, line, mode);
}

FORMULA void filter_mode(Line line, int mode, real factor) {
    line_set(line, line.order[mode], complex_scaled(factor, line_get(line, line.order[mode])));
}

/* For each frequency up to half the length. */
FORMULA void untangle_modes(const Pass *pass, Line line, int low) {
    const int high = pass->length - low;
    const Complex lower = complex_conjugate(line_get(line, line.order[low]));
    const Complex higher = complex_conjugate(line_get(line, line.order[high]));
    line_set(line, line.order[high], complex_conjugate(untangled(line, high, higher, lower)));
    line_set(line, line.order[low], complex_conjugate(untangled(line, low, lower, higher)));
}

FORMULA void store_element(const Pass *pass, Line line, int element) {
    ((Complex *)pass->to)[element_index(pass, line.index, element)] = line_get(line, element);
}
