/* The snapshots of a run's directory: a file for each step, so that a kill can cost no finished
 * one, and a resumed run replaces a frame rather than doubles it. */
#pragma once

#include "io/files.h"
#include "system/frame.h"

#include <inttypes.h>

#define SNAPSHOT_PREFIX "snapshot-"
#define SNAPSHOT_NAME SNAPSHOT_PREFIX "%010" PRId64 ".h5"
#define GADGET_NAME "gadget-%010" PRId64 ".hdf5"
#define POWER_NAME "power-%010" PRId64 ".csv"
#define INDEX_NAME "snapshots.xdmf"

/* For fnmatch() with FNM_EXTMATCH. */
#define SNAPSHOT_FILES SNAPSHOT_PREFIX "+([0-9]).h5"
#define TRAJECTORY_FILES SNAPSHOT_FILES "|gadget-+([0-9]).hdf5|power-+([0-9]).csv|" INDEX_NAME

/* h5md/xdmf.c. One rank calls these. */

/* Lists the snapshots that are there up to the frame's step. A killed job may have gone further. */
void index_rewrite(const Directory *directory, const Frame *frame, Problem *problem);

/* Adds the frame's snapshot, which is later than all that are listed. */
void index_append(const Directory *directory, const Frame *frame, Problem *problem);
