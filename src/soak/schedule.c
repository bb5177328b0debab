#include "soak/schedule.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#define LINKS "links"

/* A rank's indices have 32 bits, and count its ghosts too. */
enum { LEAST_ATOMS = 256, MOST_ATOMS = 1000000000 };

/* Its lists fill a GPU with a sixtieth of the atoms that the melt would need, so the host has
 * little to make and to hold. Every step reads them all, and nearly every entry adds to a force. */
static const Case LONG_MELT = {"lj-long", FOR_SOAK, "lj", "cutoff=12", .size = {.steps = 12}};

/* Its first size takes that part of the memory, if an atom has 6,700 entries of 4 bytes. */
static const double PROBE_SHARE = 1.0 / 16, LONG_MELT_BYTES = 27000;

/* With fewer particles, the time is that of the host. */
enum { LEAST_TIMED_ON_GPU = 1 << 16 };

/* Of the time so far, at most. */
static const double LINKS_SHARE = 1.0 / 3, LARGEST_SHARE = 0.5;

const char *task_name(const Workload *workload, char name[TASK_NAME_SIZE]) {
    if (!workload->which)
        return LINKS;
    snprintf(name, TASK_NAME_SIZE, "%s-%s-%" PRId64 "x%" PRId64, workload->which->name,
             workload_precision(workload), workload->size.particles, workload->size.steps);
    return name;
}

/* A melt in a whole crystal of up to that many atoms. */
static Workload resized(const Case *melt, double atoms, double steps) {
    int64_t cells = (int64_t)(cbrt(fmin(fmax(atoms, LEAST_ATOMS), MOST_ATOMS) / 4) + 1e-9);
    return (Workload){melt,
                      PRECISION_MIXED,
                      {4 * cells * cells * cells, (int64_t)fmin(fmax(steps, 1), MOST_STEPS)}};
}

static int add(Schedule *schedule, Workload workload, bool is_timed) {
    schedule->tasks[schedule->count] = (Task){workload, .is_timed = is_timed};
    return schedule->count++;
}

/* The cases that a core can run are too small to show a GPU's speed. */
static void add_cases(Schedule *schedule, bool on_gpu) {
    Workload list[MOST_WORKLOADS];
    int count = workloads_list(FOR_SOAK, list);
    for (int k = 0; k < count; k++)
        add(schedule, list[k], !on_gpu);
    schedule->probe = on_gpu ? count : 0;
    for (int k = 0; k < count && on_gpu; k++)
        add(schedule, workload_for_gpu(&list[k]), true);
}

/* `which` is NULL if no workload has that name. */
static Workload find_workload(const char *wanted) {
    Schedule all = {0};
    add_cases(&all, true);
    const char *size = strrchr(wanted, '-');
    char *end = NULL;
    double atoms = size ? strtod(size + 1, &end) : 0;
    double steps = end && *end ? strtod(end + 1, NULL) : 0;
    add(&all, resized(CASES, atoms, steps), true);
    add(&all, resized(&LONG_MELT, atoms, steps), true);
    char name[TASK_NAME_SIZE];
    for (int k = 0; k < all.count; k++)
        if (strcmp(wanted, task_name(&all.tasks[k].workload, name)) == 0)
            return all.tasks[k].workload;
    return (Workload){0};
}

bool schedule_check(const Parameters *options, int ranks, Problem *problem) {
    bool sized = parameters_have(options, "particles");
    if (!parameters_have(options, "walltime"))
        return problem_set(problem, "soak needs to know how long to run: add --walltime 01:00:00");
    if (sized && (options->particles < LEAST_ATOMS || options->particles > MOST_ATOMS))
        return problem_set(problem, "soak takes --particles from %d to %d", LEAST_ATOMS,
                           MOST_ATOMS);
    if (!parameters_have(options, "replay"))
        return true;
    if (sized)
        return problem_set(problem, "the case of --replay has its own size; leave --particles out");
    if (strcmp(options->replay, LINKS) == 0)
        return ranks > 1 || problem_set(problem, "one rank has no links; start several");
    return find_workload(options->replay).which ||
           problem_set(problem,
                       "--replay is '%s', but must be a case as a report of soak names it, such as "
                       "lj-mixed-500x100 or " LINKS,
                       options->replay);
}

/* Of the GPUs of that rank's kind. */
static double least_room(const Member *members, int ranks, int rank) {
    double room = INFINITY;
    for (int other = 0; other < ranks; other++)
        if (members[other].kind == members[rank].kind)
            room = fmin(room, members[other].gpu_room);
    return room;
}

