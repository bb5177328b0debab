/* Only output needs this, so the host does it, a plane of modes at a time. */
#include "mesh/power.h"

#include "base/memory.h"
#include "mesh/window.h"
#include "physics/elementary.h"
#include "system/totals.h"

#include <stdlib.h>

enum { SUM_MODES, SUM_FREQUENCY, SUM_POWER, SHELL_SUMS };

typedef struct Binning {
    int shells;
    double deconvolution[FFT_LONGEST]; /* by the size of the frequency */
    ExactSum *sums;
} Binning;

static void add_mode(Binning *binning, int x, int y, int z, const double value[2]) {
    const double frequency = sqrt(x * x + y * y + z * z);
    const int shell = (int)(frequency + 0.5) - 1;
    if (shell < 0 || shell >= binning->shells)
        return;
    const double *factors = binning->deconvolution;
    const double power = (value[0] * value[0] + value[1] * value[1]) * factors[x] *
                         factors[abs(y)] * factors[abs(z)];
    const double terms[SHELL_SUMS] = {1, frequency, power};
    for (int k = 0; k < SHELL_SUMS; k++)
        exact_sum_add(&binning->sums[shell * SHELL_SUMS + k], (x > 0 ? 2 : 1) * terms[k]);
}

static void add_own_modes(Binning *binning, const Fft *fft) {
    Device *device = fft->host.device;
    const int lines = fft->passes[2].lines;
    double(*plane)[2] = memory_allocate(device->comm, lines, sizeof *plane);
    for (int z = 0; z < fft->modes[2] && lines > 0; z++) {
        DEVICE_DOWNLOAD(device, plane, (double(*)[2])fft->values + (size_t)z * (size_t)lines,
                        lines);
        for (int line = 0; line < lines; line++) {
            int n[3];
            fft_mode_frequencies(fft, (int64_t)z * lines + line, n);
            add_mode(binning, n[0], n[1], n[2], plane[line]);
        }
    }
    free(plane);
}

PowerSpectrum power_of_modes(const Fft *fft, const MeshSettings *settings, double to_sum) {
    const Comm *comm = fft->host.device->comm;
    /* Further out, the aliases of a displaced lattice add several per cent. */
    Binning binning = {.shells = (int)fmin(fft->modes[0] - 1, 0.375 * fft->size[0])};
    binning.sums = ALLOCATE(comm, ExactSum, SHELL_SUMS * binning.shells);
    for (int frequency = 0; frequency <= binning.shells; frequency++)
        binning.deconvolution[frequency] = window_deconvolution(
            settings->order, settings->window_shape, 2 * PI * frequency / settings->size[0]);
    add_own_modes(&binning, fft);
    exact_sums_reduce(comm, binning.sums, SHELL_SUMS * binning.shells);

    const PowerSpectrum spectrum = {ALLOCATE(comm, Shell, binning.shells), binning.shells};
    for (int shell = 0; shell < spectrum.count; shell++) {
        const ExactSum *sums = binning.sums + shell * SHELL_SUMS;
        const double modes = exact_sum_value(&sums[SUM_MODES]);
        spectrum.shells[shell] =
            (Shell){modes, exact_sum_value(&sums[SUM_FREQUENCY]) / modes,
                    exact_sum_value(&sums[SUM_POWER]) / modes / (to_sum * to_sum)};
    }
    free(binning.sums);
    return spectrum;
}
