/* Refuses a launcher that belongs to another MPI. Each of its processes would take itself for the
 * whole job. */
#pragma once

#include "base/comm.h"

/* Each returns only if all is well. The first is for before MPI starts. */
void launcher_prepare(const Comm *comm);
void launcher_check(const Comm *comm);

/* Among the processes on this node, as far as that can be known before MPI starts. */
int launcher_local_rank(void);
