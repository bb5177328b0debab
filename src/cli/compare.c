#include "base/memory.h"
#include "cli/commands.h"
#include "io/input.h"
#include "model/model.h"
#include "system/values.h"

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

static Listing listing_over_ranks(const Comm *comm, const Listing *mine) {
    Listing *all = ALLOCATE(comm, Listing, comm->ranks);
    comm_gather_to_all(comm, mine, sizeof *mine, all);
    Listing first = {0};
    for (int rank = 0; rank < comm->ranks; rank++)
        for (int k = 0; k < all[rank].count; k++)
            list_gap(&first, all[rank].gaps[k]);
    free(all);
    return first;
}

static void note_extreme(Extreme *extreme, double size, int64_t id) {
    if (size > extreme->size)
        *extreme = (Extreme){size, id};
}

static Extreme extreme_over_ranks(const Comm *comm, Extreme mine) {
    double size = comm_reduce_double(comm, REDUCE_MAX, mine.size);
    return (Extreme){
        size, comm_reduce_integer(comm, REDUCE_MIN, mine.size == size ? mine.id : INT64_MAX)};
}

static bool same_bits(const double *a, const double *b, int count) {
    for (int k = 0; k < count; k++)
        if (double_to_bits(a[k]) != double_to_bits(b[k]))
            return false;
    return true;
}

static Differences find_differences(const Comm *comm, const Frame *a, const Frame *b,
                                    double tolerance) {
    Differences found = {.position = {-1, INT64_MAX}, .velocity = {-1, INT64_MAX}};
    for (int64_t i = 0; i < a->particles.count; i++) {
        const Particle *one = &a->particles.items[i];
        const Particle *other = &b->particles.items[i];
        int64_t id = one->id;
        if (same_bits(one->position, other->position, 3) &&
            same_bits(one->velocity, other->velocity, 3))
            continue;
        Gap gap = {id, distance_or_infinity(box_distance(&a->box, one->position, other->position)),
                   distance_or_infinity(distance_between(one->velocity, other->velocity))};
        found.inexact++;
        note_extreme(&found.position, gap.position, id);
        note_extreme(&found.velocity, gap.velocity, id);
        if (fmax(gap.position, gap.velocity) > tolerance) {
            found.states++;
            list_gap(&found.first, gap);
        }
    }
    return (Differences){
        comm_reduce_integer(comm, REDUCE_SUM, found.inexact),
        comm_reduce_integer(comm, REDUCE_SUM, found.states), listing_over_ranks(comm, &found.first),
        extreme_over_ranks(comm, found.position), extreme_over_ranks(comm, found.velocity)};
}

/* Both frames are in order of id and in the same shares, so equal sets pair up row by row.
 * Returns the lowest id that only one of them has, or INT64_MAX. */
