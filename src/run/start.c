#include "run/start.h"

#include "base/failure.h"
#include "base/memory.h"
#include "init/generators.h"
#include "io/input.h"
#include "io/potential/eam_file.h"
#include "model/model.h"
#include "system/values.h"

#include <inttypes.h>

static void refuse_reading_options(const Comm *comm, const char *path, const Parameters *options) {
    static const char *const names[] = {
        "boundary", "group", "mass", "renumber", "initial-temperature", "scale-factor"};
    for (size_t k = 0; k < sizeof names / sizeof names[0]; k++)
        if (parameters_have(options, names[k]))
            fail(comm, STATUS_BAD_INPUT,
                 "--%s would change the checkpoint %s; leave it out, or add --edited for a new "
                 "start",
                 names[k], path);
}

/* The solver may follow from the number of particles. */
static void refuse_idle_theta(const Comm *comm, const Frame *frame, const Parameters *options) {
    if (parameters_have(options, "theta") &&
        model_solver(&frame->parameters, frame->total) == SOLVER_DIRECT)
        fail(comm, STATUS_BAD_INPUT,
             "--theta has no effect in this run, which is a direct sum; leave it out, or add "
             "--solver tree");
}

Frame start_from_file(const Comm *comm, const char *path, const Parameters *options) {
    Frame frame;
    Problem problem = {0};
    input_read(comm, path, options, &frame, &problem);
    fail_on_problem(comm, &problem, STATUS_BAD_INPUT);
    frame_require_valid(comm, path, &frame);
    if (frame.checksummed)
        refuse_reading_options(comm, path, options);
    if (frame.eam.elements > 0)
        eam_cap_densities(&frame.eam);

    Parameters stored = frame.parameters;
    frame.parameters = *options;
    /* Either way to give the end replaces both of the file's. */
    if (parameters_have(options, "steps") || parameters_have(options, "until")) {
        parameters_forget(&stored, "steps");
        parameters_forget(&stored, "until");
    }
    parameters_fill(&frame.parameters, &stored);
    if (*frame.parameters.potential || frame.eam.elements > 0)
        parameters_suggest(&frame.parameters, "interaction", "eam");
    parameters_check_options(&frame.parameters, options, false, &problem);
    fail_on_problem(comm, &problem, STATUS_BAD_INPUT);
    if (frame.checksummed && frame.parameters.precision == PRECISION_AUTO)
        frame.parameters.precision = stored.precision;
    if (frame.checksummed && frame.parameters.solver == SOLVER_AUTO)
        frame.parameters.solver = stored.solver;
    refuse_idle_theta(comm, &frame, options);
    /* Under other physics, the chain and the conserved quantities start anew. */
    if (parameters_digest(&frame.parameters, SHAPES_BITS) !=
        parameters_digest(&stored, SHAPES_BITS))
        frame.restart = (RestartState){.noise_stream = frame.restart.noise_stream,
                                       .beyond_table = frame.restart.beyond_table};
    /* Its steps count from 0 again, so it would repeat the noise of the run that it continues. */
    if (frame.continued && frame_is_molecular(&frame) && !frame.checksummed)
        frame.restart.noise_stream = (double)(frame_state_hash(comm, &frame) >> 12 | 1);
    if (frame.parameters.dt != stored.dt)
        frame.epoch = (Epoch){frame.step, frame.time};
    return frame;
}

Frame start_benchmark(const Comm *comm, const char *system, const Parameters *options) {
    Parameters parameters = *options;
    const Generator *generator = generator_find(comm, system);
    if (!parameters_have(options, "until"))
        parameters_suggest(&parameters, "steps",
                           strcmp(generator->interaction, "gravity") == 0 ? "20" : "1000");
    char fifth[VALUE_SIZE];
    parameters_suggest(&parameters, "warmup",
                       format_real(floor((double)parameters.steps / 5), fifth));
    if (parameters_have(&parameters, "steps") && parameters.warmup > 0 &&
        parameters.warmup >= parameters.steps)
        fail(comm, STATUS_BAD_INPUT,
             "--warmup %" PRId64 " leaves none of the %" PRId64 " steps to time; raise --steps",
             parameters.warmup, parameters.steps);
    Frame frame = generate(comm, generator, &parameters);
    refuse_idle_theta(comm, &frame, options);
    return frame;
}

char *stem_of(const Comm *comm, const char *path) {
    const char *name = strrchr(path, '/') ? strrchr(path, '/') + 1 : path;
    const char *dot = strrchr(name, '.');
    return memory_format(comm, "%.*s",
                         (int)(dot && dot > name ? (size_t)(dot - name) : strlen(name)), name);
}
