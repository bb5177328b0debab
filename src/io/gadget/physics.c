/* The box, units and gravity of a file of the GADGET family. */
#include "io/gadget/attributes.h"

#include <stdio.h>

static double numbered_setting(H5File *file, const char *stem, double suffix) {
    char name[NAME_SIZE];
    snprintf(name, sizeof name, "%s%.0f", stem, suffix);
    return setting(file, name);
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

static void settle_boundary(Scan *scan, const double sizes[3], bool gravity, bool cosmological) {
    Frame *frame = scan->frame;
    double stated = sizes[0] > 0 ? stated_periodicity(&scan->file) : 0;
    if (scan_source_of(scan, "boundary"))
        frame->periodic = scan->options->boundary == BOUNDARY_PERIODIC;
    else if (isnan(stated) && !cosmological)
        scan_want(scan, gravity ? "--boundary none" : "--boundary periodic",
                  "the file has a BoxSize, and does not say whether the box is periodic; "
                  "gravity without a cosmology needs an open one");
    else if (stated != 0 && gravity && !cosmological)
        scan_want(scan, "--boundary none",
                  "the box is periodic, and periodic gravity needs a cosmology; this runs the "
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

static CodeUnits gadget_units(H5File *file) {
    return (CodeUnits){
        either(setting(file, "UnitLength_in_cm"), setting(file, "UnitLength_In_CGS")),
        either(setting(file, "UnitVelocity_in_cm_per_s"), setting(file, "UnitVelocity_In_CGS")),
        either(setting(file, "UnitMass_in_g"), setting(file, "UnitMass_In_CGS"))};
}

static CodeUnits find_units(H5File *file, const double to_cgs[FIELD_COUNT]) {
    CodeUnits units = swift_units(file, "Units");
    if (!units_are_known(units))
        units = gadget_units(file);
    if (!units_are_known(units))
        units = (CodeUnits){to_cgs[FIELD_position], to_cgs[FIELD_velocity], to_cgs[FIELD_mass]};
    return units_are_known(units) ? units : (CodeUnits){NAN, NAN, NAN};
}

void units_give_names(Frame *frame, CodeUnits units) {
    char(*names)[UNIT_NAME_SIZE] = frame->unit_names;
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

/* The two lengths that each code has: it takes the lesser of the first and the second over a. */
typedef enum SofteningKind { COMOVING, MOST_PHYSICAL } SofteningKind;

static double swift_softening(H5File *file, int type, SofteningKind kind) {
    /* Type 2's depends on the mass, and type 6 is neutrinos. */
    if (type == 2 || type > 5)
        return NAN;
    char name[NAME_SIZE];
    const char *matter = type == 1 ? "DM" : "baryon";
    snprintf(name, sizeof name, "%s %s softening length (Plummer equivalent) %s[internal units]",
             kind == COMOVING ? "Comoving" : "Maximal physical", matter,
             kind == COMOVING ? " " : "");
    double length = number(file, "GravityScheme", name);
    snprintf(name, sizeof name, "Gravity:%s_%s_softening",
             kind == COMOVING ? "comoving" : "max_physical", matter);
    return either(setting(file, name), length) *
           either(swift_units(file, "InternalCodeUnits").length / swift_units(file, "Units").length,
                  1);
}

static double gadget_softening(H5File *file, int type, SofteningKind kind) {
    static const char *const named[MOST_TYPES] = {"Gas", "Halo", "Disk", "Bulge", "Stars", "Bndry"};
    double gadget4 = numbered_setting(
        file, kind == COMOVING ? "SofteningComovingClass" : "SofteningMaxPhysClass",
        numbered_setting(file, "SofteningClassOfPartType", type));
    double arepo =
        numbered_setting(file, kind == COMOVING ? "SofteningComovingType" : "SofteningMaxPhysType",
                         numbered_setting(file, "SofteningTypeOfPartType", type));
    char name[NAME_SIZE];
    snprintf(name, sizeof name, "Softening%s%s", named[type] ? named[type] : "",
             kind == COMOVING ? "" : "MaxPhys");
    return either(either(gadget4, arepo), named[type] ? setting(file, name) : NAN);
}

static double find_softening(Scan *scan, int type, bool cosmological) {
    H5File *file = &scan->file;
    const double plain = gadget_softening(file, type, COMOVING);
    if (!cosmological)
        return either(plain, swift_softening(file, type, MOST_PHYSICAL));
    const double most = either(gadget_softening(file, type, MOST_PHYSICAL),
                               swift_softening(file, type, MOST_PHYSICAL));
    const double comoving = either(plain, swift_softening(file, type, COMOVING));
    const double now = most > 0 ? fmin(comoving, most / scan->frame->time) : comoving;
    if (most > 0 && most < now)
        scan_note(scan->left, "the cap on the physical softening, so it stays fixed as comoving");
    return now;
}

static void settle_softening(Scan *scan, const int64_t counts[MOST_TYPES], bool cosmological) {
    char text[VALUE_SIZE];
    char list[MESSAGE_SIZE] = "";
    bool any = false;
    for (int type = 0; type < MOST_TYPES; type++) {
        if (counts[type] == 0)
            continue;
        const double softening = find_softening(scan, type, cosmological);
        message_append(list, "%s%s", *list ? "," : "", format_real(softening, text));
        any |= !isnan(softening);
    }
    if (cosmological && !any)
        scan_note(scan->taken, "a 25th of the mean spacing for the absent softening");
    else if (strstr(list, "nan"))
        scan_want(scan, "--softening LENGTH[,...]", "the file lacks it for some type");
    else
        take_parameter(scan, "softening", list);
}

void gadget_scan_physics(Scan *scan, const Census *census) {
    H5File *file = &scan->file;
    double sizes[3] = {0};
    file->subject = "/Header";
    if (h5_read_numbers(file, h5_find(file, file->id, "Header"), "BoxSize", 3, sizes) == 1)
        sizes[1] = sizes[2] = sizes[0];
    const bool cosmological = gadget_is_cosmological(scan, sizes[0] > 0);
    if (!scan_source_of(scan, "interaction"))
        take_parameter(scan, "interaction", "gravity");
    const Parameters *forces = scan_source_of(scan, "interaction");
    bool gravity = forces && forces->interaction == INTERACTION_GRAVITY;
    settle_boundary(scan, sizes, gravity, cosmological);
    CodeUnits units = find_units(file, census->to_cgs);
    if (cosmological)
        units = gadget_scan_cosmology(scan, census, units);
    if (units_are_known(units) && (cosmological || !scan->frame->periodic))
        units_give_names(scan->frame, units);
    if (!gravity)
        return;
    if (!offer_parameter(scan, "G",
                         either(find_gravity_constant(file), NEWTON / unit_of_gravity(units))))
        scan_want(scan, "--G G",
                  "the file has no units; it is 43018.7 for kpc, km/s and 1e10 solar masses");
    if (!scan_source_of(scan, "softening"))
        settle_softening(scan, census->counts, cosmological);
    if (!scan_source_of(scan, "softening-kernel"))
        take_parameter(scan, "softening-kernel", "spline");
}
