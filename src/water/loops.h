/* Water's functions of one item, and what its kernels of one precision derive from the model. */
#pragma once

#include "md/plain.h"
#include "water/state.h"
#include "water/update.h"

/* After a rebuild. Items past the owned molecules are the padding. */
FORMULA void place_molecule(const Molecules *molecules, int i) {
    int which = i - molecules->atoms.counts.owned;
    for (int site = 0; site < molecules->width && which >= 0; site++)
        site_plane(molecules, site)[molecules->padding + which] = fixed_padding(which);
    if (which >= 0)
        return;
    const Molecule molecule = molecule_load(molecules, i);
    molecule_place(molecules, i, &molecule);
    if (molecule.rigid && molecules->rigid_count)
        atomic_add(molecules->rigid_count, 1);
}

FORMULA FixedPosition ghost_site(const Molecules *molecules, int entry, int site) {
    const SendEntry ghost = molecules->atoms.send_list[entry];
    return shifted_by_swap(&molecules->atoms, site_plane(molecules, site)[ghost.source],
                           ghost.swap);
}

/* Items are sites, and a message has those of one molecule side by side. */
FORMULA void pack_site(const Molecules *molecules, int item) {
    ((FixedPosition *)molecules->atoms.send_buffer)[item] =
        ghost_site(molecules, item / molecules->width, item % molecules->width);
}

/* The sites that have come, and then those of the images. */
FORMULA void unpack_site(const Molecules *molecules, int item) {
    const Atoms *atoms = &molecules->atoms;
    int ghost = item / molecules->width;
    int site = item % molecules->width;
    int image = ghost - atoms->counts.received;
    site_plane(molecules, site)[atoms->counts.owned + ghost] =
        image < 0 ? ((const FixedPosition *)molecules->received_sites)[item]
                  : ghost_site(molecules, atoms->sent + image, site);
}

FORMULA void plain_molecule_update(const Molecules *molecules, int i) {
    double terms[TOTAL_COUNT] = {0};
    update_molecule(molecules, i, true, terms);
    tally_terms(&molecules->atoms, terms);
}

/* Gives `width` particles, of which those that are absent have no mass. The update that was not
 * accepted has the velocities of this step. */
FORMULA void store_molecule(const Molecules *molecules, int item) {
    const Atoms *atoms = &molecules->atoms;
    int i = atoms->first + item;
    const Molecule molecule = molecule_load(molecules, i);
    const Triple forces = molecule_forces(molecules, i, &molecule);
    for (int site = 0; site < molecules->width; site++) {
        Particle particle;
        const Attributes attributes = whole_attributes(molecules, i, site);
        attributes_to_particle(&particle, &attributes);
        image_add_wraps(particle.image, (uint32_t)molecule.fixed.flags);
        particle.mass = molecule.masses[site];
        planes_load(atoms->next_motion, VELOCITY, i, particle.velocity);
        for (int k = 0; k < 3; k++) {
            particle.position[k] = molecule.positions.of[site][k];
            particle.force[k] = forces.of[site][k];
            if (site > 0)
                particle.velocity[k] =
                    hydrogens_of(molecules, i)->motion[1 - molecules->turn].velocity[site - 1][k];
        }
        atoms->batch[item * molecules->width + site] = particle;
    }
}

static inline void water_set_constants(Water *water) {
    const Model *model = water->md->engine.model;
    MdConstants *constants = (MdConstants *)&water->md->atoms.constants;
    double scale = constants->fixed_grid.scale;
    /* Where the centres have one type, the tuned loops read its pair in place of a table. */
    int type = __builtin_ctz(model->centre_types);
    PairCoefficients pair;
    memset(&pair, 0, sizeof pair);
    Coefficients units = constants->coefficients;
    pair_fill(model, &model->pairs[type][type], scale, &units, &pair);
    constants->coefficients.pair = pair;
    if (!model->coulomb)
        return;
    ShortCoulomb *coulomb = &water->molecules.coulomb;
    double cutoff = model->pme.splitting.cutoff;
    double near = (cutoff + 2 * model->shape.bond_length) * scale * (1 + 0x1p-16);
    coulomb->near2 = (float)(near * near);
    coulomb->cutoffs_per_point = 1 / (cutoff * scale);
    coulomb->energy_unit = model->units.coulomb * model->pme.largest_charge *
                           model->pme.largest_charge / cutoff / FIXED_ONE;
    coulomb->force_unit = coulomb->energy_unit / cutoff;
}
