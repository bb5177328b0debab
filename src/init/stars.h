/* The gravitating systems. */
#pragma once

#include "system/frame.h"

void make_plummer(const Comm *comm, Frame *frame);
void make_galaxies(const Comm *comm, Frame *frame);
void make_cold_collapse(const Comm *comm, Frame *frame);
