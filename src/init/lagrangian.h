/* Second-order Lagrangian perturbation theory: a lattice, displaced by a Gaussian random field. */
#pragma once

#include "init/linear_power.h"

/* Collective. Makes the particles of a lattice with `side` along each edge, which must be a length
 * of mesh/fft.h, in the frame's box and at its scale factor. They lack masses, and are in no order.
 */
void lagrangian_displace(const Comm *comm, Frame *frame, int side, const LinearSpectrum *spectrum);
