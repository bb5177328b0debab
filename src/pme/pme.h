/* The long-range part of particle-mesh Ewald. All these are collective. */
#pragma once

#include "mesh/mesh.h"
#include "physics/pme_plan.h"

/* Its weights are charges. */
Mesh *pme_create_mesh(const MeshHost *host, const Box *box, const PmePlan *plan);

/* As mesh_totals(), without each charge's energy in its own field, and with that of a uniform
 * background that cancels any net charge. */
MeshTotals pme_totals(Mesh *mesh, const Box *box, const PmePlan *plan);
