#include "io/hdf5/parts.h"

#include "base/memory.h"
#include "base/parallel.h"
#include "io/hdf5/guard.h"
#include "system/particles.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

bool piece_path(const char *path, int piece, char result[PATH_MAX]) {
    if (piece == THE_FILE_ITSELF)
        return snprintf(result, PATH_MAX, "%s", path) < PATH_MAX;
    const char *end = strrchr(path, '.');
    if (!end || isdigit((unsigned char)end[1]))
        end = path + strlen(path);
    const char *start = end;
    while (start > path && isdigit((unsigned char)start[-1]))
        start--;
    return start < end && start > path && start[-1] == '.' &&
           snprintf(result, PATH_MAX, "%.*s%d%s", (int)(start - path), path, piece, end) < PATH_MAX;
}

/* Rows [first, first + count) of a part, and where they go. */
typedef struct RowRange {
    const Part *part;
    int64_t first, count;
    Particle *items;
} RowRange;

/* Spares the file system a search for the dataset by every rank. */
static bool read_plainly(int descriptor, const RowRange *range, FieldIndex index, char *values) {
    int64_t row_bytes = (int64_t)FIELDS[index].bytes;
    int64_t offset = range->part->fields[index].offset;
    if (offset == 0)
        return false;
    offset += range->first * row_bytes;
    for (int64_t done = 0, bytes = range->count * row_bytes; done < bytes;) {
        ssize_t more = pread(descriptor, values + done, (size_t)(bytes - done), offset + done);
        if (more <= 0)
            return false;
        done += more;
    }
    return true;
}

static void read_by_hdf5(H5File *file, const char *path, const RowRange *range, FieldIndex index,
                         char *values) {
    const Field *field = &FIELDS[index];
    const PartField *stored = &range->part->fields[index];
    if (file->id < 0)
        h5_open(file, path);
    file->subject = stored->name;
    hid_t object = h5_find(file, h5_find(file, file->id, range->part->group), stored->name);
    Slab slab =
        slab_of(file, stored->series ? h5_find(file, object, "value") : object, stored->series);
    slab.frame = stored->frame;
    if (!slab_has_shape(&slab, range->part->rows, field->width))
        problem_set(file->problem, "changed while it was read; wait for its writer to end");
    slab_read(file, &slab, field_type(field), range->first, range->count, values);
    if (!h5_ok(file) && index == FIELD_id)
        message_append(file->problem->message, "; add --renumber to number the rows");
}

static void store_field(const RowRange *range, FieldIndex index, char *values) {
    const Field *field = &FIELDS[index];
    double scale = range->part->fields[index].scale;
    for (int64_t k = 0; scale != 1 && k < range->count * field->width; k++)
        ((double *)values)[k] *= scale;
    size_t bytes = field->bytes;
    PARALLEL_FOR(range->count)
    for (int64_t i = 0; i < range->count; i++)
        memcpy((char *)&range->items[i] + field->offset, values + (size_t)i * bytes, bytes);
}

static void read_range(const Comm *comm, const char *path, const RowRange *range,
                       Problem *problem) {
    const Part *part = range->part;
    char piece[PATH_MAX] = "";
    piece_path(path, part->piece, piece);
    char *values = memory_allocate(comm, range->count, sizeof(double[3]));
    /* The offsets hold only in the very file that was scanned. */
    FileIdentity identity;
    int descriptor = file_open_identified(piece, &identity);
    bool unchanged = file_identities_match(&identity, &part->identity);
    guard_begin(comm, piece, part->chunk_bytes + (double)range->count * sizeof(Particle));
    H5File file = h5_begin(comm, "read", problem);
    for (int index = 0; index < FIELD_COUNT && h5_ok(&file); index++) {
        if (!*part->fields[index].name)
            continue;
        if (!unchanged || !read_plainly(descriptor, range, index, values))
            read_by_hdf5(&file, piece, range, index, values);
        store_field(range, index, values);
    }
    h5_close(&file);
    guard_end();
    if (descriptor >= 0)
        close(descriptor);
    free(values);
}

/* `row` is the number of the range's first row in the whole input. Returns how many are left. */
static int64_t drop_vacant_rows_and_number(const RowRange *range, int64_t row) {
    const Part *part = range->part;
    if (part->vacant_id >= 0 && !part->numbered)
        return range->count;
    int64_t kept = 0;
    for (int64_t i = 0; i < range->count; i++) {
        Particle particle = range->items[i];
        if (part->vacant_id < 0 && particle.id == part->vacant_id)
            continue;
        if (part->numbered)
            particle.id = row + i;
        range->items[kept++] = particle;
    }
    return kept;
}

/* This rank reads rows [first, end). The parts of one file follow each other. */
static bool check_same_files(const Comm *comm, const char *path, const Part *parts, int count,
                             int64_t first, int64_t end, Problem *problem) {
    int64_t start = 0;
    int64_t stop = 0;
    for (int k = 0; k < count && comm->ranks > 1; k++) {
        stop += parts[k].rows;
        if (k + 1 < count && parts[k + 1].piece == parts[k].piece)
            continue;
        char piece[PATH_MAX] = "";
        piece_path(path, parts[k].piece, piece);
        if (!file_is_same_for_ranks(comm, piece, start <= end && first <= stop, problem))
            return false;
        start = stop;
    }
    return true;
}

bool parts_read(const Comm *comm, const char *path, const Part *parts, int count, Frame *frame,
                Problem *problem) {
    particles_require_memory(comm, frame->total);
    int64_t row = comm_share_start(comm, frame->total, comm->rank);
    int64_t end = comm_share_start(comm, frame->total, comm->rank + 1);
    if (!check_same_files(comm, path, parts, count, row, end, problem))
        return false;
    frame->particles = particles_create(comm, end - row);
    int64_t held = 0;
    int64_t part_start = 0;
    for (const Part *part = parts; part < parts + count; part_start += part++->rows) {
        int64_t stop = part_start + part->rows < end ? part_start + part->rows : end;
        if (stop <= row || problem->found)
            continue;
        RowRange range = {part, row - part_start, stop - row, frame->particles.items + held};
        PARALLEL_FOR(range.count)
        for (int64_t i = 0; i < range.count; i++)
            range.items[i] = (Particle){.mass = part->mass, .species = part->species};
        read_range(comm, path, &range, problem);
        held += drop_vacant_rows_and_number(&range, row);
        row = stop;
    }
    frame->particles.count = held;
    frame->total = comm_reduce_integer(comm, REDUCE_SUM, held);
    if (comm_agree(comm, problem) && frame->total == 0)
        problem_set(problem, "every row's id is the fill value, so there are no particles");
    return !problem->found;
}
