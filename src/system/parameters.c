#include "system/parameters.h"

#include "physics/digest.h"
#include "system/spelling.h"
#include "system/values.h"

#include <assert.h>
#include <stdio.h>

const Parameter *parameter_find(const char *name) {
    EACH_PARAMETER(row) {
        char key[VALUE_SIZE];
        parameter_key(row, key);
        if (strcmp(name, row->name) == 0 || strcmp(name, key) == 0)
            return row;
    }
    return NULL;
}

const Parameter *parameter_nearest(const char *name, int uses) {
    const Parameter *nearest = PARAMETER_TABLE;
    EACH_PARAMETER(row) {
        if ((row->uses & uses) &&
            spelling_distance(name, row->name) < spelling_distance(name, nearest->name))
            nearest = row;
    }
    return nearest;
}

void parameter_key(const Parameter *row, char key[VALUE_SIZE]) {
    snprintf(key, VALUE_SIZE, "%s", row->name);
    for (char *dash = strchr(key, '-'); dash; dash = strchr(dash, '-'))
        *dash = '_';
}

bool parameter_has(const Parameters *parameters, const Parameter *row) {
    return parameters->has[row - PARAMETER_TABLE];
}

bool parameters_have(const Parameters *parameters, const char *name) {
    const Parameter *row = parameter_find(name);
    assert(row);
    return parameter_has(parameters, row);
}

static size_t offset_of(const Parameter *row) {
    size_t coefficient =
        offsetof(Parameters, coefficients) + sizeof(double) * (size_t)(row - PARAMETER_TABLE);
    return row->uses & COEFFICIENT ? coefficient : row->offset;
}

const void *parameter_value(const Parameters *parameters, const Parameter *row) {
    return (const char *)parameters + offset_of(row);
}

double parameters_real(const Parameters *parameters, const char *name) {
    return *(const double *)parameter_value(parameters, parameter_find(name));
}

bool parameter_parse(Parameters *parameters, const Parameter *row, const char *text,
                     const char *label, Problem *problem) {
    if (!value_parse(row, text, (char *)parameters + offset_of(row))) {
        char wanted[MESSAGE_SIZE] = "";
        value_describe(row, wanted);
        return problem_set(problem, "%s is '%s', but must be %s", label, text, wanted);
    }
    parameters->has[row - PARAMETER_TABLE] = true;
    return true;
}

const char *parameter_format(const Parameters *parameters, const Parameter *row,
                             char buffer[FORMATTED_SIZE]) {
    return value_format(row, parameter_value(parameters, row), buffer);
}

bool parameter_is_same(const Parameters *one, const Parameters *other, const Parameter *row) {
    char texts[2][FORMATTED_SIZE];
    if (!parameter_has(one, row) || !parameter_has(other, row))
        return parameter_has(one, row) == parameter_has(other, row);
    return strcmp(parameter_format(one, row, texts[0]), parameter_format(other, row, texts[1])) ==
           0;
}

/* Styles may share an option, which is then the first row of that name. */
static bool style_takes(const PairStyle *style, const Parameter *row) {
    for (const char *const *option = style->options; *option; option++)
        if (parameter_find(*option) == row)
            return true;
    return false;
}

bool parameter_applies(const Parameters *parameters, const Parameter *row, bool making) {
    if (!(row->uses & WITH_ANY) || !parameters_have(parameters, "interaction"))
        return true;
    const PairStyle *style = pair_style_of(parameters->interaction);
    int features = style                                        ? WITH_PAIRS
                   : parameters->interaction == INTERACTION_EAM ? WITH_EAM
                                                                : WITH_GRAVITY;
    if (style && !parameters_have(parameters, "pair") &&
        (!(row->uses & COEFFICIENT) || style_takes(style, row)))
        features |= WITH_ONE_PAIR;
    if (style && parameters->coulomb != COULOMB_NONE)
        features |= WITH_COULOMB;
    if ((features & WITH_GRAVITY) && is_cosmological(parameters))
        features |= WITH_COSMOLOGY;
    if ((features & WITH_MD) && (making || parameters->thermostat != THERMOSTAT_NONE))
        features |= WITH_THERMOSTAT;
    bool langevin = (features & WITH_MD) && parameters->thermostat == THERMOSTAT_LANGEVIN;
    if (making || langevin)
        features |= WITH_NOISE;
    return row->uses & (features | (langevin ? 0 : WITH_ENERGY));
}

