/* The group /parameters/nbody: parameters, potential tables and a checkpoint's seal. */
#pragma once

#include "io/frame.h"
#include "io/h5.h"

#define PARAMETERS_GROUP "parameters/nbody"
#define SEAL_GROUP PARAMETERS_GROUP "/checkpoint"

void settings_write(H5File *file, const Frame *frame, uint64_t checksum);

/* The parameters and tables. */
void settings_read(H5File *file, Frame *frame);

/* Returns the stored checksum, if the frame turns out to be sealed. */
uint64_t settings_read_seal(H5File *file, Frame *frame);
