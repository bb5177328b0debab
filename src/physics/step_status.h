/* What the kernels of a step tell the host. */
#pragma once

#include "physics/atomic.h"

typedef enum Fault {
    FAULT_OVERLAP,      /* a neighbour so close that the force is out of range */
    FAULT_KICK,         /* a force that the time step cannot follow */
    FAULT_SPEED,        /* more than a box length in one step, or out of gravity's range */
    FAULT_BEYOND_TABLE, /* a density past the embedding table */
    FAULT_CONSTRAINT,   /* a step that no turn of a rigid molecule can follow */
    FAULT_MESH,         /* more charge on one point of the mesh than its sum holds */
    FAULT_COUNT,
    FAULT_NONE = FAULT_COUNT
} Fault;

typedef enum ListAge {
    LISTS_FRESH,
    LISTS_AGEING,   /* probably stale after one more step */
    LISTS_STALE,    /* an atom is half the skin from its reference position */
    LISTS_SCATTERED /* one has gone a cutoff in one step, or the cuts have moved: any rank may own
                       it */
} ListAge;

/* Threads and ranks combine these by taking the maximum of each word. */
typedef struct StepStatus {
    int64_t lists;               /* ListAge, for the next step */
    int64_t faulty[FAULT_COUNT]; /* ~id of the lowest id with that fault, or NO_FAULT */
    int64_t worst_tide; /* the bits of the highest tide_on() past its limit; in cosmology, of the
                           highest acceleration over softening */
    int64_t request;    /* the host's, to stop or to write */
} StepStatus;

/* No input has the id that this stands for. */
#define NO_FAULT INT64_MIN

FORMULA StepStatus status_quiet(void) {
    StepStatus status = {LISTS_FRESH, {0}, 0, 0};
    for (int fault = 0; fault < FAULT_COUNT; fault++)
        status.faulty[fault] = NO_FAULT;
    return status;
}

FORMULA void status_note_fault(StepStatus *status, Fault fault, int64_t id) {
    atomic_publish(&status->faulty[fault], ~id);
}
