/* The CPU back end, and the processor that it runs on. */
#pragma once

#include "device/device.h"

Device *cpu_open(const Comm *comm, int threads);

/* The cores that a rank may run on. */
typedef struct Cores {
    char list[NAME_SIZE]; /* such as 0-3,8 */
    double share;         /* their number, each divided among the ranks that may run on it */
    bool shared;
} Cores;

/* Collective. */
Cores cpu_cores(const Comm *comm);

/* Collective. OMP_NUM_THREADS if set, or else this rank's share of the cores it may run on. */
int cpu_thread_count(const Comm *comm);

/* The instruction set that the force loop uses on this processor. */
typedef enum Simd { SIMD_BASELINE, SIMD_AVX2 } Simd;
Simd cpu_simd(void);
const char *cpu_simd_name(Simd simd);

void cpu_describe(char name[NAME_SIZE]);
