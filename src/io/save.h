/* Writes a frame so that its file is at all times either its old self or complete. The work comes
 * in stages: all ranks begin one together, and each then does its part without MPI. */
#pragma once

#include "io/files.h"
#include "io/hdf5/blocks.h"

typedef enum SaveStage {
    SAVE_NOT_BEGUN,
    SAVE_DIGEST,
    SAVE_ORDER,
    SAVE_WRITE,
    SAVE_RENAME,
    SAVE_OVER
} SaveStage;

typedef struct Save {
    Frame *frame; /* its particles end up in order of id */
    FileLayout *layout;
    const Directory *directory;
    const char *name;
    const char *previous;   /* if set, where the old file moves */
    const char *unfinished; /* if set, the name to write under */
    bool only_if_absent;

    SaveStage stage;
    uint64_t digest; /* of this rank's particles */
    Blocks blocks;
    Problem problem; /* every rank's, once the save is over */
} Save;

/* Collective. False once the save is over, which a problem on any rank brings about. */
bool save_begin_stage(const Comm *comm, Save *save);
void save_do_stage(const Comm *comm, Save *save);

/* Collective. All stages in turn; true if the file is on disk. */
bool save_now(const Comm *comm, Save *save);

/* Collective. Opens the directory on every rank, or ends the job if a rank sees another one at that
 * path, or none. Rank 0 has opened it already. */
void directory_open_on_all_ranks(const Comm *comm, Directory *directory);

/* Collective. A name for an unfinished file that no other process has; release with free(). */
char *unique_name(const Comm *comm, const char *stem);
