#include "io/gadget/gadget.h"
#include "io/h5md/settings.h"
#include "io/hdf5/guard.h"

#include <stdio.h>

enum { MOST_PIECES = 100000, MOST_SPELLINGS = 4 };

static const char *const SPELLINGS[FIELD_COUNT][MOST_SPELLINGS] = {
    [FIELD_position] = {"Coordinates"},
    [FIELD_velocity] = {"Velocities", "Velocity"},
    [FIELD_id] = {"ParticleIDs"},
    [FIELD_mass] = {"Masses", "Mass", "DynamicalMasses"},
    [FIELD_species] = {GADGET_SPECIES}};

/* Counts are doubles, as some writers have them. */
typedef struct Header {
    double masses[MOST_TYPES], here[MOST_TYPES], total[MOST_TYPES];
    bool has_counts;
    double pieces, time;
} Header;

static Header read_header(H5File *file) {
    Header header = {.pieces = 1};
    double high[MOST_TYPES] = {0};
    file->subject = "/Header";
    hid_t group = h5_find(file, file->id, "Header");
    h5_read_numbers(file, group, "MassTable", MOST_TYPES, header.masses);
    header.has_counts = h5_read_numbers(file, group, "NumPart_ThisFile", MOST_TYPES, header.here);
    h5_read_numbers(file, group, "NumPart_Total", MOST_TYPES, header.total);
    h5_read_numbers(file, group, "NumPart_Total_HighWord", MOST_TYPES, high);
    h5_read_numbers(file, group, "NumFilesPerSnapshot", 1, &header.pieces);
    h5_read_numbers(file, group, "Time", 1, &header.time);
    for (int type = 0; type < MOST_TYPES; type++)
        header.total[type] += header.total[type] < 0x1p32 ? 0x1p32 * high[type] : 0;
    return header;
}

static void check_unit(H5File *file, const Slab *slab, double *so_far) {
    double unit = 0;
    if (!h5_read_numbers(file, slab->dataset, "to_cgs", 1, &unit))
        h5_read_numbers(file, slab->dataset, "CGS conversion factor", 1, &unit);
    if (unit > 0 && *so_far > 0 && fabs(unit - *so_far) > 1e-5 * unit)
        problem_set(file->problem,
                    "the units are mixed: %s are in both %g and %g (cgs); give all types one unit",
                    file->subject, *so_far, unit);
    *so_far = unit > 0 ? unit : *so_far;
}

static void read_scaling(H5File *file, const Slab *slab, double *power) {
    static const char *const names[] = {"a_scaling", "a-scale exponent", "aexp-scale-exponent"};
    for (size_t k = 0; k < sizeof names / sizeof names[0]; k++)
        h5_read_numbers(file, slab->dataset, names[k], 1, power);
}

/* The scan has too little memory to unpack a huge chunk. */
static void sample_mass(H5File *file, const Part *part, const Slab *slab, double *mass) {
    if (*mass == 0 && part->chunk_bytes < 1e7 && h5_ok(file))
        slab_read(file, slab, H5T_NATIVE_DOUBLE, 0, 1, mass);
}

static void take_columns(Scan *scan, hid_t group, Part *part, Census *census) {
    for (int index = 0; index < FIELD_COUNT; index++)
        for (const char *const *name = SPELLINGS[index]; *name && !scan_is_replaced(scan, index);
             name++) {
            Slab slab = scan_element(scan, group, *name);
            if (slab.dataset < 0)
                continue;
            scan_take(scan, part, index, *name, &slab);
            check_unit(&scan->file, &slab, &census->to_cgs[index]);
            if (index == FIELD_velocity)
                read_scaling(&scan->file, &slab, &census->velocity_scaling);
            if (index == FIELD_mass)
                sample_mass(&scan->file, part, &slab, &census->masses[part->species]);
            break;
        }
    scan_leave_rest(scan, part, group);
}

