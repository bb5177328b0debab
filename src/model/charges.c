/* Whether a run has Coulomb's law, and how that is split between pairs and the mesh. */
#include "base/failure.h"
#include "model/model.h"
#include "pme/choice.h"
#include "system/molecules.h"
#include "system/totals.h"

static const char *const DEFAULT_ACCURACY = "3e-5";

typedef struct Charges {
    double net, sizes, largest;
} Charges;

static Charges find_charges(const Comm *comm, const Frame *frame) {
    ExactSum sums[2] = {0};
    double largest = 0;
    if (!frame_has_optional(frame, FIELD_charge))
        return (Charges){0};
    for (int64_t i = 0; i < frame->particles.count; i++) {
        double charge = frame->particles.items[i].charge;
        exact_sum_add(&sums[0], charge);
        exact_sum_add(&sums[1], fabs(charge));
        largest = fmax(largest, fabs(charge));
    }
    exact_sums_reduce(comm, sums, 2);
    return (Charges){exact_sum_value(&sums[0]), exact_sum_value(&sums[1]),
                     comm_reduce_double(comm, REDUCE_MAX, largest)};
}

static void refuse_idle_options(const Comm *comm, const Parameters *parameters) {
    static const char *const names[] = {"coulomb", "accuracy", "background"};
    for (size_t k = 0; k < sizeof names / sizeof names[0]; k++)
        if (parameters_have(parameters, names[k]))
            fail(comm, STATUS_BAD_INPUT,
                 "--%s has no effect in this run: no particle has a charge; give the input a "
                 "dataset `charge` beside `mass`, or leave the option out",
                 names[k]);
}

bool model_wants_coulomb(const Comm *comm, Frame *frame) {
    Parameters *parameters = &frame->parameters;
    if (parameters->coulomb == COULOMB_NONE)
        return false;
    const Charges charges = find_charges(comm, frame);
    if (charges.largest == 0) {
        refuse_idle_options(comm, parameters);
        return false;
    }
    if (!frame->periodic)
        fail(comm, STATUS_BAD_INPUT,
             "the input has charges in an open box, and particle-mesh Ewald needs a periodic one; "
             "give it one, or ignore the charges with --coulomb none");
    if (!pair_style_of(parameters->interaction))
        fail(comm, STATUS_BAD_INPUT,
             "the input has charges, which act only beside a pair style; use --interaction lj, or "
             "ignore the charges with --coulomb none");
    /* Charges that were rounded to floats pass, and one ion too many never does. */
    if (fabs(charges.net) > fmin(1e-6 * charges.sizes, 0.01 * charges.largest) &&
        !parameters->background)
        fail(comm, STATUS_BAD_INPUT,
             "the input has a net charge of %.6g, whose periodic energy is infinite; make it "
             "neutral, or add --background for a uniform charge that cancels it",
             charges.net);
    parameters_set(parameters, "coulomb", "pme");
    parameters_suggest(parameters, "accuracy", DEFAULT_ACCURACY);
    return true;
}

/* The error estimate takes one kind of molecule. Of several, that with the largest charges errs on
 * the safe side. */
static PmeMolecules describe_molecules(const Model *model, const Comm *comm,
                                       const Particles *particles) {
    PmeMolecules kind = {.count = model->rigid_molecules,
                         .bond_length = model->shape.bond_length,
                         .outer_distance = 2 * model->shape.half_base};
    double extremes[4] = {0};
    for (int64_t i = 0; i < particles->count && kind.count; i += molecule_size(particles, i))
        for (int site = 0; site < 2 && molecule_size(particles, i) == SITES; site++) {
            double charge = particles->items[i + site].charge;
            extremes[2 * site + (charge < 0)] =
                fmax(extremes[2 * site + (charge < 0)], fabs(charge));
        }
    comm_reduce_doubles(comm, REDUCE_MAX, extremes, 4);
    kind.centre_charge = extremes[0] > extremes[1] ? extremes[0] : -extremes[1];
    kind.outer_charge = extremes[2] > extremes[3] ? extremes[2] : -extremes[3];
    return kind;
}

bool model_plan_mesh(Model *model, const Comm *comm, const Frame *frame, double longest_range,
                     Problem *problem) {
    double arms = 2 * model->shape.bond_length;
    const PmeRequest request = {.box = model->box,
                                .accuracy = frame->parameters.accuracy,
                                .coulomb_constant = model->units.coulomb,
                                .mixed = model->precision == PRECISION_MIXED,
                                .longest_cutoff = longest_range - arms,
                                .diameter = model->diameter,
                                .molecules = describe_molecules(model, comm, &frame->particles)};
    if (!pme_choose(comm, &frame->particles, &request, &model->pme, problem))
        return false;
    model->cutoff = fmax(model->cutoff, fmin(model->pme.splitting.cutoff + arms, longest_range));
    return true;
}
