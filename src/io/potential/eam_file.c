#include "io/potential/eam_file.h"

#include "base/failure.h"
#include "base/memory.h"
#include "io/text/scanner.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

/* Keeps the cubics, and a fixed-point density, within the range of float. */
static const double LARGEST_TABLE_VALUE = 1e30;

bool eam_check_grid(const EamTables *tables, Problem *problem) {
    if (tables->density_points < 5 || tables->distance_points < 5)
        return problem_set(problem, "each table needs at least 5 points");
    if (eam_value_count(tables) > MOST_TABLE_VALUES)
        return problem_set(problem, "the tables would have over %d values", MOST_TABLE_VALUES);
    if (!(tables->density_step > 1e-30 && tables->density_step < 1e30 &&
          tables->distance_step > 1e-9 && tables->cutoff > 0.1 && tables->cutoff < 1000))
        return problem_set(problem,
                           "the steps must be positive, and the cutoff from 0.1 to 1000 angstroms");
    double extent = tables->distance_step * tables->distance_points;
    if (!(tables->cutoff < 1.1 * extent && tables->distance_step < tables->cutoff))
        return problem_set(problem, "tables up to %g in steps of %g do not suit the cutoff %g",
                           extent, tables->distance_step, tables->cutoff);
    return true;
}

bool eam_check_values(const EamTables *tables, Problem *problem) {
    for (int element = 0; element < tables->elements; element++)
        if (!(tables->masses[element] > 1e-30 && tables->masses[element] < 1e30))
            return problem_set(problem, "the mass of %s must be positive", tables->names[element]);
    for (size_t k = 0; k < eam_value_count(tables); k++)
        if (!(fabs(tables->values[k]) < LARGEST_TABLE_VALUE))
            return problem_set(problem, "the tables hold %g, but must stay under %g",
                               tables->values[k], LARGEST_TABLE_VALUE);
    return true;
}

void eam_list_elements(const EamTables *tables, char *message) {
    for (int element = 0; element < tables->elements; element++)
        message_append(message, "%s%s", element ? "," : "", tables->names[element]);
}

int eam_find_element(const EamTables *tables, const char *name) {
    for (int element = 0; element < tables->elements; element++)
        if (strcasecmp(name, tables->names[element]) == 0)
            return element;
    return -1;
}

/* A funcfl file gives its element by number alone. */
static void name_element(int number, char name[ELEMENT_NAME_SIZE]) {
    static const char symbols[] = "X H HeLiBeB C N O F NeNaMgAlSiP S ClArK CaScTiV "
                                  "CrMnFeCoNiCuZnGaGeAsSeBrKrRbSrY ZrNbMoTcRuRhPd"
                                  "AgCdInSnSbTeI XeCsBaLaCePrNdPmSmEuGdTbDyHoErTmYbLuHfTaW "
                                  "ReOsIrPtAuHgTlPbBiPoAtRnFrRaAcThPaU NpPuAm";
    const char *symbol = symbols + (number < (int)sizeof symbols / 2 ? 2 * number : 0);
    snprintf(name, ELEMENT_NAME_SIZE, "%.*s", symbol[1] == ' ' ? 1 : 2, symbol);
}

typedef enum Format { FUNCFL, SETFL, FINNIS_SINCLAIR, FORMAT_COUNT } Format;

/* One attempt to read the text. */
typedef struct Reader {
    const Comm *comm;
    Scanner scanner;
    Format format;
    bool packed; /* a table starts right after the last, rather than on a new line */
    EamTables *tables;
} Reader;

static void read_grid(Reader *reader) {
    Scanner *scanner = &reader->scanner;
    EamTables *tables = reader->tables;
    tables->density_points =
        scanner_count(scanner, "the number of density points", MOST_TABLE_VALUES);
    tables->density_step = scanner_number(scanner, "the density step");
    tables->distance_points =
        scanner_count(scanner, "the number of distance points", MOST_TABLE_VALUES);
    tables->distance_step = scanner_number(scanner, "the distance step");
    tables->cutoff = scanner_number(scanner, "the cutoff");
    Problem problem = {0};
    if (!eam_check_grid(tables, &problem))
        scanner_fail(scanner, "%s", problem.message);
    double span = (tables->density_points - 1) * tables->density_step;
    double lowest_density = scanner_optional_number(scanner, false) - span;
    if (fabs(lowest_density) > 1e-6 * span)
        scanner_fail(scanner,
                     "a sixth number makes this an eam/he potential, whose embedding energy starts "
                     "at a density of %g; nbody's starts at 0",
                     lowest_density);
    scanner_skip_line(scanner);
    if (scanner_ok(scanner))
        tables->values = ALLOCATE(reader->comm, double, (int64_t)eam_value_count(tables));
}

