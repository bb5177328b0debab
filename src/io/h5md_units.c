/* Molecular dynamics in physical units is converted to metal units. Under gravity and --units
 * reduced, any units of length, velocity and mass make a system, so the numbers stay as they are.
 */
#include "io/h5md_survey.h"
#include "io/unit_text.h"

#include <stdio.h>

typedef enum Quantity { LENGTH, EDGES, MOTION, MASS, QUANTITY_COUNT } Quantity;

/* The unit attributes of one part. A name is NULL if the element is absent. */
typedef struct Labels {
    const char *names[QUANTITY_COUNT];
    char units[QUANTITY_COUNT][NAME_SIZE];
} Labels;

static const ColumnIndex COLUMN_OF[] = {
    [LENGTH] = COLUMN_POSITION, [MOTION] = COLUMN_VELOCITY, [MASS] = COLUMN_MASS};

/* The square root of eV g/mol. */
static const double ASE_MOMENTUM = 98.22694750253277;

static Labels read_labels(Survey *survey, const Part *part) {
    H5File *file = &survey->file;
    Labels labels = {0};
    hid_t group = h5_find(file, file->id, part->group);
    for (int quantity = 0; quantity < QUANTITY_COUNT; quantity++) {
        const char *name = quantity == EDGES ? "box/edges" : part->fields[COLUMN_OF[quantity]].name;
        if (!*name || (quantity == EDGES && !survey->frame->periodic))
            continue;
        file->subject = labels.names[quantity] = name;
        hid_t element = h5_find(file, group, name);
        hid_t values = h5_find(file, element, "value");
        hid_t holder = h5_has_attribute(file, values, "unit") ? values : element;
        if (h5_has_attribute(file, holder, "unit"))
            h5_read_text(file, holder, "unit", labels.units[quantity], NAME_SIZE);
    }
    if (labels.names[EDGES] && !*labels.units[EDGES])
        memcpy(labels.units[EDGES], labels.units[LENGTH], NAME_SIZE);
    return labels;
}

static bool has_units(const Labels *labels) {
    bool any = false;
    for (int quantity = 0; quantity < QUANTITY_COUNT; quantity++)
        any |= labels->units[quantity][0] != '\0';
    return any;
}

/* ZnH5MD stores ASE's momenta as they are, under a unit that is no momentum. */
static bool is_ase_momentum(Survey *survey, const char *unit) {
    return strcmp(unit, "eV/fs") == 0 && h5md_creator_is(survey, "ZnH5MD");
}

static double scale_to_metal(Survey *survey, const Labels *labels, Quantity quantity) {
    const char *name = labels->names[quantity];
    const char *text = labels->units[quantity];
    bool momentum = quantity == MOTION && survey->frame->has_momenta;
    char reason[MESSAGE_SIZE] = "";
    Unit unit;
    if (!*text) {
        message_append(reason,
                       "the units are mixed: %s has none and others have; metal takes it in "
                       "angstrom, ps and g/mol, and reduced takes all numbers as they are",
                       name);
        if (!survey_source_of(survey, "units"))
            survey_want(survey, "--units reduced|metal", reason);
    } else if (momentum && is_ase_momentum(survey, text)) {
        survey_note(survey->taken, "%s in ASE's unit, which ZnH5MD labels eV/fs", name);
        return ASE_MOMENTUM;
    } else if (unit_parse(text, &unit) && unit.length == (quantity != MASS) &&
               unit.time == -(quantity == MOTION) && unit.mass == (quantity == MASS || momentum)) {
        if (unit.size != 1)
            survey_note(survey->taken, "%s converted from %s", name, text);
        return unit.size;
    } else {
        message_append(reason,
                       "%s is in '%s', which nbody cannot convert; reduced takes all "
                       "numbers as they are",
                       name, text);
        survey_want(survey, "--units reduced", reason);
    }
    return 1;
}

static void convert_to_metal(Survey *survey, Part *part, Box *box) {
    Labels labels = read_labels(survey, part);
    for (int quantity = 0; quantity < QUANTITY_COUNT; quantity++) {
        if (!labels.names[quantity])
            continue;
        double scale = scale_to_metal(survey, &labels, quantity);
        if (quantity != EDGES)
            part->fields[COLUMN_OF[quantity]].scale = scale;
        for (int k = 0; k < 9 && quantity == EDGES; k++)
            box->edges[k / 3][k % 3] *= scale;
    }
}

static void require_same(Survey *survey, const char *name, const char *unit, const char *expected) {
    if (*unit && *expected && strcmp(unit, expected) != 0)
        problem_set(survey->file.problem,
                    "the units are mixed: %s is in '%s' where the rest is in '%s'; give them one "
                    "unit%s",
                    name, unit, expected, survey->frame->periodic ? ", or use --units metal" : "");
}

static void keep_as_they_are(Survey *survey) {
    Labels first = read_labels(survey, &survey->parts[0]);
    for (int k = 0; k < survey->part_count; k++) {
        Labels labels = read_labels(survey, &survey->parts[k]);
        for (int quantity = 0; quantity < QUANTITY_COUNT; quantity++)
            require_same(survey, labels.names[quantity], labels.units[quantity],
                         first.units[quantity == EDGES ? LENGTH : quantity]);
    }
    survey_note(survey->taken, "numbers in the file's own units");
    if (!survey->frame->periodic && !survey_source_of(survey, "G"))
        survey_want(survey, "--G G", "in the file's units of length, velocity and mass");
}

void h5md_settle_units(Survey *survey, Box *boxes) {
    Frame *frame = survey->frame;
    bool any = false;
    for (int k = 0; k < survey->part_count; k++) {
        Labels labels = read_labels(survey, &survey->parts[k]);
        any |= has_units(&labels);
    }
    if (!any)
        return;
    const Parameters *stated = survey_source_of(survey, "units");
    if (!frame->periodic || (stated && stated->units == UNITS_REDUCED)) {
        keep_as_they_are(survey);
        return;
    }
    for (int k = 0; k < survey->part_count; k++)
        convert_to_metal(survey, &survey->parts[k], &boxes[k]);
    parameters_suggest(&frame->parameters, "units", "metal");
    survey_note(survey->taken, "--units metal, so options are in angstrom, ps and eV");
    const Parameters *forces = survey_source_of(survey, "interaction");
    if (frame->has_momenta && !frame->has_masses && !survey_source_of(survey, "mass") &&
        !(forces && forces->interaction == INTERACTION_EAM))
        survey_want(survey, "--mass MASS[,...]",
                    "the file has momenta and no masses; an EAM potential also gives them");
}
