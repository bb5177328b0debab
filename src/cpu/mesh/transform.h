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
            lanes[k] = elements[place.first + k * gap];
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
            elements[place.first + k * gap] = lanes[k];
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

FORMULA void load_elements(const Pass *pass, Lanes *elements, int first, int lanes) {
    for (int lane = 0; lane < lanes; lane++) {
        for (int e = 0; e < pass->length; e++)
            set_lane(&elements[e], lane, read_element(pass, first + lane, e));
        for (int e = 0; e < pass->length && pass->sums; e++)
            clear_sums(pass, first + lane, e);
    }
}

FORMULA void store_modes(const Pass *pass, const Lanes *elements, int first, int lanes) {
    const int *order = pass->order;
    for (int k = 0; k < (pass->of_reals ? pass->modes : pass->length); k++)
        for (int lane = 0; lane < lanes; lane++)
            if (pass->of_reals)
                write_mode_of_reals(pass, first + lane, k, lane_of(&elements[order[k]], lane),
                                    lane_of(&elements[order[pass->length - k]], lane));
            else
                write_mode(pass, first + lane, order[k], lane_of(&elements[k], lane));
}

FORMULA void load_modes(const Pass *pass, Lanes *elements, int first, int lanes) {
    const int *order = pass->order;
    for (int k = 0; k < pass->length; k++)
        for (int lane = 0, line = first; lane < lanes; lane++, line++)
            if (pass->of_reals)
                set_lane(&elements[order[k]], lane, read_mode_of_reals(pass, line, k));
            else
                set_lane(&elements[k], lane,
                         filtered_mode(pass, line, order[k],
                                       pass->kind == PASS_CONVOLVE
                                           ? lane_of(&elements[k], lane)
                                           : read_mode(pass, line, order[k])));
}

FORMULA void transform_lines(const Pass *shared_pass, int first) {
    const Pass copy = *shared_pass; /* which no store can change */
    const Pass *pass = &copy;
    const int lanes = pass->lines - first < LANES ? pass->lines - first : LANES;
    Lanes elements[FFT_LONGEST];
    if (lanes < LANES)
        memset(elements, 0, (size_t)pass->length * sizeof *elements);
    for (int backward = pass->kind == PASS_BACKWARD; backward <= (pass->kind != PASS_FORWARD);
         backward++) {
        if (backward)
            load_modes(pass, elements, first, lanes);
        else
            load_elements(pass, elements, first, lanes);
        run_stages(pass, elements, backward);
    }
    if (pass->kind == PASS_FORWARD)
        store_modes(pass, elements, first, lanes);
    else
        for (int lane = 0; lane < lanes; lane++)
            for (int e = 0; e < pass->length; e++)
                write_element(pass, first + lane, e, lane_of(&elements[e], lane));
}
