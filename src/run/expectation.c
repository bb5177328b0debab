#include "run/expectation.h"

#include "physics/digest.h"

#include <stdio.h>

const char *quantity_name(Quantity quantity) {
    static const char *const names[] = {[FIRST_POTENTIAL] = "potential energy at step 0",
                                        [FIRST_TOTAL] = "total energy at step 0",
                                        [FIRST_PRESSURE] = "pressure at step 0",
                                        [LAST_POTENTIAL] = "potential energy at the end",
                                        [LAST_TEMPERATURE] = "temperature at the end",
                                        [ENERGY_DRIFT] = "energy drift",
                                        [TREE_FORCE_ERROR] = "median force error",
                                        [VELOCITY_CHECKSUM] = "checksum of velocities",
                                        [ACCELERATION_CHECKSUM] = "checksum of accelerations",
                                        [ENERGY_CHANGE] = "relative change of energy",
                                        [MEAN_TEMPERATURE] = "mean temperature",
                                        [RETURN_DISTANCE] = "distance from the start",
                                        [FORCE_ERROR] = "force error against all pairs"};
    return names[quantity];
}

bool quantity_is_initial(Quantity quantity) {
    return quantity <= FIRST_PRESSURE;
}

static double checksum(const Comm *comm, Quantity quantity, const Frame *frame) {
    double sum = 0;
    for (int64_t i = 0; i < frame->particles.count; i++) {
        const Particle *body = &frame->particles.items[i];
        uint64_t signs = digest_word(0, (uint64_t)body->id);
        for (int k = 0; k < 3; k++) {
            double term =
                quantity == VELOCITY_CHECKSUM ? body->velocity[k] : body->force[k] / body->mass;
            sum += signs >> k & 1 ? term : -term;
        }
    }
    return comm_reduce_double(comm, REDUCE_SUM, sum) / sqrt(3 * (double)frame->total);
}

double quantity_measure(const Comm *comm, Quantity quantity, const Frame *frame,
                        const Observables *seen) {
    double atoms = frame_is_molecular(frame) ? (double)frame->total : 1;
    switch (quantity) {
    case FIRST_POTENTIAL:
    case LAST_POTENTIAL:
        return seen->potential / atoms;
    case FIRST_TOTAL:
        return seen->total / atoms;
    case FIRST_PRESSURE:
        return seen->pressure;
    case LAST_TEMPERATURE:
        return seen->temperature;
    case ENERGY_DRIFT:
        return seen->energy_drift;
    case TREE_FORCE_ERROR:
        return seen->force_error.median;
    case VELOCITY_CHECKSUM:
    case ACCELERATION_CHECKSUM:
        return checksum(comm, quantity, frame);
    default:
        return NAN;
    }
}

bool expectation_holds(const Expectation *expected, double value) {
    return fabs(value - expected->value) <= expected->tolerance;
}

const char *expectation_describe(const Expectation *expected, double value, char text[NAME_SIZE]) {
    snprintf(text, NAME_SIZE, "%s %.10g, expected %.10g within %g",
             quantity_name(expected->quantity), value, expected->value, expected->tolerance);
    return text;
}
