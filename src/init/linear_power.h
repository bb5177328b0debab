/* The linear power spectrum of matter, from which cosmology's initial conditions are drawn. */
#pragma once

#include "io/text/spectra.h"

/* Collective. Today's, from --spectrum or the built-in fit, and scaled to --sigma8. It spans the
 * wave numbers asked for, or the job ends. */
LinearSpectrum linear_spectrum_for(const Comm *comm, const Parameters *parameters, double least_k,
                                   double most_k);

/* Straight in ln k and ln P between the rows. */
double linear_power_at(const LinearSpectrum *spectrum, double k);
