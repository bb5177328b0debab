/* Where a rank runs. */
#pragma once

#include "cpu/cpu.h"
#include "gpu.h"

typedef struct Placement {
    char host[NAME_SIZE];
    Cores cores;
    GpuInfo gpu;
} Placement;

/* Collective. The placements of all ranks; release with free(). */
Placement *placements_gather(const Comm *comm, const GpuInfo *gpu);

/* As nvidia-smi -L shows it. */
enum { UUID_TEXT_SIZE = 41 };
const char *gpu_uuid_text(const GpuInfo *gpu, char text[UUID_TEXT_SIZE]);
