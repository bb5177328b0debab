#include "io/h5md_survey.h"

#include "base/memory.h"
#include "io/guard.h"
#include "io/h5md.h"
#include "io/settings.h"

#include <stdio.h>
#include <strings.h>

enum { MOST_GROUPS = 256, MOST_SPELLINGS = 4 };

/* What writers call a column, besides H5MD's own name. */
static const char *const SPELLINGS[COLUMN_COUNT][MOST_SPELLINGS] = {
    [COLUMN_POSITION] = {"positions"},
    [COLUMN_VELOCITY] = {"velocities", "momentum", "momenta"},
    [COLUMN_MASS] = {"masses"},
    [COLUMN_SPECIES] = {"type", "types"}};

/* NULL if the group lacks the column. */
static const char *find_spelling(Survey *survey, hid_t group, ColumnIndex index) {
    const char *name = COLUMNS[index].name;
    for (int k = 0; name; name = SPELLINGS[index][k++])
        if (series_element(survey, &(Group){.id = group}, name).dataset >= 0)
            return name;
    return NULL;
}

static bool says(const char *words, const char *word) {
    char three[MESSAGE_SIZE] = "";
    message_append(three, "%s,%s,%s", word, word, word);
    return strcasecmp(words, word) == 0 || strcasecmp(words, three) == 0;
}

static bool is_periodic(Survey *survey, hid_t box) {
    H5File *file = &survey->file;
    if (survey_source_of(survey, "boundary") && !survey->frame->sealed)
        return survey->options->boundary == BOUNDARY_PERIODIC;
    if (!h5_has_attribute(file, box, "boundary")) {
        survey_want(survey, "--boundary periodic|none", "the file has no box with a boundary");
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
        survey_want(survey, "--boundary periodic|none", reason);
    }
    return false;
}

