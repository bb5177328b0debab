#include "physics/elementary.h"

/* ln 2 in two parts, the first short enough to multiply exactly. */
static const double LN2_HIGH = 0x1.62e42feep-1;
static const double LN2_LOW = 0x1.a39ef35793c76p-33;

/* Horner's rule for the exponential, from one order down. It is monotonic in `series`. */
static double sum_series(double series, double value, int order) {
    for (; order > 0; order--)
        series = 1 + series * value / order;
    return series;
}

double portable_exp(double value) {
    /* A GPU waits for the thermostat's. Where bounds on the higher orders give one result, that is
     * the result of them all. */
    if (fabs(value) < 0x1p-9) {
        double low = sum_series(1 - fabs(value), value, 4);
        if (low == sum_series(1 + fabs(value), value, 4))
            return low;
    }
    if (!(fabs(value) < 700))
        return value < 0 ? 0 : value * INFINITY;
    double twos = rint(value / LN2_HIGH);
    double rest = (value - twos * LN2_HIGH) - twos * LN2_LOW;
    return ldexp(sum_series(1, rest, 14), (int)twos);
}

double portable_log(double value) {
    int twos = 0;
    frexp(value * sqrt(0.5), &twos);
    double mantissa = ldexp(value, -twos);
    double ratio = (mantissa - 1) / (mantissa + 1);
    double series = 0;
    for (int order = 23; order > 0; order -= 2)
        series = 1.0 / order + series * ratio * ratio;
    return twos * LN2_HIGH + (twos * LN2_LOW + 2 * ratio * series);
}

double portable_cube_root(double value) {
    int exponent = 0;
    frexp(value, &exponent);
    double root = ldexp(1, exponent / 3);
    for (int iteration = 0; iteration < 12; iteration++)
        root -= (root * root * root - value) / (3 * root * root);
    return root;
}

Turn portable_turn(double turns) {
    double quarters = rint(4 * turns);
    double angle = 2 * PI * (turns - 0.25 * quarters);
    Turn turn = {1, 1};
    for (int order = 18; order > 0; order -= 2) {
        turn.cosine = 1 - turn.cosine * angle * angle / (order * (order - 1));
        turn.sine = 1 - turn.sine * angle * angle / (order * (order + 1));
    }
    turn.sine *= angle;
    for (int64_t quarter = 0; quarter < ((int64_t)quarters & 3); quarter++)
        turn = (Turn){-turn.sine, turn.cosine};
    return turn;
}
