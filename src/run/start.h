/* The frame that a run starts from, with the options laid over its parameters. Collective. */
#pragma once

#include "system/frame.h"

Frame start_from_file(const Comm *comm, const char *path, const Parameters *options);
Frame start_benchmark(const Comm *comm, const char *system, const Parameters *options);

/* The name of a file without its directory and extension; release with free(). */
char *stem_of(const Comm *comm, const char *path);
