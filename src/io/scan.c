#include "io/scan.h"

#include "base/memory.h"
#include "io/hdf5/guard.h"

#include <libgen.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

/* Deflate reaches 1032. */
static const double MOST_COMPRESSION = 1100;
static const double MOST_ROWS = 1e15;
enum { MOST_LISTED = 100 };

Slab scan_element(Scan *scan, hid_t group, const char *name) {
    H5File *file = &scan->file;
    file->subject = name;
    hid_t object = h5_find(file, group, name);
    bool series = object >= 0 && H5Iget_type(object) == H5I_GROUP;
    char member[NAME_SIZE];
    if (series && !h5_member(file, object, 0, member))
        return (Slab){.dataset = H5I_INVALID_HID};
    hid_t dataset = series ? h5_find(file, object, "value") : object;
    if (object >= 0 && (dataset < 0 || H5Iget_type(dataset) != H5I_DATASET))
        problem_set(file->problem, "%s must be a dataset, or a time series with a dataset 'value'",
                    name);
    if (object < 0 || !h5_ok(file))
        return (Slab){.dataset = H5I_INVALID_HID};
    hid_t type = H5_KEEP(file, H5Dget_type(dataset));
    int64_t kind = H5_CALL(file, H5Tget_class(type));
    if ((kind != H5T_FLOAT && kind != H5T_INTEGER && kind != H5T_ENUM) ||
        H5Tget_size(type) > sizeof(long double))
        problem_set(file->problem, "%s must hold numbers", name);
    return slab_of(file, dataset, series);
}

/* A virtual dataset reads as zeros where one of its sources is missing. Returns their size. */
static double check_sources(Scan *scan, hid_t creation) {
    H5File *file = &scan->file;
    size_t count = 0;
    double bytes = 0;
    H5_CALL(file, H5Pget_virtual_count(creation, &count));
    for (size_t k = 0; k < count && h5_ok(file); k++) {
        char name[PATH_MAX] = "";
        char here[PATH_MAX];
        H5_CALL(file, H5Pget_virtual_filename(creation, k, name, sizeof name));
        snprintf(here, sizeof here, "%s", scan->path);
        char *beside = memory_format(file->comm, "%s/%s", dirname(here), name);
        struct stat status;
        if (strcmp(name, ".") == 0)
            bytes += scan->file_bytes;
        else if (stat(beside, &status) == 0 || stat(name, &status) == 0)
            bytes += (double)status.st_size;
        else
            problem_set(file->problem,
                        "%s lies partly in %s, which is missing; put it beside this file",
                        file->subject, name);
        free(beside);
    }
    return bytes;
}

static void check_filters(H5File *file, hid_t creation) {
    int count = (int)H5_CALL(file, H5Pget_nfilters(creation));
    for (int k = 0; k < count; k++) {
        char name[NAME_SIZE] = "";
        int64_t filter = H5_CALL(
            file, H5Pget_filter2(creation, (unsigned)k, NULL, NULL, NULL, sizeof name, name, NULL));
        if (h5_ok(file) && H5Zfilter_avail((H5Z_filter_t)filter) <= 0)
            problem_set(file->problem,
                        "%s is compressed with '%s', which this HDF5 library lacks; set "
                        "HDF5_PLUGIN_PATH, or save the file with gzip",
                        file->subject, name);
    }
}

static double bytes_of(H5File *file, const Slab *slab, const hsize_t *shape) {
    hid_t type = H5_KEEP(file, H5Dget_type(slab->dataset));
    double bytes = h5_ok(file) ? (double)H5Tget_size(type) : 0;
    for (int axis = 0; axis < slab->rank; axis++)
        bytes *= (double)shape[axis];
    return bytes;
}

