/* What rank 0 prints during a run: with a progress line on a terminal, plain lines in a log. */
#pragma once

#include "run/report.h"

/* Where a run ends, to follow "step 7 of". */
const char *screen_name_end(const Parameters *parameters, char text[VALUE_SIZE]);

void screen_begin(Run *run);
/* Collective. */
void screen_log(Run *run, int64_t step);
void screen_progress(Run *run);
void screen_end(Run *run, const Summary *summary);
