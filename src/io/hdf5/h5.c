#include "io/hdf5/h5.h"

#include "base/failure.h"
#include "base/memory.h"
#include "system/values.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

void h5_start(void) {
    /* Locks fail on many cluster file systems, and no file is shared while it is written.
     * Opened before MPI, HDF5 does not tie its shutdown to MPI's. */
    if (setenv("HDF5_USE_FILE_LOCKING", "FALSE", 1) != 0 || H5open() < 0 ||
        H5Eset_auto2(H5E_DEFAULT, NULL, NULL) < 0) {
        fputs("nbody: error: the HDF5 library did not start; check its installation\n", stderr);
        exit(STATUS_FAILED);
    }
}

void h5_describe_library(char text[NAME_SIZE]) {
#ifdef H5_HAVE_PARALLEL
    const char *flavour = "parallel";
#else
    const char *flavour = "serial";
#endif
    snprintf(text, NAME_SIZE, "%d.%d.%d %s", H5_VERS_MAJOR, H5_VERS_MINOR, H5_VERS_RELEASE,
             flavour);
}

H5File h5_begin(const Comm *comm, const char *verb, Problem *problem) {
    H5File file = {.comm = comm,
                   .problem = problem,
                   .verb = verb,
                   .subject = "the file",
                   .id = H5I_INVALID_HID};
    /* A thread-safe HDF5 has this setting for each thread. */
    h5_result(&file, H5Eset_auto2(H5E_DEFAULT, NULL, NULL));
    return file;
}

static bool is_hdf5(const char *path) {
#if H5_VERSION_GE(1, 12, 0)
    return H5Fis_accessible(path, H5P_DEFAULT) > 0;
#else
    return H5Fis_hdf5(path) > 0;
#endif
}

double h5_open(H5File *file, const char *path) {
    struct stat status = {0};
    bool several_hosts = file->comm->node_ranks < file->comm->ranks;
    if (stat(path, &status) != 0 || access(path, R_OK) != 0)
        problem_set(file->problem, "%s%s%s; check the path", strerror(errno),
                    several_hosts ? " on " : "", several_hosts ? file->comm->host : "");
    else if (S_ISDIR(status.st_mode))
        problem_set(file->problem, "is a directory; name a file in it, such as checkpoint.h5");
    else if (!S_ISREG(status.st_mode) || !is_hdf5(path))
        problem_set(file->problem, "is not an HDF5 file; convert it with nbody-import, or make an "
                                   "input with nbody init or h5py");
    file->subject = "the file, which is truncated or damaged; use a complete copy";
    file->id = H5_KEEP(file, H5Fopen(path, H5F_ACC_RDONLY, H5P_DEFAULT));
    return (double)status.st_size;
}

bool h5_close(H5File *file) {
    file->subject = "the file";
    while (file->handle_count > 0)
        h5_result(file, H5Idec_ref(file->handles[--file->handle_count]));
    memory_release(file->handles);
    file->handles = NULL;
    return h5_ok(file);
}

/* The innermost entry of HDF5's stack has the cause, and within it the system's own words. */
static herr_t keep_innermost(unsigned depth, const H5E_error2_t *error, void *cause) {
    static const char marker[] = "error message = '";
    if (depth > 0 || !error->desc)
        return 0;
    const char *system = strstr(error->desc, marker);
    const char *start = system ? system + strlen(marker) : error->desc;
    snprintf(cause, NAME_SIZE, "%.*s", (int)strcspn(start, system ? "'" : "\n"), start);
    return 0;
}

int64_t h5_result(H5File *file, int64_t result) {
    if (result >= 0)
        return result;
    char cause[NAME_SIZE] = "";
    if (H5Ewalk2(H5E_DEFAULT, H5E_WALK_UPWARD, keep_innermost, cause) < 0 || !*cause)
        snprintf(cause, sizeof cause, "HDF5 gave no reason");
    problem_set(file->problem, "cannot %s %s (%s)", file->verb, file->subject, cause);
    return result;
}

hid_t h5_keep(H5File *file, hid_t handle) {
    if (h5_result(file, handle) >= 0) {
        RESERVE(file->comm, file->handles, file->handle_count + 1);
        file->handles[file->handle_count++] = handle;
    }
    return handle;
}

hid_t h5_find(H5File *file, hid_t parent, const char *path) {
    /* H5Lexists fails, rather than says no, if an earlier part of a path is missing. */
    hid_t object = parent;
    while (*path && object >= 0) {
        char name[NAME_SIZE];
        size_t length = strcspn(path, "/");
        snprintf(name, sizeof name, "%.*s", (int)length, path);
        if (H5Iget_type(object) == H5I_DATASET ||
            H5_CALL(file, H5Lexists(object, name, H5P_DEFAULT)) <= 0)
            return H5I_INVALID_HID;
        object = H5_KEEP(file, H5Oopen(object, name, H5P_DEFAULT));
        path += length + (path[length] == '/');
    }
    return object;
}

