#include "pme/choice.h"

#include "mesh/fft.h"
#include "mesh/window.h"
#include "physics/elementary.h"
#include "pme/errors.h"
#include "pme/splitting.h"
#include "system/particles.h"

static const int ORDERS[] = {4, 5, 6, 8, HIGHEST_ORDER};
enum { SHAPES_PER_ORDER = 7, WINDOWS = SHAPES_PER_ORDER * sizeof ORDERS / sizeof *ORDERS };

static const double FORCE_IN_WATER = 0.075; /* as typical_force() has it */

typedef struct Search {
    const PmeRequest *request;
    double atoms, density, mean_charge2;
    Structure structure;
    Aliases windows[WINDOWS];
    PmePlan plan; /* the best so far */
    double cost;
} Search;

static void charge_and_square(const Particle *particle, const void *context, double terms[]) {
    (void)context;
    terms[0] = particle->charge;
    terms[1] = particle->charge * particle->charge;
}

static double size_of_charge(const Particle *particle, const void *context) {
    (void)context;
    return fabs(particle->charge);
}

static void add_up_charges(const Comm *comm, const Particles *particles, PmePlan *plan) {
    double sums[2];
    particles_sum(comm, particles, charge_and_square, NULL, 2, sums);
    plan->net_charge = sums[0];
    plan->charge2 = sums[1];
    plan->largest_charge = fabs(particles_find_best(comm, particles, size_of_charge, NULL).charge);
}

static double cube(double value) {
    return value * value * value;
}

/* Between neighbours, over that of two unit charges at unit distance. */
static double typical_force(const Search *search) {
    const double root = portable_cube_root(search->density);
    return search->mean_charge2 * root * root;
}

/* Errors grow with the density around an atom, which in a slab or a drop is above the mean. */
static double densest(const Search *search, double cutoff) {
    const PmeRequest *request = search->request;
    const double packed = request->molecules.count > 0 ? 0.1 / cube(request->molecules.bond_length)
                                                       : 1 / cube(request->diameter);
    return fmax(search->density, fmin(packed, search->atoms / cube(cutoff)));
}

/* The mean square force error that one of pme/errors.h makes. A charge also errs in its own field,
 * as if it had one more neighbour. */
static double error_factor(const Search *search, double density, double cutoff) {
    return search->mean_charge2 * search->mean_charge2 * (density + 1 / cube(cutoff));
}

/* For the sum of the errors. Few atoms scatter widely about an estimate, so they get a margin. */
static double error_budget(const Search *search, double cutoff) {
    const double allowed = search->request->accuracy / (1.02 + 6 / sqrt(search->atoms));
    const double scaled = allowed * typical_force(search) / FORCE_IN_WATER;
    return fmin(allowed * allowed / error_factor(search, densest(search, cutoff), cutoff),
                scaled * scaled / error_factor(search, search->density, cutoff));
}

/* Costs are picoseconds per atom, as measured on an H200. Every device uses them, for the bits.
 * The density lies between those of an even gas and of a drop, since it might be either. */
static double cost_of_pairs(const Search *search, const Splitting *splitting) {
    const PmeMolecules *molecules = &search->request->molecules;
    const double reach =
        splitting->cutoff + (molecules->count > 0 ? 2 * molecules->bond_length : 0);
    const double density = sqrt(search->density * densest(search, splitting->cutoff));
    return 5.5 * density * cube(reach) * (0.79 + 0.03 * splitting->terms);
}

static double cost_of_mesh(const Search *search, int order, double points) {
    return 1.25 * cube(order) + 40 * points / search->atoms;
}

static double edge_length(const Box *box, int axis) {
    return sqrt(length_squared(box->edges[axis]));
}

/* The fewest points along an edge that keep its error within the budget, and that error. Returns 0
 * if there would be too many. */
static int points_along(const Box *box, int axis, const Band *band, const Aliases *window,
                        double budget, double *error) {
    const double length = edge_length(box, axis);
    const double tilt = length / box->heights[axis];
    double too_few = fmax(length * band->end / PI, window->order - 1);
    double enough = 4 * too_few;
    if (!(aliasing_error(band, window, length / enough, tilt) <= budget))
        return 0;
    while (enough > 1.02 * too_few) {
        const double between = sqrt(too_few * enough);
        if (aliasing_error(band, window, length / between, tilt) <= budget)
            enough = between;
        else
            too_few = between;
    }
    for (int points = (int)fmin(too_few, FFT_LONGEST); points < FFT_LONGEST;) {
        points = fft_length_from(points + 1);
        *error = aliasing_error(band, window, length / points, tilt);
        if (*error <= budget)
            return points;
    }
    return 0;
}

