/* The way between each rank's patch of the mesh and the pencils. */
#pragma once

#include "mesh/fft.h"
#include "mesh/kernels.h"

typedef struct Patches {
    Patch *all; /* by rank */
    Transfer to_pencils, from_pencils;
    /* On the device: each item of those messages as a point of the patch, and of the pencil. */
    int *patch_points, *pencil_points;
    void *patch_sums, *pencil_sums; /* the same on one rank; all zeros between uses */
} Patches;

/* These are collective. */
void patches_plan(Patches *patches, Fft *fft, const Patch *own);
void patches_add_to_pencils(const Patches *patches, Fft *fft);
/* Replaces the pencil in fft->values by the patch. */
void patches_fill_from_pencils(const Patches *patches, Fft *fft);

void patches_release(Patches *patches);
