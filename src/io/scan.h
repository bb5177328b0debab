/* One rank's look at a file's metadata. It fills in all of a frame but the particles, finds where
 * those lie, and refuses what cannot be read. */
#pragma once

#include "io/hdf5/parts.h"

typedef struct Scan {
    H5File file;
    const char *path; /* of the open file */
    double file_bytes;
    FileIdentity identity;
    const Parameters *options;
    bool running; /* rather than looking, as info and compare do */

    Frame *frame;
    Part *parts;
    int part_count;
    struct {
        uint64_t checksum;
        bool clocks_differ;
    } checkpoint_info;

    bool foreign; /* not made for nbody */
    char taken[MESSAGE_SIZE], left[MESSAGE_SIZE];
} Scan;

void scan_open(Scan *scan, const char *path);
void h5md_scan(Scan *scan);
void gadget_scan(Scan *scan);

/* A dataset of numbers, or the values of a time series. Its `dataset` is invalid if there is none,
 * or only an empty group. */
Slab scan_element(Scan *scan, hid_t group, const char *name);

/* Starts a part with the rows of `position`. It is valid until the next one is added. */
Part *scan_add_part(Scan *scan, const char *group, const Slab *position);

/* Whether an option stands in for the field, so that what the file has there does not matter. */
bool scan_is_replaced(const Scan *scan, FieldIndex index);

/* Makes the element `name` a field of the part. */
void scan_take(Scan *scan, Part *part, FieldIndex index, const char *name, const Slab *slab);

/* Notes the members of the part's group that are not its fields. */
void scan_leave_rest(Scan *scan, const Part *part, hid_t group);

/* Ids are taken only if all parts have them, and --renumber is not given. */
void scan_settle_ids(Scan *scan);

/* Adds an item to `taken` or `left`, unless it is there. */
void scan_note(char *list, const char *format, ...) PRINTF_LIKE(2);

/* Asks for an option that the run cannot do without. */
void scan_want(Scan *scan, const char *option, const char *reason);

/* The options if they have this parameter, else the file's parameters if they do, else NULL. */
const Parameters *scan_source_of(const Scan *scan, const char *name);
