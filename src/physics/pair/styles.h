/* The choices of --interaction. A pair style is a header in this folder and a row here; morse.h is
 * the one to copy. Options, files, mixtures and all kernels follow from the row. */
#pragma once

#include "physics/pair/lj.h"
#include "physics/pair/morse.h"

// clang-format off
#define EACH_INTERACTION(PAIR_STYLE, OTHER)                                                        \
    PAIR_STYLE(lj)                                                                                 \
    OTHER(eam)                                                                                     \
    OTHER(gravity)                                                                                 \
    PAIR_STYLE(morse)
// clang-format on

#define STYLE_NUMBER(name) STYLE_##name,
enum { EACH_INTERACTION(STYLE_NUMBER, STYLE_NUMBER) INTERACTION_COUNT };

static_assert((int)STYLE_eam == INTERACTION_EAM && (int)STYLE_gravity == INTERACTION_GRAVITY,
              "new rows go last");
