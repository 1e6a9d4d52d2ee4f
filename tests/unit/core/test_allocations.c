/* What pools ask of Slurm, with the test as the driver and as Slurm. */
#include "asks.h"
#include "core/nodes/allocations.h"
#include "model/wire.h"

#define SITE "pools: [{name: p, options: -t 60, max_allocations: 3, idle: 1m}]\n"
#define SECOND_MS INT64_C(1000)

static struct pool_chore next(struct rig *rig)
{
    rig_settle(rig);
    struct pool_chore chore = allocations_next_chore(rig->core, "t", &rig->arena);
    rig_settle(rig);
    return chore;
}

/* Polls are answered with `state` for every allocation; NULL lists none. Gives the next other. */
static struct pool_chore next_but_polls(struct rig *rig, const char *state)
{
    struct pool_chore chore = next(rig);
    for (; chore.kind == CHORE_POLL; chore = next(rig)) {
        struct sighting *seen = arena_alloc(&rig->arena, chore.count * sizeof *seen);
        for (size_t i = 0; i < chore.count; i++) {
            const Allocation *it = chore.allocations[i];
            int64_t left_s = 3600 - (rig->now_ms - it->asked_ms) / 1000;
            seen[i] = (struct sighting){it->name, 7, state, "None", left_s};
        }
        allocations_polled(rig->core, "p", seen, state ? chore.count : 0, NULL);
    }
    return chore;
}

static size_t grant_all(struct rig *rig, const char *state)
{
    size_t count = 0;
    for (struct pool_chore chore; (chore = next_but_polls(rig, state)).kind; count++) {
        assert_int_equal(chore.kind, CHORE_SUBMIT);
        allocations_submitted(rig->core, chore.allocations[0]->name, 7, NULL);
    }
    return count;
}

static size_t count_held(struct rig *rig)
{
    return allocations_list(rig->core, &rig->arena)->pools[0]->n_allocations;
}

/* The agent of p1 comes with 4 CPUs, and the site learns that. */
static void arrive(struct rig *rig)
{
    rig->agent.node = "p1";
    rig->agent.lodging = wire_new(&rig->arena, &lodging__descriptor);
    rig->agent.lodging->hardware = wire_new(&rig->arena, &hardware__descriptor);
    rig->agent.lodging->hardware->cpus = 4;
    rig->agent.lodging->hardware->memory_mib = 4096;
    rig_connect(rig);
    const Learnt *learnt = allocations_learn(rig->core, &rig->arena);
    assert_non_null(learnt);
    site_learn(rig->site, learnt);
    rig_crash(rig, NULL);
    rig_connect(rig);
    assert_null(allocations_learn(rig->core, &rig->arena));
}

/* Job 1 has all of p1. */
static void begin_with_one(struct rig *rig)
{
    rig_crash(rig, SITE);
    assert_int_equal(grant_all(rig, "PENDING"), 0);
    SUBMIT(.cpus = 4, .time_limit_s = 3000);
    assert_int_equal(grant_all(rig, "PENDING"), 1);
    arrive(rig);
    assert_int_equal(grant_all(rig, "RUNNING"), 0);
    assert_job("1", "RUNNING");
}

RIG_TEST(it_asks_for_what_the_queue_needs_up_to_its_cap)
{
    begin_with_one(rig);
    SUBMIT(.cpus = 4, .hold = true);
    SUBMIT(.cpus = 4, .after = "ok:1");
    assert_int_equal(grant_all(rig, "RUNNING"), 0);
    SUBMIT(.cpus = 1, .array = "1-4");
    assert_int_equal(grant_all(rig, "RUNNING"), 1);
    SUBMIT(.cpus = 1, .array = "1-1000");
    assert_int_equal(grant_all(rig, "RUNNING"), 1);
    rig_crash(rig, NULL);
    assert_int_equal(grant_all(rig, "RUNNING"), 0);
    assert_int_equal(count_held(rig), 3);
}

RIG_TEST(one_allocation_is_enough_until_its_size_is_known)
{
    rig_crash(rig, SITE);
    SUBMIT(.cpus = 1, .array = "1-4000");
    assert_int_equal(grant_all(rig, "PENDING"), 1);
}

RIG_TEST(a_job_that_would_outlast_an_allocation_gets_a_new_one)
{
    begin_with_one(rig);
    rig_pass_ms(rig, 2000 * SECOND_MS);
    assert_int_equal(grant_all(rig, "RUNNING"), 0);
    rig_exit(rig, "1", 0);
    SUBMIT(.cpus = 1, .time_limit_s = 1700);
    assert_job("2", "NODES_RETIRING");
    assert_int_equal(grant_all(rig, "RUNNING"), 1);
    SUBMIT(.cpus = 1, .time_limit_s = 1500);
    assert_job("3", "RUNNING");
}

