/* Neighbour lists, one block for each chunk. A kernel that lacks room says how much it needs and is
 * run again, so a list is never cut short. */
#include "state.cuh"

#include <cuda_fp16.h>

namespace {

constexpr int ROW_SPAN = 2 * ROW_REACH + 1;

/* Candidates are tested in runs, each giving a word: the hits above, the run's start below. */
constexpr int RUN = 16;
constexpr int MOST_STAGED = 0xffff - RUN;

struct Search {
    Grid grid;
    Columns columns;
    SiteCounts counts;
    const int *cell_starts;
    const float4 *places;
    const Ticket *tickets;
    const uint64_t *anchors;
    const ChunkDraft *drafts;
    const int *draft_count;
    Chunk *chunks;
    int chunk_room;
    Lists lists;
    ListSizes room;
    ListTally *tally;
};

__device__ bool is_received(const Search &search, int site) {
    return unsigned(site - search.counts.owned) < unsigned(search.counts.received);
}

__device__ void file_chunk(const Search &search, Chunk chunk, bool boundary) {
    int turn = atomicAdd(&search.tally->chunks[boundary ? PART_BOUNDARY : PART_INTERIOR], 1);
    search.chunks[boundary ? search.chunk_room - 1 - turn : turn] = chunk;
}

/* All lanes of a warp call this. Most find the maximum there already, and skip the atomic. */
__device__ void note_need(int *needed, int mine) {
    int most = warp_max(mine);
    if (threadIdx.x % WARP == 0 && most > *static_cast<volatile int *>(needed))
        atomicMax(needed, most);
}

/* The cells that a chunk's particles can reach. */
struct Surround {
    int first[3], size[3];

    __device__ Surround(const Search &search, const ChunkDraft &draft) {
        const Columns &columns = search.columns;
        first[0] = max(draft.first_cell - CELLS_PER_REACH, 0);
        size[0] = min(draft.last_cell + CELLS_PER_REACH + 1, search.grid.cells[0]) - first[0];
        const int column[2] = {draft.column % columns.count[0], draft.column / columns.count[0]};
        for (int side = 0; side < 2; side++) {
            int row = columns.first_row(side, column[side]);
            first[side + 1] = row - ROW_REACH;
            size[side + 1] = columns.first_row(side, column[side] + 1) - row + 2 * ROW_REACH;
        }
    }

    __device__ int rows() const {
        return size[1] * size[2];
    }
};

/* The layout of the staged search's shared memory. */
struct Workbench {
    int stage_room, table_width;
    size_t table_bytes, bytes;

    __host__ __device__ Workbench(const Columns &columns, const ListSizes &room) {
        int side = columns.widest + 2 * ROW_REACH;
        stage_room = (room.stage + RUN + 7) / 8 * 8;
        /* Twice an odd number, so that rows start in different banks. */
        table_width = (columns.longest + 2 * CELLS_PER_REACH + 2) / 4 * 4 + 2;
        table_bytes = size_t(side * side * table_width) * sizeof(uint16_t);
        bytes = 3 * stage_room * sizeof(__half) + table_bytes +
                size_t(room.masks + 1) * BLOCK * sizeof(uint32_t);
    }
};

/* Places on the stage in half precision, from its centre. Twice as many fit an instruction, and
 * `limit` is widened by their error, so the worst they do is list a pair too many. */
struct HalfPlaces {
    __half *along[3];
    float centre[3];
    __half2 minus_limit;

    __device__ void set(int at, float4 place) const {
        along[0][at] = __float2half(place.x - centre[0]);
        along[1][at] = __float2half(place.y - centre[1]);
        along[2][at] = __float2half(place.z - centre[2]);
    }

