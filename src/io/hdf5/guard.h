/* HDF5 trusts a file's metadata: damage can make it crash, loop or ask for any amount of memory.
 * Between these calls, the first two end the job as bad input and the third fails the HDF5 call.
 * Time on the processor counts, so a slow disk does no harm, but waiting in MPI would. */
#pragma once

#include "base/comm.h"

/* The limits grow with the size of the file, and with `bytes` of data to be unpacked from it. */
void guard_begin(const Comm *comm, const char *path, double bytes);

/* Starts the time anew. Work that grows with the file is cut into steps with this between them, so
 * that no sound file runs out of time. */
void guard_renew(void);
void guard_end(void);
