#include "io/h5md/h5md.h"
#include "io/h5md/settings.h"

#include <ctype.h>
#include <stdio.h>

typedef struct Layout {
    H5File file;
    const Frame *frame;
    hid_t step, time; /* datasets that all series share */
} Layout;

/* Empty if the frame has none. */
static const char *unit_name(const Frame *frame, int unit) {
    static const char *const metal[UNIT_COUNT] = {"Angstrom", "Angstrom ps-1", "g mol-1", "ps"};
    if (unit == NO_UNIT)
        return "";
    bool is_metal = frame_is_molecular(frame) && frame->parameters.units == UNITS_METAL;
    return is_metal ? metal[unit] : frame->unit_names[unit];
}

/* MDAnalysis knows a unit only as a string of variable length. */
static void write_unit(H5File *file, hid_t holder, const char *unit) {
    hid_t type = H5_KEEP(file, H5Tcopy(H5T_C_S1));
    H5_CALL(file, H5Tset_size(type, H5T_VARIABLE));
    h5_write_attribute(file, holder, "unit", type, 0, (const void *)&unit);
}

static hid_t create_dataset(Layout *layout, hid_t parent, const char *name, hid_t type, int rank,
                            const hsize_t *shape, const void *values, int unit) {
    H5File *file = &layout->file;
    hid_t dataset = h5_create_dataset(file, parent, name, type, rank, shape, values);
    const char *text = unit_name(layout->frame, unit);
    /* MDAnalysis refuses values in a unit with a factor, as GADGET's are, so the series gets it. */
    bool on_series = isdigit((unsigned char)*text) && strcmp(name, "value") == 0;
    if (*text)
        write_unit(file, on_series ? parent : dataset, text);
    return dataset;
}

/* H5MD wants the series of one group to share step and time by hard links. */
static hid_t create_series(Layout *layout, hid_t parent, const char *name) {
    H5File *file = &layout->file;
    hid_t series = h5_create_group(file, parent, name);
    if (layout->step >= 0) {
        H5_CALL(file, H5Olink(layout->step, series, "step", H5P_DEFAULT, H5P_DEFAULT));
        H5_CALL(file, H5Olink(layout->time, series, "time", H5P_DEFAULT, H5P_DEFAULT));
        return series;
    }
    const hsize_t one = 1;
    const Frame *frame = layout->frame;
    layout->step =
        create_dataset(layout, series, "step", H5T_NATIVE_INT64, 1, &one, &frame->step, NO_UNIT);
    layout->time = create_dataset(layout, series, "time", H5T_NATIVE_DOUBLE, 1, &one, &frame->time,
                                  UNIT_OF_TIME);
    return series;
}

static void lay_out_particles(Layout *layout) {
    H5File *file = &layout->file;
    const Frame *frame = layout->frame;
    hid_t all = h5_create_group(file, h5_create_group(file, file->id, "particles"), "all");
    for (const Field *field = FIELDS; field->name; field++) {
        if (!frame_has_field(frame, field))
            continue;
        const hsize_t shape[] = {1, (hsize_t)frame->total, (hsize_t)field->width};
        create_dataset(layout,
                       field_is_series(field) ? create_series(layout, all, field->name) : all,
                       field_is_series(field) ? "value" : field->name, field_type(field),
                       field_is_series(field) + 1 + (field->width > 1),
                       shape + !field_is_series(field), NULL, field->unit);
    }
    hid_t box = h5_create_group(file, all, "box");
    const int dimension = 3;
    h5_write_attribute(file, box, "dimension", H5T_NATIVE_INT, 0, &dimension);
    h5_write_text(file, box, "boundary", dimension, frame->periodic ? "periodic" : "none");
    const hsize_t shape[] = {1, 3, 3};
    if (frame->periodic)
        create_dataset(layout, create_series(layout, box, "edges"), "value", H5T_NATIVE_DOUBLE, 3,
                       shape, frame->box.edges, UNIT_OF_LENGTH);
}

static void write_signature(H5File *file, const Frame *frame) {
    hid_t h5md = h5_create_group(file, file->id, "h5md");
    const int version[] = {1, 1};
    h5_write_attribute(file, h5md, "version", H5T_NATIVE_INT, 2, version);
    h5_write_text(file, h5_create_group(file, h5md, "author"), "name", 0, "unknown");
    hid_t creator = h5_create_group(file, h5md, "creator");
    h5_write_text(file, creator, "name", 0, "nbody");
    h5_write_text(file, creator, "version", 0, NBODY_VERSION);
    bool has_units = false;
    for (int unit = 0; unit < UNIT_COUNT; unit++)
        has_units |= *unit_name(frame, unit) != '\0';
    if (!has_units)
        return;
    hid_t module = h5_create_group(file, h5_create_group(file, h5md, "modules"), "units");
    h5_write_attribute(file, module, "version", H5T_NATIVE_INT, 2, (const int[]){1, 0});
    h5_write_text(file, module, "system", 0, "SI");
}

static void lay_out(const Comm *comm, const char *path, const Frame *frame, uint64_t checksum,
                    Problem *problem) {
    Layout layout = {h5_begin(comm, "write", problem), frame, H5I_INVALID_HID, H5I_INVALID_HID};
    H5File *file = &layout.file;
    h5_create(file, path);
    write_signature(file, frame);
    settings_write(file, frame, checksum);
    lay_out_particles(&layout);
    h5_close(file);
}

void h5md_lay_out(const Comm *comm, const char *path, const Frame *frame, uint64_t checksum,
                  Blocks *blocks, Problem *problem) {
    int64_t first = comm_sum_of_lower_ranks(comm, frame->particles.count);
    if (comm->rank == 0)
        lay_out(comm, path, frame, checksum, problem);
    for (const Field *field = FIELDS; field->name; field++) {
        if (!frame_has_field(frame, field))
            continue;
        Block *block = &blocks->items[blocks->count++];
        *block = (Block){.field = field, .first = first, .count = frame->particles.count};
        snprintf(block->dataset, sizeof block->dataset, PARTICLES_GROUP "/%s%s", field->name,
                 field_is_series(field) ? "/value" : "");
    }
}
