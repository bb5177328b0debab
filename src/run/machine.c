#include "run/machine.h"

#include "base/memory.h"
#include "cli/values.h"
#include "comm/failure.h"
#include "comm/watchdog.h"
#include "cpu/cpu.h"
#include "domain/domain.h"
#include "gravity/gravity.h"
#include "io/h5.h"
#include "physics/digest.h"
#include "run/pci.h"

#include <stdio.h>
#include <stdlib.h>

Versions machine_versions(const Job *job) {
    Versions versions = {0};
    job_describe_library(job, versions.mpi);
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

static bool choose_gpu(const Job *job, DeviceChoice choice, const GpuInfo *gpu) {
    bool some_rank_has_one = job_reduce_integer(job, REDUCE_MAX, gpu->state != GPU_ABSENT);
    if (choice == DEVICE_AUTO && !some_rank_has_one)
        return false;
    fail_if_any(job, gpu->state != GPU_READY, STATUS_FAILED,
                "rank %d on %s has no usable GPU: %s; put that right, or run with --device cpu",
                job->rank, job->host, gpu->reason);
    return true;
}

#ifdef NBODY_CUDA

/* NCCL tells GPUs apart by host and bus, so the slices of a MIG card are one to it. With
 * `as_nccl_sees_it`, an NCCL_HOSTID stands for the host. */
static bool ranks_share_a_gpu(const Job *job, const GpuInfo *gpu, bool as_nccl_sees_it) {
    const char *host = as_nccl_sees_it ? getenv("NCCL_HOSTID") : NULL;
    uint64_t mine = digest_word(host ? digest_text(0, host) : digest_word(0, (uint64_t)job->node),
                                (uint64_t)gpu->bus);
    uint64_t *all = ALLOCATE(job, uint64_t, job->ranks);
    job_gather_to_all(job, &mine, sizeof mine, all);
    bool shared = false;
    for (int rank = 0; rank < job->rank; rank++)
        shared |= all[rank] == mine;
    free(all);
    return job_reduce_integer(job, REDUCE_MAX, shared);
}

static bool choose_nccl(Machine *machine, const Job *job, TransportChoice choice,
                        const GpuInfo *gpu) {
    machine->transport_reason = "as asked";
    if (choice == TRANSPORT_MPI)
        return false;
    bool built = *machine_versions(job).nccl;
    bool shared = ranks_share_a_gpu(job, gpu, choice == TRANSPORT_NCCL);
    const char *reason = !built   ? "this build has no NCCL"
                         : shared ? "ranks share a GPU"
                                  : "each rank has its own GPU";
    if (choice == TRANSPORT_AUTO)
        machine->transport_reason = reason;
    else if (!built || shared)
        fail(job, STATUS_BAD_INPUT, "--transport nccl cannot work: %s; use --transport mpi",
             reason);
    return built && !shared;
}

static void open_gpu(Machine *machine, const Job *job, const Parameters *parameters,
                     const GpuInfo *gpu) {
    bool nccl = choose_nccl(machine, job, parameters->transport, gpu);
    machine->device = "gpu";
    machine->transport_name = nccl ? "nccl" : "mpi";
    machine->threads = 1;
    snprintf(machine->gpu_name, NAME_SIZE, "%s", gpu->name);
    snprintf(machine->driver, NAME_SIZE, "%s", gpu->driver);
    message_append(machine->device_reason, "%s", gpu->name);
    machine->gpu = gpu_open(job);
#ifdef NBODY_NCCL
    if (nccl)
        machine->transport =
            gpu_transport_create_nccl(machine->gpu, job->ranks > 1 || parameters->loopback);
#endif
    if (!nccl)
        machine->transport = gpu_transport_create_staged(machine->gpu);
}

#endif

static void open_cpu(Machine *machine, const Job *job, const Parameters *parameters,
                     const char *reason) {
    if (parameters->transport == TRANSPORT_NCCL)
        fail(job, STATUS_BAD_INPUT,
             "--transport nccl needs GPUs, and this run is on the CPU (%s); leave the option out",
             reason);
    machine->device = "cpu";
    machine->transport_name = "mpi";
    machine->transport_reason = "host memory";
    machine->threads = cpu_thread_count(job);
    message_append(machine->device_reason, "%s; %d thread%s a rank, %s", reason, machine->threads,
                   machine->threads > 1 ? "s" : "", machine->simd);
    machine->transport = transport_create_mpi(job);
}

void machine_connect(Machine *machine, const Job *job, const Parameters *parameters) {
    if (parameters->loopback && job->ranks > 1)
        fail(job, STATUS_BAD_INPUT, "--loopback is for one rank; leave it out");
    *machine = (Machine){.simd = cpu_simd_name(cpu_simd()), .nodes = job->nodes};
    cpu_describe(machine->cpu_name);
    GpuInfo gpu = {.reason = "as asked"};
    if (parameters->device != DEVICE_CPU)
        gpu = machine_probe_gpu(job->gpu_index);
    if (parameters->device == DEVICE_CPU || !choose_gpu(job, parameters->device, &gpu))
        open_cpu(machine, job, parameters, gpu.reason);
#ifdef NBODY_CUDA
    else
        open_gpu(machine, job, parameters, &gpu);
#endif
    /* NCCL has a proxy thread. */
    int busy_threads = strcmp(machine->transport_name, "nccl") == 0 ? 2 : 1;
    job_set_cores_suffice(job, cpu_cores(job).share + 1e-6 >= busy_threads);
}

Executor *machine_create_executor(const Machine *machine, const Job *job) {
#ifdef NBODY_CUDA
    if (machine->gpu)
        return gpu_executor_create(machine->gpu);
#endif
    return cpu_executor_create(job, machine->threads);
}

static Backend *create_backend(const Machine *machine, const Job *job, const Model *model) {
#ifdef NBODY_CUDA
    if (machine->gpu)
        return gpu_backend_create(machine->gpu, model);
#endif
    return cpu_backend_create(job, model, machine->threads);
}

/* A disk or a GPU shows no sign of life during a task, so each gets the time of a very slow one. */
static void allow_for_size(const Machine *machine, const Job *job, const Model *model) {
    const double bytes_per_second = 1e7;
    const double interactions_per_second = 1e9;
    double particles = (double)model->particles;
    double partners = particles;
    double theta = model->gravity.theta;
    if (model->interaction != INTERACTION_GRAVITY)
        partners = 0;
    else if (model->gravity.solver == SOLVER_TREE)
        partners = fmin(particles, 1e3 / (theta * theta * theta));
    watchdog_allow(job, particles * sizeof(Particle) / bytes_per_second,
                   machine->gpu ? particles * partners / interactions_per_second : 0);
}

void machine_load(Machine *machine, const Job *job, Parameters *parameters, const Model *model,
                  Timers *timers) {
    watchdog_follow(job, timers);
    allow_for_size(machine, job, model);
    if (model->interaction == INTERACTION_GRAVITY) {
        machine->executor = machine_create_executor(machine, job);
        machine->engine = gravity_create(job, model, timers, machine->executor, machine->transport);
        return;
    }
    machine->backend = create_backend(machine, job, model);
    double best =
        model->diameter * machine->backend->best_skin(model, model->particles / job->ranks);
    double skin =
        fmin(parameters_have(parameters, "skin") ? parameters->skin : best, model->cutoff);
    char text[VALUE_SIZE];
    parameters_set(parameters, "skin", format_real(skin, text));
    machine->engine = domain_create(job, model, timers, machine->backend, machine->transport, skin,
                                    parameters->loopback);
}

void machine_unload(Machine *machine) {
    machine->engine->destroy(machine->engine);
    if (machine->executor)
        machine->executor->destroy(machine->executor);
    else
        machine->backend->destroy(machine->backend);
    machine->engine = NULL;
    machine->executor = NULL;
    machine->backend = NULL;
}

void machine_disconnect(Machine *machine) {
    machine->transport->destroy(machine->transport);
#ifdef NBODY_CUDA
    if (machine->gpu)
        gpu_close(machine->gpu);
#endif
}

void machine_open(Machine *machine, const Job *job, Parameters *parameters, const Model *model,
                  Timers *timers) {
    machine_connect(machine, job, parameters);
    machine_load(machine, job, parameters, model, timers);
}

void machine_close(Machine *machine) {
    machine_unload(machine);
    machine_disconnect(machine);
}

double machine_gpu_peak_bytes(const Machine *machine) {
#ifdef NBODY_CUDA
    if (machine->gpu)
        return gpu_peak_bytes(machine->gpu);
#endif
    (void)machine;
    return 0;
}

double machine_gpu_free_bytes(const Machine *machine) {
#ifdef NBODY_CUDA
    if (machine->gpu)
        return gpu_free_bytes(machine->gpu);
#endif
    (void)machine;
    return 0;
}
