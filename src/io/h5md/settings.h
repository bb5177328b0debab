/* The group /parameters/nbody: parameters, potential tables and a checkpoint's checksum. */
#pragma once

#include "io/hdf5/h5.h"
#include "system/frame.h"

#define PARAMETERS_GROUP "parameters/nbody"
#define CHECKPOINT_INFO_GROUP PARAMETERS_GROUP "/checkpoint"

void settings_write(H5File *file, const Frame *frame, uint64_t checksum);

/* The parameters and tables. */
void settings_read(H5File *file, Frame *frame);

/* Returns the stored checksum, if the file has one. */
uint64_t settings_read_checkpoint_info(H5File *file, Frame *frame);
