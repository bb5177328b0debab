#include "io/text/spectra.h"

#include "base/failure.h"
#include "base/memory.h"
#include "io/text/scanner.h"
#include "io/trajectory.h"
#include "physics/elementary.h"
#include "system/values.h"

#include <ctype.h>
#include <regex.h>
#include <stdlib.h>

static const char WITHOUT_H[] = "1 */ *Mpc|[[(] *Mpc[^])h]*[])]";
static const char REDSHIFT[] = "(^|[^[:alnum:]_])(z[[:blank:]]*[=:]|redshift[[:blank:]=:]*)";

typedef struct Patterns {
    regex_t without_h, redshift;
} Patterns;

static bool compile(Patterns *patterns) {
    if (regcomp(&patterns->without_h, WITHOUT_H, REG_EXTENDED | REG_ICASE) != 0)
        return false;
    if (regcomp(&patterns->redshift, REDSHIFT, REG_EXTENDED | REG_ICASE) == 0)
        return true;
    regfree(&patterns->without_h);
    return false;
}

/* What follows the first match, or NULL. */
static const char *after(const char *text, const regex_t *pattern) {
    regmatch_t match;
    return regexec(pattern, text, 1, &match, 0) == 0 ? text + match.rm_eo : NULL;
}

/* CLASS states the redshift and the units above the table, and so do people. */
static void read_heading(Scanner *scanner, const Patterns *patterns, LinearSpectrum *spectrum) {
    const char *start = scanner->at;
    Scanner ahead = *scanner;
    scanner_skip_line(&ahead);
    char line[MESSAGE_SIZE];
    snprintf(line, sizeof line, "%.*s", (int)fmin((double)(ahead.at - start), MESSAGE_SIZE), start);
    if (after(line, &patterns->without_h))
        scanner_fail(scanner, "its units lack h, as when k is in 1/Mpc");
    for (const char *at = line; scanner_ok(scanner) && (at = after(at, &patterns->redshift));) {
        char *end = NULL;
        const double redshift = strtod(at, &end);
        const bool is_number = end != at && isfinite(redshift);
        if (!is_number && at[-1] != '=')
            continue;
        if (!(is_number && redshift > -1 && redshift < 1 / LEAST_SCALE_FACTOR))
            scanner_fail(scanner, "the redshift is no number from -1 to %g",
                         1 / LEAST_SCALE_FACTOR);
        if (!isnan(spectrum->redshift) && spectrum->redshift != redshift)
            scanner_fail(scanner, "it names the redshifts %g and %g, so leave only the table's",
                         spectrum->redshift, redshift);
        spectrum->redshift = redshift;
    }
}

static void read_row(const Comm *comm, Scanner *scanner, LinearSpectrum *spectrum) {
    char word[VALUE_SIZE];
    const double k = scanner_number(scanner, "k");
    const double power = scanner_optional_number(scanner, false);
    if (scanner_optional_word(scanner, false, word, sizeof word))
        scanner_fail(scanner, "it has over two columns, as one of transfer functions does");
    if (isnan(power))
        scanner_fail(scanner, "P is missing, or is no number");
    if (!(k > 1e-100 && power > 1e-100 && k < 1e100 && power < 1e100))
        scanner_fail(scanner, "k is %g and P is %g, but both must be positive, and no logarithms",
                     k, power);
    if (!scanner_ok(scanner))
        return;
    const SpectrumRow row = {portable_log(k), portable_log(power)};
    if (spectrum->count > 0 && !(row.log_k > spectrum->rows[spectrum->count - 1].log_k))
        scanner_fail(scanner, "k does not rise from the row before");
    RESERVE(comm, spectrum->rows, spectrum->count + 1)[spectrum->count] = row;
    spectrum->count++;
}

/* Lines that do not start like a number are headings, until the first that does. */
static void parse(const Comm *comm, char *text, size_t length, LinearSpectrum *spectrum,
                  Problem *problem) {
    Patterns patterns;
    if (!compile(&patterns)) {
        problem_set(problem, "there is no memory to read it");
        return;
    }
    for (size_t k = 0; k < length; k++)
        if (text[k] == ',' || text[k] == ';' || text[k] == '"')
            text[k] = ' ';
    Scanner scanner = scanner_over(text, length);
    for (; scanner.at < scanner.end && scanner_ok(&scanner); scanner_skip_line(&scanner)) {
        Scanner ahead = scanner;
        char word[MESSAGE_SIZE];
        const bool has_word = scanner_optional_word(&ahead, false, word, sizeof word);
        if (has_word &&
            (spectrum->count > 0 || isdigit((unsigned char)*word) || strchr("+-.", *word)))
            read_row(comm, &scanner, spectrum);
        else if (spectrum->count == 0)
            read_heading(&scanner, &patterns, spectrum);
    }
    regfree(&patterns.without_h);
    regfree(&patterns.redshift);
    if (!scanner_ok(&scanner))
        *problem = scanner.problem;
    else if (spectrum->count < 2)
        problem_set(problem, "has %d rows of numbers", spectrum->count);
}

LinearSpectrum spectrum_load(const Comm *comm, const char *path) {
    LinearSpectrum spectrum = {.redshift = NAN};
    Problem problem = {0};
    size_t length = 0;
    char *text = comm->rank == 0 ? text_load(comm, path, &length, &problem) : NULL;
    if (text && !problem.found)
        parse(comm, text, length, &spectrum, &problem);
    memory_release(text);
    fail_if_any(comm, problem.found, STATUS_BAD_INPUT,
                "%s: %s; give --spectrum a table of k in h/Mpc and the linear P in (Mpc/h)^3", path,
                problem.message);
    if (isnan(spectrum.redshift))
        spectrum.redshift = 0;
    comm_broadcast(comm, 0, &spectrum.count, sizeof spectrum.count);
    comm_broadcast(comm, 0, &spectrum.redshift, sizeof spectrum.redshift);
    RESERVE(comm, spectrum.rows, spectrum.count);
    comm_broadcast(comm, 0, spectrum.rows, (size_t)spectrum.count * sizeof *spectrum.rows);
    return spectrum;
}

typedef struct Measured {
    const Frame *frame;
    const Model *model;
    const PowerSpectrum *spectrum;
} Measured;

static void write_rows(FILE *stream, const void *context) {
    const Measured *measured = context;
    const Model *model = measured->model;
    const double a = measured->frame->time;
    const double growth = growth_at(&model->background, a).first;
    const double fundamental = 2 * PI / model->box.edges[0][0];
    const double shot_noise =
        model->box.volume * model->pme.charge2 / (model->pme.net_charge * model->pme.net_charge);
    char text[VALUE_SIZE];
    fputs("k,power,modes,mean_k,shot_noise,scale_factor,growth\n", stream);
    for (int k = 0; k < measured->spectrum->count; k++) {
        const Shell *shell = &measured->spectrum->shells[k];
        fprintf(stream, "%.9g,%.9g,%.0f,%.9g,%.9g,%s,%.9g\n", fundamental * (k + 1), shell->power,
                shell->modes, fundamental * shell->mean_frequency, shot_noise, format_real(a, text),
                growth);
    }
}

void spectrum_write(const Directory *directory, const Frame *frame, const Model *model,
                    const PowerSpectrum *spectrum, Problem *problem) {
    char name[NAME_SIZE];
    snprintf(name, sizeof name, POWER_NAME, frame->step);
    file_write_text(directory, name, write_rows, &(Measured){frame, model, spectrum}, problem);
}