RIG_TEST(an_idle_allocation_is_given_back_and_kept_in_mind_until_it_is_gone)
{
    begin_with_one(rig);
    rig_exit(rig, "1", 0);
    assert_int_equal(grant_all(rig, "RUNNING"), 0);
    rig_pass_ms(rig, 59 * SECOND_MS);
    assert_int_equal(grant_all(rig, "RUNNING"), 0);
    rig_pass_ms(rig, SECOND_MS);
    next_but_polls(rig, "RUNNING");
    assert_int_equal(next_but_polls(rig, "RUNNING").kind, CHORE_CANCEL);
    rig_crash(rig, NULL);
    assert_int_equal(next_but_polls(rig, "COMPLETING").kind, CHORE_CANCEL);
    assert_int_equal(count_held(rig), 1);
    rig_pass_ms(rig, SECOND_MS);
    assert_int_equal(grant_all(rig, NULL), 0);
    assert_int_equal(count_held(rig), 0);
}

RIG_TEST(the_jobs_of_a_preempted_allocation_are_requeued)
{
    begin_with_one(rig);
    rig_disconnect(rig);
    rig_pass_ms(rig, SECOND_MS);
    next_but_polls(rig, "PREEMPTED");
    assert_int_equal(rig_job(rig, "1")->state, JOB_STATE__PENDING);
    assert_string_equal(rig_job(rig, "1")->explanation, "Slurm job 7 ended as PREEMPTED");
}

RIG_TEST(a_job_with_no_limit_is_requeued_before_its_allocation_expires)
{
    begin_with_one(rig);
    rig_exit(rig, "1", 0);
    SUBMIT(.cpus = 1);
    rig_pass_ms(rig, 3580 * SECOND_MS);
    assert_job("2", "RUNNING");
    rig_pass_ms(rig, 10 * SECOND_MS);
    assert_int_equal(rig_job(rig, "2")->stopping_as, JOB_STATE__REQUEUED);
}

RIG_TEST(a_refusal_is_shown_and_followed_by_a_pause)
{
    rig_crash(rig, SITE);
    SUBMIT(.cpus = 1);
    allocations_submitted(rig->core, next(rig).allocations[0]->name, 0, "over your limit");
    assert_int_equal(next(rig).kind, CHORE_CANCEL);
    rig_pass_ms(rig, 4 * SECOND_MS);
    assert_int_equal(grant_all(rig, NULL), 0);
    assert_string_equal(allocations_list(rig->core, &rig->arena)->pools[0]->trouble,
                        "over your limit");
    rig_pass_ms(rig, SECOND_MS);
    assert_int_equal(grant_all(rig, "PENDING"), 1);
}

RIG_TEST(a_failed_poll_loses_nothing)
{
    begin_with_one(rig);
    allocations_polled(rig->core, "p", NULL, 0, "Unable to contact slurm controller");
    assert_int_equal(count_held(rig), 1);
    assert_job("1", "RUNNING");
}

TEST(a_bad_pool_is_refused_by_its_cause)
{
    static const char *const rows[][2] = {
        {"options: -p main", "need a time"},
        {"options: -t 60 -J x", "--job-name: a pool cannot have it"},
        {"options: -t60 --nodes=2-4", "--nodes"},
        {"options: --time=60 job.sh", "'job.sh' is neither an option"},
        {"options: -t 60, max_wait: 7d", "at most 6d"},
        {"options: -t 60, environment: [A]", "NAME=value"},
        {"options: -t 60}, {name: p, options: -t 60", "two pools"},
    };
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        AUTO_FREE char *text = xasprintf("pools: [{name: p, %s}]", rows[i][0]);
        struct site *site = NULL;
        struct err err = {0};
        assert_true(site_parse("site", text, strlen(text), &site, &err));
        assert_contains(err.message, rows[i][1]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(it_asks_for_what_the_queue_needs_up_to_its_cap),
        cmocka_unit_test(one_allocation_is_enough_until_its_size_is_known),
        cmocka_unit_test(a_job_that_would_outlast_an_allocation_gets_a_new_one),
        cmocka_unit_test(an_idle_allocation_is_given_back_and_kept_in_mind_until_it_is_gone),
        cmocka_unit_test(the_jobs_of_a_preempted_allocation_are_requeued),
        cmocka_unit_test(a_job_with_no_limit_is_requeued_before_its_allocation_expires),
        cmocka_unit_test(a_refusal_is_shown_and_followed_by_a_pause),
        cmocka_unit_test(a_failed_poll_loses_nothing),
        cmocka_unit_test(a_bad_pool_is_refused_by_its_cause),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
