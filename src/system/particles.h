/* Moves particles in host memory between ranks, for set-up and files. */
#pragma once

#include "base/comm.h"
#include "physics/particle.h"

Particles particles_create(const Comm *comm, int64_t count);
/* The same, not zeroed, in the memory of `spare`. */
Particles particles_reuse(const Comm *comm, Particles spare, int64_t count);
void particles_release(Particles *particles);

/* Collective. Fails early if a share of `total` particles cannot be held and moved. */
void particles_require_memory(const Comm *comm, int64_t total);

enum { MOST_TERMS = 4 };
typedef void ParticleTerms(const Particle *particle, const void *context, double terms[]);

/* Collective. The exact sums, over all ranks, of the `count` terms that each particle has. */
void particles_sum(const Comm *comm, const Particles *particles, ParticleTerms *terms_of,
                   const void *context, int count, double *sums);

/* Collective. The particle with the highest score on any rank; of equals, that with the lowest id.
 */
Particle particles_find_best(const Comm *comm, const Particles *particles,
                             double (*score)(const Particle *, const void *context),
                             const void *context);

/* Collective: particle i goes to rank destinations[i]. */
void particles_send(const Comm *comm, Particles *particles, const int *destinations);

/* Collective: leaves the particles in order of id over all ranks, in even shares. Equal ids end on
 * one rank. */
void particles_order_by_id(const Comm *comm, Particles *particles);

/* Its parts. The first calls no MPI. The second is collective: it takes sorted particles, and
 * leaves each rank its share of the ids, unsorted. */
void particles_sort_locally(const Comm *comm, Particles *particles);
void particles_share_by_id(const Comm *comm, Particles *particles);
