/* Power spectra as text: the table that a user brings, and the file that a run writes. */
#pragma once

#include "base/comm.h"
#include "io/files.h"
#include "physics/power_spectrum.h"
#include "system/frame.h"

/* ln k, rising, with k in h/Mpc, and ln P, with P in (Mpc/h)^3. */
typedef struct SpectrumRow {
    double log_k, log_power;
} SpectrumRow;

typedef struct LinearSpectrum {
    SpectrumRow *rows; /* from RESERVE */
    int count;
    double redshift;
} LinearSpectrum;

/* Collective. Two columns, as CAMB and CLASS write them. A bad file ends the job. */
LinearSpectrum spectrum_load(const Comm *comm, const char *path);

/* One rank calls this, with the frame that the spectrum is of. */
void spectrum_write(const Directory *directory, const Frame *frame, const Model *model,
                    const PowerSpectrum *spectrum, Problem *problem);