static void try_meshes(Search *search, const Splitting *splitting, double spent, double budget) {
    const Box *box = &search->request->box;
    const double pairs = cost_of_pairs(search, splitting);
    const Band band = band_of(&search->structure, splitting->cutoff, splitting->shape);
    const double fewest_points = box->volume * cube(band.end / PI);
    for (const Aliases *window = search->windows; window < search->windows + WINDOWS; window++) {
        if (pairs + cost_of_mesh(search, window->order, fewest_points) >= search->cost)
            continue;
        int size[3];
        double points = 1;
        double total = spent;
        for (int axis = 0; axis < 3 && points > 0; axis++) {
            double error = 0;
            size[axis] = points_along(box, axis, &band, window, (budget - spent) / 3, &error);
            points *= size[axis];
            total += error;
        }
        const double cost = pairs + cost_of_mesh(search, window->order, points);
        if (points == 0 || cost >= search->cost)
            continue;
        PmePlan *plan = &search->plan;
        search->cost = cost;
        plan->splitting = *splitting;
        memcpy(plan->size, size, sizeof size);
        plan->order = window->order;
        plan->window_shape = window->shape;
        plan->estimated_error =
            plan->coulomb_constant *
            sqrt(total *
                 error_factor(search, densest(search, splitting->cutoff), splitting->cutoff));
    }
}

static double least_shape(const Search *search, double cutoff, double truncation) {
    double too_small = 6;
    double enough = 30;
    while (enough - too_small > 0.05) {
        const double between = 0.5 * (too_small + enough);
        if (truncation_error(&search->structure, cutoff, between) <= truncation)
            enough = between;
        else
            too_small = between;
    }
    return enough;
}

/* Gives truncation that share of the budget, and tries the two shortest polynomials that leave the
 * mesh a quarter. */
static void try_splitting(Search *search, double cutoff, double share) {
    const double budget = error_budget(search, cutoff);
    const double shape = least_shape(search, cutoff, share * budget);
    const double truncation = truncation_error(&search->structure, cutoff, shape);
    const double weight = structure_past_band(&search->structure, cutoff, shape);
    int tried = 0;
    for (int terms = (int)(shape / 2); terms < MOST_SPLITTING_TERMS && tried < 2; terms++) {
        Splitting splitting;
        const double spent = truncation + weight * splitting_fit(&splitting, cutoff, shape, terms);
        if (spent <= 0.75 * budget) {
            try_meshes(search, &splitting, spent, budget);
            tried++;
        }
    }
}

static void try_cutoffs(Search *search) {
    const PmeRequest *request = search->request;
    const double spacing = 1 / portable_cube_root(search->density);
    const double shortest = fmax(0.5 * spacing, 1.5 * request->molecules.outer_distance);
    double cutoff = fmin(request->longest_cutoff, fmax(6 * spacing, shortest));
    do {
        try_splitting(search, cutoff, 0.2);
        try_splitting(search, cutoff, 0.4);
        cutoff *= 0.975;
    } while (cutoff > shortest && cutoff > 0.6 * search->plan.splitting.cutoff);
}

bool pme_choose(const Comm *comm, const Particles *particles, const PmeRequest *request,
                PmePlan *plan, Problem *problem) {
    Search search = {.request = request,
                     .atoms = (double)comm_reduce_integer(comm, REDUCE_SUM, particles->count),
                     .plan.coulomb_constant = request->coulomb_constant,
                     .cost = INFINITY};
    add_up_charges(comm, particles, &search.plan);
    search.density = search.atoms / request->box.volume;
    search.mean_charge2 = search.plan.charge2 / search.atoms;
    search.structure = structure_of(&request->molecules, search.plan.charge2);

    const double rounding =
        (request->mixed ? 7e-6 : 1e-9) * fmax(typical_force(&search), FORCE_IN_WATER);
    if (!(request->accuracy >= rounding))
        return problem_set(
            problem, "--accuracy %g is finer than %s precision can give here; use %s%.1e or more",
            request->accuracy, request->mixed ? "mixed" : "double",
            request->mixed ? "--precision double, or " : "", 1.06 * rounding);
    for (int w = 0; w < WINDOWS; w++) {
        const int order = ORDERS[w / SHAPES_PER_ORDER];
        search.windows[w] = aliases_of(order, PI * order * (0.68 + 0.04 * (w % SHAPES_PER_ORDER)));
    }
    try_cutoffs(&search);
    if (search.cost == INFINITY)
        return problem_set(problem,
                           "--accuracy %g would need a mesh of over %d points along an edge of "
                           "this box; use a smaller box or a larger --accuracy",
                           request->accuracy, FFT_LONGEST);
    *plan = search.plan;
    plan->energy_bias = plan->coulomb_constant * energy_bias(&plan->splitting, &request->molecules);
    return true;
}
