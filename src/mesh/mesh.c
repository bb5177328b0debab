#include "mesh/mesh.h"

#include "base/memory.h"
#include "mesh/kaiser.h"
#include "mesh/patches.h"
#include "mesh/power.h"
#include "mesh/sums.h"
#include "system/totals.h"

#include <stdlib.h>

struct Mesh {
    MeshSettings settings;
    Fft fft;
    Patches patches;
    Spreading spreading;
    Modes modes;
    double to_sum;    /* from a weight */
    double to_energy; /* from the sums over modes */
};

/* Waves past the splitting's main lobe carry nothing, so the transform drops them. */
static int highest_frequency(const MeshSettings *settings, int axis) {
    const double edge = sqrt(length_squared(settings->box.edges[axis]));
    const double in_band = sqrt(kaiser_band2(settings->shape)) * edge / (2 * PI * settings->cutoff);
    return (int)fmin(in_band, 0.5 * settings->size[axis] - 1);
}

static void plan_spreading(Mesh *mesh, const MeshSettings *settings) {
    const double to_sum = ldexp(1, mesh->fft.host.mixed ? WEIGHT_BITS_MIXED : WEIGHT_BITS_DOUBLE) /
                          settings->largest_weight;
    const double to_potential = 4 * PI * settings->strength * settings->cutoff * settings->cutoff /
                                settings->box.volume / kaiser_spectrum(settings->shape, 0).value /
                                to_sum;
    mesh->to_sum = to_sum;
    mesh->to_energy = to_potential / to_sum;

    Spreading wide = {.order = settings->order, .constants_double.to_sum = to_sum};
    const Window window = window_create(settings->order, settings->window_shape);
    memcpy(wide.size, settings->size, sizeof wide.size);
    for (int j = 0; j < settings->order; j++)
        for (int n = 0; n < WINDOW_TERMS(settings->order); n++)
            wide.constants_double.window[n][j] = window.coefficients[j][n];
    for (int axis = 0; axis < 3; axis++)
        for (int k = 0; k < 3; k++)
            wide.constants_double.to_force[axis][k] =
                -to_potential * settings->size[axis] * settings->box.inverse[k][axis];
    mesh->spreading = wide;
    const double *doubles = (const double *)&wide.constants_double;
    float *floats = (float *)&mesh->spreading.constants_mixed;
    for (size_t k = 0; mesh->fft.host.mixed && k < sizeof wide.constants_double / sizeof(double);
         k++)
        floats[k] = (float)doubles[k];
}

static void plan_filter(Mesh *mesh, const MeshSettings *settings) {
    const Fft *fft = &mesh->fft;
    Device *device = fft->host.device;
    Modes *modes = &mesh->modes;
    *modes = (Modes){.kx = fft->kx,
                     .ky = fft->ky,
                     .kept = {fft->modes[0], fft->modes[1], fft->modes[2]},
                     .shape = settings->shape};
    for (int axis = 0; axis < 3; axis++) {
        double deconvolution[FFT_LONGEST];
        const int highest = highest_frequency(settings, axis);
        for (int frequency = 0; frequency <= highest; frequency++)
            deconvolution[frequency] = window_deconvolution(
                settings->order, settings->window_shape, 2 * PI * frequency / settings->size[axis]);
        DEVICE_UPLOAD(device, modes->deconvolution[axis], deconvolution, highest + 1);
        for (int k = 0; k < 3; k++)
            modes->waves[axis][k] = 2 * PI * settings->cutoff * settings->box.inverse[k][axis];
    }
    const int count = fft->passes[2].lines * fft->modes[2];
    modes->filter = device_reserve(device, NULL, (size_t)count * fft_real_size(fft), 0);
    modes->filter_slopes = device_reserve(device, NULL, (size_t)count * fft_real_size(fft), 0);
    device->run(device, fft->kernels->fill_filter, modes, count);
    DEVICE_ZERO(device, modes->totals, MESH_TOTALS);
}

/* A GPU says so itself if it has too little. */
static void require_memory(const MeshHost *host, const int size[3]) {
    const Comm *comm = host->device->comm;
    const double points = (double)size[0] * size[1] * size[2] / comm->ranks;
    char purpose[MESSAGE_SIZE] = "";
    message_append(purpose, "a mesh of %d x %d x %d points", size[0], size[1], size[2]);
    if (mesh_host_kernels(host)->uses_host_memory)
        memory_require(comm, points * (comm->ranks > 1 ? 7 : 4) * (host->mixed ? 4 : 8), purpose);
}

