/* Runs the mesh's Fourier transform for test_fft.py.
 *
 * Usage: fft_driver cpu|gpu ROWS FILE...
 * A file holds doubles: three sizes, the three highest frequencies, and the values. For each
 * precision this appends the modes, and twice the values after a filter: by two transforms, and by
 * one convolution. */
#include "base/failure.h"
#include "base/memory.h"
#include "cpu/cpu.h"
#include "mesh/fft.h"

#ifdef NBODY_CUDA
#include "gpu.h"
#endif

#include <stdio.h>
#include <stdlib.h>

/* This rank's part of an array [z][y][x], whose rows have `width` numbers. */
typedef struct Part {
    Share x, y, z;
    int width, height, depth;
} Part;

static int count_of(Part part) {
    return part.x.count * part.y.count * part.z.count;
}

static int index_in_whole(Part part, int i) {
    const int y = part.y.first + i / part.x.count % part.y.count;
    const int z = part.z.first + i / part.x.count / part.y.count;
    return (z * part.height + y) * part.width + part.x.first + i % part.x.count;
}

static void upload(const Fft *fft, void *to, Part part, const double *whole) {
    Device *device = fft->host.device;
    void *values = ALLOCATE(device->comm, double, count_of(part));
    for (int i = 0; i < count_of(part); i++)
        if (fft->host.mixed)
            ((float *)values)[i] = (float)whole[index_in_whole(part, i)];
        else
            ((double *)values)[i] = whole[index_in_whole(part, i)];
    device->upload(device, to, values, (size_t)count_of(part) * fft_real_size(fft));
    free(values);
}

static void append_values(const Fft *fft, Part part, FILE *file) {
    Device *device = fft->host.device;
    const int total = part.width * part.height * part.depth;
    double *whole = ALLOCATE(device->comm, double, total);
    void *values = ALLOCATE(device->comm, double, count_of(part));
    device_download(device, values, fft->values, (size_t)count_of(part) * fft_real_size(fft));
    for (int i = 0; i < count_of(part); i++)
        whole[index_in_whole(part, i)] +=
            fft->host.mixed ? ((float *)values)[i] : ((double *)values)[i];
    comm_reduce_doubles(device->comm, REDUCE_SUM, whole, total);
    if (device->comm->rank == 0 &&
        fwrite(whole, sizeof *whole, (size_t)total, file) != (size_t)total)
        fail(device->comm, STATUS_FAILED, "cannot write");
    free(values);
    free(whole);
}

static void transform(const MeshHost *host, int rows, const double *input, FILE *file) {
    const int size[3] = {(int)input[0], (int)input[1], (int)input[2]};
    const int highest[3] = {(int)input[3], (int)input[4], (int)input[5]};
    const double *values = input + 6;
    Fft fft;
    fft_create(&fft, host, size, highest, rows);
    const Part points = {{0, size[0]}, fft.y, fft.z, size[0], size[1], size[2]};
    const Part modes = {fft.kx,       fft.ky,       {0, fft.modes[2]},
                        fft.modes[0], fft.modes[1], fft.modes[2]};
    Part numbers = modes;
    numbers.x = (Share){2 * modes.x.first, 2 * modes.x.count};
    numbers.width *= 2;
    double *filter = NULL;
    upload(&fft, DEVICE_RESERVE(host->device, filter, count_of(modes)), modes, values);

    upload(&fft, fft.values, points, values);
    fft_forward(&fft, NULL);
    append_values(&fft, numbers, file);
    fft_backward(&fft, filter);
    append_values(&fft, points, file);
    upload(&fft, fft.values, points, values);
    fft_convolve(&fft, NULL, filter);
    append_values(&fft, points, file);
    fft_destroy(&fft);
    device_release_arrays(host->device);
}

static void run_file(MeshHost *host, int rows, const char *path) {
    enum { MOST_NUMBERS = 1 << 20 };
    const Comm *comm = host->device->comm;
    double *input = ALLOCATE(comm, double, MOST_NUMBERS);
    FILE *file = fopen(path, "a+b");
    if (!file || fread(input, sizeof *input, MOST_NUMBERS, file) == 0)
        fail(comm, STATUS_FAILED, "cannot read %s", path);
    comm_barrier(comm);
    for (int mixed = 0; mixed < 2; mixed++) {
        host->mixed = mixed;
        transform(host, rows, input, file);
    }
    if (fclose(file) != 0)
        fail(comm, STATUS_FAILED, "cannot write %s", path);
    free(input);
}

int main(int count, char **words) {
    Comm comm = {0};
    comm_start(&comm);
    Timers timers = {0};
    double messages = 0;
    double bytes = 0;
    MeshHost host = {.timers = &timers, .messages = &messages, .bytes = &bytes};
    if (count > 2 && strcmp(words[1], "cpu") == 0) {
        host.device = cpu_open(&comm, 1);
        host.transport = transport_create_mpi(&comm);
#ifdef NBODY_CUDA
    } else if (count > 2 && gpu_probe(0).state == GPU_READY) {
        host.device = gpu_open(&comm);
        host.transport = gpu_transport_create_mpi(host.device, &(GpuInfo){0}, false);
#endif
    } else {
        fail(&comm, STATUS_BAD_INPUT, "no such device");
    }
    for (int k = 3; k < count; k++)
        run_file(&host, (int)strtol(words[2], NULL, 10), words[k]);
    host.transport->destroy(host.transport);
    host.device->destroy(host.device);
    comm_finish(&comm);
    return 0;
}
