/* Full neighbour lists: each particle adds up its own force, so threads never meet. */
#include "base/memory.h"
#include "cpu/simd.h"
#include "cpu/state.h"

static AnchorPosition site_position(const Cpu *cpu, int site) {
    const SiteCounts *counts = &cpu->counts;
    if (site < counts->owned)
        return cpu->anchor_positions[site];
    if (site < counts->owned + counts->received)
        return ((const AnchorPosition *)cpu->inbox)[site - counts->owned];
    return cpu->ghost_positions[cpu->link_count - (cpu_first_padding(cpu) - site)];
}

static void order_sites(Cpu *cpu) {
    const Grid *grid = &cpu->grid;
    int sites = cpu_first_padding(cpu);
    RESERVE(cpu->job, cpu->cell_of, sites);
#pragma omp parallel for num_threads(cpu_team(cpu))
    for (int site = 0; site < sites; site++)
        cpu->cell_of[site] = grid_cell(grid, grid_place(grid, site_position(cpu, site)));
    cpu_order_by_cell(cpu, sites);

    /* Rows are read in whole granules, so the last may be overrun. */
    for (int k = 0; k < 3; k++) {
        RESERVE(cpu->job, cpu->places[k], sites + LIST_GRANULE);
        memset(cpu->places[k] + sites, 0, sizeof(float) * LIST_GRANULE);
    }
    memset(cpu->order + sites, 0, sizeof(int) * LIST_GRANULE);
#pragma omp parallel for num_threads(cpu_team(cpu))
    for (int slot = 0; slot < sites; slot++) {
        Place place = grid_place(grid, site_position(cpu, cpu->order[slot]));
        cpu->places[0][slot] = place.x;
        cpu->places[1][slot] = place.y;
        cpu->places[2][slot] = place.z;
    }
}

/* Writes to `found`, which has room for a granule, those of the first `count` sites from `slot` on
 * that are neighbours of `self`. Returns how many. */
typedef int SiftFunction(const Cpu *cpu, int self, Place place, int slot, int count, int *found);

FORMULA int sift_baseline(const Cpu *cpu, int self, Place place, int slot, int count, int *found) {
    int kept = 0;
    for (int at = slot; at < slot + count && at < slot + LIST_GRANULE; at++) {
        found[kept] = cpu->order[at];
        kept +=
            cpu->order[at] != self &&
            places_within_reach(place, cpu->places[0][at], cpu->places[1][at], cpu->places[2][at]);
    }
    return kept;
}

#ifdef __x86_64__
/* Compilers do not vectorise a compaction, so this one is spelt out. */
TARGET_AVX2 static inline int sift_avx2(const Cpu *cpu, int self, Place place, int slot, int count,
                                        int *found) {
    /* For each set of four lanes, their numbers as bytes. */
    static const uint32_t lanes_of[16] = {0,      0,        1,        0x0100,    2,      0x0200,
                                          0x0201, 0x020100, 3,        0x0300,    0x0301, 0x030100,
                                          0x0302, 0x030200, 0x030201, 0x03020100};
    __m256 x = _mm256_loadu_ps(cpu->places[0] + slot) - _mm256_set1_ps(place.x);
    __m256 y = _mm256_loadu_ps(cpu->places[1] + slot) - _mm256_set1_ps(place.y);
    __m256 z = _mm256_loadu_ps(cpu->places[2] + slot) - _mm256_set1_ps(place.z);
    __m256 distance2 = _mm256_fmadd_ps(z, z, _mm256_fmadd_ps(y, y, x * x));
    __m256i sites = _mm256_loadu_si256((const __m256i *)(cpu->order + slot));
    __m256i wanted = _mm256_andnot_si256(
        _mm256_cmpeq_epi32(sites, _mm256_set1_epi32(self)),
        _mm256_cmpgt_epi32(_mm256_set1_epi32(count), _mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7)));
    __m256 near = _mm256_cmp_ps(distance2, _mm256_set1_ps(1), _CMP_LT_OQ);
    unsigned mask = (unsigned)_mm256_movemask_ps(_mm256_and_ps(near, _mm256_castsi256_ps(wanted)));
    uint64_t lanes = lanes_of[mask % 16] | (uint64_t)(lanes_of[mask / 16] + 0x04040404)
                                               << (8 * __builtin_popcount(mask % 16));
    __m256i picks = _mm256_cvtepu8_epi32(_mm_cvtsi64_si128((int64_t)lanes));
    _mm256_storeu_si256((__m256i *)found, _mm256_permutevar8x32_epi32(sites, picks));
    return __builtin_popcount(mask);
}
#else
#define sift_avx2 sift_baseline
#endif

enum { ROW_SPAN = 2 * ROW_REACH + 1 };

/* The slots to search in each nearby row; an empty span for a row out of reach. Finding them all
 * first keeps their latency out of the search. */
