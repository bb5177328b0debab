#include "unit.h"

#include "physics/verlet.h"

static const double ULP = NBODY_MIXED ? 0x1p-24 : 0x1p-53;

static StepRules rules_in_cube(double edge) {
    Model model = {.box.edges = {{edge, 0, 0}, {0, edge, 0}, {0, 0, edge}},
                   .units = units_of(UNITS_REDUCED),
                   .dt = 0.005,
                   .kinds.count = 1,
                   .pairs = {{{1, 1, 2.5}}},
                   .diameter = 1,
                   .cutoff = 2.5};
    assert_true(box_complete(&model.box));
    LjLaw table[1];
    return step_rules_for(&model, 0.3, table, NULL);
}

static PairFactors factors_between(const StepRules *rules, const double a[3], const double b[3]) {
    Site one = site_at(&rules->lattice, a, 0);
    Site other = site_at(&rules->lattice, b, 0);
    return pair_factors(&rules->laws, FORM_LJ, &one, &other);
}

static Separation separation_between(const StepRules *rules, const double a[3], const double b[3]) {
    Site one = site_at(&rules->lattice, a, 0);
    Site other = site_at(&rules->lattice, b, 0);
    return separation_of(&one, &other);
}

/* Products of two 24-bit integers are exact in 64 bits, and so is their rounding. */
TEST(both_sums_round_each_exact_product_to_even) {
    QuickSum quick = {0};
    WideSum wide = {0};
    int64_t expected = 0;
    for (int trial = 0; trial < QUICK_SUM_TERMS; trial++) {
        int64_t a = (int64_t)ldexp(sample(trial, 0), 2 + trial % 23);
        int64_t b = (int64_t)ldexp(sample(trial, 1), 2 + trial % 19);
        expected += llrint(ldexp((double)(a * b), -3));
        quick_sum_add(&quick, (real)a / 8, (real)b);
        wide_sum_add(&wide, (double)a / 8, (double)b);
    }
    assert_true(quick_sum_value(&quick, QUICK_SUM_TERMS) == (double)expected);
    assert_true(wide_sum_value(&wide) == (double)expected);
}

TEST(wide_sum_keeps_small_terms_beside_huge_ones) {
    WideSum sum = {0};
    wide_sum_add(&sum, 0x1.23456789p60, 0x1.87654321p37);
    wide_sum_add(&sum, -3, 7);
    wide_sum_add(&sum, 0x1.23456789p60, -0x1.87654321p37);
    assert_true(wide_sum_value(&sum) == -21);
}

TEST(forces_follow_the_formula_from_overlap_to_cutoff) {
    const StepRules rules = rules_in_cube(100);
    const Quanta *quanta = &rules.laws.quanta;
    for (int step = 0; step < 1240; step++) {
        double r = 0x1p-4 + 0x1p-9 * (step + 1);
        PairFactors factors =
            factors_between(&rules, (double[]){50 + r, 0, 0}, (double[]){50, 0, 0});
        WidePairs wide = {0};
        wide_pairs_add(&wide, &rules.laws, &factors, true);
        Felt felt = wide_pairs_result(&wide);
        double size = 48 * pow(r, -13) + 24 * pow(r, -7);
        assert_close(felt.sums[SUM_FORCE] * quanta->force, 48 * pow(r, -13) - 24 * pow(r, -7),
                     32 * ULP * size + quanta->force);
        assert_close(felt.sums[SUM_ENERGY] * quanta->energy, 4 * (pow(r, -12) - pow(r, -6)),
                     32 * ULP * size * r + quanta->energy);

        QuickPairs quick = {0};
        quick_pairs_add(&quick, &factors, true);
        assert_int_equal(quick_pairs_in_range(&quick, &rules.laws, 1), r > 0.76);
        Felt same = quick_pairs_result(&quick, 1, true);
        for (int k = 0; k < SUM_COUNT && r > 0.76; k++)
            assert_true(same.sums[k] == felt.sums[k]);
    }
}

