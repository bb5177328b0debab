/* Finds every report.json under a folder. */
#pragma once

#include "base/comm.h"

#include <time.h>

typedef void (*ReportVisitor)(const char *path, time_t written, void *context);

/* By depth and then by name, and but for the report in the directory `own`. Follows links, and
 * takes each folder and file once. Only a `folder` that cannot be read itself is a problem. */
void reports_search(const Comm *comm, const char *folder, const char *own, ReportVisitor visit,
                    void *context, Problem *problem);
