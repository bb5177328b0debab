#include "io/h5md/scan.h"

#include "base/memory.h"
#include "io/h5md/h5md.h"
#include "io/h5md/settings.h"
#include "io/hdf5/guard.h"

#include <stdio.h>
#include <strings.h>

enum { MOST_GROUPS = 256, MOST_SPELLINGS = 4 };

/* What writers call a field, besides H5MD's own name. */
static const char *const SPELLINGS[FIELD_COUNT][MOST_SPELLINGS] = {
    [FIELD_position] = {"positions"},
    [FIELD_velocity] = {"velocities", "momentum", "momenta"},
    [FIELD_mass] = {"masses"},
    [FIELD_species] = {"type", "types"},
    [FIELD_charge] = {"charges", "initial_charges"}};

/* NULL if the group lacks the field. */
static const char *find_spelling(Scan *scan, hid_t group, FieldIndex index) {
    const char *name = FIELDS[index].name;
    for (int k = 0; name; name = SPELLINGS[index][k++])
        if (series_element(scan, &(Group){.id = group}, name).dataset >= 0)
            return name;
    return NULL;
}

static bool says(const char *words, const char *word) {
    char three[MESSAGE_SIZE] = "";
    message_append(three, "%s,%s,%s", word, word, word);
    return strcasecmp(words, word) == 0 || strcasecmp(words, three) == 0;
}

static bool is_periodic(Scan *scan, hid_t box) {
    H5File *file = &scan->file;
    if (scan_source_of(scan, "boundary") && !scan->frame->checksummed)
        return scan->options->boundary == BOUNDARY_PERIODIC;
    if (!h5_has_attribute(file, box, "boundary")) {
        scan_want(scan, "--boundary periodic|none", "the file has no box with a boundary");
        return h5_find(file, box, "edges") >= 0;
    }
    char words[NAME_SIZE];
    h5_read_text(file, box, "boundary", words, sizeof words);
    if (says(words, "periodic") || says(words, "1"))
        return true;
    if (!says(words, "none") && !says(words, "nonperiodic") && !says(words, "0")) {
        char reason[MESSAGE_SIZE] = "";
        message_append(reason,
                       "the box's boundary is '%s', but must be one word, or the same three "
                       "for all directions",
                       words);
        scan_want(scan, "--boundary periodic|none", reason);
    }
    return false;
}

static void read_edges(Scan *scan, const Group *group, hid_t holder, Box *box) {
    H5File *file = &scan->file;
    double values[9] = {0};
    Slab edges = series_element(scan, group, "box/edges");
    int count = slab_has_shape(&edges, 3, 3) ? 9 : 3;
    if (edges.dataset < 0)
        count = h5_read_numbers(file, holder, "edges", 9, values);
    else if (slab_has_shape(&edges, 3, count / 3))
        slab_read(file, &edges, H5T_NATIVE_DOUBLE, 0, 3, values);
    else
        slab_refuse_shape(file, &edges, "3] or [3,3");
    if (count != 3 && count != 9)
        problem_set(file->problem, "the periodic box has no 'edges' of 3 or 3 by 3 numbers; add "
                                   "them, or use --boundary none for gravity");
    if (count == 9)
        memcpy(box->edges, values, sizeof values);
    for (int k = 0; k < 3 && count == 3; k++)
        box->edges[k][k] = values[k] > 0 ? values[k] : 0;
}

/* H5MD marks the rows of absent particles with the fill value of `id`. */
static int64_t vacant_id(H5File *file, hid_t group) {
    file->subject = FIELDS[FIELD_id].name;
    hid_t element = h5_find(file, group, file->subject);
    hid_t values = h5_find(file, element, "value");
    hid_t ids = values >= 0 ? values : element;
    if (ids < 0 || H5Iget_type(ids) != H5I_DATASET)
        return 0;
    int64_t fill = 0;
    H5D_fill_value_t status = H5D_FILL_VALUE_UNDEFINED;
    hid_t creation = H5_KEEP(file, H5Dget_create_plist(ids));
    H5_CALL(file, H5Pfill_value_defined(creation, &status));
    if (status == H5D_FILL_VALUE_USER_DEFINED)
        H5_CALL(file, H5Pget_fill_value(creation, H5T_NATIVE_INT64, &fill));
    return fill;
}

static void take_columns(Scan *scan, const Group *group, Part *part) {
    part->vacant_id = vacant_id(&scan->file, group->id);
    for (int index = 0; index < FIELD_COUNT; index++) {
        bool needed = !scan_is_replaced(scan, index) || (index == FIELD_id && part->vacant_id < 0);
        needed &= FIELDS[index].flags & OPTIONAL || frame_has_field(scan->frame, &FIELDS[index]);
        const char *name = needed ? find_spelling(scan, group->id, index) : NULL;
        if (!name)
            continue;
        Slab slab = series_element(scan, group, name);
        scan_take(scan, part, index, name, &slab);
    }
    scan_leave_rest(scan, part, group->id);
}

