#include "soak/suspects.h"

#include "base/memory.h"

#include <stdlib.h>

void sighting_add(Sighting *sighting, Sighting now) {
    now.count = sighting->count;
    if (sighting->count == 0)
        *sighting = now;
    sighting->count++;
}

void bad_links_add(BadLinks *links, BadLink link) {
    for (BadLink *known = links->items; known < links->items + links->count; known++) {
        bool same = known->rank == link.rank && known->partner == link.partner;
        if (!same && (known->rank != link.partner || known->partner != link.rank))
            continue;
        known->directions |= same ? link.directions : BOTH_WAYS ^ link.directions;
        known->weight = fmax(known->weight, link.weight);
        known->seen.count++;
        return;
    }
    link.seen.count = 1;
    if (links->count < MOST_BAD_LINKS)
        links->items[links->count++] = link;
}

void evidence_create(Evidence *evidence, const Comm *comm, const Member *members,
                     double max_slowdown) {
    evidence->failed_rank = NO_RANK;
    evidence->by_rank = ALLOCATE(comm, RankFaults, comm->ranks);
    evidence->scratch = ALLOCATE(comm, int, comm->ranks);
    evidence->speeds = speeds_create(comm, members, max_slowdown);
}

void evidence_release(Evidence *evidence) {
    speeds_release(&evidence->speeds);
    free(evidence->by_rank);
    free(evidence->scratch);
}

static bool is_likelier(const Suspect *a, const Suspect *b) {
    return a->symptom != b->symptom ? a->symptom < b->symptom : a->weight > b->weight;
}

static void insert(Suspects *suspects, Suspect suspect) {
    if (suspects->count == MOST_SUSPECTS &&
        !is_likelier(&suspect, &suspects->items[MOST_SUSPECTS - 1]))
        return;
    suspects->count += suspects->count < MOST_SUSPECTS;
    int at = suspects->count - 1;
    for (; at > 0 && is_likelier(&suspect, &suspects->items[at - 1]); at--)
        suspects->items[at] = suspects->items[at - 1];
    suspects->items[at] = suspect;
}

static double mean_ratio(const Tally *tally) {
    return (double)tally->ratios / tally->slow;
}

static void examine_rank(const Evidence *evidence, int rank, Suspects *suspects) {
    const RankFaults *faults = &evidence->by_rank[rank];
    const Tally *among_peers = &evidence->speeds.by_rank[rank].among_peers.tally;
    const Tally *over_time = &evidence->speeds.by_rank[rank].over_time.tally;
    if (faults->wrong.count > 0)
        insert(suspects, (Suspect){WRONG_BITS, rank, NO_RANK, .weight = faults->wrong.count,
                                   .seen = faults->wrong});
    else if (faults->disputed.count > 0)
        insert(suspects, (Suspect){DISPUTED_BITS, rank, faults->opponent,
                                   .weight = faults->disputed.count, .seen = faults->disputed});
    if (rank == evidence->failed_rank)
        insert(suspects, (Suspect){FAILURE, rank, NO_RANK, .seen = evidence->failure});
    if (tally_is_slow(among_peers))
        insert(suspects,
               (Suspect){SLOWER_THAN_PEERS, rank, NO_RANK, .weight = mean_ratio(among_peers),
                         .slowed = tally_has_slowed(among_peers) || tally_is_slow(over_time),
                         .seen = evidence->timed});
    else if (tally_is_slow(over_time))
        insert(suspects,
               (Suspect){SLOWER_THAN_BEFORE, rank, NO_RANK, .weight = mean_ratio(over_time),
                         .slowed = true, .seen = evidence->timed});
}

/* The rank with the most bad links, if it has several; a suspect needs only one. Else NO_RANK. */
static int find_hub(const Evidence *evidence, const BadLinks *links, const Suspects *suspects) {
    int *degrees = evidence->scratch;
    memset(degrees, 0, (size_t)evidence->speeds.ranks * sizeof *degrees);
    for (int k = 0; k < links->count; k++) {
        degrees[links->items[k].rank]++;
        degrees[links->items[k].partner]++;
    }
    for (const Suspect *known = suspects->items; known < suspects->items + suspects->count; known++)
        degrees[known->rank] += degrees[known->rank] == 1 && known->partner == NO_RANK;
    int hub = 0;
    for (int rank = 0; rank < evidence->speeds.ranks; rank++)
        hub = degrees[rank] > degrees[hub] ? rank : hub;
    return degrees[hub] > 1 ? hub : NO_RANK;
}

/* Takes the hub's links out of the list. */
static Suspect blame_hub(BadLinks *links, int hub, Symptom symptom) {
    Suspect suspect = {symptom, hub, NO_RANK, .seen.seconds = INFINITY};
    int times = 0;
    int kept = 0;
    for (const BadLink *link = links->items; link < links->items + links->count; link++) {
        if (link->rank != hub && link->partner != hub) {
            links->items[kept++] = *link;
            continue;
        }
        suspect.partners += link->rank != link->partner;
        suspect.weight = fmax(suspect.weight, link->weight);
        times += link->seen.count;
        if (link->seen.seconds < suspect.seen.seconds)
            suspect.seen = link->seen;
    }
    links->count = kept;
    suspect.seen.count = times;
    return suspect;
}

/* A rank that is at fault has trouble with all its partners, and they only with it. */
static void explain_links(const Evidence *evidence, BadLinks *links, Symptom of_rank,
                          Symptom of_link, Suspects *suspects) {
    for (int hub = 0; (hub = find_hub(evidence, links, suspects)) != NO_RANK;) {
        Suspect suspect = blame_hub(links, hub, of_rank);
        if (of_rank == DAMAGED_MESSAGES)
            suspect.weight = suspect.seen.count;
        insert(suspects, suspect);
    }
    for (const BadLink *link = links->items; link < links->items + links->count; link++)
        insert(suspects, (Suspect){of_link, link->rank, link->partner, link->directions, 1,
                                   of_link == DAMAGING_LINK ? link->seen.count : link->weight,
                                   .seen = link->seen});
}

static void list_slow_links(const Evidence *evidence, BadLinks *links) {
    const Speeds *speeds = &evidence->speeds;
    const Tally *tally = speeds->by_link;
    int pairings = pairing_count(speeds->ranks);
    links->count = 0;
    for (int rank = 0; rank < speeds->ranks; rank++)
        for (int pairing = 0; pairing < pairings; pairing++, tally++)
            if (tally_is_slow(tally))
                bad_links_add(links, (BadLink){rank, pairing_partner(speeds->ranks, pairing, rank),
                                               TO_PARTNER, mean_ratio(tally), evidence->sent});
}

void suspects_find(const Evidence *evidence, Suspects *suspects) {
    suspects->count = 0;
    if (evidence->speeds.ranks == 0)
        return;
    for (int rank = 0; rank < evidence->speeds.ranks; rank++)
        examine_rank(evidence, rank, suspects);
    BadLinks links = evidence->damaged;
    explain_links(evidence, &links, DAMAGED_MESSAGES, DAMAGING_LINK, suspects);
    list_slow_links(evidence, &links);
    explain_links(evidence, &links, SLOW_MESSAGES, SLOW_LINK, suspects);
}
