#include "io/parts.h"

#include "base/memory.h"
#include "domain/redistribute.h"
#include "io/guard.h"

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
typedef struct Stretch {
    const Part *part;
    int64_t first, count;
    Particle *items;
} Stretch;

/* Spares the file system a search for the dataset by every rank. */
static bool read_plainly(int descriptor, const Stretch *stretch, ColumnIndex index, char *values) {
    int64_t row_bytes = (int64_t)column_row_bytes(&COLUMNS[index]);
    int64_t offset = stretch->part->fields[index].offset;
    if (offset == 0)
        return false;
    offset += stretch->first * row_bytes;
    for (int64_t done = 0, bytes = stretch->count * row_bytes; done < bytes;) {
        ssize_t more = pread(descriptor, values + done, (size_t)(bytes - done), offset + done);
        if (more <= 0)
            return false;
        done += more;
    }
    return true;
}

static void read_by_hdf5(H5File *file, const char *path, const Stretch *stretch, ColumnIndex index,
                         char *values) {
    const Column *column = &COLUMNS[index];
    const PartField *field = &stretch->part->fields[index];
    if (file->id < 0)
        h5_open(file, path);
    file->subject = field->name;
    hid_t object = h5_find(file, h5_find(file, file->id, stretch->part->group), field->name);
    Slab slab =
        slab_of(file, field->series ? h5_find(file, object, "value") : object, field->series);
    slab.frame = field->frame;
    if (!slab_has_shape(&slab, stretch->part->rows, column->width))
        problem_set(file->problem, "changed while it was read; wait for its writer to end");
    slab_read(file, &slab, column_type(column), stretch->first, stretch->count, values);
    if (!h5_ok(file) && index == COLUMN_ID)
        message_append(file->problem->message, "; add --renumber to number the rows");
}

static void store_field(const Stretch *stretch, ColumnIndex index, char *values) {
    const Column *column = &COLUMNS[index];
    double scale = stretch->part->fields[index].scale;
    for (int64_t k = 0; scale != 1 && k < stretch->count * column->width; k++)
        ((double *)values)[k] *= scale;
    size_t bytes = column_row_bytes(column);
    for (int64_t i = 0; i < stretch->count; i++)
        memcpy((char *)&stretch->items[i] + column->offset, values + (size_t)i * bytes, bytes);
}

static void read_stretch(const Job *job, const char *path, const Stretch *stretch,
                         Problem *problem) {
    const Part *part = stretch->part;
    char piece[PATH_MAX] = "";
    piece_path(path, part->piece, piece);
    char *values = memory_allocate(job, stretch->count, sizeof(double[3]));
    /* The offsets hold only in the very file that was surveyed. */
    FileIdentity identity;
    int descriptor = file_open_identified(piece, &identity);
    bool surveyed = file_identities_match(&identity, &part->identity);
    guard_begin(job, piece, part->chunk_bytes + (double)stretch->count * sizeof(Particle));
    H5File file = h5_begin(job, "read", problem);
    for (int index = 0; index < COLUMN_COUNT && h5_ok(&file); index++) {
        if (!*part->fields[index].name)
            continue;
        if (!surveyed || !read_plainly(descriptor, stretch, index, values))
            read_by_hdf5(&file, piece, stretch, index, values);
        store_field(stretch, index, values);
    }
    h5_close(&file);
    guard_end();
    if (descriptor >= 0)
        close(descriptor);
    free(values);
}

/* `row` is the number of the stretch's first row in the whole input. Returns how many are left. */
static int64_t drop_vacant_rows_and_number(const Stretch *stretch, int64_t row) {
    const Part *part = stretch->part;
    int64_t kept = 0;
    for (int64_t i = 0; i < stretch->count; i++) {
        Particle particle = stretch->items[i];
        if (part->vacant_id < 0 && particle.label.id == part->vacant_id)
            continue;
        if (part->numbered)
            particle.label.id = row + i;
        stretch->items[kept++] = particle;
    }
    return kept;
}

/* This rank reads rows [first, end). The parts of one file follow each other. */
static bool check_same_files(const Job *job, const char *path, const Part *parts, int count,
                             int64_t first, int64_t end, Problem *problem) {
    int64_t start = 0;
    int64_t stop = 0;
    for (int k = 0; k < count && job->ranks > 1; k++) {
        stop += parts[k].rows;
        if (k + 1 < count && parts[k + 1].piece == parts[k].piece)
            continue;
        char piece[PATH_MAX] = "";
        piece_path(path, parts[k].piece, piece);
        if (!file_is_same_for_ranks(job, piece, start <= end && first <= stop, problem))
            return false;
        start = stop;
    }
    return true;
}

bool parts_read(const Job *job, const char *path, const Part *parts, int count, Frame *frame,
                Problem *problem) {
    particles_require_memory(job, frame->total);
    int64_t row = job_share_start(job, frame->total, job->rank);
    int64_t end = job_share_start(job, frame->total, job->rank + 1);
    if (!check_same_files(job, path, parts, count, row, end, problem))
        return false;
    frame->particles = particles_create(job, end - row);
    int64_t held = 0;
    int64_t part_start = 0;
    for (const Part *part = parts; part < parts + count; part_start += part++->rows) {
        int64_t stop = part_start + part->rows < end ? part_start + part->rows : end;
        if (stop <= row || problem->found)
            continue;
        Stretch stretch = {part, row - part_start, stop - row, frame->particles.items + held};
        for (int64_t i = 0; i < stretch.count; i++)
            stretch.items[i] = (Particle){.mass = part->mass, .label.species = part->species};
        read_stretch(job, path, &stretch, problem);
        held += drop_vacant_rows_and_number(&stretch, row);
        row = stop;
    }
    frame->particles.count = held;
    frame->total = job_reduce_integer(job, REDUCE_SUM, held);
    if (job_agree(job, problem) && frame->total == 0)
        problem_set(problem, "every row's id is the fill value, so there are no particles");
    return !problem->found;
}
