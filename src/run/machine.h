/* The choice of back end and transport: the only place that knows of CPUs and GPUs. */
#pragma once

#include "gpu.h"
#include "system/engine.h"
#include "system/parameters.h"

typedef struct Machine {
    Engine *engine;
    Device *device;
    Transport *transport;
    bool gpu;
    bool cuda_aware_mpi; /* is the transport */

    const char *device_name, *transport_name;
    char device_reason[MESSAGE_SIZE]; /* why, or on what */
    const char *transport_reason;
    int threads;
    const char *simd;
    char cpu_name[NAME_SIZE];
    GpuInfo card; /* all zeros on the CPU */
} Machine;

/* Before MPI starts. */
void machine_prepare(const Parameters *parameters);

/* Collective: machine_connect() and machine_load(), and their undoing. */
void machine_open(Machine *machine, const Comm *comm, Parameters *parameters, const Model *model,
                  Timers *timers);
void machine_close(Machine *machine);

/* Collective. All ranks take the same kind of device, and a transport, or the job fails. */
void machine_connect(Machine *machine, const Comm *comm, const Parameters *parameters);
void machine_disconnect(Machine *machine);

/* Collective. Makes the engine for a model, and sets the skin. */
void machine_load(Machine *machine, const Comm *comm, Parameters *parameters, const Model *model,
                  Timers *timers);
void machine_unload(Machine *machine);

/* Both are 0 on the CPU. */
double machine_gpu_peak_bytes(const Machine *machine);
double machine_gpu_free_bytes(const Machine *machine);

/* As gpu_identify() and gpu_probe(), in any build, and with what the PCI bus shows. */
GpuInfo machine_identify_gpu(int index);
GpuInfo machine_probe_gpu(int index);

/* Each is empty if the build lacks that library. */
typedef struct Versions {
    char mpi[NAME_SIZE], hdf5[NAME_SIZE], cuda[NAME_SIZE], nccl[NAME_SIZE];
} Versions;

Versions machine_versions(const Comm *comm);
