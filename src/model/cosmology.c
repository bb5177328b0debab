#include "base/failure.h"
#include "mesh/fft.h"
#include "model/model.h"
#include "physics/elementary.h"
#include "physics/short_range.h"
#include "system/particles.h"
#include "system/values.h"

/* The mesh's points along the cutoff, and its window. They keep a pair's force within 1e-3. */
static const double POINTS_PER_CUTOFF = 4, WINDOW_SHAPE = 14;
enum { ORDER = 6 };

/* GADGET-4 allows as much. */
static const double MASS_TOLERANCE = 0.01;

static double mean_spacing(const Frame *frame) {
    return frame->box.edges[0][0] / portable_cube_root((double)frame->total);
}

void model_suggest_cosmology(Frame *frame) {
    Parameters *parameters = &frame->parameters;
    char text[VALUE_SIZE];
    parameters_suggest(
        parameters, "omega-lambda",
        format_real(1 - parameters->omega_matter - parameters->omega_radiation, text));
    parameters_suggest(parameters, "softening", format_real(mean_spacing(frame) / 25, text));
    parameters_suggest(parameters, "softening-kernel", "spline");
    parameters_suggest(parameters, "dt", "0.025");
    if (parameters_have(parameters, "steps"))
        return;
    parameters_suggest(parameters, "until", "1");
    parameters->steps = INT64_MAX;
}

Background background_of(const Parameters *parameters) {
    return (Background){parameters->hubble, parameters->omega_matter, parameters->omega_lambda,
                        parameters->omega_radiation};
}

double critical_density(const Parameters *parameters) {
    return 3 * parameters->hubble * parameters->hubble / (8 * PI * parameters->gravity_constant);
}

void background_require(const Comm *comm, const Background *background, double last) {
    for (int hundredths = 0; hundredths < 2000; hundredths++) {
        const double a = last * exp(-0.01 * hundredths);
        if (!(hubble_rate(background, a) > 0))
            fail(comm, STATUS_BAD_INPUT,
                 "a universe with --omega-matter %g and --omega-lambda %g does not expand through "
                 "a = %.3g; correct them, or end the run before with --until",
                 background->matter, background->lambda, a);
    }
}

static void check_setting(const Comm *comm, const Frame *frame) {
    const Parameters *parameters = &frame->parameters;
    const double(*edges)[3] = frame->box.edges;
    const double side = edges[0][0];
    for (int edge = 0; edge < 3; edge++)
        for (int k = 0; k < 3; k++)
            if (edges[edge][k] != (edge == k ? side : 0) || !(side > 0))
                fail(comm, STATUS_BAD_INPUT,
                     "cosmology needs a cubic box, and this one is %s%.9g x %.9g x %.9g; use an "
                     "input with a cube",
                     edge != k ? "tilted, " : "", side, edges[1][1], edges[2][2]);
    if (!(frame->time >= LEAST_SCALE_FACTOR && frame->time <= MOST_SCALE_FACTOR))
        fail(comm, STATUS_BAD_INPUT,
             "the input's time is %g, which cosmology takes as the scale factor; give "
             "--scale-factor, from %g to %g",
             frame->time, LEAST_SCALE_FACTOR, MOST_SCALE_FACTOR);
    if (parameters->solver == SOLVER_DIRECT || parameters->softening_kernel != KERNEL_SPLINE)
        fail(comm, STATUS_BAD_INPUT,
             "cosmology takes only --solver tree and --softening-kernel spline; leave those out");
}

/* Five points to four spacings take a tenth of the particles' memory. From 1.4 points a spacing to
 * 2, a lattice aliases into the waves that count, and few particles cannot be sure to stay below.
 */
static int mesh_size(const Frame *frame) {
    const double side = portable_cube_root((double)frame->total);
    const double wanted = (side < 35.5 ? 2 : 1.25) * side;
    return fft_length_from((int)fmin(fmax(wanted + 0.5, 16), FFT_LONGEST));
}

/* The cutoff also holds the softening, so that the law is Newton's where the mesh has all of it. */
static double plan_mesh(PmePlan *plan, const Comm *comm, const Frame *frame) {
    const double side = frame->box.edges[0][0];
    const int size = mesh_size(frame);
    *plan = (PmePlan){.splitting = {1, SPLITTING_SHAPE, SPLITTING_TERMS, {1}, SPLITTING_FORCES},
                      .size = {size, size, size},
                      .order = ORDER,
                      .window_shape = WINDOW_SHAPE,
                      .coulomb_constant = -1};
    for (int n = 0; n < SPLITTING_TERMS; n++)
        plan->splitting.energy[n + 1] = plan->splitting.force[n] / (2 * n + 2);

    const Numbers *softenings = &frame->parameters.softening;
    double cutoff = POINTS_PER_CUTOFF * side / size;
    for (int type = 0; type < softenings->count; type++)
        cutoff = fmax(cutoff, SPLINE_RADIUS * softenings->values[type]);
    if (cutoff > 0.5 * side)
        fail(comm, STATUS_BAD_INPUT,
             "a softening of %g reaches over half the box of %g; give --softening in the unit of "
             "the positions",
             cutoff / SPLINE_RADIUS, side);
    return cutoff;
}

static void scaled_mass2(const Particle *particle, const void *law, double terms[]) {
    const double mass = particle->mass * ((const GravityLaw *)law)->mass_scale;
    terms[0] = mass * mass;
}

static void check_mass(const Model *model, const Comm *comm, const Parameters *parameters) {
    const double omega = model->total_mass / model->box.volume / critical_density(parameters);
    if (!(fabs(omega / parameters->omega_matter - 1) <= MASS_TOLERANCE))
        fail(comm, STATUS_BAD_INPUT,
             "the masses in the box give Omega_m = %.5g, which contradicts its value of %.5g; "
             "correct the masses, the box or --omega-matter, or the units of --G %g and --hubble "
             "%g",
             omega, parameters->omega_matter, parameters->gravity_constant, parameters->hubble);
}

void model_set_cosmology(Model *model, const Comm *comm, Frame *frame) {
    const Parameters *parameters = &frame->parameters;
    check_setting(comm, frame);
    model->background = background_of(parameters);
    model->until = parameters->until;
    model->spacing = mean_spacing(frame);
    background_require(comm, &model->background, fmax(frame->time, model->until));

    PmePlan *plan = &model->pme;
    frame->restart.length_scale = 1 / plan_mesh(plan, comm, frame);
    model_set_gravity(model, comm, frame);
    check_mass(model, comm, parameters);
    GravityLaw *law = &model->gravity;
    law->side = frame->box.edges[0][0] * law->length_scale;
    plan->net_charge = model->total_mass * law->mass_scale;
    particles_sum(comm, &frame->particles, scaled_mass2, law, 1, &plan->charge2);
    /* No body is heavier than the first, and one point of the mesh can hold all the mass. */
    plan->largest_charge = fmax(sqrt(plan->charge2), plan->net_charge / 1024);
}
