/* H5MD 1.1 files: one layout for inputs, checkpoints and snapshots. */
#pragma once

#include "io/hdf5/blocks.h"

FileLayout h5md_lay_out;

#define PARTICLES_GROUP "particles/all"
