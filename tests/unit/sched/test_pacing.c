#include "base/macros.h"
#include "sched/allocations/pacing.h"
#include "unit.h"

#define NOW_MS INT64_C(1800000000000)

TEST(each_failure_doubles_the_pause_up_to_a_limit_and_a_success_ends_it)
{
    static const int64_t pauses_s[] = {5, 10, 20, 40, 80, 160, 320, 600, 600};
    struct pacing pacing = {0};
    assert_true(pacing_may_ask(&pacing, NOW_MS));
    for (size_t i = 0; i < COUNT_OF(pauses_s); i++) {
        pacing_failed(&pacing, NOW_MS);
        assert_false(pacing_may_ask(&pacing, NOW_MS + pauses_s[i] * 1000 - 1));
        assert_true(pacing_may_ask(&pacing, NOW_MS + pauses_s[i] * 1000));
    }
    pacing_succeeded(&pacing);
    assert_true(pacing_may_ask(&pacing, NOW_MS));
}

static int count_polls_in_an_hour(bool always_news)
{
    struct pacing pacing = {0};
    int polls = 0;
    for (int64_t at_ms = NOW_MS; at_ms < NOW_MS + 3600000; at_ms += 100) {
        if (always_news)
            pacing_expect_news(&pacing, at_ms);
        if (pacing_poll_is_due(&pacing, at_ms)) {
            pacing_polled(&pacing, at_ms);
            polls++;
        }
    }
    return polls;
}

TEST(polls_come_once_a_minute_in_quiet_and_never_more_than_once_a_second)
{
    assert_int_equal(count_polls_in_an_hour(false), 65);
    assert_int_equal(count_polls_in_an_hour(true), 3600);
}

TEST(a_clock_that_steps_back_lengthens_no_pause)
{
    struct pacing pacing = {0};
    pacing_failed(&pacing, NOW_MS);
    pacing_polled(&pacing, NOW_MS);
    assert_true(pacing_may_ask(&pacing, NOW_MS - 3600000));
    assert_true(pacing_poll_is_due(&pacing, NOW_MS - 3600000));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_failure_doubles_the_pause_up_to_a_limit_and_a_success_ends_it),
        cmocka_unit_test(polls_come_once_a_minute_in_quiet_and_never_more_than_once_a_second),
        cmocka_unit_test(a_clock_that_steps_back_lengthens_no_pause),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