Schedule schedule_create(const Parameters *options, const Member *members, int ranks, int rank) {
    bool on_gpu = *members->uuid;
    Schedule schedule = {.probe = NO_TASK, .largest = NO_TASK, .links = NO_TASK, .last = NO_TASK};
    bool only_links = strcmp(options->replay, LINKS) == 0;
    if (!*options->replay) {
        add_cases(&schedule, on_gpu);
        if (on_gpu && !parameters_have(options, "particles")) {
            double atoms = PROBE_SHARE * least_room(members, ranks, rank) / LONG_MELT_BYTES;
            schedule.probe =
                add(&schedule, resized(&LONG_MELT, atoms, (double)LONG_MELT.size.steps), false);
        }
        schedule.largest = add(&schedule, resized(CASES, 0, 0), true);
    } else if (only_links) {
        add(&schedule, (Workload){CASES, PRECISION_MIXED, CASES->size}, false);
    } else {
        Workload workload = find_workload(options->replay);
        add(&schedule, workload, !on_gpu || workload.size.particles >= LEAST_TIMED_ON_GPU);
    }
    if (ranks > 1 && (only_links || !*options->replay))
        schedule.links = add(&schedule, (Workload){0}, false);
    schedule.links_share = only_links ? 1 : LINKS_SHARE;
    return schedule;
}

void schedule_size_largest(Schedule *schedule, const Parameters *options, const Member *members,
                           const Attempt *probes, int ranks, int rank) {
    /* Seconds for one atom. The slowest and the smallest device of the kind decide. */
    double to_step = 0;
    double to_make = 0;
    double most_atoms = INFINITY;
    for (int other = 0; other < ranks; other++) {
        const Attempt *probe = &probes[other];
        double atoms = (double)probe->size.particles;
        if (members[other].kind != members[rank].kind)
            continue;
        to_step = fmax(to_step, probe->stepping / atoms / (double)probe->size.steps);
        to_make = fmax(to_make, (probe->seconds - probe->stepping) / atoms);
        most_atoms = fmin(most_atoms, members[other].most_particles);
        if (probe->gpu_bytes > 0)
            most_atoms = fmin(most_atoms, members[other].gpu_room / probe->gpu_bytes * atoms);
    }
    const Case *melt =
        schedule->tasks[schedule->probe].workload.which == &LONG_MELT ? &LONG_MELT : CASES;
    double least_steps = (double)melt->size.steps;
    /* A lone GPU must get through it twice. A core shows its faults as well in many short runs. */
    double seconds = *members->uuid ? options->walltime / 4 : fmin(options->walltime / 50, 2);
    double atoms = parameters_have(options, "particles")
                       ? (double)options->particles
                       : fmin(most_atoms, seconds / (to_make + least_steps * to_step));
    double steps = (seconds / fmax(atoms, LEAST_ATOMS) - to_make) / to_step;
    Task *task = &schedule->tasks[schedule->largest];
    task->workload = resized(melt, atoms, fmax(round(steps), least_steps));
    /* Half, since a larger system runs more efficiently than the probe. */
    task->expected = atoms * (to_make + least_steps * to_step) / 2;
}

/* Until all tasks are checked, those that are wait. Then two kinds keep to their share. */
static bool is_due(const Schedule *schedule, int index, double seconds_left) {
    double total = 0;
    bool all_checked = true;
    for (int k = 0; k < schedule->count; k++) {
        total += schedule->tasks[k].seconds;
        all_checked &= schedule->tasks[k].checked;
    }
    const Task *task = &schedule->tasks[index];
    if (task->expected >= seconds_left)
        return false;
    if (!task->checked)
        return true;
    if (index == schedule->links)
        return all_checked && task->seconds <= schedule->links_share * total;
    return all_checked && (index != schedule->largest || task->seconds <= LARGEST_SHARE * total);
}

int schedule_next(Schedule *schedule, double seconds_left) {
    /* The links carry the particles of the last workload. */
    if (schedule->links != NO_TASK && schedule->last != NO_TASK &&
        is_due(schedule, schedule->links, seconds_left))
        return schedule->links;
    for (int tried = 0; tried < schedule->count; tried++) {
        schedule->last = (schedule->last + 1) % schedule->count;
        if (schedule->last != schedule->links && is_due(schedule, schedule->last, seconds_left))
            return schedule->last;
    }
    return NO_TASK;
}
