#include "init/linear_power.h"

#include "base/failure.h"
#include "base/memory.h"
#include "model/model.h"
#include "physics/elementary.h"

static double to_the(double base, double exponent) {
    return portable_exp(exponent * portable_log(base));
}

static double sine(double angle) {
    return portable_turn(angle / (2 * PI)).sine;
}

/* The transfer function of Eisenstein and Hu (1998), with their names. Lengths are in Mpc. */
typedef struct Fit {
    double baryons; /* their part of the matter */
    double k_eq, k_silk, sound_horizon;
    double alpha_c, beta_c, alpha_b, beta_b, beta_node;
} Fit;

static Fit fit_for(const Parameters *parameters) {
    const double theta2 = (2.7255 / 2.7) * (2.7255 / 2.7);
    const double m = parameters->omega_matter * parameters->little_h * parameters->little_h;
    const double f = parameters->omega_baryon / parameters->omega_matter;
    const double z_eq = 2.5e4 * m / (theta2 * theta2);
    const double b1 = 0.313 * to_the(m, -0.419) * (1 + 0.607 * to_the(m, 0.674));
    const double z_drag = 1291 * to_the(m, 0.251) / (1 + 0.659 * to_the(m, 0.828)) *
                          (1 + b1 * to_the(f * m, 0.238 * to_the(m, 0.223)));
    const double r_eq = 31500 * f * m / (theta2 * theta2 * z_eq);
    const double r_drag = r_eq * z_eq / (1 + z_drag);
    const double a1 = to_the(46.9 * m, 0.67) * (1 + to_the(32.1 * m, -0.532));
    const double a2 = to_the(12 * m, 0.424) * (1 + to_the(45 * m, -0.582));
    const double y = z_eq / (1 + z_drag);
    const double root = sqrt(1 + y);

    Fit fit = {.baryons = f, .k_eq = 7.46e-2 * m / theta2};
    fit.k_silk = 1.6 * to_the(f * m, 0.52) * to_the(m, 0.73) * (1 + to_the(10.4 * m, -0.95));
    fit.sound_horizon = 2 / (3 * fit.k_eq) * sqrt(6 / r_eq) *
                        portable_log((sqrt(1 + r_drag) + sqrt(r_drag + r_eq)) / (1 + sqrt(r_eq)));
    fit.alpha_c = to_the(a1, -f) * to_the(a2, -f * f * f);
    fit.beta_c = 1 / (1 + 0.944 / (1 + to_the(458 * m, -0.708)) *
                              (to_the(1 - f, to_the(0.395 * m, -0.0266)) - 1));
    fit.alpha_b = 2.07 * fit.k_eq * fit.sound_horizon * to_the(1 + r_drag, -0.75) * y *
                  ((2 + 3 * y) * portable_log((root + 1) / (root - 1)) - 6 * root);
    fit.beta_b = 0.5 + f + (3 - 2 * f) * sqrt(17.2 * m * 17.2 * m + 1);
    fit.beta_node = 8.41 * to_the(m, 0.435);
    return fit;
}

static double without_pressure(double q, double alpha, double beta) {
    const double logarithm = portable_log(portable_exp(1) + 1.8 * beta * q);
    return logarithm / (logarithm + (14.2 / alpha + 386 / (1 + 69.9 * to_the(q, 1.08))) * q * q);
}

static double transfer(const Fit *fit, double k) {
    const double q = k / (13.41 * fit->k_eq);
    const double ks = k * fit->sound_horizon;
    const double outside = 1 / (1 + to_the(ks / 5.4, 4));
    const double dark = outside * without_pressure(q, 1, fit->beta_c) +
                        (1 - outside) * without_pressure(q, fit->alpha_c, fit->beta_c);
    const double phase = ks / portable_cube_root(1 + to_the(fit->beta_node / ks, 3));
    const double damping = portable_exp(-fmin(to_the(k / fit->k_silk, 1.4), 100));
    const double baryonic = without_pressure(q, 1, 1) / (1 + ks * ks / (5.2 * 5.2)) +
                            fit->alpha_b / (1 + to_the(fit->beta_b / ks, 3)) * damping;
    return fit->baryons * baryonic * sine(phase) / phase + (1 - fit->baryons) * dark;
}

