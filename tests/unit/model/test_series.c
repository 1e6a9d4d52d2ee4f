#include "model/series.h"
#include "unit.h"

static uint64_t total_cpu_ms(const struct series *series)
{
    uint64_t total = 0;
    for (size_t i = 0; i < series_steps(series); i++)
        total += series->cpu_ms[i];
    return total;
}

TEST(a_late_sample_is_spread_over_its_steps)
{
    struct series series = {0};
    series_extend(&series, 7500, 15000, 100);
    series_extend(&series, 15000, 0, 40);
    assert_int_equal(series_steps(&series), 3);
    assert_memory_equal(series.cpu_ms, ((uint64_t[]){10000, 5000, 0}), 3 * sizeof(uint64_t));
    assert_memory_equal(series.memory_kib, ((uint64_t[]){100, 100, 40}), 3 * sizeof(uint64_t));
}

TEST(a_month_keeps_its_total_and_its_peak_in_a_bounded_size)
{
    struct series series = {0};
    const int64_t samples = 30 * 86400 / 40;
    for (int64_t i = 1; i <= samples; i++)
        series_extend(&series, i * 40000, 256 * 39999, i == 1234 ? 1 << 30 : 1 << 28);
    assert_in_range(series_steps(&series), SERIES_MOST_STEPS / 2, SERIES_MOST_STEPS);
    assert_int_equal(total_cpu_ms(&series), samples * 256 * 39999);
    assert_int_equal(series.memory_kib[INT64_C(1233) * 40000 / series_step_ms(&series)], 1 << 30);
    Series view = series_view(&series);
    assert_in_range(series__get_packed_size(&view), 1, 1300);
}

TEST(nodes_with_different_steps_add_up)
{
    struct series brief = {0};
    struct series lasting = {0};
    series_extend(&brief, 20000, 20000, 5);
    series_extend(&lasting, 1000000, 2000000, 7);
    Series views[] = {series_view(&brief), series_view(&lasting)};
    for (size_t first = 0; first < 2; first++) {
        struct series sum = {0};
        series_add(&sum, &views[first]);
        series_add(&sum, &views[1 - first]);
        assert_int_equal(series_step_ms(&sum), 10000);
        assert_int_equal(total_cpu_ms(&sum), 2020000);
        assert_int_equal(sum.memory_kib[1], 12);
        assert_int_equal(sum.memory_kib[2], 7);
    }
}

TEST(a_malformed_series_adds_nothing)
{
    struct series good = {0};
    series_extend(&good, 20000, 20000, 5);
    Series bad[] = {series_view(&good), series_view(&good), series_view(&good), series_view(&good)};
    bad[0].doublings = 63;
    bad[1].length_ms = INT64_MAX;
    bad[2].length_ms = -1;
    bad[3].n_memory_kib = 1;
    struct series sum = {0};
    for (size_t i = 0; i < COUNT_OF(bad); i++)
        series_add(&sum, &bad[i]);
    series_add(&sum, NULL);
    assert_int_equal(series_steps(&sum), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_late_sample_is_spread_over_its_steps),
        cmocka_unit_test(a_month_keeps_its_total_and_its_peak_in_a_bounded_size),
        cmocka_unit_test(nodes_with_different_steps_add_up),
        cmocka_unit_test(a_malformed_series_adds_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
