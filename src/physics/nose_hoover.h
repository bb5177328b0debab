/* A Nose-Hoover chain, in the splitting of Martyna, Tuckerman, Tobias and Klein: half a step of the
 * chain stands on each side of a Verlet step. */
#pragma once

#include "physics/model.h"

enum { CHAIN_LINKS = 3 };

typedef struct Chain {
    double positions[CHAIN_LINKS], velocities[CHAIN_LINKS];
    double kinetic;  /* of the particles about `drift`, as the chain last left it */
    double drift[3]; /* the velocity of their centre of mass, which is no heat */
} Chain;

/* These two take the particles' sum of m v^2. */
void chain_begin(Chain *chain, const Model *model, double mv2, const double momentum[3]);
void chain_take_kinetic(Chain *chain, const Model *model, double mv2);

/* Returns the factor for the particles' velocities. */
double chain_half_step(Chain *chain, const Model *model);

double chain_energy(const Chain *chain, const Model *model);
