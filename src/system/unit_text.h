/* Units as H5MD files spell them: "nm ps-1", "10+3 m", and also "Angstrom/fs" or "m s^-1". */
#pragma once

typedef enum UnitKind {
    UNIT_OF_LENGTH,
    UNIT_OF_VELOCITY,
    UNIT_OF_MASS,
    UNIT_OF_TIME,
    UNIT_OF_MOMENTUM
} UnitKind;

/* Those before UNIT_COUNT are the kinds that nbody's own files have. */
enum { UNIT_COUNT = UNIT_OF_MOMENTUM, UNIT_NAME_SIZE = 64 };

/* In angstrom, ps and g/mol. NAN if the text is malformed, unknown or of another kind. */
double unit_size(const char *text, UnitKind kind);
