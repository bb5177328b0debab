/* Reads any file that nbody takes: H5MD of any writer, and GADGET or SWIFT HDF5. */
#pragma once

#include "system/frame.h"

/* Collective, and every rank gets the same problem. Leaves the particles in order of id. An
 * plain frame comes validated and begun; a checksummed one comes verbatim, validated if it is
 * whole, and the caller decides what to do if it is not. Prints what it took from another program's
 * file, and what it left. */
bool input_read(const Comm *comm, const char *path, const Parameters *options, Frame *frame,
                Problem *problem);

/* The same, for a caller that does not start a run from the file. */
bool input_inspect(const Comm *comm, const char *path, const Parameters *options, Frame *frame,
                   Problem *problem);
