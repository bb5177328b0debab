#include "cli/commands.h"

#include "base/memory.h"
#include "check/named.h"
#include "init/generators.h"
#include "io/h5md/h5md.h"
#include "io/input.h"
#include "io/save.h"
#include "model/model.h"
#include "run/machine.h"
#include "run/run.h"
#include "run/start.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

#define FILE_EXISTS "%s exists; replace it with --overwrite, or choose another -o"

ExitStatus command_run(Comm *comm, const Arguments *arguments, double started) {
    const char *operand = arguments->operands[0];
    const Parameters *given = &arguments->options;
    bool from_file = arguments->command == COMMAND_RUN;
    const Case *named = from_file ? NULL : named_find(comm, operand);
    Parameters options = named ? named_options(comm, named, given) : *given;
    Frame frame = from_file ? start_from_file(comm, operand, &options)
                            : start_benchmark(comm, named ? named->system : operand, &options);
    char *stem = from_file ? stem_of(comm, operand) : memory_format(comm, "bench-%s", operand);

    Run run;
    run_prepare(&run, comm, from_file ? operand : NULL, given, &frame, started);
    run_choose_machine(&run);
    Record record = named ? named_record(comm, named, given, run.model.precision, run.machine.gpu)
                          : (Record){0};
    checks_prepare(&run, &record, given);
    run_begin(&run, stem);
    checks_observe_start(&run);
    free(stem);
    for (;;) {
        OutputsDue due = run_outputs_due(&run);
        if (due.snapshot || due.checkpoint || due.end)
            run_write(&run, due);
        if (due.end)
            return run_finish(&run);
        run_step(&run, due);
    }
}

static void check_file_to_make(const Comm *comm, const Parameters *options) {
    const char *path = options->output;
    if (!*path)
        fail(comm, STATUS_BAD_INPUT, "init needs the file to make: add -o input.h5");
    struct stat file = {0};
    struct stat potential = {0};
    Problem problem = {0};
    if (comm->rank == 0 && lstat(path, &file) == 0) {
        if (stat(path, &file) != 0 || !S_ISREG(file.st_mode))
            problem_set(&problem, "%s is not a regular file; choose another -o", path);
        if (stat(options->potential, &potential) == 0 && potential.st_dev == file.st_dev &&
            potential.st_ino == file.st_ino)
            problem_set(&problem, "%s is the potential, an input; choose another -o", path);
        if (!options->overwrite)
            problem_set(&problem, FILE_EXISTS, path);
    }
    fail_on_problem(comm, &problem, STATUS_BAD_INPUT);
}

/* Another init may be making the same file, and then only one of the two succeeds. */
static void save_input(const Comm *comm, Frame *frame, const Parameters *options) {
    char parent[PATH_MAX];
    char name[PATH_MAX];
    path_split(options->output, parent, name);
    Directory directory = {0};
    bool failed = comm->rank == 0 && !directory_open(&directory, NULL, parent);
    fail_if_any(comm, failed, STATUS_FAILED, "%s was not written: %s; " DISK_REMEDY,
                options->output, strerror(errno));
    directory_open_on_all_ranks(comm, &directory);
    char *unfinished = unique_name(comm, name);
    Save save = {.frame = frame,
                 .layout = h5md_lay_out,
                 .directory = &directory,
                 .name = name,
                 .unfinished = unfinished,
                 .only_if_absent = !options->overwrite};
    if (!save_now(comm, &save))
        fail_if_any(comm, comm->rank == 0 && save.only_if_absent && file_exists(&directory, name),
                    STATUS_BAD_INPUT, FILE_EXISTS, options->output);
    fail_on_problem(comm, &save.problem, STATUS_FAILED);
    free(unfinished);
    directory_close(&directory);
}

ExitStatus command_init(const Comm *comm, const Arguments *arguments) {
    const char *path = arguments->options.output;
    check_file_to_make(comm, &arguments->options);
    Frame frame = generate(comm, generator_find(comm, arguments->operands[0]), &arguments->options);
    Model model;
    Parameters as_given = frame.parameters;
    model_create(&model, comm, &frame);
    /* What is automatic stays so, for options that a run may add. */
    frame.parameters = as_given;
    save_input(comm, &frame, &arguments->options);
    uint64_t hash = frame_state_hash(comm, &frame);
    if (comm->rank == 0)
        printf("wrote %s: %" PRId64 " particles, hash %016" PRIx64 "\n", path, frame.total, hash);
    frame_release(&frame);
    return STATUS_FINISHED;
}

static void print_frame(const char *path, const Frame *frame, uint64_t hash) {
    printf("file       %s\n", path);
    if (frame->checksummed)
        printf("kind       checkpoint or snapshot, numerics %" PRId64 "\nwhole      %s\n",
               frame->numerics_version, frame->valid ? "yes" : "no");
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
    const char *lead = "\nunits      ";
    for (int unit = 0; unit < UNIT_COUNT; unit++)
        if (*frame->unit_names[unit]) {
            printf("%s%s", lead, frame->unit_names[unit]);
            lead = ", ";
        }
    printf("\nparameters");
    EACH_PARAMETER(row) {
        char text[FORMATTED_SIZE];
        if (parameter_has(&frame->parameters, row))
            printf(" --%s=%s", row->name, parameter_format(&frame->parameters, row, text));
    }
    putchar('\n');
}

ExitStatus command_info(const Comm *comm, const Arguments *arguments) {
    const char *path = arguments->operands[0];
    Frame frame;
    Problem problem = {0};
    input_inspect(comm, path, &arguments->options, &frame, &problem);
    fail_on_problem(comm, &problem, STATUS_BAD_INPUT);
    model_impose_masses(comm, &frame, &arguments->options.mass);
    uint64_t hash = frame_state_hash(comm, &frame);
    if (comm->rank == 0)
        print_frame(path, &frame, hash);
    frame_require_valid(comm, path, &frame);
    frame_release(&frame);
    return STATUS_FINISHED;
}

ExitStatus command_version(const Comm *comm) {
    Versions versions = machine_versions(comm);
    if (comm->rank == 0)
        printf("nbody " NBODY_VERSION "\nnumerics %d, file format %d\n" NBODY_COMPILER
               ", %s, HDF5 %s, CUDA %s, NCCL %s\nlauncher " NBODY_MPIEXEC "\n",
               NUMERICS_VERSION, FORMAT_VERSION, versions.mpi, versions.hdf5,
               *versions.cuda ? versions.cuda : "none", *versions.nccl ? versions.nccl : "none");
    return STATUS_FINISHED;
}
