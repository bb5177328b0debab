/* One rank's atoms in device memory, and all else that MD's kernels take. */
#pragma once

#include "md/binning.h"
#include "md/halo.h"
#include "physics/atom_flags.h"
#include "physics/model.h"
#include "physics/step_status.h"
#include "physics/update.h"

/* Atoms are numbered in this order. */
typedef struct AtomCounts {
    int owned;
    int received; /* ghosts from other ranks */
    int images;   /* periodic images of this rank's own atoms */
} AtomCounts;

/* Vectors as one array for each component, so that a warp reads whole lines. */
typedef struct Planes {
    double *values;
    size_t stride;
} Planes;

/* Where each vector starts among the planes. */
enum { POSITION = 0, VELOCITY = 3, MOTION_PLANES = 6 };

FORMULA void planes_load(Planes planes, int first, int i, double vector[3]) {
    for (int k = 0; k < 3; k++)
        vector[k] = planes.values[(size_t)(first + k) * planes.stride + (size_t)i];
}

FORMULA void planes_store(Planes planes, int first, int i, const double vector[3]) {
    for (int k = 0; k < 3; k++)
        planes.values[(size_t)(first + k) * planes.stride + (size_t)i] = vector[k];
}

/* An atom on its way to another rank. */
typedef struct Migrant {
    Particle particle;
    Forecast forecast;
} Migrant;

/* Neighbour k of atom i is the int at i * atom_stride + k * entry_stride, unless a back end's tuned
 * kernels have agreed on a layout of their own. */
typedef struct NeighbourLists {
    void *entries;
    size_t atom_stride, entry_stride;
    int *lengths;
} NeighbourLists;

/* What the kernels of a step add up. */
typedef struct Tally {
    StepStatus status;
    unsigned blocks_done;
    Totals totals;
} Tally;

/* How the tally reaches the host. Steps take turns at the slots, since two may be unread. */
typedef struct Mailbox {
    struct {
        StepStatus status; /* if the notice is DETAILED */
        volatile uint64_t notice;
        Totals totals;
    } slots[2];
} Mailbox;

/* The status of a step with no fault fits in its notice, one store that needs no fence. */
enum { NOTICE_LISTS = 3, NOTICE_DETAILED = 4, NOTICE_SERIAL = 8 };

FORMULA uint64_t notice_for(uint64_t serial, bool detailed, int64_t lists) {
    return serial * NOTICE_SERIAL + (detailed ? NOTICE_DETAILED : 0) + (uint64_t)lists;
}

/* Arrays of void hold FixedPositions, whose size depends on the precision. */
typedef struct Atoms {
    /* An update reads one copy of the state and writes the next, and so does a sort. */
    AtomCounts counts;
    Planes motion, next_motion;
    void *fixed, *next_fixed;
    double *mass, *next_mass; /* unused if all have `common_mass` */
    double common_mass;
    int *slot, *next_slot; /* in `attributes`, which sorts leave alone; ~slot once it has left */
    Attributes *attributes;
    uint64_t *cargo; /* by slot too: what an atom takes along, as an oxygen its hydrogens */
    int cargo_words;
    Planes force; /* in fixed-point units, after an update without a drift */
    Forecast *forecast;
    ReferencePosition *references;
    uint64_t *packed_references;
    NeighbourLists lists;

    /* Halos. Images from `stored` on have no memory: each is its source, shifted. */
    void *neighbours; /* the positions that the present loop over neighbours reads */
    int stored;
    SendEntry *send_list; /* the ghosts that are sent, then the images */
    int sent;
    void *swap_shifts; /* a zero, then one for each swap */
    void *send_buffer, *receive_buffer;
    void *short_ghosts; /* as they have come, if the present halo is `shortened` */
    bool shortened;

    /* EAM's, between its two loops: positions with the embedding energy's slope in the flags. */
    void *embedded;
    double *embedding_energy;
    ForceSums *sums; /* of all forces, where they are not fused with the update */

    Update update;
    float horizon;   /* forecast_horizon() */
    uint64_t serial; /* counts the updates */
    Tally *tally;
    Mailbox *mailbox;

    /* Rebuilds. */
    int rank, ranks;
    bool loopback; /* what crosses a face goes through the transport, as inside a large job */
    Cut *cuts;
    int *migrants, *free_slots;
    int slot_count, free_count;
    int64_t *cursors; /* by rank, by swap, or by cell of a squeeze */
    Swap *swaps;
    int swap_count;
    Region core;       /* as in the HaloPlan */
    bool packs_ghosts; /* or only counts them */
    ReferencePosition *ghost_references;
    float lead; /* longest_lead() */
    AtomTypes types;
    Binning binning;

    /* On their way to or from the host. */
    Particle *batch;
    WeightedPoint *sample;
    int first, sample_stride;

    Box box;
    /* Room for the MdConstants of either precision. Kernels read them faster here than through a
     * pointer. */
    struct __attribute__((aligned(16))) {
        uint64_t words[54];
    } constants;
} Atoms;

