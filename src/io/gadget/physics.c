/* Each code of the GADGET family keeps its settings in places of its own. */
#include "io/gadget/gadget.h"
#include "system/values.h"

#include <stdio.h>

static bool has(H5File *file, const char *group, const char *name) {
    file->subject = group;
    return h5_has_attribute(file, h5_find(file, file->id, group), name);
}

/* NAN if it is absent. */
static double number(H5File *file, const char *group, const char *name) {
    double value = NAN;
    file->subject = group;
    h5_read_numbers(file, h5_find(file, file->id, group), name, 1, &value);
    return value;
}

static double either(double first, double second) {
    return isnan(first) ? second : first;
}

static double setting(H5File *file, const char *name) {
    static const char *const groups[] = {"Parameters", "Header", "Units", "RuntimePars"};
    double value = NAN;
    for (size_t k = 0; isnan(value) && k < sizeof groups / sizeof groups[0]; k++)
        value = number(file, groups[k], name);
    return value;
}

static double numbered_setting(H5File *file, const char *stem, double suffix) {
    char name[NAME_SIZE];
    snprintf(name, sizeof name, "%s%.0f", stem, suffix);
    return setting(file, name);
}

static void check_cosmology(Scan *scan, bool has_box) {
    H5File *file = &scan->file;
    double stated = either(setting(file, "ComovingIntegrationOn"),
                           number(file, "Cosmology", "Cosmological run"));
    /* Without a word on it, a Time that is the redshift's scale factor gives it away. */
    double redshift = number(file, "Header", "Redshift");
    bool apparent = fabs(number(file, "Header", "Time") * (1 + redshift) - 1) < 1e-3 &&
                    (redshift > 0 || (has_box && number(file, "Header", "Omega0") > 0));
    if (isnan(stated) ? !apparent : stated == 0)
        return;
    if (scan->running)
        problem_set(
            file->problem,
            "is from a cosmological run (%s), and nbody has no expansion or comoving "
            "coordinates. If it is in physical ones, set ComovingIntegrationOn to 0 in the file",
            isnan(stated) ? "its Time is the scale factor of its Redshift" : "as it says");
    scan_note(scan->left, "cosmology, for which a run is refused");
}

/* 1 or 0, or NAN if the file does not tell. */
static double stated_periodicity(H5File *file) {
    if (has(file, "Config", "GRAVITY_NOT_PERIODIC"))
        return 0;
    if (has(file, "Config", "PERIODIC"))
        return 1;
    /* GADGET-4, the only one with softening classes, lists PERIODIC whenever it is. */
    bool gadget4 = has(file, "Parameters", "SofteningClassOfPartType0") &&
                   h5_find(file, file->id, "Config") >= 0;
    return either(setting(file, "PeriodicBoundariesOn"),
                  either(setting(file, "InitialConditions:periodic"), gadget4 ? 0 : NAN));
}

static void settle_boundary(Scan *scan, const double sizes[3], bool gravity) {
    Frame *frame = scan->frame;
    double stated = sizes[0] > 0 ? stated_periodicity(&scan->file) : 0;
    if (scan_source_of(scan, "boundary"))
        frame->periodic = scan->options->boundary == BOUNDARY_PERIODIC;
    else if (isnan(stated))
        scan_want(scan, gravity ? "--boundary none" : "--boundary periodic",
                  "the file has a BoxSize, and does not say whether the box is periodic; "
                  "gravity needs an open one");
    else if (stated != 0 && gravity)
        scan_want(scan, "--boundary none",
                  "the box is periodic, and periodic gravity is not supported; this runs the "
                  "particles in open space");
    else
        frame->periodic = stated != 0;
    for (int k = 0; k < 3 && frame->periodic; k++)
        frame->box.edges[k][k] = fmax(sizes[k], 0);
    if (frame->periodic && !box_complete(&frame->box))
        problem_set(scan->file.problem, "a periodic box needs a positive BoxSize; correct it");
    if (!frame->periodic && sizes[0] > 0)
        scan_note(scan->left, "BoxSize");
}

/* In cgs. NAN where the file does not tell. */
typedef struct CodeUnits {
    double length, velocity, mass;
} CodeUnits;

static CodeUnits swift_units(H5File *file, const char *group) {
    double length = number(file, group, "Unit length in cgs (U_L)");
    return (CodeUnits){length, length / number(file, group, "Unit time in cgs (U_t)"),
                       number(file, group, "Unit mass in cgs (U_M)")};
}

static double unit_of_gravity(CodeUnits units) {
    return units.length * units.velocity * units.velocity / units.mass;
}

static CodeUnits gadget_units(H5File *file) {
    return (CodeUnits){
        either(setting(file, "UnitLength_in_cm"), setting(file, "UnitLength_In_CGS")),
        either(setting(file, "UnitVelocity_in_cm_per_s"), setting(file, "UnitVelocity_In_CGS")),
        either(setting(file, "UnitMass_in_g"), setting(file, "UnitMass_In_CGS"))};
}

static bool are_known(CodeUnits units) {
    return units.length > 0 && units.velocity > 0 && units.mass > 0;
}

