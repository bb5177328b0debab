#include "base/failure.h"
#include "io/potential/eam_file.h"
#include "model/model.h"
#include "physics/elementary.h"
#include "system/values.h"

#include <ctype.h>
#include <stdlib.h>
#include <strings.h>

/* In diameters. Coordinates are multiples of a fraction of the cutoff, so a long one makes them
 * coarse. */
static const double LONGEST_MIXED_CUTOFF = 16;
static const double SHORTEST_CUTOFF = 0.5;
static const double LONGEST_CUTOFF = 1024;
/* In cutoffs. The first bounds the number of images, the second the error of bin coordinates. */
static const double THINNEST_BOX = 0.125;
static const double LONGEST_EDGE = 0x1p20;
/* Four times the density of a crystal whose neighbours are half a diameter apart. */
static const double MOST_PER_CUBIC_DIAMETER = 45;

/* Returns how many numbers a row of --pair has, and names those after I,J. */
static int describe_row(const PairStyle *style, char form[MESSAGE_SIZE]) {
    int width = 4;
    message_append(form, "EPSILON,");
    for (const char *const *option = style->options; *option; option++, width++)
        message_append(form, "%s,", *option);
    message_append(form, "CUTOFF");
    for (char *letter = form; *letter; letter++)
        *letter = (char)toupper(*letter);
    return width;
}

/* The last that names both species, in either order. Pairs of absent species do no harm. */
static Pair find_pair(const Comm *comm, const Model *model, const Numbers *rows, int one,
                      int other) {
    static const char *const numbers[] = {"four", "five", "six", "seven", "eight"};
    char form[MESSAGE_SIZE] = "";
    int width = describe_row(model->pair_style, form);
    if (rows->divisor % width != 0)
        fail(comm, STATUS_BAD_INPUT, "--pair must be %s numbers I,J,%s for each pair",
             numbers[width - 4], form);
    for (int at = rows->count - width; at >= 0; at -= width) {
        const double *row = &rows->values[at];
        if (!(row[0] == one && row[1] == other) && !(row[0] == other && row[1] == one))
            continue;
        Pair pair = {.epsilon = row[2], .cutoff = row[width - 1]};
        bool valid = pair.epsilon >= 0;
        for (int k = 3; k < width - 1; k++)
            valid &= (pair.values[k - 3] = row[k]) > 1e-50;
        if (!valid)
            fail(comm, STATUS_BAD_INPUT,
                 "--pair %d,%d,%s needs an epsilon from 0 on, and the rest positive", one, other,
                 form);
        return pair;
    }
    char species[MESSAGE_SIZE] = "";
    model_list_species(model, species);
    fail(comm, STATUS_BAD_INPUT,
         "the pair %d,%d is missing; add --pair %d,%d,%s (the input has species %s)", one, other,
         one, other, form, species);
}

static void set_pairs(Model *model, const Comm *comm, const Frame *frame) {
    const Parameters *parameters = &frame->parameters;
    const PairStyle *style = model->pair_style = pair_style_of(model->interaction);
    bool mixture = parameters_have(parameters, "pair");
    if (mixture)
        model_find_types(model, comm, &frame->particles, "--pair");
    if (parameters->shift && parameters->tail)
        fail(comm, STATUS_BAD_INPUT,
             "--tail corrects the unshifted potential, so with --shift the energy would be of "
             "neither model; add --no-shift or --no-tail");
    model->shift = parameters->shift;
    model->tail = parameters->tail;
    model->diameter = INFINITY;
    Pair pair = {.epsilon = parameters->epsilon, .cutoff = parameters->cutoff};
    for (int k = 0; style->options[k]; k++)
        pair.values[k] = parameters_real(parameters, style->options[k]);
    const int32_t *species = model->types.species;
    for (int a = 0; a < model->types.count; a++)
        for (int b = a; b < model->types.count; b++) {
            if (mixture)
                pair = find_pair(comm, model, &parameters->pair, species[a], species[b]);
            double diameter = style->diameter(&pair);
            if (!(pair.cutoff >= SHORTEST_CUTOFF * diameter))
                fail(
                    comm, STATUS_BAD_INPUT,
                    "a cutoff of %g is under %g of its sigma or diameter %g; give both in the same "
                    "unit of length",
                    pair.cutoff, SHORTEST_CUTOFF, diameter);
            model->pairs[a][b] = model->pairs[b][a] = pair;
            model->cutoff = fmax(model->cutoff, pair.cutoff);
            model->diameter = fmin(model->diameter, diameter);
        }
}

