#include "base/memory.h"
#include "io/gadget/gadget.h"
#include "io/h5md/settings.h"

#include <stdio.h>

enum { TYPES = 6 };

static const struct {
    const char *name;
    FieldIndex field;
} DATASETS[] = {{"Coordinates", FIELD_position},
                {"Velocities", FIELD_velocity},
                {"ParticleIDs", FIELD_id},
                {"Masses", FIELD_mass},
                {GADGET_SPECIES, FIELD_species}};
enum { DATASET_COUNT = sizeof DATASETS / sizeof DATASETS[0] };

/* Type 0 is gas, of which readers expect densities. So it stays empty, and species other than 1 to
 * 5 go to the first type that is free. */
static int part_type_of(const Particle *particle, int spare) {
    int32_t species = particle->species;
    return species > 0 && species < TYPES ? species : spare;
}

static void count_types(const Particles *particles, int spare, int64_t counts[TYPES]) {
    memset(counts, 0, TYPES * sizeof *counts);
    for (int64_t i = 0; i < particles->count; i++)
        counts[part_type_of(&particles->items[i], spare)]++;
}

static int find_spare_type(const Comm *comm, const Particles *particles) {
    int64_t counts[TYPES];
    count_types(particles, 0, counts);
    comm_reduce_integers(comm, REDUCE_SUM, counts, TYPES);
    int spare = 1;
    while (spare < TYPES - 1 && counts[spare] > 0)
        spare++;
    return spare;
}

static void write_real(H5File *file, hid_t group, const char *name, double value) {
    h5_write_attribute(file, group, name, H5T_NATIVE_DOUBLE, 0, &value);
}

static void write_integer(H5File *file, hid_t group, const char *name, int value) {
    h5_write_attribute(file, group, name, H5T_NATIVE_INT, 0, &value);
}

static double named_in_cgs(const Frame *frame, UnitKind kind) {
    static const char *const cgs[] = {"cm", "cm s-1", "g"};
    return unit_size(frame->unit_names[kind], kind) / unit_size(cgs[kind], kind);
}

/* An input may lack velocities or masses, and so their unit. G then gives it. */
static double in_cgs(const Frame *frame, UnitKind kind) {
    double named = named_in_cgs(frame, kind);
    if (!isnan(named) || kind == UNIT_OF_LENGTH)
        return named;
    double mass_per_velocity2 =
        frame->parameters.gravity_constant * named_in_cgs(frame, UNIT_OF_LENGTH) / NEWTON;
    double velocity = named_in_cgs(frame, UNIT_OF_VELOCITY);
    return kind == UNIT_OF_MASS ? mass_per_velocity2 * velocity * velocity
                                : sqrt(named_in_cgs(frame, UNIT_OF_MASS) / mass_per_velocity2);
}

static bool has_units(const Frame *frame) {
    return !isnan(in_cgs(frame, UNIT_OF_LENGTH) + in_cgs(frame, UNIT_OF_VELOCITY) +
                  in_cgs(frame, UNIT_OF_MASS));
}

/* To the digits that the definitions of a megaparsec share. 1 where it does not apply. */
static double little_h(const Frame *frame) {
    if (!is_cosmological(&frame->parameters) || !has_units(frame))
        return 1;
    const CodeUnits units = {in_cgs(frame, UNIT_OF_LENGTH), in_cgs(frame, UNIT_OF_VELOCITY), 0};
    const double h = rint(frame->parameters.hubble / hubble_of_100(units) * 1e6) / 1e6;
    return h > 0 ? h : 1;
}

/* Readers divide lengths and masses by h. */
static double stated_unit(const Frame *frame, UnitKind kind) {
    return in_cgs(frame, kind) * (kind == UNIT_OF_VELOCITY ? 1 : little_h(frame));
}

static void write_units(H5File *file, hid_t header, const Frame *frame) {
    double length = stated_unit(frame, UNIT_OF_LENGTH);
    double velocity = stated_unit(frame, UNIT_OF_VELOCITY);
    write_real(file, header, "UnitLength_in_cm", length);
    write_real(file, header, "UnitVelocity_in_cm_per_s", velocity);
    write_real(file, header, "UnitMass_in_g", stated_unit(frame, UNIT_OF_MASS));
    /* Without it, pynbody takes the age of the universe for the time. */
    double gigayear = unit_size("Gyr", UNIT_OF_TIME) / unit_size("s", UNIT_OF_TIME);
    if (!is_cosmological(&frame->parameters))
        write_real(file, header, "Time_GYR", frame->time * length / velocity / gigayear);
    /* yt reads the header's units only in a file with this mark of AREPO's. */
    h5_write_text(file, h5_create_group(file, file->id, "Config"), "VORONOI", 0, "");
}

