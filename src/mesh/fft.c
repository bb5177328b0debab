#include "mesh/fft.h"

#include "base/failure.h"
#include "base/memory.h"
#include "mesh/kernels.h"
#include "physics/elementary.h"

#include <limits.h>
#include <stdlib.h>

int fft_length_from(int length) {
    for (length += length % 2;; length += 2) {
        int rest = length;
        for (int factor = 2; factor <= 5; factor++)
            while (rest % factor == 0)
                rest /= factor;
        if (rest == 1)
            return length;
    }
}

/* One row saves an exchange, which is taken to cost as much as eight messages. */
int fft_best_rows(int ranks, const int size[3]) {
    int best = 1;
    double least = INFINITY;
    for (int rows = 1; rows <= ranks; rows++) {
        const int columns = ranks / rows;
        if (rows * columns != ranks)
            continue;
        const double crowding = fmax(1, 3.0 * rows / fmin(size[0], 3 * size[1])) *
                                fmax(1, 1.5 * columns / fmin(size[1], size[2]));
        const double cost = (rows + columns + 8 * ((rows > 1) + (columns > 1))) * crowding;
        best = cost < least ? rows : best;
        least = fmin(cost, least);
    }
    return best;
}

Share share_of(int total, int parts, int which) {
    const int first = (int)((int64_t)total * which / parts);
    return (Share){first, (int)((int64_t)total * (which + 1) / parts) - first};
}

void transfer_add(const Comm *comm, Transfer *transfer, int rank, int64_t sent, int64_t received) {
    Pattern *pattern = &transfer->pattern;
    const Peer peer = {rank, pattern->send_total, sent, pattern->receive_total, received};
    pattern->send_total += sent;
    pattern->receive_total += received;
    if (rank == comm->rank) {
        transfer->own = peer;
    } else if (sent > 0 || received > 0) {
        RESERVE(comm, pattern->peers, pattern->peer_count + 1);
        pattern->peers[pattern->peer_count++] = peer;
    }
}

static Peer peer_reversed(Peer peer) {
    return (Peer){peer.rank, peer.receive_offset, peer.receive_count, peer.send_offset,
                  peer.send_count};
}

Transfer transfer_reversed(const Comm *comm, const Transfer *transfer) {
    const Pattern *pattern = &transfer->pattern;
    Transfer reversed = {{NULL, pattern->peer_count, pattern->receive_total, pattern->send_total},
                         peer_reversed(transfer->own)};
    RESERVE(comm, reversed.pattern.peers, pattern->peer_count);
    for (int p = 0; p < pattern->peer_count; p++)
        reversed.pattern.peers[p] = peer_reversed(pattern->peers[p]);
    return reversed;
}

/* The radix that leaves the fewest stages. */
static int next_radix(int length) {
    if (length % 8 == 0 && length != 16)
        return 8;
    if (length % 6 == 0)
        return 6;
    int radix = 5;
    while (length % radix != 0)
        radix--;
    return radix;
}

static void plan_stages(Pass *pass, int points) {
    for (int span = pass->length; span > 1;) {
        const int radix = next_radix(span);
        pass->stages[pass->stage_count++] =
            (Stage){radix, divisor_of(span / radix), pass->length / radix, points / span};
        span /= radix;
    }
}

/* Where the forward stages leave a frequency: its digits, reversed. */
static int element_of(const Pass *pass, int frequency) {
    int element = 0;
    for (const Stage *stage = pass->stages; stage < pass->stages + pass->stage_count; stage++) {
        element += frequency % stage->radix * stage->gap.value;
        frequency /= stage->radix;
    }
    return element;
}

static void plan_order(Device *device, Pass *pass) {
    int order[FFT_LONGEST + 1];
    for (int k = 0; k < pass->length; k++) {
        const int dropped = k - pass->modes + pass->modes / 2 + 1;
        const int frequency = k < pass->modes ? fft_frequency(k, pass->modes) : dropped;
        order[k] = element_of(pass, pass->of_reals ? k : pass->length + frequency);
    }
    order[pass->length] = pass->length;
    DEVICE_UPLOAD(device, pass->order, order, pass->length + 1);
}

