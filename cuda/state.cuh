/* The GPU back end's memory, and its parts.
 *
 * The grid's rows are bundled into columns, and each column is cut along x into chunks: up to BLOCK
 * particles in a compact box. Owned particles are ordered by chunk, and row by row within it. A
 * block of threads takes a chunk. It stages every site near that box in shared memory, so lists
 * hold 16-bit places on the stage. Where a stage would not fit, lists hold site numbers and sites
 * come from memory. */
#pragma once

#include "owned.cuh"

constexpr int WIDEST_COLUMN = 8;

/* The inner rows of the grid along y and z, spread evenly over columns. */
struct Columns {
    int rows[2], count[2];
    int widest;  /* in rows */
    int longest; /* the most cells along x that one chunk may span */

    __host__ __device__ int total() const {
        return count[0] * count[1];
    }

    __device__ int of_row(int side, int row) const {
        return int(uint64_t(row - ROW_REACH) * count[side] / rows[side]);
    }

    __device__ int first_row(int side, int column) const {
        return ROW_REACH + int((uint64_t(column) * rows[side] + count[side] - 1) / count[side]);
    }
};

/* An item's cell, and its turn among that cell's items. */
struct alignas(8) Ticket {
    int cell, turn;
};

/* A particle in order of column and x. Its row is that within its column. */
struct alignas(8) Queued {
    int source;
    unsigned cell : 26, row : 6;
};

struct alignas(16) Chunk {
    uint64_t stage_first : 63, has_images : 1;
    int first;
    uint16_t count, stage_count;
};

/* A chunk before its lists are built. */
struct ChunkDraft {
    int first, count;
    int column, first_cell, last_cell;
};

/* A staged list is read eight entries at a time, group by group across the particles. */
constexpr int GROUP_ENTRIES = 8;

struct Lists {
    void *entries;
    size_t stride;  /* particles between one group, or unstaged entry, and the next */
    int *lengths;   /* without the padding */
    int *stages;    /* the site at each place of each stage */
    int stage_room; /* of the largest; 0 if the lists are not staged */
};

/* How much each part of the lists needs, or may take. */
struct ListSizes {
    unsigned long long all_stages;
    int stage, masks, length;
};

struct ListTally {
    ListSizes needed;
    int chunks[2]; /* by Part */
};

/* What the blocks of a pass add up. The last one posts it to the host and resets it. */
struct PassTally {
    Outcome outcome;
    unsigned blocks_done;
    Totals totals;
};

struct Mailbox {
    /* A pass with no fault and no totals fits in its notice, one store that needs no fence. */
    struct {
        Outcome outcome; /* if detailed */
        volatile uint64_t notice;
    } slots[2];
    Totals totals;

    static constexpr uint64_t AGE_MASK = 3, DETAILED = 4, SERIAL_UNIT = 8;

    __host__ __device__ static uint64_t notice_for(uint64_t serial, bool detailed, int64_t lists) {
        return serial * SERIAL_UNIT + (detailed ? DETAILED : 0) + uint64_t(lists);
    }
};

struct GpuBackend;

/* What depends on the precision. */
struct GpuKernels {
    size_t site_size;
    void (*prepare)(GpuBackend *self, double skin);
    void (*set_zones)(GpuBackend *self, const HaloPlan *plan);
    /* Moves particles and arrivals to their chunks in `to`, with new sites. */
    void (*place_sorted)(GpuBackend *self, Owned to, const Arrivals &arrivals, const Queued *queue);
    void (*pack_halo)(GpuBackend *self, Sweep sweep, int count);
    void (*advance)(GpuBackend *self, const Pass *pass, Sweep sweep, const Chunk *chunks, int count,
                    cudaStream_t stream);
};

extern const GpuKernels gpu_kernels_mixed, gpu_kernels_double;

struct GpuBackend : Backend {
    GpuBackend(Gpu *owner, const Model *physics) : gpu(owner), model(physics) {}

    Gpu *gpu;
    const Model *model;
    const GpuKernels *kernels = nullptr;
    void *rules = nullptr; /* StepRules */
    DeviceArray<char> tables{gpu};
    size_t staged_site_bytes = 0;

