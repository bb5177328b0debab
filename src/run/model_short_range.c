#include "cli/values.h"
#include "comm/failure.h"
#include "io/eam_file.h"
#include "run/model.h"

#include <stdlib.h>
#include <strings.h>

/* In diameters. Coordinates are multiples of a fraction of the cutoff, so a long one makes them
 * coarse. */
static const double LONGEST_MIXED_CUTOFF = 16;
static const double SHORTEST_CUTOFF = 0.5;
static const double LONGEST_CUTOFF = 1024;
/* In cutoffs. The first bounds the number of images, the second the error of cell coordinates. */
static const double THINNEST_BOX = 0.125;
static const double LONGEST_EDGE = 0x1p20;
/* Four times the density of a crystal whose neighbours are half a diameter apart. */
static const double MOST_PER_CUBIC_DIAMETER = 45;

/* The last that names both species, in either order. Pairs of absent species do no harm. */
static LjPair find_pair(const Job *job, const Model *model, const Numbers *rows, int one,
                        int other) {
    for (int at = rows->count - PAIR_WIDTH; at >= 0; at -= PAIR_WIDTH) {
        const double *row = &rows->values[at];
        if ((row[0] == one && row[1] == other) || (row[0] == other && row[1] == one))
            return (LjPair){row[2], row[3], row[4]};
    }
    char species[MESSAGE_SIZE] = "";
    model_list_species(model, species);
    fail(job, STATUS_BAD_INPUT,
         "the pair %d,%d is missing; add --pair %d,%d,EPSILON,SIGMA,CUTOFF (the input has species "
         "%s)",
         one, other, one, other, species);
}

static void set_lennard_jones(Model *model, const Job *job, const Frame *frame) {
    const Parameters *parameters = &frame->parameters;
    bool mixture = parameters_have(parameters, "pair");
    if (mixture)
        model_find_kinds(model, job, &frame->particles, "--pair");
    if (parameters->shift && parameters->tail)
        fail(job, STATUS_BAD_INPUT,
             "--tail corrects the unshifted potential, so with --shift the energy would be of "
             "neither model; add --no-shift or --no-tail");
    model->shift = parameters->shift;
    model->tail = parameters->tail;
    model->diameter = INFINITY;
    const int32_t *species = model->kinds.species;
    for (int a = 0; a < model->kinds.count; a++)
        for (int b = a; b < model->kinds.count; b++) {
            LjPair pair =
                mixture ? find_pair(job, model, &parameters->pair, species[a], species[b])
                        : (LjPair){parameters->epsilon, parameters->sigma, parameters->cutoff};
            if (!(pair.epsilon >= 0 && pair.sigma > 1e-50))
                fail(job, STATUS_BAD_INPUT,
                     "--pair %d,%d needs an epsilon from 0 on and a positive sigma", species[a],
                     species[b]);
            if (!(pair.cutoff >= SHORTEST_CUTOFF * pair.sigma))
                fail(job, STATUS_BAD_INPUT,
                     "a cutoff of %g is under %g of its sigma %g; give both in the same unit of "
                     "length",
                     pair.cutoff, SHORTEST_CUTOFF, pair.sigma);
            model->pairs[a][b] = model->pairs[b][a] = pair;
            model->cutoff = fmax(model->cutoff, pair.cutoff);
            model->diameter = fmin(model->diameter, pair.sigma);
        }
}

void frame_load_potential(const Job *job, Frame *frame) {
    Parameters *parameters = &frame->parameters;
    if (!parameters_have(parameters, "potential"))
        return;
    free(frame->eam.values);
    frame->eam = eam_load(job, parameters->potential);
    parameters->has[parameter_find("potential") - PARAMETER_TABLE] = false;
}

/* Returns how many there are. */
static int find_elements(Model *model, const Job *job, const Parameters *parameters,
                         const char *offered) {
    const EamTables *tables = model->eam;
    const char *source = *parameters->potential ? parameters->potential : "the input's potential";
    char names[TEXT_SIZE];
    memcpy(names, parameters->elements, sizeof names);
    int count = 0;
    char *rest = NULL;
    for (char *name = strtok_r(names, ", ", &rest); name;
         name = strtok_r(NULL, ", ", &rest), count++) {
        int element = 0;
        while (element < tables->elements && strcasecmp(name, tables->names[element]) != 0)
            element++;
        if (element == tables->elements)
            fail(job, STATUS_BAD_INPUT,
                 "%s%s: there is no element %s, only %s; correct --elements or --potential", source,
                 !*parameters->potential ? ""
                 : tables->elements > 1  ? ": line 4"
                                         : ": lines 2 to 4",
                 name, offered);
        model->elements[count % MOST_KINDS] = element;
    }
    return count;
}