/* From 1e-6 to 1e8 h/Mpc, which serves every box. */
static LinearSpectrum built_in(const Comm *comm, const Parameters *parameters) {
    if (!(parameters->omega_baryon < parameters->omega_matter))
        fail(comm, STATUS_BAD_INPUT, "--omega-baryon %g is a part of --omega-matter %g; lower it",
             parameters->omega_baryon, parameters->omega_matter);
    const Fit fit = fit_for(parameters);
    LinearSpectrum spectrum = {.count = 4096};
    RESERVE(comm, spectrum.rows, spectrum.count);
    for (int row = 0; row < spectrum.count; row++) {
        const double log_k = -14 + row / 125.0;
        const double ratio = transfer(&fit, portable_exp(log_k) * parameters->little_h);
        spectrum.rows[row] =
            (SpectrumRow){log_k, parameters->spectral_index * log_k + portable_log(ratio * ratio)};
    }
    return spectrum;
}

double linear_power_at(const LinearSpectrum *spectrum, double k) {
    const double log_k = portable_log(k);
    int below = 0;
    FIND_LAST(below, spectrum->count - 1, spectrum->rows[probe].log_k <= log_k);
    const SpectrumRow *row = &spectrum->rows[below];
    const double part = (log_k - row->log_k) / (row[1].log_k - row->log_k);
    return portable_exp(row->log_power + part * (row[1].log_power - row->log_power));
}

static bool spans(const LinearSpectrum *spectrum, double least_k, double most_k) {
    const double rounding = 1e-5; /* of a table's digits */
    return spectrum->rows[0].log_k <= portable_log(least_k) + rounding &&
           spectrum->rows[spectrum->count - 1].log_k >= portable_log(most_k) - rounding;
}

static void require_span(const Comm *comm, const LinearSpectrum *spectrum, const char *path,
                         const char *purpose, double least_k, double most_k) {
    if (!spans(spectrum, least_k, most_k))
        fail(comm, STATUS_BAD_INPUT,
             "the table %s spans k from %.4g to %.4g h/Mpc, and %s from %.4g to %.4g; use one "
             "that spans those modes",
             path, exp(spectrum->rows[0].log_k), exp(spectrum->rows[spectrum->count - 1].log_k),
             purpose, least_k, most_k);
}

static double sigma8_of(const LinearSpectrum *spectrum) {
    const double step = 1.0 / 256;
    double variance = 0;
    for (int point = 0; point < 14 / step; point++) {
        const double k = portable_exp(-9 + point * step);
        const Turn turn = portable_turn(8 * k / (2 * PI));
        const double top_hat = 3 * (turn.sine - 8 * k * turn.cosine) / (512 * k * k * k);
        if (spans(spectrum, k, k))
            variance += k * k * k * linear_power_at(spectrum, k) * top_hat * top_hat;
    }
    return sqrt(variance * step / (2 * PI * PI));
}

static void scale(LinearSpectrum *spectrum, double factor) {
    for (int row = 0; row < spectrum->count; row++)
        spectrum->rows[row].log_power += 2 * portable_log(factor);
}

/* Nearly all of sigma8 comes from this range. */
static const double SIGMA8_LEAST_K = 0.01, SIGMA8_MOST_K = 1;

LinearSpectrum linear_spectrum_for(const Comm *comm, const Parameters *parameters, double least_k,
                                   double most_k) {
    const char *path = parameters->spectrum;
    LinearSpectrum spectrum = *path ? spectrum_load(comm, path) : built_in(comm, parameters);
    require_span(comm, &spectrum, path, "this box has waves", least_k, most_k);
    const Background background = background_of(parameters);
    scale(&spectrum, growth_at(&background, 1).first /
                         growth_at(&background, 1 / (1 + spectrum.redshift)).first);
    const double sigma8 = sigma8_of(&spectrum);
    if (parameters_have(parameters, "sigma8")) {
        require_span(comm, &spectrum, path, "--sigma8 needs k", SIGMA8_LEAST_K, SIGMA8_MOST_K);
        scale(&spectrum, parameters->sigma8 / sigma8);
    } else if (sigma8 < 0.1 && spans(&spectrum, SIGMA8_LEAST_K, SIGMA8_MOST_K)) {
        fail(comm, STATUS_BAD_INPUT,
             "the table %s gives a sigma8 of %.6g, so it may be of an early time; give --sigma8 "
             "with today's value, or start it with a line such as '# redshift z=49'",
             path, sigma8);
    }
    return spectrum;
}
