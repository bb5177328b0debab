/* The splitting, the cutoff and the mesh of particle-mesh Ewald, from one accuracy. */
#pragma once

#include "base/comm.h"
#include "physics/box.h"
#include "physics/particle.h"
#include "physics/pme_plan.h"

/* A kind of rigid molecule: a centre and two like atoms. */
typedef struct PmeMolecules {
    int64_t count; /* on all ranks */
    double centre_charge, outer_charge;
    double bond_length, outer_distance;
} PmeMolecules;

typedef struct PmeRequest {
    Box box;
    /* The RMS force error, over the force between two unit charges at unit distance. Where forces
     * are weaker than in water, the error shrinks with them. */
    double accuracy;
    double coulomb_constant;
    bool mixed;
    double longest_cutoff;
    double diameter; /* of the smallest free atom, which says how densely they might pack */
    PmeMolecules molecules;
} PmeRequest;

/* Collective. The cheapest plan for these particles, of which some have a charge. It depends on
 * their charges and their number, but not on where they are, so a restart finds it again. */
bool pme_choose(const Comm *comm, const Particles *particles, const PmeRequest *request,
                PmePlan *plan, Problem *problem);
