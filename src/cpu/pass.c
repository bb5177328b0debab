/* Short-range forces and integration on the CPU, in one precision. */
#include "base/memory.h"
#include "cpu/gather.h"
#include "physics/atomic.h"
#include "physics/verlet.h"

static void prepare(Cpu *cpu, double skin) {
    cpu->tables = memory_allocate(cpu->job, (int64_t)laws_table_bytes(cpu->model), 1);
    cpu->rules = ALLOCATE(cpu->job, StepRules, 1);
    *(StepRules *)cpu->rules = step_rules_for(cpu->model, skin, cpu->tables, cpu->tables);
}

static void reset_sites(Cpu *cpu) {
    const StepRules *rules = cpu->rules;
    Site *sites = cpu->sites[cpu->now];
#pragma omp parallel for num_threads(cpu_team(cpu))
    for (int i = 0; i < cpu->counts.owned; i++) {
        int kind = kind_of(&cpu->model->kinds, cpu->labels[i].species);
        sites[i] = site_at(&rules->lattice, cpu->motions[cpu->now][i].position, (uint32_t)kind);
        cpu->anchors[i] = anchor_at(&rules->lattice, cpu->anchor_positions[i]);
    }
}

static void copy_ghosts(Cpu *cpu, void *memory) {
    const StepRules *rules = cpu->rules;
    Site *sites = memory;
    Site *outgoing = cpu->halo_out;
    Site *images = sites + cpu->counts.owned + cpu->counts.received;
    int sent = cpu->link_count - cpu->counts.images;
#pragma omp parallel for num_threads(cpu_team(cpu))
    for (int k = 0; k < cpu->link_count; k++) {
        Link link = cpu->links[k];
        *(k < sent ? &outgoing[k] : &images[k - sent]) =
            site_shifted(&rules->lattice, sites[link.source], cpu->zones[link.zone].shift);
    }
    for (int which = 0; which < PADDING_SITES; which++)
        sites[cpu_first_padding(cpu) + which] = site_padding(which);
}

/* One particle's list. */
typedef struct Neighbours {
    const Site *sites;
    Site own;
    const int *list;
    int padded_length;
    GatherFunction *gather;
} Neighbours;

FORMULA Neighbours neighbours_of(const Cpu *cpu, Sweep sweep, int self, GatherFunction *gather) {
    const Site *sites = cpu_sites_for(cpu, sweep);
    return (Neighbours){sites, sites[self], cpu->neighbours + (int64_t)self * cpu->list_stride,
                        (cpu->lists[self].length + LIST_GRANULE - 1) & -LIST_GRANULE, gather};
}

/* Gathering first leaves a loop over contiguous memory, which compilers vectorise. */
FORMULA int gather_batch(const Neighbours *neighbours, int first, Batch *batch) {
    int left = neighbours->padded_length - first;
    int count = (left < BATCH ? left : BATCH) & -LIST_GRANULE;
    for (int k = 0; k < count; k += LIST_GRANULE)
        neighbours->gather(neighbours->sites, neighbours->list + first + k, batch, k);
    return count;
}

FORMULA Felt feel_as(const Laws *laws, Form form, const Neighbours *neighbours, bool measure) {
    QuickPairs quick = {0};
    for (int first = 0; first < neighbours->padded_length; first += BATCH) {
        Batch batch;
        int count = gather_batch(neighbours, first, &batch);
        for (int k = 0; k < count; k++) {
            const Site other = batch_site(&batch, k);
            const PairFactors factors = pair_factors(laws, form, &neighbours->own, &other);
            quick_pairs_add(&quick, &factors, measure);
        }
    }
    if (quick_pairs_in_range(&quick, laws, neighbours->padded_length))
        return quick_pairs_result(&quick, neighbours->padded_length, measure);
    WidePairs wide = {0};
    for (int k = 0; k < neighbours->padded_length; k++) {
        const PairFactors factors =
            pair_factors(laws, form, &neighbours->own, &neighbours->sites[neighbours->list[k]]);
        wide_pairs_add(&wide, laws, &factors, measure);
    }
    return wide_pairs_result(&wide);
}

FORMULA Felt feel(const Laws *laws, const Neighbours *neighbours, bool measure) {
#define FEEL_IF_CHOSEN(name)                                                                       \
    if (laws->form == (name))                                                                      \
        return measure ? feel_as(laws, name, neighbours, true)                                     \
                       : feel_as(laws, name, neighbours, false);
    EACH_FORM(FEEL_IF_CHOSEN)
    __builtin_unreachable();
}

