/* The first half of a rebuild: packs the particles that leave, takes in those that arrive, and puts
 * all in order of chunk. */
#include "state.cuh"

namespace {

struct Leaver {
    int index, shelf, destination;
    int turn; /* among those with its destination */
};

/* Counts the leavers for each rank, and after those counts, all of them. */
__global__ void find_leavers(Owned owned, int count, Box box, Decomposition decomposition, int rank,
                             unsigned long long *counts, Leaver *found) {
    int i = item_index();
    if (i >= count)
        return;
    double position[3];
    owned.motions.load_position(i, position);
    int destination = decomposition_destination(&decomposition, rank, &box, position,
                                                decomposition.loopback ? owned.tag(i) : 0);
    if (destination == STAYS)
        return;
    int turn = int(atomicAdd(&counts[destination], 1));
    found[atomicAdd(&counts[decomposition.ranks], 1)] = {i, owned.shelves[i], destination, turn};
    owned.shelves[i] = NO_SHELF;
}

__global__ void pack_leavers(Owned owned, const Leaver *found, int count,
                             const unsigned long long *starts, Particle *leavers, int *freed) {
    int k = item_index();
    if (k >= count)
        return;
    Leaver leaver = found[k];
    leavers[starts[leaver.destination] + leaver.turn] = owned.load(leaver.index, leaver.shelf);
    freed[k] = leaver.shelf;
}

/* The sort's arrays. They lie where the old lists were, and move only if that memory grows. */
struct Scratch {
    size_t room;
    Ticket *tickets;
    Queued *queue;
    AnchorPosition *anchor_positions;
    uint8_t *rows;

    Scratch(GpuBackend *self, int count) {
        constexpr size_t EACH = sizeof(Ticket) + sizeof(Queued) + sizeof(AnchorPosition) + 1;
        tickets = reinterpret_cast<Ticket *>(self->entries.reserve(count * EACH));
        room = self->entries.capacity() / EACH;
        queue = reinterpret_cast<Queued *>(tickets + room);
        anchor_positions = reinterpret_cast<AnchorPosition *>(queue + room);
        rows = reinterpret_cast<uint8_t *>(anchor_positions + room);
    }

    /* These are gone before there is a queue. */
    Leaver *leavers() const {
        static_assert(sizeof(Leaver) <= sizeof(Queued) + sizeof(AnchorPosition));
        return reinterpret_cast<Leaver *>(queue);
    }
};

__global__ void draw_column_tickets(Owned owned, Arrivals arrivals, int first, int end, Grid grid,
                                    Columns columns, int *totals, Scratch scratch) {
    int i = first + item_index();
    if (i >= end)
        return;
    AnchorPosition anchor;
    if (i < arrivals.first) {
        double position[3];
        owned.motions.load_position(i, position);
        anchor = anchor_position(position, owned.forecasts[i], owned.lead);
        if (owned.shelves[i] == NO_SHELF) {
            scratch.tickets[i] = {-1, 0};
            return;
        }
    } else {
        const Particle &arrival = arrivals.particles[i - arrivals.first];
        anchor = anchor_position(arrival.motion.position, arrival.forecast, owned.lead);
    }
    Place place = grid_place(&grid, anchor);
    int y = grid_home_row(&grid, 1, place.y);
    int z = grid_home_row(&grid, 2, place.z);
    int cell = (columns.of_row(1, z) * columns.count[0] + columns.of_row(0, y)) * grid.cells[0] +
               grid_index(&grid, 0, place.x, 0);
    scratch.tickets[i] = {cell, atomicAdd(&totals[cell], 1)};
    scratch.rows[i] = uint8_t(z % WIDEST_COLUMN * WIDEST_COLUMN + y % WIDEST_COLUMN);
}

__global__ void line_up(Scratch scratch, int count, const int *starts, int cells_along) {
    int i = item_index();
    if (i >= count)
        return;
    Ticket ticket = scratch.tickets[i];
    if (ticket.cell >= 0)
        scratch.queue[starts[ticket.cell] + ticket.turn] = {i, unsigned(ticket.cell % cells_along),
                                                            scratch.rows[i]};
}

int column_cell_count(const GpuBackend *self) {
    return self->columns.total() * self->grid.cells[0];
}

void zero_cell_counters(GpuBackend *self) {
    size_t column_cells = column_cell_count(self);
    self->column_starts =
        self->cell_counters.zeroed(column_cells + grid_cell_count(&self->grid) + 3);
    self->draft_count = self->column_starts + column_cells + 1;
    self->cell_starts = self->draft_count + 1;
}

Arrivals arrivals_of(const GpuBackend *self) {
    return {reinterpret_cast<const Particle *>(self->inbox_bytes.data()),
            self->counts.owned,
            self->model->kinds,
            self->free_shelves.data(),
            self->free_count,
            self->shelf_count};
}

void draw_tickets(GpuBackend *self, cudaStream_t stream, const Scratch &scratch, int first,
                  int end) {
    launch_each(self->gpu, stream, end - first, draw_column_tickets, self->owned(),
                arrivals_of(self), first, end, self->grid, self->columns, self->column_starts,
                scratch);
}

/* While the leavers travel, the others draw their tickets for the last rebuild's grid, which is
 * nearly always the next one too. */
void draw_early_tickets(GpuBackend *self, const Scratch &scratch) {
    Gpu *gpu = self->gpu;
    zero_cell_counters(self);
    CUDA_CHECK(gpu, cudaEventRecord(self->foreground_done, gpu->stream));
    CUDA_CHECK(gpu, cudaStreamWaitEvent(gpu->background, self->foreground_done));
    draw_tickets(self, gpu->background, scratch, 0, self->counts.owned);
    CUDA_CHECK(gpu, cudaEventRecord(self->background_done, gpu->background));
    self->early_ticket_room = scratch.room;
}

bool early_tickets_hold(const GpuBackend *self, const Grid &grid, const Columns &columns,
                        int present) {
    return size_t(present) < self->early_ticket_room && grids_are_equal(&grid, &self->grid) &&
           columns.count[0] == self->columns.count[0] && columns.count[1] == self->columns.count[1];
}

} // namespace

