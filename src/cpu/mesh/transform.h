/* A pass of the Fourier transform on a CPU, with one line in each SIMD lane. */
#pragma once

#include "mesh/fft.h"
#include "mesh/lines.h"

enum { LANES = 32 / sizeof(real) };

/* One element of all those lines. */
typedef struct __attribute__((aligned(32))) Lanes {
    real re[LANES], im[LANES];
} Lanes;

FORMULA Complex lane_of(const Lanes *lanes, int lane) {
    return complex_of(lanes->re[lane], lanes->im[lane]);
}

FORMULA void set_lane(Lanes *lanes, int lane, Complex value) {
    lanes->re[lane] = value.re;
    lanes->im[lane] = value.im;
}

FORMULA void copy_lanes(Lanes *to, const Lanes *from, bool swapped) {
#pragma omp simd
    for (int lane = 0; lane < LANES; lane++) {
        to->re[lane] = (swapped ? from->im : from->re)[lane];
        to->im[lane] = (swapped ? from->re : from->im)[lane];
    }
}

FORMULA void multiply_by_roots(const Pass *pass, Lanes *lanes, int radix, int root) {
    UNROLLED
    for (int k = 1; k < radix; k++) {
        const Complex factor = ((const Complex *)pass->roots)[k * root];
#pragma omp simd
        for (int lane = 0; lane < LANES; lane++) {
            const Complex product = complex_times(lane_of(&lanes[k], lane), factor);
            lanes[k].re[lane] = product.re;
            lanes[k].im[lane] = product.im;
        }
    }
}

FORMULA void run_butterflies(const Pass *pass, const Stage *stage, Lanes *elements, int radix,
                             bool backward) {
    const int gap = stage->gap.value;
    for (int which = 0; which < stage->butterflies; which++) {
        const ButterflyPlace place = butterfly_place(stage, radix, which);
        Lanes lanes[LARGEST_RADIX];
        UNROLLED
        for (int k = 0; k < radix; k++)
            copy_lanes(&lanes[k], &elements[place.first + k * gap], backward);
        if (backward && gap > 1)
            multiply_by_roots(pass, lanes, radix, place.root);
#pragma GCC unroll 1
        for (int lane = 0; lane < LANES; lane++) {
            Complex values[LARGEST_RADIX];
            UNROLLED
            for (int k = 0; k < radix; k++)
                values[k] = lane_of(&lanes[k], lane);
            butterfly(values, radix);
            UNROLLED
            for (int k = 0; k < radix; k++)
                set_lane(&lanes[k], lane, values[k]);
        }
        if (!backward && gap > 1)
            multiply_by_roots(pass, lanes, radix, place.root);
        UNROLLED
        for (int k = 0; k < radix; k++)
            copy_lanes(&elements[place.first + k * gap], &lanes[k], backward);
    }
}

FORMULA void run_stages(const Pass *pass, Lanes *elements, bool backward) {
    for (int s = 0; s < pass->stage_count; s++) {
        const Stage *stage = &pass->stages[backward ? pass->stage_count - 1 - s : s];
#define RUN_RADIX(constant)                                                                        \
    if (stage->radix == (constant))                                                                \
        run_butterflies(pass, stage, elements, constant, backward);
        EACH_RADIX(RUN_RADIX)
    }
}

/* The lines that a thread holds. */
typedef struct Bundle {
    Lanes elements[FFT_LONGEST + 1];
    int first, count;
} Bundle;

#define EACH_LINE(line, pass, bundle)                                                              \
    for (Line line = {(real *)(bundle)->elements, 2 * LANES, (bundle)->first, (pass)->roots,       \
                      (pass)->order};                                                              \
         (line).index < (bundle)->first + (bundle)->count; (line).index++, (line).first++)

FORMULA void load_elements(const Pass *pass, Bundle *bundle) {
    const Complex *from = pass->sums ? pass->sums : pass->from;
    EACH_LINE(line, pass, bundle) {
        for (int e = 0; e < pass->length; e++) {
            line_set(line, e, from[element_index(pass, line.index, e)]);
            if (pass->sums)
                convert_sums(pass, line, e);
        }
    }
}

FORMULA void prepare_modes(const Pass *pass, Bundle *bundle) {
    for (int mode = 0; mode < pass->modes; mode++)
        EACH_LINE(line, pass, bundle) {
            const int index = mode_index(pass, line.index, mode);
            if (pass->kind == PASS_BACKWARD)
                line_set(line, line.order[mode], ((const Complex *)pass->from)[index]);
            if (pass->filter)
                filter_mode(line, mode, ((const real *)pass->filter)[index]);
        }
    for (int dropped = pass->modes; dropped <= pass->length; dropped++)
        bundle->elements[pass->order[dropped]] = (Lanes){0};
    for (int low = 0; pass->of_reals && low <= pass->length / 2; low++)
        EACH_LINE(line, pass, bundle) {
            untangle_modes(pass, line, low);
        }
}

FORMULA void transform_lines(const Pass *shared_pass, int first) {
    const Pass copy = *shared_pass; /* which no store can change */
    const Pass *pass = &copy;
    Bundle bundle;
    bundle.first = first;
    bundle.count = pass->lines - first < LANES ? pass->lines - first : LANES;
    memset(bundle.elements, 0, (size_t)(pass->length + 1) * sizeof(Lanes));
    if (pass->kind != PASS_BACKWARD) {
        load_elements(pass, &bundle);
        run_stages(pass, bundle.elements, false);
    }
    if (pass->kind == PASS_FORWARD) {
        for (int mode = 0; mode < pass->modes; mode++)
            EACH_LINE(line, pass, &bundle) {
                store_mode(pass, line, mode);
            }
        return;
    }
    prepare_modes(pass, &bundle);
    run_stages(pass, bundle.elements, true);
    EACH_LINE(line, pass, &bundle) {
        for (int e = 0; e < pass->length; e++)
            store_element(pass, line, e);
    }
}
