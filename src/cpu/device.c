#include "cpu/device.h"

#include "base/clock.h"
#include "base/memory.h"

#include <stdlib.h>
#include <string.h>

static void *allocate(Device *device, size_t bytes) {
    return memory_allocate(device->comm, 1, bytes);
}

static void release(Device *device, void *memory) {
    (void)device;
    free(memory);
}

static void zero(Device *device, void *memory, size_t bytes) {
    (void)device;
    memset(memory, 0, bytes);
}

static void copy(Device *device, void *to, const void *from, size_t bytes) {
    (void)device;
    if (bytes > 0)
        memcpy(to, from, bytes);
}

static void finish_download(Device *device) {
    (void)device;
}

static void run(Device *device, Loop loop, const void *arguments, int items) {
    enum { BLOCK = 256 };
    const Cpu *cpu = (Cpu *)device;
    CpuLoop *block = (CpuLoop *)loop;
    if (cpu->threads == 1 || items <= BLOCK) {
        block(cpu->simd, arguments, 0, items);
        return;
    }
#pragma omp parallel for num_threads(cpu->threads) schedule(guided)
    for (int first = 0; first < items; first += BLOCK)
        block(cpu->simd, arguments, first, items - first < BLOCK ? items : first + BLOCK);
}

static void stamp(Device *device, int slot) {
    ((Cpu *)device)->stamps[slot] = clock_seconds();
}

static double seconds_between(Device *device, int earlier_slot, int later_slot) {
    const Cpu *cpu = (Cpu *)device;
    return cpu->stamps[later_slot] - cpu->stamps[earlier_slot];
}

static void trace(const char *name) {
    (void)name;
}

static void destroy(Device *device) {
    device_release_arrays(device);
    free(device->mailbox);
    free(device);
}

/* Every call is done when it returns, so nothing ever waits in idle(). */
Device *cpu_open(const Comm *comm, int threads) {
    Cpu *cpu = ALLOCATE(comm, Cpu, 1);
    *cpu = (Cpu){.device = {.comm = comm,
                            .allocate = allocate,
                            .release = release,
                            .zero = zero,
                            .copy = copy,
                            .upload = copy,
                            .start_download = copy,
                            .finish_download = finish_download,
                            .run = run,
                            .mailbox = memory_allocate(comm, 1, MAILBOX_BYTES),
                            .stamp = stamp,
                            .seconds_between = seconds_between,
                            .trace = trace,
                            .md_mixed = &cpu_md_kernels_mixed,
                            .md_double = &cpu_md_kernels_double,
                            .water_mixed = &cpu_water_kernels_mixed,
                            .water_double = &cpu_water_kernels_double,
                            .gravity = &cpu_gravity_kernels,
                            .gravity_periodic = &cpu_gravity_kernels_periodic,
                            .cosmology = &cpu_cosmology_kernels,
                            .mesh_mixed = &cpu_mesh_kernels_mixed,
                            .mesh_double = &cpu_mesh_kernels_double,
                            .destroy = destroy},
                 .threads = threads,
                 .simd = cpu_simd()};
    return &cpu->device;
}
