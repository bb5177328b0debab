#include "soak/answers.h"

/* The ranks whose answers should be the same as the first one's. */
typedef struct Comparison {
    const Member *members;
    const Attempt *attempts;
    int first, ranks;
    bool by_kind;
    uint64_t recorded;
} Comparison;

static bool belongs(const Comparison *comparison, int rank) {
    return sizes_are_equal(comparison->attempts[rank].size,
                           comparison->attempts[comparison->first].size) &&
           (!comparison->by_kind ||
            comparison->members[rank].kind == comparison->members[comparison->first].kind);
}

static bool is_known_wrong(const Comparison *comparison, int rank) {
    const Attempt *attempt = &comparison->attempts[rank];
    return attempt->changed_at != NO_STEP ||
           (comparison->recorded && attempt->hash != comparison->recorded);
}

/* A GPU has one vote, however many ranks share it. */
static double votes(const Comparison *comparison, int rank) {
    bool votes = belongs(comparison, rank) && !is_known_wrong(comparison, rank);
    return votes ? 1.0 / comparison->members[rank].sharers : 0;
}

static bool agree(const Comparison *comparison, int a, int b) {
    return comparison->attempts[a].answer == comparison->attempts[b].answer;
}

/* A rank of the majority, if there is one, by the method of Boyer and Moore. */
static int find_favourite(const Comparison *comparison) {
    int favourite = NO_RANK;
    double lead = 0;
    for (int rank = comparison->first; rank < comparison->ranks; rank++) {
        double weight = votes(comparison, rank);
        lead += favourite != NO_RANK && agree(comparison, rank, favourite) ? weight : -weight;
        if (lead < 0) {
            favourite = rank;
            lead = -lead;
        }
    }
    return favourite;
}

static void judge(const Comparison *comparison, Ruling *rulings) {
    int favourite = find_favourite(comparison);
    int dissenter = NO_RANK;
    int size = 0;
    double lead = 0;
    for (int rank = comparison->first; rank < comparison->ranks; rank++) {
        double weight = votes(comparison, rank);
        size += belongs(comparison, rank);
        if (weight > 0 && !agree(comparison, rank, favourite))
            dissenter = rank;
        lead += dissenter == rank ? -weight : weight;
    }
    for (int rank = comparison->first; rank < comparison->ranks; rank++) {
        if (!belongs(comparison, rank))
            continue;
        const Attempt *attempt = &comparison->attempts[rank];
        bool differs = favourite != NO_RANK && !agree(comparison, rank, favourite);
        Ruling *ruling = &rulings[rank];
        *ruling =
            (Ruling){differs ? ANSWER_WRONG : ANSWER_RIGHT, comparison->recorded || size > 1,
                     differs ? favourite : NO_RANK,
                     attempt->changed_at == NO_STEP ? attempt->size.steps : attempt->changed_at};
        if (is_known_wrong(comparison, rank)) {
            ruling->standing = ANSWER_WRONG;
        } else if (lead < 1e-6) {
            ruling->standing = ANSWER_DISPUTED;
            ruling->opponent = differs ? favourite : dissenter;
        }
    }
}

void answers_judge(const Member *members, const Attempt *attempts, int ranks,
                   const Workload *workload, Ruling *rulings) {
    bool on_gpu = *members->uuid;
    memset(rulings, 0, (size_t)ranks * sizeof *rulings);
    for (int first = 0; first < ranks; first++) {
        if (rulings[first].standing != ANSWER_UNJUDGED)
            continue;
        Workload sized = {workload->which, workload->precision, attempts[first].size};
        judge(&(Comparison){members, attempts, first, ranks,
                            workload_is_approximate(&sized, on_gpu),
                            workload_recorded_hash(&sized, on_gpu)},
              rulings);
    }
}
