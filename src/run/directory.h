/* A run's directory: taking it, finding the checkpoint to resume from, and keeping its files. */
#pragma once

#include "run/results.h"
#include "system/frame.h"

typedef struct RunDirectory {
    const Comm *comm;
    bool is_open;
    Directory home;    /* what -o names */
    Directory results; /* where the run writes: the same, or while `replacing` a subdirectory */
    Lock lock;         /* on rank 0 */
    Claim claim;

    uint64_t identity;     /* of this run's input and physics */
    bool replacing;        /* the results at home stay until this run has a checkpoint */
    bool resumed;          /* from a checkpoint here */
    bool checkpoint_valid; /* checkpoint.h5 is worth keeping as the previous one */
    bool lost;             /* to another run, so that nothing more may be written */
    char *earlier_report;  /* on rank 0: the text of the report that was there, or NULL */
    struct {
        int64_t count;
        double bytes, seconds; /* the bytes on rank 0 alone */
    } saved;                   /* this job's checkpoints */
} RunDirectory;

/* All calls but the last three are collective, and a failure ends the job. */

/* Changes no result yet. If -o names a directory that exists, locks it, and refuses it if this run
 * may not write there. Under --resume, replaces `frame` with the newest whole checkpoint, if any.
 * `options` are those of the command line. */
void directory_inspect(RunDirectory *directory, const Comm *comm, const char *input,
                       const Parameters *options, Frame *frame);

/* Makes the directory this run's. Without -o, it is the first free one of STEM.out, STEM.out.2...
 */
void directory_take(RunDirectory *directory, const Frame *frame, const char *stem);

/* Both of these for a command that writes only a report and JUnit, into `home`. Removes nothing. */
void directory_take_for_report(RunDirectory *directory, const Comm *comm,
                               const Parameters *parameters, const char *stem);

/* Call before writing results. */
void directory_confirm(RunDirectory *directory);
void directory_save_checkpoint(RunDirectory *directory, Frame *frame);

/* For a run that ends well: replaces what it was to replace, and removes a stop file it obeyed. */
void directory_finish(RunDirectory *directory, bool obeyed_stop_file);

/* On rank 0: whether the directory is still this run's. */
bool directory_is_held(RunDirectory *directory, Problem *problem);

/* For a job that is failing. */
void directory_abandon(const RunDirectory *directory);
void directory_release(RunDirectory *directory);
