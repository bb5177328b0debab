#include "physics/observables.h"

Observables observables_unknown(void) {
    double values[sizeof(Observables) / sizeof(double)];
    for (size_t k = 0; k < sizeof values / sizeof values[0]; k++)
        values[k] = NAN;
    Observables unknown;
    memcpy(&unknown, values, sizeof unknown);
    return unknown;
}

static double total_of(const Totals *totals, int total) {
    return exact_sum_value(&totals->sums[total]);
}

/* Parts of the potential and of the bulk energy that count towards the scale of an energy error, so
 * that rounding alone is none in a system at rest. */
static const double ROUNDING_FLOOR = 1e-4;
static const double BULK_FLOOR = 1e-10;

double bulk_energy(const Model *model, const double momentum[3]) {
    double twice = model->total_mass > 0 ? length_squared(momentum) / model->total_mass : 0;
    return 0.5 * model->units.energy_per_mv2 * twice;
}

/* The pairs beyond the cutoff, as if the fluid were uniform there. */
static void find_tail(const Model *model, double *energy, double *virial) {
    for (int a = 0; a < model->types.count; a++)
        for (int b = 0; b < model->types.count; b++) {
            Tail tail = model->pair_style->tail(&model->pairs[a][b], (double)model->type_counts[a],
                                                (double)model->type_counts[b], model->box.volume);
            *energy += tail.energy;
            *virial += tail.virial;
        }
}

/* About the displacement of the centre of mass. */
static double mean_square_displacement(const Model *model, const Totals *totals) {
    double count = (double)model->particles;
    double mean = total_of(totals, TOTAL_DISPLACEMENT2) / count;
    for (int k = 0; k < 3; k++) {
        double centre = total_of(totals, TOTAL_MASS_DISPLACEMENT + k) / model->total_mass;
        mean += centre * (centre - 2 * total_of(totals, TOTAL_DISPLACEMENT + k) / count);
    }
    return fmax(0, mean);
}

static void observe_fluid(const Model *model, const Totals *totals, const RestartState *restart,
                          double thermostat_energy, Observables *seen) {
    double tail_virial = 0;
    seen->tail_energy = 0;
    if (model->tail)
        find_tail(model, &seen->tail_energy, &tail_virial);
    seen->potential += seen->tail_energy;
    seen->coulomb = total_of(totals, TOTAL_COULOMB);
    seen->virial = total_of(totals, TOTAL_VIRIAL);
    double per_energy = model->units.pressure_per_energy_density / model->box.volume;
    seen->pressure = (2 * seen->kinetic + seen->virial + tail_virial) / 3 * per_energy;
    for (int k = 0; k < 6; k++)
        seen->pressure_tensor[k] =
            (total_of(totals, TOTAL_STRESS + k) + (k < 3 ? tail_virial / 3 : 0)) * per_energy;
    seen->mean_square_displacement = mean_square_displacement(model, totals);
    seen->conserved = seen->kinetic + seen->potential + thermostat_energy;

    /* An unshifted energy jumps whenever a pair crosses the cutoff, which is no error. */
    seen->guarded_energy = seen->conserved + total_of(totals, TOTAL_SHIFT);
    double scale = fmax(restart->energy_scale, seen->internal_kinetic) +
                   ROUNDING_FLOOR * fabs(seen->potential) + BULK_FLOOR * seen->kinetic;
    seen->energy_drift = scale > 0 ? (seen->guarded_energy - restart->energy) / scale : 0;
    if (scale > 0 && restart->recent_energy != 0)
        seen->recent_drift = (seen->guarded_energy - restart->recent_energy) / scale;
}

/* All in the frame of the centre of mass, which the tree's errors may move a little. */
static void observe_gravity(const Model *model, const Totals *totals, const RestartState *start,
                            Observables *seen) {
    for (int k = 0; k < 3; k++)
        seen->angular_momentum[k] = total_of(totals, TOTAL_ANGULAR_MOMENTUM + k);
    seen->virial_ratio = seen->potential < 0 ? 2 * seen->internal_kinetic / -seen->potential : 0;
    seen->guarded_energy = seen->kinetic + seen->potential;
    double bulk = bulk_energy(model, start->momentum);
    double change = (seen->internal_kinetic + seen->potential) - (start->energy - bulk);
    double scale = (start->energy_scale - bulk) + BULK_FLOOR * bulk;
    seen->energy_drift = scale > 0 ? change / scale : 0;
    seen->momentum_drift = distance_between(seen->momentum, start->momentum);
    seen->angular_momentum_drift =
        distance_between(seen->angular_momentum, start->angular_momentum);
}

Observables observe(const Model *model, const Totals *totals, const RestartState *restart,
                    double thermostat_energy) {
    Observables seen = observables_unknown();
    seen.kinetic = 0.5 * model->units.energy_per_mv2 * total_of(totals, TOTAL_MV2);
    seen.potential = total_of(totals, TOTAL_POTENTIAL);
    for (int k = 0; k < 3; k++)
        seen.momentum[k] = total_of(totals, TOTAL_MOMENTUM + k);
    seen.internal_kinetic = fmax(0, seen.kinetic - bulk_energy(model, seen.momentum));
    double heat =
        model->thermostat.method == THERMOSTAT_LANGEVIN ? seen.kinetic : seen.internal_kinetic;
    double freedom = degrees_of_freedom(model);
    seen.temperature = freedom > 0 ? 2 * heat / (freedom * model->units.boltzmann) : 0;
    if (model->interaction == INTERACTION_GRAVITY)
        observe_gravity(model, totals, restart, &seen);
    else
        observe_fluid(model, totals, restart, thermostat_energy, &seen);
    seen.total = seen.kinetic + seen.potential;
    return seen;
}

/* W passes through 0 as a lattice starts to cluster, so it counts as at least that of neighbours.
 */
void observe_expansion(const Model *model, const RestartState *restart, Expansion expansion,
                       Observables *seen) {
    const GravityLaw *law = &model->gravity;
    const double a = expansion.scale_factor;
    const double neighbours = model->pme.charge2 / (model->spacing * law->length_scale) *
                              (law->potential_unit / law->mass_scale);
    seen->guarded_energy = a * seen->kinetic + seen->potential + expansion.work;
    seen->energy_drift = (seen->guarded_energy - restart->energy) /
                         (a * seen->kinetic + fmax(fabs(seen->potential), neighbours));
    seen->potential /= a;
    seen->total = seen->kinetic + seen->potential;
    seen->scale_factor = a;
    seen->redshift = 1 / a - 1;
}
