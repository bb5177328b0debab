#include "pme/errors.h"

#include "mesh/polynomial.h"
#include "mesh/window.h"

Structure structure_of(const PmeMolecules *molecules, double charge2) {
    const double share = (double)molecules->count * molecules->outer_charge / charge2;
    return (Structure){molecules->bond_length, 4 * share * molecules->centre_charge,
                       molecules->outer_distance, 2 * share * molecules->outer_charge};
}

static double sinc(double angle) {
    return angle == 0 ? 1 : portable_turn(angle / (2 * PI)).sine / angle;
}

/* At a wave number of `frequency` over the cutoff. Over many molecules' lengths, order such as a
 * drop's surface outweighs their shape, so longer cutoffs gain nothing more from it. */
static double structure_at(const Structure *structure, double cutoff, double frequency) {
    if (structure->bond_length == 0)
        return 1;
    const double wave = frequency / fmin(cutoff, 7 * structure->bond_length);
    return 1 + structure->bond_weight * sinc(wave * structure->bond_length) +
           structure->outer_weight * sinc(wave * structure->outer_distance);
}

/* The side lobes are two sinc functions. These samples share out the power of each evenly. */
double structure_past_band(const Structure *structure, double cutoff, double shape) {
    enum { SAMPLES = 6 };
    double sum = 0;
    for (int i = 0; i < SAMPLES; i++) {
        const double stretch = SAMPLES / (i + 0.5);
        sum += structure_at(structure, cutoff, sqrt(shape * shape + PI * PI * stretch * stretch)) +
               structure_at(structure, cutoff, sqrt(kaiser_band2(shape)) * stretch);
    }
    return sum / (2 * SAMPLES);
}

/* The squares of those functions are integrated by their means. */
double truncation_error(const Structure *structure, double cutoff, double shape) {
    const double peak = kaiser_spectrum(shape, 0).value;
    const double lobes = (1 + portable_log(2 * shape / PI)) / (2 * shape);
    return 8 * lobes / (peak * peak * cutoff) * structure_past_band(structure, cutoff, shape);
}

/* What the mesh gives two unit charges, less what the polynomial takes it to give. */
static double excess_energy(const Splitting *splitting, double distance) {
    enum { SAMPLES = 64 };
    const double x = distance / splitting->cutoff;
    const double step = sqrt(kaiser_band2(splitting->shape)) / SAMPLES;
    double sum = 0;
    for (int i = 0; i < SAMPLES; i++) {
        const double wave = (i + 0.5) * step;
        sum += kaiser_spectrum(splitting->shape, wave * wave).value * sinc(wave * x);
    }
    const double on_mesh = 2 / PI * sum * step / kaiser_spectrum(splitting->shape, 0).value;
    return (on_mesh - polynomial_at(splitting->energy, splitting->terms + 1, 1 - x * x).value) /
           splitting->cutoff;
}

double energy_bias(const Splitting *splitting, const PmeMolecules *molecules) {
    const double centre = molecules->centre_charge;
    const double outer = molecules->outer_charge;
    return (double)molecules->count *
           ((0.5 * centre * centre + outer * outer) * excess_energy(splitting, 0) +
            2 * centre * outer * excess_energy(splitting, molecules->bond_length) +
            outer * outer * excess_energy(splitting, molecules->outer_distance));
}

/* A particle at t reads the wave exp(i phase x) from the mesh. Adds how wrong it is. */
static void add_misreading(Aliases *aliases, const Window *window, double t, double weight) {
    const int order = aliases->order;
    Sloped pieces[HIGHEST_ORDER];
    for (int j = 0; j < order; j++)
        pieces[j] = polynomial_at(window->coefficients[j], WINDOW_TERMS(order), t);
    for (int p = 0; p <= PHASES; p++) {
        const double phase = PI * p / PHASES;
        const double spectrum = window_spectrum(order, aliases->shape, phase);
        const Turn step = portable_turn(phase / (2 * PI));
        Turn wave = portable_turn(phase * window_distance(order, 0, t) / (2 * PI));
        double value[2] = {-spectrum, 0};
        double slope[2] = {0, -spectrum * phase};
        for (int j = 0; j < order; j++) {
            value[0] += pieces[j].value * wave.cosine;
            value[1] += pieces[j].value * wave.sine;
            slope[0] += pieces[j].slope * wave.cosine;
            slope[1] += pieces[j].slope * wave.sine;
            wave = (Turn){wave.cosine * step.cosine - wave.sine * step.sine,
                          wave.sine * step.cosine + wave.cosine * step.sine};
        }
        const double scale = weight / (spectrum * spectrum);
        aliases->value[p] += scale * (value[0] * value[0] + value[1] * value[1]);
        aliases->slope[p] += scale * (slope[0] * slope[0] + slope[1] * slope[1]);
    }
}

/* The window is even, so half a cell will do. */
Aliases aliases_of(int order, double shape) {
    enum { PLACES = 8 };
    const Window window = window_create(order, shape);
    Aliases aliases = {.order = order, .shape = shape};
    for (int i = 0; i < PLACES; i++) {
        const Turn turn = portable_turn((i + 0.5) / (4 * PLACES));
        add_misreading(&aliases, &window, 0.5 * turn.cosine, turn.sine * PI / (2 * PLACES));
    }
    return aliases;
}

/* A wave is misread twice: when it is spread, where its aliases have no structure, and when it is
 * gathered. Each sample integrates over the plane of waves that share its component along the edge.
 */
Band band_of(const Structure *structure, double cutoff, double shape) {
    Band band = {.end = sqrt(kaiser_band2(shape)) / cutoff};
    const double step = band.end / BAND_SAMPLES;
    const double peak = kaiser_spectrum(shape, 0).value;
    double value = 0;
    double slope = 0;
    for (int i = BAND_SAMPLES - 1; i >= 0; i--) {
        const double wave = (i + 0.5) * step;
        const double lobe = kaiser_spectrum(shape, wave * wave * cutoff * cutoff).value / peak;
        const double shell = 8 * lobe * lobe * step * step / wave;
        const double strength = structure_at(structure, cutoff, wave * cutoff);
        band.value[i] = value + 0.5 * shell * (1 + strength);
        band.slope[i] = slope + 0.5 * shell * strength / (wave * wave);
        value += shell * (1 + strength);
        slope += shell * strength / (wave * wave);
    }
    return band;
}

static double interpolated(const double table[PHASES + 1], double place) {
    const int below = (int)place;
    return table[below] + (place - below) * (table[below + 1] - table[below]);
}

double aliasing_error(const Band *band, const Aliases *aliases, double spacing, double tilt) {
    const double step = band->end * spacing / PI * PHASES / BAND_SAMPLES;
    double value = 0;
    double slope = 0;
    for (int i = 0; i < BAND_SAMPLES; i++) {
        value += band->value[i] * interpolated(aliases->value, (i + 0.5) * step);
        slope += band->slope[i] * interpolated(aliases->slope, (i + 0.5) * step);
    }
    return value + slope * tilt * tilt / (spacing * spacing);
}
