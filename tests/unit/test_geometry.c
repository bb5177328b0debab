#include "unit.h"

#include "cpu/md/state.h"
#include "gravity/keys.h"
#include "md/md.h"
#include "system/particles.h"

#include <stdlib.h>

static Box tilted_box(void) {
    Box box = {.edges = {{9, 0, 0}, {3, 8, 0}, {-2, 1, 10}}};
    assert_true(box_complete(&box));
    return box;
}

TEST(box_has_the_volume_and_heights_of_its_edges) {
    Box box = tilted_box();
    assert_close(box.volume, 720, 1e-12);
    assert_close(box.heights[2], 10, 1e-14);
    Box flat = {.edges = {{1, 0, 0}, {0, 1, 0}, {1, 1, 0}}};
    assert_false(box_complete(&flat));
}

TEST(wrapping_takes_off_whole_edges) {
    Box box = tilted_box();
    double position[3] = {1 + 2 * 9 - 3 - 2 * 4, 1 - 8 + 4, 1 + 40};
    double crossings[3];
    assert_true(box_wrap(&box, position, crossings));
    assert_memory_equal(crossings, ((double[]){2, -1, 4}), sizeof crossings);
    assert_memory_equal(position, ((double[]){1, 1, 1}), sizeof position);
    assert_false(box_wrap(&box, position, crossings));
}

TEST(the_bins_follow_the_particles_not_the_volume) {
    Box box = {.edges = {{1e6, 0, 0}, {0, 1e6, 0}, {0, 0, 1}}};
    assert_true(box_complete(&box));
    Binning binning = binning_plan(&box, &(Region){{0, 0, 0}, {1, 1, 1}}, 3, 1000);
    assert_true(binning.squeezed);
    static int64_t counts[1 << 16];
    static double edges[1 << 16];
    binning_squeeze(NULL, &binning, 1000, counts, edges);
    assert_in_range(binning_bin_count(&binning), 1, 20000);
    assert_true(binning.bin_size[2] >= 0.5F);
}

TEST(any_forecast_leaves_a_reference_within_its_lead) {
    const double position[3] = {0, 0, 0};
    float longest = 0;
    for (Forecast forecast = 0; forecast < 1U << 31; forecast += 4099) {
        ReferencePosition reference = reference_position(position, forecast, 0.125F);
        longest = fmaxf(longest, hypotf(hypotf(reference.at[0], reference.at[1]), reference.at[2]));
    }
    assert_close(longest, 0.125, 1e-7);
}

/* Regions of 10 in a ring. Beyond a reach and two leads of 10, the second next is a neighbour. */
TEST(a_rank_swaps_counts_only_with_those_in_reach) {
    enum { RANKS = 100 };
    Box box = {.edges = {{1000, 0, 0}, {0, 10, 0}, {0, 0, 10}}};
    assert_true(box_complete(&box));
    Region regions[RANKS];
    for (int rank = 0; rank < RANKS; rank++)
        regions[rank] = (Region){{0.01 * rank, 0, 0}, {0.01 * (rank + 1), 1, 1}};
    const Decomposition ring = {.ranks = RANKS, .regions = regions};
    const Comm comm = {.rank = 0, .ranks = RANKS};
    HaloPlan near = halo_plan_create(&comm, &ring, &box, 9, 0.4);
    assert_int_equal(near.neighbour_count, 3);
    assert_memory_equal(near.neighbours, ((int[]){0, 1, 99}), 3 * sizeof(int));
    HaloPlan far = halo_plan_create(&comm, &ring, &box, 9, 0.6);
    assert_int_equal(far.neighbour_count, 5);
    assert_memory_equal(far.neighbours, ((int[]){0, 1, 2, 98, 99}), 5 * sizeof(int));
    halo_plan_destroy(&near);
    halo_plan_destroy(&far);
}

static int compare_keys(const void *a, const void *b) {
    return keyed_body_before(a, b) ? -1 : keyed_body_before(b, a);
}

/* Across the boundary between a key's two words, and at its last levels. */
TEST(the_curve_steps_from_each_bin_to_a_neighbour) {
    enum { SIDE = 16, BINS = SIDE * SIDE * SIDE };
    const int shifts[] = {0, 19, 38};
    for (int k = 0; k < 3; k++) {
        KeyedBody bins[BINS];
        for (uint64_t bin = 0; bin < BINS; bin++) {
            const uint64_t steps[3] = {bin % SIDE << shifts[k], bin / SIDE % SIDE << shifts[k],
                                       bin / SIDE / SIDE << shifts[k]};
            bins[bin] = (KeyedBody){.key = hilbert_key(steps), .index = (int)bin};
        }
        qsort(bins, BINS, sizeof bins[0], compare_keys);
        for (int bin = 1; bin < BINS; bin++) {
            int apart = abs(bins[bin].index - bins[bin - 1].index);
            assert_true(apart == 1 || apart == SIDE || apart == SIDE * SIDE);
        }
        assert_int_equal(key_common_level(bins[0].key, bins[BINS - 1].key),
                         KEY_LEVELS - 4 - shifts[k]);
    }
}

