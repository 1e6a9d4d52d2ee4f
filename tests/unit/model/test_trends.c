#include "model/trends.h"
#include "model/wire.h"
#include "unit.h"

/* 4 CPUs of the site's, and 2 as a guest of physics. It waited for 7 s. */
static Job *job_of(struct arena *arena, int64_t start_s, int64_t end_s)
{
    Job *job = wire_new(arena, &job__descriptor);
    job->request = wire_new(arena, &job_request__descriptor);
    job->request->resources = wire_new(arena, &resources__descriptor);
    job->placement = wire_new(arena, &placement__descriptor);
    job->placement->partition = "main";
    for (int i = 0; i < 2; i++) {
        Share *share = wire_new(arena, &share__descriptor);
        share->cpus = i ? 2 : 4;
        share->condo = i ? "physics" : "";
        share->as_guest = i;
        ARENA_PUSH(arena, job->placement->shares, job->placement->n_shares, share);
    }
    job->submit_ms = (start_s - 20) * 1000;
    job->eligible_ms = (start_s - 7) * 1000;
    job->start_ms = start_s * 1000;
    job->end_ms = end_s * 1000;
    return job;
}

/* Three steps from 100 s to 130 s, and it is now 125 s. */
static Trends *trends_of(struct arena *arena, char *partition, char *condo)
{
    static const int64_t spans[][2] = {{50, 105}, {108, 0}, {110, 110}, {40, 60}, {130, 140}};
    ReadTrends asked = {.since_ms = 100000, .step_ms = 10000, .steps = 3};
    asked.partition = partition;
    asked.condo = condo;
    Trends *trends = NULL;
    assert_succeeds(trends_new(&asked, 125000, arena, &trends, &err));
    for (size_t i = 0; i < COUNT_OF(spans); i++)
        trends_add(trends, &asked, job_of(arena, spans[i][0], spans[i][1]));
    return trends;
}

TEST(attempts_count_in_the_steps_that_they_overlap)
{
    static const int64_t seconds[] = {5 + 2, 10, 5};
    AUTO_ARENA struct arena arena = {0};
    const Trends *all = trends_of(&arena, "", "");
    const Trends *physics = trends_of(&arena, "", "physics");
    for (size_t i = 0; i < 3; i++) {
        assert_int_equal((int64_t)all->steps[i]->cpu_s, 6 * seconds[i]);
        assert_int_equal((int64_t)all->steps[i]->guest_cpu_s, 2 * seconds[i]);
        assert_int_equal((int64_t)physics->steps[i]->cpu_s, 2 * seconds[i]);
        assert_int_equal(all->steps[i]->starts, i < 2);
        assert_int_equal((int64_t)all->steps[i]->longest_wait_s, i < 2 ? 7 : 0);
    }
    assert_int_equal(trends_of(&arena, "main", "")->steps[0]->starts, 1);
    assert_int_equal(trends_of(&arena, "other", "")->steps[0]->starts, 0);
    assert_int_equal(trends_of(&arena, "", "other")->steps[0]->starts, 0);
}

TEST(a_period_is_bounded)
{
    AUTO_ARENA struct arena arena = {0};
    Trends *trends = NULL;
    ReadTrends asked = READ_TRENDS__INIT;
    asked.steps = TRENDS_MOST_STEPS + 1;
    assert_fails(trends_new(&asked, 0, &arena, &trends, &err), ERR_INVALID, "steps");
    asked.steps = 2;
    assert_fails(trends_new(&asked, 0, &arena, &trends, &err), ERR_INVALID, "out of range");
    asked.step_ms = INT64_MAX;
    assert_fails(trends_new(&asked, 0, &arena, &trends, &err), ERR_INVALID, "out of range");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(attempts_count_in_the_steps_that_they_overlap),
        cmocka_unit_test(a_period_is_bounded),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
