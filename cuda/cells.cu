/* What the search for neighbours starts from: all sites in order of cell, and the chunks. */
#include "state.cuh"

namespace {

/* Bounds the table of cell starts that a block keeps in shared memory. */
constexpr int LONGEST_CHUNK = 96;

struct SitePositions {
    SiteCounts counts;
    const AnchorPosition *owned, *received, *images;

    __device__ Place place(const Grid &grid, int site) const {
        int ghost = site - counts.owned;
        return grid_place(&grid, ghost < 0                 ? owned[site]
                                 : ghost < counts.received ? received[ghost]
                                                           : images[ghost - counts.received]);
    }
};

__global__ void draw_cell_tickets(SitePositions positions, int count, Grid grid, int *totals,
                                  Ticket *tickets) {
    int site = item_index();
    if (site >= count)
        return;
    int cell = grid_cell(&grid, positions.place(grid, site));
    tickets[site] = {cell, atomicAdd(&totals[cell], 1)};
}

/* Leaves each site's slot in its ticket's `turn`. */
__global__ void place_sites(SitePositions positions, int count, Grid grid, const int *starts,
                            Ticket *tickets, float4 *places) {
    int site = item_index();
    if (site >= count)
        return;
    Ticket ticket = tickets[site];
    Place place = positions.place(grid, site);
    ticket.turn += starts[ticket.cell];
    tickets[site] = ticket;
    places[ticket.turn] = {place.x, place.y, place.z, __int_as_float(site)};
}

/* A warp cuts its column into equal chunks of whole warps, and again where one would be too long.
 */
__global__ void cut_columns(const Queued *queue, Grid grid, Columns columns,
                            const int *column_starts, ChunkDraft *drafts, int *draft_count) {
    int column = int(blockIdx.x * (BLOCK / WARP) + threadIdx.x / WARP);
    if (column >= columns.total())
        return;
    const int *starts = column_starts + column * grid.cells[0];
    int begin = starts[0];
    int end = starts[grid.cells[0]];
    int64_t warps = (end - begin + WARP - 1) / WARP;
    int pieces = (end - begin + BLOCK - 1) / BLOCK;
    for (int piece = int(threadIdx.x % WARP); piece < pieces; piece += WARP) {
        int first = begin + WARP * int(warps * piece / pieces);
        int piece_end = min(end, begin + WARP * int(warps * (piece + 1) / pieces));
        int piece_last_cell = queue[piece_end - 1].cell;
        while (first < piece_end) {
            int first_cell = queue[first].cell;
            int last_cell = min(piece_last_cell, first_cell + columns.longest - 1);
            int stop = min(piece_end, starts[last_cell + 1]);
            drafts[atomicAdd(draft_count, 1)] = {first, stop - first, column, first_cell,
                                                 last_cell};
            first = stop;
        }
    }
}

SitePositions positions_of(const GpuBackend *self) {
    return {self->counts, self->anchor_positions,
            reinterpret_cast<const AnchorPosition *>(self->inbox_bytes.data()),
            self->ghost_positions.data() + self->link_count - self->counts.images};
}

} // namespace

Columns plan_columns(const Grid &grid, int owned) {
    Columns columns = {{grid.cells[1] - 2 * ROW_REACH, grid.cells[2] - 2 * ROW_REACH}, {}, 0, 0};
    double inner_cells =
        double(grid.cells[0] - 2 * CELLS_PER_REACH) * columns.rows[0] * columns.rows[1];
    double cells_per_chunk = BLOCK * inner_cells / std::max(owned, 1);
    /* A chunk near to a cube has the smallest stage. */
    double side = cbrt(cells_per_chunk * grid.cell_size[0] / grid.cell_size[1]);
    columns.widest = int(std::clamp(side, 1.0, double(WIDEST_COLUMN)));
    double narrowest_area = 1;
    for (int k = 0; k < 2; k++) {
        columns.count[k] = (columns.rows[k] + columns.widest - 1) / columns.widest;
        narrowest_area *= columns.rows[k] / columns.count[k];
    }
    columns.longest =
        int(std::min(1.25 * cells_per_chunk / narrowest_area + 3, double(LONGEST_CHUNK)));
    return columns;
}

void order_sites(GpuBackend *self) {
    Gpu *gpu = self->gpu;
    int count = self->counts.owned + self->counts.received + self->counts.images;
    int cells = grid_cell_count(&self->grid);
    int *starts = self->cell_starts;
    self->places = reinterpret_cast<float4 *>(
        self->next_motions.reserve(count * (sizeof(float4) + sizeof(Ticket)) / sizeof(double)));
    Ticket *tickets = self->site_tickets = reinterpret_cast<Ticket *>(self->places + count);
    launch_each(gpu, count, draw_cell_tickets, positions_of(self), count, self->grid, starts,
                tickets);
    exclusive_scan(gpu, self->scan_workspace, starts, cells + 1);
    launch_each(gpu, count, place_sites, positions_of(self), count, self->grid, starts, tickets,
                self->places);
}

void draft_chunks(GpuBackend *self, int owned, const Queued *queue) {
    const Columns &columns = self->columns;
    int64_t most =
        owned / BLOCK + int64_t(columns.total()) * (self->grid.cells[0] / columns.longest + 1);
    self->chunk_room = int(std::min<int64_t>(most, owned));
    self->chunks.reserve(self->chunk_room);
    launch_each(self->gpu, int64_t(columns.total()) * WARP, cut_columns, queue, self->grid, columns,
                self->column_starts, self->drafts.reserve(self->chunk_room), self->draft_count);
}
