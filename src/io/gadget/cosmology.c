/* The expansion, units and velocities of a cosmological file. */
#include "io/gadget/attributes.h"
#include "physics/elementary.h"

#include <stdio.h>

/* SWIFT has a group for these, and repeats its parameter file as text. */
static double cosmic_setting(H5File *file, const char *name) {
    char in_section[NAME_SIZE];
    snprintf(in_section, sizeof in_section, "Cosmology:%s", name);
    return either(number(file, "Cosmology", name),
                  either(setting(file, name), setting(file, in_section)));
}

static double first_setting(H5File *file, const char *const *names) {
    double value = NAN;
    for (; *names && isnan(value); names++)
        value = cosmic_setting(file, *names);
    return value;
}

#define FIRST_SETTING(file, ...) first_setting(file, (const char *const[]){__VA_ARGS__, NULL})

/* SWIFT's Time is the age of the universe. */
static double stated_scale_factor(H5File *file) {
    return either(number(file, "Header", "Scale-factor"), number(file, "Header", "Time"));
}

static bool agrees_with_redshift(H5File *file, double a) {
    return fabs(a * (1 + number(file, "Header", "Redshift")) - 1) < 1e-3;
}

bool gadget_is_cosmological(Scan *scan, bool has_box) {
    H5File *file = &scan->file;
    double stated = either(setting(file, "ComovingIntegrationOn"),
                           number(file, "Cosmology", "Cosmological run"));
    /* Without a word on it, a Time that is the redshift's scale factor gives it away. */
    bool apparent = agrees_with_redshift(file, stated_scale_factor(file)) &&
                    (number(file, "Header", "Redshift") > 0 ||
                     (has_box && number(file, "Header", "Omega0") > 0));
    return scan_source_of(scan, "omega-matter") || (isnan(stated) ? apparent : stated != 0);
}

static void refuse_physics(Scan *scan, const char *physics, const char *sign) {
    if (scan->running)
        problem_set(scan->file.problem,
                    "is from a run with %s (%s), which change the expansion and which nbody "
                    "lacks; use a file of plain Lambda-CDM",
                    physics, sign);
    scan_note(scan->left, "%s, for which a run is refused", physics);
}

static void check_physics(Scan *scan, const int64_t counts[MOST_TYPES]) {
    enum { SWIFT_NEUTRINOS = 6 };
    static const char *const physics[] = {"massive neutrinos", "evolving dark energy"};
    static const struct {
        int physics;
        double plain;
        const char *names[10], *switches[7];
    } signs[] = {{0,
                  0,
                  {"Omega_nu_0", "Omega_nu", "N_nu", "OmegaNu", "OmegaNeutrino", "OmegaNeutrinos",
                   "MNue", "MNum", "MNut"},
                  {"NEUTRINOS", "KSPACE_NEUTRINOS", "KSPACE_NEUTRINOS_2"}},
                 {1,
                  -1,
                  {"w_0", "w0", "w0_fld", "DarkEnergyParam", "DarkEnergyConstantW"},
                  {"TIMEDEPDE", "EXTERNALHUBBLE", "GR_TABULATED_COSMOLOGY_W",
                   "GR_TABULATED_COSMOLOGY_G", "GR_TABULATED_COSMOLOGY_H"}},
                 {1, 0, {"w_a", "wa", "wa_fld"}, {NULL}}};
    H5File *file = &scan->file;
    for (size_t k = 0; k < sizeof signs / sizeof signs[0]; k++) {
        for (const char *const *name = signs[k].names; *name; name++) {
            char sign[MESSAGE_SIZE] = "";
            double value = cosmic_setting(file, *name);
            message_append(sign, "%s is %g", *name, value);
            if (fabs(value - signs[k].plain) > 0)
                refuse_physics(scan, physics[signs[k].physics], sign);
        }
        for (const char *const *name = signs[k].switches; *name; name++)
            if (has(file, "Config", *name))
                refuse_physics(scan, physics[signs[k].physics], *name);
    }
    if (counts[SWIFT_NEUTRINOS] > 0 && units_are_known(swift_units(file, "Units")))
        refuse_physics(scan, physics[0], "particles of type 6");
}