Mesh *mesh_create(const MeshHost *host, const MeshSettings *settings) {
    const Comm *comm = host->device->comm;
    require_memory(host, settings->size);
    Mesh *mesh = ALLOCATE(comm, Mesh, 1);
    mesh->settings = *settings;
    int highest[3];
    for (int axis = 0; axis < 3; axis++)
        highest[axis] = highest_frequency(settings, axis);
    fft_create(&mesh->fft, host, settings->size, highest,
               fft_best_rows(comm->ranks, settings->size));
    plan_spreading(mesh, settings);
    plan_filter(mesh, settings);
    return mesh;
}

void mesh_destroy(Mesh *mesh) {
    patches_release(&mesh->patches);
    fft_destroy(&mesh->fft);
    free(mesh);
}

void mesh_set_region(Mesh *mesh, const double low[3], const double high[3]) {
    const double rounding = 1e-3; /* of a MeshPoint, in cells; far more than enough */
    Patch *patch = &mesh->spreading.patch;
    for (int axis = 0; axis < 3; axis++) {
        const int size = mesh->fft.size[axis];
        const double first = floor(low[axis] * size - rounding);
        const double extent = floor(high[axis] * size + rounding) - first + mesh->spreading.order;
        const bool whole = extent >= size || mesh->fft.host.device->comm->ranks == 1;
        patch->first[axis] = whole ? 0 : (int)(first - size * floor(first / size));
        patch->extent[axis] = whole ? size : (int)extent;
    }
    patches_plan(&mesh->patches, &mesh->fft, patch);
}

static void measure_modes(Mesh *mesh) {
    Device *device = mesh->fft.host.device;
    mesh->modes.values = mesh->fft.values;
    DEVICE_ZERO(device, mesh->modes.totals, MESH_TOTALS);
    device->run(device, mesh->fft.kernels->measure_line, &mesh->modes, mesh->fft.passes[2].lines);
}

static void spread(Mesh *mesh, const void *points, int count) {
    Fft *fft = &mesh->fft;
    Spreading *spreading = &mesh->spreading;
    spreading->points = points;
    spreading->count = count;
    spreading->sums = mesh->patches.patch_sums;
    timers_enter(fft->host.timers, PHASE_MESH);
    fft->kernels->spread(fft->host.device, spreading);
    patches_add_to_pencils(&mesh->patches, fft);
}

/* Follows every spread(), since on a GPU it empties the buckets. */
static void gather(Mesh *mesh, void *forces) {
    Fft *fft = &mesh->fft;
    patches_fill_from_pencils(&mesh->patches, fft);
    timers_enter(fft->host.timers, PHASE_MESH);
    mesh->spreading.potential = fft->values;
    mesh->spreading.forces = forces;
    fft->kernels->gather(fft->host.device, &mesh->spreading);
}

void mesh_forces(Mesh *mesh, const void *points, void *forces, int count, bool measure) {
    Fft *fft = &mesh->fft;
    spread(mesh, points, count);
    if (measure) {
        fft_forward(fft, mesh->patches.pencil_sums);
        measure_modes(mesh);
        fft_backward(fft, mesh->modes.filter);
    } else {
        fft_convolve(fft, mesh->patches.pencil_sums, mesh->modes.filter);
    }
    gather(mesh, forces);
}

PowerSpectrum mesh_power(Mesh *mesh, const void *points, void *forces, int count) {
    spread(mesh, points, count);
    fft_forward(&mesh->fft, mesh->patches.pencil_sums);
    const PowerSpectrum spectrum = power_of_modes(&mesh->fft, &mesh->settings, mesh->to_sum);
    fft_backward(&mesh->fft, mesh->modes.filter);
    gather(mesh, forces);
    return spectrum;
}

MeshTotals mesh_totals(Mesh *mesh) {
    Device *device = mesh->fft.host.device;
    ExactSum sums[MESH_TOTALS];
    DEVICE_DOWNLOAD(device, sums, mesh->modes.totals, MESH_TOTALS);
    exact_sums_reduce(device->comm, sums, MESH_TOTALS);
    MeshTotals totals = {.energy = mesh->to_energy * exact_sum_value(&sums[0])};
    for (int k = 0; k < 6; k++)
        totals.virial[k] = mesh->to_energy * exact_sum_value(&sums[1 + k]);
    return totals;
}
