/* Each code of the GADGET family keeps its settings in places of its own. Numbers that are absent
 * are NAN. */
#pragma once

#include "io/gadget/gadget.h"
#include "system/values.h"

static inline bool has(H5File *file, const char *group, const char *name) {
    file->subject = group;
    return h5_has_attribute(file, h5_find(file, file->id, group), name);
}

static inline double number(H5File *file, const char *group, const char *name) {
    double value = NAN;
    file->subject = group;
    h5_read_numbers(file, h5_find(file, file->id, group), name, 1, &value);
    return value;
}

static inline double either(double first, double second) {
    return isnan(first) ? second : first;
}

static inline double setting(H5File *file, const char *name) {
    static const char *const groups[] = {"Parameters", "Header", "Units", "RuntimePars"};
    double value = NAN;
    for (size_t k = 0; isnan(value) && k < sizeof groups / sizeof groups[0]; k++)
        value = number(file, groups[k], name);
    return value;
}

static inline CodeUnits swift_units(H5File *file, const char *group) {
    double length = number(file, group, "Unit length in cgs (U_L)");
    return (CodeUnits){length, length / number(file, group, "Unit time in cgs (U_t)"),
                       number(file, group, "Unit mass in cgs (U_M)")};
}

static inline void take_parameter(Scan *scan, const char *name, const char *text) {
    char label[MESSAGE_SIZE] = "";
    message_append(label, "the %s that its parameters give", name);
    parameter_parse(&scan->frame->parameters, parameter_find(name), text, label,
                    scan->file.problem);
    scan_note(scan->taken, "--%s %s", name, text);
}

/* Unless the options have it. False if neither they nor the file do. */
static inline bool offer_parameter(Scan *scan, const char *name, double value) {
    char text[VALUE_SIZE];
    if (!scan_source_of(scan, name) && !isnan(value))
        take_parameter(scan, name, format_real(value, text));
    return scan_source_of(scan, name);
}
