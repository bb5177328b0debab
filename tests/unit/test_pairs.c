#include "unit.h"

#include "cpu/cpu.h"
#include "md/update.h"
#include "physics/short_position.h"

static const double ULP = NBODY_MIXED ? 0x1p-24 : 0x1p-53;

static Atoms atoms_in_cube(double edge) {
    Model model = {.box.edges = {{edge, 0, 0}, {0, edge, 0}, {0, 0, edge}},
                   .units = units_of(UNITS_REDUCED),
                   .dt = 0.005,
                   .types.count = 1,
                   .pair_style = pair_style_of(INTERACTION_LJ),
                   .pairs = {{{1, {1}, 2.5}}},
                   .diameter = 1,
                   .cutoff = 2.5};
    assert_true(box_complete(&model.box));
    const Comm comm = {.ranks = 1};
    Md md = {.engine = {.comm = &comm, .model = &model, .device = cpu_open(&comm, 1)},
             .kernels = &(MdKernels){0},
             .atoms.box = model.box,
             .skin = 0.3};
    md_set_constants(&md);
    md.engine.device->destroy(md.engine.device);
    return md.atoms;
}

static MdConstants constants_in_cube(double edge) {
    const Atoms atoms = atoms_in_cube(edge);
    return *constants_of(&atoms);
}

static PairFactors factors_between(const MdConstants *constants, const double a[3],
                                   const double b[3]) {
    FixedPosition one = fixed_at(&constants->fixed_grid, a, 0);
    FixedPosition other = fixed_at(&constants->fixed_grid, b, 0);
    return pair_factors(&constants->coefficients, constants->coefficients.style, &one, &other);
}

static Separation separation_between(const MdConstants *constants, const double a[3],
                                     const double b[3]) {
    FixedPosition one = fixed_at(&constants->fixed_grid, a, 0);
    FixedPosition other = fixed_at(&constants->fixed_grid, b, 0);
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
    const MdConstants constants = constants_in_cube(100);
    const Coefficients *scale = &constants.coefficients;
    for (int step = 0; step < 1240; step++) {
        double r = 0x1p-4 + 0x1p-9 * (step + 1);
        PairFactors factors =
            factors_between(&constants, (double[]){50 + r, 0, 0}, (double[]){50, 0, 0});
        WidePairs wide = {0};
        wide_pairs_add(&wide, &constants.coefficients, &factors, true);
        ForceSums sums = wide_pairs_result(&wide);
        double size = 48 * pow(r, -13) + 24 * pow(r, -7);
        assert_close(sums.values[SUM_FORCE] * scale->force_unit, 48 * pow(r, -13) - 24 * pow(r, -7),
                     32 * ULP * size + scale->force_unit);
        assert_close(sums.values[SUM_ENERGY] * scale->energy_unit, 4 * (pow(r, -12) - pow(r, -6)),
                     32 * ULP * size * r + scale->energy_unit);

        QuickPairs quick = {0};
        quick_pairs_add(&quick, &factors, true);
        assert_int_equal(quick_pairs_in_range(&quick, &constants.coefficients, 1), r > 0.76);
        ForceSums same = quick_pairs_result(&quick, 1, true);
        for (int k = 0; k < SUM_COUNT && r > 0.76; k++)
            assert_true(same.values[k] == sums.values[k]);
    }
}

TEST(a_pair_at_the_cutoff_does_not_interact) {
    MdConstants constants = constants_in_cube(100);
    PairFactors factors = factors_between(&constants, (double[]){1.5, 2, 0}, (double[]){0, 0, 0});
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
    MdConstants constants = constants_in_cube(2e6);
    for (int trial = 0; trial < 1000; trial++) {
        double a[3] = {1e6 + 1e6 * sample(trial, 0), 0, 0};
        double b[3] = {a[0] + 5 * sample(trial, 1), 0, 0};
        double points = (a[0] - b[0]) * constants.fixed_grid.scale;
        assert_close(separation_between(&constants, a, b).x, points, 1 + ULP * fabs(points));
    }
}

