#include "run/placement.h"

#include "base/memory.h"

#include <stdio.h>
#include <string.h>

Placement *placements_gather(const Comm *comm, const GpuInfo *gpu) {
    Placement mine = {.cores = cpu_cores(comm), .gpu = *gpu};
    memcpy(mine.host, comm->host, sizeof mine.host);
    Placement *all = ALLOCATE(comm, Placement, comm->ranks);
    comm_gather_to_all(comm, &mine, sizeof mine, all);
    return all;
}

const char *gpu_uuid_text(const GpuInfo *gpu, char text[UUID_TEXT_SIZE]) {
    int used = snprintf(text, UUID_TEXT_SIZE, "GPU");
    for (int k = 0; k < (int)sizeof gpu->uuid; k++) {
        bool opens_group = k == 0 || (k >= 4 && k <= 10 && k % 2 == 0);
        used += snprintf(text + used, (size_t)(UUID_TEXT_SIZE - used), "%s%02x",
                         opens_group ? "-" : "", (unsigned char)gpu->uuid[k]);
    }
    return text;
}