static int64_t first_unpaired_id(const Comm *comm, const Particles *a, const Particles *b) {
    int64_t unpaired = INT64_MAX;
    for (int64_t i = 0; unpaired == INT64_MAX && (i < a->count || i < b->count); i++) {
        int64_t one = i < a->count ? a->items[i].id : INT64_MAX;
        int64_t other = i < b->count ? b->items[i].id : INT64_MAX;
        if (one != other)
            unpaired = one < other ? one : other;
    }
    return comm_reduce_integer(comm, REDUCE_MIN, unpaired);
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

/* A particle that has just crossed a face in one file has another image, and is no further away. */
static bool images_differ(const Frame *a, const Particle *one, const Particle *other,
                          double tolerance) {
    double from[3];
    double to[3];
    box_unwrap(&a->box, one->position, one->image, from);
    box_unwrap(&a->box, other->position, other->image, to);
    return memcmp(one->image, other->image, sizeof one->image) != 0 &&
           !(distance_between(from, to) <= tolerance);
}

/* All but positions and velocities. Forces and starts follow from those, so that a tolerance on
 * them says nothing of these. True if none differs. */
static bool columns_agree(const Comm *comm, const Frame *a, const Frame *b, double tolerance,
                          char *text) {
    static const char *const names[] = {"mass or species", "image", "force", "initial_position"};
    enum { COUNT = sizeof names / sizeof names[0] };
    bool derived = a->checksummed && b->checksummed && tolerance == NO_TOLERANCE;
    int64_t counts[COUNT] = {0};
    for (int64_t i = 0; i < a->particles.count; i++) {
        const Particle *one = &a->particles.items[i];
        const Particle *other = &b->particles.items[i];
        counts[0] += one->mass != other->mass || one->species != other->species;
        counts[1] += images_differ(a, one, other, tolerance);
        counts[2] += derived && !same_bits(one->force, other->force, 3);
        counts[3] += derived && !same_bits(one->initial_position, other->initial_position, 3);
    }
    comm_reduce_integers(comm, REDUCE_SUM, counts, COUNT);
    size_t length = strlen(text);
    for (int k = 0; k < COUNT; k++)
        if (counts[k] > 0)
            message_append(text, "  %s differs for %" PRId64 " particles\n", names[k], counts[k]);
    return strlen(text) == length;
}

/* What decides how the two would go on. How long they run and what they write is no part of it. */
static void describe_settings(const Frame *a, const Frame *b, char *text) {
    char values[2][FORMATTED_SIZE];
    if (a->step != b->step)
        message_append(text, "  step %" PRId64 " against %" PRId64 "\n", a->step, b->step);
    if (a->time != b->time)
        message_append(text, "  time %s against %s\n", format_real(a->time, values[0]),
                       format_real(b->time, values[1]));
    EACH_PARAMETER(row) {
        if ((row->uses & SHAPES_BITS) && parameter_is_stored(&a->parameters, row) &&
            parameter_is_stored(&b->parameters, row) &&
            strcmp(parameter_format(&a->parameters, row, values[0]),
                   parameter_format(&b->parameters, row, values[1])) != 0)
            message_append(text, "  --%s %.80s against %.80s\n", row->name, values[0], values[1]);
    }
    for (int unit = 0; unit < UNIT_COUNT; unit++) {
        const char *one = a->unit_names[unit];
        const char *other = b->unit_names[unit];
        if (*one && *other && strcmp(one, other) != 0)
            message_append(text, "  the unit '%s' against '%s'\n", one, other);
    }
    if (a->eam.elements > 0 && b->eam.elements > 0 &&
        eam_digest(0, &a->eam) != eam_digest(0, &b->eam))
        message_append(text, "  the potentials differ\n");
    const Chain *chains[] = {&a->restart.chain, &b->restart.chain};
    if (!same_bits(chains[0]->positions, chains[1]->positions, CHAIN_LINKS) ||
        !same_bits(chains[0]->velocities, chains[1]->velocities, CHAIN_LINKS))
        message_append(text, "  the thermostats' chains differ\n");
}

/* Appends every difference to `text`. True if none is beyond the tolerance. */
static bool frames_agree(const Comm *comm, const Frame *a, const Frame *b, double tolerance,
                         char *text) {
    if (a->total != b->total) {
        message_append(text, "  %" PRId64 " particles against %" PRId64 "\n", a->total, b->total);
        return false;
    }
    int64_t unpaired = first_unpaired_id(comm, &a->particles, &b->particles);
    if (unpaired != INT64_MAX) {
        message_append(text, "  id %" PRId64 " is in only one of them\n", unpaired);
        return false;
    }
    double box_gap = a->periodic == b->periodic ? 0 : INFINITY;
    for (int edge = 0; edge < 3; edge++)
        box_gap = fmax(box_gap, distance_between(a->box.edges[edge], b->box.edges[edge]));
    if (box_gap > 0)
        message_append(text, "  the boxes differ by %.3g\n", box_gap);
    Differences found = find_differences(comm, a, b, tolerance);
    bool columns = columns_agree(comm, a, b, tolerance, text);
    /* An input has no history, and leaves open what a run has settled. */
    if (a->checksummed == b->checksummed)
        describe_settings(a, b, text);
    bool settings = !*text || tolerance != NO_TOLERANCE;
    describe_states(&found, a->total, text);
    return box_gap <= fmax(0, tolerance) && columns && settings && found.states == 0;
}

ExitStatus command_compare(const Comm *comm, const Arguments *arguments) {
    const char *const *paths = arguments->operands;
    const Parameters *options = &arguments->options;
    double tolerance = parameters_have(options, "tolerance") ? options->tolerance : NO_TOLERANCE;
    Frame frames[2];
    uint64_t hashes[2];
    for (int k = 0; k < 2; k++) {
        Problem problem = {0};
        input_inspect(comm, paths[k], options, &frames[k], &problem);
        fail_on_problem(comm, &problem, STATUS_BAD_INPUT);
        model_impose_masses(comm, &frames[k], &options->mass);
        hashes[k] = frame_state_hash(comm, &frames[k]);
    }
    char differences[MESSAGE_SIZE] = "";
    bool agree = frames_agree(comm, &frames[0], &frames[1], tolerance, differences);
    for (int k = 0; k < 2; k++) {
        if (agree && frames[k].checksummed && !frames[k].valid && tolerance == NO_TOLERANCE) {
            message_append(differences, "  %s does not match its own checksum\n", paths[k]);
            agree = false;
        }
        if (comm->rank == 0)
            printf("%016" PRIx64 "  step %" PRId64 "  %s%s\n", hashes[k], frames[k].step, paths[k],
                   frames[k].checksummed && !frames[k].valid ? "  (not whole)" : "");
        frame_release(&frames[k]);
    }
    const char *agreement = *differences ? "equal within the tolerance:" : "identical";
    if (comm->rank == 0)
        printf("%s\n%s", agree ? agreement : "different:", differences);
    return agree ? STATUS_FINISHED : STATUS_DIFFERENT;
}
