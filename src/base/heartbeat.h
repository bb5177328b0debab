/* Carries heartbeats between rank 0 and each other rank, by UDP.
 *
 * MPI would carry them for a second thread only under MPI_THREAD_MULTIPLE, for which Open MPI may
 * silently give up InfiniBand. Only opening uses MPI; the rest is for one thread of any kind. */
#pragma once

#include "base/stall.h"

typedef struct HeartbeatSocket HeartbeatSocket;

/* Collective. */
HeartbeatSocket *heartbeat_open(const Comm *comm);
void heartbeat_close(HeartbeatSocket *self);

/* For poll(). */
int heartbeat_descriptor(const HeartbeatSocket *self);

/* Any rank may send to rank 0, and rank 0 to one that it has heard. A heartbeat may be lost. */
void heartbeat_send(const HeartbeatSocket *self, int rank, const Heartbeat *heartbeat);

/* The sender of the next heartbeat, or NO_RANK if none has come. */
int heartbeat_receive(HeartbeatSocket *self, Heartbeat *heartbeat);
