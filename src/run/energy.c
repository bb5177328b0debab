#include "run/energy.h"

#include <dlfcn.h>
#include <math.h>
#include <stdio.h>

/* Calls the function `name`, which takes `types`. False if it is missing or fails. */
#define NVML(meter, name, types, ...)                                                              \
    (dlsym((meter)->library, name) &&                                                              \
     ((int(*) types)dlsym((meter)->library, name))(__VA_ARGS__) == 0)

EnergyMeter energy_open(const GpuInfo *gpu) {
    EnergyMeter meter = {.library = dlopen("libnvidia-ml.so.1", RTLD_LAZY)};
    if (!meter.library || !NVML(&meter, "nvmlInit_v2", (void), ))
        return (EnergyMeter){0};
    if (!NVML(&meter, "nvmlSystemGetDriverVersion", (char *, unsigned), meter.driver, NAME_SIZE))
        *meter.driver = '\0';
    char bus[NAME_SIZE];
    snprintf(bus, sizeof bus, "%08x:%02x:%02x.0", (unsigned)(gpu->bus >> 16),
             (unsigned)(gpu->bus >> 8 & 0xff), (unsigned)(gpu->bus & 0xff));
    if (!NVML(&meter, "nvmlDeviceGetHandleByPciBusId_v2", (const char *, void **), bus,
              &meter.card))
        meter.card = NULL;
    return meter;
}

static double read_counter(const EnergyMeter *meter) {
    unsigned long long millijoules = 0;
    return meter->card && NVML(meter, "nvmlDeviceGetTotalEnergyConsumption",
                               (void *, unsigned long long *), meter->card, &millijoules)
               ? 1e-3 * (double)millijoules
               : NAN;
}

void energy_start(EnergyMeter *meter) {
    meter->start = read_counter(meter);
}

double energy_joules(const EnergyMeter *meter) {
    double joules = read_counter(meter) - meter->start;
    return joules > 0 ? joules : NAN;
}

/* The library stays loaded, since CUDA and NCCL may use it too. */
void energy_close(EnergyMeter *meter) {
    if (meter->library && NVML(meter, "nvmlShutdown", (void), ))
        *meter = (EnergyMeter){0};
}