static void read_edges(Survey *survey, const Group *group, hid_t holder, Box *box) {
    H5File *file = &survey->file;
    double values[9] = {0};
    Slab edges = series_element(survey, group, "box/edges");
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
    file->subject = COLUMNS[COLUMN_ID].name;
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

static void take_columns(Survey *survey, const Group *group, Part *part) {
    part->vacant_id = vacant_id(&survey->file, group->id);
    for (int index = 0; index < COLUMN_COUNT; index++) {
        bool needed =
            !survey_is_replaced(survey, index) || (index == COLUMN_ID && part->vacant_id < 0);
        const char *name = needed && frame_has_column(survey->frame, &COLUMNS[index])
                               ? find_spelling(survey, group->id, index)
                               : NULL;
        if (!name)
            continue;
        Slab slab = series_element(survey, group, name);
        survey_take(survey, part, index, name, &slab);
    }
    survey_leave_rest(survey, part, group->id);
}

static void require_agreement(Survey *survey, bool agree, const char *what) {
    if (!agree)
        problem_set(survey->file.problem,
                    "/%s and /%s differ in %s; choose the groups to take with --group",
                    survey->parts[0].group, survey->parts[survey->part_count - 1].group, what);
}

/* `first` is the first group taken, or becomes this one. */
static void take_group(Survey *survey, const char *path, Group *first, Box *box) {
    H5File *file = &survey->file;
    Frame *frame = survey->frame;
    Group group = {.id = h5_find(file, file->id, path)};
    const char *position = find_spelling(survey, group.id, COLUMN_POSITION);
    const char *motion = find_spelling(survey, group.id, COLUMN_VELOCITY);
    if (!position) {
        problem_set(file->problem, "there is no /%s/position with a frame; add it", path);
        return;
    }
    Slab slab = survey_element(survey, group.id, position);
    Part *part = survey_add_part(survey, path, &slab);
    survey_note(survey->taken, "%lld rows of /%s", (long long)part->rows, path);
    if (!frame->sealed)
        series_choose_step(survey, &group, position, motion);

    file->subject = "box";
    hid_t holder = h5_find(file, group.id, "box");
    bool periodic = is_periodic(survey, holder);
    bool momenta = motion && strncmp(motion, "moment", 6) == 0;
    if (survey->part_count == 1) {
        *first = group;
        frame->periodic = periodic;
        frame->has_momenta = momenta;
        frame->continued |= group.step != 0;
    }
    require_agreement(survey, periodic == frame->periodic, "their boundary");
    require_agreement(survey, momenta == frame->has_momenta, "having momenta");
    require_agreement(survey, !group.has_step || !first->has_step || group.step == first->step,
                      "their last step");
    if (periodic)
        read_edges(survey, &group, holder, box);
    take_columns(survey, &group, part);
    if (frame->sealed)
        series_read_clocks(survey, &group);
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
static const char *choose_groups(Survey *survey, hid_t particles) {
    if (*survey->options->group && !survey->frame->sealed)
        return survey->options->group;
    if (survey->frame->sealed || h5_find(&survey->file, particles, "all") >= 0)
        return "all";
    return h5_find(&survey->file, particles, "system") >= 0 ? "system" : NULL;
}

/* A walk through the members of /particles. */
typedef struct GroupWalk {
    Survey *survey;
    const char *chosen; /* NULL for all that have positions */
    Group first;
    Box *boxes;
    char offered[MESSAGE_SIZE];
} GroupWalk;

static herr_t visit_group(hid_t particles, const char *name, const H5L_info_t *link,
                          void *context) {
    (void)link;
    GroupWalk *walk = context;
    Survey *survey = walk->survey;
    H5File *file = &survey->file;
    guard_renew();
    message_append(walk->offered, " %s", name);
    char path[NAME_SIZE];
    bool fits = snprintf(path, sizeof path, "particles/%s", name) < NAME_SIZE;
    if (walk->chosen ? !is_listed(walk->chosen, name)
                     : !find_spelling(survey, h5_find(file, particles, name), COLUMN_POSITION))
        survey_note(survey->left, "/%s", path);
    else if (fits && survey->part_count < MOST_GROUPS)
        take_group(survey, path, &walk->first, &walk->boxes[survey->part_count]);
    else
        problem_set(file->problem,
                    "/particles has over %d groups, or too long a name; choose with --group",
                    MOST_GROUPS);
    return !h5_ok(file);
}

static void take_groups(Survey *survey, Box *boxes) {
    H5File *file = &survey->file;
    file->subject = "/particles";
    hid_t particles = h5_find(file, file->id, "particles");
    const char *chosen = choose_groups(survey, particles);
    GroupWalk walk = {.survey = survey, .chosen = chosen, .boxes = boxes};
    if (particles >= 0 && H5Iget_type(particles) == H5I_GROUP)
        H5_CALL(file, H5Literate(particles, H5_INDEX_NAME, H5_ITER_INC, NULL, visit_group, &walk));
    int asked = 1;
    for (const char *at = chosen; at && (at = strchr(at, ',')); at++)
        asked++;
    if (survey->part_count < asked && *survey->options->group)
        problem_set(file->problem, "--group is '%s', but /particles has only:%s", chosen,
                    walk.offered);
    else if (survey->part_count == 0)
        problem_set(file->problem, "there is no /" PARTICLES_GROUP "/position, no other H5MD group "
                                   "with positions, and no GADGET /Header; add one");
}

/* Where only some groups have a column, a default for the others would be a guess. */
static void settle_defaults(Survey *survey) {
    int masses = 0;
    int species = 0;
    int motions = 0;
    for (int k = 0; k < survey->part_count; k++) {
        Part *part = &survey->parts[k];
        masses += part->fields[COLUMN_MASS].name[0] != '\0';
        species += part->fields[COLUMN_SPECIES].name[0] != '\0';
        motions += part->fields[COLUMN_VELOCITY].name[0] != '\0';
        part->species = k;
        if (part->vacant_id < 0)
            survey_note(survey->left, "any rows whose id is the fill value");
    }
    survey->frame->has_masses = masses == survey->part_count;
    if (masses > 0 && masses < survey->part_count && !survey_source_of(survey, "mass"))
        survey_want(survey, "--mass MASS[,...]", "only some groups have masses");
    if (species > 0 && species < survey->part_count)
        problem_set(survey->file.problem,
                    "only some groups have species; add them, or choose groups with --group");
    if (species == 0 && survey->part_count > 1)
        survey_note(survey->taken, "the groups as species 0 to %d", survey->part_count - 1);
    if (masses == 0 && !survey_source_of(survey, "mass"))
        survey_note(survey->taken, "no masses, so 1 unless --mass or a potential gives them");
    if (motions < survey->part_count)
        survey_note(survey->taken, "0 for absent velocities");
}

static void settle_box(Survey *survey, const Box *boxes) {
    Box *box = &survey->frame->box;
    *box = boxes[0];
    if (!box_complete(box))
        problem_set(survey->file.problem,
                    "the box's edges must be finite, positive and span a volume");
    for (int k = 1; k < survey->part_count; k++)
        for (int edge = 0; edge < 3; edge++)
            if (!(distance_between(box->edges[edge], boxes[k].edges[edge]) <=
                  1e-6 * box->heights[edge]))
                problem_set(
                    survey->file.problem,
                    "/%s and /%s differ in their box; choose the groups to take with --group",
                    survey->parts[0].group, survey->parts[k].group);
    survey_note(survey->taken, "a periodic box");
}

bool h5md_creator_is(Survey *survey, const char *name) {
    H5File *file = &survey->file;
    char creator[NAME_SIZE] = "";
    file->subject = "/h5md/creator";
    hid_t group = h5_find(file, file->id, "h5md/creator");
    if (h5_has_attribute(file, group, "name"))
        h5_read_text(file, group, "name", creator, sizeof creator);
    return strcmp(creator, name) == 0;
}

void h5md_survey(Survey *survey) {
    H5File *file = &survey->file;
    Frame *frame = survey->frame;
    if (!survey->options->edited)
        survey->seal.checksum = settings_read_seal(file, frame);
    settings_read(file, frame);
    survey->foreign = h5_find(file, file->id, "parameters/nbody") < 0;
    bool has_seal = h5_find(file, file->id, SEAL_GROUP) >= 0;
    frame->generated = !has_seal && h5md_creator_is(survey, "nbody");
    frame->continued = has_seal && !frame->sealed;
    survey_note(survey->taken, "H5MD");
    Box boxes[MOST_GROUPS] = {0};
    take_groups(survey, boxes);
    if (!h5_ok(file))
        return;
    settle_defaults(survey);
    if (!frame->sealed) {
        survey_settle_ids(survey);
        h5md_settle_units(survey, boxes);
    }
    if (frame->periodic)
        settle_box(survey, boxes);
    char name[NAME_SIZE];
    if (h5_member(file, h5_find(file, file->id, "connectivity"), 0, name))
        survey_note(survey->left, "/connectivity, since nbody has no bonds");
}
