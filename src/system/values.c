#include "system/values.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

static bool in_range(const Parameter *row, double value) {
    return value >= row->least && value <= row->most;
}

/* Reads a number that ends at `stop`, and moves past both. */
static bool take_real(const char **text, char stop, double *value) {
    char *end = NULL;
    *value = strtod(*text, &end);
    bool valid = end != *text && *end == stop;
    *text = valid ? end + 1 : *text;
    return valid;
}

/* Also takes 1e6 and 100.0, as Python writes them. */
static bool take_count(const Parameter *row, const char **text, char stop, int64_t *count) {
    const char *start = *text;
    double value = 0;
    if (!take_real(text, stop, &value) || !in_range(row, value) || value != floor(value))
        return false;
    char *end = NULL;
    int64_t exact = strtoll(start, &end, 10);
    *count = *end == stop ? exact : (int64_t)value;
    return true;
}

static bool parse_flag(const char *text, bool *flag) {
    static const char *const words[] = {"false", "true", "no", "yes", "off", "on", "0", "1"};
    for (size_t k = 0; k < sizeof words / sizeof words[0]; k++)
        if (strcasecmp(text, words[k]) == 0) {
            *flag = k % 2;
            return true;
        }
    return false;
}

/* Word `index` of a list parted by '|', or an empty one past the end. */
static const char *choice_word(const char *words, int index, char buffer[VALUE_SIZE]) {
    for (; index > 0 && *words; words++)
        index -= *words == '|';
    snprintf(buffer, VALUE_SIZE, "%.*s", (int)strcspn(words, "|"), words);
    return buffer;
}

static bool parse_choice(const Parameter *row, const char *text, int *choice) {
    char word[VALUE_SIZE];
    for (int index = 0; *choice_word(row->form, index, word); index++)
        if (strcasecmp(text, word) == 0) {
            *choice = index;
            return true;
        }
    return false;
}

static bool parse_cells(const Parameter *row, const char *text, int64_t cells[3]) {
    if (strchr(text, ','))
        return take_count(row, &text, ',', &cells[0]) && take_count(row, &text, ',', &cells[1]) &&
               take_count(row, &text, '\0', &cells[2]);
    if (!take_count(row, &text, '\0', &cells[0]))
        return false;
    cells[1] = cells[2] = cells[0];
    return true;
}

/* [[HH:]MM:]SS as PBS has it, or a number and a unit. */
static bool parse_duration(const Parameter *row, const char *text, double *seconds) {
    static const struct {
        const char *name;
        double seconds;
    } units[] = {{"", 1}, {"s", 1}, {"m", 60}, {"min", 60}, {"h", 3600}, {"d", 86400}};
    double minutes = 0;
    int fields = 0;
    for (double field = 0; fields < 2 && take_real(&text, ':', &field); fields++)
        minutes = field >= 0 ? 60 * minutes + field : NAN;
    char *unit = NULL;
    double last = strtod(text, &unit);
    if (unit == text || last < 0 || (fields > 0 && *unit))
        return false;
    for (size_t k = 0; k < sizeof units / sizeof units[0]; k++)
        if (strcmp(unit, units[k].name) == 0) {
            *seconds = 60 * minutes + last * units[k].seconds;
            return in_range(row, *seconds);
        }
    return false;
}

static bool parse_interval(const Parameter *row, const char *text, Interval *interval) {
    *interval = (Interval){0};
    const char *rest = text;
    double number = 0;
    if (take_real(&rest, '\0', &number))
        return take_count(row, &text, '\0', &interval->steps);
    return parse_duration(row, text, &interval->seconds);
}

static bool append_numbers(const Parameter *row, const char *text, int most, Numbers *numbers) {
    int length = -numbers->count;
    for (bool more = true; more;) {
        more = strchr(text, ',') != NULL;
        double value = 0;
        if (numbers->count == most || !take_real(&text, more ? ',' : '\0', &value) ||
            !in_range(row, value))
            return false;
        numbers->values[numbers->count++] = value;
    }
    for (length += numbers->count; length > 0;) {
        int rest = numbers->divisor % length;
        numbers->divisor = length;
        length = rest;
    }
    return true;
}

static bool parse_hash(const char *text, uint64_t *hash) {
    if (strlen(text) != 16 || strspn(text, "0123456789abcdefABCDEF") != 16)
        return false;
    *hash = strtoull(text, NULL, 16);
    return true;
}

