/* The GPU back end and its transports, as C sees them. */
#pragma once

#include "device/device.h"
#include "device/transport.h"

#include <string.h>

typedef enum GpuState { GPU_ABSENT, GPU_UNUSABLE, GPU_READY } GpuState;

typedef struct GpuInfo {
    GpuState state;
    char reason[NAME_SIZE]; /* if not ready */
    char name[NAME_SIZE];
    char uuid[16];
    int64_t bus; /* the slices of a MIG card have one */
    char driver[NAME_SIZE];
    double memory_bytes;
    int capability; /* 90 for sm_90 */
    int visible;    /* how many GPUs this rank sees */
} GpuInfo;

static inline bool gpus_are_same(const GpuInfo *a, const GpuInfo *b) {
    return *a->name && *b->name && memcmp(a->uuid, b->uuid, sizeof a->uuid) == 0;
}

/* Describes the visible GPU of that index, modulo their number. Works with no driver. */
GpuInfo gpu_identify(int index);

/* Also selects it, and checks that it can run this build. */
GpuInfo gpu_probe(int index);

/* Each is left empty in a build without that library. */
void gpu_describe_libraries(char cuda[NAME_SIZE], char nccl[NAME_SIZE]);

/* The GPU that gpu_probe() selected. */
Device *gpu_open(const Comm *comm);
double gpu_free_bytes(const Device *gpu);

/* Collective. `used` is false on a lone rank that sends nothing, which is then spared NCCL's
 * set-up. */
Transport *gpu_transport_create_nccl(Device *gpu, bool used);
Transport *gpu_transport_create_mpi(Device *gpu, const GpuInfo *card, bool cuda_aware);
