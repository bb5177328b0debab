#include "run/machine.h"

#include "base/failure.h"
#include "base/launcher.h"
#include "base/memory.h"
#include "base/watchdog.h"
#include "cosmology/cosmology.h"
#include "cpu/cpu.h"
#include "gravity/gravity.h"
#include "io/hdf5/h5.h"
#include "md/md.h"
#include "physics/digest.h"
#include "run/pci.h"
#include "water/water.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>

Versions machine_versions(const Comm *comm) {
    Versions versions = {0};
    comm_describe_library(comm, versions.mpi);
    h5_describe_library(versions.hdf5);
#ifdef NBODY_CUDA
    gpu_describe_libraries(versions.cuda, versions.nccl);
#endif
    return versions;
}

GpuInfo machine_identify_gpu(int index) {
#ifdef NBODY_CUDA
    GpuInfo gpu = gpu_identify(index);
    if (gpu.visible == 0)
        pci_explain(&gpu);
#else
    (void)index;
    GpuInfo gpu = {.reason = "this build has no CUDA"};
    if (pci_newest_card() == CARD_ANCIENT)
        pci_explain(&gpu);
    gpu.state = GPU_ABSENT;
#endif
    return gpu;
}

GpuInfo machine_probe_gpu(int index) {
    GpuInfo gpu = machine_identify_gpu(index);
#ifdef NBODY_CUDA
    if (gpu.state == GPU_READY)
        return gpu_probe(index);
#endif
    return gpu;
}

/* A CUDA-aware MPI takes the GPU that is current when it starts, and cannot follow a change. */
void machine_prepare(const Parameters *parameters) {
    if (parameters->transport == TRANSPORT_MPI && parameters->device != DEVICE_CPU)
        machine_probe_gpu(launcher_local_rank());
}

static bool choose_gpu(const Comm *comm, DeviceChoice choice, const GpuInfo *gpu) {
    bool some_rank_has_one = comm_reduce_integer(comm, REDUCE_MAX, gpu->state != GPU_ABSENT);
    if (choice == DEVICE_AUTO && !some_rank_has_one)
        return false;
    fail_if_any(comm, gpu->state != GPU_READY, STATUS_FAILED,
                "rank %d on %s has no usable GPU: %s; put that right, or run with --device cpu",
                comm->rank, comm->host, gpu->reason);
    return true;
}

#ifdef NBODY_CUDA

/* NCCL tells GPUs apart by host and bus, so the slices of a MIG card are one to it. With
 * `as_nccl_sees_it`, an NCCL_HOSTID stands for the host. */
static bool ranks_share_a_gpu(const Comm *comm, const GpuInfo *gpu, bool as_nccl_sees_it) {
    const char *host = as_nccl_sees_it ? getenv("NCCL_HOSTID") : NULL;
    uint64_t mine = digest_word(host ? digest_text(0, host) : digest_word(0, (uint64_t)comm->node),
                                (uint64_t)gpu->bus);
    uint64_t *all = ALLOCATE(comm, uint64_t, comm->ranks);
    comm_gather_to_all(comm, &mine, sizeof mine, all);
    bool shared = false;
    for (int rank = 0; rank < comm->rank; rank++)
        shared |= all[rank] == mine;
    free(all);
    return comm_reduce_integer(comm, REDUCE_MAX, shared);
}

static bool choose_nccl(Machine *machine, const Comm *comm, TransportChoice choice,
                        const GpuInfo *gpu) {
    machine->transport_reason = "as asked";
    if (choice == TRANSPORT_MPI)
        return false;
    bool built = *machine_versions(comm).nccl;
    bool shared = ranks_share_a_gpu(comm, gpu, choice == TRANSPORT_NCCL);
    const char *reason = !built   ? "this build has no NCCL"
                         : shared ? "ranks share a GPU"
                                  : "each rank has its own GPU";
    if (choice == TRANSPORT_AUTO)
        machine->transport_reason = reason;
    else if (!built || shared)
        fail(comm, STATUS_BAD_INPUT, "--transport nccl cannot work: %s; use --transport mpi",
             reason);
    return built && !shared;
}

/* Open MPI and MPICH answer this when asked. Cray's is whatever the user has told it to be. */
static bool mpi_is_cuda_aware(const Comm *comm) {
    int (*query)(void) = NULL;
    *(void **)&query = dlsym(RTLD_DEFAULT, "MPIX_Query_cuda_support");
    const char *cray = getenv("MPICH_GPU_SUPPORT_ENABLED");
    bool aware = query ? query() : cray && strcmp(cray, "1") == 0;
    return comm_reduce_integer(comm, REDUCE_MIN, aware && launcher_local_rank() == comm->gpu_index);
}

