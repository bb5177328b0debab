/* Molecular dynamics in physical units is converted to metal units. Under gravity and --units
 * reduced, any units of length, velocity and mass make a system, so the numbers stay as they are.
 */
#include "io/h5md/scan.h"
#include "system/unit_text.h"

#include <stdio.h>

typedef enum Quantity { LENGTH, EDGES, MOTION, MASS, QUANTITY_COUNT } Quantity;

/* The unit attributes of one part. A name is NULL if the element is absent. */
typedef struct Labels {
    const char *names[QUANTITY_COUNT];
    char units[QUANTITY_COUNT][UNIT_NAME_SIZE];
} Labels;

static const FieldIndex FIELD_OF[] = {
    [LENGTH] = FIELD_position, [MOTION] = FIELD_velocity, [MASS] = FIELD_mass};

static const UnitKind KIND_OF[] = {UNIT_OF_LENGTH, UNIT_OF_LENGTH, UNIT_OF_VELOCITY, UNIT_OF_MASS};

/* The square root of eV g/mol. */
static const double ASE_MOMENTUM = 98.22694750253277;
static const double ELEMENTARY_CHARGE = 1.602176634e-19;

/* H5MD has `unit` on a series' values. Writers also put it on the series, or call it `units`. */
static void read_unit(H5File *file, hid_t element, char unit[UNIT_NAME_SIZE]) {
    static const char *const spellings[] = {"unit", "units", "Unit", "Units"};
    const hid_t holders[] = {h5_find(file, element, "value"), element};
    for (int holder = 0; holder < 2; holder++)
        for (size_t k = 0; k < sizeof spellings / sizeof spellings[0]; k++)
            if (!*unit && h5_has_attribute(file, holders[holder], spellings[k]))
                h5_read_text(file, holders[holder], spellings[k], unit, UNIT_NAME_SIZE);
}

static Labels read_labels(Scan *scan, const Part *part) {
    H5File *file = &scan->file;
    Labels labels = {0};
    hid_t group = h5_find(file, file->id, part->group);
    for (int quantity = 0; quantity < QUANTITY_COUNT; quantity++) {
        const char *name = quantity == EDGES ? "box/edges" : part->fields[FIELD_OF[quantity]].name;
        if (!*name || (quantity == EDGES && !scan->frame->periodic))
            continue;
        file->subject = labels.names[quantity] = name;
        read_unit(file, h5_find(file, group, name), labels.units[quantity]);
    }
    if (labels.names[EDGES] && !*labels.units[EDGES])
        memcpy(labels.units[EDGES], labels.units[LENGTH], UNIT_NAME_SIZE);
    return labels;
}

static bool has_units(const Labels *labels) {
    bool any = false;
    for (int quantity = 0; quantity < QUANTITY_COUNT; quantity++)
        any |= labels->units[quantity][0] != '\0';
    return any;
}

/* ZnH5MD stores ASE's momenta as they are, under a unit that is no momentum. */
static bool is_ase_momentum(Scan *scan, const char *unit) {
    return strcmp(unit, "ASE") == 0 ||
           (strcmp(unit, "eV/fs") == 0 && h5md_creator_is(scan, "ZnH5MD"));
}

static bool is_eam(const Scan *scan) {
    const Parameters *forces = scan_source_of(scan, "interaction");
    return forces ? forces->interaction == INTERACTION_EAM
                  : scan_source_of(scan, "potential") != NULL;
}

static void want_unit_of_momenta(Scan *scan) {
    scan_want(scan, "an attribute 'unit' to the momenta",
              "writers differ: give 'ASE' for ASE's root of eV g/mol, or a unit such as "
              "'g mol-1 Angstrom ps-1'");
}

static double scale_to_metal(Scan *scan, const Labels *labels, Quantity quantity) {
    const char *name = labels->names[quantity];
    const char *text = labels->units[quantity];
    bool momentum = quantity == MOTION && scan->frame->has_momenta;
    char reason[MESSAGE_SIZE] = "";
    double size = unit_size(text, momentum ? UNIT_OF_MOMENTUM : KIND_OF[quantity]);
    if (momentum && is_ase_momentum(scan, text)) {
        scan_note(scan->taken, "%s in ASE's unit", name);
        return ASE_MOMENTUM;
    }
    if (!*text && momentum) {
        want_unit_of_momenta(scan);
    } else if (!*text) {
        message_append(reason,
                       "the units are mixed: %s has none and others have; metal takes it in "
                       "angstrom, ps and g/mol, and reduced takes all numbers as they are",
                       name);
        if (!scan_source_of(scan, "units"))
            scan_want(scan, "--units reduced|metal", reason);
    } else if (!isnan(size)) {
        if (size != 1)
            scan_note(scan->taken, "%s converted from %s", name, text);
        return size;
    } else {
        message_append(reason,
                       "%s is in '%s', which nbody cannot convert; reduced takes all "
                       "numbers as they are",
                       name, text);
        scan_want(scan, "--units reduced", reason);
    }
    return 1;
}

static void convert_charges(Scan *scan, Part *part) {
    H5File *file = &scan->file;
    PartField *charge = &part->fields[FIELD_charge];
    if (!*charge->name)
        return;
    char unit[UNIT_NAME_SIZE] = "";
    file->subject = charge->name;
    read_unit(file, h5_find(file, h5_find(file, file->id, part->group), charge->name), unit);
    if (strcmp(unit, "C") == 0) {
        charge->scale = 1 / ELEMENTARY_CHARGE;
        scan_note(scan->taken, "%s converted from C", charge->name);
    } else if (*unit && strcmp(unit, "e") != 0 && !scan_source_of(scan, "coulomb")) {
        scan_want(scan, "--coulomb pme|none",
                  "the charges' unit is neither 'e' nor 'C'; pme takes them as multiples of e");
    }
}

