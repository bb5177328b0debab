#include "soak/speeds.h"

#include "base/memory.h"
#include "base/order.h"

/* Long enough to take in a disturbance that comes and goes. */
static const double SECONDS_PER_TIMING = 0.2;

/* A suspect's score reaches this, plus a share of all its timings: chance has more tries in a long
 * soak. */
static const float LEAST_SCORE = 6, LEAST_SHARE = 0.1F, COST_OF_KEEPING_UP = 2;
enum { LEAST_SLOW_TIMINGS = 3 };

/* A core may lose half its speed for good reasons: the end of turbo, or a busy twin thread. */
static const double LEAST_CORE_SLOWDOWN_OVER_TIME = 0.6;

/* Sound links differ much more than sound devices do. */
static const double LEAST_LINK_SLOWDOWN = 0.75;

/* Within a host, some pairs have NVLink or a common cache and some have not. All reach these. */
static const double SOUND_GPU_BYTES_PER_SECOND = 4e9, SOUND_CORE_BYTES_PER_SECOND = 1e9;

static void tally_add(Tally *tally, double seconds, double expected, double max_slowdown) {
    float weight = (float)fmax(1, expected);
    if (tally->score == 0)
        tally->began = tally->total;
    tally->total += weight;
    if (seconds * (1 - max_slowdown) <= expected) {
        tally->score = fmaxf(0, tally->score - COST_OF_KEEPING_UP * weight);
        return;
    }
    tally->score += weight;
    tally->slow++;
    tally->ratios += (float)(seconds / expected);
    if (tally->score > tally->peak) {
        tally->peak = tally->score;
        tally->onset = tally->began;
    }
}

bool tally_is_slow(const Tally *tally) {
    return tally->slow >= LEAST_SLOW_TIMINGS &&
           tally->peak >= LEAST_SCORE + LEAST_SHARE * (tally->total - tally->peak);
}

bool tally_has_slowed(const Tally *tally) {
    return tally->onset >= LEAST_SCORE;
}

Speeds speeds_create(const Comm *comm, const Member *members, double max_slowdown) {
    int64_t ranks = comm->ranks;
    return (Speeds){members,
                    comm->ranks,
                    max_slowdown,
                    ALLOCATE(comm, RankSpeed, ranks),
                    ALLOCATE(comm, Tally, ranks * pairing_count(comm->ranks)),
                    .scratch = ALLOCATE(comm, double, ranks *PAIRINGS_PER_ROUND)};
}

void speeds_release(Speeds *speeds) {
    free(speeds->by_rank);
    free(speeds->by_link);
    free(speeds->scratch);
}

/* Ranks that share a GPU take turns, so their times say nothing of it. */
static bool is_timed_with(const Member *member, int peer) {
    return member->peer == peer && member->sharers == 1;
}

static void add_peers(Speeds *speeds, const Attempt *attempts, int first) {
    int count = 0;
    for (int rank = first; rank < speeds->ranks; rank++)
        if (is_timed_with(&speeds->members[rank], first))
            speeds->scratch[count++] = attempts[rank].most;
    sort_doubles(speeds->scratch, count);
    for (int rank = first; rank < speeds->ranks && count > 1; rank++) {
        if (!is_timed_with(&speeds->members[rank], first))
            continue;
        /* To a slow rank, this is the median of the others. */
        speeds->by_rank[rank].among_peers.expected += speeds->scratch[(count - 2) / 2];
        speeds->by_rank[rank].among_peers.seconds += attempts[rank].least;
    }
}

static void end_timing(Pace *pace, double max_slowdown) {
    if (pace->expected > 0)
        tally_add(&pace->tally, pace->seconds, pace->expected, max_slowdown);
    pace->seconds = pace->expected = 0;
}

void speeds_add_attempts(Speeds *speeds, const Attempt *attempts, int index) {
    double longest = 0;
    for (int rank = 0; rank < speeds->ranks; rank++) {
        RankSpeed *speed = &speeds->by_rank[rank];
        longest = fmax(longest, attempts[rank].seconds);
        if (speeds->members[rank].peer == rank)
            add_peers(speeds, attempts, rank);
        if (speed->first_seconds[index] > 0) {
            speed->over_time.expected += speed->first_seconds[index];
            speed->over_time.seconds += attempts[rank].least;
        } else if (speeds->members[rank].sharers == 1) {
            speed->first_seconds[index] = (float)attempts[rank].most;
        }
    }
    speeds->pending += longest;
    if (speeds->pending < SECONDS_PER_TIMING)
        return;
    speeds->pending = 0;
    double least_over_time = *speeds->members->uuid ? 0 : LEAST_CORE_SLOWDOWN_OVER_TIME;
    for (int rank = 0; rank < speeds->ranks; rank++) {
        end_timing(&speeds->by_rank[rank].among_peers, speeds->max_slowdown);
        end_timing(&speeds->by_rank[rank].over_time, fmax(speeds->max_slowdown, least_over_time));
    }
}

/* Of the sender's visit `k`; negative if that is not a link of this class. An end that merely
 * waited for the other to get a core has the longer time, so the shorter one counts. */
static double link_seconds(const Speeds *speeds, const Visits *visits, int sender, int k,
                           bool in_host) {
    const Visit *visit = &visits[sender].items[k];
    int receiver = pairing_partner(speeds->ranks, visit->pairing, sender);
    if (receiver == NO_RANK ||
        in_host != (strcmp(speeds->members[sender].host, speeds->members[receiver].host) == 0))
        return -1;
    return fmaxf(visit->posting, fminf(visit->sending, visits[receiver].items[k].receiving));
}

static void add_links(Speeds *speeds, const Visits *visits, bool in_host) {
    int count = 0;
    for (int sender = 0; sender < speeds->ranks; sender++)
        for (int k = 0; k < visits->count; k++) {
            speeds->scratch[count] = link_seconds(speeds, visits, sender, k, in_host);
            count += speeds->scratch[count] >= 0;
        }
    if (count == 0)
        return;
    sort_doubles(speeds->scratch, count);
    /* Not the median, since one bad host of three has two thirds of the links. */
    double expected = speeds->scratch[(count - 1) / 4];
    double max_slowdown = fmax(speeds->max_slowdown, LEAST_LINK_SLOWDOWN);
    bool on_gpu = *speeds->members->uuid;
    double sound = (double)links_timed_bytes(on_gpu) /
                   (on_gpu ? SOUND_GPU_BYTES_PER_SECOND : SOUND_CORE_BYTES_PER_SECOND);
    for (int sender = 0; sender < speeds->ranks; sender++)
        for (int k = 0; k < visits->count; k++) {
            double seconds = link_seconds(speeds, visits, sender, k, in_host);
            int64_t link =
                (int64_t)sender * pairing_count(speeds->ranks) + visits->items[k].pairing;
            if (seconds >= 0)
                tally_add(&speeds->by_link[link], in_host && seconds < sound ? 0 : seconds,
                          expected, max_slowdown);
        }
}

void speeds_add_visits(Speeds *speeds, const Visits *visits, double now) {
    /* Fast rounds would otherwise outnumber slow ones, and a moment's disturbance fill many. */
    double *due = &speeds->next_timing[visits->items->pairing];
    if (now < *due)
        return;
    *due = now + SECONDS_PER_TIMING;
    add_links(speeds, visits, true);
    add_links(speeds, visits, false);
}