    SiteCounts counts = {};
    DeviceArray<double> motions{gpu}, next_motions{gpu};
    DeviceArray<char> sites{gpu}, next_sites{gpu};
    DeviceArray<double> masses{gpu}, spare_masses{gpu};
    DeviceArray<int> shelves{gpu}, free_shelves{gpu};
    DeviceArray<Label> labels{gpu};
    int shelf_count = 0, free_count = 0;
    DeviceArray<char> embedded_sites{gpu}; /* EAM's, between its sweeps */
    DeviceArray<double> embedding_energies{gpu};
    float lead = 0; /* longest_lead() */
    DeviceArray<Forecast> forecasts{gpu};
    AnchorPosition *anchor_positions = nullptr; /* borrows `entries` during a rebuild */
    DeviceArray<uint64_t> anchors{gpu};

    DeviceArray<char> inbox_bytes{gpu};
    DeviceArray<Cut> cuts{gpu};
    int64_t cuts_serial = 0;
    DeviceArray<Particle> leavers{gpu};
    DeviceArray<unsigned long long> cursors{gpu};
    DeviceArray<Zone> zones{gpu};
    DeviceArray<char> zone_shifts{gpu};
    int64_t plan_serial = 0;
    DeviceArray<Link> links{gpu}; /* those sent away, then the images */
    int link_count = 0;
    DeviceArray<AnchorPosition> ghost_positions{gpu};
    DeviceArray<char> halo_out{gpu};

    Grid grid = {};
    Columns columns = {};
    DeviceArray<int> cell_counters{gpu}; /* the next three, to be zeroed in one go */
    int *column_starts = nullptr, *draft_count = nullptr, *cell_starts = nullptr;
    size_t early_ticket_room = 0; /* 0 if none were drawn */
    DeviceArray<char> scan_workspace{gpu};
    /* These two borrow next_motions while the lists are built. */
    float4 *places = nullptr; /* by cell, with the site's number in w */
    Ticket *site_tickets = nullptr;

    DeviceArray<ChunkDraft> drafts{gpu};
    DeviceArray<Chunk> chunks{gpu}; /* interior from the front, boundary from `chunk_room` down */
    int chunk_room = 0;
    DeviceArray<char> entries{gpu};
    DeviceArray<int> lengths{gpu}, stages{gpu};
    DeviceArray<ListTally> list_tally{gpu};
    ListSizes list_room = {0, 0, 0, GROUP_ENTRIES};
    ListTally built = {};
    bool staged = true;

    DeviceArray<PassTally> pass_tally{gpu};
    Mailbox *mailbox = nullptr; /* in host memory that the GPU writes */
    uint64_t passes_started = 0, passes_read = 0;
    bool overlapping = false; /* a halo travels */
    cudaEvent_t foreground_done = nullptr, background_done = nullptr;

    static size_t plane_stride(size_t count) {
        return (count + WARP - 1) / WARP * WARP;
    }

    static MotionPlanes planes_of(const DeviceArray<double> &array) {
        return {array.data(), array.capacity() / 6 / WARP * WARP};
    }

    Owned owned() const {
        return {planes_of(motions), masses.data(),    model->common_mass,
                shelves.data(),     labels.data(),    sites.data(),
                kernels->site_size, forecasts.data(), lead};
    }

    Lists lists() const {
        return {entries.data(), plane_stride(counts.owned), lengths.data(), stages.data(),
                built.needed.stage};
    }

    /* The sites whose ghosts a sweep needs. */
    char *sites_for(Sweep sweep) const {
        return (model->eam && sweep == SWEEP_FORCE ? embedded_sites : sites).data();
    }
};

/* particles.cu */
void gpu_load(Backend *backend, const Particles *particles, double skin);
void gpu_sample(Backend *backend, int stride, WeightedPoint *points);
void gpu_store(Backend *backend, Particle *particles);
Owned reserve_spares(GpuBackend *self, int count);
void adopt_spares(GpuBackend *self, int count);

/* migrate.cu */
const void *gpu_pack_leavers(Backend *backend, const Decomposition *decomposition, int64_t *counts);
void gpu_sort(Backend *backend, const Grid *grid, int arrivals, int owned);

/* ghosts.cu */
void gpu_count_ghosts(Backend *backend, const HaloPlan *plan, int64_t *counts);
const void *gpu_pack_ghosts(Backend *backend, const HaloPlan *plan, const int64_t *starts);

/* cells.cu */
Columns plan_columns(const Grid &grid, int owned);
void order_sites(GpuBackend *self);
void draft_chunks(GpuBackend *self, int owned, const Queued *queue);

/* lists.cu */
void gpu_prepare_lists(Gpu *gpu);
void gpu_build_lists(Backend *backend, SiteCounts counts);
