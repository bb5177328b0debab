#include "unit.h"

#include "physics/arithmetic.h"
#include "physics/elementary.h"
#include "physics/exact_sum.h"
#include "system/fields.h"

#include <float.h>

static double sum_of(const double *values, int count) {
    ExactSum sum = {0};
    for (int k = 0; k < count; k++)
        exact_sum_add(&sum, values[k]);
    return exact_sum_value(&sum);
}

TEST(exact_sum_returns_any_single_value) {
    const double edges[] = {0, DBL_TRUE_MIN, -DBL_MIN, DBL_MAX, -DBL_MAX};
    for (size_t k = 0; k < sizeof edges / sizeof edges[0]; k++)
        assert_true(sum_of(&edges[k], 1) == edges[k]);
    for (int exponent = -1070; exponent < 1020; exponent++) {
        double value = ldexp(sample(exponent, 0), exponent);
        assert_true(sum_of(&value, 1) == value);
    }
}

TEST(exact_sum_survives_cancellation) {
    const double values[] = {1e300, -3.25, 1e-300, -1e300, 1, -1e-300};
    assert_true(sum_of(values, 6) == -2.25);
}

TEST(exact_sum_equals_integer_arithmetic_in_any_split) {
    ExactSum parts[3] = {0};
    int64_t expected = 0;
    for (int trial = 0; trial < 10000; trial++) {
        int64_t term = (int64_t)ldexp(sample(trial, 0), trial % 40);
        expected += term;
        exact_sum_add(&parts[trial % 3], ldexp((double)term, -20));
    }
    exact_sum_carry(&parts[1]);
    exact_sum_merge(&parts[0], &parts[1]);
    exact_sum_merge(&parts[0], &parts[2]);
    assert_true(exact_sum_value(&parts[0]) == ldexp((double)expected, -20));
}

/* The known answers that Random123 publishes for philox4x32 with 10 rounds. */
TEST(philox_gives_the_published_answers) {
    const uint32_t from_zeros[] = {0x6627e8d5, 0xe169c58d, 0xbc57ac4c, 0x9b00dbd8};
    RandomWords zeros = philox((RandomWords){{0, 0, 0, 0}}, 0);
    assert_memory_equal(zeros.words, from_zeros, sizeof from_zeros);
    const uint32_t from_pi[] = {0xd16cfe09, 0x94fdcceb, 0x5001e420, 0x24126ea1};
    RandomWords pi = philox((RandomWords){{0x243f6a88, 0x85a308d3, 0x13198a2e, 0x03707344}},
                            0x299f31d0a4093822U);
    assert_memory_equal(pi.words, from_pi, sizeof from_pi);
}

TEST(portable_functions_agree_with_libm) {
    for (int trial = 0; trial < 10000; trial++) {
        double value = ldexp(1 + sample(trial, 0), trial % 200 - 100);
        assert_close(portable_log(value), log(value), 1e-15 * fabs(log(value)));
        assert_close(portable_cube_root(value) / cbrt(value), 1, 1e-15);
        double power = ldexp(sample(trial, 1), trial % 20 - 10);
        assert_close(portable_exp(power) / exp(power), 1, 1e-15);
    }
}

TEST(normals_have_the_moments_of_a_gaussian) {
    enum { DRAWS = 250000 };
    double moments[5] = {0};
    double correlation = 0;
    for (int trial = 0; trial < DRAWS; trial++) {
        RandomNormals normals = random_normals(random_draw(1, RANDOM_LANGEVIN, trial, 0));
        for (int k = 0; k < 4; k++)
            for (int order = 1; order <= 4; order++)
                moments[order] += pow(normals.values[k], order) / (4 * DRAWS);
        correlation += normals.values[0] * normals.values[1] / DRAWS;
    }
    /* Four standard errors each. */
    assert_close(moments[1], 0, 0.004);
    assert_close(moments[2], 1, 0.006);
    assert_close(moments[3], 0, 0.016);
    assert_close(moments[4], 3, 0.04);
    assert_close(correlation, 0, 0.008);
}

TEST(state_hash_ignores_order_and_sees_every_bit) {
    Particle items[2] = {{.position = {1, 2, 3}, .velocity = {4, 5, 6}, .id = 1},
                         {.position = {7, 8, 9}, .velocity = {0, 1, 2}, .id = 2}};
    Particle swapped[2] = {items[1], items[0]};
    const Particles particles = {items, 2};
    uint64_t hash = fields_digest(&particles, HASHED);
    assert_int_equal(hash, fields_digest(&(Particles){swapped, 2}, HASHED));
    unsigned char *bytes = (unsigned char *)&items[0];
    for (size_t bit = 0; bit < 8 * offsetof(Particle, force); bit++) {
        bytes[bit / 8] ^= 1U << (bit % 8);
        assert_int_not_equal(hash, fields_digest(&particles, HASHED));
        bytes[bit / 8] ^= 1U << (bit % 8);
    }
}

TEST(arithmetic_is_sound) {
    volatile double one = 1;
    assert_int_equal(arithmetic_check(one, one), ARITHMETIC_SOUND);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(exact_sum_returns_any_single_value),
        cmocka_unit_test(exact_sum_survives_cancellation),
        cmocka_unit_test(exact_sum_equals_integer_arithmetic_in_any_split),
        cmocka_unit_test(philox_gives_the_published_answers),
        cmocka_unit_test(portable_functions_agree_with_libm),
        cmocka_unit_test(normals_have_the_moments_of_a_gaussian),
        cmocka_unit_test(state_hash_ignores_order_and_sees_every_bit),
        cmocka_unit_test(arithmetic_is_sound)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
