/* MPI through pinned host memory: for ranks that share a GPU, and builds without NCCL. */
#include "device.cuh"

namespace {

struct HostTransport : Transport {
    Gpu *gpu;
    Transport *mpi;
    Exchange exchange;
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

void start(Transport *transport, const Exchange *exchange) {
    HostTransport *self = static_cast<HostTransport *>(transport);
    Gpu *gpu = self->gpu;
    self->exchange = *exchange;
    gpu_reserve_pinned(gpu, &self->outgoing, &self->outgoing_room, bytes_spanned(*exchange, SENT));
    gpu_reserve_pinned(gpu, &self->incoming, &self->incoming_room,
                       bytes_spanned(*exchange, RECEIVED));
    copy_messages(gpu, *exchange, SENT, self->outgoing, exchange->send);
}

void finish(Transport *transport) {
    Traced traced("mpi exchange");
    HostTransport *self = static_cast<HostTransport *>(transport);
    const Exchange &exchange = self->exchange;
    gpu_wait(self->gpu);
    Exchange on_host = {exchange.pattern, self->outgoing, self->incoming, exchange.item_size};
    transport_exchange(self->mpi, &on_host);
    copy_messages(self->gpu, exchange, RECEIVED, exchange.receive, self->incoming);
}

void close(Transport *transport) {
    HostTransport *self = static_cast<HostTransport *>(transport);
    gpu_wait(self->gpu);
    CUDA_CHECK(self->gpu, cudaFreeHost(self->outgoing));
    CUDA_CHECK(self->gpu, cudaFreeHost(self->incoming));
    self->mpi->destroy(self->mpi);
    free(self);
}

} // namespace

Transport *gpu_transport_create_host(Device *device) {
    Gpu *gpu = static_cast<Gpu *>(device);
    HostTransport *self = ALLOCATE(gpu->comm, HostTransport, 1);
    *static_cast<Transport *>(self) = {start, finish, close};
    self->gpu = gpu;
    self->mpi = transport_create_mpi(gpu->comm);
    return self;
}