void gadget_scan_units(Scan *scan, const double to_cgs[FIELD_COUNT]) {
    CodeUnits units = swift_units(&scan->file, "Units");
    if (!are_known(units))
        units = gadget_units(&scan->file);
    if (!are_known(units))
        units = (CodeUnits){to_cgs[FIELD_position], to_cgs[FIELD_velocity], to_cgs[FIELD_mass]};
    if (!are_known(units) || scan->frame->periodic)
        return;
    char(*names)[UNIT_NAME_SIZE] = scan->frame->unit_names;
    snprintf(names[UNIT_OF_LENGTH], UNIT_NAME_SIZE, "%.15g cm", units.length);
    snprintf(names[UNIT_OF_VELOCITY], UNIT_NAME_SIZE, "%.15g cm s-1", units.velocity);
    snprintf(names[UNIT_OF_MASS], UNIT_NAME_SIZE, "%.15g g", units.mass);
}

static double find_gravity_constant(H5File *file) {
    double stated = either(setting(file, "GravityConstantInternal"),
                           setting(file, "Gravitational_Constant_In_Code_Inits"));
    if (stated > 0)
        return stated;
    /* SWIFT can write a snapshot in other units than those it computes in. */
    double written = unit_of_gravity(swift_units(file, "Units"));
    double internal = unit_of_gravity(swift_units(file, "InternalCodeUnits"));
    double swift =
        number(file, "PhysicalConstants/InternalUnits", "newton_G") * either(internal / written, 1);
    return either(swift, NEWTON / either(unit_of_gravity(gadget_units(file)), written));
}

static double swift_softening(H5File *file, int type) {
    /* Type 2's depends on the mass, and type 6 is neutrinos. */
    if (type == 2 || type > 5)
        return NAN;
    char name[NAME_SIZE];
    const char *matter = type == 1 ? "DM" : "baryon";
    snprintf(name, sizeof name,
             "Maximal physical %s softening length (Plummer equivalent) [internal units]", matter);
    double length = number(file, "GravityScheme", name);
    snprintf(name, sizeof name, "Gravity:max_physical_%s_softening", matter);
    return either(setting(file, name), length) *
           either(swift_units(file, "InternalCodeUnits").length / swift_units(file, "Units").length,
                  1);
}

static double find_softening(H5File *file, int type) {
    static const char *const named[MOST_TYPES] = {"SofteningGas",   "SofteningHalo",
                                                  "SofteningDisk",  "SofteningBulge",
                                                  "SofteningStars", "SofteningBndry"};
    double gadget4 = numbered_setting(file, "SofteningComovingClass",
                                      numbered_setting(file, "SofteningClassOfPartType", type));
    double arepo = numbered_setting(file, "SofteningComovingType",
                                    numbered_setting(file, "SofteningTypeOfPartType", type));
    double gadget2 = named[type] ? setting(file, named[type]) : NAN;
    return either(either(gadget4, arepo), either(gadget2, swift_softening(file, type)));
}

static void take_parameter(Scan *scan, const char *name, const char *text) {
    char label[MESSAGE_SIZE] = "";
    message_append(label, "the %s that its parameters give", name);
    parameter_parse(&scan->frame->parameters, parameter_find(name), text, label,
                    scan->file.problem);
    scan_note(scan->taken, "--%s %s", name, text);
}

static void settle_gravity(Scan *scan, const int64_t counts[MOST_TYPES]) {
    H5File *file = &scan->file;
    char text[VALUE_SIZE];
    if (!scan_source_of(scan, "G")) {
        double constant = find_gravity_constant(file);
        if (isnan(constant))
            scan_want(scan, "--G G",
                      "the file has no units; it is 43018.7 for kpc, km/s and 1e10 solar masses");
        else
            take_parameter(scan, "G", format_real(constant, text));
    }
    if (!scan_source_of(scan, "softening")) {
        char list[MESSAGE_SIZE] = "";
        for (int type = 0; type < MOST_TYPES; type++)
            if (counts[type] > 0)
                message_append(list, "%s%s", *list ? "," : "",
                               format_real(find_softening(file, type), text));
        if (strstr(list, "nan"))
            scan_want(scan, "--softening LENGTH[,...]", "the file lacks it for some type");
        else
            take_parameter(scan, "softening", list);
    }
    if (!scan_source_of(scan, "softening-kernel"))
        take_parameter(scan, "softening-kernel", "spline");
}

void gadget_scan_physics(Scan *scan, const int64_t counts[MOST_TYPES]) {
    H5File *file = &scan->file;
    double sizes[3] = {0};
    file->subject = "/Header";
    if (h5_read_numbers(file, h5_find(file, file->id, "Header"), "BoxSize", 3, sizes) == 1)
        sizes[1] = sizes[2] = sizes[0];
    check_cosmology(scan, sizes[0] > 0);
    if (!scan_source_of(scan, "interaction"))
        take_parameter(scan, "interaction", "gravity");
    const Parameters *forces = scan_source_of(scan, "interaction");
    bool gravity = forces && forces->interaction == INTERACTION_GRAVITY;
    settle_boundary(scan, sizes, gravity);
    if (gravity)
        settle_gravity(scan, counts);
}