static void plan_roots(const Fft *fft, Pass *pass, int points) {
    double doubles[FFT_LONGEST][2];
    float floats[FFT_LONGEST][2];
    for (int k = 0; k < points; k++) {
        const Turn turn = portable_turn(-(double)k / points);
        floats[k][0] = (float)(doubles[k][0] = turn.cosine);
        floats[k][1] = (float)(doubles[k][1] = turn.sine);
    }
    Device *device = fft->host.device;
    const size_t bytes = 2 * fft_real_size(fft) * (size_t)points;
    pass->roots = device_reserve(device, NULL, bytes, 0);
    device->upload(device, pass->roots, fft->host.mixed ? (void *)floats : (void *)doubles, bytes);
}

static void plan_pass(Fft *fft, int axis, int64_t lines) {
    const int points = fft->size[axis];
    if (lines * (points + 2) * (axis == 0 ? 1 : 2) > INT_MAX)
        fail(fft->host.device->comm, STATUS_FAILED,
             "one rank would hold over 2^31 points of the mesh; use more ranks");
    Pass *pass = &fft->passes[axis];
    *pass = (Pass){.lines = (int)lines,
                   .length = axis == 0 ? points / 2 : points,
                   .modes = fft->modes[axis],
                   .of_reals = axis == 0};
    plan_stages(pass, points);
    plan_order(fft->host.device, pass);
    plan_roots(fft, pass, points);
    fft_reserve(fft, 2 * lines * (pass->length + 1));
}

/* Among the ranks of one row or column: `first`, and those that follow by `step`. */
static void plan_transpose(Fft *fft, int axis, int first, int step, int partners) {
    Device *device = fft->host.device;
    const Pass *before = &fft->passes[axis];
    Pass *after = &fft->passes[axis + 1];
    Transfer *transfer = &fft->transposes[axis][0];
    Segment segments[FFT_LONGEST];
    for (int partner = 0; partner < partners; partner++) {
        const Share sent = share_of(before->modes, partners, partner);
        const Share piece = share_of(after->length, partners, partner);
        transfer_add(device->comm, transfer, first + partner * step,
                     (int64_t)sent.count * before->lines, (int64_t)piece.count * after->lines);
        for (int k = 0; k < piece.count; k++)
            segments[piece.first + k] = (Segment){piece.first * after->lines + k, piece.count};
    }
    fft->transposes[axis][1] = transfer_reversed(device->comm, transfer);
    if (partners > 1)
        DEVICE_UPLOAD(device, after->segments, segments, after->length);
}

void fft_create(Fft *fft, const MeshHost *host, const int size[3], const int highest[3], int rows) {
    Device *device = host->device;
    const int columns = device->comm->ranks / rows;
    const int row = device->comm->rank % rows;
    const int column = device->comm->rank / rows;
    *fft =
        (Fft){.host = *host, .kernels = mesh_host_kernels(host), .rows = rows, .columns = columns};
    if (fft->kernels->prepare)
        fft->kernels->prepare(device);
    for (int axis = 0; axis < 3; axis++) {
        const int modes = 2 * highest[axis] < size[axis] ? 2 * highest[axis] + 1 : size[axis];
        fft->size[axis] = size[axis];
        fft->modes[axis] = axis == 0 ? modes / 2 + 1 : modes;
    }
    fft->y = share_of(size[1], rows, row);
    fft->z = share_of(size[2], columns, column);
    fft->kx = share_of(fft->modes[0], rows, row);
    fft->ky = share_of(fft->modes[1], columns, column);
    plan_pass(fft, 0, (int64_t)fft->z.count * fft->y.count);
    plan_pass(fft, 1, (int64_t)fft->kx.count * fft->z.count);
    plan_pass(fft, 2, (int64_t)fft->ky.count * fft->kx.count);
    plan_transpose(fft, 0, column * rows, 1, rows);
    plan_transpose(fft, 1, row, rows, columns);
}

void fft_destroy(Fft *fft) {
    for (int axis = 0; axis < 2; axis++)
        for (int direction = 0; direction < 2; direction++)
            pattern_release(&fft->transposes[axis][direction].pattern);
}

