/* Systems that nbody makes itself. Each particle follows from its id alone, so the result is the
 * same on any number of ranks and any machine. */
#pragma once

#include "system/frame.h"

typedef struct Generator {
    const char *name, *interaction, *help;
    /* Completes frame->parameters, and makes this rank's share. */
    void (*generate)(const Comm *comm, Frame *frame);
} Generator;

/* The table ends with a row whose name is NULL. */
extern const Generator GENERATORS[];

/* Collective. */
const Generator *generator_find(const Comm *comm, const char *name);
Frame generate(const Comm *comm, const Generator *generator, const Parameters *options);

/* For generators. The first makes this rank's share, numbered, with unit masses, at the origin. */
void frame_populate(const Comm *comm, Frame *frame, double total);
void suggest_real(const Comm *comm, Parameters *parameters, const char *name, double value);
