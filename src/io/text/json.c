#include "io/text/json.h"

#include "system/values.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>
#include <wchar.h>

static void begin_item(Json *json, const char *key) {
    if (json->depth > 0)
        fprintf(json->stream, "%s\n%*s", json->has_item ? "," : "", 2 * json->depth, "");
    if (key)
        fprintf(json->stream, "\"%s\": ", key);
    json->has_item = true;
}

static void write_literal(Json *json, const char *key, const char *literal) {
    begin_item(json, key);
    fputs(literal, json->stream);
}

void json_open(Json *json, const char *key, char bracket) {
    begin_item(json, key);
    fputc(bracket, json->stream);
    json->depth++;
    json->has_item = false;
}

void json_close(Json *json, char bracket) {
    json->depth--;
    fprintf(json->stream, "\n%*s%c%s", 2 * json->depth, "", bracket, json->depth ? "" : "\n");
    json->has_item = true;
}

void json_text(Json *json, const char *key, const char *text) {
    write_literal(json, key, text ? "\"" : "null");
    if (!text)
        return;
    for (size_t left = strlen(text); left > 0;) {
        wchar_t character = 0;
        size_t length = mbrtowc(&character, text, left, &(mbstate_t){0});
        if (length > left || character > 0x10ffff) {
            length = 1;
            fputs("\\ufffd", json->stream);
        } else if (character < ' ' || character == '"' || character == '\\') {
            fprintf(json->stream, "\\u%04x", (unsigned)character);
        } else {
            fwrite(text, 1, length, json->stream);
        }
        text += length;
        left -= length;
    }
    fputc('"', json->stream);
}

void json_text_if_any(Json *json, const char *key, const char *text) {
    json_text(json, key, *text ? text : NULL);
}

void json_digest(Json *json, const char *key, uint64_t digest) {
    begin_item(json, key);
    fprintf(json->stream, "\"%016" PRIx64 "\"", digest);
}

void json_integer(Json *json, const char *key, int64_t value) {
    begin_item(json, key);
    fprintf(json->stream, "%" PRId64, value);
}

void json_real(Json *json, const char *key, double value) {
    char text[VALUE_SIZE];
    write_literal(json, key, isfinite(value) ? format_real(value, text) : "null");
}

void json_flag(Json *json, const char *key, bool value) {
    write_literal(json, key, value ? "true" : "false");
}