/* As GADGET-4 and AREPO do. It also says which powers of a and h the values lack. */
static void write_scaling(H5File *file, hid_t dataset, const Frame *frame, int unit) {
    const bool cosmic = is_cosmological(&frame->parameters);
    write_real(file, dataset, "to_cgs", unit == NO_UNIT ? 0 : stated_unit(frame, unit));
    write_real(file, dataset, "length_scaling", unit == UNIT_OF_LENGTH);
    write_real(file, dataset, "velocity_scaling", unit == UNIT_OF_VELOCITY);
    write_real(file, dataset, "mass_scaling", unit == UNIT_OF_MASS);
    write_real(file, dataset, "a_scaling",
               cosmic ? (unit == UNIT_OF_LENGTH) + 0.5 * (unit == UNIT_OF_VELOCITY) : 0);
    write_real(file, dataset, "h_scaling",
               cosmic && (unit == UNIT_OF_LENGTH || unit == UNIT_OF_MASS) ? -1 : 0);
}

static void write_header(H5File *file, const Frame *frame, const int64_t totals[TYPES]) {
    hid_t header = h5_create_group(file, file->id, "Header");
    const double masses[TYPES] = {0};
    uint32_t low[TYPES];
    uint32_t high[TYPES];
    for (int type = 0; type < TYPES; type++) {
        low[type] = (uint32_t)totals[type];
        high[type] = (uint32_t)(totals[type] >> 32);
    }
    h5_write_attribute(file, header, "NumPart_ThisFile", H5T_NATIVE_INT64, TYPES, totals);
    h5_write_attribute(file, header, "NumPart_Total", H5T_NATIVE_UINT32, TYPES, low);
    h5_write_attribute(file, header, "NumPart_Total_HighWord", H5T_NATIVE_UINT32, TYPES, high);
    h5_write_attribute(file, header, "MassTable", H5T_NATIVE_DOUBLE, TYPES, masses);
    write_integer(file, header, "NumFilesPerSnapshot", 1);
    write_integer(file, header, "Flag_DoublePrecision", 1);
    const Parameters *parameters = &frame->parameters;
    const bool cosmic = is_cosmological(parameters);
    write_integer(file, header, "ComovingIntegrationOn", cosmic);
    write_real(file, header, "Time", frame->time);
    write_real(file, header, "HubbleParam", little_h(frame));
    write_real(file, header, "GravityConstantInternal", parameters->gravity_constant);
    write_real(file, header, "BoxSize", cosmic ? frame->box.edges[0][0] : 0);
    write_real(file, header, "Redshift", cosmic ? 1 / frame->time - 1 : 0);
    write_real(file, header, "Omega0", parameters->omega_matter);
    write_real(file, header, "OmegaLambda", cosmic ? parameters->omega_lambda : 0);
    if (has_units(frame))
        write_units(file, header, frame);
}

static void lay_out(const Comm *comm, const char *path, const Frame *frame,
                    const int64_t totals[TYPES], Problem *problem) {
    H5File opened = h5_begin(comm, "write", problem);
    H5File *file = &opened;
    h5_create(file, path);
    write_header(file, frame, totals);
    Frame unchecked = *frame;
    unchecked.checksummed = false;
    settings_write(file, &unchecked, 0);
    for (int type = 0; type < TYPES; type++) {
        if (totals[type] == 0)
            continue;
        char name[VALUE_SIZE];
        snprintf(name, sizeof name, "PartType%d", type);
        hid_t group = h5_create_group(file, file->id, name);
        for (int k = 0; k < DATASET_COUNT; k++) {
            const Field *field = &FIELDS[DATASETS[k].field];
            const hsize_t shape[] = {(hsize_t)totals[type], (hsize_t)field->width};
            hid_t dataset = h5_create_dataset(file, group, DATASETS[k].name, field_type(field),
                                              1 + (field->width > 1), shape, NULL);
            if (has_units(frame))
                write_scaling(file, dataset, frame, field->unit);
        }
    }
    h5_close(file);
}

void gadget_lay_out(const Comm *comm, const char *path, const Frame *frame, uint64_t checksum,
                    Blocks *blocks, Problem *problem) {
    (void)checksum;
    const Particles *particles = &frame->particles;
    int spare = find_spare_type(comm, particles);
    int64_t totals[TYPES];
    count_types(particles, spare, totals);
    comm_reduce_integers(comm, REDUCE_SUM, totals, TYPES);
    if (comm->rank == 0)
        lay_out(comm, path, frame, totals, problem);

    int64_t *picks = blocks->picks = ALLOCATE(comm, int64_t, particles->count);
    int64_t picked = 0;
    for (int type = 0; type < TYPES; type++) {
        if (totals[type] == 0)
            continue;
        Block rows = {.picks = picks + picked};
        for (int64_t i = 0; i < particles->count; i++)
            if (part_type_of(&particles->items[i], spare) == type)
                picks[picked + rows.count++] = i;
        picked += rows.count;
        rows.first = comm_sum_of_lower_ranks(comm, rows.count);
        for (int k = 0; k < DATASET_COUNT; k++) {
            rows.field = &FIELDS[DATASETS[k].field];
            bool in_root_a =
                DATASETS[k].field == FIELD_velocity && is_cosmological(&frame->parameters);
            rows.scale = in_root_a ? 1 / sqrt(frame->time) : 0;
            snprintf(rows.dataset, sizeof rows.dataset, "PartType%d/%s", type, DATASETS[k].name);
            blocks->items[blocks->count++] = rows;
        }
    }
}