/* Whether each chunk of the frame is in the file. */
static bool has_chunks(const Slab *slab, const hsize_t *chunk) {
    hsize_t corner[H5S_MAX_RANK] = {0};
    for (int axis = 0; axis < slab->rank; axis++)
        if (chunk[axis] == 0)
            return false;
    corner[0] = slab->frame - slab->frame % chunk[0];
    hsize_t *row = &corner[slab->framed];
    for (hsize_t bytes = 0; *row < slab->shape[slab->framed]; *row += chunk[slab->framed]) {
        guard_renew();
        for (row[1] = 0; row[1] < 3; row[1] += chunk[slab->framed + 1])
            if (H5Dget_chunk_storage_size(slab->dataset, corner, &bytes) < 0 || bytes == 0)
                return false;
    }
    return true;
}

/* Of the file that holds the dataset, to which a link may have led. */
static double size_of_holder(H5File *file, const Slab *slab) {
    hsize_t bytes = 0;
    hid_t holder = H5_KEEP(file, H5Iget_file_id(slab->dataset));
    H5_CALL(file, H5Fget_filesize(holder, &bytes));
    return (double)bytes;
}

/* A few bytes can declare any number of rows. Only positions must have been written, since
 * HDF5's zeros are a fair value for the rest. */
static void check_storage(Scan *scan, Part *part, const Slab *slab, bool must_be_written) {
    H5File *file = &scan->file;
    hid_t creation = H5_KEEP(file, H5Dget_create_plist(slab->dataset));
    check_filters(file, creation);
    double bytes = bytes_of(file, slab, slab->shape);
    double at_once = 0;
    bool written = true;
    hsize_t chunk[H5S_MAX_RANK] = {0};
    if (slab_chunk_shape(file, slab, chunk)) {
        written = !must_be_written || has_chunks(slab, chunk);
        at_once = fmin(bytes_of(file, slab, chunk),
                       fmax(bytes, MOST_COMPRESSION * size_of_holder(file, slab)));
    } else if (H5_CALL(file, H5Pget_layout(creation)) == H5D_VIRTUAL) {
        at_once = fmin(bytes, MOST_COMPRESSION * check_sources(scan, creation));
        written = at_once == bytes;
    } else if (H5_CALL(file, H5Pget_external_count(creation)) == 0) {
        written =
            bytes <= fmin((double)H5Dget_storage_size(slab->dataset), size_of_holder(file, slab));
    }
    if (must_be_written && !written)
        problem_set(file->problem,
                    "%s declares %llu rows, of which some were never written; fill it",
                    file->subject, (unsigned long long)slab->shape[slab->framed]);
    part->chunk_bytes = fmax(part->chunk_bytes, at_once);
}

/* Where the frame starts in the open file, if it lies there just as memory holds it. Otherwise 0.
 */
static int64_t plain_offset(Scan *scan, const Slab *slab, const Field *field, int64_t rows) {
    H5File *file = &scan->file;
    char holder[PATH_MAX] = "";
    hid_t type = H5_KEEP(file, H5Dget_type(slab->dataset));
    H5_CALL(file, H5Fget_name(slab->dataset, holder, sizeof holder));
    if (H5_CALL(file, H5Tequal(type, field_type(field))) <= 0 || strcmp(holder, scan->path) != 0)
        return 0;
    haddr_t start = H5Dget_offset(slab->dataset);
    double bytes = bytes_of(file, slab, slab->shape);
    if (start == HADDR_UNDEF || (double)start + bytes > scan->file_bytes ||
        (double)H5Dget_storage_size(slab->dataset) != bytes)
        return 0;
    return (int64_t)(start + slab->frame * (hsize_t)rows * field->bytes);
}

void scan_open(Scan *scan, const char *path) {
    scan->path = path;
    /* Before HDF5 looks, so that any later change shows. h5_open() reports a failure. */
    file_identify(path, &scan->identity);
    scan->file_bytes = h5_open(&scan->file, path);
}