    /* A byte of -1 for each of the four places from `at` on that is within reach of `own`. */
    __device__ int test_four(const __half2 own[3], int at) const {
        __half2 low = minus_limit;
        __half2 high = minus_limit;
        for (int k = 0; k < 3; k++) {
            uint2 packed = *reinterpret_cast<const uint2 *>(along[k] + at);
            __half2 apart_low = __hsub2(reinterpret_cast<__half2 &>(packed.x), own[k]);
            __half2 apart_high = __hsub2(reinterpret_cast<__half2 &>(packed.y), own[k]);
            low = __hfma2(apart_low, apart_low, low);
            high = __hfma2(apart_high, apart_high, high);
        }
        int signs;
        asm("prmt.b32 %0, %1, %2, 0xfdb9;"
            : "=r"(signs)
            : "r"(reinterpret_cast<int &>(low)), "r"(reinterpret_cast<int &>(high)));
        return signs;
    }

    __device__ unsigned test_eight(const __half2 own[3], int at) const {
        const int low_weights = int(0xf8fcfeffU);  /* -1, -2, -4, -8 */
        const int high_weights = int(0x80c0e0f0U); /* -16 to -128 */
        return __dp4a(test_four(own, at + 4), high_weights,
                      __dp4a(test_four(own, at), low_weights, 0));
    }
};

/* In reaches. Further from the centre, halves are too coarse. */
constexpr float WIDEST_HALF_STAGE = 60;

__device__ HalfPlaces half_places_for(const Grid &grid, const Surround &surround, __half *memory,
                                      int room) {
    HalfPlaces places;
    float error2 = 0;
    for (int k = 0; k < 3; k++) {
        float half_width = 0.5F * float(surround.size[k]) * grid.cell_size[k];
        places.along[k] = memory + k * room;
        places.centre[k] = float(surround.first[k]) * grid.cell_size[k] + half_width;
        /* Two roundings of half a unit in the last place, at the largest exponent. */
        float error = 0x1p-10F * __uint_as_float(__float_as_uint(1.01F * half_width) & 0x7f800000);
        error2 += error * error;
    }
    float limit = 1 + sqrtf(error2);
    /* And the roundings of the test itself. */
    places.minus_limit = __half2half2(__float2half_rd(-limit * limit * (1 + 0x1p-9F)));
    return places;
}

/* Lays the surround's rows end to end, after the padding sites. Returns the stage's size. */
__device__ int lay_out_rows(const Search &search, const Surround &surround, int *row_cells,
                            int *row_slots, int *row_starts) {
    int row = int(threadIdx.x);
    if (row < surround.rows()) {
        int cell = surround.first[0] + grid_row_start(&search.grid,
                                                      surround.first[1] + row % surround.size[1],
                                                      surround.first[2] + row / surround.size[1]);
        row_cells[row] = cell;
        row_slots[row] = search.cell_starts[cell];
        row_starts[row + 1] = search.cell_starts[cell + surround.size[0]] - row_slots[row];
    }
    __syncthreads();
    if (threadIdx.x < WARP) {
        int total = PADDING_SITES;
        for (int first = 0; first < surround.rows(); first += WARP) {
            int sum =
                warp_running_sum(first + row < surround.rows() ? row_starts[first + row + 1] : 0);
            row_starts[first + row + 1] = total + sum;
            total += __shfl_sync(ALL_LANES, sum, WARP - 1);
        }
        if (row == 0)
            row_starts[0] = PADDING_SITES;
    }
    __syncthreads();
    return row_starts[surround.rows()];
}

struct Hits {
    int masks, length;
};

/* Writes one word for each run with a hit, BLOCK apart, as far as there is room. */
__device__ Hits find_hits(const Search &search, const Surround &surround, const HalfPlaces &staged,
                          const uint16_t *table, int table_width, float4 place, int self,
                          uint32_t *words) {
    const Grid *grid = &search.grid;
    __half2 own[3];
    for (int k = 0; k < 3; k++)
        own[k] = __half2half2(staged.along[k][self]);
    int first_y = grid_home_row(grid, 1, place.y) - ROW_REACH;
    int first_z = grid_home_row(grid, 2, place.z) - ROW_REACH;
    float gaps_y[ROW_SPAN];
    for (int y = 0; y < ROW_SPAN; y++)
        gaps_y[y] = grid_gap2(grid, 1, place.y, first_y + y);
    float cell = place.x * grid->cells_per_length[0] - float(surround.first[0]);
    float last_cell = float(surround.size[0] - 1);

    Hits hits = {0, 0};
#pragma unroll 1
    for (int z = first_z; z < first_z + ROW_SPAN; z++) {
        float spare_z = 1 - grid_gap2(grid, 2, place.z, z);
        const uint16_t *rows =
            table + ((z - surround.first[2]) * surround.size[1] + first_y - surround.first[1]) *
                        table_width;
#pragma unroll
        for (int y = 0; y < ROW_SPAN; y++) {
            if (gaps_y[y] >= spare_z)
                continue;
            float chord = grid_root(spare_z - gaps_y[y]) * grid->cells_per_length[0];
            int first = rows[y * table_width + int(fmaxf(cell - chord, 0))];
            int end = rows[y * table_width + int(fminf(cell + chord, last_cell)) + 1];
            unsigned wanted = ~0U << (first % 4);
            for (int at = first & ~3; at < end; at += RUN, wanted = ~0U) {
                unsigned mask = staged.test_eight(own, at);
                if (at + 8 < end)
                    mask |= staged.test_eight(own, at + 8) << 8;
                /* These shifts give 0 from 32 bits on. */
                mask &= wanted & ~__funnelshift_lc(0, ~0U, end - at) &
                        ~__funnelshift_lc(0, 1, self - at);
                words[min(hits.masks, search.room.masks) * BLOCK] = mask << RUN | at;
                hits.masks += mask != 0;
                hits.length += __popc(mask);
            }
        }
    }
    return hits;
}

/* Unpacks the words in step with the other lanes, so that a warp stores whole lines. */
__device__ void write_list(const Search &search, int i, Hits hits, uint32_t *words) {
    /* After the last hit, this word yields the padding's share of the last group. */
    words[hits.masks * BLOCK] = ~0U << RUN;
    unsigned padding = padding_for(search.anchors[i]);
    uint4 *groups = static_cast<uint4 *>(search.lists.entries) + i;
    uint32_t word = *words;
    for (int left = hits.length; left > 0; left -= GROUP_ENTRIES) {
        unsigned entries[GROUP_ENTRIES];
        for (int k = 0; k < GROUP_ENTRIES; k++) {
            int bit = 31 - __clz(int(word));
            entries[k] = k < left ? word + bit - RUN : padding;
            word ^= 1U << bit;
            if (word < 1U << RUN)
                word = *(words += BLOCK);
        }
        auto pair = [&](int k) { return __byte_perm(entries[k], entries[k + 1], 0x5410); };
        *groups = {pair(0), pair(2), pair(4), pair(6)};
        groups += search.lists.stride;
    }
    search.lists.lengths[i] = hits.length;
}

__global__ __launch_bounds__(BLOCK, 4) void build_staged(const __grid_constant__ Search search) {
    if (int(blockIdx.x) >= *search.draft_count)
        return;
    extern __shared__ uint4 memory[];
    __shared__ int row_cells[BLOCK], row_slots[BLOCK], row_starts[BLOCK + 1];
    __shared__ unsigned long long stage_first;
    const ChunkDraft draft = search.drafts[blockIdx.x];
    const Surround surround(search, draft);
    const Workbench bench(search.columns, search.room);
    const HalfPlaces staged = half_places_for(search.grid, surround,
                                              reinterpret_cast<__half *>(memory), bench.stage_room);
    uint16_t *table = reinterpret_cast<uint16_t *>(staged.along[2] + bench.stage_room);
    uint32_t *words = reinterpret_cast<uint32_t *>(table + bench.table_bytes / 2) + threadIdx.x;
    bool active = int(threadIdx.x) < draft.count;
    int i = draft.first + int(threadIdx.x);
    Ticket ticket = search.tickets[active ? i : draft.first];
    float4 place = search.places[ticket.turn];

    int stage_count = lay_out_rows(search, surround, row_cells, row_slots, row_starts);
    if (threadIdx.x == 0) {
        stage_first = atomicAdd(&search.tally->needed.all_stages, stage_count);
        atomicMax(&search.tally->needed.stage, stage_count);
    }
    __syncthreads();
    if (stage_count > search.room.stage || stage_first + stage_count > search.room.all_stages)
        return;

    /* A quarter of a warp takes a row, with several loads in flight for each lane. */
    constexpr int ROW_LANES = 8;
    constexpr int DEPTH = 5;
    int *stage = search.lists.stages + stage_first;
    bool boundary = false;
    bool images = false;
    for (int row = threadIdx.x / ROW_LANES; row < surround.rows(); row += BLOCK / ROW_LANES) {
        const int slot_to_stage = row_starts[row] - row_slots[row];
        const int row_end = row_starts[row + 1];
        int cell = int(threadIdx.x % ROW_LANES);
        for (int at = row_starts[row] + cell; at < row_end || cell <= surround.size[0];) {
            int starts[DEPTH];
            float4 others[DEPTH];
            for (int k = 0; k < DEPTH; k++) {
                starts[k] = __ldg(&search.cell_starts[row_cells[row] +
                                                      min(cell + k * ROW_LANES, surround.size[0])]);
                others[k] = __ldg(
                    &search.places[at + k * ROW_LANES < row_end ? at + k * ROW_LANES - slot_to_stage
                                                                : 0]);
            }
            for (int k = 0; k < DEPTH; k++, at += ROW_LANES, cell += ROW_LANES) {
                if (cell <= surround.size[0])
                    table[row * bench.table_width + cell] = uint16_t(starts[k] + slot_to_stage);
                if (at >= row_end)
                    continue;
                int site = __float_as_int(others[k].w);
                staged.set(at, others[k]);
                stage[at] = site;
                boundary |= is_received(search, site);
                images |= site >= search.counts.owned + search.counts.received;
            }
        }
    }
    boundary = __syncthreads_or(boundary);
    images = __syncthreads_or(images);
    if (threadIdx.x == 0)
        file_chunk(search,
                   {stage_first, images, draft.first, uint16_t(draft.count), uint16_t(stage_count)},
                   boundary);

    Hits hits = {0, 0};
    if (active) {
        int row = (grid_index(&search.grid, 2, place.z, 0) - surround.first[2]) * surround.size[1] +
                  grid_index(&search.grid, 1, place.y, 0) - surround.first[1];
        int self = ticket.turn - row_slots[row] + row_starts[row];
        hits = find_hits(search, surround, staged, table, bench.table_width, place, self, words);
        if (hits.masks <= search.room.masks && hits.length <= search.room.length)
            write_list(search, i, hits, words);
    }
    note_need(&search.tally->needed.masks, hits.masks);
    note_need(&search.tally->needed.length, hits.length);
}

__global__ void build_unstaged(const __grid_constant__ Search search) {
    if (int(blockIdx.x) >= *search.draft_count)
        return;
    const Grid *grid = &search.grid;
    const ChunkDraft draft = search.drafts[blockIdx.x];
    int length = 0;
    bool boundary = false;
    if (int(threadIdx.x) < draft.count) {
        int i = draft.first + int(threadIdx.x);
        float4 own = search.places[search.tickets[i].turn];
        Place place = {own.x, own.y, own.z};
        int *list = static_cast<int *>(search.lists.entries) + i;
        for (int row = 0; row < ROW_SPAN * ROW_SPAN; row++) {
            int y = grid_home_row(grid, 1, place.y) - ROW_REACH + row % ROW_SPAN;
            int z = grid_home_row(grid, 2, place.z) - ROW_REACH + row / ROW_SPAN;
            float gap2 = grid_gap2(grid, 1, place.y, y) + grid_gap2(grid, 2, place.z, z);
            if (gap2 >= 1)
                continue;
            CellSpan cells = grid_chord(grid, grid_row_start(grid, y, z), place.x, gap2);
            int end = search.cell_starts[cells.end];
            for (int slot = search.cell_starts[cells.first]; slot < end; slot++) {
                float4 other = search.places[slot];
                int site = __float_as_int(other.w);
                if (site == i || !places_within_reach(place, other.x, other.y, other.z))
                    continue;
                if (length < search.room.length)
                    list[length * search.lists.stride] = site;
                length++;
                boundary |= is_received(search, site);
            }
        }
        search.lists.lengths[i] = length;
    }
    note_need(&search.tally->needed.length, length);
    boundary = __syncthreads_or(boundary);
    if (threadIdx.x == 0)
        file_chunk(search, {0, true, draft.first, uint16_t(draft.count), 0}, boundary);
}

bool stage_fits(const GpuBackend *self) {
    const Grid &grid = self->grid;
    const Columns &columns = self->columns;
    const ListSizes &room = self->list_room;
    float width = std::max(float(columns.longest + 2 * CELLS_PER_REACH) * grid.cell_size[0],
                           float(columns.widest + 2 * ROW_REACH) *
                               std::max(grid.cell_size[1], grid.cell_size[2]));
    return width < 2 * WIDEST_HALF_STAGE && room.stage <= MOST_STAGED &&
           Workbench(columns, room).bytes <= self->gpu->shared_limit &&
           room.stage * self->staged_site_bytes <= self->gpu->shared_limit;
}

void try_lists(GpuBackend *self) {
    Gpu *gpu = self->gpu;
    const ListSizes &room = self->list_room;
    self->staged = stage_fits(self);
    size_t entry_size = self->staged ? sizeof(uint16_t) : sizeof(int);
    self->entries.reserve(self->lists().stride * room.length * entry_size);
    self->lengths.reserve(self->counts.owned);
    if (self->staged)
        self->stages.reserve(room.all_stages);
    Search search = {self->grid,
                     self->columns,
                     self->counts,
                     self->cell_starts,
                     self->places,
                     self->site_tickets,
                     self->anchors.data(),
                     self->drafts.data(),
                     self->draft_count,
                     self->chunks.data(),
                     self->chunk_room,
                     self->lists(),
                     room,
                     self->list_tally.zeroed(1)};
    if (self->staged)
        build_staged<<<self->chunk_room, BLOCK, Workbench(self->columns, room).bytes,
                       gpu->stream>>>(search);
    else
        build_unstaged<<<self->chunk_room, BLOCK, 0, gpu->stream>>>(search);
    CUDA_CHECK(gpu, cudaGetLastError());
    gpu_download(gpu, &self->built, search.tally, sizeof self->built);
}

/* True if there was too little. */
template <class T> bool grow(T &room, T needed, T granule) {
    if (needed <= room)
        return false;
    room = (needed + needed / 32 + granule - 1) / granule * granule;
    return true;
}

} // namespace

