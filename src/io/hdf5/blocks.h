/* Rank 0 lays out an HDF5 file, and every rank then puts its rows straight at their place in it.
 * That needs no MPI-IO, which a second thread may not call, and no rank reads metadata. */
#pragma once

#include "io/hdf5/columns.h"

/* This rank's rows of one dataset. */
typedef struct Block {
    char dataset[VALUE_SIZE];
    const Field *field;
    int64_t first, count;
    const int64_t *picks; /* the particle for each row; NULL for all in turn */
    double scale;         /* of a field of doubles, from the run's unit to the file's; or 0 */
} Block;

enum { MOST_BLOCKS = 64 };

/* Every rank has the same datasets. */
typedef struct Blocks {
    int count;
    Block items[MOST_BLOCKS];
    int64_t *picks;               /* what the items point into, to be freed; or NULL */
    int64_t offsets[MOST_BLOCKS]; /* of each dataset in the file */
} Blocks;

/* A file format. Collective, for particles in order of id: rank 0 writes all of the file but their
 * rows, and every rank lists its blocks. */
typedef void FileLayout(const Comm *comm, const char *path, const Frame *frame, uint64_t checksum,
                        Blocks *blocks, Problem *problem);

/* Collective. Finds the offsets in the file that rank 0 has laid out. */
void blocks_locate(const Comm *comm, const char *path, Blocks *blocks, Problem *problem);

/* Calls no MPI. False, with errno. */
bool blocks_write(const Comm *comm, int descriptor, const Blocks *blocks,
                  const Particles *particles);
