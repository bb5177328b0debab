#pragma once

#include <stdint.h>

/* What changes at every step. */
typedef struct Motion {
    double position[3];
    double velocity[3];
} Motion;

/* What the forces do not need. */
typedef struct Label {
    int64_t id;
    int32_t image[3];
    int32_t species;
    double start[3]; /* in a periodic box: where it was at step 0, unwrapped */
} Label;

/* Where a particle is heading; see forecast.h. */
typedef uint32_t Forecast;

/* A particle as files and migration carry it. Back ends keep their own layouts. */
typedef struct Particle {
    Motion motion;
    union {
        double force[3];   /* for files */
        Forecast forecast; /* in migration */
    };
    double mass;
    Label label;
} Particle;

/* One rank's particles in host memory. */
typedef struct Particles {
    Particle *items;
    int64_t count;
} Particles;