static void require_agreement(Scan *scan, bool agree, const char *what) {
    if (!agree)
        problem_set(scan->file.problem,
                    "/%s and /%s differ in %s; choose the groups to take with --group",
                    scan->parts[0].group, scan->parts[scan->part_count - 1].group, what);
}

/* `first` is the first group taken, or becomes this one. */
static void take_group(Scan *scan, const char *path, Group *first, Box *box) {
    H5File *file = &scan->file;
    Frame *frame = scan->frame;
    Group group = {.id = h5_find(file, file->id, path)};
    const char *position = find_spelling(scan, group.id, FIELD_position);
    const char *motion = find_spelling(scan, group.id, FIELD_velocity);
    if (!position) {
        problem_set(file->problem, "there is no /%s/position with a frame; add it", path);
        return;
    }
    Slab slab = scan_element(scan, group.id, position);
    Part *part = scan_add_part(scan, path, &slab);
    scan_note(scan->taken, "%lld rows of /%s", (long long)part->rows, path);
    if (!frame->checksummed)
        series_choose_step(scan, &group, position, motion);

    file->subject = "box";
    hid_t holder = h5_find(file, group.id, "box");
    bool periodic = is_periodic(scan, holder);
    bool momenta = motion && strncmp(motion, "moment", 6) == 0;
    if (scan->part_count == 1) {
        *first = group;
        frame->periodic = periodic;
        frame->has_momenta = momenta;
        frame->continued |= group.step != 0;
    }
    require_agreement(scan, periodic == frame->periodic, "their boundary");
    require_agreement(scan, momenta == frame->has_momenta, "having momenta");
    require_agreement(scan, !group.has_step || !first->has_step || group.step == first->step,
                      "their last step");
    if (periodic)
        read_edges(scan, &group, holder, box);
    take_columns(scan, &group, part);
    if (frame->checksummed)
        series_read_clocks(scan, &group);
}

static bool is_listed(const char *list, const char *name) {
    for (size_t length = 0; *list; list += length + (list[length] == ',')) {
        length = strcspn(list, ",");
        if (length == strlen(name) && strncmp(list, name, length) == 0)
            return true;
    }
    return false;
}

/* Beside a group of these names, the others are selections from it. */
static const char *choose_groups(Scan *scan, hid_t particles) {
    if (*scan->options->group && !scan->frame->checksummed)
        return scan->options->group;
    if (scan->frame->checksummed || h5_find(&scan->file, particles, "all") >= 0)
        return "all";
    return h5_find(&scan->file, particles, "system") >= 0 ? "system" : NULL;
}

/* A walk through the members of /particles. */
typedef struct GroupWalk {
    Scan *scan;
    const char *chosen; /* NULL for all that have positions */
    Group first;
    Box *boxes;
    char offered[MESSAGE_SIZE];
} GroupWalk;

static herr_t visit_group(hid_t particles, const char *name, const H5L_info_t *link,
                          void *context) {
    (void)link;
    GroupWalk *walk = context;
    Scan *scan = walk->scan;
    H5File *file = &scan->file;
    guard_renew();
    message_append(walk->offered, " %s", name);
    char path[NAME_SIZE];
    bool fits = snprintf(path, sizeof path, "particles/%s", name) < NAME_SIZE;
    if (walk->chosen ? !is_listed(walk->chosen, name)
                     : !find_spelling(scan, h5_find(file, particles, name), FIELD_position))
        scan_note(scan->left, "/%s", path);
    else if (fits && scan->part_count < MOST_GROUPS)
        take_group(scan, path, &walk->first, &walk->boxes[scan->part_count]);
    else
        problem_set(file->problem,
                    "/particles has over %d groups, or too long a name; choose with --group",
                    MOST_GROUPS);
    return !h5_ok(file);
}

static void take_groups(Scan *scan, Box *boxes) {
    H5File *file = &scan->file;
    file->subject = "/particles";
    hid_t particles = h5_find(file, file->id, "particles");
    const char *chosen = choose_groups(scan, particles);
    GroupWalk walk = {.scan = scan, .chosen = chosen, .boxes = boxes};
    if (particles >= 0 && H5Iget_type(particles) == H5I_GROUP)
        H5_CALL(file, H5Literate(particles, H5_INDEX_NAME, H5_ITER_INC, NULL, visit_group, &walk));
    int asked = 1;
    for (const char *at = chosen; at && (at = strchr(at, ',')); at++)
        asked++;
    if (scan->part_count < asked && *scan->options->group)
        problem_set(file->problem, "--group is '%s', but /particles has only:%s", chosen,
                    walk.offered);
    else if (scan->part_count == 0)
        problem_set(file->problem, "there is no /" PARTICLES_GROUP "/position, no other H5MD group "
                                   "with positions, and no GADGET /Header; add one");
}

