/* The molecular-dynamics systems. */
#pragma once

#include "system/frame.h"

void make_melt(const Comm *comm, Frame *frame);
void make_kob_andersen(const Comm *comm, Frame *frame);
void make_droplet(const Comm *comm, Frame *frame);
void make_metal(const Comm *comm, Frame *frame);
