#include "base/memory.h"
#include "cli/commands.h"
#include "io/input.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

/* The worst case of one kind of difference. */
typedef struct Extreme {
    double size;
    int64_t id;
} Extreme;

enum { MOST_LISTED = 8 };

typedef struct Gap {
    int64_t id;
    double position, velocity;
} Gap;

/* The first particles that differ, in order of id. */
typedef struct Listing {
    int count;
    Gap gaps[MOST_LISTED];
} Listing;

typedef struct Differences {
    int64_t inexact; /* particles whose position or velocity differs in any bit */
    int64_t states;  /* and by more than the tolerance */
    int64_t kinds;   /* whose mass or species differs */
    Listing first;
    Extreme position, velocity;
} Differences;

/* Makes even a zero of the other sign a difference. */
static const double NO_TOLERANCE = -1;

static double distance_or_infinity(double distance) {
    return isnan(distance) ? INFINITY : distance;
}

static void list_gap(Listing *listing, Gap gap) {
    if (listing->count < MOST_LISTED)
        listing->gaps[listing->count++] = gap;
}

static Listing listing_over_ranks(const Job *job, const Listing *mine) {
    Listing *all = ALLOCATE(job, Listing, job->ranks);
    job_gather_to_all(job, mine, sizeof *mine, all);
    Listing first = {0};
    for (int rank = 0; rank < job->ranks; rank++)
        for (int k = 0; k < all[rank].count; k++)
            list_gap(&first, all[rank].gaps[k]);
    free(all);
    return first;
}

static void note_extreme(Extreme *extreme, double size, int64_t id) {
    if (size > extreme->size)
        *extreme = (Extreme){size, id};
}

static Extreme extreme_over_ranks(const Job *job, Extreme mine) {
    double size = job_reduce_double(job, REDUCE_MAX, mine.size);
    return (Extreme){size,
                     job_reduce_integer(job, REDUCE_MIN, mine.size == size ? mine.id : INT64_MAX)};
}

static bool same_bits(const double *a, const double *b, int count) {
    for (int k = 0; k < count; k++)
        if (double_to_bits(a[k]) != double_to_bits(b[k]))
            return false;
    return true;
}

static Differences find_differences(const Job *job, const Frame *a, const Frame *b,
                                    double tolerance) {
    Differences found = {.position = {-1, INT64_MAX}, .velocity = {-1, INT64_MAX}};
    for (int64_t i = 0; i < a->particles.count; i++) {
        const Particle *one = &a->particles.items[i];
        const Particle *other = &b->particles.items[i];
        const Motion *from = &one->motion;
        const Motion *to = &other->motion;
        int64_t id = one->label.id;
        found.kinds += one->mass != other->mass || one->label.species != other->label.species;
        if (same_bits(from->position, to->position, 3) &&
            same_bits(from->velocity, to->velocity, 3))
            continue;
        Gap gap = {id, distance_or_infinity(box_distance(&a->box, from->position, to->position)),
                   distance_or_infinity(distance_between(from->velocity, to->velocity))};
        found.inexact++;
        note_extreme(&found.position, gap.position, id);
        note_extreme(&found.velocity, gap.velocity, id);
        if (fmax(gap.position, gap.velocity) > tolerance) {
            found.states++;
            list_gap(&found.first, gap);
        }
    }
    return (Differences){job_reduce_integer(job, REDUCE_SUM, found.inexact),
                         job_reduce_integer(job, REDUCE_SUM, found.states),
                         job_reduce_integer(job, REDUCE_SUM, found.kinds),
                         listing_over_ranks(job, &found.first),
                         extreme_over_ranks(job, found.position),
                         extreme_over_ranks(job, found.velocity)};
}

/* Both frames are in order of id and in the same shares, so equal sets pair up row by row.
 * Returns the lowest id that only one of them has, or INT64_MAX. */
