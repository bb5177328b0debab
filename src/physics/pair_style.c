#include "physics/pair/styles.h"

#define OPTION_NAME(name, ...) name,
#define STYLE_ROW(name)                                                                            \
    [STYLE_##name] = {{name##_options(OPTION_NAME)}, name##_diameter, name##_tail},

#define COUNT_OPTION(...) +1 // NOLINT(bugprone-macro-parentheses)
#define CHECK_STYLE(name)                                                                          \
    _Static_assert(0 name##_options(COUNT_OPTION) <= MOST_COEFFICIENTS, "raise that");
EACH_INTERACTION(CHECK_STYLE, LEAVE_OUT)

const PairStyle *pair_style_of(int interaction) {
    static const PairStyle styles[INTERACTION_COUNT] = {EACH_INTERACTION(STYLE_ROW, LEAVE_OUT)};
    return styles[interaction].diameter ? &styles[interaction] : NULL;
}
