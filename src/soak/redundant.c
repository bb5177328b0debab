#include "soak/redundant.h"

#include "base/failure.h"
#include "base/memory.h"
#include "soak/checksum.h"

#include <stdlib.h>

enum { COPIES = 3 };

static size_t copy_bytes(size_t bytes) {
    return bytes + sizeof(uint64_t);
}

/* Release with free(). */
static char *make_copies(Redundant *self, const void *record, size_t bytes) {
    char *copies = memory_allocate(self->comm, COPIES, copy_bytes(bytes));
    memcpy(copies, record, bytes);
    checksum_append(copies, bytes, ++self->serial, self->comm->rank);
    for (int copy = 1; copy < COPIES; copy++)
        memcpy(copies + copy * copy_bytes(bytes), copies, copy_bytes(bytes));
    return copies;
}

static void take_whole_copy(Redundant *self, const char *copies, int sender, void *record,
                            size_t bytes) {
    int whole = 0;
    for (int copy = 0; copy < COPIES; copy++, copies += copy_bytes(bytes))
        if (checksum_holds(copies, bytes, self->serial, sender) && whole++ == 0)
            memcpy(record, copies, bytes);
    if (whole < COPIES)
        self->damaged_from = sender;
    if (whole > 0)
        return;
    self->lost_from = sender;
    fail(self->comm, STATUS_DIFFERENT,
         "all %d copies of a message from rank %d were damaged; check both ranks and their link",
         COPIES, sender);
}

void redundant_gather(Redundant *self, const void *mine, size_t bytes, void *all) {
    const Comm *comm = self->comm;
    size_t each = COPIES * copy_bytes(bytes);
    char *sent = make_copies(self, mine, bytes);
    char *received = memory_allocate(comm, comm->ranks, each);
    comm_gather_to_all(comm, sent, each, received);
    for (int rank = 0; rank < comm->ranks; rank++)
        take_whole_copy(self, received + rank * each, rank, (char *)all + rank * bytes, bytes);
    free(received);
    free(sent);
}
