#include "init/universe.h"

#include "base/failure.h"
#include "base/memory.h"
#include "base/parallel.h"
#include "init/generators.h"
#include "init/lagrangian.h"
#include "io/gadget/gadget.h"
#include "mesh/fft.h"
#include "model/model.h"
#include "physics/elementary.h"
#include "system/particles.h"

#include <stdio.h>

enum { LEAST_SIDE = 4 };

static void refuse_given(const Comm *comm, const Parameters *parameters, const char *name,
                         const char *reason) {
    if (parameters_have(parameters, name))
        fail(comm, STATUS_BAD_INPUT, "--%s does not apply, since %s; leave it out", name, reason);
}

static void settle_parameters(const Comm *comm, Parameters *parameters) {
    static const char *const of_units[] = {"G", "hubble", "mass"};
    for (size_t k = 0; k < sizeof of_units / sizeof of_units[0]; k++)
        refuse_given(comm, parameters, of_units[k],
                     "this system is in Mpc/h, km/s and 1e10 solar masses / h");
    if (*parameters->spectrum) {
        refuse_given(comm, parameters, "spectral-index", "--spectrum gives the spectrum");
        refuse_given(comm, parameters, "omega-baryon", "--spectrum gives the spectrum");
    } else {
        parameters_suggest(parameters, "sigma8", "0.81");
    }
    parameters_suggest(parameters, "omega-matter", "0.308");
    parameters_suggest(parameters, "scale-factor", "0.02");
    parameters_suggest(parameters, "hubble", "100");
    parameters_suggest(parameters, "particles", "32768");
    suggest_real(comm, parameters, "G", NEWTON / unit_of_gravity(COSMOLOGICAL_UNITS));
    static const char *const own[] = {"box", "spectral-index", "omega-baryon", "little-h"};
    for (size_t k = 0; k < sizeof own / sizeof own[0]; k++)
        parameters_suggest(parameters, own[k], parameter_find(own[k])->fallback);
}

/* That of the nearest cube which the transform can take. */
static int side_for(const Comm *comm, double particles) {
    const double wanted = portable_cube_root(particles);
    if (wanted > FFT_LONGEST + 0.5)
        fail(
            comm, STATUS_BAD_INPUT,
            "cosmology makes up to %d particles along an edge, and this is %.0f; lower --particles",
            FFT_LONGEST, wanted);
    int side = LEAST_SIDE;
    while (side * fft_length_from(side + 1) < wanted * wanted)
        side = fft_length_from(side + 1);
    return side;
}

void make_universe(const Comm *comm, Frame *frame) {
    Parameters *parameters = &frame->parameters;
    settle_parameters(comm, parameters);
    const int own_side = side_for(comm, (double)parameters->particles);
    const double asked = (double)parameters->particles * (parameters->per_rank ? comm->ranks : 1);
    const int side = side_for(comm, asked);
    const double length = parameters->box * (side / (double)own_side);
    frame->total = (int64_t)side * side * side;
    if ((double)frame->total != asked && comm->rank == 0)
        printf("note: %d^3 particles, the nearest cube with an even side whose prime factors are "
               "up to 5\n",
               side);
    particles_require_memory(comm, frame->total);
    frame->periodic = frame->has_masses = true;
    frame->time = parameters->scale_factor;
    for (int k = 0; k < 3; k++)
        frame->box.edges[k][k] = length;
    box_complete(&frame->box);
    units_give_names(frame, units_without_h(COSMOLOGICAL_UNITS, parameters->little_h));
    model_suggest_cosmology(frame);
    parameters_fill_defaults(parameters);
    const Background background = background_of(parameters);
    background_require(comm, &background, fmax(frame->time, 1));

    const double fundamental = 2 * PI / length;
    const int highest = side / 2 - 1;
    const LinearSpectrum spectrum =
        linear_spectrum_for(comm, parameters, fundamental, fundamental * sqrt(3) * highest);
    lagrangian_displace(comm, frame, side, &spectrum);
    memory_release(spectrum.rows);
    const double mass = parameters->omega_matter * critical_density(parameters) *
                        (frame->box.volume / (double)frame->total);
    PARALLEL_FOR(frame->particles.count)
    for (int64_t i = 0; i < frame->particles.count; i++) {
        frame->particles.items[i].mass = mass;
        frame->particles.items[i].species = 1; /* GADGET's type for dark matter */
    }
    particles_order_by_id(comm, &frame->particles);
}
