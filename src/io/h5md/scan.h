/* The parts of h5md_scan(). */
#pragma once

#include "io/scan.h"

/* A group of /particles, and the moment that is read from it. */
typedef struct Group {
    hid_t id;
    bool has_step;
    double step;
} Group;

bool h5md_creator_is(Scan *scan, const char *name);

/* series.c. Chooses the last step that has both `position` and, if not NULL, `motion`. */
void series_choose_step(Scan *scan, Group *group, const char *position, const char *motion);

/* scan_element() at the group's step. A time series without frames counts as absent. */
Slab series_element(Scan *scan, const Group *group, const char *name);

/* The time of a frame, or 0 if the series does not tell. */
double series_time(Scan *scan, hid_t series, hsize_t frame);

/* Reads a checkpoint's step and time, and notes whether all its series repeat them. */
void series_read_clocks(Scan *scan, const Group *group);

/* units.c. Sets the scales of all parts, and brings `boxes`, one for each, to the same unit.
 */
void h5md_settle_units(Scan *scan, Box *boxes);
