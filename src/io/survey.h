/* One rank's look at a file's metadata. It fills in all of a frame but the particles, finds where
 * those lie, and refuses what cannot be read. */
#pragma once

#include "io/parts.h"

typedef struct Survey {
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
    } seal;

    bool foreign; /* not made for nbody */
    char taken[MESSAGE_SIZE], left[MESSAGE_SIZE];
} Survey;

void survey_open(Survey *survey, const char *path);
void h5md_survey(Survey *survey);
void gadget_survey(Survey *survey);

/* A dataset of numbers, or the values of a time series. Its `dataset` is invalid if there is none,
 * or only an empty group. */
Slab survey_element(Survey *survey, hid_t group, const char *name);

/* Starts a part with the rows of `position`. It is valid until the next one is added. */
Part *survey_add_part(Survey *survey, const char *group, const Slab *position);

/* Whether an option stands in for the column, so that what the file has there does not matter. */
bool survey_is_replaced(const Survey *survey, ColumnIndex index);

/* Makes the element `name` a column of the part. */
void survey_take(Survey *survey, Part *part, ColumnIndex index, const char *name, const Slab *slab);

/* Notes the members of the part's group that are not its fields. */
void survey_leave_rest(Survey *survey, const Part *part, hid_t group);

/* Ids are taken only if all parts have them, and --renumber is not given. */
void survey_settle_ids(Survey *survey);

/* Adds an item to `taken` or `left`, unless it is there. */
void survey_note(char *list, const char *format, ...) PRINTF_LIKE(2);

/* Asks for an option that the run cannot do without. */
void survey_want(Survey *survey, const char *option, const char *reason);

/* The options if they have this parameter, else the file's parameters if they do, else NULL. */
const Parameters *survey_source_of(const Survey *survey, const char *name);
