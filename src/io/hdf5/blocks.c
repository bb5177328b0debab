#include "io/hdf5/blocks.h"

#include "base/memory.h"
#include "base/parallel.h"
#include "io/files.h"

#include <stdlib.h>

/* Large enough for a parallel file system, and a small part of what the particles take. */
enum { ROWS_AT_ONCE = 1 << 19 };

void blocks_locate(const Comm *comm, const char *path, Blocks *blocks, Problem *problem) {
    if (comm->rank == 0) {
        H5File file = h5_begin(comm, "write", problem);
        file.id = H5_KEEP(&file, H5Fopen(path, H5F_ACC_RDONLY, H5P_DEFAULT));
        for (int k = 0; k < blocks->count; k++) {
            hid_t set = H5_KEEP(&file, H5Dopen2(file.id, blocks->items[k].dataset, H5P_DEFAULT));
            blocks->offsets[k] = H5_CALL(&file, (int64_t)H5Dget_offset(set));
        }
        h5_close(&file);
    }
    comm_broadcast(comm, 0, blocks->offsets, sizeof blocks->offsets);
}

static bool write_block(int descriptor, const Block *block, int64_t offset,
                        const Particles *particles, char *values) {
    size_t bytes = block->field->bytes;
    for (int64_t first = 0; first < block->count; first += ROWS_AT_ONCE) {
        int64_t rows = block->count - first < ROWS_AT_ONCE ? block->count - first : ROWS_AT_ONCE;
        PARALLEL_FOR(rows)
        for (int64_t row = first; row < first + rows; row++) {
            const Particle *particle = &particles->items[block->picks ? block->picks[row] : row];
            memcpy(values + (size_t)(row - first) * bytes,
                   (const char *)particle + block->field->offset, bytes);
            for (int k = 0; block->scale != 0 && k < block->field->width; k++)
                ((double *)values)[(row - first) * block->field->width + k] *= block->scale;
        }
        int64_t place = offset + (block->first + first) * (int64_t)bytes;
        if (!file_write_at(descriptor, values, (size_t)rows * bytes, place))
            return false;
    }
    return true;
}

bool blocks_write(const Comm *comm, int descriptor, const Blocks *blocks,
                  const Particles *particles) {
    int64_t rows = particles->count < ROWS_AT_ONCE ? particles->count : ROWS_AT_ONCE;
    char *values = memory_allocate(comm, rows, sizeof(double[3]));
    bool written = true;
    for (int k = 0; k < blocks->count && written; k++)
        written = write_block(descriptor, &blocks->items[k], blocks->offsets[k], particles, values);
    free(values);
    return written;
}
