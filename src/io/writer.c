#include "io/writer.h"

#include "base/channels.h"
#include "base/clock.h"
#include "base/failure.h"
#include "base/memory.h"
#include "io/gadget/gadget.h"
#include "io/h5md/h5md.h"
#include "io/save.h"
#include "io/trajectory.h"
#include "system/particles.h"

#include <omp.h>
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

enum { THREADS_OF_A_CORE = 2 };

struct Writer {
    const Comm *comm;
    const Directory *directory;
    /* With a communicator of its own, it can finish whatever the step loop was in the middle of. */
    Comm own_comm;
    struct CommChannels channels;
    pthread_t thread;
    bool has_thread;
    atomic_bool busy;

    /* The thread's, from its start until it is joined. */
    Frame frame;
    int formats; /* still to be saved; `save` has the first of them */
    char name[NAME_SIZE];
    Save save;
    int64_t indexed_step;
    double seconds;
};

void writer_rewrite_index(const Writer *writer, const Frame *frame) {
    Problem problem = {0};
    if (writer->comm->rank == 0)
        index_rewrite(writer->directory, frame, &problem);
    fail_on_problem(writer->comm, &problem, STATUS_FAILED);
}

Writer *writer_create(const Comm *comm, const Directory *directory, const Frame *frame) {
    Writer *writer = ALLOCATE(comm, Writer, 1);
    writer->comm = comm;
    writer->directory = directory;
    writer->channels = *comm->channels;
    MPI_AWAIT(comm, MPI_Comm_dup(comm->channels->all, &writer->channels.all));
    writer->own_comm = *comm;
    writer->own_comm.channels = &writer->channels;
    writer->own_comm.wind_up = NULL;
    writer_rewrite_index(writer, frame);
    snprintf(writer->name, sizeof writer->name, SNAPSHOT_NAME, frame->step);
    writer->indexed_step =
        comm->rank == 0 && file_exists(directory, writer->name) ? frame->step : -1;
    return writer;
}

void writer_destroy(Writer *writer) {
    MPI_CHECK(writer->comm, MPI_Comm_free(&writer->channels.all));
    particles_release(&writer->frame.particles);
    free(writer);
}

static void take_up_format(Writer *writer) {
    bool h5md = writer->formats & AS_H5MD;
    snprintf(writer->name, sizeof writer->name, h5md ? SNAPSHOT_NAME : GADGET_NAME,
             writer->frame.step);
    writer->save = (Save){.frame = &writer->frame,
                          .layout = h5md ? h5md_lay_out : gadget_lay_out,
                          .directory = writer->directory,
                          .name = writer->name};
}

static void take_up_frame(Writer *writer, Frame *frame, int formats) {
    writer->frame = *frame;
    frame->particles = (Particles){0};
    writer->formats = formats;
    take_up_format(writer);
}

/* False once the frame is saved in all formats, or has failed. */
static bool begin_stage(Writer *writer) {
    while (writer->formats && !save_begin_stage(&writer->own_comm, &writer->save)) {
        writer->formats &= writer->save.problem.found ? 0 : writer->formats - 1;
        if (writer->formats)
            take_up_format(writer);
    }
    return writer->formats;
}

static void do_stage(Writer *writer) {
    Comm without_mpi = writer->own_comm;
    without_mpi.channels = NULL;
    Save *save = &writer->save;
    save_do_stage(&without_mpi, save);
    if (save->stage == SAVE_RENAME && (writer->formats & AS_H5MD) && without_mpi.rank == 0 &&
        !save->problem.found && writer->frame.step > writer->indexed_step)
        index_append(writer->directory, &writer->frame, &save->problem);
}

/* mpirun often binds a rank to one core, which the step loop needs. The launcher's own cores are
 * the job's. If the system says no, the thread stays where it is. */
static void leave_the_core(void) {
    cpu_set_t cores;
    if (sched_getaffinity(0, sizeof cores, &cores) == 0 && CPU_COUNT(&cores) <= THREADS_OF_A_CORE &&
        sched_getaffinity(getppid(), sizeof cores, &cores) == 0)
        sched_setaffinity(0, sizeof cores, &cores);
}

static void *do_stage_behind(void *context) {
    Writer *writer = context;
    double since = clock_seconds();
    leave_the_core();
    omp_set_num_threads(1); /* the other cores are the step loop's */
    do_stage(writer);
    writer->seconds += clock_seconds() - since;
    writer->busy = false;
    return NULL;
}

static void join(Writer *writer) {
    int error = writer->has_thread ? pthread_join(writer->thread, NULL) : 0;
    if (error != 0)
        fail(&writer->own_comm, STATUS_FAILED, "the snapshot's thread was lost: %s",
             strerror(error));
    writer->has_thread = false;
}

/* All ranks have the same problem, if any. */
static void fail_if_unsaved(Writer *writer) {
    if (writer->save.problem.found)
        fail_on_problem(writer->comm, &writer->save.problem, STATUS_FAILED);
}

bool writer_can_advance(const Writer *writer) {
    return writer->formats && !comm_reduce_integer(&writer->own_comm, REDUCE_MAX, writer->busy);
}

void writer_advance(Writer *writer) {
    join(writer);
    if (!begin_stage(writer)) {
        fail_if_unsaved(writer);
        return;
    }
    writer->busy = true;
    int error = pthread_create(&writer->thread, NULL, do_stage_behind, writer);
    if (error != 0)
        fail(&writer->own_comm, STATUS_FAILED,
             "cannot start the thread that writes snapshots: %s; raise ulimit -u", strerror(error));
    writer->has_thread = true;
}

void writer_wind_up(Writer *writer) {
    join(writer);
    while (begin_stage(writer))
        do_stage(writer);
}

double writer_await(Writer *writer) {
    writer_wind_up(writer);
    fail_if_unsaved(writer);
    double seconds = writer->seconds;
    writer->seconds = 0;
    return seconds;
}

void writer_save_behind(Writer *writer, Frame *frame, int formats) {
    take_up_frame(writer, frame, formats);
    writer_advance(writer);
}

void writer_save_now(Writer *writer, Frame *frame, int formats) {
    take_up_frame(writer, frame, formats);
    writer_await(writer);
    frame->particles = writer_take_spare(writer);
}

Particles writer_take_spare(Writer *writer) {
    Particles spare = writer->frame.particles;
    writer->frame.particles = (Particles){0};
    return spare;
}