static void open_gpu(Machine *machine, const Comm *comm, const Parameters *parameters,
                     const GpuInfo *gpu) {
    bool nccl = choose_nccl(machine, comm, parameters->transport, gpu);
    machine->device_name = "gpu";
    machine->transport_name = nccl ? "nccl" : "mpi";
    machine->threads = 1;
    machine->card = *gpu;
    message_append(machine->device_reason, "%s", gpu->name);
    machine->gpu = true;
    machine->device = gpu_open(comm);
#ifdef NBODY_NCCL
    if (nccl)
        machine->transport =
            gpu_transport_create_nccl(machine->device, comm->ranks > 1 || parameters->loopback);
#endif
    if (nccl)
        return;
    machine->cuda_aware_mpi = parameters->transport == TRANSPORT_MPI && mpi_is_cuda_aware(comm);
    machine->transport = gpu_transport_create_mpi(machine->device, gpu, machine->cuda_aware_mpi);
}

#endif

static void open_cpu(Machine *machine, const Comm *comm, const Parameters *parameters,
                     const char *reason) {
    if (parameters->transport == TRANSPORT_NCCL)
        fail(comm, STATUS_BAD_INPUT,
             "--transport nccl needs GPUs, and this run is on the CPU (%s); leave the option out",
             reason);
    machine->device_name = "cpu";
    machine->transport_name = "mpi";
    machine->transport_reason = "host memory";
    machine->threads = cpu_thread_count(comm);
    message_append(machine->device_reason, "%s; %d thread%s a rank, %s", reason, machine->threads,
                   machine->threads > 1 ? "s" : "", machine->simd);
    machine->device = cpu_open(comm, machine->threads);
    machine->transport = transport_create_mpi(comm);
}

void machine_connect(Machine *machine, const Comm *comm, const Parameters *parameters) {
    if (parameters->loopback && comm->ranks > 1)
        fail(comm, STATUS_BAD_INPUT, "--loopback is for one rank; leave it out");
    *machine = (Machine){.simd = cpu_simd_name(cpu_simd())};
    cpu_describe(machine->cpu_name);
    GpuInfo gpu = {.reason = "as asked"};
    if (parameters->device != DEVICE_CPU)
        gpu = machine_probe_gpu(comm->gpu_index);
    if (parameters->device == DEVICE_CPU || !choose_gpu(comm, parameters->device, &gpu))
        open_cpu(machine, comm, parameters, gpu.reason);
#ifdef NBODY_CUDA
    else
        open_gpu(machine, comm, parameters, &gpu);
#endif
    /* NCCL has a proxy thread. */
    int busy_threads = strcmp(machine->transport_name, "nccl") == 0 ? 2 : 1;
    comm_set_cores_suffice(comm, cpu_cores(comm).share + 1e-6 >= busy_threads);
}

/* A disk or a GPU shows no sign of life during a task, so each gets the time of a very slow one. */
static void allow_for_size(const Machine *machine, const Comm *comm, const Model *model) {
    const double bytes_per_second = 1e7;
    const double interactions_per_second = 1e9;
    double particles = (double)model->particles;
    double partners = particles;
    double theta = model->gravity.theta;
    if (model->interaction != INTERACTION_GRAVITY)
        partners = 0;
    else if (model->gravity.solver == SOLVER_TREE)
        partners = fmin(particles, 1e3 / (theta * theta * theta));
    watchdog_allow(comm, particles * sizeof(Particle) / bytes_per_second,
                   machine->gpu ? particles * partners / interactions_per_second : 0);
}

void machine_load(Machine *machine, const Comm *comm, Parameters *parameters, const Model *model,
                  Timers *timers) {
    watchdog_follow(comm, timers);
    allow_for_size(machine, comm, model);
    const Engine shared = {.comm = comm,
                           .model = model,
                           .timers = timers,
                           .device = machine->device,
                           .transport = machine->transport,
                           .has_peers = comm->ranks > 1 || parameters->loopback};
    machine->engine = model->cosmological                         ? cosmology_create(shared)
                      : model->interaction == INTERACTION_GRAVITY ? gravity_create(shared)
                      : model_needs_water_engine(model)           ? water_create(shared, parameters)
                                                                  : md_create(shared, parameters);
}

void machine_unload(Machine *machine) {
    engine_destroy(machine->engine);
    machine->engine = NULL;
}

void machine_disconnect(Machine *machine) {
    machine->transport->destroy(machine->transport);
    machine->device->destroy(machine->device);
}

void machine_open(Machine *machine, const Comm *comm, Parameters *parameters, const Model *model,
                  Timers *timers) {
    machine_connect(machine, comm, parameters);
    machine_load(machine, comm, parameters, model, timers);
}

void machine_close(Machine *machine) {
    machine_unload(machine);
    machine_disconnect(machine);
}

double machine_gpu_peak_bytes(const Machine *machine) {
    return machine->gpu ? (double)machine->device->peak_bytes : 0;
}

double machine_gpu_free_bytes(const Machine *machine) {
#ifdef NBODY_CUDA
    if (machine->gpu)
        return gpu_free_bytes(machine->device);
#endif
    (void)machine;
    return 0;
}
