#pragma once

#include <stdbool.h>

/* The edits that turn a typed word into a known one, ignoring case. Swapping two neighbours is one
 * edit, and so is completing an abbreviation. */
int spelling_distance(const char *typed, const char *known);

/* Whether the typed word may be a slip for the known one, so that it is worth suggesting. */
bool spelling_is_near(const char *typed, const char *known);
