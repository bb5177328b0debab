/* One pass of the Fourier transform: the lines along one axis. This is what its kernels take. */
#pragma once

#include "physics/portable.h"

/* Divides numbers under 2^16 by one multiplication. */
typedef struct Divisor {
    int value;
    uint32_t reciprocal;
} Divisor;

FORMULA Divisor divisor_of(int value) {
    const Divisor divisor = {value, 0x80000000U / (uint32_t)value + 1};
    return divisor;
}

FORMULA int divided(int number, Divisor divisor) {
    return (int)((uint64_t)(2 * (uint32_t)number) * divisor.reciprocal >> 32);
}

/* Butterflies of `radix` elements that lie `gap` apart. They work in place, so a forward transform
 * leaves the frequencies out of order, and a backward one takes them so. */
typedef struct Stage {
    int radix;
    Divisor gap;
    int butterflies;
    int root_step;
} Stage;

enum { MOST_FFT_STAGES = 8 };

/* Element e of line l is at offset + l * stride: the ranks that sent its pieces each sent all
 * lines. */
typedef struct __attribute__((aligned(8))) Segment {
    int offset, stride;
} Segment;

typedef enum PassKind {
    PASS_FORWARD,
    PASS_BACKWARD,
    PASS_CONVOLVE /* forward, the filter, and backward */
} PassKind;

typedef struct Pass {
    int lines;
    int length; /* in complex numbers; a line of reals is taken as half as many */
    int modes;
    bool of_reals;
    int stage_count;
    Stage stages[MOST_FFT_STAGES];
    void *roots; /* exp(-2 pi i k / n), for all n points of the axis */
    /* Where the forward stages leave each mode, and then those that are dropped. A last entry names
     * a spare element. */
    int *order;
    Segment *segments; /* NULL if lines are in one piece */

    PassKind kind;
    const void *from;
    void *to;
    void *sums;         /* read in place of `from`; or NULL */
    const void *filter; /* or NULL */
} Pass;

/* A rank's part of an axis. */
typedef struct Share {
    int first, count;
} Share;

/* The frequency of a mode along y or z. Along x they are the same, since none is negative. */
FORMULA int fft_frequency(int mode, int modes) {
    return 2 * mode <= modes ? mode : mode - modes;
}

/* Of mode z on one of a rank's lines along kz, which lie as [ky][kx]. All ranks have `kept`. */
FORMULA void mode_frequencies(Share kx, Share ky, const int kept[3], int line, int z,
                              int frequencies[3]) {
    frequencies[0] = kx.first + line % kx.count;
    frequencies[1] = fft_frequency(ky.first + line / kx.count, kept[1]);
    frequencies[2] = fft_frequency(z, kept[2]);
}