bool h5_has_attribute(H5File *file, hid_t object, const char *name) {
    return object >= 0 && H5_CALL(file, H5Aexists(object, name)) > 0;
}

bool h5_member(H5File *file, hid_t group, int index, char name[NAME_SIZE]) {
    H5G_info_t info = {0};
    if (group < 0 || H5Iget_type(group) != H5I_GROUP ||
        H5_CALL(file, H5Gget_info(group, &info)) < 0 || (hsize_t)index >= info.nlinks)
        return false;
    return H5_CALL(file, H5Lget_name_by_idx(group, ".", H5_INDEX_NAME, H5_ITER_INC, (hsize_t)index,
                                            name, NAME_SIZE, H5P_DEFAULT)) >= 0;
}

/* An attribute's values on their way into one text. */
typedef struct Joined {
    char *text;
    size_t room, length; /* the length may pass the room */
    int count;
} Joined;

static void join(Joined *joined, const char *value) {
    size_t at = joined->length < joined->room ? joined->length : joined->room;
    joined->length += (size_t)snprintf(joined->text + at, joined->room - at, "%s%s",
                                       joined->count++ ? "," : "", value ? value : "");
}

static void read_strings(H5File *file, hid_t attribute, hid_t stored, int count, Joined *joined) {
    hid_t type = H5_KEEP(file, H5Tcopy(stored));
    bool variable = H5_CALL(file, H5Tis_variable_str(stored)) > 0;
    size_t size = variable ? sizeof(char *) : joined->room + 1;
    if (!variable) {
        H5_CALL(file, H5Tset_size(type, size));
        H5_CALL(file, H5Tset_strpad(type, H5T_STR_NULLTERM));
    }
    void *strings = memory_allocate(file->comm, count, size);
    H5_CALL(file, H5Aread(attribute, type, strings));
    for (int k = 0; k < count; k++) {
        join(joined, variable ? ((char **)strings)[k] : (char *)strings + (size_t)k * size);
        if (variable)
            h5_result(file, H5free_memory(((char **)strings)[k]));
    }
    free(strings);
}

static void read_numbers(H5File *file, hid_t attribute, bool real, int count, Joined *joined) {
    union Number {
        double real;
        int64_t integer;
    } *numbers = ALLOCATE(file->comm, union Number, count);
    H5_CALL(file, H5Aread(attribute, real ? H5T_NATIVE_DOUBLE : H5T_NATIVE_INT64, numbers));
    for (int k = 0; k < count; k++) {
        char text[VALUE_SIZE];
        if (real)
            format_real(numbers[k].real, text);
        else
            snprintf(text, sizeof text, "%" PRId64, numbers[k].integer);
        join(joined, text);
    }
    free(numbers);
}

void h5_read_text(H5File *file, hid_t object, const char *name, char *text, size_t room) {
    hid_t attribute = H5_KEEP(file, H5Aopen(object, name, H5P_DEFAULT));
    hid_t type = H5_KEEP(file, H5Aget_type(attribute));
    hid_t space = H5_KEEP(file, H5Aget_space(attribute));
    int64_t count = H5_CALL(file, H5Sget_simple_extent_npoints(space));
    int64_t kind = H5_CALL(file, H5Tget_class(type));
    Joined joined = {.text = text, .room = room};
    *text = '\0';
    if (!h5_ok(file) || count == 0)
        return;
    if (count > MOST_NUMBERS)
        joined.length = room;
    else if (kind == H5T_STRING)
        read_strings(file, attribute, type, (int)count, &joined);
    else if (kind == H5T_FLOAT || kind == H5T_INTEGER || kind == H5T_ENUM)
        read_numbers(file, attribute, kind == H5T_FLOAT, (int)count, &joined);
    else
        problem_set(file->problem, "attribute '%s' of %s must be text or numbers", name,
                    file->subject);
    if (joined.length >= room)
        problem_set(file->problem, "attribute '%s' of %s is too long", name, file->subject);
}

int h5_read_numbers(H5File *file, hid_t object, const char *name, int most, double *values) {
    if (!h5_has_attribute(file, object, name))
        return 0;
    char text[MESSAGE_SIZE];
    h5_read_text(file, object, name, text, sizeof text);
    int count = 0;
    for (char *rest = text; rest && h5_ok(file); count++) {
        const char *word = strsep(&rest, ",");
        char *end = NULL;
        double value = strtod(word, &end);
        if (count == most || end == word || end[strspn(end, " ")] || !isfinite(value))
            problem_set(file->problem, "attribute '%s' of %s must be %s%d finite number%s", name,
                        file->subject, most > 1 ? "up to " : "", most, most > 1 ? "s" : "");
        else
            values[count] = value;
    }
    return h5_ok(file) ? count : 0;
}

