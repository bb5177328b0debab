#include "init/stars.h"

#include "base/failure.h"
#include "base/parallel.h"
#include "init/generators.h"
#include "physics/elementary.h"
#include "physics/random.h"
#include "system/thermal.h"

/* One particle's random numbers. */
typedef struct Dice {
    uint64_t seed;
    int64_t id, throws;
} Dice;

static RandomWords dice_throw(Dice *dice) {
    return random_draw(dice->seed, RANDOM_PLACEMENT, dice->id, dice->throws++);
}

static double dice_uniform(Dice *dice) {
    return random_centred(dice_throw(dice).words[0]) + 0.5;
}

/* A vector of that length in the first `dimensions` axes. */
static void dice_direction(Dice *dice, int dimensions, double length, double vector[3]) {
    do {
        RandomWords draw = dice_throw(dice);
        for (int k = 0; k < 3; k++)
            vector[k] = k < dimensions ? 2 * random_centred(draw.words[k]) : 0;
    } while (length_squared(vector) > 1);
    double factor = length / sqrt(length_squared(vector));
    for (int k = 0; k < 3; k++)
        vector[k] *= factor;
}

/* A random point in the `index`th of `count` equal shells of mass: less noisy than a free one. */
static double dice_mass_fraction(Dice *dice, int64_t index, int64_t count) {
    return ((double)index + dice_uniform(dice)) / (double)count;
}

/* A star of a Plummer sphere with unit mass and scale, by the method of Aarseth, Henon and Wielen.
 */
static void plummer_star(Dice *dice, double mass_fraction, Particle *star) {
    double root = portable_cube_root(mass_fraction);
    double radius = root / sqrt(1 - root * root);
    dice_direction(dice, 3, radius, star->position);
    double speed = 0;
    double rest = 0;
    do {
        speed = dice_uniform(dice);
        rest = 1 - speed * speed;
    } while (0.1 * dice_uniform(dice) > speed * speed * rest * rest * rest * sqrt(rest));
    dice_direction(dice, 3, speed * sqrt(2 / sqrt(1 + radius * radius)), star->velocity);
}

typedef struct Defaults {
    const char *particles, *softening, *steps;
    double dt;
} Defaults;

static double count_bodies(const Comm *comm, const Parameters *parameters) {
    return (double)parameters->particles * (parameters->per_rank ? comm->ranks : 1);
}

static double total_mass(const Comm *comm, const Parameters *parameters) {
    const Numbers *mass = &parameters->mass;
    return mass->count > 0 ? mass->values[0] * count_bodies(comm, parameters) : 1;
}

/* Returns the factor for velocities that were made for G = 1 and unit mass. */
static double begin(const Comm *comm, Frame *frame, Defaults defaults) {
    Parameters *parameters = &frame->parameters;
    parameters_suggest(parameters, "particles", defaults.particles);
    parameters_suggest(parameters, "softening", defaults.softening);
    parameters_suggest(parameters, "steps", defaults.steps);
    parameters_fill_defaults(parameters);
    double mass = total_mass(comm, parameters);
    double speed = sqrt(parameters->gravity_constant * mass);
    suggest_real(comm, parameters, "dt", defaults.dt / speed);
    frame_populate(comm, frame, count_bodies(comm, parameters));
    PARALLEL_FOR(frame->particles.count)
    for (int64_t i = 0; i < frame->particles.count; i++)
        frame->particles.items[i].mass = mass / (double)frame->total;
    return speed;
}

static Dice dice_of(const Frame *frame, const Particle *particle) {
    return (Dice){(uint64_t)frame->parameters.seed, particle->id, 0};
}

void make_plummer(const Comm *comm, Frame *frame) {
    /* The outermost thousandth is left out, and the rest spread to keep the potential energy. */
    const double kept = 0.999;
    const double scale = 3 * PI / 16 / (kept * kept);
    double speed = begin(comm, frame, (Defaults){"16384", "0.01", "256", 0x1p-8});
    PARALLEL_FOR(frame->particles.count)
    for (int64_t i = 0; i < frame->particles.count; i++) {
        Particle *particle = &frame->particles.items[i];
        Dice dice = dice_of(frame, particle);
        plummer_star(&dice, kept * dice_mass_fraction(&dice, dice.id, frame->total), particle);
        for (int k = 0; k < 3; k++)
            particle->position[k] *= scale;
    }
    motion_set_energy(comm, &frame->particles,
                      0.5 * speed * speed * total_mass(comm, &frame->parameters));
}

