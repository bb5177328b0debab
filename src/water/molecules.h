/* One rank's molecules in device memory, and all else that water's kernels take.
 *
 * To MD's decomposition, migration, sort and lists, a molecule is one atom: its centre, which is
 * the oxygen. The hydrogens are that atom's cargo. A free atom, such as an ion, is a molecule that
 * has none. */
#pragma once

#include "md/atoms.h"

enum { HYDROGENS = SITES - 1 };

typedef struct __attribute__((aligned(16))) HydrogenMotion {
    double position[HYDROGENS][3], velocity[HYDROGENS][3];
} HydrogenMotion;

/* Each part fills whole sectors of a GPU's memory. Hydrogens have their oxygen's image. */
typedef struct __attribute__((aligned(16))) Hydrogens {
    double mass; /* of one; 0 if there are none */
    double charge;
    int64_t type, unused;
    /* An update reads one copy and writes the other. Steps take turns. */
    HydrogenMotion motion[2];
    Attributes attributes[HYDROGENS];
} Hydrogens;

/* What a molecule gets from its neighbours: a force on each site, and half of each pair's energy
 * and virial. */
enum {
    SHORT_FORCE = 0,
    SHORT_COULOMB = 3 * SITES,
    SHORT_VIRIAL,
    SHORT_PAIR_ENERGY = SHORT_VIRIAL + 6,
    SHORT_SHIFT,
    SHORT_COUNT
};

/* The default accuracy needs no more terms of the splitting, and has kernels for this many. */
enum { FEW_TERMS = 7 };

/* The pairs' share of Coulomb's law. Lengths are in its cutoff, and charges in the largest. */
typedef struct ShortCoulomb {
    int terms; /* FEW_TERMS or MOST_SPLITTING_TERMS */
    float force_mixed[MOST_SPLITTING_TERMS], energy_mixed[MOST_SPLITTING_TERMS];
    double force_double[MOST_SPLITTING_TERMS], energy_double[MOST_SPLITTING_TERMS];
    double per_charge, cutoffs_per_point;
    float near2; /* in grid points: molecules with their centres further apart have no such pair */
    double force_unit, energy_unit; /* of the fixed-point sums */
    /* What takes a bond out of the mesh's sum, for unit charges. The force is over the length. */
    double bond_energy[BONDS], bond_force[BONDS];
} ShortCoulomb;

typedef struct Molecules {
    Atoms atoms; /* MD's, as of this launch */
    int width;   /* SITES, or 1 if all atoms are free */
    int turn;    /* the copy of the hydrogens' motion that is this step's */
    RigidShape shape;
    double inverse_dt, per_energy; /* the second is mass times speed squared */
    bool mixture;                  /* the centres are of several types */
    bool hydrogen_pairs;           /* a pair style acts on hydrogens too */
    ShortCoulomb coulomb;

    /* FixedPositions in one plane for each site, with the charge in the flags: of the owned
     * molecules, the ghosts and the images, and then PADDING_ATOMS. */
    void *sites, *received_sites;
    size_t site_stride;
    int padding;
    Planes short_sums;
    void *mesh_points, *mesh_forces; /* `width` for each molecule; NULL without a mesh */
    int *rigid_count;
} Molecules;

/* A fault's message may ask for a molecule that is about to leave. */
FORMULA int molecule_slot(const Molecules *molecules, int i) {
    int slot = molecules->atoms.slot[i];
    return slot < 0 ? ~slot : slot;
}

FORMULA Hydrogens *hydrogens_of(const Molecules *molecules, int i) {
    return (Hydrogens *)molecules->atoms.cargo + molecule_slot(molecules, i);
}
