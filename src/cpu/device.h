/* The CPU as a Device: OpenMP over items, and SIMD within each one's work. */
#pragma once

#include "cpu/cpu.h"
#include "cpu/simd.h"

typedef struct Cpu {
    Device device;
    int threads;
    Simd simd;
    double stamps[DEVICE_STAMPS];
} Cpu;

typedef void CpuLoop(Simd simd, const void *arguments, int first, int end);

/* Compiles the function of one item `name` into the Loop each_`name`. */
#define CPU_LOOP(name)                                                                             \
    FORMULA void run_##name(const void *arguments, int first, int end) {                           \
        for (int item = first; item < end; item++)                                                 \
            name(arguments, item);                                                                 \
    }                                                                                              \
    SIMD_VERSIONS(run_##name, (const void *arguments, int first, int end),                         \
                  (arguments, first, end));                                                        \
    static void each_##name(Simd simd, const void *arguments, int first, int end) {                \
        run_##name##_for[simd](arguments, first, end);                                             \
    }

extern const struct MdKernels cpu_md_kernels_mixed, cpu_md_kernels_double;
extern const struct GravityKernels cpu_gravity_kernels, cpu_gravity_kernels_periodic;
extern const struct CosmologyKernels cpu_cosmology_kernels;
extern const struct MeshKernels cpu_mesh_kernels_mixed, cpu_mesh_kernels_double;
extern const struct WaterKernels cpu_water_kernels_mixed, cpu_water_kernels_double;