/* Where only some groups have a field, a default for the others would be a guess. */
static void settle_defaults(Scan *scan) {
    int masses = 0;
    int species = 0;
    int motions = 0;
    for (int k = 0; k < scan->part_count; k++) {
        Part *part = &scan->parts[k];
        masses += part->fields[FIELD_mass].name[0] != '\0';
        species += part->fields[FIELD_species].name[0] != '\0';
        motions += part->fields[FIELD_velocity].name[0] != '\0';
        part->species = k;
        if (part->vacant_id < 0)
            scan_note(scan->left, "any rows whose id is the fill value");
    }
    scan->frame->has_masses = masses == scan->part_count;
    if (masses > 0 && masses < scan->part_count && !scan_source_of(scan, "mass"))
        scan_want(scan, "--mass MASS[,...]", "only some groups have masses");
    if (species > 0 && species < scan->part_count)
        problem_set(scan->file.problem,
                    "only some groups have species; add them, or choose groups with --group");
    if (species == 0 && scan->part_count > 1)
        scan_note(scan->taken, "the groups as species 0 to %d", scan->part_count - 1);
    if (masses == 0 && !scan_source_of(scan, "mass"))
        scan_note(scan->taken, "no masses, so 1 unless --mass or a potential gives them");
    if (motions < scan->part_count)
        scan_note(scan->taken, "0 for absent velocities");
}

static void settle_box(Scan *scan, const Box *boxes) {
    Box *box = &scan->frame->box;
    *box = boxes[0];
    if (!box_complete(box))
        problem_set(scan->file.problem,
                    "the box's edges must be finite, positive and span a volume");
    for (int k = 1; k < scan->part_count; k++)
        for (int edge = 0; edge < 3; edge++)
            if (!(distance_between(box->edges[edge], boxes[k].edges[edge]) <=
                  1e-6 * box->heights[edge]))
                problem_set(
                    scan->file.problem,
                    "/%s and /%s differ in their box; choose the groups to take with --group",
                    scan->parts[0].group, scan->parts[k].group);
    scan_note(scan->taken, "a periodic box");
}

/* Charged atoms that lose their bonds fall onto each other. */
static void settle_bonds(Scan *scan) {
    H5File *file = &scan->file;
    char name[NAME_SIZE];
    if (!h5_member(file, h5_find(file, file->id, "connectivity"), 0, name))
        return;
    scan_note(scan->left, "/connectivity, since nbody's only bonds are those of 'molecule'");
    for (const Part *part = scan->parts; part < scan->parts + scan->part_count; part++)
        if (*part->fields[FIELD_charge].name && !*part->fields[FIELD_molecule].name &&
            !scan_source_of(scan, "coulomb"))
            scan_want(scan, "--coulomb pme|none",
                      "the file has charges and bonds; for rigid water, add a dataset 'molecule'");
}

bool h5md_creator_is(Scan *scan, const char *name) {
    H5File *file = &scan->file;
    char creator[NAME_SIZE] = "";
    file->subject = "/h5md/creator";
    hid_t group = h5_find(file, file->id, "h5md/creator");
    if (h5_has_attribute(file, group, "name"))
        h5_read_text(file, group, "name", creator, sizeof creator);
    return strcmp(creator, name) == 0;
}

void h5md_scan(Scan *scan) {
    H5File *file = &scan->file;
    Frame *frame = scan->frame;
    if (!scan->options->edited)
        scan->checkpoint_info.checksum = settings_read_checkpoint_info(file, frame);
    settings_read(file, frame);
    scan->foreign = h5_find(file, file->id, "parameters/nbody") < 0;
    bool has_checkpoint_info = h5_find(file, file->id, CHECKPOINT_INFO_GROUP) >= 0;
    frame->generated = !has_checkpoint_info && h5md_creator_is(scan, "nbody");
    frame->continued = has_checkpoint_info && !frame->checksummed;
    scan_note(scan->taken, "H5MD");
    Box boxes[MOST_GROUPS] = {0};
    take_groups(scan, boxes);
    if (!h5_ok(file))
        return;
    settle_defaults(scan);
    if (!frame->checksummed) {
        scan_settle_ids(scan);
        h5md_settle_units(scan, boxes);
    }
    if (frame->periodic)
        settle_box(scan, boxes);
    settle_bonds(scan);
}
