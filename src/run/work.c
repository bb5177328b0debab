#include "run/work.h"

#include "base/parallel.h"
#include "io/text/json_lookup.h"
#include "physics/digest.h"

#include <inttypes.h>

static void measure_spreads(const Comm *comm, const Frame *frame, Work *work) {
    const Particles *particles = &frame->particles;
    double share = 1 / (double)frame->total;
    double means[6] = {0};
    PARALLEL_FOR_WITH(particles->count, reduction(+ : means[:6]))
    for (int64_t i = 0; i < particles->count; i++)
        for (int k = 0; k < 3; k++) {
            means[k] += share * particles->items[i].position[k];
            means[3 + k] += share * particles->items[i].velocity[k];
        }
    comm_reduce_doubles(comm, REDUCE_SUM, means, 6);
    double radius = 0;
    double speed = 0;
    PARALLEL_FOR_WITH(particles->count, reduction(+ : radius, speed))
    for (int64_t i = 0; i < particles->count; i++) {
        radius += share * distance_between(particles->items[i].position, means);
        speed += share * distance_between(particles->items[i].velocity, means + 3);
    }
    work->radius = comm_reduce_double(comm, REDUCE_SUM, radius);
    work->speed = comm_reduce_double(comm, REDUCE_SUM, speed);
}

Work work_of(const Comm *comm, const Frame *frame) {
    Work work = {.potential = eam_digest(0, &frame->eam),
                 .density = frame->periodic ? (double)frame->total / frame->box.volume : NAN};
    for (int edge = 0; edge < 3 && frame->periodic; edge++)
        work.box = digest_doubles(work.box, frame->box.edges[edge], 3);
    uint64_t composition = 0;
    PARALLEL_FOR_WITH(frame->particles.count, reduction(+ : composition))
    for (int64_t i = 0; i < frame->particles.count; i++) {
        const Particle *particle = &frame->particles.items[i];
        uint64_t kind =
            digest_doubles(digest_word(0, (uint32_t)particle->species), &particle->mass, 1);
        composition += digest_doubles(kind, &particle->charge, particle->charge != 0);
    }
    work.composition = comm_sum_digests(comm, composition);
    measure_spreads(comm, frame, &work);
    return work;
}

void work_write(Json *json, const Work *work) {
    json_open(json, "work", '{');
    json_real(json, "density", work->density);
    json_digest(json, "box", work->box);
    json_digest(json, "potential", work->potential);
    json_digest(json, "composition", work->composition);
    json_real(json, "radius", work->radius);
    json_real(json, "speed", work->speed);
    json_close(json, '}');
}

static void match_digest(const char *theirs, const char *key, uint64_t ours, const char *what,
                         Problem *problem) {
    if (!json_is_digest(json_member(theirs, key), ours))
        problem_set(problem, "is of other work: it has %s", what);
}

static void match_number(const char *theirs, const char *key, double ours, double tolerance,
                         Problem *problem) {
    double was = json_number(theirs, key);
    if (fabs(was - ours) > tolerance * fmax(was, ours))
        problem_set(problem,
                    "is of other work: its particles start with a %s of %g, and this run's with %g",
                    key, was, ours);
}

bool work_matches(const char *theirs, const Work *ours, int64_t particles, Problem *problem) {
    double scatter = 0.05 + 2 / sqrt((double)particles);
    match_number(theirs, "density", ours->density, 1e-5, problem);
    match_digest(theirs, "box", ours->box, "another box", problem);
    match_digest(theirs, "potential", ours->potential, "another EAM potential", problem);
    match_digest(theirs, "composition", ours->composition, "other masses, species or charges",
                 problem);
    match_number(theirs, "radius", ours->radius, scatter, problem);
    match_number(theirs, "speed", ours->speed, scatter, problem);
    return !problem->found;
}
