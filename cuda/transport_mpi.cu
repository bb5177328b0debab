/* MPI between GPUs. A CUDA-aware one takes device pointers. With any other, messages go through
 * pinned host memory, unless both ranks are on one card. */
#include "same_card.cuh"

namespace {

struct GpuMpi : Transport {
    Gpu *gpu;
    Transport *mpi;
    Exchange exchange;
    SameCard *same_card;
    Pattern by_host; /* the rest of the exchange */
    void *outgoing, *incoming;
    size_t outgoing_room, incoming_room;
};

/* The two sides of a Peer. */
struct Side {
    using Member = int64_t Peer::*;
    Member offset, count;
};
constexpr Side SENT = {&Peer::send_offset, &Peer::send_count};
constexpr Side RECEIVED = {&Peer::receive_offset, &Peer::receive_count};

size_t bytes_spanned(const Exchange &exchange, Side side) {
    int64_t end = 0;
    for (int p = 0; p < exchange.pattern->peer_count; p++)
        end = std::max(end, exchange.pattern->peers[p].*side.offset +
                                exchange.pattern->peers[p].*side.count);
    return size_t(end) * exchange.item_size;
}

/* One copy for each run of messages that touch or overlap. What lies between them stays as it is.
 */
void copy_messages(Gpu *gpu, const Exchange &exchange, Side side, void *to, const void *from) {
    const Pattern *pattern = exchange.pattern;
    for (int p = 0; p < pattern->peer_count;) {
        int64_t first = pattern->peers[p].*side.offset;
        int64_t end = first;
        for (; p < pattern->peer_count && pattern->peers[p].*side.offset <= end; p++)
            end = std::max(end, pattern->peers[p].*side.offset + pattern->peers[p].*side.count);
        size_t start = size_t(first) * exchange.item_size;
        if (end > first)
            CUDA_CHECK(gpu, cudaMemcpyAsync(static_cast<char *>(to) + start,
                                            static_cast<const char *>(from) + start,
                                            size_t(end - first) * exchange.item_size,
                                            cudaMemcpyDefault, gpu->stream));
    }
}

void start_by_host(Transport *transport, const Exchange *exchange) {
    GpuMpi *self = static_cast<GpuMpi *>(transport);
    Gpu *gpu = self->gpu;
    same_card_send(self->same_card, *exchange, &self->by_host);
    self->exchange = *exchange;
    self->exchange.pattern = &self->by_host;
    gpu_reserve_pinned(gpu, &self->outgoing, &self->outgoing_room,
                       bytes_spanned(self->exchange, SENT));
    gpu_reserve_pinned(gpu, &self->incoming, &self->incoming_room,
                       bytes_spanned(self->exchange, RECEIVED));
    copy_messages(gpu, self->exchange, SENT, self->outgoing, exchange->send);
}

void finish_by_host(Transport *transport) {
    Traced traced("mpi exchange");
    GpuMpi *self = static_cast<GpuMpi *>(transport);
    const Exchange &exchange = self->exchange;
    gpu_wait(self->gpu);
    const Exchange on_host = {exchange.pattern, self->outgoing, self->incoming, exchange.item_size};
    self->mpi->start(self->mpi, &on_host);
    same_card_receive(self->same_card, exchange.receive, exchange.item_size);
    self->mpi->finish(self->mpi);
    copy_messages(self->gpu, exchange, RECEIVED, exchange.receive, self->incoming);
}

/* MPI knows nothing of streams, so it starts only once the work that hides it has been launched. */
void start_directly(Transport *transport, const Exchange *exchange) {
    static_cast<GpuMpi *>(transport)->exchange = *exchange;
}

void finish_directly(Transport *transport) {
    Traced traced("mpi exchange");
    GpuMpi *self = static_cast<GpuMpi *>(transport);
    gpu_wait(self->gpu);
    transport_exchange(self->mpi, &self->exchange);
}

/* Always by the host: Open MPI's nonblocking collectives take no device pointers. */
void collect(Transport *transport, Collective kind, const void *send, void *receive, int words) {
    GpuMpi *self = static_cast<GpuMpi *>(transport);
    Gpu *gpu = self->gpu;
    const size_t share = size_t(words) * sizeof(int64_t);
    const size_t all = share * gpu->comm->ranks;
    const bool gathers = kind == GATHER_SHARES;
    gpu_reserve_pinned(gpu, &self->outgoing, &self->outgoing_room, gathers ? 0 : all);
    gpu_reserve_pinned(gpu, &self->incoming, &self->incoming_room, gathers ? all : share);
    void *mine =
        gathers ? static_cast<char *>(self->incoming) + share * gpu->comm->rank : self->outgoing;
    CUDA_CHECK(gpu,
               cudaMemcpyAsync(mine, send, gathers ? share : all, cudaMemcpyDefault, gpu->stream));
    gpu_wait(gpu);
    self->mpi->collect(self->mpi, kind, mine, self->incoming, words);
    CUDA_CHECK(gpu, cudaMemcpyAsync(receive, self->incoming, gathers ? all : share,
                                    cudaMemcpyDefault, gpu->stream));
}

void close(Transport *transport) {
    GpuMpi *self = static_cast<GpuMpi *>(transport);
    gpu_wait(self->gpu);
    if (self->same_card)
        same_card_close(self->same_card);
    CUDA_CHECK(self->gpu, cudaFreeHost(self->outgoing));
    CUDA_CHECK(self->gpu, cudaFreeHost(self->incoming));
    free(self->by_host.peers);
    self->mpi->destroy(self->mpi);
    free(self);
}

} // namespace

Transport *gpu_transport_create_mpi(Device *device, const GpuInfo *card, bool cuda_aware) {
    Gpu *gpu = static_cast<Gpu *>(device);
    GpuMpi *self = ALLOCATE(gpu->comm, GpuMpi, 1);
    *static_cast<Transport *>(self) = {cuda_aware ? start_directly : start_by_host,
                                       cuda_aware ? finish_directly : finish_by_host, collect,
                                       close};
    self->gpu = gpu;
    self->mpi = transport_create_mpi(gpu->comm);
    if (!cuda_aware) {
        self->same_card = same_card_open(gpu, card);
        self->by_host.peers = ALLOCATE(gpu->comm, Peer, gpu->comm->ranks);
    }
    return self;
}
