/* MD on the CPU, in one precision. */
#include "cpu/md/state.h"
#include "md/loops.h"

EACH_MD_LOOP(CPU_LOOP)
CPU_LOOP(find_ghosts)

FORMULA void bin_atom(const Md *md, int atom) {
    const Atoms *atoms = &md->atoms;
    ((CpuMd *)md->own)->bin_of[atom] =
        has_left(atoms, atom)
            ? -1
            : binning_bin(&atoms->binning,
                          binning_point(&atoms->binning, next_reference(atoms, atom)));
}
CPU_LOOP(bin_atom)

FORMULA void move_to_bin(const Md *md, int i) {
    move_atom(&md->atoms, ((const CpuMd *)md->own)->order[i], i);
}
CPU_LOOP(move_to_bin)

static void count_atoms(Md *md, int present, int owned) {
    (void)owned;
    Device *device = md->engine.device;
    MD_RUN(md, find_ghosts, present);
    DEVICE_RESERVE(device, ((CpuMd *)md->own)->bin_of, present);
    device->run(device, (Loop)each_bin_atom, md, present);
}

static void sort(Md *md, int present, int owned) {
    Device *device = md->engine.device;
    cpu_order_by_bin(md, present);
    device->run(device, (Loop)each_move_to_bin, md, owned);
}

static double best_skin(const Force *force, int64_t atoms) {
    (void)atoms;
    return force->loop_count > 1 ? 0.15 : 0.25;
}

const MdKernels WITH_PRECISION(cpu_md_kernels) = {
    EACH_MD_LOOP(LOOP_ENTRY).count_atoms = count_atoms,
    .sort = sort,
    .find_ghosts = (Loop)each_find_ghosts,
    .build_lists = cpu_build_lists,
    .set_constants = md_set_constants,
    .fixed_size = sizeof(FixedPosition),
    .short_size = sizeof(ShortPosition),
    .own_size = sizeof(CpuMd),
    .compute = WITH_PRECISION(cpu_compute),
    .padding = PADDING_ATOMS,
    .best_skin = best_skin,
    .host_bytes = 330,
    .host_bytes_per_neighbour = 1.25 * sizeof(int)};
