/* H5MD lets each time series have its own steps, so their last frames need not belong together. */
#include "io/h5md/scan.h"

enum { MOST_SEARCHED = 1 << 20, STEPS_AT_ONCE = 256 };

/* What a `step` or `time` of one number stands for. */
typedef struct Spacing {
    double offset, interval;
} Spacing;

static Spacing read_spacing(H5File *file, hid_t dataset) {
    Spacing spacing = {0};
    H5_CALL(file,
            H5Dread(dataset, H5T_NATIVE_DOUBLE, H5S_ALL, H5S_ALL, H5P_DEFAULT, &spacing.interval));
    h5_read_numbers(file, dataset, "offset", 1, &spacing.offset);
    return spacing;
}

static double evenly_spaced(Spacing spacing, int64_t frame) {
    return spacing.offset + spacing.interval * (double)frame;
}

/* A walk through a series' steps, backwards from its last frame. */
typedef struct Steps {
    H5File *file;
    Slab slab;
    Spacing spacing;
    int64_t frames; /* 0 if the series does not tell its steps */
    int64_t frame;  /* negative once the walk has ended */
    double step;
    double block[STEPS_AT_ONCE];
} Steps;

static void steps_go_back(Steps *steps) {
    int64_t frame = --steps->frame;
    if (frame < 0 || steps->frames - frame > MOST_SEARCHED || !h5_ok(steps->file)) {
        steps->frame = -1;
    } else if (steps->slab.rank == 0) {
        steps->step = evenly_spaced(steps->spacing, frame);
    } else {
        int64_t row = frame % STEPS_AT_ONCE;
        if (row == STEPS_AT_ONCE - 1 || frame == steps->frames - 1)
            slab_read(steps->file, &steps->slab, H5T_NATIVE_DOUBLE, frame - row, row + 1,
                      steps->block);
        steps->step = steps->block[row];
    }
}

/* `name` may be NULL, for a series that is absent. */
static Steps steps_at_last_frame(Scan *scan, hid_t group, const char *name) {
    H5File *file = &scan->file;
    Steps steps = {.file = file, .frame = -1};
    Slab values = name ? scan_element(scan, group, name) : (Slab){0};
    if (!values.framed || !h5_ok(file))
        return steps;
    Slab slab = steps.slab = scan_element(scan, h5_find(file, group, name), "step");
    if (slab.dataset < 0 || slab.rank > 1 || slab.framed)
        return steps;
    /* A writer that was killed may have extended only one of the two. */
    hsize_t known =
        slab.rank == 1 && slab.shape[0] < values.shape[0] ? slab.shape[0] : values.shape[0];
    steps.frame = steps.frames = (int64_t)(known & INT64_MAX);
    if (slab.rank == 0)
        steps.spacing = read_spacing(file, slab.dataset);
    steps_go_back(&steps);
    return steps;
}

void series_choose_step(Scan *scan, Group *group, const char *position, const char *motion) {
    Steps places = steps_at_last_frame(scan, group->id, position);
    Steps motions = steps_at_last_frame(scan, group->id, motion);
    while (places.frame >= 0 && motions.frame >= 0 && places.step != motions.step)
        steps_go_back(places.step > motions.step ? &places : &motions);
    if (places.frames > 0 && motions.frames > 0 && (places.frame < 0 || motions.frame < 0))
        problem_set(scan->file.problem,
                    "%s and %s have no step in common; write both at one step, or remove %s",
                    position, motion, motion);
    group->has_step = places.frame >= 0;
    if (group->has_step) {
        group->step = places.step;
        scan_note(scan->taken, "the frame of step %.0f", group->step);
        if (places.frame < places.frames - 1)
            scan_note(scan->left, "later positions, which have no %s", motion);
    }
}

Slab series_element(Scan *scan, const Group *group, const char *name) {
    Slab slab = scan_element(scan, group->id, name);
    if (slab.framed && slab.rank > 0 && slab.shape[0] == 0)
        return (Slab){.dataset = H5I_INVALID_HID};
    if (!slab.framed || !group->has_step)
        return slab;
    Steps steps = steps_at_last_frame(scan, group->id, name);
    while (steps.frame >= 0 && steps.step != group->step)
        steps_go_back(&steps);
    /* What was written once holds throughout, and so do masses and species that are sampled rarely.
     */
    bool lasting = slab.shape[0] == 1 || strcmp(name, "mass") == 0 || strcmp(name, "species") == 0;
    if (steps.frame >= 0)
        slab.frame = (hsize_t)steps.frame;
    else if (steps.frames > 0 && !lasting)
        problem_set(scan->file.problem,
                    "%s has no frame at step %.0f, as the positions do; write it at that step",
                    name, group->step);
    scan->file.subject = name;
    return slab;
}

double series_time(Scan *scan, hid_t series, hsize_t frame) {
    Slab slab = scan_element(scan, series, "time");
    double time = 0;
    if (slab.dataset >= 0 && slab.rank == 0)
        return evenly_spaced(read_spacing(&scan->file, slab.dataset), (int64_t)frame);
    if (slab.rank == 1 && !slab.framed && frame < slab.shape[0])
        slab_read(&scan->file, &slab, H5T_NATIVE_DOUBLE, (int64_t)frame, 1, &time);
    return time;
}

static void read_last(Scan *scan, hid_t series, const char *name, hid_t type, void *value) {
    Slab slab = scan_element(scan, series, name);
    if (slab.dataset < 0 || slab.rank != 1 || slab.framed || slab.shape[0] == 0)
        problem_set(scan->file.problem, "a time series of this checkpoint lacks its %s", name);
    slab_read(&scan->file, &slab, type, (int64_t)(slab.shape[0] - 1), 1, value);
}

/* The checksum covers the step and time of the positions; the other series must repeat them. */
static void read_clock(Scan *scan, const Group *group, const char *name) {
    Frame *frame = scan->frame;
    hid_t series = h5_find(&scan->file, group->id, name);
    int64_t step = 0;
    double time = 0;
    read_last(scan, series, "step", H5T_NATIVE_INT64, &step);
    read_last(scan, series, "time", H5T_NATIVE_DOUBLE, &time);
    if (strcmp(name, FIELDS[FIELD_position].name) == 0) {
        frame->step = step;
        frame->time = time;
    }
    scan->checkpoint_info.clocks_differ |= step != frame->step || time != frame->time;
}

void series_read_clocks(Scan *scan, const Group *group) {
    for (const Field *field = FIELDS; field->name; field++)
        if (field_is_series(field) && frame_has_field(scan->frame, field))
            read_clock(scan, group, field->name);
    if (scan->frame->periodic)
        read_clock(scan, group, "box/edges");
}
