/* The fields of a Particle as datasets: one table for reading and writing. */
#pragma once

#include "io/frame.h"
#include "io/h5.h"

typedef enum Scalar { SCALAR_DOUBLE, SCALAR_INT64, SCALAR_INT32 } Scalar;

/* What a frame must be to have a column. */
enum { NEEDS_SEAL = 1, NEEDS_BOX = 2 };

enum { NO_UNIT = -1 };

typedef struct Column {
    const char *name;
    size_t offset;
    Scalar scalar;
    int width;
    bool series; /* written as an H5MD time series */
    int needs;
    int unit; /* a UnitKind, or NO_UNIT */
} Column;

typedef enum ColumnIndex {
    COLUMN_POSITION,
    COLUMN_VELOCITY,
    COLUMN_FORCE,
    COLUMN_ID,
    COLUMN_IMAGE,
    COLUMN_MASS,
    COLUMN_SPECIES,
    COLUMN_START,
    COLUMN_COUNT
} ColumnIndex;

/* In that order. The table ends with a row whose name is NULL. */
extern const Column COLUMNS[];

bool frame_has_column(const Frame *frame, const Column *column);
hid_t column_type(const Column *column);
size_t column_row_bytes(const Column *column);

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