void make_cold_collapse(const Comm *comm, Frame *frame) {
    begin(comm, frame, (Defaults){"16384", "0.05", "1024", 0x1p-9});
    PARALLEL_FOR(frame->particles.count)
    for (int64_t i = 0; i < frame->particles.count; i++) {
        Particle *particle = &frame->particles.items[i];
        Dice dice = dice_of(frame, particle);
        double radius = portable_cube_root(dice_mass_fraction(&dice, dice.id, frame->total));
        dice_direction(&dice, 3, radius, particle->position);
    }
}

/* A galaxy has unit mass: a Plummer halo of unit scale, and a disc with the same half-mass radius,
 * so that together they pull much like the halo's own model. */
static const double DISC_MASS = 0.15;
static const double DISC_SCALE = 1.3;
static const double HALO_KEPT = 0.98;
static const double DISC_KEPT = 0.92;

/* On a nearly circular orbit, with the radial spread of Toomre's Q = 1.3. */
static void disc_star(Dice *dice, double mass_fraction, Particle *star) {
    double radius2 = DISC_SCALE * DISC_SCALE * mass_fraction / (1 - mass_fraction);
    double radius = sqrt(radius2);
    double spread2 = radius2 + DISC_SCALE * DISC_SCALE;
    double surface_density =
        DISC_MASS / DISC_KEPT * DISC_SCALE * DISC_SCALE / (PI * spread2 * spread2);
    double frequency2 = 1 / (HALO_KEPT * (1 + radius2) * sqrt(1 + radius2));
    double epicycle2 = frequency2 * (4 - 3 * radius2 / (1 + radius2));
    double radial = 1.3 * 3.36 * surface_density / sqrt(epicycle2);
    double around = radial * sqrt(epicycle2 / frequency2) / 2;
    const double thickness = 0.06;
    double vertical = thickness * sqrt(frequency2 + PI * surface_density / thickness);
    /* Random motion carries some of the weight, so the disc turns more slowly than a lone star. */
    double support = radial * radial * (4 * radius2 / spread2);
    double mean = sqrt(fmax(0, frequency2 * radius2 - support));

    double outward[3];
    dice_direction(dice, 2, 1, outward);
    RandomNormals normals = random_normals(dice_throw(dice));
    double out = radial * normals.values[0];
    double along = mean + around * normals.values[1];
    memcpy(star->position,
           (double[]){radius * outward[0], radius * outward[1], thickness * normals.values[2]},
           sizeof star->position);
    memcpy(star->velocity,
           (double[]){out * outward[0] - along * outward[1], out * outward[1] + along * outward[0],
                      vertical * normals.values[3]},
           sizeof star->velocity);
}

static void tilt_about_x(double vector[3], double sine) {
    double cosine = sqrt(1 - sine * sine);
    double y = vector[1];
    vector[1] = cosine * y - sine * vector[2];
    vector[2] = sine * y + cosine * vector[2];
}

/* Ids take turns: halo and disc of the first galaxy, then of the second. Both discs turn with the
 * orbit, which draws the longest tails. */
void make_galaxies(const Comm *comm, Frame *frame) {
    if (frame->parameters.mass.count > 0)
        fail(comm, STATUS_BAD_INPUT,
             "the galaxies' discs and halos are in balance only with their own masses; leave out "
             "--mass, and scale the system with --G");
    double speed = begin(comm, frame, (Defaults){"32768", "0.05", "1600", 0x1p-5});
    /* A parabolic orbit from 16 apart that would pass at 2.5. */
    const double apart = 16;
    const double across = sqrt(4 * 2.5) / apart;
    const Particle orbit = {.position = {apart, 0, 0},
                            .velocity = {-sqrt(4 / apart - across * across), across, 0}};
    PARALLEL_FOR(frame->particles.count)
    for (int64_t i = 0; i < frame->particles.count; i++) {
        Particle *particle = &frame->particles.items[i];
        Dice dice = dice_of(frame, particle);
        int part = (int)(dice.id % 4);
        bool disc = part % 2;
        int64_t count = (frame->total - part + 3) / 4;
        double fraction = dice_mass_fraction(&dice, dice.id / 4, count);
        (disc ? disc_star : plummer_star)(&dice, (disc ? DISC_KEPT : HALO_KEPT) * fraction,
                                          particle);
        particle->species = disc;
        particle->mass = (disc ? DISC_MASS : 1 - DISC_MASS) / (double)count;
        tilt_about_x(particle->position, part < 2 ? 0.2 : -0.7);
        tilt_about_x(particle->velocity, part < 2 ? 0.2 : -0.7);
        double side = part < 2 ? 0.5 : -0.5;
        for (int k = 0; k < 3; k++) {
            particle->position[k] += side * orbit.position[k];
            particle->velocity[k] = speed * (particle->velocity[k] + side * orbit.velocity[k]);
        }
    }
}
