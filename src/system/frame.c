#include "system/frame.h"

#include "base/failure.h"
#include "base/parallel.h"
#include "physics/digest.h"
#include "system/particles.h"

#include <inttypes.h>
#include <stdlib.h>

void frame_release(Frame *frame) {
    particles_release(&frame->particles);
    free(frame->eam.values);
    frame->eam = (EamTables){0};
}

double frame_time_of_step(const Frame *frame, int64_t step) {
    return frame->epoch.time + (double)(step - frame->epoch.step) * frame->parameters.dt;
}

#define AT(field) offsetof(RestartState, field)

/* The checksum depends on their order, so a new one goes last. */
const RestartField RESTART_FIELDS[] = {
    {"chain_positions", AT(chain.positions), CHAIN_LINKS},
    {"chain_velocities", AT(chain.velocities), CHAIN_LINKS},
    {"chain_kinetic", AT(chain.kinetic), 1},
    {"length_scale", AT(length_scale), 1},
    {"scaled_origin", AT(origin), 3},
    {"initial_energy", AT(energy), 1},
    {"energy_scale", AT(energy_scale), 1},
    {"initial_momentum", AT(momentum), 3},
    {"initial_angular_momentum", AT(angular_momentum), 3},
    {"chain_drift", AT(chain.drift), 3},
    {"guard_since", AT(guard_since), 1},
    {"guard_next", AT(guard_next), 1},
    {"safe_dt", AT(safe_dt), 1},
    {"noise_stream", AT(noise_stream), 1},
    {"beyond_table", AT(beyond_table), 1},
    {"recent_energy", AT(recent_energy), 1},
    {"expansion_work", AT(expansion_work), 1},
    {0},
};

const double *restart_values(const RestartState *restart, const RestartField *field) {
    const double *values = (const double *)((const char *)restart + field->offset);
    for (int k = 0; k < field->count; k++)
        if (values[k] != 0)
            return values;
    return NULL;
}

uint64_t eam_digest(uint64_t digest, const EamTables *tables) {
    if (tables->elements == 0)
        return digest;
    for (int element = 0; element < tables->elements; element++)
        digest = digest_doubles(digest_text(digest, tables->names[element]),
                                &tables->masses[element], 1);
    const double grid[] = {tables->density_points, tables->density_step, tables->distance_step,
                           tables->cutoff};
    return digest_doubles(digest_doubles(digest, grid, 4), tables->values,
                          (int)eam_value_count(tables));
}

uint64_t frame_state_hash(const Comm *comm, const Frame *frame) {
    return comm_sum_digests(comm, fields_digest(&frame->particles, HASHED));
}

static uint64_t digest_particles(const Comm *comm, const Frame *frame) {
    return comm_sum_digests(comm, fields_digest(&frame->particles, 0));
}

static uint64_t digest_system(uint64_t digest, const Frame *frame) {
    digest = digest_word(digest, (uint64_t)frame->total);
    digest = digest_word(digest, (uint64_t)frame->step);
    digest = digest_word(digest, frame->periodic);
    for (int edge = 0; edge < 3; edge++)
        digest = digest_doubles(digest, frame->box.edges[edge], 3);
    return eam_digest(digest, &frame->eam);
}

uint64_t frame_origin(const Comm *comm, const Frame *frame) {
    return digest_system(digest_particles(comm, frame), frame);
}

uint64_t frame_checksum(const Comm *comm, const Frame *frame) {
    return frame_checksum_of(frame, digest_particles(comm, frame));
}

uint64_t frame_checksum_of(const Frame *frame, uint64_t particles_digest) {
    const uint64_t words[] = {parameters_digest(&frame->parameters, STORED),
                              double_to_bits(frame->time),
                              (uint64_t)frame->numerics_version,
                              (uint64_t)frame->epoch.step,
                              double_to_bits(frame->epoch.time),
                              frame->origin};
    uint64_t digest = digest_system(particles_digest, frame);
    for (size_t k = 0; k < sizeof words / sizeof words[0]; k++)
        digest = digest_word(digest, words[k]);
    for (const RestartField *field = RESTART_FIELDS; field->name; field++)
        if (restart_values(&frame->restart, field))
            digest = digest_doubles(digest_text(digest, field->name),
                                    restart_values(&frame->restart, field), field->count);
    for (int unit = 0; unit < UNIT_COUNT; unit++)
        if (*frame->unit_names[unit])
            digest = digest_text(digest_word(digest, (uint64_t)unit), frame->unit_names[unit]);
    return digest;
}

/* Keeps every product of a particle's values finite. */
static const double LARGEST_VALUE = 1e90;
static const double LARGEST_CHARGE = 1e15;

/* Further out, wrapping would cost a position a third of its digits. */
static const double MOST_BOXES_AWAY = 1e6;

/* No run can take an image from either to the end of its 32 bits, or from the first to the second.
 */
static const int64_t FURTHEST_FIRST_IMAGE = 1000000000;
static const int64_t FURTHEST_IMAGE = 1 << 30;

static bool validate_vector(const double vector[3], const char *name, int64_t id,
                            Problem *problem) {
    for (int k = 0; k < 3; k++)
        if (!(fabs(vector[k]) < LARGEST_VALUE))
            return problem_set(problem,
                               "particle %" PRId64 " has %s (%g, %g, %g), which must be finite "
                               "(no NaN) and under %g; correct the input",
                               id, name, vector[0], vector[1], vector[2], LARGEST_VALUE);
    return true;
}

