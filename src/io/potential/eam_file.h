/* EAM potentials in DYNAMO's text formats, as NIST and LAMMPS distribute them. */
#pragma once

#include "base/comm.h"
#include "physics/eam_tables.h"

/* Collective. Rank 0 reads the file; a problem with it ends the job. Release `values` with free().
 */
EamTables eam_load(const Comm *comm, const char *path);

/* Tells funcfl, setfl and Finnis-Sinclair apart by content. A problem names the line. */
bool eam_parse(const Comm *comm, const char *text, size_t length, EamTables *tables,
               Problem *problem);

/* The first goes before the values are allocated. */
bool eam_check_grid(const EamTables *tables, Problem *problem);
bool eam_check_values(const EamTables *tables, Problem *problem);

/* Some potentials fill the core with 1e20. Densities are summed in units that follow from the
 * largest, which would then swallow every real one. */
void eam_cap_densities(EamTables *tables);

/* Appends the names, with commas between them. */
void eam_list_elements(const EamTables *tables, char *message);

/* In any case of letters. -1 if there is none. */
int eam_find_element(const EamTables *tables, const char *name);
