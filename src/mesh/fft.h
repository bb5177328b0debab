/* A real three-dimensional Fourier transform in pencils, on any number of ranks.
 *
 * Each of three passes transforms whole lines, and writes them transposed, so that the next axis
 * runs fastest and each rank's part of the next exchange is in one piece:
 *
 *     [z][y][x]  ->  [kx][z][y]  ->  [ky][kx][z]  ->  [kz][ky][kx]
 *
 * The ranks form a grid. Its rows share out y, then kx; its columns z, then ky. A line's
 * butterflies depend on its length alone, so the bits depend on neither ranks nor device. */
#pragma once

#include "base/timers.h"
#include "device/device.h"
#include "device/transport.h"
#include "mesh/pass.h"

/* Where a mesh runs. */
typedef struct MeshHost {
    Device *device;
    Transport *transport;
    Timers *timers;
    bool mixed; /* floats and 32-bit sums, or doubles and 64-bit sums */
    /* These grow by what the rank sends. */
    double *messages, *bytes;
} MeshHost;

static inline const struct MeshKernels *mesh_host_kernels(const MeshHost *host) {
    return host->mixed ? host->device->mesh_mixed : host->device->mesh_double;
}

/* An exchange in which a rank also keeps a part. */
typedef struct Transfer {
    Pattern pattern;
    Peer own;
} Transfer;

typedef struct Fft {
    MeshHost host;
    const struct MeshKernels *kernels;
    int size[3];
    int modes[3]; /* kept along each axis; see fft_frequency() */
    int rows, columns;
    Share y, z, kx, ky;
    Pass passes[3];
    Transfer transposes[2][2]; /* after each of the first two passes, and back */
    /* On the device. Each operation takes `values` and leaves its result there, by a swap. */
    void *values, *spare;
} Fft;

/* Of one of this rank's modes, by its index in `values` after fft_forward(). */
void fft_mode_frequencies(const Fft *fft, int64_t index, int frequencies[3]);

enum { FFT_LONGEST = 2048 };

/* Also that of a sum. */
static inline size_t fft_real_size(const Fft *fft) {
    return fft->host.mixed ? sizeof(float) : sizeof(double);
}

/* The least length from `length` on that is even and has no prime factor above 5. */
int fft_length_from(int length);

/* The rows of the grid of ranks whose exchanges cost least. */
int fft_best_rows(int ranks, const int size[3]);

/* Keeps frequencies up to `highest` in size; the others are 0. `rows` divides the number of ranks.
 * The device's arrays stay until it is closed. */
void fft_create(Fft *fft, const MeshHost *host, const int size[3], const int highest[3], int rows);
void fft_destroy(Fft *fft);

/* Gives both buffers room for that many reals, and drops their content. */
void fft_reserve(Fft *fft, int64_t reals);

/* The rest is collective. Neither direction divides by the number of points.
 * With `sums`, the input is those integers in place of `values`, and they are set to 0. */
void fft_forward(Fft *fft, void *sums);
/* With `filter`, a real for each mode, the modes are first multiplied by that. */
void fft_backward(Fft *fft, const void *filter);
/* The same as one after the other. */
void fft_convolve(Fft *fft, void *sums, const void *filter);

/* For other exchanges of `values`: items of that many reals. */
void fft_transfer(Fft *fft, const Transfer *transfer, int width);
void fft_swap(Fft *fft);

/* Part `which` of `parts`. */
Share share_of(int total, int parts, int which);

/* Appends a partner, in order of rank. Counts are in items. */
void transfer_add(const Comm *comm, Transfer *transfer, int rank, int64_t sent, int64_t received);
Transfer transfer_reversed(const Comm *comm, const Transfer *transfer);
