/* verify --each-gpu: every trial on every GPU alone, and the GPUs against each other. */
#pragma once

#include "check/result.h"
#include "system/parameters.h"

/* Collective. Prints the results, and returns them on all ranks; release with memory_release().
 * Under --device cpu, each rank takes the place of a GPU. */
Result *verify_each_gpu(const Comm *comm, const Parameters *parameters, int *count);
