/* Writes indented JSON. A key of NULL is for the outermost object and for array items. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

typedef struct Json {
    FILE *stream;
    int depth;
    bool has_item;
} Json;

void json_open(Json *json, const char *key, char bracket);
void json_close(Json *json, char bracket);

/* Bytes that are not UTF-8 become U+FFFD. NULL becomes null. */
void json_text(Json *json, const char *key, const char *text);
/* An empty text becomes null too. */
void json_text_if_any(Json *json, const char *key, const char *text);
void json_digest(Json *json, const char *key, uint64_t digest);
void json_integer(Json *json, const char *key, int64_t value);

/* JSON has no NaN or infinity: they become null. */
void json_real(Json *json, const char *key, double value);
void json_flag(Json *json, const char *key, bool value);
