/* A card's energy counter, through NVML. That comes with the driver, so it is loaded at run time.
 */
#pragma once

#include "gpu.h"

/* All zeros is a meter that reads nothing. */
typedef struct EnergyMeter {
    void *library, *card;
    double start;
    char driver[NAME_SIZE]; /* such as 580.65.06; empty if unknown */
} EnergyMeter;

EnergyMeter energy_open(const GpuInfo *gpu);
void energy_start(EnergyMeter *meter);

/* Since energy_start(). NAN if the counter cannot be read, or has not moved yet. */
double energy_joules(const EnergyMeter *meter);
void energy_close(EnergyMeter *meter);
