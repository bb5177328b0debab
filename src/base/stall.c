#include "base/stall.h"

#include "base/timers.h"

static bool is_overdue(const Heartbeat *heartbeat, double timeout) {
    return heartbeat->still > timeout + heartbeat->allowed;
}

static int blame(const Watched *watched, int rank, const char *symptom, double seconds,
                 const char *remedy, char *message) {
    const Heartbeat *heartbeat = &watched[rank].heartbeat;
    message_append(message,
                   "rank %d on %s stalled in phase %s: %s for %.1f s; check %s, or raise "
                   "--stall-timeout",
                   rank, heartbeat->host, phase_name((Phase)heartbeat->phase), symptom, seconds,
                   remedy);
    return rank;
}

/* Ranks in NCCL also wait for their GPUs, but go on to wait in MPI while one GPU hangs. */
static int find_deadlock(const Watched *watched, int ranks, double timeout, char *message) {
    int longest = 0;
    int on_gpu = NO_RANK;
    for (int rank = 0; rank < ranks; rank++) {
        const Heartbeat *heartbeat = &watched[rank].heartbeat;
        /* A silent rank is judged as such, a moment later. */
        if (!is_overdue(heartbeat, timeout) || watched[rank].silent > timeout / 2)
            return NO_RANK;
        if (heartbeat->still > watched[longest].heartbeat.still)
            longest = rank;
        if (heartbeat->activity == ACTIVITY_AWAITING_GPU &&
            (on_gpu == NO_RANK || heartbeat->still > watched[on_gpu].heartbeat.still))
            on_gpu = rank;
    }
    if (on_gpu != NO_RANK)
        return blame(watched, on_gpu, "its GPU has not finished", watched[on_gpu].heartbeat.still,
                     "that GPU with nvidia-smi, and the links to it", message);
    return blame(watched, longest, "all ranks wait for a message, and this one has",
                 watched[longest].heartbeat.still, "the network", message);
}

int find_stall(const Watched *watched, int ranks, double timeout, char *message) {
    for (int rank = 0; rank < ranks; rank++) {
        const Heartbeat *heartbeat = &watched[rank].heartbeat;
        if (watched[rank].silent > timeout)
            return blame(watched, rank, "it has not answered", watched[rank].silent,
                         "that node and its network", message);
        if (heartbeat->activity != ACTIVITY_WORKING || !is_overdue(heartbeat, timeout))
            continue;
        if (heartbeat->computes)
            return blame(watched, rank, "it has computed without end", heartbeat->still,
                         "that node", message);
        return blame(watched, rank, "it has been blocked", heartbeat->still,
                     "the file system and where the output goes", message);
    }
    return find_deadlock(watched, ranks, timeout, message);
}
