#include "physics/nose_hoover.h"

#include "physics/elementary.h"

/* A link's target: twice the kinetic energy of what it acts on. */
static double link_target(const Model *model, int link) {
    double freedom = link == 0 ? degrees_of_freedom(model) : 1;
    return freedom * model->units.boltzmann * model->thermostat.temperature;
}

static double link_mass(const Model *model, int link) {
    return link_target(model, link) * model->thermostat.damping * model->thermostat.damping;
}

static double twice_link_energy(const Chain *chain, const Model *model, int link) {
    return link_mass(model, link) * chain->velocities[link] * chain->velocities[link];
}

/* What the next link takes of this one's velocity in half of `time`. */
static double drag_on(const Chain *chain, int link, double time) {
    return link + 1 < CHAIN_LINKS ? portable_exp(-0.5 * time * chain->velocities[link + 1]) : 1;
}

static void push_link(Chain *chain, const Model *model, int link, double time, double drag) {
    double twice_kinetic =
        link == 0 ? 2 * chain->kinetic : twice_link_energy(chain, model, link - 1);
    double push = (twice_kinetic - link_target(model, link)) / link_mass(model, link);
    chain->velocities[link] = (chain->velocities[link] * drag + push * time) * drag;
}

/* Momentum that is only rounding is no drift. */
void chain_begin(Chain *chain, const Model *model, double mv2, const double momentum[3]) {
    for (int k = 0; k < 3 && length_squared(momentum) > 1e-10 * model->total_mass * mv2; k++)
        chain->drift[k] = momentum[k] / model->total_mass;
    chain_take_kinetic(chain, model, mv2);
}

void chain_take_kinetic(Chain *chain, const Model *model, double mv2) {
    chain->kinetic = 0.5 * model->units.energy_per_mv2 *
                     (mv2 - model->total_mass * length_squared(chain->drift));
}

double chain_half_step(Chain *chain, const Model *model) {
    /* Substeps keep the chain stable when it starts far from its temperature. */
    enum { SUBSTEPS = 8 };
    double time = 0.5 * model->dt / SUBSTEPS;
    double factor = 1;
    for (int substep = 0; substep < SUBSTEPS; substep++) {
        double drags[CHAIN_LINKS];
        for (int link = CHAIN_LINKS - 1; link >= 0; link--) {
            drags[link] = drag_on(chain, link, 0.5 * time);
            push_link(chain, model, link, 0.5 * time, drags[link]);
        }
        double scale = portable_exp(-time * chain->velocities[0]);
        factor *= scale;
        chain->kinetic *= scale * scale;
        for (int link = 0; link < CHAIN_LINKS; link++)
            chain->positions[link] += time * chain->velocities[link];
        for (int link = 0; link < CHAIN_LINKS; link++)
            push_link(chain, model, link, 0.5 * time, drags[link]);
    }
    return factor;
}

double chain_energy(const Chain *chain, const Model *model) {
    double energy = 0;
    for (int link = 0; link < CHAIN_LINKS; link++)
        energy += 0.5 * twice_link_energy(chain, model, link) +
                  link_target(model, link) * chain->positions[link];
    return energy;
}
