#include "system/faults.h"

#include "physics/kepler.h"
#include "system/guards.h"
#include "system/particles.h"

#include <inttypes.h>
#include <stdio.h>

/* Rounds down to one digit. */
static double advisable(double value) {
    double unit = pow(10, floor(log10(value)));
    return value > 0 ? floor(value / unit * (1 + 1e-9)) * unit : 0;
}

typedef struct Encounter {
    const Model *model;
    Particle particle, partner;
} Encounter;

static double has_id(const Particle *particle, const void *id) {
    return particle->id == *(const int64_t *)id;
}

static double distance_from(const Encounter *encounter, const Particle *other) {
    return box_distance(&encounter->model->box, encounter->particle.position, other->position);
}

/* The nearest wins in MD, and the strongest tide in gravity. */
static double influence(const Particle *other, const void *context) {
    const Encounter *encounter = context;
    double weight = encounter->model->interaction == INTERACTION_GRAVITY ? other->mass : 1;
    bool bonded = other->molecule != 0 && other->molecule == encounter->particle.molecule;
    if (other->id == encounter->particle.id || bonded || weight == 0)
        return -1;
    return weight / pow(distance_from(encounter, other), 3);
}

/* Faulty particles stay where they were, so their partner can still be found. */
static Encounter find_encounter(Engine *engine, int64_t id) {
    Particles particles = engine_particles(engine, (Particles){0});
    Encounter encounter = {.model = engine->model,
                           .particle = particles_find_best(engine->comm, &particles, has_id, &id)};
    encounter.partner = particles_find_best(engine->comm, &particles, influence, &encounter);
    particles_release(&particles);
    return encounter;
}

NORETURN static void fail_on_overlap(Engine *engine, int64_t id, int64_t step, bool in_input) {
    Encounter encounter = find_encounter(engine, id);
    fail(engine->comm, in_input ? STATUS_BAD_INPUT : STATUS_FAILED,
         "step %" PRId64 ": particles %" PRId64 " and %" PRId64
         " coincide or overlap, at a distance of %.3g; move or remove one of them%s",
         step, id, encounter.partner.id, distance_from(&encounter, &encounter.partner),
         engine->model->interaction == INTERACTION_GRAVITY ? ", or give a --softening" : "");
}

static double md_advice(const Engine *engine, double share) {
    return advisable(fmin(engine->restart->safe_dt, share * engine->model->dt));
}

NORETURN static void fail_on_kick(Engine *engine, int64_t id, int64_t step) {
    fail(engine->comm, STATUS_FAILED,
         "step %" PRId64 ": the run blew up: the force on particle %" PRId64
         ", next to particle %" PRId64
         ", is too large for the time step; use --dt %g or less, or remove overlaps from the input",
         step, id, find_encounter(engine, id).partner.id, md_advice(engine, 0.1));
}

void fail_on_orbit(Engine *engine, int64_t id, int64_t step) {
    const Model *model = engine->model;
    Encounter encounter = find_encounter(engine, id);
    Orbit orbit = orbit_of(model, &encounter.particle, &encounter.partner);
    char remedy[MESSAGE_SIZE] = "";
    double distance = distance_from(&encounter, &encounter.partner);
    if (orbit.softening == 0 && orbit_pericentre(&orbit) < 1e-5 * distance) {
        orbit.softening = advisable(0.5 * distance);
        message_append(remedy, "they meet head-on, so give --softening %g and ", orbit.softening);
    }
    double rate2 =
        double_from_bits((uint64_t)engine->status.worst_tide) * tide_unit(&model->gravity);
    double dt = fmin(orbit_safe_dt(&orbit), SAFE_STEP_ANGLE / sqrt(rate2));
    fail(engine->comm, STATUS_FAILED,
         "step %" PRId64 ": the time step cannot follow the orbit of particle %" PRId64
         ", next to particle %" PRId64 "; %suse --dt %g or less%s, or raise --max-energy-error",
         step, id, encounter.partner.id, remedy, advisable(fmin(dt, 0.5 * model->dt)),
         *remedy ? "" : " or a larger --softening");
}

NORETURN static void fail_on_speed(const Engine *engine, int64_t id, int64_t step) {
    const Model *model = engine->model;
    if (model->cosmological)
        fail(engine->comm, engine->lagging ? STATUS_FAILED : STATUS_BAD_INPUT,
             "step %" PRId64 ": particle %" PRId64 " is over 10,000 times as fast as the expansion "
             "across the box; check the units of the velocities",
             step, id);
    if (model->interaction == INTERACTION_GRAVITY)
        fail(engine->comm, STATUS_FAILED,
             "step %" PRId64 ": particle %" PRId64
             " is over %.0e times further out than the others; check its velocity and --dt%s",
             step, id, advisable(model->gravity.farthest),
             model->precision == PRECISION_MIXED ? ", or use --precision double" : "");
    fail(engine->comm, STATUS_FAILED,
         "step %" PRId64 ": particle %" PRId64
         " crosses the whole box in one step; use --dt %g or less, or check its velocity",
         step, id, md_advice(engine, 0.1));
}