void fft_reserve(Fft *fft, int64_t reals) {
    const size_t bytes = (size_t)reals * fft_real_size(fft);
    fft->values = device_reserve(fft->host.device, fft->values, bytes, 0);
    fft->spare = device_reserve(fft->host.device, fft->spare, bytes, 0);
}

void fft_swap(Fft *fft) {
    void *values = fft->values;
    fft->values = fft->spare;
    fft->spare = values;
}

void fft_transfer(Fft *fft, const Transfer *transfer, int width) {
    const MeshHost *host = &fft->host;
    const Pattern *pattern = &transfer->pattern;
    if (pattern->peer_count == 0) /* then all stays where it is */
        return;
    timers_enter(host->timers, PHASE_TRANSPOSE);
    const size_t size = (size_t)width * fft_real_size(fft);
    for (int p = 0; p < pattern->peer_count; p++) {
        *host->messages += pattern->peers[p].send_count > 0;
        *host->bytes += (double)pattern->peers[p].send_count * (double)size;
    }
    const Peer *own = &transfer->own;
    host->transport->start(host->transport, &(Exchange){pattern, fft->values, fft->spare, size});
    host->device->copy(host->device, (char *)fft->spare + (size_t)own->receive_offset * size,
                       (char *)fft->values + (size_t)own->send_offset * size,
                       (size_t)own->send_count * size);
    host->transport->finish(host->transport);
    fft_swap(fft);
}

/* From `values` to `spare`. */
static Pass *aim_pass(Fft *fft, int axis, PassKind kind, void *sums, const void *filter) {
    timers_enter(fft->host.timers, PHASE_FFT);
    Pass *pass = &fft->passes[axis];
    pass->kind = kind;
    pass->from = fft->values;
    pass->to = fft->spare;
    pass->sums = sums;
    pass->filter = filter;
    return pass;
}

static void run_pass(Fft *fft, int axis, PassKind kind, void *sums, const void *filter) {
    fft->kernels->transform(fft->host.device, aim_pass(fft, axis, kind, sums, filter));
    fft_swap(fft);
}

static bool run_planes(Fft *fft, PassKind kind, void *sums) {
    if (fft->rows > 1 || !fft->kernels->transform_planes ||
        !fft->kernels->transform_planes(fft->host.device, aim_pass(fft, 0, kind, sums, NULL),
                                        aim_pass(fft, 1, kind, NULL, NULL)))
        return false;
    fft_swap(fft);
    return true;
}

static void forward_along_x_and_y(Fft *fft, void *sums) {
    if (!run_planes(fft, PASS_FORWARD, sums)) {
        run_pass(fft, 0, PASS_FORWARD, sums, NULL);
        fft_transfer(fft, &fft->transposes[0][0], 2);
        run_pass(fft, 1, PASS_FORWARD, NULL, NULL);
    }
    fft_transfer(fft, &fft->transposes[1][0], 2);
}

static void backward_along_y_and_x(Fft *fft) {
    fft_transfer(fft, &fft->transposes[1][1], 2);
    if (!run_planes(fft, PASS_BACKWARD, NULL)) {
        run_pass(fft, 1, PASS_BACKWARD, NULL, NULL);
        fft_transfer(fft, &fft->transposes[0][1], 2);
        run_pass(fft, 0, PASS_BACKWARD, NULL, NULL);
    }
}

void fft_forward(Fft *fft, void *sums) {
    forward_along_x_and_y(fft, sums);
    run_pass(fft, 2, PASS_FORWARD, NULL, NULL);
}

void fft_backward(Fft *fft, const void *filter) {
    run_pass(fft, 2, PASS_BACKWARD, NULL, filter);
    backward_along_y_and_x(fft);
}

void fft_convolve(Fft *fft, void *sums, const void *filter) {
    forward_along_x_and_y(fft, sums);
    run_pass(fft, 2, PASS_CONVOLVE, NULL, filter);
    backward_along_y_and_x(fft);
}

void fft_mode_frequencies(const Fft *fft, int64_t index, int frequencies[3]) {
    const int lines = fft->passes[2].lines;
    mode_frequencies(fft->kx, fft->ky, fft->modes, (int)(index % lines), (int)(index / lines),
                     frequencies);
}