TEST(padding_is_out_of_range_of_any_particle) {
    MdConstants constants = constants_in_cube(1000);
    for (int trial = 0; trial < 10000; trial++) {
        FixedPosition atom = fixed_at(&constants.fixed_grid, (double[]){0.1 * trial, 0, 0}, 0);
        FixedPosition padding = fixed_padding(padding_for(reference_packed(
            &constants.fixed_grid, (ReferencePosition){{0.1F * (float)trial, 0, 0}})));
        assert_true(separation_of(&atom, &padding).length2 >
                    15 * constants.coefficients.pair.cutoff2);
    }
}

TEST(the_exponential_is_good_to_the_last_places) {
    for (int trial = 0; trial < 100000; trial++) {
        real value = (real)(84 * sample(trial, 0));
        assert_close(real_exp(value) / expl(value), 1, 3 * ULP);
    }
    assert_true(real_exp((real)1e30) > 1e18 && real_exp((real)-1e30) < 1e-18);
}

/* With one copy of the state as both. */
TEST(a_fixed_position_moves_on_smoothly_where_its_atom_wraps) {
    Atoms atoms = atoms_in_cube(7.3);
    const FixedGrid *grid = &constants_of(&atoms)->fixed_grid;
    double motion[MOTION_PLANES] = {7.29, 0.01, 3, 4, -4, 0};
    FixedPosition fixed = fixed_at(grid, motion, 0);
    uint64_t reference = reference_packed(grid, reference_position(motion, 0, 0));
    Forecast forecast = 0;
    Tally tally = {.status = status_quiet()};
    atoms.motion = atoms.next_motion = (Planes){motion, 1};
    atoms.fixed = atoms.next_fixed = &fixed;
    atoms.packed_references = &reference;
    atoms.forecast = &forecast;
    atoms.tally = &tally;
    atoms.mass = (double[]){1};
    atoms.slot = (int[]){0};
    atoms.attributes = &(Attributes){0};
    atoms.update = (Update){.drift = true, .before_first_kick.factor = 1};
    /* It goes 0.028 in a step, and half the skin is 0.15. */
    const ListAge ages[] = {LISTS_FRESH, LISTS_FRESH,  LISTS_FRESH,
                            LISTS_FRESH, LISTS_AGEING, LISTS_STALE};
    for (int step = 0; step < 6; step++) {
        update_atom(&atoms, 0, &(ForceSums){0}, false, (double[TOTAL_COUNT]){0});
        assert_int_equal(tally.status.lists, ages[step]);
        assert_close(motion[0], 0.01 + 0.02 * step, 1e-14);
        assert_close(motion[1], 7.29 - 0.02 * step, 1e-14);
    }
    int32_t image[3] = {0, 0, 0};
    image_add_wraps(image, (uint32_t)fixed.flags);
    assert_memory_equal(image, ((int32_t[]){1, -1, 0}), sizeof image);
}

TEST(a_short_position_is_restored_from_anywhere_in_reach) {
    const Model model = {.box.edges = {{900, 0, 0}, {0, 900, 0}, {0, 0, 900}}, .cutoff = 2.5};
    const FixedGrid grid = fixed_grid_for(&model.box, model.cutoff);
    assert_close(short_position_reach(&model), 0.25, 0);
    assert_int_equal(sizeof(ShortPosition), NBODY_MIXED ? 10 : 18);
    for (int trial = 0; trial < 10000; trial++) {
        double at[3];
        double near[3];
        for (int k = 0; k < 3; k++) {
            at[k] = 1800 * sample(trial, k);
            near[k] = at[k] + 0.4999 * sample(trial, 3 + k);
        }
        const FixedPosition atom = fixed_at(&grid, at, (uint32_t)trial % MOST_TYPES);
        const FixedPosition reference = fixed_at(&grid, near, 0);
        const FixedPosition restored = position_restored(position_shortened(&atom), &reference);
        assert_true(separation_of(&atom, &restored).length2 == 0);
        assert_int_equal(restored.flags, atom.flags);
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
        cmocka_unit_test(a_short_position_is_restored_from_anywhere_in_reach),
        cmocka_unit_test(padding_is_out_of_range_of_any_particle),
        cmocka_unit_test(the_exponential_is_good_to_the_last_places),
        cmocka_unit_test(a_fixed_position_moves_on_smoothly_where_its_atom_wraps)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
