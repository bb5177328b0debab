#include "base/failure.h"
#include "check/cases.h"
#include "init/copper.h"
#include "init/crystal.h"
#include "init/generators.h"
#include "system/values.h"

#include <stdio.h>

static void make_figure_eight(const Comm *comm, Frame *frame) {
    static const double bodies[][2][3] = {
        {{0.97000436, -0.24308753, 0}, {0.466203685, 0.43236573, 0}},
        {{-0.97000436, 0.24308753, 0}, {0.466203685, 0.43236573, 0}},
        {{0, 0, 0}, {-0.93240737, -0.86473146, 0}}};
    frame_populate(comm, frame, 3);
    for (int64_t i = 0; i < frame->particles.count; i++) {
        Particle *body = &frame->particles.items[i];
        memcpy(body->position, bodies[body->id][0], sizeof body->position);
        memcpy(body->velocity, bodies[body->id][1], sizeof body->velocity);
    }
}

/* The system eam, without the notes that soak would print in every round. */
static void make_built_in_copper(const Comm *comm, Frame *frame) {
    frame->eam = copper_tabulate(comm);
    crystal_make_fcc(comm, frame);
    for (int64_t i = 0; i < frame->particles.count; i++)
        frame->particles.items[i].mass = frame->eam.masses[0];
    crystal_heat(comm, frame);
}

/* A cube of ions, a unit of length apart. Its side is an even number. */
static void make_rock_salt(const Comm *comm, Frame *frame) {
    int64_t side = llround(cbrt((double)frame->parameters.particles));
    frame_populate(comm, frame, (double)(side * side * side));
    frame->periodic = true;
    for (int k = 0; k < 3; k++)
        frame->box.edges[k][k] = (double)side;
    box_complete(&frame->box);
    for (int64_t i = 0; i < frame->particles.count; i++) {
        Particle *ion = &frame->particles.items[i];
        ion->charge = 1;
        for (int64_t k = 0, rest = ion->id; k < 3; k++, rest /= side) {
            ion->position[k] = (double)(rest % side);
            ion->charge *= rest % 2 ? -1 : 1;
        }
    }
    frame_find_fields(comm, frame);
}

static const Generator *find_system(const Comm *comm, const char *name) {
    static const Generator own[] = {{"figure-eight", "gravity", NULL, make_figure_eight},
                                    {"rock-salt", "lj", NULL, make_rock_salt},
                                    {"eam", "eam", NULL, make_built_in_copper}};
    for (size_t k = 0; k < sizeof own / sizeof own[0]; k++)
        if (strcmp(name, own[k].name) == 0)
            return &own[k];
    return generator_find(comm, name);
}

Parameters case_options(const Comm *comm, const Case *which, Size size) {
    Parameters options = {0};
    Problem problem = {0};
    char name[VALUE_SIZE];
    char value[VALUE_SIZE];
    int length = 0;
    for (const char *at = which->options; sscanf(at, " %95[^=]=%95s%n", name, value, &length) == 2;
         at += length)
        parameter_parse(&options, parameter_find(name), value, name, &problem);
    fail_on_problem(comm, &problem, STATUS_FAILED);
    parameters_set(&options, "particles", format_real((double)size.particles, value));
    parameters_set(&options, "steps", format_real((double)size.steps, value));
    return options;
}

Frame workload_make(const Comm *comm, const Workload *workload) {
    Parameters options = case_options(comm, workload->which, workload->size);
    parameters_set(&options, "precision", workload_precision(workload));
    return generate(comm, find_system(comm, workload->which->system), &options);
}