FORMULA void find_spans(const Cpu *cpu, Place place, CellSpan spans[ROW_SPAN * ROW_SPAN]) {
    const Grid *grid = &cpu->grid;
    int first_y = grid_home_row(grid, 1, place.y) - ROW_REACH;
    int first_z = grid_home_row(grid, 2, place.z) - ROW_REACH;
    enum { LANES = 32 };
    int firsts[LANES];
    int ends[LANES];
    for (int row = 0; row < LANES; row++) {
        int y = first_y + row % ROW_SPAN;
        int z = first_z + row / ROW_SPAN;
        float gap2 = grid_gap2(grid, 1, place.y, y) + grid_gap2(grid, 2, place.z, z);
        CellSpan cells = grid_chord(grid, 0, place.x, gap2 < 1 ? gap2 : 1);
        firsts[row] = cells.first;
        ends[row] = gap2 < 1 ? cells.end : cells.first;
    }
    for (int z = 0; z < ROW_SPAN; z++)
        for (int y = 0; y < ROW_SPAN; y++) {
            const int *starts = cpu->cell_starts + grid_row_start(grid, first_y + y, first_z + z);
            int row = z * ROW_SPAN + y;
            spans[row] = (CellSpan){starts[firsts[row]], starts[ends[row]]};
        }
}

/* Returns 0, or the room that the list needs and did not have. */
FORMULA int build_list(Cpu *cpu, int self, SiftFunction *sift) {
    Place place = grid_place(&cpu->grid, cpu->anchor_positions[self]);
    CellSpan spans[ROW_SPAN * ROW_SPAN];
    find_spans(cpu, place, spans);
    int *list = cpu->neighbours + (int64_t)self * cpu->list_stride;
    int last_room = cpu->list_stride - LIST_GRANULE;
    int length = 0;
    for (int row = 0; row < ROW_SPAN * ROW_SPAN; row++) {
        int slot = spans[row].first;
        do {
            length += sift(cpu, self, place, slot, spans[row].end - slot,
                           list + (length < last_room ? length : last_room));
            slot += LIST_GRANULE;
        } while (slot < spans[row].end);
    }
    if (length > last_room)
        return length + LIST_GRANULE;

    int padding = cpu_first_padding(cpu) + padding_for(cpu->anchors[self]);
    for (int k = 0; k < LIST_GRANULE; k++)
        list[length + k] = padding;
    int received = 0;
    if (cpu->counts.received > 0)
        for (int k = 0; k < length; k++)
            received |= (unsigned)(list[k] - cpu->counts.owned) < (unsigned)cpu->counts.received;
    cpu->lists[self] = (CpuList){length, received ? PART_BOUNDARY : PART_INTERIOR};
    return 0;
}

FORMULA int build_block(Cpu *cpu, int first, SiftFunction *sift) {
    int needed = 0;
    for (int i = first; i < first + CPU_BLOCK && i < cpu->counts.owned; i++) {
        int room = build_list(cpu, i, sift);
        needed = room > needed ? room : needed;
    }
    return needed;
}

static int build_block_baseline(Cpu *cpu, int first) {
    return build_block(cpu, first, sift_baseline);
}

TARGET_AVX2 static int build_block_avx2(Cpu *cpu, int first) {
    return build_block(cpu, first, sift_avx2);
}

/* Returns 0, or the stride that the longest list needs. */
static int try_lists(Cpu *cpu) {
    int needed = 0;
#pragma omp parallel for num_threads(cpu_team(cpu)) schedule(dynamic) reduction(max : needed)
    for (int first = 0; first < cpu->counts.owned; first += CPU_BLOCK) {
        int room = cpu->simd == SIMD_BASELINE ? build_block_baseline(cpu, first)
                                              : build_block_avx2(cpu, first);
        needed = room > needed ? room : needed;
    }
    return needed;
}

void cpu_build_lists(Backend *backend, SiteCounts counts) {
    Cpu *cpu = (Cpu *)backend;
    const Job *job = cpu->job;
    size_t site_size = cpu->kernels->site_size;
    cpu->counts = counts;
    for (int copy = 0; copy < 2; copy++)
        cpu->sites[copy] = memory_reserve(job, cpu->sites[copy],
                                          cpu_first_padding(cpu) + PADDING_SITES, site_size);
    cpu->halo_out = memory_reserve(job, cpu->halo_out, cpu->link_count - counts.images, site_size);
    if (cpu->model->eam) {
        cpu->embedded_sites = memory_reserve(job, cpu->embedded_sites,
                                             cpu_first_padding(cpu) + PADDING_SITES, site_size);
        RESERVE(job, cpu->embedding_energies, counts.owned);
    }
    RESERVE(job, cpu->lists, counts.owned);
    order_sites(cpu);

    int needed = cpu->list_stride > 0 ? 0 : LIST_GRANULE;
    do {
        if (needed > 0)
            cpu->list_stride = (needed + needed / 16 + LIST_GRANULE) / LIST_GRANULE * LIST_GRANULE;
        RESERVE(job, cpu->neighbours, (int64_t)counts.owned * cpu->list_stride);
        needed = try_lists(cpu);
    } while (needed > 0);
}
