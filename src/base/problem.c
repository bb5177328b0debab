#include "base/problem.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

bool problem_set(Problem *problem, const char *format, ...) {
    if (problem->found)
        return false;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(problem->message, sizeof problem->message, format, arguments);
    va_end(arguments);
    problem->found = true;
    return false;
}

void message_append(char *message, const char *format, ...) {
    size_t used = strlen(message);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message + used, MESSAGE_SIZE - used, format, arguments);
    va_end(arguments);
}

void message_append_for_shell(char *message, const char *word) {
    const char *plain = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789+,-./:@_";
    const char *quote = *word && !word[strspn(word, plain)] ? "" : "'";
    message_append(message, "%s", quote);
    for (; *word; word++)
        message_append(message, *word == '\'' ? "'\\'%c" : "%c", *word);
    message_append(message, "%s", quote);
}
