#include "system/unit_text.h"

#include <ctype.h>
#include <math.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

/* Both are exact in the SI. */
#define AVOGADRO 6.02214076e23
#define ELECTRON_VOLT_IN_JOULES 1.602176634e-19
#define JOULE (0.1 * AVOGADRO)
#define PARSEC 3.0856775814913673e26
#define JULIAN_YEAR (365.25 * 86400e12)

enum { MOST_POWER = 40 };

typedef struct Unit {
    double size;
    int length, time, mass;
} Unit;

static const struct {
    const char *names; /* each between spaces */
    Unit unit;
} SYMBOLS[] = {
    {" Angstrom angstrom Angstroms angstroms Ang A AA \u00c5 \u212b ", {1, 1, 0, 0}},
    {" nm nanometer nanometre ", {10, 1, 0, 0}},
    {" pm ", {0.01, 1, 0, 0}},
    {" um ", {1e4, 1, 0, 0}},
    {" cm ", {1e8, 1, 0, 0}},
    {" m ", {1e10, 1, 0, 0}},
    {" km ", {1e13, 1, 0, 0}},
    {" AU ", {1.495978707e21, 1, 0, 0}},
    {" pc parsec ", {PARSEC, 1, 0, 0}},
    {" kpc ", {1e3 * PARSEC, 1, 0, 0}},
    {" Mpc ", {1e6 * PARSEC, 1, 0, 0}},
    {" Bohr bohr ", {0.529177210903, 1, 0, 0}},
    {" fs femtosecond ", {1e-3, 0, 1, 0}},
    {" ps picosecond ", {1, 0, 1, 0}},
    {" ns nanosecond ", {1e3, 0, 1, 0}},
    {" us ", {1e6, 0, 1, 0}},
    {" s second ", {1e12, 0, 1, 0}},
    {" d day ", {86400e12, 0, 1, 0}},
    {" yr year ", {JULIAN_YEAR, 0, 1, 0}},
    {" Myr ", {1e6 * JULIAN_YEAR, 0, 1, 0}},
    {" Gyr ", {1e9 * JULIAN_YEAR, 0, 1, 0}},
    {" Msun Msol M_sun MSun solMass ", {1.98841e33 * AVOGADRO, 0, 0, 1}},
    {" u amu Da dalton ", {1, 0, 0, 1}},
    {" g ", {AVOGADRO, 0, 0, 1}},
    {" kg ", {1e3 * AVOGADRO, 0, 0, 1}},
    {" mol ", {AVOGADRO, 0, 0, 0}},
    {" eV ", {ELECTRON_VOLT_IN_JOULES * JOULE, 2, -2, 1}},
    {" J ", {JOULE, 2, -2, 1}},
    {" kJ ", {1e3 * JOULE, 2, -2, 1}},
    {" kcal ", {4184 * JOULE, 2, -2, 1}},
};

/* Reads a number or a symbol, and moves past it. */
static bool take_base(const char **text, Unit *base) {
    const char *word = *text;
    if (isdigit((unsigned char)*word)) {
        char *end = NULL;
        *base = (Unit){.size = strtod(word, &end)};
        *text = end;
        return true;
    }
    size_t length = strcspn(word, " */^+-0123456789");
    *text += length;
    for (size_t k = 0; length > 0 && k < sizeof SYMBOLS / sizeof SYMBOLS[0]; k++)
        for (const char *space = SYMBOLS[k].names; space; space = strchr(space + 1, ' '))
            if (strncmp(space + 1, word, length) == 0 && space[1 + length] == ' ') {
                *base = SYMBOLS[k].unit;
                return true;
            }
    return false;
}

static long take_power(const char **text) {
    *text += strncmp(*text, "**", 2) == 0 ? 2 : **text == '^';
    if (!**text || !strchr("+-0123456789", **text))
        return 1;
    char *end = NULL;
    long power = strtol(*text, &end, 10);
    *text = end;
    return power;
}

static bool parse_unit(const char *text, Unit *unit) {
    *unit = (Unit){0};
    /* Divided once, so that "g mol-1" is exactly 1. */
    double above = 1;
    double below = 1;
    while (*(text += strspn(text, " *"))) {
        bool divides = *text == '/';
        text += divides + strspn(text + divides, " ");
        Unit base;
        if (!take_base(&text, &base))
            return false;
        long written = take_power(&text);
        if (written == 0 || written < -MOST_POWER || written > MOST_POWER)
            return false;
        int power = (int)(divides ? -written : written);
        for (int k = 0; k < abs(power); k++)
            *(power > 0 ? &above : &below) *= base.size;
        unit->length += power * base.length;
        unit->time += power * base.time;
        unit->mass += power * base.mass;
    }
    unit->size = above / below;
    return isnormal(unit->size);
}

double unit_size(const char *text, UnitKind kind) {
    Unit unit;
    bool moves = kind == UNIT_OF_VELOCITY || kind == UNIT_OF_MOMENTUM;
    bool fits = parse_unit(text, &unit) && unit.length == (kind == UNIT_OF_LENGTH || moves) &&
                unit.time == (kind == UNIT_OF_TIME) - moves &&
                unit.mass == (kind == UNIT_OF_MASS || kind == UNIT_OF_MOMENTUM);
    return fits ? unit.size : NAN;
}
