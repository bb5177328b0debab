/* Half a step of the chain stands on each side of a Verlet step. */
#include "md/state.h"
#include "system/faults.h"

/* The chain leaves the centre of mass alone. */
static Scaling take_half_step(Engine *engine) {
    Chain *chain = &engine->restart->chain;
    Scaling scaling = {.factor = chain_half_step(chain, engine->model)};
    fail_on_runaway_chain(engine, scaling.factor);
    for (int k = 0; k < 3; k++)
        scaling.offset[k] = (1 - scaling.factor) * chain->drift[k];
    return scaling;
}

static double total_of(const Engine *engine, int total) {
    return exact_sum_value(&engine->totals.sums[total]);
}

static void measure_first(Md *md, Update update, Measure measure) {
    update.measure = measure;
    update.drift = false;
    md_measure(md, update);
}

bool md_apply_chain(Md *md, Update *update) {
    Engine *engine = &md->engine;
    Chain *chain = &engine->restart->chain;
    if (engine->model->thermostat.method != THERMOSTAT_NOSE_HOOVER)
        return false;
    if (chain->kinetic == 0) {
        measure_first(md, *update, MEASURE_ENERGY);
        double momentum[3];
        for (int k = 0; k < 3; k++)
            momentum[k] = total_of(engine, TOTAL_MOMENTUM + k);
        chain_begin(chain, engine->model, total_of(engine, TOTAL_MV2), momentum);
    }
    /* The chain needs the kinetic energy before it can end a step. */
    bool ends_step = update->second_kick && md->chain_step != update->step;
    if (ends_step) {
        measure_first(md, *update, MEASURE_KINETIC);
        chain_take_kinetic(chain, engine->model, total_of(engine, TOTAL_MV2));
        md->chain_scaling = take_half_step(engine);
        md->chain_step = update->step;
    }
    update->after_second_kick = md->chain_scaling;
    engine->thermostat_energy = chain_energy(chain, engine->model);
    if (update->drift)
        update->before_first_kick = take_half_step(engine);
    return ends_step && md->fused && !update->measure;
}