Part *scan_add_part(Scan *scan, const char *group, const Slab *position) {
    H5File *file = &scan->file;
    RESERVE(file->comm, scan->parts, scan->part_count + 1);
    Part *part = &scan->parts[scan->part_count++];
    *part = (Part){.piece = THE_FILE_ITSELF, .identity = scan->identity, .mass = 1};
    snprintf(part->group, sizeof part->group, "%s", group);
    part->rows = (int64_t)fmin((double)position->shape[position->framed], MOST_ROWS);
    if (!slab_has_shape(position, part->rows, 3) || part->rows == 0 ||
        (double)scan->frame->total > MOST_ROWS)
        slab_refuse_shape(file, position, "N>0,3");
    else
        scan->frame->total += part->rows;
    return part;
}

bool scan_is_replaced(const Scan *scan, FieldIndex index) {
    /* A generated input's own masses tell the temperature that it was made at. */
    bool masses = scan->options->mass.count > 0 && !scan->frame->generated;
    return !scan->frame->checksummed &&
           (index == FIELD_mass ? masses : index == FIELD_id && scan->options->renumber);
}

void scan_take(Scan *scan, Part *part, FieldIndex index, const char *name, const Slab *slab) {
    H5File *file = &scan->file;
    int width = FIELDS[index].width;
    file->subject = name;
    if (!slab_has_shape(slab, part->rows, width)) {
        char wanted[VALUE_SIZE];
        snprintf(wanted, sizeof wanted, "%lld%s", (long long)part->rows, width == 3 ? ",3" : "");
        slab_refuse_shape(file, slab, wanted);
    }
    check_storage(scan, part, slab, index == FIELD_position);
    PartField *field = &part->fields[index];
    *field = (PartField){.series = slab->framed,
                         .frame = slab->frame,
                         .scale = 1,
                         .offset = plain_offset(scan, slab, &FIELDS[index], part->rows)};
    snprintf(field->name, sizeof field->name, "%s", name);
    if (index != FIELD_id)
        scan_note(scan->taken, "%s", name);
}

void scan_leave_rest(Scan *scan, const Part *part, hid_t group) {
    char name[NAME_SIZE];
    scan->file.subject = "a group of particles";
    for (int k = 0; k < MOST_LISTED && h5_member(&scan->file, group, k, name); k++) {
        bool taken = strcmp(name, "box") == 0;
        for (int index = 0; index < FIELD_COUNT; index++)
            taken |= strcmp(name, part->fields[index].name) == 0;
        if (!taken)
            scan_note(scan->left, "%s", name);
    }
}

void scan_settle_ids(Scan *scan) {
    bool usable = !scan->options->renumber;
    for (int k = 0; k < scan->part_count; k++)
        usable &= scan->parts[k].fields[FIELD_id].name[0] != '\0';
    for (int k = 0; k < scan->part_count; k++) {
        Part *part = &scan->parts[k];
        char *name = part->fields[FIELD_id].name;
        if (*name)
            scan_note(usable ? scan->taken : scan->left, "%s", name);
        part->numbered = !usable;
        if (!usable && part->vacant_id >= 0)
            *name = '\0';
    }
    if (!usable)
        scan_note(scan->taken, "row numbers as ids");
}

void scan_note(char *list, const char *format, ...) {
    char item[MESSAGE_SIZE];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(item, sizeof item, format, arguments);
    va_end(arguments);
    size_t length = strlen(item);
    for (const char *at = list; length > 0 && (at = strstr(at, item)); at++)
        if ((at == list || (at > list + 1 && at[-2] == ';')) && (!at[length] || at[length] == ';'))
            return;
    message_append(list, "%s%s", *list ? "; " : "", item);
}

void scan_want(Scan *scan, const char *option, const char *reason) {
    if (!strstr(scan->frame->wanted, option))
        message_append(scan->frame->wanted, " %s (%s)", option, reason);
}

const Parameters *scan_source_of(const Scan *scan, const char *name) {
    if (parameters_have(scan->options, name))
        return scan->options;
    return parameters_have(&scan->frame->parameters, name) ? &scan->frame->parameters : NULL;
}
