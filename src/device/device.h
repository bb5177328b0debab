/* What nbody needs of a CPU or a GPU. Calls take effect in order, and a download waits for them. */
#pragma once

#include "base/comm.h"

/* A function of one item, as a back end has compiled it into a loop over items. */
typedef void (*Loop)(void);

/* For tables of Loops, each of which a back end has compiled as each_NAME. */
#define LOOP_MEMBER(name) Loop name;
#define LOOP_ENTRY(name) (Loop) each_##name,

enum { MAILBOX_BYTES = 1 << 15, MOST_ARRAYS = 96, DEVICE_STAMPS = 128 };

typedef struct Device Device;
struct Device {
    const Comm *comm;

    void *(*allocate)(Device *device, size_t bytes);
    void (*release)(Device *device, void *memory);
    void (*zero)(Device *device, void *memory, size_t bytes);
    void (*copy)(Device *device, void *to, const void *from, size_t bytes);
    void (*upload)(Device *device, void *to, const void *host, size_t bytes);
    /* `host` has the bytes after finish_download(), which waits for no later call. */
    void (*start_download)(Device *device, void *host, const void *from, size_t bytes);
    void (*finish_download)(Device *device);

    /* Items run in any order, each with a copy of `arguments` as they are now. */
    void (*run)(Device *device, Loop loop, const void *arguments, int items);

    /* Host memory that kernels may write, and one turn of a wait for them to do so. */
    void *mailbox;
    void (*idle)(Device *device);

    /* Notes in a slot the time at which the device gets this far. The second waits for both. */
    void (*stamp)(Device *device, int slot);
    double (*seconds_between)(Device *device, int earlier_slot, int later_slot);
    /* Opens a range on a profiler's timeline, or with NULL closes one. */
    void (*trace)(const char *name);

    /* Each workload's loops and tuned kernels. */
    const struct MdKernels *md_mixed, *md_double;
    const struct GravityKernels *gravity, *gravity_periodic;
    const struct CosmologyKernels *cosmology;
    const struct MeshKernels *mesh_mixed, *mesh_double;
    const struct WaterKernels *water_mixed, *water_double;

    void (*destroy)(Device *device);

    struct DeviceArray {
        void *memory;
        size_t bytes;
    } arrays[MOST_ARRAYS];
    size_t bytes, peak_bytes;
    bool stamping;    /* the present step's phases are timed */
    bool overlapping; /* a halo is on its way, and stamps follow the work that hides it */
};

/* Grows an array, which may be NULL, and keeps its first `kept` bytes. Arrays have room to spare
 * and never shrink, so a run stops allocating once it has settled. */
void *device_reserve(Device *device, void *array, size_t bytes, size_t kept);
void device_release_arrays(Device *device);

static inline void device_download(Device *device, void *host, const void *from, size_t bytes) {
    device->start_download(device, host, from, bytes);
    device->finish_download(device);
}

/* These count in items of the array's type. */
#define DEVICE_GROW(device, array, count, kept)                                                    \
    ((array) = (__typeof__(array))device_reserve(device, array, (size_t)(count) * sizeof *(array), \
                                                 (size_t)(kept) * sizeof *(array)))
#define DEVICE_RESERVE(device, array, count) DEVICE_GROW(device, array, count, 0)
#define DEVICE_ZERO(device, array, count)                                                          \
    (device)->zero(device, DEVICE_RESERVE(device, array, count), (size_t)(count) * sizeof *(array))
#define DEVICE_UPLOAD(device, array, host, count)                                                  \
    (device)->upload(device, DEVICE_RESERVE(device, array, count), host,                           \
                     (size_t)(count) * sizeof *(array))
#define DEVICE_DOWNLOAD(device, host, array, count)                                                \
    device_download(device, host, array, (size_t)(count) * sizeof *(array))
