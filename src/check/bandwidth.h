/* How fast data moves on the paths that a run uses, with all ranks at it together. */
#pragma once

#include "run/machine.h"

/* One rank's part in a ring: it sends to the next while as much comes from the one before. */
typedef struct RingLink {
    int sender;       /* NO_RANK for a rank outside the ring */
    double bandwidth; /* in bytes a second */
    double latency;   /* seconds for an exchange of one word */
    bool uses_tcp;    /* the data passed through the kernel's network stack, which RDMA avoids */
} RingLink;

typedef struct Bandwidths {
    double upload, download, copy; /* in bytes a second */
    double reduction_seconds;      /* of one number over all ranks */
    RingLink ranks;                /* over the run's transport */
    /* Of each node's first rank, on several nodes. The second only where runs take NCCL. */
    RingLink nodes_by_mpi, nodes_by_nccl;
} Bandwidths;

/* Collective. Fails if an exchange does not deliver what was sent. */
Bandwidths bandwidths_measure(const Machine *machine, const Comm *comm);
