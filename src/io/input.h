/* Reads any file that nbody takes: H5MD of any writer, and GADGET or SWIFT HDF5. */
#pragma once

#include "system/frame.h"

/* Collective, and every rank gets the same problem. Leaves the particles in order of id. A frame
 * without a checksum comes validated, and as frame_begin() leaves it. One with a checksum comes
 * verbatim, validated if that holds; if not, the caller decides what to do. Prints what it took
 * from another program's file, and what it left. */
bool input_read(const Comm *comm, const char *path, const Parameters *options, Frame *frame,
                Problem *problem);

/* The same, for a caller that does not start a run from the file. */
bool input_inspect(const Comm *comm, const char *path, const Parameters *options, Frame *frame,
                   Problem *problem);
