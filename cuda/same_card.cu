#include "same_card.cuh"

/* A rank has two outboxes for each on its card, and uses them in turn. By the time that one comes
 * round again, its reader has announced a message of its own, and so is done with it. */
struct SameCard {
    Gpu *gpu;
    size_t outbox_bytes;
    struct Sharer {
        char *outboxes; /* null for a rank on another card */
        int place;      /* among the ranks on the card */
        unsigned turns;
    } * ranks;
    Peer *peers; /* of the present exchange */
    int *peer_ranks;
    int peer_count;
    int64_t *notices; /* by rank; their values say nothing */
};

namespace {

/* Of the card's memory, for all its ranks. That holds a mesh's messages, and longer ones go by the
 * host. */
constexpr double OUTBOX_SHARE = 1.0 / 64;

struct Offer {
    GpuInfo card;
    int node;
    cudaIpcMemHandle_t outboxes;
};

char *outbox(const SameCard *self, int writer, int reader, unsigned turn) {
    return self->ranks[writer].outboxes +
           (2 * self->ranks[reader].place + turn % 2) * self->outbox_bytes;
}

/* Some containers and drivers have no IPC, and there the host serves. */
bool map_outboxes(SameCard *self, Offer *offers, int sharers) {
    Gpu *gpu = self->gpu;
    const Comm *comm = gpu->comm;
    Offer mine = offers[comm->rank];
    bool works = true;
    if (sharers > 1) {
        self->ranks[comm->rank].outboxes =
            static_cast<char *>(gpu->allocate(gpu, 2 * sharers * self->outbox_bytes));
        works =
            cudaIpcGetMemHandle(&mine.outboxes, self->ranks[comm->rank].outboxes) == cudaSuccess;
    }
    comm_gather_to_all(comm, &mine, sizeof mine, offers);
    for (int rank = 0; rank < comm->ranks && works; rank++)
        if (rank != comm->rank && self->ranks[rank].place >= 0)
            works = cudaIpcOpenMemHandle(reinterpret_cast<void **>(&self->ranks[rank].outboxes),
                                         offers[rank].outboxes,
                                         cudaIpcMemLazyEnablePeerAccess) == cudaSuccess;
    (void)cudaGetLastError();
    return comm_reduce_integer(comm, REDUCE_MIN, works);
}

} // namespace

SameCard *same_card_open(Gpu *gpu, const GpuInfo *card) {
    const Comm *comm = gpu->comm;
    SameCard *self = ALLOCATE(comm, SameCard, 1);
    *self = {gpu,
             0,
             ALLOCATE(comm, SameCard::Sharer, comm->ranks),
             ALLOCATE(comm, Peer, comm->ranks),
             ALLOCATE(comm, int, comm->ranks),
             0,
             ALLOCATE(comm, int64_t, 2 * comm->ranks)};
    Offer *offers = ALLOCATE(comm, Offer, comm->ranks);
    const Offer mine = {*card, comm->node, {}};
    comm_gather_to_all(comm, &mine, sizeof mine, offers);
    int sharers = 0;
    for (int rank = 0; rank < comm->ranks; rank++)
        self->ranks[rank].place = rank == comm->rank || (offers[rank].node == comm->node &&
                                                         gpus_are_same(&offers[rank].card, card))
                                      ? sharers++
                                      : -1;
    self->outbox_bytes =
        size_t(OUTBOX_SHARE * card->memory_bytes) / (2 * sharers * sharers) / 256 * 256;
    if (!map_outboxes(self, offers, sharers))
        self->outbox_bytes = 0;
    free(offers);
    return self;
}

void same_card_close(SameCard *self) {
    Gpu *gpu = self->gpu;
    const Comm *comm = gpu->comm;
    for (int rank = 0; rank < comm->ranks; rank++)
        if (rank != comm->rank && self->ranks[rank].outboxes)
            CUDA_CHECK(gpu, cudaIpcCloseMemHandle(self->ranks[rank].outboxes));
    comm_barrier(comm);
    CUDA_CHECK(gpu, cudaFree(self->ranks[comm->rank].outboxes));
    for (void *array : std::initializer_list<void *>{self->ranks, self->peers, self->peer_ranks,
                                                     self->notices, self})
        free(array);
}

void same_card_send(SameCard *self, const Exchange &exchange, Pattern *rest) {
    Gpu *gpu = self->gpu;
    const size_t size = exchange.item_size;
    self->peer_count = rest->peer_count = 0;
    for (int p = 0; p < exchange.pattern->peer_count; p++) {
        const Peer &peer = exchange.pattern->peers[p];
        if (!self->ranks[peer.rank].outboxes ||
            std::max(peer.send_count, peer.receive_count) * size >= self->outbox_bytes ||
            peer.send_count + peer.receive_count == 0) {
            rest->peers[rest->peer_count++] = peer;
            continue;
        }
        self->peer_ranks[self->peer_count] = peer.rank;
        self->peers[self->peer_count++] = peer;
        gpu->copy(gpu, outbox(self, gpu->comm->rank, peer.rank, ++self->ranks[peer.rank].turns),
                  static_cast<const char *>(exchange.send) + peer.send_offset * size,
                  peer.send_count * size);
    }
}

void same_card_receive(SameCard *self, void *receive, size_t item_size) {
    Gpu *gpu = self->gpu;
    const Comm *comm = gpu->comm;
    comm_swap_counts_among(comm, self->peer_ranks, self->peer_count, self->notices,
                           self->notices + comm->ranks);
    for (const Peer *peer = self->peers; peer < self->peers + self->peer_count; peer++)
        gpu->copy(gpu, static_cast<char *>(receive) + peer->receive_offset * item_size,
                  outbox(self, peer->rank, comm->rank, self->ranks[peer->rank].turns),
                  peer->receive_count * item_size);
}
