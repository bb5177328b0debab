#include "pme/pme.h"

#include "mesh/polynomial.h"

Mesh *pme_create_mesh(const MeshHost *host, const Box *box, const PmePlan *plan) {
    const MeshSettings settings = {.box = *box,
                                   .size = {plan->size[0], plan->size[1], plan->size[2]},
                                   .order = plan->order,
                                   .window_shape = plan->window_shape,
                                   .largest_weight = plan->largest_charge,
                                   .strength = plan->coulomb_constant,
                                   .cutoff = plan->splitting.cutoff,
                                   .shape = plan->splitting.shape};
    return mesh_create(host, &settings);
}

/* Of the energy of a pair of unit charges, over all space. */
static double short_range_integral(const Splitting *splitting) {
    double integral = 0.5;
    double moment = 1.0 / 3; /* of (1 - x^2)^n x^2, from 0 to 1 */
    for (int n = 0; n <= splitting->terms; n++) {
        integral -= splitting->energy[n] * moment;
        moment *= (2.0 * n + 2) / (2 * n + 5);
    }
    return 4 * PI * splitting->cutoff * splitting->cutoff * integral;
}

MeshTotals pme_totals(Mesh *mesh, const Box *box, const PmePlan *plan) {
    const Splitting *splitting = &plan->splitting;
    const double half = 0.5 * plan->coulomb_constant;
    const double self = half * plan->charge2 / splitting->cutoff *
                        polynomial_at(splitting->energy, splitting->terms + 1, 1).value;
    const double background =
        -half * plan->net_charge * plan->net_charge * short_range_integral(splitting) / box->volume;
    MeshTotals totals = mesh_totals(mesh);
    totals.energy += background - self - plan->energy_bias;
    for (int k = 0; k < 3; k++)
        totals.virial[k] += background;
    return totals;
}
