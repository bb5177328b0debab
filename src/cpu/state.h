/* The CPU back end's memory, and its parts. Arrays grow through RESERVE. */
#pragma once

#include "cpu/cpu.h"

/* Lists are padded to a multiple of this, so that the force loop has no remainder. */
enum { LIST_GRANULE = 8 };

/* Threads take particles in blocks of this many. */
enum { CPU_BLOCK = 128 };

typedef struct CpuList {
    int length; /* without the padding */
    Part part;
} CpuList;

typedef struct Cpu Cpu;

/* What depends on the precision. */
typedef struct CpuKernels {
    size_t site_size;
    void (*prepare)(Cpu *cpu, double skin);
    void (*reset_sites)(Cpu *cpu);
    void (*copy_ghosts)(Cpu *cpu, void *sites);
    void (*advance)(Cpu *cpu, const Pass *pass, Sweep sweep, Part part);
} CpuKernels;

extern const CpuKernels cpu_kernels_mixed, cpu_kernels_double;

struct Cpu {
    Backend base;
    const Job *job;
    const Model *model;
    const CpuKernels *kernels;
    void *rules, *tables; /* StepRules, and what they point to */
    int threads;
    Simd simd;

    SiteCounts counts;
    int now; /* which of the two copies is current */
    Motion *motions[2];
    void *sites[2];
    void *embedded_sites; /* EAM's, between its sweeps */
    double *embedding_energies;
    double *masses, *spare_masses;
    Label *labels, *spare_labels;
    float lead; /* longest_lead() */
    Forecast *forecasts;
    AnchorPosition *anchor_positions;
    uint64_t *anchors;
    int *destinations;

    void *inbox;
    Particle *leavers;
    const Zone *zones;
    Link *links; /* those sent away, then the images */
    int link_count;
    AnchorPosition *ghost_positions;
    void *halo_out;

    Grid grid;
    int *cell_starts;
    int *cell_of;
    int *order;       /* by cell */
    float *places[3]; /* of the sites in `order` */
    int *neighbours;  /* list_stride for each particle */
    int list_stride;
    CpuList *lists;

    Outcome outcomes[2];
    int next_written, next_read;
    Totals totals;
};

/* The site of a ghost that is not there; see padding_for(). */
static inline int cpu_first_padding(const Cpu *cpu) {
    return cpu->counts.owned + cpu->counts.received + cpu->counts.images;
}

/* Threads cost more than they give to a loop over a few particles. */
static inline int cpu_team(const Cpu *cpu) {
    int useful = cpu->counts.owned / CPU_BLOCK + 1;
    return useful < cpu->threads ? useful : cpu->threads;
}

/* The sites whose ghosts a sweep needs. */
static inline void *cpu_sites_for(const Cpu *cpu, Sweep sweep) {
    return cpu->model->eam && sweep == SWEEP_FORCE ? cpu->embedded_sites : cpu->sites[cpu->now];
}

/* particles.c */
void cpu_sample(Backend *backend, int stride, WeightedPoint *points);
void cpu_load(Backend *backend, const Particles *particles, double skin);
void cpu_store(Backend *backend, Particle *particles);
const void *cpu_pack_leavers(Backend *backend, const Decomposition *decomposition, int64_t *counts);
void cpu_sort(Backend *backend, const Grid *grid, int arrivals, int owned);

/* Fills cell_starts and order from cell_of, leaving out items whose cell is negative. */
void cpu_order_by_cell(Cpu *cpu, int items);

/* ghosts.c */
void cpu_count_ghosts(Backend *backend, const HaloPlan *plan, int64_t *counts);
const void *cpu_pack_ghosts(Backend *backend, const HaloPlan *plan, const int64_t *starts);

/* lists.c */
void cpu_build_lists(Backend *backend, SiteCounts counts);
