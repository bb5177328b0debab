/* The mesh's functions of one item. */
#pragma once

#include "mesh/butterflies.h"
#include "mesh/kaiser.h"
#include "mesh/kernels.h"
#include "mesh/sums.h"
#include "physics/atomic.h"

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

typedef struct Mode {
    double wave[3]; /* times the cutoff */
    /* The Green's function over the window's spectrum squared, with its slope by |wave|^2. */
    Sloped filter;
    int copies; /* its conjugate is not stored, unless kx is 0 */
} Mode;

FORMULA Mode mode_at(const Modes *modes, int index) {
    const int line = index % (modes->count[0] * modes->count[1]);
    const int x = modes->first[0] + line % modes->count[0];
    const int y = fft_frequency(modes->first[1] + line / modes->count[0], modes->kept[1]);
    const int z = fft_frequency(index / (modes->count[0] * modes->count[1]), modes->kept[2]);
    const double frequencies[3] = {(double)x, (double)y, (double)z};
    Mode mode = {{0, 0, 0}, {0, 0}, x == 0 ? 1 : 2};
    vector_times_matrix(frequencies, modes->waves, mode.wave);
    const double wave2 = length_squared(mode.wave);
    if (wave2 == 0 || wave2 >= kaiser_band2(modes->shape))
        return mode;
    const Sloped spectrum = kaiser_spectrum(modes->shape, wave2);
    const double factor = modes->deconvolution[0][x] * modes->deconvolution[1][y < 0 ? -y : y] *
                          modes->deconvolution[2][z < 0 ? -z : z] / wave2;
    mode.filter.value = factor * spectrum.value;
    mode.filter.slope = factor * (spectrum.slope - spectrum.value / wave2);
    return mode;
}

FORMULA void fill_filter(const Modes *modes, int index) {
    ((real *)modes->filter)[index] = (real)mode_at(modes, index).filter.value;
}

/* The virial is the exact derivative of the mesh's energy by the box, since the window keeps its
 * size in cells. A line along kz is on one rank, so its sums have one order. */
FORMULA void measure_line(const Modes *modes, int line) {
    const int pairs[6][2] = {{0, 0}, {1, 1}, {2, 2}, {0, 1}, {0, 2}, {1, 2}};
    double sums[MESH_TOTALS] = {0};
    for (int z = 0; z < modes->count[2]; z++) {
        const int index = z * modes->count[0] * modes->count[1] + line;
        const Mode mode = mode_at(modes, index);
        const Complex value = ((const Complex *)modes->values)[index];
        const double power =
            mode.copies * ((double)value.re * value.re + (double)value.im * value.im);
        sums[0] += 0.5 * power * mode.filter.value;
        for (int k = 0; k < 6; k++)
            sums[1 + k] +=
                power * mode.filter.slope * mode.wave[pairs[k][0]] * mode.wave[pairs[k][1]];
    }
    for (int k = 0; k < MESH_TOTALS; k++) {
        const ExactTerm term = exact_term(k >= 1 && k <= 3 ? sums[k] + sums[0] : sums[k]);
        for (int piece = 0; piece < 3; piece++)
            if (term.pieces[piece] != 0)
                atomic_add_wide(&modes->totals[k].limbs[term.first_limb + piece],
                                term.pieces[piece]);
    }
}
