/* Grouped NCCL sends and receives, queued on the GPU's stream with no wait on the host. */
#include "device.cuh"

extern "C" {
#include "base/watchdog.h"
}

#include <limits.h>
#include <nccl.h>
#include <stdlib.h>

namespace {

struct Nccl : Transport {
    Gpu *gpu;
    ncclComm_t communicator;
    bool groups_by_distance;
};

void nccl_check(const Nccl *self, ncclResult_t result, const char *call) {
    if (result != ncclSuccess)
        fail(self->gpu->comm, STATUS_FAILED,
             "%.*s failed: %s (%s); NCCL_DEBUG=WARN shows more, and --transport mpi avoids NCCL",
             int(strcspn(call, "(")), call, ncclGetErrorString(result),
             ncclGetLastError(self->communicator));
}
#define NCCL_CHECK(self, call) nccl_check(self, call, #call)

/* For calls that may wait for other ranks, as the first exchange with each does. */
#define NCCL_AWAIT(self, call)                                                                     \
    AWAITING((self)->gpu->comm, ACTIVITY_AWAITING_RANKS, nccl_check(self, call, #call))

void check_health(void *transport) {
    Nccl *self = static_cast<Nccl *>(transport);
    ncclResult_t state = ncclSuccess;
    NCCL_CHECK(self, ncclCommGetAsyncError(self->communicator, &state));
    nccl_check(self, state, "an NCCL exchange");
}

/* Before 2.28.7, NCCL can hang across nodes when ranks part a group into different batches of 8
 * operations. Both ends of a message agree on its wave, and a wave has at most 8. */
int wave_of(const Nccl *self, int peer) {
    const Comm *comm = self->gpu->comm;
    int distance = abs(peer - comm->rank);
    return self->groups_by_distance ? std::min(distance, comm->ranks - distance) / 2 : 0;
}

/* Returns the next wave that has a peer, or INT_MAX. */
int start_wave(Nccl *self, const Exchange *exchange, int wave) {
    size_t size = exchange->item_size;
    const char *send = static_cast<const char *>(exchange->send);
    char *receive = static_cast<char *>(exchange->receive);
    int next = INT_MAX;
    NCCL_CHECK(self, ncclGroupStart());
    for (int p = 0; p < exchange->pattern->peer_count; p++) {
        const Peer &peer = exchange->pattern->peers[p];
        int own = wave_of(self, peer.rank);
        next = own > wave ? std::min(next, own) : next;
        if (own == wave && peer.send_count > 0)
            NCCL_CHECK(self, ncclSend(send + peer.send_offset * size, peer.send_count * size,
                                      ncclChar, peer.rank, self->communicator, self->gpu->stream));
        if (own == wave && peer.receive_count > 0)
            NCCL_CHECK(self,
                       ncclRecv(receive + peer.receive_offset * size, peer.receive_count * size,
                                ncclChar, peer.rank, self->communicator, self->gpu->stream));
    }
    NCCL_AWAIT(self, ncclGroupEnd());
    return next;
}

void start(Transport *transport, const Exchange *exchange) {
    Traced traced("nccl exchange");
    for (int wave = 0; wave != INT_MAX;)
        wave = start_wave(static_cast<Nccl *>(transport), exchange, wave);
}

/* The stream's order already puts later work behind the exchange. */
void finish(Transport *) {}

void collect(Transport *transport, Collective kind, const void *send, void *receive, int words) {
    Nccl *self = static_cast<Nccl *>(transport);
    if (kind == GATHER_SHARES)
        NCCL_AWAIT(self, ncclAllGather(send, receive, words, ncclInt64, self->communicator,
                                       self->gpu->stream));
    else
        NCCL_AWAIT(self, ncclReduceScatter(send, receive, words, ncclInt64, ncclSum,
                                           self->communicator, self->gpu->stream));
}

void close(Transport *transport) {
    Nccl *self = static_cast<Nccl *>(transport);
    gpu_wait(self->gpu);
    self->gpu->check_transport = nullptr;
    if (self->communicator)
        NCCL_AWAIT(self, ncclCommDestroy(self->communicator));
    free(self);
}

/* A user's own NCCL_NVLS_ENABLE and NCCL_MAX_CTAS win. */
void connect(Nccl *self) {
    const Comm *comm = self->gpu->comm;
    /* NVLink SHARP serves only reductions, and its set-up can fail or hang. */
    if (setenv("NCCL_NVLS_ENABLE", "0", 0) != 0)
        fail(comm, STATUS_FAILED, "out of host memory; ask the scheduler for more");
    ncclUniqueId id = {};
    if (comm->rank == 0)
        NCCL_CHECK(self, ncclGetUniqueId(&id));
    comm_broadcast(comm, 0, &id, sizeof id);
#if NCCL_VERSION_CODE >= NCCL_VERSION(2, 17, 0)
    /* Each channel holds buffers for each peer, and halos are too small to need many. */
    ncclConfig_t config = NCCL_CONFIG_INITIALIZER;
    config.maxCTAs = 8;
    NCCL_AWAIT(self,
               ncclCommInitRankConfig(&self->communicator, comm->ranks, id, comm->rank, &config));
#else
    NCCL_AWAIT(self, ncclCommInitRank(&self->communicator, comm->ranks, id, comm->rank));
#endif
    int version = 0;
    NCCL_CHECK(self, ncclGetVersion(&version));
    self->groups_by_distance = version < NCCL_VERSION(2, 28, 7) && comm->ranks > 8;
}

} // namespace

Transport *gpu_transport_create_nccl(Device *device, bool used) {
    Gpu *gpu = static_cast<Gpu *>(device);
    Nccl *self = ALLOCATE(gpu->comm, Nccl, 1);
    *static_cast<Transport *>(self) = {start, finish, collect, close};
    self->gpu = gpu;
    if (!used)
        return self;
    connect(self);
    gpu->check_transport = check_health;
    gpu->transport = self;
    return self;
}
