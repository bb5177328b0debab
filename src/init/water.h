#pragma once

#include "system/frame.h"

/* Liquid SPC/E water, of any number of molecules. */
void make_water(const Comm *comm, Frame *frame);
