/* Each type of parameter value, to and from text. */
#pragma once

#include "system/parameters.h"

/* False if the text is malformed or out of the row's range. */
bool value_parse(const Parameter *row, const char *text, void *value);
const char *value_format(const Parameter *row, const void *value, char buffer[FORMATTED_SIZE]);

/* Appends what a valid value looks like. */
void value_describe(const Parameter *row, char *message);

/* The fewest digits, from 15 on, that read back as the same double. */
const char *format_real(double value, char buffer[VALUE_SIZE]);