bool value_parse(const Parameter *row, const char *text, void *value) {
    switch (row->type) {
    case VALUE_FLAG:
        return parse_flag(text, value);
    case VALUE_CHOICE:
        return parse_choice(row, text, value);
    case VALUE_COUNT:
        return take_count(row, &text, '\0', value);
    case VALUE_REAL:
        return take_real(&text, '\0', value) && in_range(row, *(double *)value);
    case VALUE_TEXT:
        return *text != '\0' && snprintf(value, TEXT_SIZE, "%s", text) < TEXT_SIZE;
    case VALUE_LIST:
        ((Numbers *)value)->count = 0;
        return append_numbers(row, text, MOST_TYPES, value);
    case VALUE_PAIRS:
        return append_numbers(row, text, MOST_NUMBERS, value);
    case VALUE_CELLS:
        return parse_cells(row, text, value);
    case VALUE_DURATION:
        return parse_duration(row, text, value);
    case VALUE_INTERVAL:
        return parse_interval(row, text, value);
    case VALUE_HASH:
        return parse_hash(text, value);
    }
    return false;
}

const char *format_real(double value, char buffer[VALUE_SIZE]) {
    for (int digits = 15; digits <= 17; digits++) {
        snprintf(buffer, VALUE_SIZE, "%.*g", digits, value);
        if (strtod(buffer, NULL) == value)
            break;
    }
    return buffer;
}

static const char *format_interval(const Interval *interval, char buffer[VALUE_SIZE]) {
    char seconds[VALUE_SIZE];
    if (interval->seconds > 0)
        snprintf(buffer, VALUE_SIZE, "%.32ss", format_real(interval->seconds, seconds));
    else
        snprintf(buffer, VALUE_SIZE, "%" PRId64, interval->steps);
    return buffer;
}

static const char *format_numbers(const Numbers *numbers, char buffer[FORMATTED_SIZE]) {
    char *end = buffer;
    for (int k = 0; k < numbers->count; k++) {
        char number[VALUE_SIZE];
        end = stpcpy(stpcpy(end, k > 0 ? "," : ""), format_real(numbers->values[k], number));
    }
    return buffer;
}

const char *value_format(const Parameter *row, const void *value, char buffer[FORMATTED_SIZE]) {
    const int64_t *counts = value;
    switch (row->type) {
    case VALUE_FLAG:
        return *(const bool *)value ? "true" : "false";
    case VALUE_CHOICE:
        return choice_word(row->form, *(const int *)value, buffer);
    case VALUE_REAL:
    case VALUE_DURATION:
        return format_real(*(const double *)value, buffer);
    case VALUE_TEXT:
        return value;
    case VALUE_LIST:
    case VALUE_PAIRS:
        return format_numbers(value, buffer);
    case VALUE_INTERVAL:
        return format_interval(value, buffer);
    case VALUE_COUNT:
        snprintf(buffer, VALUE_SIZE, "%" PRId64, counts[0]);
        break;
    case VALUE_CELLS:
        snprintf(buffer, VALUE_SIZE, "%" PRId64 ",%" PRId64 ",%" PRId64, counts[0], counts[1],
                 counts[2]);
        break;
    case VALUE_HASH:
        snprintf(buffer, VALUE_SIZE, "%016" PRIx64, *(const uint64_t *)value);
        break;
    }
    return buffer;
}

void value_describe(const Parameter *row, char *message) {
    static const char *const kinds[] = {
        [VALUE_FLAG] = "true or false",
        [VALUE_CHOICE] = "one of",
        [VALUE_COUNT] = "a whole number",
        [VALUE_REAL] = "a number",
        [VALUE_TEXT] = "a text of 1 to 4095 bytes",
        [VALUE_LIST] = "up to 16 numbers with commas between them,",
        [VALUE_PAIRS] = "numbers I,J,EPSILON,...,CUTOFF for each pair of up to 16 species",
        [VALUE_CELLS] = "one or three whole numbers",
        [VALUE_DURATION] = "a time above zero, such as 01:30:00 or 90m",
        [VALUE_INTERVAL] = "a number of steps, or a time such as 90s, 15m or 00:15:00",
        [VALUE_HASH] = "16 hexadecimal digits"};
    message_append(message, "%s", kinds[row->type]);
    if (row->type == VALUE_CHOICE)
        message_append(message, " %s", row->form);
    if (row->type == VALUE_COUNT || row->type == VALUE_REAL || row->type == VALUE_CELLS ||
        row->type == VALUE_LIST)
        message_append(message, " from %g to %g", row->least, row->most);
}