bool parameter_is_stored(const Parameters *parameters, const Parameter *row) {
    char text[FORMATTED_SIZE];
    if (!(row->uses & STORED) || !parameter_has(parameters, row))
        return false;
    return parameter_applies(parameters, row, false) ||
           ((row->uses & INHERITED) &&
            strcmp(parameter_format(parameters, row, text), row->fallback) != 0);
}

static const char *describe_need(const Parameter *row) {
    switch (row->uses & WITH_ANY) {
    case WITH_ONE_PAIR:
        return "a pair style that has it, such as --interaction lj, without --pair";
    case WITH_PAIRS:
        return "a pair style, such as --interaction lj";
    case WITH_COULOMB:
        return "--coulomb pme, beside a pair style";
    case WITH_EAM:
        return "--interaction eam";
    case WITH_GRAVITY:
        return "--interaction gravity";
    case WITH_COSMOLOGY:
        return "a cosmological input, or --omega-matter";
    case WITH_THERMOSTAT:
        return "a --thermostat";
    case WITH_NOISE:
        return "--thermostat langevin or --initial-temperature";
    case WITH_ENERGY:
        return "an energy that is conserved, and Langevin's is not";
    default:
        return "a short range, such as --interaction lj or eam";
    }
}

bool parameters_check_options(const Parameters *parameters, const Parameters *options, bool making,
                              Problem *problem) {
    /* Not in parameter_applies(): what a file stores must follow from the file alone. */
    bool draws = parameters_have(parameters, "initial-temperature");
    EACH_PARAMETER(row) {
        if (parameter_has(options, row) && !parameter_applies(parameters, row, making) &&
            !(draws && (row->uses & WITH_NOISE)))
            return problem_set(problem, "--%s has no effect in this run: it needs %s; leave it out",
                               row->name, describe_need(row));
    }
    if (parameters_have(options, "checkpoint-every") && parameters->no_checkpoint)
        return problem_set(problem,
                           "--checkpoint-every has no effect with --no-checkpoint; give one");
    return true;
}

void parameters_set(Parameters *parameters, const char *name, const char *text) {
    const Parameter *row = parameter_find(name);
    assert(row);
    bool valid = value_parse(row, text, (char *)parameters + offset_of(row));
    parameters->has[row - PARAMETER_TABLE] = valid;
}

void parameters_suggest(Parameters *parameters, const char *name, const char *text) {
    if (!parameters_have(parameters, name))
        parameters_set(parameters, name, text);
}

void parameters_forget(Parameters *parameters, const char *name) {
    parameters->has[parameter_find(name) - PARAMETER_TABLE] = false;
}

void parameters_fill(Parameters *parameters, const Parameters *fallbacks) {
    EACH_PARAMETER(row) {
        char text[FORMATTED_SIZE];
        if (parameter_has(fallbacks, row))
            parameters_suggest(parameters, row->name, parameter_format(fallbacks, row, text));
    }
}

void parameters_fill_defaults(Parameters *parameters) {
    if (parameters->interaction == INTERACTION_EAM)
        parameters_suggest(parameters, "units", "metal");
    if (parameters->interaction == INTERACTION_GRAVITY)
        parameters_suggest(parameters, "max-energy-error", "0.01");
    EACH_PARAMETER(row) {
        if (row->fallback)
            parameters_suggest(parameters, row->name, row->fallback);
    }
}

uint64_t parameters_digest(const Parameters *parameters, int uses) {
    /* A sum, so that a later release may add or move rows and still check today's files. */
    uint64_t sum = 0;
    EACH_PARAMETER(row) {
        char text[FORMATTED_SIZE];
        if ((row->uses & uses) == uses && parameter_is_stored(parameters, row))
            sum += digest_text(digest_text(0, row->name), parameter_format(parameters, row, text));
    }
    return sum;
}
