#include "cpu/cpu.h"

#include "base/failure.h"
#include "base/memory.h"

#include <errno.h>
#include <omp.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_CORES = 8192 };

static void list_cores(const cpu_set_t *set, size_t size, char list[NAME_SIZE]) {
    char text[MESSAGE_SIZE] = "";
    for (int core = 0; core < MOST_CORES; core++) {
        if (!CPU_ISSET_S(core, size, set))
            continue;
        if (core == 0 || !CPU_ISSET_S(core - 1, size, set))
            message_append(text, "%s%d", *text ? "," : "", core);
        else if (!CPU_ISSET_S(core + 1, size, set))
            message_append(text, "-%d", core);
    }
    snprintf(list, NAME_SIZE, "%.*s", NAME_SIZE - 1, text);
}

Cores cpu_cores(const Comm *comm) {
    cpu_set_t allowed[MOST_CORES / CPU_SETSIZE];
    if (sched_getaffinity(0, sizeof allowed, allowed) != 0)
        fail(comm, STATUS_FAILED, "cannot read this rank's cores: %s", strerror(errno));
    double *ranks_on_core = ALLOCATE(comm, double, MOST_CORES);
    for (int core = 0; core < MOST_CORES; core++)
        ranks_on_core[core] = CPU_ISSET_S(core, sizeof allowed, allowed) != 0;
    comm_reduce_on_node(comm, ranks_on_core, MOST_CORES);
    Cores cores = {0};
    for (int core = 0; core < MOST_CORES; core++)
        if (CPU_ISSET_S(core, sizeof allowed, allowed)) {
            cores.share += 1 / ranks_on_core[core];
            cores.shared |= ranks_on_core[core] > 1;
        }
    free(ranks_on_core);
    list_cores(allowed, sizeof allowed, cores.list);
    return cores;
}

int cpu_thread_count(const Comm *comm) {
    double share = cpu_cores(comm).share + 1e-6;
    if (getenv("OMP_NUM_THREADS"))
        return omp_get_max_threads();
    return share < 1 ? 1 : (int)share;
}

Simd cpu_simd(void) {
#ifdef __x86_64__
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma"))
        return SIMD_AVX2;
#endif
    return SIMD_BASELINE;
}

const char *cpu_simd_name(Simd simd) {
    static const char *const names[] = {"baseline", "avx2"};
    return names[simd];
}

void cpu_describe(char name[NAME_SIZE]) {
    snprintf(name, NAME_SIZE, "unknown");
    FILE *file = fopen("/proc/cpuinfo", "r");
    if (!file)
        return;
    char line[NAME_SIZE];
    while (fgets(line, sizeof line, file) && sscanf(line, "model name : %255[^\n]", name) != 1)
        continue;
    fclose(file);
}
