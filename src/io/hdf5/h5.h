/* An open HDF5 file. It keeps the first error, after which calls do nothing, and closes every
 * handle made through it. */
#pragma once

#include "base/comm.h"

#include <hdf5.h>

typedef struct H5File {
    const Comm *comm;
    Problem *problem;
    const char *verb;    /* "read" or "write" */
    const char *subject; /* the object at hand, for messages */
    hid_t id;
    hid_t *handles;
    int handle_count;
} H5File;

/* Call before MPI starts. */
void h5_start(void);
void h5_describe_library(char text[NAME_SIZE]);

H5File h5_begin(const Comm *comm, const char *verb, Problem *problem);

/* Opens a file to read, or says why it cannot be. Returns its size in bytes. */
double h5_open(H5File *file, const char *path);
bool h5_close(H5File *file);

static inline bool h5_ok(const H5File *file) {
    return !file->problem->found;
}

/* Records an error if the result of a call is negative, and returns the result. */
int64_t h5_result(H5File *file, int64_t result);
hid_t h5_keep(H5File *file, hid_t handle);

/* Make an HDF5 call unless one has failed. H5_KEEP is for those that return a handle. */
#define H5_CALL(file, call) (h5_ok(file) ? h5_result(file, call) : -1)
#define H5_KEEP(file, call) (h5_ok(file) ? h5_keep(file, call) : H5I_INVALID_HID)

/* The object at `path` under `parent`, or H5I_INVALID_HID if there is none. */
hid_t h5_find(H5File *file, hid_t parent, const char *path);

/* False also if `object` is invalid. */
bool h5_has_attribute(H5File *file, hid_t object, const char *name);

/* The name of a group's member number `index`, in alphabetical order. False past the last. */
bool h5_member(H5File *file, hid_t group, int index, char name[NAME_SIZE]);

/* An attribute that holds up to `most` numbers, as such or as text. Returns how many; 0 if it is
 * absent. */
int h5_read_numbers(H5File *file, hid_t object, const char *name, int most, double *values);

/* An attribute of any type as text, with commas between its values. */
void h5_read_text(H5File *file, hid_t object, const char *name, char *text, size_t room);
void h5_read_values(H5File *file, hid_t object, const char *name, hid_t type, int count,
                    void *values);

void h5_create(H5File *file, const char *path);

/* Object times are left out, so that the same content gives the same bytes. */
hid_t h5_create_group(H5File *file, hid_t parent, const char *name);

/* `values` may be NULL, to reserve the room only. */
hid_t h5_create_dataset(H5File *file, hid_t parent, const char *name, hid_t type, int rank,
                        const hsize_t *shape, const void *values);

/* A `count` of 0 makes a scalar. */
void h5_write_attribute(H5File *file, hid_t object, const char *name, hid_t type, int count,
                        const void *values);
void h5_write_text(H5File *file, hid_t object, const char *name, int count, const char *text);
void h5_write_flag(H5File *file, hid_t object, const char *name, bool flag);