/* One thread's share of a sweep. */
typedef struct Tally {
    const Pass *pass;
    Sweep sweep;
    Part part;
    Outcome *outcome;
    Totals totals;
} Tally;

FORMULA void embed_particle(const Cpu *cpu, Tally *tally, const EamLaw *law, int i,
                            GatherFunction *gather) {
    const Neighbours neighbours = neighbours_of(cpu, SWEEP_DENSITY, i, gather);
    int64_t density = 0;
    for (int first = 0; first < neighbours.padded_length; first += BATCH) {
        Batch batch;
        int count = gather_batch(&neighbours, first, &batch);
        for (int k = 0; k < count; k++) {
            const Site other = batch_site(&batch, k);
            density += eam_density_term(law, true, &neighbours.own, &other,
                                        separation_of(&neighbours.own, &other).length2);
        }
    }
    Embedding embedding = eam_embed(law, neighbours.own, density);
    ((Site *)cpu->embedded_sites)[i] = embedding.site;
    cpu->embedding_energies[i] = embedding.energy;
    if (embedding.beyond_table)
        atomic_raise(&tally->outcome->faulty[FAULT_BEYOND_TABLE], fault_mark(cpu->labels[i].id));
}

FORMULA void advance_particle(const Cpu *cpu, Tally *tally, const Laws *laws, int i,
                              GatherFunction *gather) {
    const Pass *pass = tally->pass;
    Motion *next = &cpu->motions[!cpu->now][i];
    const Neighbours neighbours = neighbours_of(cpu, SWEEP_FORCE, i, gather);
    Felt felt = pass->reuse ? felt_before(next->position)
                            : feel(laws, &neighbours, pass->measure >= MEASURE_ENERGY);
    if (cpu->model->eam)
        felt.sums[SUM_ENERGY] += cpu->embedding_energies[i];
    const Mover mover = {cpu->motions[cpu->now][i], ((const Site *)cpu->sites[cpu->now])[i],
                         cpu->anchors[i], cpu->masses[i], &cpu->labels[i]};
    Stepped stepped = verlet_step(cpu->rules, pass, pass->measure, &felt, &mover);
    *next = stepped.motion;
    ((Site *)cpu->sites[!cpu->now])[i] = stepped.site;
    if (pass->open)
        cpu->forecasts[i] = stepped.forecast;

    atomic_raise(&tally->outcome->lists, stepped.lists);
    if (stepped.fault != FAULT_NONE)
        atomic_raise(&tally->outcome->faulty[stepped.fault], fault_mark(cpu->labels[i].id));
    for (int total = 0; total < totals_measured(pass->measure); total++)
        exact_sum_add(&tally->totals.sums[total], stepped.totals[total]);
}

FORMULA void advance_block(const Cpu *cpu, Tally *tally, int first, GatherFunction *gather) {
    /* A copy, which the compiler knows that no store can change. */
    const Laws laws = ((const StepRules *)cpu->rules)->laws;
    for (int i = first; i < first + CPU_BLOCK && i < cpu->counts.owned; i++) {
        if (cpu->lists[i].part != tally->part)
            continue;
        if (tally->sweep == SWEEP_DENSITY)
            embed_particle(cpu, tally, &laws.eam, i, gather);
        else
            advance_particle(cpu, tally, &laws, i, gather);
    }
}

static void advance_block_baseline(const Cpu *cpu, Tally *tally, int first) {
    advance_block(cpu, tally, first, gather_baseline);
}

TARGET_AVX2 static void advance_block_avx2(const Cpu *cpu, Tally *tally, int first) {
    advance_block(cpu, tally, first, gather_avx2);
}

static void advance(Cpu *cpu, const Pass *pass, Sweep sweep, Part part) {
#pragma omp parallel num_threads(cpu_team(cpu))
    {
        Tally tally = {.pass = pass,
                       .sweep = sweep,
                       .part = part,
                       .outcome = &cpu->outcomes[cpu->next_written]};
#pragma omp for schedule(dynamic) nowait
        for (int first = 0; first < cpu->counts.owned; first += CPU_BLOCK)
            (cpu->simd == SIMD_AVX2 ? advance_block_avx2 : advance_block_baseline)(cpu, &tally,
                                                                                   first);
#pragma omp critical
        for (int total = 0; total < totals_measured(pass->measure); total++)
            exact_sum_merge(&cpu->totals.sums[total], &tally.totals.sums[total]);
    }
}

const CpuKernels WITH_PRECISION(cpu_kernels) = {sizeof(Site), prepare, reset_sites, copy_ghosts,
                                                advance};
