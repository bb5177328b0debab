/* The engine's start and end, and the copies of molecules to and from the host. */
#include "water/water.h"

#include "base/memory.h"
#include "md/md.h"
#include "mesh/polynomial.h"
#include "pme/pme.h"
#include "system/molecules.h"
#include "system/particles.h"
#include "system/values.h"
#include "water/state.h"

#include <stdlib.h>

/* Molecules cross in batches, so that this takes little memory. */
enum { BATCH = 1 << 13 };

static Hydrogens hydrogens_from(const Model *model, const Particle atoms[SITES], int turn) {
    Hydrogens hydrogens = {.mass = atoms[1].mass,
                           .charge = atoms[1].charge,
                           .type = type_of(&model->types, atoms[1].species)};
    for (int k = 0; k < HYDROGENS; k++) {
        memcpy(hydrogens.motion[turn].position[k], atoms[k + 1].position, sizeof atoms->position);
        memcpy(hydrogens.motion[turn].velocity[k], atoms[k + 1].velocity, sizeof atoms->velocity);
        attributes_from_particle(&hydrogens.attributes[k], &atoms[k + 1]);
    }
    return hydrogens;
}

/* Moves the hydrogens into the cargo, and leaves the centres. */
static void load_hydrogens(Water *water, Particles *particles) {
    Engine *engine = &water->md->engine;
    Atoms *atoms = &water->md->atoms;
    int64_t count = 0;
    for (int64_t i = 0; i < particles->count; i++)
        count += !continues_molecule(particles, i);
    atoms->cargo_words = sizeof(Hydrogens) / sizeof *atoms->cargo;
    DEVICE_RESERVE(engine->device, atoms->cargo, count * atoms->cargo_words);
    Hydrogens *batch = ALLOCATE(engine->comm, Hydrogens, BATCH);
    for (int64_t slot = 0, i = 0; slot < count; slot++) {
        int64_t size = molecule_size(particles, i);
        int64_t place = slot % BATCH;
        batch[place] = size == SITES ? hydrogens_from(engine->model, &particles->items[i],
                                                      water_arguments(water)->turn)
                                     : (Hydrogens){0};
        particles->items[slot] = particles->items[i];
        i += size;
        if (place == BATCH - 1 || slot == count - 1)
            engine->device->upload(engine->device, (Hydrogens *)atoms->cargo + (slot - place),
                                   batch, (size_t)(place + 1) * sizeof *batch);
    }
    free(batch);
    particles->count = count;
}

static void start(Engine *engine, Particles *particles) {
    Md *md = (Md *)engine;
    Water *water = water_of(md);
    const Model *model = engine->model;
    if (model->coulomb)
        water->mesh = pme_create_mesh(&(MeshHost){engine->device, engine->transport, engine->timers,
                                                  model->precision == PRECISION_MIXED,
                                                  &engine->messages, &engine->bytes},
                                      &model->box, &model->pme);
    if (model->rigid_molecules > 0)
        molecules_gather(engine->comm, particles);
    md_share_out(md, particles);
    water->kernels->set_constants(water);
    if (model->rigid_molecules > 0)
        load_hydrogens(water, particles);
    md_load(md, particles);
}

static void download(Engine *engine, Particle *particles) {
    Water *water = water_of((Md *)engine);
    Atoms *atoms = &water->md->atoms;
    int width = water->molecules.width;
    Particle *batch = ALLOCATE(engine->comm, Particle, BATCH * width);
    for (atoms->first = 0; atoms->first < atoms->counts.owned; atoms->first += BATCH) {
        int left = atoms->counts.owned - atoms->first;
        int count = left < BATCH ? left : BATCH;
        DEVICE_RESERVE(engine->device, atoms->batch, count * width);
        WATER_RUN(water, store_molecule, count);
        DEVICE_DOWNLOAD(engine->device, batch, atoms->batch, count * width);
        for (int k = 0; k < count * width; k++)
            if (batch[k].mass > 0)
                *particles++ = batch[k];
    }
    free(batch);
}

