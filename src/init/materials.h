/* The molecular-dynamics systems. */
#pragma once

#include "io/frame.h"

void make_melt(const Job *job, Frame *frame);
void make_kob_andersen(const Job *job, Frame *frame);
void make_droplet(const Job *job, Frame *frame);
void make_metal(const Job *job, Frame *frame);
