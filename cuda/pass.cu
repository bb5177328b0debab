/* Short-range forces and integration on the GPU, fused in one kernel, in one precision. */
#include "neighbours.cuh"
#include "tally.cuh"

extern "C" {
#include "physics/verlet.h"
}

namespace {

struct SweepArguments {
    StepRules rules;
    Pass pass;
    const Chunk *chunks;
    Lists lists;
    SiteSource sites;
    Owned owned;
    const uint64_t *anchors;
    MotionPlanes next_motions;
    Site *next_sites;           /* a density sweep writes the embedded sites here */
    double *embedding_energies; /* null without EAM */
    Posting posting;
};

/* A thread's particle. Threads beyond the chunk's count stand by, with the first one's. */
struct Seat {
    Chunk chunk;
    bool active;
    int i;

    __device__ explicit Seat(const SweepArguments &sweep)
        : chunk(sweep.chunks[blockIdx.x]), active(threadIdx.x < chunk.count),
          i(chunk.first + (active ? int(threadIdx.x) : 0)) {}
};

__device__ void note_fault(const SweepArguments &sweep, Fault fault, int i) {
    note_news(&sweep.posting.tally->outcome.faulty[fault], fault_mark(sweep.owned.label(i)->id));
}

__device__ __noinline__ Felt feel_widely(const SweepArguments &sweep) {
    const Seat seat(sweep);
    const Laws *laws = &sweep.rules.laws;
    const Site own = sweep.sites.stored[seat.i];
    WidePairs wide = {};
    FetchedNeighbours(sweep.sites, sweep.lists, seat.chunk, seat.i, true)
        .for_each([&](const Site &other) {
            const PairFactors factors = pair_factors(laws, laws->form, &own, &other);
            wide_pairs_add(&wide, laws, &factors, true);
        });
    return wide_pairs_result(&wide);
}

template <bool Measured, class Neighbours>
__device__ Felt feel(const SweepArguments &sweep, Form form, const Site &own,
                     const Neighbours &neighbours) {
    const Laws *laws = &sweep.rules.laws;
    QuickPairs quick = {};
    neighbours.for_each([&](const Site &other) {
        const PairFactors factors = pair_factors(laws, form, &own, &other);
        quick_pairs_add(&quick, &factors, Measured);
    });
    if (__builtin_expect(quick_pairs_in_range(&quick, laws, neighbours.length), 1))
        return quick_pairs_result(&quick, neighbours.length, Measured);
    return feel_widely(sweep);
}

/* Without `Measured`, the pass measures the kinetic energy at most. */
template <bool Measured>
__device__ void step(const SweepArguments &sweep, const Seat &seat, Felt felt) {
    const Owned &owned = sweep.owned;
    const int i = seat.i;
    const Measure measure =
        Measured || sweep.pass.measure < MEASURE_ENERGY ? sweep.pass.measure : MEASURE_NOTHING;
    Stepped stepped = {};
    if (seat.active) {
        if (Measured && sweep.embedding_energies)
            felt.sums[SUM_ENERGY] += sweep.embedding_energies[i];
        const Mover mover = {owned.motions.load(i), static_cast<const Site *>(owned.sites)[i],
                             sweep.anchors[i], owned.mass(i),
                             Measured || sweep.rules.langevin ? owned.label(i) : nullptr};
        stepped = verlet_step(&sweep.rules, &sweep.pass, measure, &felt, &mover);
        sweep.next_motions.store(i, stepped.motion);
        sweep.next_sites[i] = stepped.site;
        if (sweep.pass.open)
            owned.forecasts[i] = stepped.forecast;
        if (stepped.lists != LISTS_FRESH)
            note_news(&sweep.posting.tally->outcome.lists, stepped.lists);
        if (stepped.fault != FAULT_NONE)
            note_fault(sweep, stepped.fault, i);
    }
    if (measure != MEASURE_NOTHING)
        add_totals<Measured ? TOTAL_COUNT : TOTAL_MV2 + 1>(sweep.posting, stepped.totals,
                                                           totals_measured(measure));
    finish_block(sweep.posting, measure != MEASURE_NOTHING);
}

__device__ void prefetch(const void *address) {
    asm volatile("prefetch.global.L2 [%0];" : : "l"(address));
}

constexpr int RESIDENT_BLOCKS = NBODY_MIXED ? 4 : 3;

template <Form Kind, bool Measured>
__global__ __launch_bounds__(BLOCK, Measured ? 2 : RESIDENT_BLOCKS) void advance_staged(
    const __grid_constant__ SweepArguments sweep) {
    extern __shared__ uint4 memory[];
    const Seat seat(sweep);
    const StagedNeighbours<Kind != FORM_LJ> neighbours(sweep.sites, sweep.lists, seat.chunk, seat.i,
                                                       seat.active, memory);
    const Site own = sweep.sites.stored[seat.i];
    for (int plane = 0; plane < 6; plane++)
        prefetch(&sweep.owned.motions.values[plane * sweep.owned.motions.stride + seat.i]);
    prefetch(&sweep.anchors[seat.i]);
    __syncthreads();
    step<Measured>(sweep, seat, feel<Measured>(sweep, Kind, own, neighbours));
}

__global__
__launch_bounds__(BLOCK) void advance_unstaged(const __grid_constant__ SweepArguments sweep) {
    const Seat seat(sweep);
    await_previous_kernel();
    const FetchedNeighbours neighbours(sweep.sites, sweep.lists, seat.chunk, seat.i, seat.active);
    step<true>(sweep, seat,
               feel<true>(sweep, sweep.rules.laws.form, sweep.sites.stored[seat.i], neighbours));
}

__global__ __launch_bounds__(BLOCK) void advance_with_kept_forces(
    const __grid_constant__ SweepArguments sweep) {
    const Seat seat(sweep);
    await_previous_kernel();
    double forces[3];
    sweep.next_motions.load_position(seat.i, forces);
    step<false>(sweep, seat, felt_before(forces));
}

template <class Neighbours>
__device__ void embed(const SweepArguments &sweep, const Seat &seat, bool alloy,
                      const Neighbours &neighbours) {
    const EamLaw *law = &sweep.rules.laws.eam;
    const Site own = sweep.sites.stored[seat.i];
    int64_t density = 0;
    neighbours.for_each([&](const Site &other) {
        density += eam_density_term(law, alloy, &own, &other, separation_of(&own, &other).length2);
    });
    if (!seat.active)
        return;
    Embedding embedding = eam_embed(law, own, density);
    sweep.next_sites[seat.i] = embedding.site;
    if (sweep.pass.measure >= MEASURE_ENERGY)
        sweep.embedding_energies[seat.i] = embedding.energy;
    if (embedding.beyond_table)
        note_fault(sweep, FAULT_BEYOND_TABLE, seat.i);
}

template <bool Alloy>
__global__
__launch_bounds__(BLOCK,
                  RESIDENT_BLOCKS) void embed_staged(const __grid_constant__ SweepArguments sweep) {
    extern __shared__ uint4 memory[];
    const Seat seat(sweep);
    const StagedNeighbours<Alloy> neighbours(sweep.sites, sweep.lists, seat.chunk, seat.i,
                                             seat.active, memory);
    __syncthreads();
    embed(sweep, seat, Alloy, neighbours);
}

__global__ void embed_unstaged(const __grid_constant__ SweepArguments sweep) {
    const Seat seat(sweep);
    await_previous_kernel();
    embed(sweep, seat, true,
          FetchedNeighbours(sweep.sites, sweep.lists, seat.chunk, seat.i, seat.active));
}

using Kernel = void (*)(SweepArguments);

Kernel staged_kernel(Form form, Sweep sweep, bool measured) {
#define KERNELS_OF(name) {advance_staged<name, false>, advance_staged<name, true>},
    const Kernel advancing[][2] = {EACH_FORM(KERNELS_OF)};
    if (sweep == SWEEP_FORCE)
        return advancing[form][measured];
    return form == FORM_EAM_ALLOY ? embed_staged<true> : embed_staged<false>;
}

const StepRules &rules_of(const GpuBackend *self) {
    return *static_cast<const StepRules *>(self->rules);
}

SiteSource source_of(const GpuBackend *self, Sweep sweep) {
    return {reinterpret_cast<const Site *>(self->sites_for(sweep)),
            self->counts.owned + self->counts.received,
            self->links.data() + self->link_count - self->counts.images,
            reinterpret_cast<const Site *>(self->zone_shifts.data()) + 1};
}

void advance(GpuBackend *self, const Pass *pass, Sweep sweep, const Chunk *chunks, int count,
             cudaStream_t stream) {
    if (count == 0)
        return;
    const SweepArguments arguments = {
        rules_of(self),
        *pass,
        chunks,
        self->lists(),
        source_of(self, sweep),
        self->owned(),
        self->anchors.data(),
        GpuBackend::planes_of(self->next_motions),
        reinterpret_cast<Site *>(
            (sweep == SWEEP_FORCE ? self->next_sites : self->embedded_sites).data()),
        self->embedding_energies.data(),
        {self->pass_tally.data(), self->mailbox, self->passes_started,
         unsigned(self->built.chunks[PART_INTERIOR] + self->built.chunks[PART_BOUNDARY])}};
    Kernel kernel = pass->reuse            ? advance_with_kept_forces
                    : self->staged         ? staged_kernel(arguments.rules.laws.form, sweep,
                                                           pass->measure >= MEASURE_ENERGY)
                    : sweep == SWEEP_FORCE ? advance_unstaged
                                           : embed_unstaged;
    cudaLaunchAttribute early = {cudaLaunchAttributeProgrammaticStreamSerialization, {}, {}};
    early.val.programmaticStreamSerializationAllowed = 1;
    const cudaLaunchConfig_t launch = {
        unsigned(count),
        BLOCK,
        pass->reuse ? 0 : arguments.lists.stage_room * self->staged_site_bytes,
        stream,
        &early,
        self->gpu->starts_kernels_early && !self->overlapping};
    CUDA_CHECK(self->gpu, cudaLaunchKernelEx(&launch, kernel, arguments));
}

__global__ void pack_sites(SiteSource source, const Link *links, int count, Site *packed) {
    int k = item_index();
    if (k < count)
        packed[k] = source.shifted(source.stored[links[k].source], links[k].zone);
}

void pack_halo(GpuBackend *self, Sweep sweep, int count) {
    launch_each(self->gpu, count, pack_sites, source_of(self, sweep), self->links.data(), count,
                reinterpret_cast<Site *>(self->halo_out.data()));
}

void set_zones(GpuBackend *self, const HaloPlan *plan) {
    Site *shifts = ALLOCATE(self->gpu->job, Site, plan->zone_count + 1);
    for (int zone = 0; zone < plan->zone_count; zone++)
        shifts[zone + 1] = site_shifted(&rules_of(self).lattice, {}, plan->zones[zone].shift);
    self->zone_shifts.upload(reinterpret_cast<char *>(shifts),
                             (plan->zone_count + 1) * sizeof(Site));
    free(shifts);
}

/* A block takes a chunk. In order of rows, neighbouring threads have neighbouring candidates, and
 * a stage is filled from runs of consecutive sites. */
__global__
__launch_bounds__(BLOCK) void move_to_chunks(Owned from, const __grid_constant__ Arrivals arrivals,
                                             const Queued *queue, const ChunkDraft *drafts,
                                             const int *draft_count, Lattice lattice, Owned to,
                                             AnchorPosition *positions, uint64_t *anchors) {
    if (int(blockIdx.x) >= *draft_count)
        return;
    const ChunkDraft draft = drafts[blockIdx.x];
    const bool active = int(threadIdx.x) < draft.count;
    const int index = draft.first + int(threadIdx.x);
    const Queued queued = active ? queue[index] : Queued{0, 0, WIDEST_COLUMN * WIDEST_COLUMN - 1};
    const int source = block_order_stably<WIDEST_COLUMN * WIDEST_COLUMN>(queued.row, queued.source);
    if (!active)
        return;
    Resident resident = source < arrivals.first ? from.settle(source)
                                                : arrivals.settle(to, source - arrivals.first);
    Site site = site_at(&lattice, resident.motion.position, resident.kind);
    to.store(index, resident);
    static_cast<Site *>(to.sites)[index] = site;
    AnchorPosition anchor = anchor_position(resident.motion.position, resident.forecast, from.lead);
    positions[index] = anchor;
    anchors[index] = anchor_at(&lattice, anchor);
}

void place_sorted(GpuBackend *self, Owned to, const Arrivals &arrivals, const Queued *queue) {
    launch_each(self->gpu, int64_t(self->chunk_room) * BLOCK, move_to_chunks, self->owned(),
                arrivals, queue, self->drafts.data(), self->draft_count, rules_of(self).lattice, to,
                self->anchor_positions, self->anchors.data());
}

void prepare(GpuBackend *self, double skin) {
    Gpu *gpu = self->gpu;
    size_t bytes = laws_table_bytes(self->model);
    char *tables = ALLOCATE(gpu->job, char, bytes);
    self->rules = ALLOCATE(gpu->job, StepRules, 1);
    *static_cast<StepRules *>(self->rules) =
        step_rules_for(self->model, skin, tables, self->tables.reserve(bytes));
    self->tables.upload(tables, bytes);
    free(tables);
    Form form = rules_of(self).laws.form;
    self->staged_site_bytes =
        form == FORM_LJ ? SiteStage<false>::SITE_BYTES : SiteStage<true>::SITE_BYTES;
    allow_all_shared_memory(gpu, staged_kernel(form, SWEEP_FORCE, false));
    allow_all_shared_memory(gpu, staged_kernel(form, SWEEP_FORCE, true));
    allow_all_shared_memory(gpu, staged_kernel(form, SWEEP_DENSITY, false));
}

} // namespace

const GpuKernels WITH_PRECISION(gpu_kernels) = {sizeof(Site), prepare,   set_zones,
                                                place_sorted, pack_halo, advance};
