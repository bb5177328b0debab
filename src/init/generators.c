#include "init/generators.h"

#include "base/failure.h"
#include "base/parallel.h"
#include "init/materials.h"
#include "init/stars.h"
#include "init/universe.h"
#include "init/water.h"
#include "system/particles.h"
#include "system/values.h"

const Generator GENERATORS[] = {
    {"lj", "lj", "the standard Lennard-Jones melt", make_melt},
    {"kob-andersen", "lj", "the 80:20 glass-forming mixture", make_kob_andersen},
    {"droplet", "lj", "a liquid drop, off centre in an empty box", make_droplet},
    {"eam", "eam", "a metal crystal; the standard copper benchmark without --potential",
     make_metal},
    {"water", "lj", "rigid SPC/E water at 300 K, with particle-mesh Ewald", make_water},
    {"plummer", "gravity", "a Plummer sphere in standard units", make_plummer},
    {"galaxies", "gravity", "two disc galaxies on course to collide", make_galaxies},
    {"cold-collapse", "gravity", "a uniform sphere at rest", make_cold_collapse},
    {"cosmology", "gravity", "dark matter in an expanding box, from z = 49", make_universe},
    {0},
};

void suggest_real(const Comm *comm, Parameters *parameters, const char *name, double value) {
    char text[VALUE_SIZE];
    parameters_suggest(parameters, name, format_real(value, text));
    if (!parameters_have(parameters, name))
        fail(comm, STATUS_BAD_INPUT,
             "the other parameters put --%s at %g, which is out of range; give it yourself", name,
             value);
}

void frame_populate(const Comm *comm, Frame *frame, double total) {
    frame->total = (int64_t)fmin(total, 1e18);
    particles_require_memory(comm, frame->total);
    int64_t first = comm_share_start(comm, frame->total, comm->rank);
    frame->particles =
        particles_create(comm, comm_share_start(comm, frame->total, comm->rank + 1) - first);
    frame->has_masses = true;
    PARALLEL_FOR(frame->particles.count)
    for (int64_t i = 0; i < frame->particles.count; i++) {
        frame->particles.items[i].id = first + i;
        frame->particles.items[i].mass = 1;
    }
}

Frame generate(const Comm *comm, const Generator *generator, const Parameters *options) {
    Frame frame = {.parameters = *options};
    Parameters *parameters = &frame.parameters;
    parameters_set(parameters, "interaction", generator->interaction);
    if (parameters_have(options, "interaction") && options->interaction != parameters->interaction)
        fail(comm, STATUS_BAD_INPUT, "the system %s has --interaction %s; leave the option out",
             generator->name, generator->interaction);
    generator->generate(comm, &frame);
    Problem problem = {0};
    parameters_check_options(parameters, options, true, &problem);
    fail_on_problem(comm, &problem, STATUS_BAD_INPUT);
    frame_begin(&frame);
    return frame;
}

const Generator *generator_find(const Comm *comm, const char *name) {
    char known[MESSAGE_SIZE] = "";
    for (const Generator *generator = GENERATORS; generator->name; generator++) {
        if (strcmp(name, generator->name) == 0)
            return generator;
        message_append(known, "%s%s", *known ? ", " : "", generator->name);
    }
    fail(comm, STATUS_BAD_INPUT, "unknown system '%s'; choose from: %s", name, known);
}