static void destroy(Engine *engine) {
    Water *water = water_of((Md *)engine);
    if (water->kernels->forget_forces)
        water->kernels->forget_forces(water);
    if (water->mesh)
        mesh_destroy(water->mesh);
    water->destroy_md(engine);
    free(water);
}

/* All but what depends on the precision. */
static ShortCoulomb short_coulomb_for(const Model *model) {
    const Splitting *splitting = &model->pme.splitting;
    ShortCoulomb coulomb = {.terms =
                                splitting->terms <= FEW_TERMS ? FEW_TERMS : MOST_SPLITTING_TERMS};
    if (!model->coulomb)
        return coulomb;
    coulomb.per_charge = 1 / model->pme.largest_charge;
    for (int k = 0; k < MOST_SPLITTING_TERMS; k++) {
        coulomb.force_mixed[k] = (float)(coulomb.force_double[k] = splitting->force[k]);
        coulomb.energy_mixed[k] = (float)(coulomb.energy_double[k] = splitting->energy[k]);
    }
    double cutoff = splitting->cutoff;
    for (int bond = 0; bond < BONDS; bond++) {
        double length = rigid_bond_length(&model->shape, bond) / cutoff;
        double depth = 1 - length * length;
        double strength = -model->units.coulomb / cutoff;
        coulomb.bond_energy[bond] =
            strength * polynomial_at(splitting->energy, MOST_SPLITTING_TERMS, depth).value;
        coulomb.bond_force[bond] =
            strength * polynomial_at(splitting->force, MOST_SPLITTING_TERMS, depth).value /
            (cutoff * cutoff);
    }
    return coulomb;
}

static Molecules molecules_for(const Model *model) {
    Molecules molecules = {.width = model->rigid_molecules > 0 ? SITES : 1,
                           .shape = model->shape,
                           .inverse_dt = 1 / model->dt,
                           .per_energy = 1 / model->units.energy_per_mv2,
                           .mixture = __builtin_popcount(model->centre_types) > 1,
                           .coulomb = short_coulomb_for(model)};
    for (int a = 0; a < model->types.count; a++)
        for (int b = 0; b < model->types.count; b++)
            molecules.hydrogen_pairs |=
                (model->hydrogen_types >> a & 1) && model->pairs[a][b].epsilon > 0;
    return molecules;
}

/* To MD, all that is water's is one force, fused with the update. */
static void take_over(Water *water, Md *md, double molecules_per_atom) {
    MdKernels *kernels = &water->md_kernels;
    *kernels = *md->kernels;
    kernels->compute = water_compute;
    kernels->least_to_shorten = INT64_MAX;
    kernels->posts_status &= !water->plain;
    kernels->host_bytes_per_neighbour *= molecules_per_atom * molecules_per_atom;
    md->kernels = kernels;
    md->forces[0] =
        (Force){.loops = {{SUM_FORCES, NULL}}, .loop_count = 1, .reserve = water_follow_sort};
    md->fused = md->plain_lists = true;
    water->md = md;
    water->destroy_md = md->engine.methods.destroy;
    md->engine.methods.start = start;
    md->engine.methods.download = download;
    md->engine.methods.destroy = destroy;
}

Engine *water_create(Engine shared, Parameters *parameters) {
    const Model *model = shared.model;
    Water *water = ALLOCATE(shared.comm, Water, 1);
    water->kernels = model->precision == PRECISION_MIXED ? shared.device->water_mixed
                                                         : shared.device->water_double;
    water->plain = parameters->kernel == KERNEL_PLAIN;
    water->molecules = molecules_for(model);
    water->region_for = -1;
    int64_t molecules = model->particles - HYDROGENS * model->rigid_molecules;
    char skin[VALUE_SIZE];
    format_real(model->diameter * water->kernels->best_skin(molecules / shared.comm->ranks), skin);
    parameters_suggest(parameters, "skin", skin);
    Engine *engine = md_create(shared, parameters);
    take_over(water, (Md *)engine, (double)molecules / (double)model->particles);
    return engine;
}