static void convert_to_metal(Scan *scan, Part *part, Box *box) {
    Labels labels = read_labels(scan, part);
    for (int quantity = 0; quantity < QUANTITY_COUNT; quantity++) {
        if (!labels.names[quantity])
            continue;
        double scale = scale_to_metal(scan, &labels, quantity);
        if (quantity != EDGES)
            part->fields[FIELD_OF[quantity]].scale = scale;
        for (int k = 0; k < 9 && quantity == EDGES; k++)
            box->edges[k / 3][k % 3] *= scale;
    }
}

static void require_same(Scan *scan, const char *name, const char *unit, const char *expected) {
    if (*unit && *expected && strcmp(unit, expected) != 0)
        problem_set(scan->file.problem,
                    "the units are mixed: %s is in '%s' where the rest is in '%s'; give them one "
                    "unit%s",
                    name, unit, expected, scan->frame->periodic ? ", or use --units metal" : "");
}

/* A run's unit of time is that of length over that of velocity, whatever the file's `time` is in.
 * Cosmology's time is the scale factor. */
static void keep_time(Scan *scan) {
    H5File *file = &scan->file;
    Frame *frame = scan->frame;
    const PartField *position = &scan->parts[0].fields[FIELD_position];
    hid_t series = h5_find(file, h5_find(file, file->id, scan->parts[0].group), position->name);
    char name[UNIT_NAME_SIZE] = "";
    read_unit(file, h5_find(file, series, "time"), name);
    double time = series_time(scan, series, position->frame);
    double scale = unit_size(name, UNIT_OF_TIME) *
                   unit_size(frame->unit_names[UNIT_OF_VELOCITY], UNIT_OF_VELOCITY) /
                   unit_size(frame->unit_names[UNIT_OF_LENGTH], UNIT_OF_LENGTH);
    if (scan_source_of(scan, "omega-matter")) {
        frame->time =
            parameters_have(scan->options, "scale-factor") ? scan->options->scale_factor : time;
    } else if (!*name || fabs(scale - 1) < 1e-12) {
        frame->time = time;
        memcpy(frame->unit_names[UNIT_OF_TIME], name, UNIT_NAME_SIZE);
    } else if (!isnan(scale)) {
        frame->time = time * scale;
    } else if (time != 0) {
        scan_note(scan->left, "the time %g %s, which nbody cannot convert", time, name);
    }
}

static void keep_as_they_are(Scan *scan) {
    Labels first = read_labels(scan, &scan->parts[0]);
    for (int k = 0; k < scan->part_count; k++) {
        Labels labels = read_labels(scan, &scan->parts[k]);
        for (int quantity = 0; quantity < QUANTITY_COUNT; quantity++)
            require_same(scan, labels.names[quantity], labels.units[quantity],
                         first.units[quantity == EDGES ? LENGTH : quantity]);
    }
    scan_note(scan->taken, "numbers in the file's own units");
    Frame *frame = scan->frame;
    if (frame->periodic && !scan_source_of(scan, "omega-matter"))
        return;
    memcpy(frame->unit_names[UNIT_OF_LENGTH], first.units[LENGTH], UNIT_NAME_SIZE);
    memcpy(frame->unit_names[UNIT_OF_MASS], first.units[MASS], UNIT_NAME_SIZE);
    if (!frame->has_momenta)
        memcpy(frame->unit_names[UNIT_OF_VELOCITY], first.units[MOTION], UNIT_NAME_SIZE);
    keep_time(scan);
    if (!scan_source_of(scan, "G"))
        scan_want(scan, "--G G", "in the file's units of length, velocity and mass");
}

void h5md_settle_units(Scan *scan, Box *boxes) {
    Frame *frame = scan->frame;
    if (scan_source_of(scan, "omega-matter")) {
        keep_as_they_are(scan);
        return;
    }
    bool any = false;
    for (int k = 0; k < scan->part_count; k++) {
        Labels labels = read_labels(scan, &scan->parts[k]);
        any |= has_units(&labels);
    }
    const Parameters *stated = scan_source_of(scan, "units");
    bool metal = frame->periodic && (stated ? stated->units == UNITS_METAL : is_eam(scan));
    if (!any && metal && frame->has_momenta)
        want_unit_of_momenta(scan);
    for (int k = 0; k < scan->part_count && frame->periodic && (stated ? metal : any); k++)
        convert_charges(scan, &scan->parts[k]);
    if (!any)
        return;
    if (!frame->periodic || (stated && stated->units == UNITS_REDUCED)) {
        keep_as_they_are(scan);
        return;
    }
    for (int k = 0; k < scan->part_count; k++)
        convert_to_metal(scan, &scan->parts[k], &boxes[k]);
    parameters_suggest(&frame->parameters, "units", "metal");
    scan_note(scan->taken, "--units metal, so options are in angstrom, ps and eV");
    if (frame->has_momenta && !frame->has_masses && !scan_source_of(scan, "mass") && !is_eam(scan))
        scan_want(scan, "--mass MASS[,...]",
                  "the file has momenta and no masses; an EAM potential also gives them");
}
