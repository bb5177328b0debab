/* The CPU's sums over sources; see gravity/kernels.h. */
#pragma once

#include "cpu/device.h"
#include "gravity/kernels.h"

/* In mixed precision, each takes only the groups that need its own. */
void WITH_BOUNDARY(cpu_walk_mixed)(const Cpu *cpu, const Workspace *w);
void WITH_BOUNDARY(cpu_walk_double)(const Cpu *cpu, const Workspace *w);

void cpu_sum_tiles(Device *device, const Workspace *w);
void cpu_sum_rows(Device *device, const Workspace *w, const Rows *rows);
