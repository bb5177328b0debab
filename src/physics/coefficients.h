/* The short-range potentials behind one call. */
#pragma once

#include "physics/eam.h"
#include "physics/pair/styles.h"

/* What a loop over pairs is compiled for. */
typedef struct Style {
    int interaction;
    bool mixture;
} Style;

/* X(name) for each interaction with a short range. */
#define EACH_STYLE(X) X(eam) EACH_INTERACTION(X, LEAVE_OUT)

typedef struct Coefficients {
    Style style;
    int types;
    SizeBounds bounds;
    real virial_scale;              /* energy units in a force unit times a grid point */
    double force_unit, energy_unit; /* of the fixed-point sums */
    PairCoefficients pair;
    const PairCoefficients *mixture; /* by both types */
    EamSplines eam;
} Coefficients;

static inline size_t coefficients_table_bytes(const Model *model) {
    return model->eam ? eam_table_bytes(model) : sizeof(PairCoefficients) * MOST_TYPES * MOST_TYPES;
}

/* A pair that does not interact keeps a cutoff of 0, so it may overlap as well. */
static inline void pair_fill(const Model *model, const Pair *pair, double points_per_length,
                             Coefficients *all, PairCoefficients *to) {
    if (pair->epsilon == 0)
        return;
    double diameter = model->pair_style->diameter(pair);
    const PairUnits units = {points_per_length, diameter,
                             pair->epsilon / diameter / all->force_unit};
    double cutoff = pair->cutoff * points_per_length;
    to->cutoff2 = (real)(cutoff * cutoff);
    to->energy_scale = (real)(pair->epsilon / all->energy_unit);
    to->force_scale = (real)units.force;
    to->diameters_per_point = (real)(1 / (diameter * points_per_length));
#define FILL_IF_CHOSEN(name)                                                                       \
    if (all->style.interaction == STYLE_##name) {                                                  \
        const SizeBounds bounds = name##_bounds;                                                   \
        all->bounds = bounds;                                                                      \
        *(model->shift ? &to->shift : &to->missing_shift) =                                        \
            (real)-name##_energy(pair, pair->cutoff);                                              \
        name##_coefficients(pair, &units, to);                                                     \
    }
    EACH_INTERACTION(FILL_IF_CHOSEN, LEAVE_OUT)
}

/* The strongest pair sets the units. */
static inline void pairs_fill(const Model *model, double points_per_length, Coefficients *all,
                              PairCoefficients *table) {
    for (int k = 0; k < all->types * all->types; k++) {
        const Pair *pair = &model->pairs[k / all->types][k % all->types];
        all->energy_unit = fmax(all->energy_unit, pair->epsilon / FIXED_ONE);
        all->force_unit =
            fmax(all->force_unit, pair->epsilon / model->pair_style->diameter(pair) / FIXED_ONE);
    }
    /* Charges press atoms far up the wall of their potential. Quick sums then hold twice the size,
     * which is under 256 times the terms. */
    all->energy_unit *= model->coulomb ? 256 : 1;
    all->force_unit *= model->coulomb ? 256 : 1;
    for (int k = 0; k < all->types * all->types; k++)
        pair_fill(model, &model->pairs[k / all->types][k % all->types], points_per_length, all,
                  &table[k]);
    all->bounds.quick *= model->coulomb ? 2 : 1;
    all->pair = table[0];
}

/* Fills `host`, which is zeroed, with the tables that a device will have at `on_device`. */
static inline Coefficients coefficients_for(const Model *model, double points_per_length,
                                            void *host, const void *on_device) {
    Coefficients all;
    memset(&all, 0, sizeof all);
    all.types = model->types.count;
    all.style.interaction = model->interaction;
    all.style.mixture = all.types > 1;
    const SizeBounds bounds = MEASURED_BOUNDS;
    all.bounds = bounds;
    if (model->eam) {
        /* The size is in eV, or eV per angstrom, and the virial has a distance too. */
        all.force_unit = all.energy_unit = 1 / (double)FIXED_ONE;
        all.bounds.quick = (real)(bounds.quick / fmax(1, model->cutoff));
        all.eam = eam_splines(model, points_per_length, on_device);
        eam_fill_tables(model, host);
    } else {
        pairs_fill(model, points_per_length, &all, (PairCoefficients *)host);
        all.mixture = (const PairCoefficients *)on_device;
    }
    if (all.energy_unit > 0)
        all.virial_scale = (real)(all.force_unit / all.energy_unit / points_per_length);
    return all;
}

FORMULA int mixture_row(const Coefficients *all, const FixedPosition *self,
                        const FixedPosition *other) {
    return fixed_type(self, MOST_TYPES) * all->types + fixed_type(other, MOST_TYPES);
}

/* Of a pair style. */
FORMULA PairTerms style_terms(Style style, const PairCoefficients *pair, real distance2) {
#define TERMS_IF_CHOSEN(name)                                                                      \
    if (style.interaction == STYLE_##name)                                                         \
        return name##_terms(pair, distance2);
    EACH_INTERACTION(TERMS_IF_CHOSEN, LEAVE_OUT)
    const PairTerms none = {0, 0, 0, 0, 0};
    return none;
}

FORMULA PairTerms pair_terms(const Coefficients *all, Style style, const FixedPosition *self,
                             const FixedPosition *other, real distance2) {
    if (style.interaction == STYLE_eam)
        return eam_terms(&all->eam, style.mixture, self, other, distance2);
    const PairCoefficients pair =
        style.mixture ? all->mixture[mixture_row(all, self, other)] : all->pair;
    return style_terms(style, &pair, distance2);
}
