/* What a soak tells: on the screen, in report.json and as JUnit XML. None of it is collective. */
#pragma once

#include "base/failure.h"
#include "soak/state.h"

ExitStatus soak_status(const Soak *soak);

void soak_print_beginning(const Soak *soak);
void soak_print_progress(const Soak *soak);

bool soak_write_junit(const Soak *soak, Problem *problem);
bool soak_write_report(const Soak *soak, Problem *problem);
