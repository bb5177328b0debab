/* The index by which ParaView opens the snapshots as one time series. It names them relative to
 * itself, so it holds no text of the user's and the directory may be moved. */
#include "io/h5md/h5md.h"
#include "io/hdf5/columns.h"
#include "io/trajectory.h"
#include "system/values.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static const char HEAD[] =
    "<?xml version=\"1.0\"?>\n<Xdmf Version=\"2.0\">\n<Domain>\n"
    "<Grid Name=\"particles\" GridType=\"Collection\" CollectionType=\"Temporal\">\n";
static const char TAIL[] = "</Grid>\n</Domain>\n</Xdmf>\n";

static void write_item(FILE *stream, const Frame *frame, const Field *field, int64_t step) {
    fprintf(stream,
            "    <DataItem Format=\"HDF\" NumberType=\"%s\" Precision=\"%zu\" Dimensions=\"%" PRId64
            "%s\">" SNAPSHOT_NAME ":/" PARTICLES_GROUP "/%s%s</DataItem>\n",
            field->scalar == SCALAR_double ? "Float" : "Int", field->bytes / (size_t)field->width,
            frame->total, field->width == 3 ? " 3" : "", step, field->name,
            field_is_series(field) ? "/value" : "");
}

static void write_grid(FILE *stream, const Frame *frame, int64_t step) {
    static const FieldIndex shown[] = {FIELD_velocity, FIELD_force, FIELD_id, FIELD_mass,
                                       FIELD_species};
    /* The scale factor of an earlier step is known only to its file. */
    const double time =
        is_cosmological(&frame->parameters) ? (double)step : frame_time_of_step(frame, step);
    char text[VALUE_SIZE];
    fprintf(stream,
            "<Grid Name=\"particles\" GridType=\"Uniform\">\n  <Time Value=\"%s\"/>\n"
            "  <Topology TopologyType=\"Polyvertex\" NumberOfElements=\"%" PRId64
            "\" NodesPerElement=\"1\"/>\n  <Geometry GeometryType=\"XYZ\">\n",
            format_real(time, text), frame->total);
    write_item(stream, frame, &FIELDS[FIELD_position], step);
    fputs("  </Geometry>\n", stream);
    for (size_t k = 0; k < sizeof shown / sizeof shown[0]; k++) {
        const Field *field = &FIELDS[shown[k]];
        fprintf(stream, "  <Attribute Name=\"%s\" AttributeType=\"%s\" Center=\"Node\">\n",
                field->name, field->width == 3 ? "Vector" : "Scalar");
        write_item(stream, frame, field, step);
        fputs("  </Attribute>\n", stream);
    }
    fputs("</Grid>\n", stream);
}

static int is_snapshot(const struct dirent *entry) {
    return fnmatch(SNAPSHOT_FILES, entry->d_name, FNM_EXTMATCH) == 0;
}

/* Names have no leading zeros beyond ten digits, so the longer is the later. */
static int by_step(const struct dirent **a, const struct dirent **b) {
    int longer = (int)strlen((*a)->d_name) - (int)strlen((*b)->d_name);
    return longer ? longer : strcmp((*a)->d_name, (*b)->d_name);
}

static int64_t step_of(const struct dirent *entry) {
    return strtoll(entry->d_name + strlen(SNAPSHOT_PREFIX), NULL, 10);
}

typedef struct Listing {
    const Frame *frame;
    struct dirent **entries;
    int count;
} Listing;

static void write_index(FILE *stream, const void *context) {
    const Listing *listing = context;
    fputs(HEAD, stream);
    for (int k = 0; k < listing->count && step_of(listing->entries[k]) <= listing->frame->step; k++)
        write_grid(stream, listing->frame, step_of(listing->entries[k]));
    fputs(TAIL, stream);
}

void index_rewrite(const Directory *directory, const Frame *frame, Problem *problem) {
    Listing listing = {.frame = frame};
    listing.count = scandirat(directory->descriptor, ".", &listing.entries, is_snapshot, by_step);
    if (listing.count < 0)
        file_blame(directory, INDEX_NAME, strerror(errno), problem);
    else if (listing.count > 0 && step_of(listing.entries[0]) <= frame->step)
        file_write_text(directory, INDEX_NAME, write_index, &listing, problem);
    else if (file_exists(directory, INDEX_NAME))
        file_remove(directory, INDEX_NAME, problem);
    for (int k = 0; k < listing.count; k++)
        free(listing.entries[k]);
    free((void *)listing.entries);
}

/* One write over the closing tags, which is as quick for the thousandth snapshot as for the second.
 * If it fails, the tags are put back. */
static bool append(const Directory *directory, const Frame *frame) {
    char text[BUFSIZ];
    FILE *stream = fmemopen(text, sizeof text, "w");
    if (!stream)
        return false;
    write_grid(stream, frame, frame->step);
    fputs(TAIL, stream);
    int descriptor =
        fclose(stream) == 0 ? openat(directory->descriptor, INDEX_NAME, O_WRONLY | O_CLOEXEC) : -1;
    if (descriptor < 0)
        return false;
    off_t size = lseek(descriptor, 0, SEEK_END);
    off_t tail = size - (off_t)strlen(TAIL);
    bool written = file_write_at(descriptor, text, strlen(text), tail);
    if (!written && ftruncate(descriptor, size) == 0)
        file_write_at(descriptor, TAIL, strlen(TAIL), tail);
    return close(descriptor) == 0 && written;
}

void index_append(const Directory *directory, const Frame *frame, Problem *problem) {
    if (!append(directory, frame))
        index_rewrite(directory, frame, problem);
}
