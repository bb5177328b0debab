/* The mesh's functions of one item. */
#pragma once

#include "mesh/butterflies.h"
#include "mesh/kaiser.h"
#include "mesh/kernels.h"
#include "mesh/sums.h"
#include "physics/atomic.h"

#include <stdlib.h>

FORMULA void take_sum(const Packing *packing, int i) {
    MeshSum *sum = (MeshSum *)packing->mesh + packing->list[i];
    ((MeshSum *)packing->message)[i] = *sum;
    *sum = 0;
}

FORMULA void add_sum(const Packing *packing, int i) {
    sum_add_atomically((coordinate *)packing->mesh + packing->list[i],
                       ((const coordinate *)packing->message)[i]);
}

FORMULA void pack_value(const Packing *packing, int i) {
    ((real *)packing->message)[i] = ((const real *)packing->mesh)[packing->list[i]];
}

FORMULA void unpack_value(const Packing *packing, int i) {
    ((real *)packing->mesh)[packing->list[i]] = ((const real *)packing->message)[i];
}

FORMULA void find_wave(const Modes *modes, int line, int z, int frequencies[3], double wave[3]) {
    mode_frequencies(modes->kx, modes->ky, modes->kept, line, z, frequencies);
    const double turns[3] = {(double)frequencies[0], (double)frequencies[1],
                             (double)frequencies[2]};
    vector_times_matrix(turns, modes->waves, wave);
}

/* The Green's function, over the square of the window's spectrum. */
FORMULA void fill_filter(const Modes *modes, int index) {
    const int lines = modes->kx.count * modes->ky.count;
    int frequencies[3];
    double wave[3];
    find_wave(modes, index % lines, index / lines, frequencies, wave);
    const double wave2 = length_squared(wave);
    Sloped filter = {0, 0};
    if (wave2 > 0 && wave2 < kaiser_band2(modes->shape)) {
        const Sloped spectrum = kaiser_spectrum(modes->shape, wave2);
        double factor = 1 / wave2;
        for (int axis = 0; axis < 3; axis++)
            factor *= modes->deconvolution[axis][abs(frequencies[axis])];
        filter.value = factor * spectrum.value;
        filter.slope = factor * (spectrum.slope - spectrum.value / wave2);
    }
    ((real *)modes->filter)[index] = (real)filter.value;
    ((real *)modes->filter_slopes)[index] = (real)filter.slope;
}

FORMULA void add_to_total(ExactSum *total, double value) {
    const ExactTerm term = exact_term(value);
    for (int piece = 0; piece < 3; piece++)
        if (term.pieces[piece] != 0)
            atomic_add_wide(&total->limbs[term.first_limb + piece], term.pieces[piece]);
}

/* The virial is the exact derivative of the mesh's energy by the box, since the window keeps its
 * size in cells. A line along kz is on one rank, so its sums have one order. */
FORMULA void measure_line(const Modes *modes, int line) {
    const int pairs[6][2] = {{0, 0}, {1, 1}, {2, 2}, {0, 1}, {0, 2}, {1, 2}};
    double sums[MESH_TOTALS] = {0};
    int frequencies[3] = {0, 0, 0};
    for (int z = 0; z < modes->kept[2]; z++) {
        const int index = z * modes->kx.count * modes->ky.count + line;
        const Complex value = ((const Complex *)modes->values)[index];
        const double power = (double)value.re * value.re + (double)value.im * value.im;
        const double slope = power * ((const real *)modes->filter_slopes)[index];
        double wave[3];
        find_wave(modes, line, z, frequencies, wave);
        sums[0] += 0.5 * power * ((const real *)modes->filter)[index];
        for (int k = 0; k < 6; k++)
            sums[1 + k] += slope * wave[pairs[k][0]] * wave[pairs[k][1]];
    }
    /* A mode also stands for its conjugate, unless kx is 0. */
    const double copies = frequencies[0] > 0 ? 2 : 1;
    for (int k = 0; k < MESH_TOTALS; k++)
        add_to_total(&modes->totals[k], copies * (k >= 1 && k <= 3 ? sums[k] + sums[0] : sums[k]));
}
