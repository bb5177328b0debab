#pragma once

#include "mesh/mesh.h"

/* Collective. Of the modes that fft_forward() left of a mesh in double, on which a unit weight adds
 * up to `to_sum`. */
PowerSpectrum power_of_modes(const Fft *fft, const MeshSettings *settings, double to_sum);
