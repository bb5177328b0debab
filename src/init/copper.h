#pragma once

#include "base/comm.h"
#include "physics/eam_tables.h"

/* The analytic copper of Zhou, Johnson and Wadley (2004), brought smoothly to zero at 4.95
 * angstroms. Release `values` with free(). */
EamTables copper_tabulate(const Comm *comm);
