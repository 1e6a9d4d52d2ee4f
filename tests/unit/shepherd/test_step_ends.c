#include "model/step.h"
#include "shepherd/step_ends.h"
#include "unit.h"

static void add(struct step_ends *ends, uint32_t step)
{
    StepEnded ended = STEP_ENDED__INIT;
    ended.step = step;
    ended.end_ms = (int64_t)step + 1;
    step_ends_add(ends, &ended);
}

TEST(ends_are_found_in_whatever_order_they_came)
{
    struct step_ends ends = {0};
    for (uint32_t i = 0; i < 101; i++)
        add(&ends, i * 37 % 101 * 2);
    for (uint32_t step = 0; step < 202; step += 2) {
        assert_int_equal(step_ends_find(&ends, step)->end_ms, step + 1);
        assert_null(step_ends_find(&ends, step + 1));
    }
    step_ends_free(&ends);
}

TEST(an_end_is_sent_once_until_it_is_asked_for_again)
{
    struct step_ends ends = {0};
    add(&ends, 5);
    add(&ends, FIRST_UNLISTED_STEP);
    add(&ends, 2);
    step_ends_repeat(&ends, 5);
    step_ends_repeat(&ends, 9);
    assert_int_equal(step_ends_take_unsent(&ends)->step, 5);
    assert_int_equal(step_ends_take_unsent(&ends)->step, 2);
    assert_null(step_ends_take_unsent(&ends));
    step_ends_repeat(&ends, 5);
    assert_int_equal(step_ends_take_unsent(&ends)->step, 5);
    assert_null(step_ends_take_unsent(&ends));
    assert_non_null(step_ends_find(&ends, FIRST_UNLISTED_STEP));
    step_ends_free(&ends);
}

TEST(a_jobs_end_carries_the_latest_listed_steps)
{
    struct step_ends ends = {0};
    for (uint32_t step = 0; step < 1000; step++)
        add(&ends, step);
    add(&ends, FIRST_UNLISTED_STEP);
    Ended ended = ENDED__INIT;
    step_ends_attach(&ends, &ended);
    assert_int_equal(ended.n_steps, STEP_ENDS_LATEST);
    assert_int_equal(ended.steps[0]->step, 999);
    assert_int_equal(ended.steps[STEP_ENDS_LATEST - 1]->step, 1000 - STEP_ENDS_LATEST);
    step_ends_free(&ends);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(ends_are_found_in_whatever_order_they_came),
        cmocka_unit_test(an_end_is_sent_once_until_it_is_asked_for_again),
        cmocka_unit_test(a_jobs_end_carries_the_latest_listed_steps),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