void frame_load_potential(const Comm *comm, Frame *frame) {
    Parameters *parameters = &frame->parameters;
    if (!parameters_have(parameters, "potential"))
        return;
    free(frame->eam.values);
    frame->eam = eam_load(comm, parameters->potential);
    parameters_forget(parameters, "potential");
}

/* Returns how many there are. */
static int find_elements(Model *model, const Comm *comm, const Parameters *parameters,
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
            fail(comm, STATUS_BAD_INPUT,
                 "%s%s: there is no element %s, only %s; correct --elements or --potential", source,
                 !*parameters->potential ? ""
                 : tables->elements > 1  ? ": line 4"
                                         : ": lines 2 to 4",
                 name, offered);
        model->elements[count % MOST_TYPES] = element;
    }
    return count;
}

static void set_eam(Model *model, const Comm *comm, Frame *frame) {
    Parameters *parameters = &frame->parameters;
    if (parameters->units != UNITS_METAL)
        fail(comm, STATUS_BAD_INPUT, "EAM potentials are in metal units; use --units metal");
    frame_load_potential(comm, frame);
    const EamTables *tables = model->eam = &frame->eam;
    model->extrapolate = parameters->extrapolate;
    model->cutoff = tables->cutoff;
    model->diameter = fmin(2.5, tables->cutoff);
    model_find_types(model, comm, &frame->particles, "EAM");

    char offered[MESSAGE_SIZE] = "";
    eam_list_elements(tables, offered);
    if (tables->elements == 1 && model->types.count == 1)
        parameters_suggest(parameters, "elements", offered);
    if (find_elements(model, comm, parameters, offered) != model->types.count) {
        char species[MESSAGE_SIZE] = "";
        model_list_species(model, species);
        fail(comm, STATUS_BAD_INPUT,
             "--elements must name one of %s for each species of the input, in this order: %s",
             offered, species);
    }
    for (int64_t i = 0; i < frame->particles.count && !frame->has_masses; i++) {
        Particle *particle = &frame->particles.items[i];
        particle->mass = tables->masses[model->elements[type_of(&model->types, particle->species)]];
    }
    frame->has_masses = true;
}

/* Charged atoms often have no pair style, and a placeholder for its lengths. So only pairs that act
 * count here. The cutoff is between centres, from which a hydrogen is a bond away. */
static void set_molecular_ranges(Model *model) {
    model->cutoff = 0;
    model->diameter = INFINITY;
    for (int a = 0; a < model->types.count; a++)
        for (int b = a; b < model->types.count; b++) {
            const Pair *pair = &model->pairs[a][b];
            int hydrogens =
                (int)((model->hydrogen_types >> a & 1) + (model->hydrogen_types >> b & 1));
            if (pair->epsilon == 0)
                continue;
            model->cutoff =
                fmax(model->cutoff, pair->cutoff + hydrogens * model->shape.bond_length);
            if (hydrogens == 0)
                model->diameter = fmin(model->diameter, model->pair_style->diameter(pair));
        }
    double centres = (double)(model->particles - 2 * model->rigid_molecules);
    if (model->diameter == INFINITY)
        model->diameter = fmax(portable_cube_root(model->box.volume / centres),
                               model->cutoff / LONGEST_MIXED_CUTOFF);
    model->cutoff = fmax(model->cutoff, SHORTEST_CUTOFF * model->diameter);
}

static bool plan_mesh(Model *model, const Comm *comm, const Frame *frame, Problem *problem) {
    const double *heights = model->box.heights;
    double widest = fmin(heights[0], fmin(heights[1], heights[2])) / THINNEST_BOX;
    double longest = model->precision == PRECISION_MIXED ? LONGEST_MIXED_CUTOFF : LONGEST_CUTOFF;
    return model_plan_mesh(model, comm, frame, fmin(longest * model->diameter, widest), problem);
}

