/* Saves snapshots behind the run, one frame at a time. A thread sorts, checksums and writes it, and
 * calls neither MPI nor HDF5: the step loop does that between the stages of save.h. */
#pragma once

#include "io/files.h"
#include "system/frame.h"

typedef struct Writer Writer;

enum { AS_H5MD = 1, AS_GADGET = 2 };

/* All calls are collective, and a snapshot that fails ends the job. */

/* `frame` is the one that the run starts from. */
Writer *writer_create(const Comm *comm, const Directory *directory, const Frame *frame);
void writer_destroy(Writer *writer);

/* Of an idle writer: makes the index list the snapshots that are there, up to the frame's step. */
void writer_rewrite_index(const Writer *writer, const Frame *frame);

/* The first takes the frame's particles. The writer must be idle. */
void writer_save_behind(Writer *writer, Frame *frame, int formats);
void writer_save_now(Writer *writer, Frame *frame, int formats);

/* Ask once a step. If the threads of all ranks wait for their next stage, advance. */
bool writer_can_advance(const Writer *writer);
void writer_advance(Writer *writer);

/* Leaves the writer idle. Returns the seconds that it has worked behind the run since last time. */
double writer_await(Writer *writer);

/* The same for a job that is failing already. */
void writer_wind_up(Writer *writer);

/* Of an idle writer: the last snapshot's particles, whose pages are worth reusing. */
Particles writer_take_spare(Writer *writer);
