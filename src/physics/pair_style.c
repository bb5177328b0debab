#include "physics/pair/styles.h"

#define OPTION_NAME(name, ...) name,
#define STYLE_ROW(name)                                                                            \
    [STYLE_##name] = {{name##_options(OPTION_NAME)}, name##_diameter, name##_tail},

const PairStyle *pair_style_of(int interaction) {
    static const PairStyle styles[INTERACTION_COUNT] = {EACH_INTERACTION(STYLE_ROW, LEAVE_OUT)};
    return styles[interaction].diameter ? &styles[interaction] : NULL;
}
