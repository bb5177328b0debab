#pragma once

#include "io/files.h"

/* Where Lustre would put a large new file on a single disk, makes it empty and striped over
 * several. This is advice: elsewhere, or if it fails, the file gets the directory's layout. */
void lustre_stripe_new_file(const Directory *directory, const char *name, double bytes);
