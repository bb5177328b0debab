/* How particle-mesh Ewald divides 1/r between pairs and the mesh. src/pme/choice.c makes it. */
#pragma once

enum { MOST_SPLITTING_TERMS = 24 };

/* With u = 1 - (r / cutoff)^2, two unit charges within the cutoff have the energy
 * 1/r - E(u) / cutoff, and a force over distance of 1/r^3 - F(u) / cutoff^3. The mesh adds the
 * rest. F = 2 E' and F(0) = E(0) = 1, so both vanish at the cutoff. */
typedef struct Splitting {
    double cutoff;
    double shape; /* of the Kaiser-Bessel function that these approximate */
    int terms;    /* of F; E has one more */
    double energy[MOST_SPLITTING_TERMS], force[MOST_SPLITTING_TERMS]; /* from u^0 on, then zeros */
} Splitting;

typedef struct PmePlan {
    Splitting splitting;
    int size[3];            /* mesh points along each edge */
    int order;              /* a charge reaches this many along each */
    double window_shape;    /* of the Kaiser-Bessel function that spreads it */
    double estimated_error; /* of the force on an atom: the root mean square */

    double energy_bias; /* a known error of the molecules' energy, which is taken off */

    double coulomb_constant;
    double net_charge, charge2, largest_charge; /* the second is the sum of squares */
} PmePlan;
