/* The fields of a Particle as datasets. */
#pragma once

#include "io/hdf5/h5.h"
#include "system/frame.h"

bool frame_has_field(const Frame *frame, const Field *field);
hid_t field_type(const Field *field);

/* A dataset of one frame's values, with or without an axis of frames before them. */
typedef struct Slab {
    hid_t dataset;
    bool framed;
    int rank;
    hsize_t frame; /* the one to select; the last unless changed */
    hsize_t shape[H5S_MAX_RANK];
} Slab;

Slab slab_of(H5File *file, hid_t dataset, bool framed);

/* False, and leaves `chunk` alone, if the dataset has no chunks. */
bool slab_chunk_shape(H5File *file, const Slab *slab, hsize_t chunk[H5S_MAX_RANK]);

/* Refuses a value that an integer `type` cannot hold. */
void slab_read(H5File *file, const Slab *slab, hid_t type, int64_t first, int64_t count,
               void *values);

bool slab_has_shape(const Slab *slab, int64_t rows, int width);
void slab_refuse_shape(H5File *file, const Slab *slab, const char *wanted);
