#include "run/model.h"

#include "comm/failure.h"
#include "domain/totals.h"
#include "init/thermal.h"

#include <stdio.h>

static void require_parameters(const Job *job, const Frame *frame) {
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
                    {"steps", true}};
    char missing[MESSAGE_SIZE] = "";
    for (size_t k = 0; k < sizeof required / sizeof required[0]; k++) {
        const Parameter *row = parameter_find(required[k].name);
        if (required[k].needed && parameter_applies(parameters, row, false) &&
            !parameter_has(parameters, row))
            message_append(missing, " --%s %s", row->name, row->form);
    }
    if (*frame->wanted)
        fail(job, STATUS_BAD_INPUT, "parameters are missing; add%s%s", missing, frame->wanted);
    if (*missing)
        fail(job, STATUS_BAD_INPUT,
             "parameters are missing; add%s, or the attributes of those names on /parameters/nbody",
             missing);
}

void model_find_kinds(Model *model, const Job *job, const Particles *particles,
                      const char *option) {
    Kinds *kinds = &model->kinds;
    kinds->count = 0;
    for (int64_t above = INT64_MIN;;) {
        int64_t next = INT64_MAX;
        int64_t count = 0;
        for (int64_t i = 0; i < particles->count; i++) {
            int64_t species = particles->items[i].label.species;
            count = species > above && species < next ? 0 : count;
            next = species > above && species < next ? species : next;
            count += species == next;
        }
        above = job_reduce_integer(job, REDUCE_MIN, next);
        if (above == INT64_MAX)
            return;
        if (kinds->count == MOST_KINDS)
            fail(job, STATUS_BAD_INPUT,
                 "%s takes up to %d species, and the input has more; merge some", option,
                 MOST_KINDS);
        model->kind_counts[kinds->count] =
            job_reduce_integer(job, REDUCE_SUM, next == above ? count : 0);
        kinds->species[kinds->count++] = (int32_t)above;
    }
}

void model_list_species(const Model *model, char *message) {
    for (int kind = 0; kind < model->kinds.count; kind++)
        message_append(message, "%s%d", kind ? ", " : "", model->kinds.species[kind]);
}

void model_match_list(Model *model, const Job *job, const Particles *particles, const char *option,
                      const Numbers *list) {
    if (list->count > 1)
        model_find_kinds(model, job, particles, option);
    if (list->count == model->kinds.count)
        return;
    char species[MESSAGE_SIZE] = "";
    model_list_species(model, species);
    fail(job, STATUS_BAD_INPUT,
         "%s has %d values; give one, or one for each species of the input, in this order: %s",
         option, list->count, species);
}

void model_weigh(Model *model, const Job *job, const Particles *particles) {
    double extremes[3] = {-INFINITY, -INFINITY, -INFINITY};
    ExactSum total = {0};
    for (int64_t i = 0; i < particles->count; i++) {
        double mass = particles->items[i].mass;
        extremes[0] = -mass > extremes[0] ? -mass : extremes[0];
        extremes[1] = mass > extremes[1] ? mass : extremes[1];
        extremes[2] = mass > 0 && -mass > extremes[2] ? -mass : extremes[2];
        exact_sum_add(&total, mass);
    }
    job_reduce_doubles(job, REDUCE_MAX, extremes, 3);
    exact_sums_reduce(job, &total, 1);
    model->common_mass = -extremes[0] == extremes[1] ? extremes[1] : 0;
    model->least_mass = -extremes[2];
    model->total_mass = exact_sum_value(&total);
}

/* The velocities of a generated input stand for its temperature, so they follow the masses. */
void model_impose_masses(const Job *job, Frame *frame, const Numbers *masses) {
    if (masses->count == 0)
        return;
    Model found = {.kinds.count = 1};
    model_match_list(&found, job, &frame->particles, "--mass", masses);
    bool thermal = frame->generated && frame->periodic;
    Heat heat = thermal ? heat_of(job, &frame->particles) : (Heat){0};
    for (int64_t i = 0; i < frame->particles.count; i++) {
        Particle *particle = &frame->particles.items[i];
        double mass =
            masses->values[masses->count > 1 ? kind_of(&found.kinds, particle->label.species) : 0];
        for (int k = 0; k < 3 && thermal; k++)
            particle->motion.velocity[k] =
                (particle->motion.velocity[k] - heat.drift[k]) * sqrt(particle->mass / mass);
        particle->mass = mass;
    }
    if (thermal)
        heat_impose(job, &frame->particles, heat);
    frame->has_masses = true;
    frame_divide_momenta(frame);
}

/* A chain can only scale velocities, so it needs some. */
static void start_velocities(const Model *model, const Job *job, Frame *frame) {
    const Parameters *parameters = &frame->parameters;
    double temperature = parameters->initial_temperature;
    if (!parameters_have(parameters, "initial-temperature")) {
        if (model->thermostat.kind != THERMOSTAT_NOSE_HOOVER || frame->carried.chain.kinetic != 0)
            return;
        temperature = model->thermostat.temperature;
        double wanted = degrees_of_freedom(model) * model->units.boltzmann * temperature;
        if (heat_of(job, &frame->particles).mv2 * model->units.energy_per_mv2 > 1e-9 * wanted)
            return;
        if (job->rank == 0)
            printf("note: the input has no heat for Nose-Hoover to scale, so its velocities are "
                   "drawn at %g\n",
                   temperature);
    }
    if (model->particles < 2 && temperature > 0)
        fail(job, STATUS_BAD_INPUT, "one particle has no temperature; give it a velocity instead");
    heat_draw(job, model, &frame->particles, temperature,
              carried_noise_key(&frame->carried, (uint64_t)parameters->seed));
}

void model_create(Model *model, const Job *job, Frame *frame) {
    Parameters *parameters = &frame->parameters;
    parameters_fill_defaults(parameters);
    require_parameters(job, frame);
    bool gravity = parameters->interaction == INTERACTION_GRAVITY;
    if (gravity && frame->periodic)
        fail(job, STATUS_BAD_INPUT,
             "periodic gravity is not supported; add --boundary none to run the particles in open "
             "space");
    if (!gravity && !frame->periodic)
        fail(job, STATUS_BAD_INPUT,
             "a short-range force needs a periodic box, and this one's boundary is none; set it to "
             "periodic and give its edges");
    *model = (Model){.interaction = parameters->interaction,
                     .precision = parameters->precision,
                     .units = units_of(gravity ? UNITS_REDUCED : parameters->units),
                     .dt = parameters->dt,
                     .particles = frame->total,
                     .kinds.count = 1,
                     .kind_counts = {frame->total},
                     .box = frame->box};
    model_impose_masses(job, frame, &parameters->mass);
    (gravity ? model_set_gravity : model_set_short_range)(model, job, frame);
    frame_divide_momenta(frame);
    if (!gravity)
        start_velocities(model, job, frame);
    parameters->precision = (int)model->precision;
}
