/* The table of particle fields. It makes the structs, and tells files, digests and migration what
 * to carry. Every row is in the checksum, so a new one must be OPTIONAL. */
#pragma once

#include "physics/portable.h"

/* What a file does with a field. */
enum {
    HASHED = 1,         /* is part of the state hash */
    SERIES = 2,         /* is written as an H5MD time series */
    NEEDS_CHECKSUM = 4, /* is only in checkpoints and snapshots */
    NEEDS_BOX = 8,
    OPTIONAL = 16 /* is in a digest only where it is not 0, and in a file only if any is not */
};

/* Type, name, shape; place in the digests; flags; unit. Each kernel of a step reads the DYNAMIC
 * fields, so engines lay those out as they like. An ATTRIBUTE just stays with its particle.
 * MDAnalysis refuses forces that say that they are in eV/Angstrom, so those have no unit. */
// clang-format off
#define EACH_FIELD(DYNAMIC, ATTRIBUTE)                                                             \
    DYNAMIC(double, position, [3], 1, HASHED | SERIES, UNIT_OF_LENGTH)                             \
    DYNAMIC(double, velocity, [3], 2, HASHED | SERIES, UNIT_OF_VELOCITY)                           \
    DYNAMIC(double, force, [3], 3, SERIES | NEEDS_CHECKSUM, NO_UNIT)                               \
    DYNAMIC(double, mass, , 4, 0, UNIT_OF_MASS)                                                    \
    ATTRIBUTE(int64_t, id, , 0, HASHED | SERIES, NO_UNIT)                                          \
    ATTRIBUTE(int32_t, image, [3], 5, SERIES | NEEDS_BOX, NO_UNIT)                                 \
    ATTRIBUTE(int32_t, species, , 7, 0, NO_UNIT)                                                   \
    ATTRIBUTE(double, initial_position, [3], 6, NEEDS_CHECKSUM | NEEDS_BOX, UNIT_OF_LENGTH)        \
    ATTRIBUTE(double, charge, , 8, OPTIONAL, NO_UNIT)                                              \
    ATTRIBUTE(int64_t, molecule, , 9, OPTIONAL, NO_UNIT)
// clang-format on

#define LEAVE_OUT(...)
#define FIELD_MEMBER(type, name, shape, ...) type name shape;

typedef struct Particle {
    EACH_FIELD(FIELD_MEMBER, FIELD_MEMBER)
} Particle;

typedef struct Attributes {
    EACH_FIELD(LEAVE_OUT, FIELD_MEMBER)
} Attributes;

#define COPY_FIELD(type, name, ...) memcpy(&to->name, &from->name, sizeof to->name);

FORMULA void attributes_from_particle(Attributes *to,
                                      const Particle *from){EACH_FIELD(LEAVE_OUT, COPY_FIELD)}

FORMULA void attributes_to_particle(Particle *to, const Attributes *from) {
    EACH_FIELD(LEAVE_OUT, COPY_FIELD)
}

/* One rank's particles in host memory. */
typedef struct Particles {
    Particle *items;
    int64_t count;
} Particles;

/* Whether particle i is of the same molecule as the one before it. Molecule 0 is none. */
static inline bool continues_molecule(const Particles *particles, int64_t i) {
    const Particle *items = particles->items;
    return i > 0 && items[i].molecule != 0 && items[i].molecule == items[i - 1].molecule;
}