void h5_read_values(H5File *file, hid_t object, const char *name, hid_t type, int count,
                    void *values) {
    hid_t attribute = H5_KEEP(file, H5Aopen(object, name, H5P_DEFAULT));
    hid_t space = H5_KEEP(file, H5Aget_space(attribute));
    if (H5_CALL(file, H5Sget_simple_extent_npoints(space)) != count)
        problem_set(file->problem, "attribute '%s' of %s must have %d value%s", name, file->subject,
                    count, count > 1 ? "s" : "");
    H5_CALL(file, H5Aread(attribute, type, values));
}

/* The format of HDF5 1.8 puts a checksum on all metadata, and every reader in use opens it. Large
 * datasets start where a parallel file system's stripes do. */
void h5_create(H5File *file, const char *path) {
    hid_t creation = H5_KEEP(file, H5Pcreate(H5P_FILE_CREATE));
    H5_CALL(file, H5Pset_obj_track_times(creation, false));
    hid_t access = H5_KEEP(file, H5Pcreate(H5P_FILE_ACCESS));
    H5_CALL(file, H5Pset_libver_bounds(access, H5F_LIBVER_V18, H5F_LIBVER_V18));
    const hsize_t stripe = 1 << 20;
    H5_CALL(file, H5Pset_alignment(access, 16 * stripe, stripe));
    file->id = H5_KEEP(file, H5Fcreate(path, H5F_ACC_TRUNC, creation, access));
}

hid_t h5_create_group(H5File *file, hid_t parent, const char *name) {
    hid_t creation = H5_KEEP(file, H5Pcreate(H5P_GROUP_CREATE));
    H5_CALL(file, H5Pset_obj_track_times(creation, false));
    return H5_KEEP(file, H5Gcreate2(parent, name, H5P_DEFAULT, creation, H5P_DEFAULT));
}

hid_t h5_create_dataset(H5File *file, hid_t parent, const char *name, hid_t type, int rank,
                        const hsize_t *shape, const void *values) {
    hid_t creation = H5_KEEP(file, H5Pcreate(H5P_DATASET_CREATE));
    H5_CALL(file, H5Pset_obj_track_times(creation, false));
    H5_CALL(file, H5Pset_alloc_time(creation, H5D_ALLOC_TIME_EARLY));
    H5_CALL(file, H5Pset_fill_time(creation, H5D_FILL_TIME_NEVER));
    hid_t space = H5_KEEP(file, H5Screate_simple(rank, shape, NULL));
    hid_t dataset =
        H5_KEEP(file, H5Dcreate2(parent, name, type, space, H5P_DEFAULT, creation, H5P_DEFAULT));
    if (values)
        H5_CALL(file, H5Dwrite(dataset, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, values));
    return dataset;
}

void h5_write_attribute(H5File *file, hid_t object, const char *name, hid_t type, int count,
                        const void *values) {
    hsize_t length = (hsize_t)count;
    hid_t space = H5_KEEP(file, count ? H5Screate_simple(1, &length, NULL) : H5Screate(H5S_SCALAR));
    hid_t attribute =
        H5_KEEP(file, H5Acreate2(object, name, type, space, H5P_DEFAULT, H5P_DEFAULT));
    H5_CALL(file, H5Awrite(attribute, type, values));
}

/* H5MD asks for strings of fixed length. */
void h5_write_text(H5File *file, hid_t object, const char *name, int count, const char *text) {
    size_t size = strlen(text) + 1;
    char *copies = memory_allocate(file->comm, count + 1, size);
    for (int k = 0; k <= count; k++)
        memcpy(copies + (size_t)k * size, text, size);
    hid_t type = H5_KEEP(file, H5Tcopy(H5T_C_S1));
    H5_CALL(file, H5Tset_size(type, size));
    h5_write_attribute(file, object, name, type, count, copies);
    free(copies);
}

/* The enum that h5py reads as a bool. */
void h5_write_flag(H5File *file, hid_t object, const char *name, bool flag) {
    const int8_t values[] = {0, 1};
    hid_t type = H5_KEEP(file, H5Tenum_create(H5T_NATIVE_INT8));
    H5_CALL(file, H5Tenum_insert(type, "FALSE", &values[0]));
    H5_CALL(file, H5Tenum_insert(type, "TRUE", &values[1]));
    h5_write_attribute(file, object, name, type, 0, &values[flag]);
}
