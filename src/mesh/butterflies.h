/* Fourier transforms of two to eight complex numbers, in place. */
#pragma once

#include "physics/real.h"

typedef struct __attribute__((aligned(2 * sizeof(real)))) Complex {
    real re, im;
} Complex;

FORMULA Complex complex_of(real re, real im) {
    const Complex value = {re, im};
    return value;
}

FORMULA Complex complex_plus(Complex a, Complex b) {
    return complex_of(a.re + b.re, a.im + b.im);
}

FORMULA Complex complex_minus(Complex a, Complex b) {
    return complex_of(a.re - b.re, a.im - b.im);
}

FORMULA Complex complex_times(Complex a, Complex b) {
    return complex_of(real_fma(a.re, b.re, -(a.im * b.im)), real_fma(a.re, b.im, a.im * b.re));
}

FORMULA Complex complex_scaled(real factor, Complex a) {
    return complex_of(factor * a.re, factor * a.im);
}

/* factor a + b */
FORMULA Complex complex_fma(real factor, Complex a, Complex b) {
    return complex_of(real_fma(factor, a.re, b.re), real_fma(factor, a.im, b.im));
}

FORMULA Complex complex_conjugate(Complex a) {
    return complex_of(a.re, -a.im);
}

FORMULA Complex complex_swapped(Complex a) {
    return complex_of(a.im, a.re);
}

/* Times -i. */
FORMULA Complex complex_turned(Complex a) {
    return complex_of(a.im, -a.re);
}

FORMULA void butterfly2(Complex *a, Complex *b) {
    const Complex difference = complex_minus(*a, *b);
    *a = complex_plus(*a, *b);
    *b = difference;
}

FORMULA void butterfly3(Complex *a, Complex *b, Complex *c) {
    const real sine = (real)0.86602540378443864676;
    butterfly2(b, c);
    const Complex middle = complex_fma((real)-0.5, *b, *a);
    const Complex side = complex_turned(*c);
    *a = complex_plus(*a, *b);
    *b = complex_fma(sine, side, middle);
    *c = complex_fma(-sine, side, middle);
}

FORMULA void butterfly4(Complex *a, Complex *b, Complex *c, Complex *d) {
    butterfly2(a, c);
    butterfly2(b, d);
    const Complex middle = *c;
    const Complex side = complex_turned(*d);
    *c = complex_minus(*a, *b);
    *a = complex_plus(*a, *b);
    *b = complex_plus(middle, side);
    *d = complex_minus(middle, side);
}

FORMULA void butterfly5(Complex v[5]) {
    const real cosine1 = (real)0.30901699437494742410;
    const real cosine2 = (real)-0.80901699437494742410;
    const real sine1 = (real)0.95105651629515357212;
    const real sine_ratio = (real)0.61803398874989484820;
    butterfly2(&v[1], &v[4]);
    butterfly2(&v[2], &v[3]);
    const Complex middle1 = complex_fma(cosine2, v[2], complex_fma(cosine1, v[1], v[0]));
    const Complex middle2 = complex_fma(cosine1, v[2], complex_fma(cosine2, v[1], v[0]));
    const Complex side1 = complex_turned(complex_fma(sine_ratio, v[3], v[4]));
    const Complex side2 = complex_turned(complex_fma(-sine_ratio, v[4], v[3]));
    v[0] = complex_plus(v[0], complex_plus(v[1], v[2]));
    v[1] = complex_fma(sine1, side1, middle1);
    v[4] = complex_fma(-sine1, side1, middle1);
    v[2] = complex_fma(-sine1, side2, middle2);
    v[3] = complex_fma(sine1, side2, middle2);
}

/* Two and three have no common factor, so no roots come between them. */
FORMULA void butterfly6(Complex v[6]) {
    Complex even[3] = {v[0], v[2], v[4]};
    Complex odd[3] = {v[3], v[5], v[1]};
    butterfly3(&even[0], &even[1], &even[2]);
    butterfly3(&odd[0], &odd[1], &odd[2]);
    UNROLLED
    for (int k = 0; k < 6; k++)
        v[k] =
            k % 2 ? complex_minus(even[k % 3], odd[k % 3]) : complex_plus(even[k % 3], odd[k % 3]);
}

FORMULA void butterfly8(Complex v[8]) {
    const real half_root = (real)0.70710678118654752440;
    Complex even[4] = {v[0], v[2], v[4], v[6]};
    Complex odd[4] = {v[1], v[3], v[5], v[7]};
    butterfly4(&even[0], &even[1], &even[2], &even[3]);
    butterfly4(&odd[0], &odd[1], &odd[2], &odd[3]);
    odd[1] = complex_plus(complex_turned(odd[1]), odd[1]);
    odd[2] = complex_turned(odd[2]);
    odd[3] = complex_minus(complex_turned(odd[3]), odd[3]);
    UNROLLED
    for (int k = 0; k < 4; k++) {
        v[k] = k % 2 ? complex_fma(half_root, odd[k], even[k]) : complex_plus(even[k], odd[k]);
        v[k + 4] =
            k % 2 ? complex_fma(-half_root, odd[k], even[k]) : complex_minus(even[k], odd[k]);
    }
}

/* For a switch that makes the radix a constant. */
#define EACH_RADIX(X) X(2) X(3) X(4) X(5) X(6) X(8)
enum { LARGEST_RADIX = 8 };

FORMULA void butterfly(Complex v[LARGEST_RADIX], int radix) {
    if (radix == 2)
        butterfly2(&v[0], &v[1]);
    else if (radix == 3)
        butterfly3(&v[0], &v[1], &v[2]);
    else if (radix == 4)
        butterfly4(&v[0], &v[1], &v[2], &v[3]);
    else if (radix == 5)
        butterfly5(v);
    else if (radix == 6)
        butterfly6(v);
    else
        butterfly8(v);
}
