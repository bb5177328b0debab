/* Rank 0 alone scans the file, so that a large job does not storm the file system for metadata.
 * Then each rank reads its own rows. */
#include "io/input.h"

#include "base/memory.h"
#include "io/hdf5/guard.h"
#include "io/scan.h"
#include "system/particles.h"

#include <ctype.h>
#include <stdio.h>

/* Text from a file may hold anything, and must not break a line or steer a terminal. */
static char *printable(char *text) {
    for (char *at = text; *at; at++)
        if (iscntrl((unsigned char)*at))
            *at = '?';
    return text;
}

static void take_scan(Scan *scan) {
    H5File *file = &scan->file;
    guard_begin(file->comm, scan->path, 0);
    scan_open(scan, scan->path);
    file->subject = "the file";
    if (h5_find(file, file->id, "particles") < 0 && h5_find(file, file->id, "Header") >= 0)
        gadget_scan(scan);
    else
        h5md_scan(scan);
    h5_close(file);
    guard_end();
}

static void share_scan(const Comm *comm, Scan *scan) {
    Frame *frame = scan->frame;
    double *tables = frame->eam.values;
    comm_broadcast(comm, 0, frame, sizeof *frame);
    if (frame->eam.elements > 0) {
        size_t count = eam_value_count(&frame->eam);
        frame->eam.values = comm->rank == 0 ? tables : ALLOCATE(comm, double, (int64_t)count);
        comm_broadcast(comm, 0, frame->eam.values, count * sizeof(double));
    }
    comm_broadcast(comm, 0, &scan->checkpoint_info, sizeof scan->checkpoint_info);
    comm_broadcast(comm, 0, &scan->part_count, sizeof scan->part_count);
    RESERVE(comm, scan->parts, scan->part_count);
    comm_broadcast(comm, 0, scan->parts, (size_t)scan->part_count * sizeof(Part));
}

static void print_notes(Scan *scan) {
    if (scan->frame->time != 0)
        scan_note(scan->taken, "the %s %g",
                  scan_source_of(scan, "omega-matter") ? "scale factor" : "time",
                  scan->frame->time);
    if (scan->foreign || *scan->left)
        printf("took       %s\n", printable(scan->taken));
    if (*scan->left)
        printf("left       %s\n", printable(scan->left));
    if (*scan->frame->wanted && !scan->running)
        printf("needs     %s\n", scan->frame->wanted);
}

static bool read_frame(const Comm *comm, Scan *scan, Problem *problem) {
    Frame *frame = scan->frame;
    if (comm->rank == 0)
        take_scan(scan);
    printable(frame->wanted);
    for (int unit = 0; unit < UNIT_COUNT; unit++)
        printable(frame->unit_names[unit]);
    if (!comm_agree(comm, problem))
        return false;
    share_scan(comm, scan);
    if (!parts_read(comm, scan->path, scan->parts, scan->part_count, frame, problem))
        return false;
    if (frame->checksummed)
        frame->valid = frame_checksum(comm, frame) == scan->checkpoint_info.checksum &&
                       !scan->checkpoint_info.clocks_differ;
    particles_order_by_id(comm, &frame->particles);
    if (frame->checksummed)
        return !frame->valid || frame_validate(comm, frame, problem);
    if (frame->has_masses && scan->options->mass.count == 0)
        frame_divide_momenta(frame);
    if (!frame_validate(comm, frame, problem))
        return false;
    frame_begin(frame);
    if (comm->rank == 0)
        print_notes(scan);
    return true;
}

static bool read_file(const Comm *comm, Scan scan, Problem *problem) {
    Frame *frame = scan.frame;
    *frame = (Frame){0};
    Problem cause = {0};
    scan.file = h5_begin(comm, "read", &cause);
    bool read = read_frame(comm, &scan, &cause);
    memory_release(scan.parts);
    if (read)
        return true;
    frame_release(frame);
    comm_broadcast(comm, 0, &frame->checksummed, sizeof frame->checksummed);
    return problem_set(problem, "%s: %s%s", scan.path, printable(cause.message),
                       frame->checksummed ? ". If you changed this checkpoint on purpose, --edited "
                                            "takes it as a new start"
                                          : "");
}

bool input_read(const Comm *comm, const char *path, const Parameters *options, Frame *frame,
                Problem *problem) {
    return read_file(
        comm, (Scan){.path = path, .options = options, .running = true, .frame = frame}, problem);
}

bool input_inspect(const Comm *comm, const char *path, const Parameters *options, Frame *frame,
                   Problem *problem) {
    return read_file(comm, (Scan){.path = path, .options = options, .frame = frame}, problem);
}
