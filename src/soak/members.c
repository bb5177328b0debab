#include "soak/members.h"

#include "base/host.h"
#include "base/memory.h"

#include <stdio.h>

/* Of an atom of the melt. Beside a GPU, the host holds only a copy for each end of a run. */
static const double HOST_BYTES_BESIDE_GPU = 300, CPU_BYTES = 1500;

/* The rest is for NCCL's buffers, and for lists that grow. */
static const double MEMORY_SHARE = 0.8;

static void find_likes(Member *mine, const Member *members, int ranks) {
    for (int rank = ranks - 1; rank >= 0; rank--) {
        const Member *other = &members[rank];
        mine->sharers += *mine->uuid && strcmp(other->uuid, mine->uuid) == 0;
        if (strcmp(other->model, mine->model) != 0)
            continue;
        mine->kind = rank;
        if (other->threads == mine->threads)
            mine->peer = rank;
    }
    mine->sharers += !*mine->uuid;
}

Member *members_gather(Redundant *redundant, const Machine *machine) {
    const Comm *comm = redundant->comm;
    Member mine = {.threads = machine->threads};
    memcpy(mine.host, comm->host, NAME_SIZE);
    memcpy(mine.model, machine->gpu ? machine->card.name : machine->cpu_name, NAME_SIZE);
    if (machine->gpu) {
        gpu_uuid_text(&machine->card, mine.uuid);
        mine.gpu_bytes = machine->card.memory_bytes;
    }
    /* Each rank works out its own relations, since doing so for all would take quadratic time. */
    Member *members = ALLOCATE(comm, Member, comm->ranks);
    redundant_gather(redundant, &mine, sizeof mine, members);
    find_likes(&mine, members, comm->ranks);
    mine.most_particles = MEMORY_SHARE * host_available_bytes() / comm->node_ranks /
                          (machine->gpu ? HOST_BYTES_BESIDE_GPU : CPU_BYTES);
    mine.gpu_room = MEMORY_SHARE * machine_gpu_free_bytes(machine) / mine.sharers;
    redundant_gather(redundant, &mine, sizeof mine, members);
    return members;
}
