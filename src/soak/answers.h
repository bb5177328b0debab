/* Whose answer is wrong. No MPI and no clock. */
#pragma once

#include "soak/attempt.h"
#include "soak/members.h"

typedef enum Standing { ANSWER_UNJUDGED, ANSWER_RIGHT, ANSWER_WRONG, ANSWER_DISPUTED } Standing;

typedef struct Ruling {
    Standing standing;
    bool compared; /* with a recorded hash or another rank's answer */
    int opponent;  /* a rank with another answer, the right one if that is known; or NO_RANK */
    int64_t step;  /* the first known to differ, without a look at the opponent's trace */
} Ruling;

/* Each array is by rank. An answer is wrong if it is not the recorded one, not what that rank gave
 * before, or not that of most devices. Where no answer has a majority, all are disputed. */
void answers_judge(const Member *members, const Attempt *attempts, int ranks,
                   const Workload *workload, Ruling *rulings);
