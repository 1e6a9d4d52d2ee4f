#include "asks.h"
#include "core/listing/listing.h"
#include "core/why/outlook.h"

/* Seconds from the rig's start; -1 for none. */
static int64_t estimate_s(struct rig *rig, const char *job)
{
    JobFilter filter = JOB_FILTER__INIT;
    ARENA_PUSH(&rig->arena, filter.jobs, filter.n_jobs, rig_ref(job, &rig->arena));
    ListJobs asked = LIST_JOBS__INIT;
    asked.filter = &filter;
    struct listing *listing = NULL;
    assert_succeeds(listing_new(rig->core, &asked, &listing, &err));
    struct outlook *outlook = outlook_new();
    listing_estimate(listing, rig->core, outlook);
    outlook_run(outlook);
    const JobList *list = listing_next(listing, rig->core, &rig->arena)->job_list;
    assert_int_equal(list->n_jobs, 1);
    int64_t start_ms = list->jobs[0]->expected_start_ms;
    listing_free(listing);
    outlook_free(outlook);
    return start_ms ? (start_ms - RIG_START_MS) / 1000 : -1;
}

static int64_t tried_s(struct rig *rig, struct submission submission)
{
    submission.test_only = true;
    const Reply *reply = ask_submit(rig, submission);
    assert_int_equal(reply_code(reply), ERR_NONE);
    return reply->submitted->start_ms ? (reply->submitted->start_ms - RIG_START_MS) / 1000 : -1;
}

#define TRIED_S(...) tried_s(rig, (struct submission){__VA_ARGS__})

RIG_TEST(estimates_count_backfill_and_follow_changes)
{
    SUBMIT(.cpus = 4, .time_limit_s = 100);
    SUBMIT(.nodes = 2, .cpus = 4, .time_limit_s = 50);
    SUBMIT(.time_limit_s = 200);
    assert_int_equal(estimate_s(rig, "2"), 100);
    assert_int_equal(estimate_s(rig, "3"), 150);
    assert_int_equal(TRIED_S(.time_limit_s = 100), 0);
    rig_pass_ms(rig, 10000);
    assert_int_equal(TRIED_S(.time_limit_s = 100), 150);
    UPDATE(ALICE, "1", TIME_LIMIT_ADD_S, -40, NULL);
    assert_int_equal(estimate_s(rig, "2"), 60);
    ACT(ALICE, HOLD, "2");
    assert_int_equal(estimate_s(rig, "2"), -1);
    assert_job("3", "RUNNING");
}

RIG_TEST(estimates_count_begin_times_throttles_and_dependencies)
{
    SUBMIT(.time_limit_s = 100, .begin_ms = RIG_START_MS + 30000, .name = "one");
    SUBMIT(.time_limit_s = 10, .array = "1-5", .throttle = 2, .after = "ok:1");
    SUBMIT(.time_limit_s = 10, .after = "any:2");
    SUBMIT(.time_limit_s = 10, .after = "start:1+60");
    SUBMIT(.time_limit_s = 10, .after = "notok:1");
    SUBMIT(.time_limit_s = 10, .after = "ok:3?ok:4");
    SUBMIT(.time_limit_s = 10, .after = "singleton", .name = "one");
    SUBMIT(.time_limit_s = 10, .after = "ok:5");
    SUBMIT(.time_limit_s = 10, .after = "ok:1", .deadline_ms = RIG_START_MS + 60000);
    static const struct {
        const char *job;
        int64_t start_s;
    } rows[] = {{"1", 30},  {"2", 130}, {"3", 160}, {"4", 90}, {"5", -1},
                {"6", 100}, {"7", 130}, {"8", -1},  {"9", -1}};
    for (size_t i = 0; i < COUNT_OF(rows); i++)
        assert_int_equal(estimate_s(rig, rows[i].job), rows[i].start_s);
    assert_int_equal(TRIED_S(.after = "ok:3"), 170);
    assert_int_equal(TRIED_S(.after = "singleton", .name = "one"), 140);
    assert_int_equal(TRIED_S(.after = "notok:3"), -1);
}

RIG_TEST(a_suspended_job_is_not_counted_on_to_end)
{
    SUBMIT(.nodes = 2, .memory_mib = 1000, .time_limit_s = 100);
    SUBMIT(.nodes = 2, .memory_mib = 4000, .time_limit_s = 100);
    ACT(ADMIN, SUSPEND, "1");
    assert_true(estimate_s(rig, "2") > 300 * 86400);
    SUBMIT(.memory_mib = 1000);
    SUBMIT(.memory_mib = 1000, .time_limit_s = 1000);
    assert_job("3", "PRIORITY");
    assert_job("4", "RUNNING");
}

RIG_TEST(what_jobs_really_took_orders_the_next_even_after_a_restart)
{
    SUBMIT(.time_limit_s = 1);
    rig_pass_ms(rig, 1000);
    rig_exit(rig, "1", 0);
    SUBMIT(.nodes = 2, .cpus = 4, .time_limit_s = 1000);
    SUBMIT(.nodes = 2, .cpus = 4, .time_limit_s = 1);
    rig_pass_ms(rig, 1000);
    rig_exit(rig, "2", 0);
    SUBMIT(.nodes = 2, .cpus = 4, .time_limit_s = 999);
    SUBMIT(.nodes = 2, .cpus = 4, .time_limit_s = 1000);
    assert_job("5", "RESOURCES");
    rig_crash(rig, NULL);
    rig_connect(rig);
    assert_job("5", "RESOURCES");
    assert_job("4", "PRIORITY");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(estimates_count_backfill_and_follow_changes),
        cmocka_unit_test(estimates_count_begin_times_throttles_and_dependencies),
        cmocka_unit_test(a_suspended_job_is_not_counted_on_to_end),
        cmocka_unit_test(what_jobs_really_took_orders_the_next_even_after_a_restart),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
