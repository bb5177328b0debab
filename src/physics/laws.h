/* The short-range potentials behind one call. Each back end compiles its loops for every form. */
#pragma once

#include "physics/eam.h"
#include "physics/lj.h"

#define EACH_FORM(X) X(FORM_LJ) X(FORM_LJ_MIXTURE) X(FORM_EAM) X(FORM_EAM_ALLOY)

#define FORM_NAME(name) name,
typedef enum Form { EACH_FORM(FORM_NAME) } Form;

typedef struct Laws {
    Form form;
    int kinds;
    Quanta quanta;
    real virial_scale; /* energy quanta in a force quantum times a lattice point */
    LjLaw lj;
    const LjLaw *mixture; /* by both kinds */
    EamLaw eam;
} Laws;

static inline size_t laws_table_bytes(const Model *model) {
    return model->eam ? eam_table_bytes(model) : sizeof(LjLaw) * MOST_KINDS * MOST_KINDS;
}

/* Fills `host` with the tables, for a back end that will have them at `resident`. */
static inline Laws laws_for(const Model *model, double points_per_length, void *host,
                            const void *resident) {
    Laws laws;
    memset(&laws, 0, sizeof laws);
    laws.kinds = model->kinds.count;
    if (model->eam) {
        laws.form = laws.kinds > 1 ? FORM_EAM_ALLOY : FORM_EAM;
        laws.quanta = eam_quanta(model);
        laws.eam = eam_law(model, points_per_length, resident);
        eam_fill_tables(model, host);
    } else {
        laws.form = laws.kinds > 1 ? FORM_LJ_MIXTURE : FORM_LJ;
        laws.quanta = lj_quanta(model);
        for (int pair = 0; pair < laws.kinds * laws.kinds; pair++)
            ((LjLaw *)host)[pair] = lj_law(&model->pairs[pair / laws.kinds][pair % laws.kinds],
                                           model->shift, &laws.quanta, points_per_length);
        laws.lj = lj_law(&model->pairs[0][0], model->shift, &laws.quanta, points_per_length);
        laws.mixture = (const LjLaw *)resident;
    }
    if (laws.quanta.energy > 0)
        laws.virial_scale = (real)(laws.quanta.force / laws.quanta.energy / points_per_length);
    return laws;
}

FORMULA PairTerms pair_terms(const Laws *laws, Form form, const Site *self, const Site *other,
                             real distance2) {
    if (form == FORM_LJ)
        return lj_terms(&laws->lj, distance2);
    if (form == FORM_LJ_MIXTURE) {
        const LjLaw law = lj_law_at(laws->mixture, site_kind(self, MOST_KINDS) * laws->kinds +
                                                       site_kind(other, MOST_KINDS));
        return lj_terms(&law, distance2);
    }
    return eam_terms(&laws->eam, form == FORM_EAM_ALLOY, self, other, distance2);
}
