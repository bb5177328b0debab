/* H5MD 1.1 files: one layout for inputs, checkpoints and snapshots. Each rank reads and writes its
 * own rows. All calls are collective, and every rank gets the same problem. */
#pragma once

#include "io/frame.h"

/* Orders the particles by id, and writes a file that is on disk when this returns true. */
bool h5md_write(const Job *job, const char *path, Frame *frame, Problem *problem);

#define PARTICLES_GROUP "particles/all"
