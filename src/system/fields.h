/* The table of physics/particle.h, for code that loops over the fields. */
#pragma once

#include "physics/particle.h"
#include "system/unit_text.h"

#include <stddef.h>

typedef enum Scalar { SCALAR_double, SCALAR_int64_t, SCALAR_int32_t } Scalar;
enum { NO_UNIT = -1 };

typedef struct Field {
    const char *name;
    size_t offset, bytes;
    Scalar scalar;
    int width;
    int place_in_digest;
    int flags;
    int unit; /* a UnitKind, or NO_UNIT */
} Field;

#define FIELD_INDEX(type, name, ...) FIELD_##name,
typedef enum FieldIndex { EACH_FIELD(FIELD_INDEX, FIELD_INDEX) FIELD_COUNT } FieldIndex;

/* In that order. The table ends with a row whose name is NULL. */
extern const Field FIELDS[];

static inline bool field_is_series(const Field *field) {
    return field->flags & SERIES;
}

/* The sum over particles of a digest of the fields that have all of `flags`. */
uint64_t fields_digest(const Particles *particles, int flags);
