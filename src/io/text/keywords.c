#include "io/text/keywords.h"

enum { MD = 1, CHAIN = 2, GRAVITY = 4, TREE = 8, COSMOLOGY = 16, ALL = MD | GRAVITY | COSMOLOGY };

#define AT(field) offsetof(Observables, field)

const Keyword KEYWORDS[] = {
    {"scale_factor", AT(scale_factor), COSMOLOGY, false},
    {"redshift", AT(redshift), COSMOLOGY, false},
    {"temperature", AT(temperature), MD, true},
    {"kinetic", AT(kinetic), ALL, true},
    {"potential", AT(potential), ALL, true},
    {"total", AT(total), ALL, true},
    {"conserved", AT(conserved), CHAIN, false},
    {"pressure", AT(pressure), MD, true},
    {"pressure_xx", AT(pressure_tensor[0]), MD, false},
    {"pressure_yy", AT(pressure_tensor[1]), MD, false},
    {"pressure_zz", AT(pressure_tensor[2]), MD, false},
    {"pressure_xy", AT(pressure_tensor[3]), MD, false},
    {"pressure_xz", AT(pressure_tensor[4]), MD, false},
    {"pressure_yz", AT(pressure_tensor[5]), MD, false},
    {"msd", AT(mean_square_displacement), MD, false},
    {"virial_ratio", AT(virial_ratio), GRAVITY, false},
    {"energy_drift", AT(energy_drift), GRAVITY, false},
    {"layzer_irvine_error", AT(energy_drift), COSMOLOGY, false},
    {"momentum_drift", AT(momentum_drift), GRAVITY, false},
    {"angular_momentum_drift", AT(angular_momentum_drift), GRAVITY, false},
    {"force_error_median", AT(force_error.median), TREE, false},
    {"force_error_99", AT(force_error.percentile99), TREE, false},
    {"momentum_x", AT(momentum[0]), ALL, false},
    {"momentum_y", AT(momentum[1]), ALL, false},
    {"momentum_z", AT(momentum[2]), ALL, false},
    {"angular_momentum_x", AT(angular_momentum[0]), GRAVITY, false},
    {"angular_momentum_y", AT(angular_momentum[1]), GRAVITY, false},
    {"angular_momentum_z", AT(angular_momentum[2]), GRAVITY, false},
    {0},
};

bool keyword_is_logged(const Keyword *keyword, const Model *model) {
    if (model->cosmological)
        return keyword->runs & COSMOLOGY;
    if (model->interaction == INTERACTION_GRAVITY)
        return keyword->runs & (GRAVITY | (model->gravity.solver == SOLVER_TREE ? TREE : 0));
    return keyword->runs & (MD | (model->thermostat.method == THERMOSTAT_NOSE_HOOVER ? CHAIN : 0));
}

double keyword_value(const Keyword *keyword, const Observables *seen) {
    return *(const double *)((const char *)seen + keyword->offset);
}
