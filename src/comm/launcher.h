/* Refuses a launcher that belongs to another MPI. Each of its processes would take itself for the
 * whole job. */
#pragma once

#include "comm/job.h"

/* Each returns only if all is well. The first is for before MPI starts. */
void launcher_prepare(const Job *job);
void launcher_check(const Job *job);