/* Returns the atomic number. */
static int read_element_line(Reader *reader, int element) {
    Scanner *scanner = &reader->scanner;
    EamTables *tables = reader->tables;
    int number = scanner_count(scanner, "an element's atomic number", 200);
    tables->masses[element] = scanner_number(scanner, "an element's mass");
    if (!(tables->masses[element] > 0))
        scanner_fail(scanner, "an element's mass must be positive");
    scanner_optional_number(scanner, false); /* the lattice constant, often wrong */
    scanner_optional_word(scanner, false, tables->lattices[element], ELEMENT_NAME_SIZE);
    scanner_skip_line(scanner);
    return number;
}

static void read_table(Reader *reader, const char *what, double *values, int count) {
    Scanner *scanner = &reader->scanner;
    for (int k = 0; k < count && scanner_ok(scanner); k++) {
        values[k] = scanner_number(scanner, what);
        if (!(fabs(values[k]) < LARGEST_TABLE_VALUE))
            scanner_fail(scanner, "%s is %g, but must be under %g", what, values[k],
                         LARGEST_TABLE_VALUE);
    }
    if (reader->format == FUNCFL)
        scanner_number(scanner, what);
    if (!reader->packed)
        scanner_skip_line(scanner);
}

/* Like LAMMPS, this drops each table's last point, and takes Hartree times Bohr as 27.2 times
 * 0.529, with which these potentials were fitted. */
static void read_funcfl(Reader *reader) {
    EamTables *tables = reader->tables;
    scanner_skip_line(&reader->scanner);
    tables->elements = 1;
    name_element(read_element_line(reader, 0), tables->names[0]);
    read_grid(reader);
    if (!scanner_ok(&reader->scanner))
        return;
    int density_points = --tables->density_points;
    int distance_points = --tables->distance_points;
    double *charges = eam_pair(tables, 0, 0);
    read_table(reader, "an embedding energy", eam_embedding(tables, 0), density_points);
    read_table(reader, "an effective charge", charges, distance_points);
    read_table(reader, "a density", eam_density(tables, 0, 0), distance_points);
    for (int k = 0; k < distance_points; k++)
        charges[k] = 27.2 * 0.529 * charges[k] * charges[k];
}

static void read_names(Scanner *scanner, EamTables *tables) {
    tables->elements = scanner_count(scanner, "the number of elements", MOST_ELEMENTS);
    if (tables->elements == 0)
        scanner_fail(scanner, "there must be at least one element");
    for (int element = 0; element < tables->elements; element++) {
        scanner_word_on_line(scanner, "an element's name", tables->names[element],
                             ELEMENT_NAME_SIZE);
        if (strchr(tables->names[element], ','))
            scanner_fail(scanner, "an element's name may have no comma");
    }
    scanner_skip_line(scanner);
}

/* Finnis-Sinclair files have a density for each pair of elements; the others one for each source.
 */
static void read_setfl(Reader *reader) {
    Scanner *scanner = &reader->scanner;
    EamTables *tables = reader->tables;
    for (int comment = 0; comment < 3; comment++)
        scanner_skip_line(scanner);
    read_names(scanner, tables);
    read_grid(reader);
    int points = tables->distance_points;
    for (int source = 0; source < tables->elements && scanner_ok(scanner); source++) {
        read_element_line(reader, source);
        read_table(reader, "an embedding energy", eam_embedding(tables, source),
                   tables->density_points);
        for (int host = 0; host < tables->elements; host++)
            if (host == 0 || reader->format == FINNIS_SINCLAIR)
                read_table(reader, "a density", eam_density(tables, source, host), points);
            else
                memcpy(eam_density(tables, source, host), eam_density(tables, source, 0),
                       sizeof(double) * (size_t)points);
        if (reader->packed)
            scanner_skip_line(scanner);
    }
    for (int one = 0; one < tables->elements && scanner_ok(scanner); one++)
        for (int other = 0; other <= one; other++) {
            read_table(reader, "a pair energy", eam_pair(tables, one, other), points);
            memmove(eam_pair(tables, other, one), eam_pair(tables, one, other),
                    sizeof(double) * (size_t)points);
        }
}

