#pragma once

#include "system/frame.h"

/* Dark matter in a periodic box, in Mpc/h, km/s and 1e10 solar masses / h. */
void make_universe(const Comm *comm, Frame *frame);