/* Dilute charges want a longer cutoff than mixed precision allows, or else a vast mesh. */
static bool is_too_dilute_for_mixed(const Model *model) {
    const int *size = model->pme.size;
    return model->cutoff > 0.9 * LONGEST_MIXED_CUTOFF * model->diameter &&
           (double)size[0] * size[1] * size[2] > 100 * (double)model->particles + 1e5;
}

/* Where mixed precision cannot give the accuracy, or only slowly, `auto` takes double. */
static void set_mesh(Model *model, const Comm *comm, const Frame *frame) {
    Problem problem = {0};
    bool planned = plan_mesh(model, comm, frame, &problem);
    if (frame->parameters.precision == PRECISION_AUTO && model->precision == PRECISION_MIXED &&
        (!planned || is_too_dilute_for_mixed(model))) {
        set_molecular_ranges(model);
        model->precision = PRECISION_DOUBLE;
        problem = (Problem){0};
        plan_mesh(model, comm, frame, &problem);
    }
    fail_on_problem(comm, &problem, STATUS_BAD_INPUT);
}

static void choose_precision(Model *model, const Comm *comm) {
    double range = model->cutoff / model->diameter;
    if (range > LONGEST_CUTOFF)
        fail(comm, STATUS_BAD_INPUT,
             "the cutoff is %g sigma, over the limit of %g; give both in the same unit of length",
             range, LONGEST_CUTOFF);
    if (model->precision == PRECISION_AUTO)
        model->precision = range <= LONGEST_MIXED_CUTOFF ? PRECISION_MIXED : PRECISION_DOUBLE;
    if (model->precision == PRECISION_MIXED && range > LONGEST_MIXED_CUTOFF)
        fail(comm, STATUS_BAD_INPUT,
             "mixed precision is accurate up to a cutoff of %g sigma, and this one is %g; use "
             "--precision double",
             LONGEST_MIXED_CUTOFF, range);
}

static void check_box(const Model *model, const Comm *comm) {
    for (int k = 0; k < 3; k++) {
        double length = sqrt(length_squared(model->box.edges[k]));
        if (model->box.heights[k] < THINNEST_BOX * model->cutoff)
            fail(comm, STATUS_BAD_INPUT,
                 "the box is %g thick, under %g of the cutoff %g; replicate it or lower the cutoff",
                 model->box.heights[k], THINNEST_BOX, model->cutoff);
        if (length > LONGEST_EDGE * model->cutoff)
            fail(comm, STATUS_BAD_INPUT,
                 "a box edge of %g is over the limit of %.0f cutoffs; use a smaller box, in the "
                 "same unit as the cutoff",
                 length, LONGEST_EDGE);
    }
    double crowding = (double)model->particles * pow(model->diameter, 3) / model->box.volume;
    if (crowding > MOST_PER_CUBIC_DIAMETER)
        fail(comm, STATUS_BAD_INPUT,
             "there are %.3g particles in a cube of their diameter %g, over the limit of %g; lower "
             "the density, or give the box and the potential one unit of length",
             crowding, model->diameter, MOST_PER_CUBIC_DIAMETER);
}

static void set_thermostat(Model *model, const Comm *comm, Parameters *parameters) {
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
        fail(comm, STATUS_BAD_INPUT,
             "Nose-Hoover needs a --temperature above 0 and two particles or more; use "
             "--thermostat langevin");
    if (parameters->damping < 4 * model->dt)
        fail(comm, STATUS_BAD_INPUT,
             "Nose-Hoover is unstable with a --damping under 4 time steps; raise it to %g or more",
             4 * model->dt);
}

void model_set_short_range(Model *model, const Comm *comm, Frame *frame) {
    if (model->interaction == INTERACTION_EAM)
        set_eam(model, comm, frame);
    else
        set_pairs(model, comm, frame);
    model_set_molecules(model, comm, frame);
    if (model_needs_water_engine(model))
        set_molecular_ranges(model);
    choose_precision(model, comm);
    check_box(model, comm);
    if (model->coulomb)
        set_mesh(model, comm, frame);
    set_thermostat(model, comm, &frame->parameters);
    model_weigh(model, comm, &frame->particles);
    parameters_suggest(&frame->parameters, "max-energy-error", "0.1");
    model->max_energy_error = model->thermostat.method == THERMOSTAT_LANGEVIN
                                  ? INFINITY
                                  : frame->parameters.max_energy_error;
}
