/* Where a file's particles lie, in terms that do not depend on its format, and their reading. */
#pragma once

#include "io/hdf5/columns.h"
#include "io/same_file.h"

#include <limits.h>

enum { DATASET_NAME_SIZE = 32, THE_FILE_ITSELF = -1 };

typedef struct PartField {
    char name[DATASET_NAME_SIZE]; /* in the part's group; empty if it has none */
    bool series;
    hsize_t frame;
    int64_t offset; /* of the frame in the file; 0 if only HDF5 can read it */
    double scale;   /* from the file's unit to the run's */
} PartField;

/* A run of rows: an H5MD group, or one GADGET type in one file. */
typedef struct Part {
    int piece;             /* of a snapshot in several files, or THE_FILE_ITSELF */
    FileIdentity identity; /* of that file, when it was scanned */
    char group[NAME_SIZE];
    int64_t rows;
    PartField fields[FIELD_COUNT];
    int32_t species; /* these two stand in for absent fields */
    double mass;
    bool numbered;      /* by row, whatever its ids */
    int64_t vacant_id;  /* if negative, rows with this id hold no particle */
    double chunk_bytes; /* the most that HDF5 unpacks at once */
} Part;

/* Puts `piece` for the number in NAME.NUMBER.EXTENSION. False if the path has no such number. */
bool piece_path(const char *path, int piece, char result[PATH_MAX]);

/* Collective. Gives each rank an even share of all rows, and sets the frame's total. */
bool parts_read(const Comm *comm, const char *path, const Part *parts, int count, Frame *frame,
                Problem *problem);
