#include "io/h5md/settings.h"

#include "base/memory.h"
#include "io/hdf5/columns.h"
#include "io/potential/eam_file.h"
#include "system/spelling.h"

#include <inttypes.h>
#include <stdio.h>

#define TABLES_GROUP PARAMETERS_GROUP "/eam"

static void write_parameter(H5File *file, hid_t group, const Parameters *parameters,
                            const Parameter *row) {
    char key[VALUE_SIZE];
    char text[FORMATTED_SIZE];
    parameter_key(row, key);
    const void *value = parameter_value(parameters, row);
    const Numbers *numbers = value;
    if (row->type == VALUE_FLAG)
        h5_write_flag(file, group, key, *(const bool *)value);
    else if (row->type == VALUE_COUNT)
        h5_write_attribute(file, group, key, H5T_NATIVE_INT64, 0, value);
    else if (row->type == VALUE_REAL)
        h5_write_attribute(file, group, key, H5T_NATIVE_DOUBLE, 0, value);
    else if (row->type == VALUE_LIST || row->type == VALUE_PAIRS)
        h5_write_attribute(file, group, key, H5T_NATIVE_DOUBLE,
                           numbers->count > 1 ? numbers->count : 0, numbers->values);
    else
        h5_write_text(file, group, key, 0, parameter_format(parameters, row, text));
}

static herr_t read_parameter(hid_t group, const char *name, const H5A_info_t *info, void *context) {
    (void)info;
    H5File *file = ((void **)context)[0];
    Parameters *parameters = ((void **)context)[1];
    Problem *problem = file->problem;
    const Parameter *row = parameter_find(name);
    char label[MESSAGE_SIZE] = "";
    message_append(label, "the parameter '%s' in /" PARAMETERS_GROUP, name);
    char text[FORMATTED_SIZE];
    if (!row) {
        parameter_key(parameter_nearest(name, STORED), text);
        if (spelling_is_near(name, text))
            problem_set(problem, "%s is unknown; did you mean '%s'?", label, text);
        else
            problem_set(problem, "%s is unknown; remove it, and see nbody --help", label);
    } else if (!(row->uses & STORED)) {
        problem_set(problem, "%s cannot be stored in a file; remove it, and see --%s in the help",
                    label, row->name);
    } else {
        h5_read_text(file, group, name, text, sizeof text);
        parameter_parse(parameters, row, text, label, problem);
    }
    return problem->found;
}

/* The datasets of the tables. Each starts with an axis of elements, or two. */
typedef struct Table {
    const char *name;
    int rank;
    hsize_t shape[3];
    double *values;
} Table;

enum { TABLE_COUNT = 3 };

static void list_tables(const EamTables *eam, Table tables[TABLE_COUNT]) {
    hsize_t elements = (hsize_t)eam->elements;
    hsize_t points = (hsize_t)eam->distance_points;
    tables[0] =
        (Table){"embedding", 2, {elements, (hsize_t)eam->density_points}, eam_embedding(eam, 0)};
    tables[1] = (Table){"density", 3, {elements, elements, points}, eam_density(eam, 0, 0)};
    tables[2] = (Table){"pair", 3, {elements, elements, points}, eam_pair(eam, 0, 0)};
}

static void write_tables(H5File *file, const EamTables *eam) {
    hid_t group = h5_create_group(file, file->id, TABLES_GROUP);
    char names[MESSAGE_SIZE] = "";
    eam_list_elements(eam, names);
    h5_write_text(file, group, "elements", 0, names);
    h5_write_attribute(file, group, "masses", H5T_NATIVE_DOUBLE, eam->elements, eam->masses);
    h5_write_attribute(file, group, "density_step", H5T_NATIVE_DOUBLE, 0, &eam->density_step);
    h5_write_attribute(file, group, "distance_step", H5T_NATIVE_DOUBLE, 0, &eam->distance_step);
    h5_write_attribute(file, group, "cutoff", H5T_NATIVE_DOUBLE, 0, &eam->cutoff);
    Table tables[TABLE_COUNT];
    list_tables(eam, tables);
    for (const Table *table = tables; table < tables + TABLE_COUNT; table++)
        h5_create_dataset(file, group, table->name, H5T_NATIVE_DOUBLE, table->rank, table->shape,
                          table->values);
}

static Slab open_table(H5File *file, hid_t group, const char *name) {
    return slab_of(file, H5_KEEP(file, H5Dopen2(group, name, H5P_DEFAULT)), false);
}

static void read_tables(H5File *file, hid_t group, EamTables *eam) {
    char names[MESSAGE_SIZE];
    h5_read_text(file, group, "elements", names, sizeof names);
    char *rest = names;
    while (rest && eam->elements < MOST_ELEMENTS)
        snprintf(eam->names[eam->elements++], ELEMENT_NAME_SIZE, "%s", strsep(&rest, ","));
    h5_read_values(file, group, "masses", H5T_NATIVE_DOUBLE, eam->elements, eam->masses);
    h5_read_values(file, group, "density_step", H5T_NATIVE_DOUBLE, 1, &eam->density_step);
    h5_read_values(file, group, "distance_step", H5T_NATIVE_DOUBLE, 1, &eam->distance_step);
    h5_read_values(file, group, "cutoff", H5T_NATIVE_DOUBLE, 1, &eam->cutoff);
    eam->density_points =
        (int)fmin((double)open_table(file, group, "embedding").shape[1], INT32_MAX);
    eam->distance_points =
        (int)fmin((double)open_table(file, group, "density").shape[2], INT32_MAX);
    if (!h5_ok(file) || !eam_check_grid(eam, file->problem))
        return;
    eam->values = ALLOCATE(file->comm, double, (int64_t)eam_value_count(eam));
    Table tables[TABLE_COUNT];
    list_tables(eam, tables);
    for (const Table *table = tables; table < tables + TABLE_COUNT; table++) {
        Slab slab = open_table(file, group, table->name);
        if (slab.rank != table->rank || memcmp(slab.shape, table->shape, sizeof table->shape) != 0)
            problem_set(file->problem, "the table '%s' of %s has the wrong shape", table->name,
                        file->subject);
        H5_CALL(file, H5Dread(slab.dataset, H5T_NATIVE_DOUBLE, H5S_ALL, H5S_ALL, H5P_DEFAULT,
                              table->values));
    }
    eam_check_values(eam, file->problem);
}