const void *gpu_pack_leavers(Backend *backend, const Decomposition *decomposition,
                             int64_t *counts) {
    Traced traced("pack leavers");
    GpuBackend *self = static_cast<GpuBackend *>(backend);
    Gpu *gpu = self->gpu;
    int ranks = decomposition->ranks;
    int owned = self->counts.owned;
    bool same_cuts =
        std::exchange(self->cuts_serial, decomposition->serial) == decomposition->serial;
    Decomposition on_device = *decomposition;
    on_device.cuts = same_cuts ? self->cuts.data() : self->cuts.upload(decomposition->cuts, ranks);
    const Scratch scratch(self, owned);
    launch_each(gpu, owned, find_leavers, self->owned(), owned, self->model->box, on_device,
                gpu->job->rank, self->cursors.zeroed(ranks + 1), scratch.leavers());
    if (same_cuts)
        draw_early_tickets(self, scratch);
    gpu_download(gpu, counts, self->cursors.data(), ranks * sizeof *counts);

    auto *starts = ALLOCATE(gpu->job, unsigned long long, ranks + 1);
    for (int rank = 0; rank < ranks; rank++)
        starts[rank + 1] = starts[rank] + counts[rank];
    int count = int(starts[ranks]);
    int *freed =
        self->free_shelves.reserve(self->free_count + count, self->free_count) + self->free_count;
    self->free_count += count;
    launch_each(gpu, count, pack_leavers, self->owned(), scratch.leavers(), count,
                self->cursors.upload(starts, ranks), self->leavers.reserve(count), freed);
    free(starts);
    return self->leavers.data();
}

void gpu_sort(Backend *backend, const Grid *grid, int arrivals, int owned) {
    Traced traced("sort");
    GpuBackend *self = static_cast<GpuBackend *>(backend);
    Gpu *gpu = self->gpu;
    const int present = self->counts.owned + arrivals;
    const Columns columns = plan_columns(*grid, owned);
    const bool early = early_tickets_hold(self, *grid, columns, present);
    if (std::exchange(self->early_ticket_room, 0) > 0)
        CUDA_CHECK(gpu, cudaStreamWaitEvent(gpu->stream, self->background_done));
    self->grid = *grid;
    self->columns = columns;
    const Scratch scratch(self, present);
    if (!early)
        zero_cell_counters(self);
    draw_tickets(self, gpu->stream, scratch, early ? self->counts.owned : 0, present);
    exclusive_scan(gpu, self->scan_workspace, self->column_starts, column_cell_count(self) + 1);
    launch_each(gpu, present, line_up, scratch, present, self->column_starts, grid->cells[0]);
    draft_chunks(self, owned, scratch.queue);
    self->anchor_positions = scratch.anchor_positions;
    self->anchors.reserve(owned);
    const Arrivals arrived = arrivals_of(self);
    Owned spare = reserve_spares(self, owned);
    if (owned > 0)
        self->kernels->place_sorted(self, spare, arrived, scratch.queue);
    adopt_spares(self, owned);
}