NORETURN static void fail_on_constraint(const Engine *engine, int64_t id, int64_t step) {
    fail(engine->comm, STATUS_FAILED,
         "step %" PRId64 ": the molecule of particle %" PRId64
         " turns too far in one time step for SETTLE to keep it rigid; use --dt %g or less, or "
         "remove overlaps from the input",
         step, id, md_advice(engine, 0.5));
}

NORETURN static void fail_beyond_table(const Engine *engine, int64_t id, int64_t step) {
    char remedy[MESSAGE_SIZE] = "";
    if (step > 0 && engine->model->dt > engine->restart->safe_dt)
        message_append(remedy, "use --dt %g or less if the run blew up, or ", md_advice(engine, 1));
    fail(
        engine->comm, STATUS_FAILED,
        "step %" PRId64 ": the density at particle %" PRId64
        " is beyond the potential's table; %sremove overlaps from the input, take a potential that "
        "reaches further, or accept a straight line from its end with --extrapolate",
        step, id, remedy);
}

static void note_extrapolation(const Engine *engine, int64_t id, int64_t step) {
    if (engine->restart->beyond_table == 0 && engine->comm->rank == 0)
        printf("warning: step %" PRId64 ": the density at particle %" PRId64
               " is beyond the potential's table; the embedding energy goes on in a straight line "
               "there\n",
               step, id);
    engine->restart->beyond_table = 1;
}

void fail_on_fault(Engine *engine, int64_t step) {
    const StepStatus *status = &engine->status;
    bool in_input = !engine->lagging;
    int fault = 0;
    while (fault < FAULT_COUNT && status->faulty[fault] == NO_FAULT)
        fault++;
    if (fault == FAULT_NONE)
        return;
    int64_t id = ~status->faulty[fault];
    if (fault == FAULT_BEYOND_TABLE && engine->model->extrapolate) {
        note_extrapolation(engine, id, step);
        return;
    }
    bool gravity = engine->model->interaction == INTERACTION_GRAVITY;
    if (fault == FAULT_BEYOND_TABLE)
        fail_beyond_table(engine, id, step);
    if (fault == FAULT_SPEED)
        fail_on_speed(engine, id, step);
    if (fault == FAULT_MESH)
        fail(engine->comm, in_input ? STATUS_BAD_INPUT : STATUS_FAILED,
             "step %" PRId64
             ": more like charges are near one point of the mesh than its sums hold; "
             "spread them out%s",
             step,
             engine->model->precision == PRECISION_MIXED ? ", or use --precision double" : "");
    if (fault == FAULT_CONSTRAINT)
        fail_on_constraint(engine, id, step);
    if (fault == FAULT_OVERLAP && (in_input || gravity))
        fail_on_overlap(engine, id, step, in_input);
    if (gravity)
        fail_on_orbit(engine, id, step);
    fail_on_kick(engine, id, step);
}

void fail_on_runaway_chain(const Engine *engine, double factor) {
    if (!(factor > 1e-3 && factor < 1e3))
        fail(engine->comm, STATUS_FAILED,
             "step %" PRId64 ": the Nose-Hoover chain blew up; use a larger --damping, or a "
             "--temperature nearer to the system's",
             engine->step);
}

/* The error goes as dt^2 until it runs away. The advice aims at a twentieth of the bound. */
void fail_on_energy_error(const Engine *engine, const Observables *seen, int64_t step) {
    const Model *model = engine->model;
    bool gravity = model->interaction == INTERACTION_GRAVITY;
    bool recent = !(fabs(seen->energy_drift) > model->max_energy_error);
    double share =
        sqrt(0.05 * model->max_energy_error / guard_error(engine->restart, model, seen, step));
    if (model->cosmological)
        fail(
            engine->comm, STATUS_FAILED,
            "step %" PRId64 ": at a = %.4g the Layzer-Irvine error is %.3g of K + |W|, past the "
            "bound of %g; use --dt %g or less or a larger --softening, or raise --max-energy-error",
            step, seen->scale_factor, fabs(seen->energy_drift), model->max_energy_error,
            advisable(fmin(share * model->dt, 0.01)));
    fail(engine->comm, STATUS_FAILED,
         "step %" PRId64
         ": the energy %s by %.3g of %s, %s the bound of %g; use --dt %g or less%s, "
         "or raise --max-energy-error",
         step, recent ? "has run away" : "is off",
         fabs(recent ? seen->recent_drift : seen->energy_drift),
         gravity ? "its initial K + |W|" : "the thermal energy", recent ? "too fast for" : "past",
         model->max_energy_error, gravity ? advisable(share * model->dt) : md_advice(engine, share),
         model->gravity.solver == SOLVER_TREE ? " or a smaller --theta" : "");
}