static void take_type(Scan *scan, const Header *header, int piece, int type, Census *census) {
    H5File *file = &scan->file;
    char name[NAME_SIZE];
    snprintf(name, sizeof name, "PartType%d", type);
    hid_t group = h5_find(file, file->id, name);
    Slab position = scan_element(scan, group, SPELLINGS[FIELD_position][0]);
    double rows = (double)position.shape[0];
    if (header->has_counts && header->here[type] != rows)
        problem_set(file->problem,
                    "NumPart_ThisFile counts %.0f particles of type %d, but /%s/Coordinates has "
                    "%.0f; use a complete copy, or correct the header",
                    header->here[type], type, name, rows);
    if (rows == 0 || !h5_ok(file))
        return;
    Part *part = scan_add_part(scan, name, &position);
    part->piece = piece;
    part->species = type;
    census->counts[type] += h5_ok(file) ? part->rows : 0;
    take_columns(scan, group, part, census);
    if (!*part->fields[FIELD_velocity].name)
        scan_note(scan->taken, "0 for absent velocities");
    if (census->masses[type] == 0)
        census->masses[type] = header->masses[type];
    if (*part->fields[FIELD_mass].name)
        return;
    if (header->masses[type] != 0 && !scan_is_replaced(scan, FIELD_mass)) {
        part->mass = header->masses[type];
        scan_note(scan->taken, "MassTable");
    } else if (!scan_source_of(scan, "mass")) {
        scan_want(scan, "--mass MASS[,...]", "a type has neither Masses nor a MassTable entry");
    }
}

static void take_types(Scan *scan, const Header *header, int piece, Census *census) {
    for (int type = 0; type < MOST_TYPES; type++)
        take_type(scan, header, piece, type, census);
}

static void take_piece(Scan *scan, const Header *named, int piece, Census *census) {
    H5File outer = scan->file;
    const char *named_path = scan->path;
    char path[PATH_MAX];
    if (!piece_path(named_path, piece, path)) {
        problem_set(
            outer.problem,
            "is one of a snapshot's %.0f files; name them NAME.0.hdf5, NAME.1.hdf5 and so on",
            named->pieces);
        return;
    }
    Problem cause = {0};
    guard_end();
    guard_begin(outer.comm, path, 0);
    scan->file = h5_begin(outer.comm, "read", &cause);
    scan_open(scan, path);
    Header header = read_header(&scan->file);
    if (header.pieces != named->pieces || header.time != named->time)
        problem_set(&cause, "its Time or NumFilesPerSnapshot is that of another snapshot");
    take_types(scan, &header, piece, census);
    if (!h5_close(&scan->file))
        problem_set(outer.problem, "is one of a snapshot's %.0f files, and so is %s: %s",
                    named->pieces, path, cause.message);
    scan->file = outer;
    scan->path = named_path;
}

static void check_census(Scan *scan, const Header *header, const Census *census) {
    Problem *problem = scan->file.problem;
    for (int type = 0; type < MOST_TYPES; type++) {
        if (header->total[type] > (double)census->counts[type])
            problem_set(problem,
                        "NumPart_Total counts %.0f particles of type %d, but there are %lld; use "
                        "the complete snapshot, or correct the header",
                        header->total[type], type, (long long)census->counts[type]);
        if (census->counts[type] > 0)
            scan_note(scan->taken, "%lld particles of type %d", (long long)census->counts[type],
                      type);
    }
    if (scan->part_count == 0)
        problem_set(problem, "has a GADGET /Header, but no /PartType group with Coordinates");
    if (census->counts[0] > 0)
        scan_note(scan->left, "gas physics, so type 0 feels gravity alone");
}

void gadget_scan(Scan *scan) {
    H5File *file = &scan->file;
    scan->foreign = true;
    scan->frame->has_masses = true;
    scan_note(scan->taken, "GADGET HDF5");
    settings_read(file, scan->frame);
    Header header = read_header(file);
    scan->frame->time = header.time;
    scan->frame->continued = header.time != 0;
    Census census = {.velocity_scaling = NAN};
    if (*scan->options->group)
        problem_set(file->problem, "is a GADGET file, and --group is for H5MD; leave it out");
    if (header.pieces > MOST_PIECES)
        problem_set(file->problem, "NumFilesPerSnapshot is %g; correct it", header.pieces);
    if (header.pieces < 2)
        take_types(scan, &header, THE_FILE_ITSELF, &census);
    else
        scan_note(scan->taken, "%.0f files", header.pieces);
    for (int piece = 0; header.pieces >= 2 && piece < header.pieces && h5_ok(file); piece++)
        take_piece(scan, &header, piece, &census);
    scan_settle_ids(scan);
    check_census(scan, &header, &census);
    gadget_scan_physics(scan, &census);
}
