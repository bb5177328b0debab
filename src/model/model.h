/* From a frame's parameters and particles to the model of a run. All calls are collective, and
 * what cannot be run ends the job. */
#pragma once

#include "system/frame.h"

/* Also completes the frame: defaults, what was automatic, the potential and its masses. The model
 * points to the frame's tables. */
void model_create(Model *model, const Comm *comm, Frame *frame);

/* Its parts. The first obeys --mass, if that is given. */
void model_impose_masses(const Comm *comm, Frame *frame, const Numbers *masses);
void model_set_short_range(Model *model, const Comm *comm, Frame *frame);
void model_set_gravity(Model *model, const Comm *comm, Frame *frame);

/* cosmology.c. The first gives the defaults that differ from those of an open box. */
void model_suggest_cosmology(Frame *frame);
void model_set_cosmology(Model *model, const Comm *comm, Frame *frame);
Background background_of(const Parameters *parameters);
double critical_density(const Parameters *parameters);
/* Refuses one that does not expand from the big bang to that scale factor. */
void background_require(const Comm *comm, const Background *background, double last);

/* molecules.c. The first leaves the particles as molecules_gather() does, and the second needs
 * that.
 */
void model_set_molecules(Model *model, const Comm *comm, Frame *frame);
void model_constrain_velocities(const Comm *comm, Frame *frame);

/* charges.c. The second is for the model's precision, and extends its cutoff up to `longest_range`,
 * to the furthest apart that two molecules' centres can be with a pair in Coulomb's cutoff. */
bool model_wants_coulomb(const Comm *comm, Frame *frame);
bool model_plan_mesh(Model *model, const Comm *comm, const Frame *frame, double longest_range,
                     Problem *problem);

/* Reads --potential into the frame, if it is given. Files then store the tables, not the name. */
void frame_load_potential(const Comm *comm, Frame *frame);

/* Gives each species present its own type. `option` is what asks for that. */
void model_find_types(Model *model, const Comm *comm, const Particles *particles,
                      const char *option);
void model_list_species(const Model *model, char *message);

/* For an option with one value or one for each species: finds a type for each of its values. */
void model_match_list(Model *model, const Comm *comm, const Particles *particles,
                      const char *option, const Numbers *list);

/* A mass below which bodies attract each other too weakly for a float to hold that beside the force
 * of the others, or 0. The particles are in order of id. */
double model_lost_mass(const Model *model, const Comm *comm, const Particles *particles);

/* What `auto` comes to for this many particles. */
Solver model_solver(const Parameters *parameters, int64_t particles);

/* Sets the model's masses. */
void model_weigh(Model *model, const Comm *comm, const Particles *particles);
