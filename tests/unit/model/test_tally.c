#include "model/efficiency.h"
#include "model/tally.h"
#include "model/wire.h"
#include "unit.h"

/* 4 CPUs and 1 GiB on each of two nodes. */
static Job *job_of(struct arena *arena, char *user, int64_t start_s, int64_t end_s)
{
    Job *job = wire_new(arena, &job__descriptor);
    job->owner = wire_new(arena, &owner__descriptor);
    job->owner->user_name = user;
    job->request = wire_new(arena, &job_request__descriptor);
    job->placement = wire_new(arena, &placement__descriptor);
    for (int i = 0; i < 2; i++) {
        Share *share = wire_new(arena, &share__descriptor);
        share->cpus = 4;
        share->memory_mib = 1024;
        ARENA_PUSH(arena, job->placement->shares, job->placement->n_shares, share);
    }
    job->start_ms = start_s * 1000;
    job->end_ms = end_s * 1000;
    return job;
}

TEST(attempts_are_clipped_to_the_period)
{
    static const struct {
        int64_t start_s, end_s, suspended_s, suspended_at_s, counted_s, attempts;
    } cases[] = {
        {120, 150, 0, 0, 30, 1}, {50, 130, 0, 0, 30, 1}, {180, 900, 0, 0, 20, 1},
        {10, 900, 0, 0, 100, 1}, {10, 100, 0, 0, 0, 0},  {200, 300, 0, 0, 0, 0},
        {160, 0, 0, 0, 40, 1},   {0, 150, 0, 0, 0, 0},   {110, 190, 20, 0, 60, 1},
        {110, 0, 0, 140, 30, 1}, {150, 150, 0, 0, 0, 1},
    };
    AUTO_ARENA struct arena arena = {0};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        AUTO_TALLY struct tally tally = {100000, 200000, 1000000};
        Job *job = job_of(&arena, "ada", cases[i].start_s, cases[i].end_s);
        job->suspended_for_ms = cases[i].suspended_s * 1000;
        job->suspend_ms = cases[i].suspended_at_s * 1000;
        tally_add(&tally, job);
        const struct tally_sum *sum = &tally.cells[0].sum;
        assert_int_equal(sum->attempts, cases[i].attempts);
        assert_int_equal((int64_t)sum->seconds[TALLY_CPUS], 8 * cases[i].counted_s);
        assert_int_equal((int64_t)sum->seconds[TALLY_MEMORY_MIB], 2048 * cases[i].counted_s);
    }
}

TEST(a_tally_does_not_grow_with_its_jobs)
{
    AUTO_ARENA struct arena arena = {0};
    AUTO_TALLY struct tally tally = {0, 100000, 100000};
    Job *jobs[] = {job_of(&arena, "bo", 1, 2), job_of(&arena, "ada", 1, 3)};
    size_t used = 0;
    for (size_t i = 0; i < 10000; i++) {
        tally_add(&tally, jobs[i % 2]);
        used = i == 1 ? tally.arena.used : used;
    }
    assert_int_equal(tally.count, 2);
    assert_int_equal(tally.arena.used, used);
    assert_string_equal(tally.cells[0].user, "ada");
    assert_int_equal((int64_t)tally.cells[0].sum.seconds[TALLY_NODES], 5000 * 2 * 2);
}

TEST(efficiency_sums_cpu_time_and_takes_the_highest_peak)
{
    AUTO_ARENA struct arena arena = {0};
    Job *job = job_of(&arena, "ada", 10, 20);
    struct efficiency unmeasured = efficiency_of(job, NULL, 0, 30000);
    assert_true(efficiency_of_cpus(&unmeasured) < 0 && efficiency_of_memory(&unmeasured) < 0);

    job->outcome = wire_new(&arena, &outcome__descriptor);
    job->outcome->run_ms = 10000;
    job->outcome->user_cpu_us = 5000000;
    job->outcome->peak_memory_kib = 1024;
    job->steps_system_cpu_us = 15000000;
    Step *steps[2];
    for (uint32_t attempt = 0; attempt < COUNT_OF(steps); attempt++) {
        steps[attempt] = wire_new(&arena, &step__descriptor);
        steps[attempt]->attempt = attempt;
        steps[attempt]->outcome = wire_new(&arena, &outcome__descriptor);
        steps[attempt]->outcome->user_cpu_us = 15000000;
        steps[attempt]->outcome->peak_memory_kib = UINT64_C(524288) << attempt;
    }
    struct efficiency efficiency = efficiency_of(job, steps, COUNT_OF(steps), 30000);
    assert_int_equal((int)(efficiency_of_cpus(&efficiency) * 100), 25);
    assert_int_equal((int)(efficiency_of_memory(&efficiency) * 100), 50);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(attempts_are_clipped_to_the_period),
        cmocka_unit_test(a_tally_does_not_grow_with_its_jobs),
        cmocka_unit_test(efficiency_sums_cpu_time_and_takes_the_highest_peak),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
