/* The mesh on a CPU. Compiled once for each precision. */
#include "cpu/device.h"
#include "cpu/mesh/spreading.h"
#include "cpu/mesh/transform.h"
#include "mesh/loops.h"

#define MESH_LOOP(Arguments, name) CPU_LOOP(name)
EACH_MESH_LOOP(MESH_LOOP)

SIMD_VERSIONS(transform_lines, (const Pass *pass, int first), (pass, first));

static void transform(Device *device, const Pass *pass) {
    const Cpu *cpu = (Cpu *)device;
#pragma omp parallel for num_threads(cpu->threads)
    for (int first = 0; first < pass->lines; first += LANES)
        transform_lines_for[cpu->simd](pass, first);
}

SIMD_VERSIONS(spread_planes, (const Spreading *spreading, Share planes), (spreading, planes));

/* Each thread has planes of its own, and looks at all particles. So nothing needs to be atomic. */
static void spread(Device *device, Spreading *spreading) {
    const Cpu *cpu = (Cpu *)device;
#pragma omp parallel for num_threads(cpu->threads)
    for (int thread = 0; thread < cpu->threads; thread++)
        spread_planes_for[cpu->simd](spreading,
                                     share_of(spreading->patch.extent[2], cpu->threads, thread));
}

CPU_LOOP(gather_point)

static void gather(Device *device, const Spreading *spreading) {
    device->run(device, (Loop)each_gather_point, spreading, spreading->count);
}

const MeshKernels WITH_PRECISION(cpu_mesh_kernels) = {
    EACH_MESH_LOOP(MESH_LOOP_ENTRY) transform, NULL, spread, gather, NULL, true};