TEST(a_pair_at_the_cutoff_does_not_interact) {
    StepRules rules = rules_in_cube(100);
    PairFactors factors = factors_between(&rules, (double[]){1.5, 2, 0}, (double[]){0, 0, 0});
    for (int k = 0; k < SUM_COUNT; k++)
        assert_true(factors.left[k] == 0);
}

TEST(the_inverse_root_is_good_to_the_last_places) {
    for (int trial = 0; trial < 100000; trial++) {
        real value = (real)ldexp(1 + sample(trial, 0), trial % 200 - 100);
        assert_close(real_inverse_root(value) * sqrtl(value), 1, 3 * ULP);
    }
}

TEST(separations_are_as_fine_far_from_the_origin) {
    StepRules rules = rules_in_cube(2e6);
    for (int trial = 0; trial < 1000; trial++) {
        double a[3] = {1e6 + 1e6 * sample(trial, 0), 0, 0};
        double b[3] = {a[0] + 5 * sample(trial, 1), 0, 0};
        double points = (a[0] - b[0]) * rules.lattice.scale;
        assert_close(separation_between(&rules, a, b).x, points, 1 + ULP * fabs(points));
    }
}

TEST(padding_is_out_of_range_of_any_particle) {
    StepRules rules = rules_in_cube(1000);
    for (int trial = 0; trial < 10000; trial++) {
        Site site = site_at(&rules.lattice, (double[]){0.1 * trial, 0, 0}, 0);
        Site padding = site_padding(
            padding_for(anchor_at(&rules.lattice, (AnchorPosition){{0.1F * (float)trial, 0, 0}})));
        assert_true(separation_of(&site, &padding).length2 > 15 * rules.laws.lj.cutoff2);
    }
}

TEST(a_site_moves_on_smoothly_where_its_particle_wraps) {
    StepRules rules = rules_in_cube(7.3);
    Motion motion = {{7.29, 0.01, 3}, {4, -4, 0}};
    Site site = site_at(&rules.lattice, motion.position, 0);
    const Felt nothing = {0};
    const Pass pass = {.open = true, .opening.factor = 1};
    const Label unmoved = {0};
    Mover mover = {motion, site, anchor_at(&rules.lattice, anchor_position(motion.position, 0, 0)),
                   1, &unmoved};
    Stepped stepped = verlet_step(&rules, &pass, MEASURE_NOTHING, &nothing, &mover);
    assert_close(stepped.motion.position[0], 0.01, 1e-14);
    assert_close(stepped.motion.position[1], 7.29, 1e-14);
    Label label = label_with_wraps(unmoved, (uint32_t)stepped.site.tag);
    assert_memory_equal(label.image, ((int32_t[]){1, -1, 0}), sizeof label.image);
    /* It goes 0.028 in a step, and half the skin is 0.15. */
    const ListAge ages[] = {LISTS_FRESH, LISTS_FRESH,  LISTS_FRESH,
                            LISTS_FRESH, LISTS_AGEING, LISTS_STALE};
    for (int step = 0; step < 6; step++) {
        assert_int_equal(stepped.lists, ages[step]);
        mover.motion = stepped.motion;
        mover.site = stepped.site;
        stepped = verlet_step(&rules, &pass, MEASURE_NOTHING, &nothing, &mover);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(both_sums_round_each_exact_product_to_even),
        cmocka_unit_test(wide_sum_keeps_small_terms_beside_huge_ones),
        cmocka_unit_test(forces_follow_the_formula_from_overlap_to_cutoff),
        cmocka_unit_test(a_pair_at_the_cutoff_does_not_interact),
        cmocka_unit_test(the_inverse_root_is_good_to_the_last_places),
        cmocka_unit_test(separations_are_as_fine_far_from_the_origin),
        cmocka_unit_test(padding_is_out_of_range_of_any_particle),
        cmocka_unit_test(a_site_moves_on_smoothly_where_its_particle_wraps)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