/* Initial conditions may leave either Time or Redshift at 0. */
static void settle_scale_factor(Scan *scan) {
    H5File *file = &scan->file;
    const double stated = stated_scale_factor(file);
    const double redshift = number(file, "Header", "Redshift");
    scan->frame->time = stated > 0 ? stated : redshift > 0 ? 1 / (1 + redshift) : 0;
    if (parameters_have(scan->options, "scale-factor"))
        scan->frame->time = scan->options->scale_factor;
    else if (redshift > 0 && !agrees_with_redshift(file, scan->frame->time))
        scan_want(scan, "--scale-factor A", "the file's Time is not that of its Redshift");
}

static void settle_densities(Scan *scan) {
    H5File *file = &scan->file;
    const double parts = cosmic_setting(file, "Omega_cdm") + cosmic_setting(file, "Omega_b");
    double matter = FIRST_SETTING(file, "Omega0", "Omega_Matter", "Omega_m");
    if (!offer_parameter(scan, "omega-matter", matter > 0 ? matter : parts))
        scan_want(scan, "--omega-matter OMEGA", "the file is cosmological, and lacks it");
    offer_parameter(scan, "omega-lambda",
                    FIRST_SETTING(file, "OmegaLambda", "Omega_Lambda", "Omega_lambda"));
    double radiation = FIRST_SETTING(file, "Omega_r", "OmegaRadiation", "Omega_Radiation");
    offer_parameter(scan, "omega-radiation", radiation > 0 ? radiation : NAN);
}

/* Old files name no units. With those of mass and velocity as usual, the density tells kpc from
 * Mpc. They differ by 1e9 in it, so a rough mass will do; the model checks the true one. */
static CodeUnits units_by_density(Scan *scan, const Census *census) {
    double mass = 0;
    for (int type = 0; type < MOST_TYPES; type++)
        mass += (double)census->counts[type] * census->masses[type];
    const Parameters *source = scan_source_of(scan, "omega-matter");
    for (int in_kpc = 0; source && in_kpc <= 1; in_kpc++) {
        CodeUnits units = COSMOLOGICAL_UNITS;
        units.length /= in_kpc ? 1000 : 1;
        const double hubble = hubble_of_100(units);
        const double density =
            source->omega_matter * 3 * hubble * hubble * unit_of_gravity(units) / (8 * PI * NEWTON);
        if (fabs(log10(mass / scan->frame->box.volume / density)) < 3) {
            scan_note(scan->taken, "%s/h, km/s and 1e10 solar masses / h, which fit its density",
                      in_kpc ? "kpc" : "Mpc");
            return units;
        }
    }
    return (CodeUnits){NAN, NAN, NAN};
}

CodeUnits gadget_scan_cosmology(Scan *scan, const Census *census, CodeUnits units) {
    H5File *file = &scan->file;
    check_physics(scan, census->counts);
    settle_scale_factor(scan);
    settle_densities(scan);
    if (!units_are_known(units) && !scan_source_of(scan, "G"))
        units = units_by_density(scan, census);

    /* GADGET's units have a factor of 1/h, and its velocities one of the root of a. */
    const bool swift = units_are_known(swift_units(file, "Units"));
    const double h = FIRST_SETTING(file, "HubbleParam", "h");
    const double hubble = hubble_of_100(units) * (swift ? h : 1);
    if (!offer_parameter(scan, "hubble", either(number(file, "Parameters", "Hubble"), hubble)))
        scan_want(scan, "--hubble H0",
                  "in the file's units: with km/s, 100 for Mpc/h and 100 h for Mpc");
    const double power = either(census->velocity_scaling, swift ? 0 : 0.5);
    const double a = scan->frame->time;
    for (int k = 0; k < scan->part_count && power != 0 && a > 0; k++)
        scan->parts[k].fields[FIELD_velocity].scale =
            power == 0.5 ? sqrt(a) : portable_exp(power * portable_log(a));
    if (power != 0)
        scan_note(scan->taken, "peculiar velocities, as a^%g times the file's", power);
    return units_without_h(units, swift || !(h > 0) ? 1 : h);
}
