#include "cli/commands.h"

#include "base/memory.h"
#include "init/generators.h"
#include "io/files.h"
#include "io/input.h"
#include "io/save.h"
#include "run/machine.h"
#include "run/model.h"
#include "run/run.h"
#include "run/start.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

ExitStatus command_run(Job *job, const Arguments *arguments, double started) {
    const char *operand = arguments->operands[0];
    bool from_file = arguments->command == COMMAND_RUN;
    Frame frame = from_file ? start_from_file(job, operand, &arguments->options)
                            : start_benchmark(job, operand, &arguments->options);
    char *stem = from_file ? stem_of(job, operand) : memory_format(job, "bench-%s", operand);

    Run run;
    run_prepare(&run, job, from_file ? operand : NULL, &frame, started);
    run_choose_machine(&run);
    run_begin(&run, stem);
    free(stem);
    for (;;) {
        Duties duties = run_duties(&run);
        if (duties.snapshot || duties.checkpoint || duties.end)
            run_write(&run, duties);
        if (duties.end)
            return run_finish(&run);
        run_step(&run, duties);
    }
}

ExitStatus command_init(const Job *job, const Arguments *arguments) {
    const char *path = arguments->options.output;
    if (!*path)
        fail(job, STATUS_BAD_INPUT, "init needs the file to make: add -o input.h5");
    fail_if_any(job, job->rank == 0 && !arguments->options.overwrite && file_exists(path),
                STATUS_BAD_INPUT, "%s exists; replace it with --overwrite, or choose another -o",
                path);
    Frame frame = generate(job, generator_find(job, arguments->operands[0]), &arguments->options);
    Model model;
    Parameters as_given = frame.parameters;
    model_create(&model, job, &frame);
    /* What is automatic stays so, for options that a run may add. */
    frame.parameters = as_given;
    frame_save(job, &frame, path, NULL);
    uint64_t hash = frame_state_hash(job, &frame);
    if (job->rank == 0)
        printf("wrote %s: %" PRId64 " particles, hash %016" PRIx64 "\n", path, frame.total, hash);
    frame_release(&frame);
    return STATUS_FINISHED;
}

static void print_frame(const char *path, const Frame *frame, uint64_t hash) {
    printf("file       %s\n", path);
    if (frame->sealed)
        printf("kind       checkpoint or snapshot, numerics %" PRId64 "\nwhole      %s\n",
               frame->numerics_version, frame->whole ? "yes" : "no");
    else
        printf("kind       input, which has no checksum\n");
    printf("particles  %" PRId64 "\nstep       %" PRId64 "\ntime       %.15g\n", frame->total,
           frame->step, frame->time);
    printf("hash       %016" PRIx64 "\nbox        %s", hash, frame->periodic ? "periodic" : "open");
    for (int edge = 0; edge < 3 && frame->periodic; edge++) {
        const double *vector = frame->box.edges[edge];
        printf(" (%.9g, %.9g, %.9g)", vector[0], vector[1], vector[2]);
    }
    for (int element = 0; element < frame->eam.elements; element++)
        printf("%s %s", element ? "" : "\npotential ", frame->eam.names[element]);
    printf("\nparameters");
    EACH_PARAMETER(row) {
        char text[FORMATTED_SIZE];
        if (parameter_has(&frame->parameters, row))
            printf(" --%s=%s", row->name, parameter_format(&frame->parameters, row, text));
    }
    putchar('\n');
}

ExitStatus command_info(const Job *job, const Arguments *arguments) {
    const char *path = arguments->operands[0];
    Frame frame;
    Problem problem = {0};
    input_inspect(job, path, &arguments->options, &frame, &problem);
    fail_on_problem(job, &problem, STATUS_BAD_INPUT);
    uint64_t hash = frame_state_hash(job, &frame);
    if (job->rank == 0)
        print_frame(path, &frame, hash);
    frame_require_whole(job, path, &frame);
    frame_release(&frame);
    return STATUS_FINISHED;
}

ExitStatus command_version(const Job *job) {
    Versions versions = machine_versions(job);
    if (job->rank == 0)
        printf("nbody " NBODY_VERSION "\nnumerics %d, file format %d\n" NBODY_COMPILER
               ", %s, HDF5 %s, CUDA %s, NCCL %s\nlauncher " NBODY_MPIEXEC "\n",
               NUMERICS_VERSION, FORMAT_VERSION, versions.mpi, versions.hdf5,
               *versions.cuda ? versions.cuda : "none", *versions.nccl ? versions.nccl : "none");
    return STATUS_FINISHED;
}
