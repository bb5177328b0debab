#include "init/materials.h"

#include "base/failure.h"
#include "base/parallel.h"
#include "init/copper.h"
#include "init/crystal.h"
#include "init/generators.h"
#include "io/potential/eam_file.h"
#include "model/model.h"
#include "physics/digest.h"

#include <stdio.h>
#include <strings.h>

/* Species 0 with itself sets the scales of a mixture. */
static Pair find_scales(const Parameters *parameters) {
    Pair scales = {.epsilon = parameters->epsilon,
                   .values = {parameters_real(parameters, "sigma")}};
    for (int at = 0; at < parameters->pair.count; at += LJ_PAIR_WIDTH) {
        const double *row = &parameters->pair.values[at];
        if (row[0] == 0 && row[1] == 0 && row[2] > 0 && row[3] > 0)
            scales = (Pair){.epsilon = row[2], .values = {row[3]}};
    }
    return scales;
}

static double lightest_mass(const Parameters *parameters) {
    double mass = parameters->mass.count > 0 ? INFINITY : 1;
    for (int k = 0; k < parameters->mass.count; k++)
        mass = fmin(mass, parameters->mass.values[k]);
    return mass;
}

/* The mass, in units that make m v^2 an energy. */
static double inertia(const Parameters *parameters) {
    return lightest_mass(parameters) * units_of(parameters->units).energy_per_mv2;
}

/* A state point in reduced units, turned into those of the given epsilon, sigma and mass. */
static void suggest_fluid(const Comm *comm, Parameters *parameters, double density,
                          double temperature) {
    parameters_suggest(parameters, "steps", "100");
    parameters_fill_defaults(parameters);
    Pair scales = find_scales(parameters);
    double sigma = scales.values[0];
    double epsilon = scales.epsilon;
    suggest_real(comm, parameters, "cutoff", 2.5 * sigma);
    suggest_real(comm, parameters, "dt", 0.005 * sigma * sqrt(inertia(parameters) / epsilon));
    suggest_real(comm, parameters, "density", density / (sigma * sigma * sigma));
    suggest_real(comm, parameters, "temperature",
                 temperature * epsilon / units_of(parameters->units).boltzmann);
}

/* The velocities need the masses, which the model takes from --mass or the potential. */
static void weigh_and_heat(const Comm *comm, Frame *frame) {
    Parameters *parameters = &frame->parameters;
    if (parameters->mass.count > 0 || !frame->has_masses) {
        int precision = parameters->precision;
        Model model;
        model_create(&model, comm, frame);
        parameters->precision = precision;
    }
    crystal_heat(comm, frame);
}

/* The state point of LAMMPS's bench/in.lj. */
void make_melt(const Comm *comm, Frame *frame) {
    suggest_fluid(comm, &frame->parameters, 0.8442, 1.44);
    crystal_make_fcc(comm, frame);
    weigh_and_heat(comm, frame);
}

/* One particle in each five, at a random place among them, is of the small kind. */
void make_kob_andersen(const Comm *comm, Frame *frame) {
    Parameters *parameters = &frame->parameters;
    parameters_suggest(parameters, "pair", "0,0,1,1,2.5,0,1,1.5,0.8,2,1,1,0.5,0.88,2.2");
    parameters_suggest(parameters, "shift", "true");
    suggest_fluid(comm, parameters, 1.2, 2);
    crystal_make_fcc(comm, frame);
    PARALLEL_FOR(frame->particles.count)
    for (int64_t i = 0; i < frame->particles.count; i++) {
        Particle *particle = &frame->particles.items[i];
        uint64_t id = (uint64_t)particle->id;
        particle->species =
            digest_word(digest_word(0, (uint64_t)parameters->seed), id / 5) % 5 == id % 5;
    }
    weigh_and_heat(comm, frame);
}

/* A cube of crystal melts into a drop, which drifts so that the work moves between the ranks. */
void make_droplet(const Comm *comm, Frame *frame) {
    Parameters *parameters = &frame->parameters;
    suggest_fluid(comm, parameters, 0.8442, 1.2);
    crystal_make_fcc(comm, frame);
    weigh_and_heat(comm, frame);
    for (int k = 0; k < 3; k++)
        frame->box.edges[k][k] *= 3;
    box_complete(&frame->box);
    double speed = sqrt(find_scales(parameters).epsilon / inertia(parameters));
    PARALLEL_FOR(frame->particles.count)
    for (int64_t i = 0; i < frame->particles.count; i++)
        for (int k = 0; k < 3; k++) {
            frame->particles.items[i].position[k] += 0.1 * frame->box.edges[k][k];
            frame->particles.items[i].velocity[k] += 0.05 * (k + 1) * speed;
        }
}

static int choose_element(const Comm *comm, const Frame *frame) {
    const char *name = frame->parameters.elements;
    int element = !*name && frame->eam.elements == 1 ? 0 : eam_find_element(&frame->eam, name);
    char offered[MESSAGE_SIZE] = "";
    eam_list_elements(&frame->eam, offered);
    if (element < 0)
        fail(comm, STATUS_BAD_INPUT,
             "a generated crystal has one element, so --elements must name one of %s; for an "
             "alloy, import its structure with nbody-import",
             offered);
    return element;
}

static UnitCell suggest_lattice(const Comm *comm, Frame *frame) {
    int element = choose_element(comm, frame);
    const char *name = frame->eam.names[element];
    const char *stated = frame->eam.lattices[element];
    if (strncasecmp(stated, "dia", 3) == 0 || strcasecmp(stated, "sc") == 0)
        fail(comm, STATUS_BAD_INPUT,
             "the potential's lattice for %s is '%s', and nbody makes fcc, bcc and hcp; import the "
             "structure with nbody-import",
             name, stated);
    Crystal crystal = crystal_of_element(&frame->eam, element);
    if (parameters_have(&frame->parameters, "density"))
        return crystal.cell;
    if (crystal.energy == 0)
        fail(comm, STATUS_BAD_INPUT,
             "within its tables, the potential binds %s in no fcc, bcc or hcp crystal; give "
             "--density for an fcc one, or import a structure with nbody-import",
             name);
    double constant = crystal.constant;
    suggest_real(comm, &frame->parameters, "density",
                 unit_cell_density(&crystal.cell) / (constant * constant * constant));
    if (comm->rank == 0)
        printf("note: with this potential, %s is %s with a = %.3f angstroms and %.4f eV an atom\n",
               name, crystal.cell.name, constant, crystal.energy);
    return crystal.cell;
}

/* For copper, the state point of LAMMPS's bench/in.eam. */
void make_metal(const Comm *comm, Frame *frame) {
    Parameters *parameters = &frame->parameters;
    parameters_suggest(parameters, "steps", "100");
    parameters_suggest(parameters, "dt", "0.005");
    parameters_suggest(parameters, "temperature", "1600");
    parameters_fill_defaults(parameters);
    if (!parameters_have(parameters, "potential")) {
        frame->eam = copper_tabulate(comm);
        suggest_real(comm, parameters, "density", 4 / (3.615 * 3.615 * 3.615));
        if (comm->rank == 0)
            puts("note: no --potential, so this is the built-in analytic copper of Zhou, Johnson "
                 "and Wadley (2004), cut off at 4.95 angstroms");
    }
    frame_load_potential(comm, frame);
    UnitCell cell = suggest_lattice(comm, frame);
    crystal_make_whole(comm, frame, &cell);
    frame->has_masses = false;
    weigh_and_heat(comm, frame);
}
