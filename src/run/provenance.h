/* When, by which command and build, and on what a run was made. */
#pragma once

#include "io/text/json.h"
#include "run/run.h"

/* cmake/Revision.cmake defines these. The revision is empty outside a git checkout. */
extern const char BUILD_REVISION[], BUILD_SOURCES[], BUILD_FLAGS[];

/* The report's `provenance`, `versions` and `hardware`. Uses no MPI. */
void provenance_write(Json *json, const Run *run);