FORMULA double atom_mass(const Atoms *atoms, int i) {
    return atoms->common_mass > 0 ? atoms->common_mass : atoms->mass[i];
}

FORMULA uint64_t *atom_cargo(const Atoms *atoms, int slot) {
    return atoms->cargo + (size_t)slot * (size_t)atoms->cargo_words;
}

/* In a message, each Migrant is followed by its cargo. */
FORMULA size_t migrant_bytes(const Atoms *atoms) {
    return sizeof(Migrant) + (size_t)atoms->cargo_words * sizeof *atoms->cargo;
}

FORMULA int64_t atom_id(const Atoms *atoms, int i) {
    return atoms->attributes[atoms->slot[i]].id;
}

/* In a sort, the migrants that have come are numbered after the owned atoms. */
FORMULA const Migrant *migrant_at(const Atoms *atoms, int atom) {
    return (const Migrant *)((const char *)atoms->receive_buffer +
                             (size_t)(atom - atoms->counts.owned) * migrant_bytes(atoms));
}

FORMULA bool has_left(const Atoms *atoms, int atom) {
    return atom < atoms->counts.owned && atoms->slot[atom] < 0;
}

FORMULA ReferencePosition next_reference(const Atoms *atoms, int atom) {
    if (atom >= atoms->counts.owned)
        return reference_position(migrant_at(atoms, atom)->particle.position,
                                  migrant_at(atoms, atom)->forecast, atoms->lead);
    double position[3];
    planes_load(atoms->motion, POSITION, atom, position);
    return reference_position(position, atoms->forecast[atom], atoms->lead);
}

/* Of owned atoms, ghosts and images alike, while the lists are built. */
FORMULA ReferencePosition atom_reference(const Atoms *atoms, int atom) {
    int ghost = atom - atoms->counts.owned;
    int image = ghost - atoms->counts.received;
    return ghost < 0   ? atoms->references[atom]
           : image < 0 ? ((const ReferencePosition *)atoms->receive_buffer)[ghost]
                       : atoms->ghost_references[atoms->sent + image];
}

FORMULA BinPoint atom_bin_point(const Atoms *atoms, int atom) {
    return binning_point(&atoms->binning, atom_reference(atoms, atom));
}

/* Whether they are within the list cutoff, however squeezed the bins are. */
FORMULA bool atoms_are_near(const Atoms *atoms, int atom, int other) {
    const ReferencePosition a = atom_reference(atoms, atom);
    const ReferencePosition b = atom_reference(atoms, other);
    double apart[3];
    for (int k = 0; k < 3; k++)
        apart[k] = (double)(a.at[k] - b.at[k]) * atoms->binning.points_per_length;
    return length_squared(apart) < 1;
}

/* Ghosts are counted before the sort, so that the host has the counts when it ends, and packed
 * after it. Returns false for an atom that is no ghost anywhere. */
FORMULA bool may_be_ghost(const Atoms *atoms, int i, double fractions[3]) {
    reference_fractions(&atoms->box,
                        atoms->packs_ghosts ? atoms->references[i] : next_reference(atoms, i),
                        fractions);
    return !region_holds(&atoms->core, fractions) && (atoms->packs_ghosts || !has_left(atoms, i));
}

FORMULA void pack_ghost(const Atoms *atoms, int i, int swap, int64_t place) {
    if (!atoms->packs_ghosts)
        return;
    const SendEntry entry = {i, swap};
    atoms->ghost_references[place] = ghost_reference(&atoms->swaps[swap], atoms->references[i]);
    atoms->send_list[place] = entry;
}
