/* Gravity's functions of one item, for a back end to compile. */
#pragma once

#include "gravity/rank_kernels.h"
#include "gravity/sort_kernels.h"
#include "gravity/tree_kernels.h"
