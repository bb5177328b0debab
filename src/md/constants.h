/* What the kernels of one precision derive from the model. */
#pragma once

#include "base/memory.h"
#include "md/state.h"
#include "physics/force_sums.h"

#include <stdlib.h>

typedef struct __attribute__((may_alias)) MdConstants {
    FixedGrid fixed_grid;
    Coefficients coefficients;
    double dt;
    double half_impulse;     /* velocity times mass from one unit of force in half a step */
    double common_half_kick; /* that over the common mass, if there is one */
    double largest_kick2;    /* of a half kick */
    double fastest2;         /* a faster atom could alias in the fixed-point range */
    double energy_per_mv2;
    float allowed_travel2; /* as list_age_of() takes it */
    float forecast_units;  /* that a unit velocity covers in a step */

    bool langevin;
    double velocity_kept;
    double noise2; /* the variance that a step adds to the velocity of a unit mass */
} MdConstants;

FORMULA const MdConstants *constants_of(const Atoms *atoms) {
    static_assert(sizeof(MdConstants) <= sizeof atoms->constants, "give them more room");
    return (const MdConstants *)&atoms->constants;
}

static inline void md_set_coefficients(Md *md, MdConstants *constants) {
    const Model *model = md->engine.model;
    Device *device = md->engine.device;
    size_t bytes = coefficients_table_bytes(model);
    void *tables = memory_allocate(device->comm, 1, bytes);
    void *on_device = device_reserve(device, NULL, bytes, 0);
    constants->fixed_grid = fixed_grid_for(&model->box, model->cutoff);
    constants->coefficients =
        coefficients_for(model, constants->fixed_grid.scale, tables, on_device);
    device->upload(device, on_device, tables, bytes);
    free(tables);
}

static inline void md_set_constants(Md *md) {
    const Model *model = md->engine.model;
    MdConstants *constants = (MdConstants *)&md->atoms.constants;
    md_set_coefficients(md, constants);
    constants->dt = model->dt;
    constants->energy_per_mv2 = model->units.energy_per_mv2;
    constants->half_impulse =
        0.5 * model->dt * constants->coefficients.force_unit / constants->energy_per_mv2;
    if (md->atoms.common_mass > 0)
        constants->common_half_kick = constants->half_impulse / md->atoms.common_mass;
    /* Verlet turns unstable well before acceleration times dt^2 is half a diameter. */
    double largest_kick = 0.25 * model->diameter / model->dt;
    constants->largest_kick2 = largest_kick * largest_kick;
    constants->fastest2 = model->cutoff * model->cutoff / (model->dt * model->dt);
    double allowed = ldexp(0.5 * md->skin * constants->fixed_grid.scale, 32 - RANGE_BITS);
    constants->allowed_travel2 = (float)(allowed * allowed);
    if (md->skin > 0)
        constants->forecast_units = (float)(UNITS_PER_LEAD * model->dt / longest_lead(md->skin));

    const Thermostat *bath = &model->thermostat;
    constants->langevin = bath->method == THERMOSTAT_LANGEVIN;
    constants->velocity_kept = constants->langevin ? portable_exp(-model->dt / bath->damping) : 1;
    constants->noise2 = (1 - constants->velocity_kept * constants->velocity_kept) *
                        model->units.boltzmann * bath->temperature / constants->energy_per_mv2;
}
