#include "unit.h"

#include "system/parameters.h"
#include "system/spelling.h"

static bool takes(Parameters *parameters, const char *name, const char *text) {
    Problem problem = {0};
    return parameter_parse(parameters, parameter_find(name), text, name, &problem);
}

TEST(every_default_parses_and_survives_formatting) {
    Parameters parameters = {0};
    parameters_fill_defaults(&parameters);
    EACH_PARAMETER(row) {
        assert_int_equal(parameter_has(&parameters, row), row->fallback != NULL);
    }
    Parameters copy = {0};
    parameters_fill(&copy, &parameters);
    assert_memory_equal(&copy, &parameters, sizeof copy);
}

TEST(counts_take_the_forms_that_python_writes) {
    Parameters parameters = {0};
    assert_true(takes(&parameters, "steps", "1e6") && parameters.steps == 1000000);
    assert_true(takes(&parameters, "steps", "100.0") && parameters.steps == 100);
    assert_true(takes(&parameters, "seed", "9007199254740993"));
    assert_int_equal(parameters.seed, 9007199254740993);
}

TEST(times_take_clock_and_unit_forms) {
    Parameters parameters = {0};
    assert_true(takes(&parameters, "walltime", "01:02:03") && parameters.walltime == 3723);
    assert_true(takes(&parameters, "walltime", "02:30") && parameters.walltime == 150);
    assert_true(takes(&parameters, "walltime", "1.5h") && parameters.walltime == 5400);
    const Interval *interval = &parameters.checkpoint_every;
    assert_true(takes(&parameters, "checkpoint-every", "90"));
    assert_true(interval->steps == 90 && interval->seconds == 0);
    assert_true(takes(&parameters, "checkpoint-every", "90s"));
    assert_true(interval->steps == 0 && interval->seconds == 90);
}

TEST(malformed_values_are_refused) {
    const char *const cases[][2] = {
        {"steps", "1.5"},        {"steps", "-1"},      {"steps", ""},         {"steps", "10x"},
        {"steps", "1e99"},       {"dt", "nan"},        {"dt", "inf"},         {"dt", "0"},
        {"dt", "0,005"},         {"cells", "2,3"},     {"cells", "2,3,4,5"},  {"cells", "0"},
        {"walltime", "1:2:3:4"}, {"walltime", "1:-5"}, {"walltime", "1:30m"}, {"walltime", "soon"},
        {"expect", "abc"},       {"shift", "maybe"},   {"precision", "mix"},  {"precision", ""}};
    for (size_t k = 0; k < sizeof cases / sizeof cases[0]; k++)
        assert_false(takes(&(Parameters){0}, cases[k][0], cases[k][1]));
}

TEST(the_nearest_name_is_suggested) {
    assert_string_equal(parameter_nearest("cutof", FOR_RUN)->name, "cutoff");
    assert_string_equal(parameter_nearest("LogEvery", FOR_RUN)->name, "log-every");
    assert_string_equal(parameter_nearest("nsteps", STORED)->name, "steps");
}

TEST(only_slips_are_near) {
    const char *const slips[][2] = {{"stpes", "steps"},        {"cutof", "cutoff"},
                                    {"temp", "temperature"},   {"Ouput", "output"},
                                    {"wall-time", "walltime"}, {"DT", "dt"}};
    for (size_t k = 0; k < sizeof slips / sizeof slips[0]; k++) {
        assert_string_equal(parameter_nearest(slips[k][0], FOR_RUN)->name, slips[k][1]);
        assert_true(spelling_is_near(slips[k][0], slips[k][1]));
    }
    const char *const strangers[] = {"pressure", "velocity", "gpus", "np", "x", "", "verbose"};
    for (size_t k = 0; k < sizeof strangers / sizeof strangers[0]; k++)
        EACH_PARAMETER(row) {
            assert_false(spelling_is_near(strangers[k], row->name));
        }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_default_parses_and_survives_formatting),
        cmocka_unit_test(counts_take_the_forms_that_python_writes),
        cmocka_unit_test(times_take_clock_and_unit_forms),
        cmocka_unit_test(malformed_values_are_refused),
        cmocka_unit_test(the_nearest_name_is_suggested),
        cmocka_unit_test(only_slips_are_near)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
