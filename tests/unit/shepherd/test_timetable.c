#include "shepherd/timetable.h"

#include "model/job.h"
#include "unit.h"

static struct timetable started_at_1000(int64_t limit_s, int64_t lead_s)
{
    struct timetable timetable = {.has_warning = true, .warning_lead_ms = lead_s * 1000};
    timetable_set_limit(&timetable, limit_s, 1000);
    timetable_set_running(&timetable, true, 1000);
    return timetable;
}

TEST(suspended_time_is_not_counted)
{
    struct timetable timetable = started_at_1000(60, 10);
    assert_int_equal(timetable_limit_due_ms(&timetable), 61000);
    timetable_set_running(&timetable, false, 5000);
    assert_int_equal(timetable_limit_due_ms(&timetable), TIMETABLE_NEVER);
    timetable_set_running(&timetable, true, 105000);
    assert_int_equal(timetable_run_ms(&timetable, 106000), 5000);
    assert_int_equal(timetable_limit_due_ms(&timetable), 161000);
    assert_int_equal(timetable_warning_due_ms(&timetable), 151000);
}

TEST(a_warning_is_repeated_only_if_it_moves_into_the_future)
{
    struct timetable timetable = started_at_1000(60, 10);
    timetable.warned = true;
    timetable_set_limit(&timetable, 60, 55000);
    timetable_set_limit(&timetable, 62, 55000);
    assert_int_equal(timetable_warning_due_ms(&timetable), TIMETABLE_NEVER);
    timetable_set_limit(&timetable, 120, 55000);
    assert_int_equal(timetable_warning_due_ms(&timetable), 111000);
}

TEST(a_script_gets_time_to_trap_an_early_warning)
{
    struct timetable timetable = started_at_1000(60, 60);
    assert_int_equal(timetable_warning_due_ms(&timetable), 6000);
}

TEST(nothing_falls_due_without_a_limit)
{
    struct timetable timetable = started_at_1000(TIME_UNLIMITED, 10);
    assert_int_equal(timetable_limit_due_ms(&timetable), TIMETABLE_NEVER);
    assert_int_equal(timetable_warning_due_ms(&timetable), TIMETABLE_NEVER);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(suspended_time_is_not_counted),
        cmocka_unit_test(a_warning_is_repeated_only_if_it_moves_into_the_future),
        cmocka_unit_test(a_script_gets_time_to_trap_an_early_warning),
        cmocka_unit_test(nothing_falls_due_without_a_limit),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
