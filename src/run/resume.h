#pragma once

#include "io/files.h"
#include "system/frame.h"

#define ALTERNATIVES "replace them with --overwrite, or choose another -o"

/* Collective. Replaces the state in `frame` with that of the directory's newest whole checkpoint,
 * or fails if there is none or it is another run's. False if that was the previous one. What the
 * run wrote and watched for stays so, but for what `options` change. */
bool resume_newest(const Comm *comm, const Directory *directory, const Parameters *options,
                   Frame *frame);

/* Collective. Fails if the frame is of later numerics or a later format. Rank 0 has read that even
 * of a file that it could not read whole. */
void refuse_later_release(const Comm *comm, const char *path, const Frame *frame);