static const char *const UNIT_KEYS[UNIT_COUNT] = {"length_unit", "velocity_unit", "mass_unit",
                                                  "time_unit"};

static void write_checkpoint_info(H5File *file, const Frame *frame, uint64_t checksum) {
    hid_t checkpoint_info = h5_create_group(file, file->id, CHECKPOINT_INFO_GROUP);
    const int64_t format = FORMAT_VERSION;
    h5_write_attribute(file, checkpoint_info, "format_version", H5T_NATIVE_INT64, 0, &format);
    h5_write_attribute(file, checkpoint_info, "numerics_version", H5T_NATIVE_INT64, 0,
                       &frame->numerics_version);
    h5_write_attribute(file, checkpoint_info, "epoch_step", H5T_NATIVE_INT64, 0,
                       &frame->epoch.step);
    h5_write_attribute(file, checkpoint_info, "epoch_time", H5T_NATIVE_DOUBLE, 0,
                       &frame->epoch.time);
    h5_write_attribute(file, checkpoint_info, "origin", H5T_NATIVE_UINT64, 0, &frame->origin);
    h5_write_attribute(file, checkpoint_info, "checksum", H5T_NATIVE_UINT64, 0, &checksum);
    for (const RestartField *field = RESTART_FIELDS; field->name; field++)
        if (restart_values(&frame->restart, field))
            h5_write_attribute(file, checkpoint_info, field->name, H5T_NATIVE_DOUBLE, field->count,
                               restart_values(&frame->restart, field));
    for (int unit = 0; unit < UNIT_COUNT; unit++)
        if (*frame->unit_names[unit])
            h5_write_text(file, checkpoint_info, UNIT_KEYS[unit], 0, frame->unit_names[unit]);
}

uint64_t settings_read_checkpoint_info(H5File *file, Frame *frame) {
    file->subject = "/" CHECKPOINT_INFO_GROUP;
    hid_t checkpoint_info = h5_find(file, file->id, CHECKPOINT_INFO_GROUP);
    frame->checksummed = checkpoint_info >= 0;
    if (!frame->checksummed)
        return 0;
    uint64_t checksum = 0;
    h5_read_values(file, checkpoint_info, "format_version", H5T_NATIVE_INT64, 1,
                   &frame->format_version);
    if (frame->format_version != FORMAT_VERSION)
        problem_set(file->problem,
                    "has format version %" PRId64
                    ", and this nbody reads up to %d; use a newer one",
                    frame->format_version, FORMAT_VERSION);
    h5_read_values(file, checkpoint_info, "numerics_version", H5T_NATIVE_INT64, 1,
                   &frame->numerics_version);
    h5_read_values(file, checkpoint_info, "epoch_step", H5T_NATIVE_INT64, 1, &frame->epoch.step);
    h5_read_values(file, checkpoint_info, "epoch_time", H5T_NATIVE_DOUBLE, 1, &frame->epoch.time);
    h5_read_values(file, checkpoint_info, "origin", H5T_NATIVE_UINT64, 1, &frame->origin);
    h5_read_values(file, checkpoint_info, "checksum", H5T_NATIVE_UINT64, 1, &checksum);
    for (const RestartField *field = RESTART_FIELDS; field->name; field++)
        if (H5_CALL(file, H5Aexists(checkpoint_info, field->name)) > 0)
            h5_read_values(file, checkpoint_info, field->name, H5T_NATIVE_DOUBLE, field->count,
                           (char *)&frame->restart + field->offset);
    for (int unit = 0; unit < UNIT_COUNT; unit++)
        if (h5_has_attribute(file, checkpoint_info, UNIT_KEYS[unit]))
            h5_read_text(file, checkpoint_info, UNIT_KEYS[unit], frame->unit_names[unit],
                         UNIT_NAME_SIZE);
    return checksum;
}

void settings_write(H5File *file, const Frame *frame, uint64_t checksum) {
    hid_t group = h5_create_group(file, h5_create_group(file, file->id, "parameters"), "nbody");
    EACH_PARAMETER(row) {
        if (parameter_is_stored(&frame->parameters, row))
            write_parameter(file, group, &frame->parameters, row);
    }
    if (frame->eam.elements > 0)
        write_tables(file, &frame->eam);
    if (frame->checksummed)
        write_checkpoint_info(file, frame, checksum);
}

void settings_read(H5File *file, Frame *frame) {
    file->subject = "/" PARAMETERS_GROUP;
    hid_t group = h5_find(file, file->id, PARAMETERS_GROUP);
    void *context[] = {file, &frame->parameters};
    if (group >= 0)
        H5_CALL(file, H5Aiterate2(group, H5_INDEX_NAME, H5_ITER_INC, NULL, read_parameter,
                                  (void *)context));
    file->subject = "/" TABLES_GROUP;
    hid_t tables = h5_find(file, file->id, TABLES_GROUP);
    if (tables >= 0)
        read_tables(file, tables, &frame->eam);
}