void gpu_prepare_lists(Gpu *gpu) {
    allow_all_shared_memory(gpu, build_staged);
}

void gpu_build_lists(Backend *backend, SiteCounts counts) {
    Traced traced("lists");
    GpuBackend *self = static_cast<GpuBackend *>(backend);
    size_t site_size = self->kernels->site_size;
    size_t site_bytes = size_t(counts.owned + counts.received) * site_size;
    self->counts = counts;
    self->sites.reserve(site_bytes, counts.owned * site_size);
    self->next_sites.reserve(site_bytes);
    if (self->model->eam) {
        self->embedded_sites.reserve(site_bytes);
        self->embedding_energies.reserve(counts.owned);
    }
    self->halo_out.reserve((self->link_count - counts.images) * site_size);
    self->overlapping = counts.received > 0 || self->link_count > counts.images;
    self->built = {};
    if (counts.owned == 0)
        return;
    order_sites(self);
    ListSizes &room = self->list_room;
    const ListSizes &needed = self->built.needed;
    for (bool again = true; again;) {
        try_lists(self);
        again = grow(room.all_stages, needed.all_stages, 1ULL);
        again |= grow(room.stage, needed.stage, 32);
        again |= grow(room.masks, needed.masks, 1);
        again |= grow(room.length, needed.length, GROUP_ENTRIES);
    }
}
