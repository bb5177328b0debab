/* The power of a density in a cubic box, in shells of the waves whose frequency rounds to 1, 2 and
 * so on. */
#pragma once

typedef struct Shell {
    double modes; /* a wave and its opposite count as two */
    double mean_frequency, power;
} Shell;

typedef struct PowerSpectrum {
    Shell *shells; /* to be freed */
    int count;
} PowerSpectrum;
