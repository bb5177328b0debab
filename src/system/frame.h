/* What a file holds: the system at one step. */
#pragma once

#include "base/comm.h"
#include "physics/observables.h"
#include "physics/particle.h"
#include "system/fields.h"
#include "system/parameters.h"

enum { FORMAT_VERSION = 1 };

/* The time of a step is counted from an epoch, so that no restart can change its rounding. */
typedef struct Epoch {
    int64_t step;
    double time;
} Epoch;

typedef struct Frame {
    Parameters parameters;
    Box box;
    int64_t total; /* particles on all ranks */
    int64_t step;
    double time; /* in cosmology, the scale factor */
    Particles particles;
    EamTables eam;
    /* Under gravity, as H5MD spells them, or empty. The run only hands them on to its files. */
    char unit_names[UNIT_COUNT][UNIT_NAME_SIZE];
    bool periodic;
    uint32_t optional_fields;  /* a bit by FieldIndex for each that any particle has */
    bool has_masses;           /* if not, they are 1 until a potential gives them */
    bool has_momenta;          /* in place of the velocities, until the masses are known */
    bool generated;            /* by nbody init, so that its velocities stand for a temperature */
    bool continued;            /* the end of an earlier run, taken as a new start */
    char wanted[MESSAGE_SIZE]; /* options that another program's file calls for, each with why */

    /* Checkpoints and snapshots only. */
    bool checksummed; /* has a checksum */
    bool valid;       /* which holds */
    int64_t format_version, numerics_version;
    Epoch epoch;
    RestartState restart;
    uint64_t origin; /* frame_origin() of the input that the run started from */
} Frame;

static inline bool frame_has_optional(const Frame *frame, FieldIndex field) {
    return frame->optional_fields >> field & 1;
}

static inline bool frame_is_molecular(const Frame *frame) {
    return frame->periodic && !is_cosmological(&frame->parameters);
}

static inline bool frame_is_at_end(const Frame *frame) {
    return parameters_end_at(&frame->parameters, frame->step, frame->time);
}

void frame_release(Frame *frame);

/* Where steps have one length, which in cosmology they do not. */
double frame_time_of_step(const Frame *frame, int64_t step);

/* The parts of RestartState as attributes. One that is all zeros is not stored. */
typedef struct RestartField {
    const char *name;
    size_t offset;
    int count;
} RestartField;

/* The table ends with a row whose name is NULL. */
extern const RestartField RESTART_FIELDS[];

/* NULL if they are all zeros. */
const double *restart_values(const RestartState *restart, const RestartField *field);

uint64_t eam_digest(uint64_t digest, const EamTables *tables);

/* As frame_checksum(), given the sum of fields_digest() over the ranks. */
uint64_t frame_checksum_of(const Frame *frame, uint64_t particles_digest);

/* These are collective. */
uint64_t frame_state_hash(const Comm *comm, const Frame *frame);

/* Tells inputs apart: all but the parameters. */
uint64_t frame_origin(const Comm *comm, const Frame *frame);

/* Of everything that a checkpoint stores. */
uint64_t frame_checksum(const Comm *comm, const Frame *frame);

void frame_find_fields(const Comm *comm, Frame *frame);

/* Refuses values that no run can use. Particles must be in order of id. Also finds the fields. */
bool frame_validate(const Comm *comm, Frame *frame, Problem *problem);

/* Turns momenta into velocities, if the frame has them. */
void frame_divide_momenta(Frame *frame);

/* Makes the frame a new start: at step 0 and its own time, with no checksum, wrapped into the box.
 * Molecules are left for the model to wrap whole. */
void frame_begin(Frame *frame);

/* Ends the job if the frame is checksummed and not whole. */
void frame_require_valid(const Comm *comm, const char *path, const Frame *frame);
