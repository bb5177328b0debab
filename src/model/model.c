#include "model/model.h"

#include "base/failure.h"
#include "base/parallel.h"
#include "system/molecules.h"
#include "system/particles.h"
#include "system/thermal.h"

#include <stdio.h>

static void require_parameters(const Comm *comm, const Frame *frame) {
    const Parameters *parameters = &frame->parameters;
    bool known = parameters_have(parameters, "interaction");
    const struct {
        const char *name;
        bool needed;
    } required[] = {{"interaction", true},
                    {"cutoff", known || frame->periodic},
                    {"potential", known && frame->eam.elements == 0},
                    {"temperature", known},
                    {"dt", !parameters_have(parameters, "steps") || parameters->steps > 0},
                    {"hubble", known},
                    {"steps", !is_cosmological(parameters)}};
    char missing[MESSAGE_SIZE] = "";
    for (size_t k = 0; k < sizeof required / sizeof required[0]; k++) {
        const Parameter *row = parameter_find(required[k].name);
        if (required[k].needed && parameter_applies(parameters, row, false) &&
            !parameter_has(parameters, row))
            message_append(missing, " --%s %s", row->name, row->form);
    }
    EACH_PARAMETER(row) {
        if ((row->uses & COEFFICIENT) && known && parameter_applies(parameters, row, false) &&
            !parameter_has(parameters, row))
            message_append(missing, " --%s %s", row->name, row->form);
    }
    if (*frame->wanted)
        fail(comm, STATUS_BAD_INPUT, "parameters are missing; add%s%s", missing, frame->wanted);
    if (*missing)
        fail(comm, STATUS_BAD_INPUT,
             "parameters are missing; add%s, or the attributes of those names on /parameters/nbody",
             missing);
}

void model_find_types(Model *model, const Comm *comm, const Particles *particles,
                      const char *option) {
    AtomTypes *types = &model->types;
    types->count = 0;
    for (int64_t above = INT64_MIN;;) {
        int64_t next = INT64_MAX;
        int64_t count = 0;
        for (int64_t i = 0; i < particles->count; i++) {
            int64_t species = particles->items[i].species;
            count = species > above && species < next ? 0 : count;
            next = species > above && species < next ? species : next;
            count += species == next;
        }
        above = comm_reduce_integer(comm, REDUCE_MIN, next);
        if (above == INT64_MAX)
            return;
        if (types->count == MOST_TYPES)
            fail(comm, STATUS_BAD_INPUT,
                 "%s takes up to %d species, and the input has more; merge some", option,
                 MOST_TYPES);
        model->type_counts[types->count] =
            comm_reduce_integer(comm, REDUCE_SUM, next == above ? count : 0);
        types->species[types->count++] = (int32_t)above;
    }
}

void model_list_species(const Model *model, char *message) {
    for (int type = 0; type < model->types.count; type++)
        message_append(message, "%s%d", type ? ", " : "", model->types.species[type]);
}

void model_match_list(Model *model, const Comm *comm, const Particles *particles,
                      const char *option, const Numbers *list) {
    if (list->count > 1)
        model_find_types(model, comm, particles, option);
    if (list->count == model->types.count)
        return;
    char species[MESSAGE_SIZE] = "";
    model_list_species(model, species);
    fail(comm, STATUS_BAD_INPUT,
         "%s has %d values; give one, or one for each species of the input, in this order: %s",
         option, list->count, species);
}

static void mass_of(const Particle *particle, const void *context, double terms[]) {
    (void)context;
    terms[0] = particle->mass;
}

void model_weigh(Model *model, const Comm *comm, const Particles *particles) {
    double extremes[3] = {-INFINITY, -INFINITY, -INFINITY};
    PARALLEL_FOR_WITH(particles->count, reduction(max : extremes[:3]))
    for (int64_t i = 0; i < particles->count; i++) {
        double mass = particles->items[i].mass;
        extremes[0] = -mass > extremes[0] ? -mass : extremes[0];
        extremes[1] = mass > extremes[1] ? mass : extremes[1];
        extremes[2] = mass > 0 && -mass > extremes[2] ? -mass : extremes[2];
    }
    comm_reduce_doubles(comm, REDUCE_MAX, extremes, 3);
    particles_sum(comm, particles, mass_of, NULL, 1, &model->total_mass);
    model->common_mass = -extremes[0] == extremes[1] ? extremes[1] : 0;
    model->least_mass = -extremes[2];
}

