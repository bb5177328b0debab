/* What each rank of a soak runs on, and so which others it can be held against. */
#pragma once

#include "run/machine.h"
#include "run/placement.h"
#include "soak/redundant.h"

typedef struct Member {
    char host[NAME_SIZE];
    char model[NAME_SIZE];     /* of the GPU, or of the processor */
    char uuid[UUID_TEXT_SIZE]; /* empty on the CPU */
    double gpu_bytes;
    int threads;
    int sharers;           /* the ranks on its GPU, itself among them; 1 on the CPU */
    int kind;              /* the lowest rank with that model */
    int peer;              /* the lowest that should also be as fast */
    double most_particles; /* that its host's memory holds */
    double gpu_room;       /* the bytes that its cases may take */
} Member;

/* Collective. By rank; release with free(). */
Member *members_gather(Redundant *redundant, const Machine *machine);
