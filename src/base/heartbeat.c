#include "base/heartbeat.h"

#include "base/failure.h"
#include "base/memory.h"

#include <errno.h>
#include <ifaddrs.h>
#include <net/if.h>
#include <netinet/in.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <sys/socket.h>
#include <unistd.h>

enum { MOST_ADDRESSES = 32 };

/* How to reach rank 0. Which of its networks leads there shows only when it answers. */
typedef struct Contact {
    uint64_t key; /* tells this job's datagrams from all others */
    int address_count;
    struct sockaddr_in addresses[MOST_ADDRESSES];
} Contact;

typedef struct Datagram {
    uint64_t key;
    int sender;
    Heartbeat heartbeat;
} Datagram;

struct HeartbeatSocket {
    const Comm *comm;
    int descriptor;
    Contact contact;
    struct sockaddr_in *senders; /* by rank, on rank 0 */
};

static void check(const Comm *comm, bool done) {
    if (!done)
        fail(comm, STATUS_FAILED,
             "cannot open a socket for heartbeats: %s; --stall-timeout 0 does without them",
             strerror(errno));
}

static void add_address(Contact *contact, struct in_addr address, in_port_t port) {
    if (contact->address_count < MOST_ADDRESSES)
        contact->addresses[contact->address_count++] =
            (struct sockaddr_in){.sin_family = AF_INET, .sin_port = port, .sin_addr = address};
}

/* Loopback comes first. */
static Contact describe_rank_0(const Comm *comm, int descriptor) {
    Contact contact = {0};
    struct sockaddr_in bound = {0};
    struct ifaddrs *interfaces = NULL;
    check(comm, getrandom(&contact.key, sizeof contact.key, 0) == sizeof contact.key);
    check(comm,
          getsockname(descriptor, (struct sockaddr *)&bound, &(socklen_t){sizeof bound}) == 0);
    check(comm, comm->nodes == 1 || getifaddrs(&interfaces) == 0);
    add_address(&contact, (struct in_addr){htonl(INADDR_LOOPBACK)}, bound.sin_port);
    for (const struct ifaddrs *one = interfaces; one; one = one->ifa_next)
        if (one->ifa_addr && one->ifa_addr->sa_family == AF_INET &&
            (one->ifa_flags & (IFF_UP | IFF_LOOPBACK)) == IFF_UP)
            add_address(&contact, ((struct sockaddr_in *)one->ifa_addr)->sin_addr, bound.sin_port);
    freeifaddrs(interfaces);
    return contact;
}

HeartbeatSocket *heartbeat_open(const Comm *comm) {
    HeartbeatSocket *self = ALLOCATE(comm, HeartbeatSocket, 1);
    self->comm = comm;
    self->descriptor = socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    check(comm, self->descriptor >= 0);
    const struct sockaddr_in own = {
        .sin_family = AF_INET, .sin_addr = {htonl(comm->nodes > 1 ? INADDR_ANY : INADDR_LOOPBACK)}};
    check(comm, bind(self->descriptor, (const struct sockaddr *)&own, sizeof own) == 0);
    if (comm->rank == 0) {
        self->contact = describe_rank_0(comm, self->descriptor);
        self->senders = ALLOCATE(comm, struct sockaddr_in, comm->ranks);
    }
    comm_broadcast(comm, 0, &self->contact, sizeof self->contact);
    if (comm->node == 0)
        self->contact.address_count = 1;
    return self;
}

void heartbeat_close(HeartbeatSocket *self) {
    close(self->descriptor);
    free(self->senders);
    free(self);
}

int heartbeat_descriptor(const HeartbeatSocket *self) {
    return self->descriptor;
}

void heartbeat_send(const HeartbeatSocket *self, int rank, const Heartbeat *heartbeat) {
    const Datagram datagram = {self->contact.key, self->comm->rank, *heartbeat};
    const struct sockaddr_in *addresses =
        rank == 0 ? self->contact.addresses : &self->senders[rank];
    /* A failure is one more lost heartbeat, and their lack is what gets reported. */
    for (int k = 0; k < (rank == 0 ? self->contact.address_count : 1); k++)
        sendto(self->descriptor, &datagram, sizeof datagram, 0,
               (const struct sockaddr *)&addresses[k], sizeof addresses[k]);
}

static bool is_expected(const HeartbeatSocket *self, const Datagram *datagram) {
    int sender = datagram->sender;
    return datagram->key == self->contact.key &&
           (self->comm->rank == 0 ? sender > 0 && sender < self->comm->ranks : sender == 0);
}

int heartbeat_receive(HeartbeatSocket *self, Heartbeat *heartbeat) {
    Datagram datagram;
    struct sockaddr_in source;
    ssize_t size = recvfrom(self->descriptor, &datagram, sizeof datagram, 0,
                            (struct sockaddr *)&source, &(socklen_t){sizeof source});
    if (size != sizeof datagram || !is_expected(self, &datagram))
        return NO_RANK;
    if (datagram.sender > 0) {
        self->senders[datagram.sender] = source;
    } else if (self->contact.address_count > 1) {
        self->contact.addresses[0] = source;
        self->contact.address_count = 1;
    }
    *heartbeat = datagram.heartbeat;
    return datagram.sender;
}