static void set_eam(Model *model, const Job *job, Frame *frame) {
    Parameters *parameters = &frame->parameters;
    if (parameters->units != UNITS_METAL)
        fail(job, STATUS_BAD_INPUT, "EAM potentials are in metal units; use --units metal");
    frame_load_potential(job, frame);
    const EamTables *tables = model->eam = &frame->eam;
    model->extrapolate = parameters->extrapolate;
    model->cutoff = tables->cutoff;
    model->diameter = fmin(2.5, tables->cutoff);
    model_find_kinds(model, job, &frame->particles, "EAM");

    char offered[MESSAGE_SIZE] = "";
    eam_list_elements(tables, offered);
    if (tables->elements == 1 && model->kinds.count == 1)
        parameters_suggest(parameters, "elements", offered);
    if (find_elements(model, job, parameters, offered) != model->kinds.count) {
        char species[MESSAGE_SIZE] = "";
        model_list_species(model, species);
        fail(job, STATUS_BAD_INPUT,
             "--elements must name one of %s for each species of the input, in this order: %s",
             offered, species);
    }
    for (int64_t i = 0; i < frame->particles.count && !frame->has_masses; i++) {
        Particle *particle = &frame->particles.items[i];
        particle->mass =
            tables->masses[model->elements[kind_of(&model->kinds, particle->label.species)]];
    }
    frame->has_masses = true;
}

static void choose_precision(Model *model, const Job *job) {
    double range = model->cutoff / model->diameter;
    if (range > LONGEST_CUTOFF)
        fail(job, STATUS_BAD_INPUT,
             "the cutoff is %g sigma, over the limit of %g; give both in the same unit of length",
             range, LONGEST_CUTOFF);
    if (model->precision == PRECISION_AUTO)
        model->precision = range <= LONGEST_MIXED_CUTOFF ? PRECISION_MIXED : PRECISION_DOUBLE;
    if (model->precision == PRECISION_MIXED && range > LONGEST_MIXED_CUTOFF)
        fail(job, STATUS_BAD_INPUT,
             "mixed precision is accurate up to a cutoff of %g sigma, and this one is %g; use "
             "--precision double",
             LONGEST_MIXED_CUTOFF, range);
}

static void check_box(const Model *model, const Job *job) {
    for (int k = 0; k < 3; k++) {
        double length = sqrt(length_squared(model->box.edges[k]));
        if (model->box.heights[k] < THINNEST_BOX * model->cutoff)
            fail(job, STATUS_BAD_INPUT,
                 "the box is %g thick, under %g of the cutoff %g; replicate it or lower the cutoff",
                 model->box.heights[k], THINNEST_BOX, model->cutoff);
        if (length > LONGEST_EDGE * model->cutoff)
            fail(job, STATUS_BAD_INPUT,
                 "a box edge of %g is over the limit of %.0f cutoffs; use a smaller box, in the "
                 "same unit as the cutoff",
                 length, LONGEST_EDGE);
    }
    double crowding = (double)model->particles * pow(model->diameter, 3) / model->box.volume;
    if (crowding > MOST_PER_CUBIC_DIAMETER)
        fail(job, STATUS_BAD_INPUT,
             "there are %.3g particles in a cube of their diameter %g, over the limit of %g; lower "
             "the density, or give the box and the potential one unit of length",
             crowding, model->diameter, MOST_PER_CUBIC_DIAMETER);
}

static void set_thermostat(Model *model, const Job *job, Parameters *parameters) {
    if (parameters->thermostat == THERMOSTAT_NONE)
        return;
    char damping[VALUE_SIZE];
    parameters_suggest(parameters, "damping", format_real(100 * model->dt, damping));
    model->thermostat =
        (Thermostat){parameters->thermostat, parameters->temperature,
                     parameters->damping > 0 ? parameters->damping : 1, (uint64_t)parameters->seed};
    if (parameters->thermostat != THERMOSTAT_NOSE_HOOVER)
        return;
    if (!(parameters->temperature > 1e-50) || model->particles < 2)
        fail(job, STATUS_BAD_INPUT,
             "Nose-Hoover needs a --temperature above 0 and two particles or more; use "
             "--thermostat langevin");
    if (parameters->damping < 4 * model->dt)
        fail(job, STATUS_BAD_INPUT,
             "Nose-Hoover is unstable with a --damping under 4 time steps; raise it to %g or more",
             4 * model->dt);
}

void model_set_short_range(Model *model, const Job *job, Frame *frame) {
    if (model->interaction == INTERACTION_EAM)
        set_eam(model, job, frame);
    else
        set_lennard_jones(model, job, frame);
    choose_precision(model, job);
    check_box(model, job);
    set_thermostat(model, job, &frame->parameters);
    model_weigh(model, job, &frame->particles);
    parameters_suggest(&frame->parameters, "max-energy-error", "0.1");
    model->max_energy_error = model->thermostat.kind == THERMOSTAT_LANGEVIN
                                  ? INFINITY
                                  : frame->parameters.max_energy_error;
}
