/* The mesh's errors, after Hockney and Eastwood. Each is the integral over space of the square of
 * the error in the force between two unit charges. Times the density of the squared charge, that is
 * the mean square error of the field, if molecules and ions lie at random. */
#pragma once

#include "pme/choice.h"

/* The charges' structure factor, from the molecules' shape alone. Neutral molecules make weak long
 * waves, which is why water needs a coarser mesh than a melt of the same charges. */
typedef struct Structure {
    double bond_length, bond_weight;
    double outer_distance, outer_weight;
} Structure;

Structure structure_of(const PmeMolecules *molecules, double charge2);

/* What structure leaves of an error in the short waves that the mesh drops. */
double structure_past_band(const Structure *structure, double cutoff, double shape);

/* Of dropping the waves past the splitting's main lobe. */
double truncation_error(const Structure *structure, double cutoff, double shape);

/* Not such an integral: the energy by which all molecules err alike, each within itself. */
double energy_bias(const Splitting *splitting, const PmeMolecules *molecules);

enum { PHASES = 32, BAND_SAMPLES = 24 };

/* A window's mean square errors in a wave's value and its slope, for phases per cell from 0 to pi.
 */
typedef struct Aliases {
    int order;
    double shape;
    double value[PHASES + 1], slope[PHASES + 1];
} Aliases;

Aliases aliases_of(int order, double shape);

/* What those are multiplied by, for wave numbers along one edge up to the end of the band. */
typedef struct Band {
    double end;
    double value[BAND_SAMPLES], slope[BAND_SAMPLES];
} Band;

Band band_of(const Structure *structure, double cutoff, double shape);

/* Of one edge's mesh points. `tilt` is its length over the box's height. */
double aliasing_error(const Band *band, const Aliases *aliases, double spacing, double tilt);
