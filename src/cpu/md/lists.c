/* Full neighbour lists: each atom adds up its own force, so threads never meet. */
#include "cpu/md/state.h"

void cpu_order_by_bin(Md *md, int items) {
    CpuMd *cpu = md->own;
    int bins = binning_bin_count(&md->atoms.binning);
    DEVICE_ZERO(md->engine.device, cpu->bin_starts, bins + 2);
    DEVICE_RESERVE(md->engine.device, cpu->order, items + LIST_GRANULE);
    int *starts = cpu->bin_starts;
    for (int i = 0; i < items; i++)
        if (cpu->bin_of[i] >= 0)
            starts[cpu->bin_of[i] + 2]++;
    for (int bin = 2; bin < bins + 2; bin++)
        starts[bin] += starts[bin - 1];
    for (int i = 0; i < items; i++)
        if (cpu->bin_of[i] >= 0)
            cpu->order[starts[cpu->bin_of[i] + 1]++] = i;
}

static void bin_atoms(Md *md) {
    const Atoms *atoms = &md->atoms;
    CpuMd *cpu = md->own;
    int count = atoms->stored;
    DEVICE_RESERVE(md->engine.device, cpu->bin_of, count);
#pragma omp parallel for num_threads(cpu_team(md))
    for (int atom = 0; atom < count; atom++)
        cpu->bin_of[atom] = binning_bin(&atoms->binning, atom_bin_point(atoms, atom));
    cpu_order_by_bin(md, count);

    /* Rows are read in whole granules, so the last may be overrun. */
    for (int k = 0; k < 3; k++)
        DEVICE_RESERVE(md->engine.device, cpu->points[k], count + LIST_GRANULE);
#pragma omp parallel for num_threads(cpu_team(md))
    for (int slot = 0; slot < count; slot++) {
        BinPoint point = atom_bin_point(atoms, cpu->order[slot]);
        cpu->points[0][slot] = point.x;
        cpu->points[1][slot] = point.y;
        cpu->points[2][slot] = point.z;
    }
}

/* Writes to `found`, which has room for a granule, those of the first `count` atoms from `slot` on
 * that are neighbours of `self`. Returns how many. */
typedef int SiftFunction(const CpuMd *cpu, int self, BinPoint point, int slot, int count,
                         int *found);

FORMULA int sift_baseline(const CpuMd *cpu, int self, BinPoint point, int slot, int count,
                          int *found) {
    int kept = 0;
    for (int at = slot; at < slot + count && at < slot + LIST_GRANULE; at++) {
        found[kept] = cpu->order[at];
        kept +=
            cpu->order[at] != self &&
            points_within_cutoff(point, cpu->points[0][at], cpu->points[1][at], cpu->points[2][at]);
    }
    return kept;
}

#ifdef __x86_64__
/* Compilers do not vectorise a compaction, so this one is spelt out. */
TARGET_AVX2 static inline int sift_avx2(const CpuMd *cpu, int self, BinPoint point, int slot,
                                        int count, int *found) {
    /* For each set of four lanes, their numbers as bytes. */
    static const uint32_t lanes_of[16] = {0,      0,        1,        0x0100,    2,      0x0200,
                                          0x0201, 0x020100, 3,        0x0300,    0x0301, 0x030100,
                                          0x0302, 0x030200, 0x030201, 0x03020100};
    __m256 x = _mm256_loadu_ps(cpu->points[0] + slot) - _mm256_set1_ps(point.x);
    __m256 y = _mm256_loadu_ps(cpu->points[1] + slot) - _mm256_set1_ps(point.y);
    __m256 z = _mm256_loadu_ps(cpu->points[2] + slot) - _mm256_set1_ps(point.z);
    __m256 distance2 = _mm256_fmadd_ps(z, z, _mm256_fmadd_ps(y, y, x * x));
    __m256i atoms = _mm256_loadu_si256((const __m256i *)(cpu->order + slot));
    __m256i wanted = _mm256_andnot_si256(
        _mm256_cmpeq_epi32(atoms, _mm256_set1_epi32(self)),
        _mm256_cmpgt_epi32(_mm256_set1_epi32(count), _mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7)));
    __m256 near = _mm256_cmp_ps(distance2, _mm256_set1_ps(1), _CMP_LT_OQ);
    unsigned mask = (unsigned)_mm256_movemask_ps(_mm256_and_ps(near, _mm256_castsi256_ps(wanted)));
    uint64_t lanes = lanes_of[mask % 16] | (uint64_t)(lanes_of[mask / 16] + 0x04040404)
                                               << (8 * __builtin_popcount(mask % 16));
    __m256i picks = _mm256_cvtepu8_epi32(_mm_cvtsi64_si128((int64_t)lanes));
    _mm256_storeu_si256((__m256i *)found, _mm256_permutevar8x32_epi32(atoms, picks));
    return __builtin_popcount(mask);
}
#else
#define sift_avx2 sift_baseline
#endif

enum { ROW_SPAN = 2 * STENCIL_ROWS + 1 };

/* The slots to search in each nearby row; an empty span for a row beyond the list cutoff. Finding
 * them all first keeps their latency out of the search. */