static int64_t first_unpaired_id(const Job *job, const Particles *a, const Particles *b) {
    int64_t unpaired = INT64_MAX;
    for (int64_t i = 0; unpaired == INT64_MAX && (i < a->count || i < b->count); i++) {
        int64_t one = i < a->count ? a->items[i].label.id : INT64_MAX;
        int64_t other = i < b->count ? b->items[i].label.id : INT64_MAX;
        if (one != other)
            unpaired = one < other ? one : other;
    }
    return job_reduce_integer(job, REDUCE_MIN, unpaired);
}

static void describe_states(const Differences *found, int64_t total, char *text) {
    const Listing *first = &found->first;
    if (found->states > 0)
        message_append(text,
                       "  %" PRId64 " of %" PRId64 " particles differ, from id %" PRId64 " on\n",
                       found->states, total, first->gaps[0].id);
    if (found->inexact > 0)
        message_append(text,
                       "  positions by up to %.3g, at id %" PRId64 "\n"
                       "  velocities by up to %.3g, at id %" PRId64 "\n",
                       found->position.size, found->position.id, found->velocity.size,
                       found->velocity.id);
    for (int k = 0; k < first->count; k++)
        message_append(text, "  id %" PRId64 ": position by %.3g, velocity by %.3g\n",
                       first->gaps[k].id, first->gaps[k].position, first->gaps[k].velocity);
    if (found->states > first->count)
        message_append(text, "  and %" PRId64 " more\n", found->states - first->count);
}

/* Appends every difference to `text`. True if none is beyond the tolerance. */
static bool frames_agree(const Job *job, const Frame *a, const Frame *b, double tolerance,
                         char *text) {
    if (a->total != b->total) {
        message_append(text, "  %" PRId64 " particles against %" PRId64 "\n", a->total, b->total);
        return false;
    }
    int64_t unpaired = first_unpaired_id(job, &a->particles, &b->particles);
    if (unpaired != INT64_MAX) {
        message_append(text, "  id %" PRId64 " is in only one of them\n", unpaired);
        return false;
    }
    double box_gap = a->periodic == b->periodic ? 0 : INFINITY;
    for (int edge = 0; edge < 3; edge++)
        box_gap = fmax(box_gap, distance_between(a->box.edges[edge], b->box.edges[edge]));
    if (box_gap > 0)
        message_append(text, "  the boxes differ by %.3g\n", box_gap);
    Differences found = find_differences(job, a, b, tolerance);
    if (found.kinds > 0)
        message_append(text, "  mass or species differs for %" PRId64 " particles\n", found.kinds);
    describe_states(&found, a->total, text);
    return box_gap <= fmax(0, tolerance) && found.kinds == 0 && found.states == 0;
}

ExitStatus command_compare(const Job *job, const Arguments *arguments) {
    const char *const *paths = arguments->operands;
    const Parameters *options = &arguments->options;
    double tolerance = parameters_have(options, "tolerance") ? options->tolerance : NO_TOLERANCE;
    Frame frames[2];
    uint64_t hashes[2];
    for (int k = 0; k < 2; k++) {
        Problem problem = {0};
        input_inspect(job, paths[k], &(Parameters){0}, &frames[k], &problem);
        fail_on_problem(job, &problem, STATUS_BAD_INPUT);
        hashes[k] = frame_state_hash(job, &frames[k]);
    }
    char differences[MESSAGE_SIZE] = "";
    bool agree = frames_agree(job, &frames[0], &frames[1], tolerance, differences);
    for (int k = 0; k < 2; k++) {
        if (job->rank == 0)
            printf("%016" PRIx64 "  step %" PRId64 "  %s%s\n", hashes[k], frames[k].step, paths[k],
                   frames[k].sealed && !frames[k].whole ? "  (not whole)" : "");
        frame_release(&frames[k]);
    }
    const char *agreement = *differences ? "equal within the tolerance:" : "identical";
    if (job->rank == 0)
        printf("%s\n%s", agree ? agreement : "different:", differences);
    return agree ? STATUS_FINISHED : STATUS_DIFFERENT;
}
