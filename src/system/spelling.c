#include "system/spelling.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

enum { LONGEST_WORD = 64, SHORTEST_ABBREVIATION = 3, LETTERS_PER_SLIP = 3 };

static bool same_letter(char a, char b) {
    return tolower((unsigned char)a) == tolower((unsigned char)b);
}

static int least(int a, int b) {
    return a < b ? a : b;
}

int spelling_distance(const char *typed, const char *known) {
    int rows = (int)strnlen(typed, LONGEST_WORD);
    int columns = (int)strnlen(known, LONGEST_WORD);
    if (rows >= SHORTEST_ABBREVIATION && strncasecmp(typed, known, (size_t)rows) == 0)
        return rows < columns;
    int edits[LONGEST_WORD + 1][LONGEST_WORD + 1] = {0};
    for (int k = 0; k <= LONGEST_WORD; k++)
        edits[k][0] = edits[0][k] = k;
    for (int i = 1; i <= rows; i++)
        for (int k = 1; k <= columns; k++) {
            edits[i][k] = least(edits[i - 1][k - 1] + !same_letter(typed[i - 1], known[k - 1]),
                                1 + least(edits[i - 1][k], edits[i][k - 1]));
            if (i > 1 && k > 1 && same_letter(typed[i - 1], known[k - 2]) &&
                same_letter(typed[i - 2], known[k - 1]))
                edits[i][k] = least(edits[i][k], edits[i - 2][k - 2] + 1);
        }
    return edits[rows][columns];
}

bool spelling_is_near(const char *typed, const char *known) {
    return LETTERS_PER_SLIP * spelling_distance(typed, known) <= (int)strnlen(typed, LONGEST_WORD);
}
