/* Potentials' headers often misstate the lattice or its constant, so both come from lattice sums.
 */
#include "init/unit_cell.h"

#define NBODY_MIXED 0
#include "physics/eam.h"

#include <strings.h>

const UnitCell FCC_CELL = {
    "fcc", 4, {{0, 0, 0}, {0.5, 0.5, 0}, {0.5, 0, 0.5}, {0, 0.5, 0.5}}, {1, 1, 1}};
static const UnitCell BCC_CELL = {"bcc", 2, {{0, 0, 0}, {0.5, 0.5, 0.5}}, {1, 1, 1}};
static const UnitCell HCP_CELL = {
    "hcp",
    4,
    {{0, 0, 0}, {0.5, 0.5, 0}, {0.5, 5.0 / 6, 0.5}, {0, 1.0 / 3, 0.5}},
    {1, 1.7320508075688772, 1.632993161855452}};

/* In eV an atom. A header's lattice stands unless another is lower by the first, since many a fit
 * misses its own ground state narrowly. The second tells a bond from a ripple of the tail. */
static const double HEADER_MARGIN = 0.01;
static const double SHALLOWEST_WELL = 0.05;

/* In angstroms: less than any metal's lattice constant, and more than any potential's range. */
static const double SHORTEST_CONSTANT = 2;
static const double LONGEST_RANGE = 20;

double unit_cell_density(const UnitCell *cell) {
    return cell->atoms / (cell->edges[1] * cell->edges[2]);
}

static double interpolate(const double *values, int count, double at) {
    int point = (int)fmin(at, count - 2);
    double along = fmin(at - point, 1);
    EmbeddingCubic cubic = table_cubic(values, count, point);
    return cubic.c[0] + along * (cubic.c[1] + along * (cubic.c[2] + along * cubic.c[3]));
}

/* Per atom. Infinite where the density leaves its table. */
static double lattice_energy(const EamTables *tables, int element, const Crystal *crystal) {
    const UnitCell *cell = &crystal->cell;
    int reach = (int)(fmin(tables->cutoff, LONGEST_RANGE) / crystal->constant) + 1;
    int side = 2 * reach + 1;
    double pairs = 0;
    double density = 0;
    for (int site = 0; site < side * side * side * cell->atoms; site++) {
        double apart[3];
        for (int k = 0, copy = site / cell->atoms; k < 3; k++, copy /= side)
            apart[k] = (copy % side - reach + cell->sites[site % cell->atoms][k]) * cell->edges[k];
        double distance = crystal->constant * sqrt(length_squared(apart));
        if (distance == 0 || distance >= tables->cutoff)
            continue;
        double at = distance / tables->distance_step;
        int points = tables->distance_points;
        pairs += interpolate(eam_pair(tables, element, element), points, at) / distance;
        density += interpolate(eam_density(tables, element, element), points, at);
    }
    double at = fmax(0, density / tables->density_step);
    if (at > tables->density_points - 1)
        return INFINITY;
    return pairs / 2 + interpolate(eam_embedding(tables, element), tables->density_points, at);
}

/* Squeezes the crystal into its first well. Further in, many a potential has a deeper, false one.
 */
static Crystal find_well(const EamTables *tables, int element, const UnitCell *cell) {
    Crystal best = {*cell, 0, 0};
    Crystal trial = {*cell, sqrt(2) * fmin(tables->cutoff, LONGEST_RANGE), 0};
    while (trial.constant > SHORTEST_CONSTANT) {
        trial.energy = lattice_energy(tables, element, &trial);
        if (trial.energy < fmin(best.energy, -SHALLOWEST_WELL))
            best = trial;
        else if (best.energy < 0 && trial.energy > best.energy + SHALLOWEST_WELL)
            break;
        trial.constant *= 0.99;
    }
    return best;
}

/* Goes downhill in the constant and, for hcp, in c/a. False if it ends at the edge of the tables.
 */
static bool relax(const EamTables *tables, int element, Crystal *crystal) {
    int moves = crystal->cell.edges[2] == 1 ? 2 : 4;
    bool enclosed = true;
    double step = 0.01;
    for (int round = 0; step > 1e-6 && round < 1000; round++) {
        Crystal best = *crystal;
        enclosed = crystal->constant > SHORTEST_CONSTANT;
        for (int move = 0; move < moves && enclosed; move++) {
            Crystal trial = *crystal;
            *(move < 2 ? &trial.constant : &trial.cell.edges[2]) *= move % 2 ? 1 + step : 1 - step;
            trial.energy = lattice_energy(tables, element, &trial);
            enclosed = isfinite(trial.energy) && trial.cell.edges[2] >= 1;
            best = trial.energy < best.energy ? trial : best;
        }
        step /= best.energy < crystal->energy ? 1 : 2;
        *crystal = best;
    }
    return enclosed;
}

Crystal crystal_of_element(const EamTables *tables, int element) {
    static const UnitCell *const cells[] = {&FCC_CELL, &BCC_CELL, &HCP_CELL};
    Crystal best = {FCC_CELL, 0, 0};
    double lowest = 0;
    for (size_t k = 0; k < sizeof cells / sizeof cells[0]; k++) {
        Crystal crystal = find_well(tables, element, cells[k]);
        if (crystal.energy == 0 || !relax(tables, element, &crystal))
            continue;
        bool stated = strcasecmp(tables->lattices[element], cells[k]->name) == 0;
        /* Short-range potentials cannot tell hcp from fcc, so a tie goes to the first. */
        double rank = crystal.energy - (stated ? HEADER_MARGIN : 0);
        if (rank < lowest - 1e-3) {
            lowest = rank;
            best = crystal;
        }
    }
    /* As authors quote it, which costs under 0.2 GPa. */
    best.constant = rint(1000 * best.constant) / 1000;
    return best;
}