/* Zeros and remarks may follow the tables. Other numbers are terms that nbody would leave out. */
static void read_rest(Reader *reader) {
    Scanner *scanner = &reader->scanner;
    Scanner ahead = *scanner;
    int64_t count = 0;
    int64_t zeros = 0; /* before the first other number */
    double first = 0;
    for (double value = 0; !isnan(value = scanner_optional_number(&ahead, true));) {
        if (first == 0 && value != 0) {
            first = value;
            scanner->line = ahead.line;
        }
        count++;
        zeros += first == 0;
    }
    if (first == 0)
        return;
    int64_t elements = reader->tables->elements;
    if (reader->format == SETFL &&
        count >= elements * (elements + 1) * reader->tables->distance_points)
        scanner_fail(scanner, "dipole and quadrupole tables follow the pair energies, so this is "
                              "an angular-dependent potential (adp), which nbody lacks");
    else if (reader->format == SETFL && elements > 1 && first == (double)(count - zeros - 2))
        scanner_fail(scanner, "a polynomial follows the pair energies, so this is a "
                              "concentration-dependent potential (eam/cd), which nbody lacks");
    else
        scanner_fail(scanner,
                     "there are %" PRId64 " more numbers after the last table than the header's "
                     "counts allow",
                     count);
}

/* The cap is still far past the embedding table's end. */
void eam_cap_densities(EamTables *tables) {
    double cap = 4096 * tables->density_step * tables->density_points;
    for (double *value = eam_density(tables, 0, 0); value < eam_pair(tables, 0, 0); value++)
        *value = fmax(-cap, fmin(cap, *value));
}

/* Leaves no tables unless the whole text fits. */
static void read_text(Reader *reader) {
    Scanner *scanner = &reader->scanner;
    EamTables *tables = reader->tables;
    *tables = (EamTables){0};
    (reader->format == FUNCFL ? read_funcfl : read_setfl)(reader);
    read_rest(reader);
    Problem problem = {0};
    if (scanner_ok(scanner) &&
        !(eam_check_grid(tables, &problem) && eam_check_values(tables, &problem)))
        scanner_fail(scanner, "%s", problem.message);
    if (scanner_ok(scanner)) {
        eam_cap_densities(tables);
    } else {
        free(tables->values);
        *tables = (EamTables){0};
    }
}

/* LAMMPS's files say on their first line which units they are in. */
static bool check_units(const char *text, size_t length, Problem *problem) {
    char line[MESSAGE_SIZE];
    snprintf(line, sizeof line, "%.*s", (int)fmin((double)length, MESSAGE_SIZE), text);
    line[strcspn(line, "\r\n")] = '\0';
    char units[ELEMENT_NAME_SIZE];
    const char *tag = strstr(line, "UNITS:");
    if (tag && sscanf(tag, "UNITS: %15s", units) == 1 && strcmp(units, "metal") != 0)
        return problem_set(problem, "line 1: the units are '%s', and nbody reads only metal",
                           units);
    return true;
}

bool eam_parse(const Comm *comm, const char *text, size_t length, EamTables *tables,
               Problem *problem) {
    if (!check_units(text, length, problem))
        return false;
    /* LAMMPS drops what is left on a table's last line, so that reading goes first. It runs out of
     * numbers if the tables are packed. If nothing fits, what got furthest is taken to be meant. */
    Scanner furthest = {0};
    for (int packed = 0; packed <= 1; packed++)
        for (Format format = FUNCFL; format < FORMAT_COUNT; format++) {
            Reader reader = {comm, scanner_over(text, length), format, packed, tables};
            read_text(&reader);
            if (scanner_ok(&reader.scanner))
                return true;
            if (!packed && (format == FUNCFL || reader.scanner.taken > furthest.taken))
                furthest = reader.scanner;
        }
    return problem_set(problem, "%s", furthest.problem.message);
}

static void read_file(const Comm *comm, const char *path, EamTables *tables, Problem *problem) {
    size_t length = 0;
    char *text = text_load(comm, path, &length, problem);
    if (!problem->found)
        eam_parse(comm, text, length, tables, problem);
    memory_release(text);
}

EamTables eam_load(const Comm *comm, const char *path) {
    EamTables tables = {0};
    Problem problem = {0};
    if (comm->rank == 0)
        read_file(comm, path, &tables, &problem);
    fail_if_any(comm, problem.found, STATUS_BAD_INPUT,
                "%s: %s; give --potential a complete funcfl, setfl or Finnis-Sinclair file", path,
                problem.message);
    double *values = tables.values;
    comm_broadcast(comm, 0, &tables, sizeof tables);
    tables.values = values ? values : ALLOCATE(comm, double, (int64_t)eam_value_count(&tables));
    comm_broadcast(comm, 0, tables.values, sizeof(double) * eam_value_count(&tables));
    return tables;
}