/* The velocities of a generated input stand for its temperature, so they follow the masses. */
void model_impose_masses(const Comm *comm, Frame *frame, const Numbers *masses) {
    if (masses->count == 0)
        return;
    Model found = {.types.count = 1};
    model_match_list(&found, comm, &frame->particles, "--mass", masses);
    bool thermal = frame->generated && frame_is_molecular(frame);
    Heat heat = thermal ? heat_of(comm, &frame->particles) : (Heat){0};
    for (int64_t i = 0; i < frame->particles.count; i++) {
        Particle *particle = &frame->particles.items[i];
        double mass =
            masses->values[masses->count > 1 ? type_of(&found.types, particle->species) : 0];
        for (int k = 0; k < 3 && thermal; k++)
            particle->velocity[k] =
                (particle->velocity[k] - heat.drift[k]) * sqrt(particle->mass / mass);
        particle->mass = mass;
    }
    if (thermal)
        heat_impose(comm, &frame->particles, heat);
    frame->has_masses = true;
    frame_divide_momenta(frame);
}

/* A chain can only scale velocities, so it needs some. */
static void start_velocities(const Model *model, const Comm *comm, Frame *frame) {
    const Parameters *parameters = &frame->parameters;
    double temperature = parameters->initial_temperature;
    if (!parameters_have(parameters, "initial-temperature")) {
        if (model->thermostat.method != THERMOSTAT_NOSE_HOOVER || frame->restart.chain.kinetic != 0)
            return;
        temperature = model->thermostat.temperature;
        double wanted = degrees_of_freedom(model) * model->units.boltzmann * temperature;
        if (heat_of(comm, &frame->particles).mv2 * model->units.energy_per_mv2 > 1e-9 * wanted)
            return;
        if (comm->rank == 0)
            printf("note: the input has no heat for Nose-Hoover to scale, so its velocities are "
                   "drawn at %g\n",
                   temperature);
    }
    if (model->particles < 2 && temperature > 0)
        fail(comm, STATUS_BAD_INPUT, "one particle has no temperature; give it a velocity instead");
    (model->rigid_molecules > 0 ? heat_draw_rigid : heat_draw)(
        comm, model, &frame->particles, temperature,
        restart_noise_key(&frame->restart, (uint64_t)parameters->seed));
}

void model_create(Model *model, const Comm *comm, Frame *frame) {
    Parameters *parameters = &frame->parameters;
    bool cosmological = is_cosmological(parameters);
    if (cosmological)
        model_suggest_cosmology(frame);
    parameters_fill_defaults(parameters);
    if (cosmological && (parameters->interaction != INTERACTION_GRAVITY || !frame->periodic))
        fail(
            comm, STATUS_BAD_INPUT,
            "a cosmological run (--omega-matter %g) needs --interaction gravity and a periodic box",
            parameters->omega_matter);
    require_parameters(comm, frame);
    bool gravity = parameters->interaction == INTERACTION_GRAVITY;
    bool coulomb = model_wants_coulomb(comm, frame);
    bool molecules = frame_has_optional(frame, FIELD_molecule);
    if (molecules && !pair_style_of(parameters->interaction))
        fail(comm, STATUS_BAD_INPUT,
             "the input has molecules, which need a pair style; use --interaction lj");
    if (gravity && frame->periodic && !cosmological)
        fail(comm, STATUS_BAD_INPUT,
             "periodic gravity needs a cosmology; give --omega-matter, or add --boundary none to "
             "run the particles in open space");
    if (!gravity && !frame->periodic)
        fail(comm, STATUS_BAD_INPUT,
             "a short-range force needs a periodic box, and this one's boundary is none; set it to "
             "periodic and give its edges");
    *model = (Model){.interaction = parameters->interaction,
                     .precision = parameters->precision,
                     .units = units_of(gravity ? UNITS_REDUCED : parameters->units),
                     .dt = parameters->dt,
                     .particles = frame->total,
                     .types.count = 1,
                     .type_counts = {frame->total},
                     .box = frame->box,
                     .coulomb = coulomb,
                     .cosmological = cosmological};
    model_impose_masses(comm, frame, &parameters->mass);
    (cosmological ? model_set_cosmology
     : gravity    ? model_set_gravity
                  : model_set_short_range)(model, comm, frame);
    frame_divide_momenta(frame);
    if (!gravity)
        start_velocities(model, comm, frame);
    if (molecules) {
        model_constrain_velocities(comm, frame);
        particles_order_by_id(comm, &frame->particles);
    }
    parameters->precision = (int)model->precision;
}