FORMULA void find_spans(const Binning *binning, const CpuMd *cpu, BinPoint point,
                        BinSpan spans[ROW_SPAN * ROW_SPAN]) {
    int first_y = binning_home_row(binning, 1, point.y) - STENCIL_ROWS;
    int first_z = binning_home_row(binning, 2, point.z) - STENCIL_ROWS;
    enum { ROWS = 32 };
    int firsts[ROWS];
    int ends[ROWS];
    for (int row = 0; row < ROWS; row++) {
        int y = first_y + row % ROW_SPAN;
        int z = first_z + row / ROW_SPAN;
        float gap2 = binning_gap2(binning, 1, point.y, y) + binning_gap2(binning, 2, point.z, z);
        BinSpan bins = binning_stencil_row(binning, 0, point.x, gap2 < 1 ? gap2 : 1);
        firsts[row] = bins.first;
        ends[row] = gap2 < 1 ? bins.end : bins.first;
    }
    for (int z = 0; z < ROW_SPAN; z++)
        for (int y = 0; y < ROW_SPAN; y++) {
            const int *starts =
                cpu->bin_starts + binning_row_start(binning, first_y + y, first_z + z);
            int row = z * ROW_SPAN + y;
            spans[row] = (BinSpan){starts[firsts[row]], starts[ends[row]]};
        }
}

static int drop_distant(const Atoms *atoms, int self, int *list, int length) {
    int kept = 0;
    for (int k = 0; k < length; k++) {
        list[kept] = list[k];
        kept += atoms_are_near(atoms, self, list[k]);
    }
    return kept;
}

/* Returns 0, or the room that the list needs and did not have. */
FORMULA int build_list(const Md *md, int self, SiftFunction *sift) {
    const Atoms *atoms = &md->atoms;
    const CpuMd *cpu = md->own;
    BinPoint point = atom_bin_point(atoms, self);
    BinSpan spans[ROW_SPAN * ROW_SPAN];
    find_spans(&atoms->binning, cpu, point, spans);
    int *list = list_of_atom(atoms, self);
    int last_room = (int)atoms->lists.atom_stride - LIST_GRANULE;
    int length = 0;
    for (int row = 0; row < ROW_SPAN * ROW_SPAN; row++) {
        int slot = spans[row].first;
        do {
            length += sift(cpu, self, point, slot, spans[row].end - slot,
                           list + (length < last_room ? length : last_room));
            slot += LIST_GRANULE;
        } while (slot < spans[row].end);
    }
    if (length > last_room)
        return length + LIST_GRANULE;

    if (binning_squeezes_near(&atoms->binning, atoms->references[self]))
        length = drop_distant(atoms, self, list, length);
    atoms->lists.lengths[self] = length;
    return 0;
}

/* Pads the lists of a group, and of any lanes past the last atom. Returns its Part. */
FORMULA Part close_group(const Atoms *atoms, int first) {
    int padded = (longest_list(atoms, first) + LIST_GRANULE - 1) & -LIST_GRANULE;
    int end = group_end(atoms, first);
    int received = 0;
    for (int i = first; i < first + LANES; i++) {
        int *list = list_of_atom(atoms, i);
        int padding = atoms->stored + padding_for(atoms->packed_references[min_int(i, end - 1)]);
        for (int k = i < end ? atoms->lists.lengths[i] : 0; k < padded; k++)
            list[k] = padding;
        for (int k = 0; k < padded && atoms->counts.received > 0; k++)
            received |=
                (unsigned)(list[k] - atoms->counts.owned) < (unsigned)atoms->counts.received;
    }
    return received ? PART_BOUNDARY : PART_INTERIOR;
}

FORMULA int build_block(const Md *md, int first, SiftFunction *sift) {
    int needed = 0;
    int end = min_int(first + CPU_BLOCK, md->atoms.counts.owned);
    for (int i = first; i < end; i++) {
        int room = build_list(md, i, sift);
        needed = room > needed ? room : needed;
    }
    for (; first < end && needed == 0; first += LANES)
        memset(((const CpuMd *)md->own)->parts + first, close_group(&md->atoms, first), LANES);
    return needed;
}

static int build_block_baseline(const Md *md, int first) {
    return build_block(md, first, sift_baseline);
}

TARGET_AVX2 static int build_block_avx2(const Md *md, int first) {
    return build_block(md, first, sift_avx2);
}

/* Returns 0, or the stride that the longest list needs. */
static int try_lists(const Md *md) {
    int needed = 0;
#pragma omp parallel for num_threads(cpu_team(md)) schedule(dynamic) reduction(max : needed)
    for (int first = 0; first < md->atoms.counts.owned; first += CPU_BLOCK) {
        int room = cpu_md_simd(md) == SIMD_BASELINE ? build_block_baseline(md, first)
                                                    : build_block_avx2(md, first);
        needed = room > needed ? room : needed;
    }
    return needed;
}

void cpu_build_lists(Md *md) {
    Device *device = md->engine.device;
    NeighbourLists *lists = &md->atoms.lists;
    size_t rows = (size_t)md->atoms.counts.owned + LANES;
    DEVICE_RESERVE(device, ((CpuMd *)md->own)->parts, rows);
    bin_atoms(md);
    lists->entry_stride = 1;
    size_t needed = lists->atom_stride > 0 ? 0 : LIST_GRANULE;
    do {
        if (needed > 0)
            lists->atom_stride =
                (needed + needed / 16 + LIST_GRANULE) / LIST_GRANULE * LIST_GRANULE;
        lists->entries =
            device_reserve(device, lists->entries, rows * lists->atom_stride * sizeof(int), 0);
        needed = (size_t)try_lists(md);
    } while (needed > 0);
}