static bool validate_particle(const Frame *frame, const Particle *particle, Problem *problem) {
    int64_t id = particle->id;
    if (id == INT64_MAX)
        return problem_set(problem, "id %" PRId64 " is reserved; renumber the particles", id);
    if (!validate_vector(particle->position, "position", id, problem) ||
        !validate_vector(particle->velocity, "velocity", id, problem) ||
        !validate_vector(particle->force, "force", id, problem) ||
        !validate_vector(particle->initial_position, "initial_position", id, problem))
        return false;
    int64_t furthest = frame->checksummed ? FURTHEST_IMAGE : FURTHEST_FIRST_IMAGE;
    for (int k = 0; k < 3; k++)
        if (llabs(particle->image[k]) > furthest)
            return problem_set(problem,
                               "particle %" PRId64 " has an image of %" PRId32 ", past the limit "
                               "of %" PRId64 " box lengths; correct or remove the images",
                               id, particle->image[k], furthest);
    bool test_particle = !frame_is_molecular(frame) && particle->mass == 0;
    if (!test_particle && !(particle->mass > 1 / LARGEST_VALUE && particle->mass < LARGEST_VALUE))
        return problem_set(problem,
                           "particle %" PRId64 " has mass %g, which must be positive, from %g to "
                           "%g (or 0 under gravity); correct the input",
                           id, particle->mass, 1 / LARGEST_VALUE, LARGEST_VALUE);
    if (!(fabs(particle->charge) < LARGEST_CHARGE))
        return problem_set(problem,
                           "particle %" PRId64 " has charge %g, which must be finite (no NaN) and "
                           "under %g; correct the input",
                           id, particle->charge, LARGEST_CHARGE);
    double fractions[3];
    box_fractions(&frame->box, particle->position, fractions);
    if (frame->periodic && !(length_squared(fractions) < MOST_BOXES_AWAY * MOST_BOXES_AWAY))
        return problem_set(problem,
                           "particle %" PRId64 " lies over %g box lengths from the box; give "
                           "positions and edges in the same unit",
                           id, MOST_BOXES_AWAY);
    return true;
}

static void validate_history(const Frame *frame, Problem *problem) {
    if (frame->epoch.step < 0 || frame->step < frame->epoch.step ||
        !(fabs(frame->time) + fabs(frame->epoch.time) < LARGEST_VALUE))
        problem_set(problem, "no run can be at step %" PRId64 " and time %g; correct the input",
                    frame->step, frame->time);
    for (const RestartField *field = RESTART_FIELDS; field->name; field++) {
        const double *values = restart_values(&frame->restart, field);
        for (int k = 0; values && k < field->count; k++)
            if (isnan(values[k]))
                problem_set(problem, "the checkpoint's %s is NaN; use an earlier one", field->name);
    }
}

void frame_find_fields(const Comm *comm, Frame *frame) {
    int64_t found[FIELD_COUNT] = {0};
    PARALLEL_FOR_WITH(frame->particles.count, reduction(| : found[:FIELD_COUNT]))
    for (int64_t i = 0; i < frame->particles.count; i++) {
        found[FIELD_charge] |= double_to_bits(frame->particles.items[i].charge) != 0;
        found[FIELD_molecule] |= frame->particles.items[i].molecule != 0;
    }
    comm_reduce_integers(comm, REDUCE_MAX, found, FIELD_COUNT);
    frame->optional_fields = 0;
    for (int field = 0; field < FIELD_COUNT; field++)
        frame->optional_fields |= (uint32_t)found[field] << field;
}

static bool validate_row(const Frame *frame, int64_t i, Problem *problem) {
    const Particle *items = frame->particles.items;
    if (i > 0 && items[i].id == items[i - 1].id)
        return problem_set(problem,
                           "duplicate id %" PRId64 "; make the ids unique, or add --renumber to "
                           "number the rows",
                           items[i].id);
    return validate_particle(frame, &items[i], problem);
}

bool frame_validate(const Comm *comm, Frame *frame, Problem *problem) {
    frame_find_fields(comm, frame);
    validate_history(frame, problem);
    int64_t first_bad = INT64_MAX;
    Problem ignored = {0};
    PARALLEL_FOR_WITH(frame->particles.count, firstprivate(ignored) reduction(min : first_bad))
    for (int64_t i = 0; i < frame->particles.count; i++)
        if (i < first_bad && !validate_row(frame, i, &ignored))
            first_bad = i;
    if (first_bad < INT64_MAX)
        validate_row(frame, first_bad, problem);
    return comm_agree(comm, problem);
}

void frame_divide_momenta(Frame *frame) {
    for (int64_t i = 0; i < frame->particles.count && frame->has_momenta; i++)
        for (int k = 0; k < 3; k++)
            frame->particles.items[i].velocity[k] /= frame->particles.items[i].mass;
    frame->has_momenta = false;
}

void frame_begin(Frame *frame) {
    frame->step = 0;
    frame->epoch = (Epoch){0, frame->time};
    frame->restart = (RestartState){0};
    frame->checksummed = frame->valid = false;
    PARALLEL_FOR(frame->particles.count)
    for (int64_t i = 0; i < frame->particles.count; i++) {
        Particle *particle = &frame->particles.items[i];
        memset(particle->force, 0, sizeof particle->force);
        if (!frame->periodic)
            continue;
        double crossings[3];
        if (particle->molecule == 0 && box_wrap(&frame->box, particle->position, crossings))
            for (int k = 0; k < 3; k++)
                particle->image[k] = (int32_t)(particle->image[k] + (int64_t)crossings[k]);
        box_unwrap(&frame->box, particle->position, particle->image, particle->initial_position);
    }
}

void frame_require_valid(const Comm *comm, const char *path, const Frame *frame) {
    if (frame->checksummed && !frame->valid)
        fail(comm, STATUS_BAD_INPUT,
             "%s is not whole: its checksum does not hold, so it is damaged or was changed. Use an "
             "earlier checkpoint or, if you changed it on purpose, run it with --edited as a new "
             "start",
             path);
}