static int count_images_within(const Box *box, const double a[3], const double b[3],
                               double list_cutoff) {
    int found = 0;
    for (int image = 0; image < 27; image++) {
        const int shift[3] = {image % 3 - 1, image / 3 % 3 - 1, image / 9 - 1};
        double apart[3];
        vector_times_matrix((double[]){shift[0], shift[1], shift[2]}, box->edges, apart);
        for (int k = 0; k < 3; k++)
            apart[k] += b[k] - a[k];
        found += length_squared(apart) > 0 && length_squared(apart) < list_cutoff * list_cutoff;
    }
    return found;
}

static void check_lists(const Comm *comm, Simd simd) {
    enum { COUNT = 600 };
    Model model = {.box = tilted_box(),
                   .precision = PRECISION_MIXED,
                   .particles = COUNT,
                   .types.count = 1,
                   .cutoff = 2.5,
                   .pair_style = pair_style_of(INTERACTION_LJ),
                   .pairs = {{{1, {1}, 2.5}}},
                   .units = units_of(UNITS_REDUCED)};
    Particles particles = particles_create(comm, COUNT);
    for (int i = 0; i < COUNT; i++)
        vector_times_matrix((double[]){0.5 + sample(i, 0), 0.5 + sample(i, 1), 0.5 + sample(i, 2)},
                            model.box.edges, particles.items[i].position);
    Timers timers = {0};
    Device *device = cpu_open(comm, 1);
    ((Cpu *)device)->simd = simd;
    Parameters parameters = {0};
    parameters_set(&parameters, "skin", "0.3");
    Engine *engine = md_create(
        (Engine){.comm = comm, .model = &model, .timers = &timers, .device = device}, &parameters);
    engine->methods.start(engine, &particles);

    const Atoms *atoms = &((Md *)engine)->atoms;
    double positions[COUNT][3];
    for (int i = 0; i < COUNT; i++)
        planes_load(atoms->motion, POSITION, i, positions[i]);
    for (int i = 0; i < COUNT; i++) {
        int needed = 0;
        int allowed = 0;
        for (int j = 0; j < COUNT; j++) {
            needed += count_images_within(&model.box, positions[i], positions[j], 2.8);
            allowed += count_images_within(&model.box, positions[i], positions[j], 2.802);
        }
        assert_in_range(atoms->lists.lengths[i], needed, allowed);
    }
    engine_destroy(engine);
    device->destroy(device);
}

static double volume_of(const Region *region) {
    double volume = 1;
    for (int k = 0; k < 3; k++)
        volume *= region->high[k] - region->low[k];
    return volume;
}

/* Three nodes of four ranks, dealt out in turn. Each node gets one box, and each rank its share. */
static void check_cuts(const Comm *comm) {
    enum { NODES = 3, RANKS = 12, POINTS = 24000 };
    const Box box = tilted_box();
    int nodes[RANKS];
    for (int rank = 0; rank < RANKS; rank++)
        nodes[rank] = rank % NODES;
    WeightedPoint *points = calloc(POINTS, sizeof *points);
    assert_non_null(points);
    for (int i = 0; i < POINTS; i++) {
        const double crowded[3] = {pow(sample(i, 0) + 0.5, 3), sample(i, 1) + 0.5,
                                   sample(i, 2) + 0.5};
        vector_times_matrix(crowded, box.edges, points[i].position);
        points[i].weight = 1;
    }
    Decomposition cuts = decomposition_create(comm, &box, nodes, RANKS, points, POINTS);
    int owned[RANKS] = {0};
    for (int i = 0; i < POINTS; i++)
        owned[decomposition_owner(cuts.cuts, RANKS, &box, points[i].position)]++;
    for (int node = 0; node < NODES; node++) {
        double volume = 0;
        Region all = cuts.regions[node];
        for (int rank = node; rank < RANKS; rank += NODES) {
            const Region *region = &cuts.regions[rank];
            assert_close(owned[rank], (double)POINTS / RANKS, 0.05 * POINTS / RANKS);
            volume += volume_of(region);
            for (int k = 0; k < 3; k++) {
                all.low[k] = fmin(all.low[k], region->low[k]);
                all.high[k] = fmax(all.high[k], region->high[k]);
            }
        }
        assert_close(volume_of(&all), volume, 1e-12);
    }
    decomposition_destroy(&cuts);
    free(points);
}

/* MPI starts only once in a process. */
TEST(lists_match_all_pairs_and_cuts_follow_nodes) {
    Comm comm;
    comm_start(&comm);
    check_lists(&comm, SIMD_BASELINE);
    check_lists(&comm, cpu_simd());
    check_cuts(&comm);
    comm_finish(&comm);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(box_has_the_volume_and_heights_of_its_edges),
        cmocka_unit_test(wrapping_takes_off_whole_edges),
        cmocka_unit_test(the_bins_follow_the_particles_not_the_volume),
        cmocka_unit_test(any_forecast_leaves_a_reference_within_its_lead),
        cmocka_unit_test(a_rank_swaps_counts_only_with_those_in_reach),
        cmocka_unit_test(the_curve_steps_from_each_bin_to_a_neighbour),
        cmocka_unit_test(lists_match_all_pairs_and_cuts_follow_nodes)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
