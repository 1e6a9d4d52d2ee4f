#include "asks.h"
#include "model/limits.h"

#define FORGETTING_MS ((ENDED_JOBS_LISTED_S + 10) * 1000)

enum timing {
    BEFORE_ITS_END,
    AFTER_ITS_END,
    AFTER_IT_IS_FORGOTTEN,
    ACROSS_A_CRASH,
};

/* Job 1 is a plain job, or an array whose task 1 ends with the status and whose task 2 succeeds. */
static const struct outcome_case {
    const char *array;
    const char *after;
    uint32_t exit_status;
    const char *expected;
} outcome_cases[] = {
    {NULL, "ok:1", 0, "RUNNING"},
    {NULL, "ok:1", 1, "DEPENDENCY_FAILED"},
    {NULL, "notok:1", 0, "DEPENDENCY_FAILED"},
    {NULL, "notok:1", 1, "RUNNING"},
    {NULL, "any:1", 0, "RUNNING"},
    {NULL, "any:1", 1, "RUNNING"},
    {NULL, "corr:1", 0, "RUNNING"},
    {NULL, "corr:1", 1, "DEPENDENCY_FAILED"},
    {NULL, "ok:1,any:1", 1, "DEPENDENCY_FAILED"},
    {NULL, "ok:1?notok:1", 1, "RUNNING"},
    {NULL, "ok:1?corr:1", 1, "DEPENDENCY_FAILED"},
    {"1-2", "ok:1", 0, "RUNNING"},
    {"1-2", "ok:1", 1, "DEPENDENCY_FAILED"},
    {"1-2", "notok:1", 0, "DEPENDENCY_FAILED"},
    {"1-2", "notok:1", 1, "RUNNING"},
    {"1-2", "ok:1_1", 0, "RUNNING"},
    {"1-2", "ok:1_1", 1, "DEPENDENCY_FAILED"},
    {"1-2", "ok:1_2", 1, "RUNNING"},
};

static void try_outcome(const struct outcome_case *row, enum timing timing)
{
    struct rig *rig = rig_new();
    const char *dependent = row->array ? "3" : "2";
    SUBMIT(.array = row->array);
    if (timing == BEFORE_ITS_END || timing == ACROSS_A_CRASH) {
        SUBMIT(.after = row->after);
        assert_job(dependent, "DEPENDENCY");
    }
    if (timing == ACROSS_A_CRASH)
        rig_crash(rig, NULL);
    rig_exit(rig, row->array ? "1_1" : "1", row->exit_status);
    if (row->array)
        rig_exit(rig, "1_2", 0);
    if (timing == ACROSS_A_CRASH)
        rig_connect(rig);
    if (timing == AFTER_IT_IS_FORGOTTEN) {
        rig_pass_ms(rig, FORGETTING_MS);
        assert_job("1", "GONE");
    }
    if (timing == AFTER_ITS_END || timing == AFTER_IT_IS_FORGOTTEN)
        SUBMIT(.after = row->after);
    if (strcmp(rig_status(rig, dependent), row->expected) != 0)
        fail_msg("%s on status %u, timing %d: %s", row->after, row->exit_status, timing,
                 rig_status(rig, dependent));
    rig_free(rig);
}

TEST(each_kind_gives_one_verdict_whenever_it_is_asked)
{
    for (size_t i = 0; i < COUNT_OF(outcome_cases); i++)
        for (enum timing timing = BEFORE_ITS_END; timing <= ACROSS_A_CRASH; timing++)
            try_outcome(&outcome_cases[i], timing);
}

RIG_TEST(a_delay_runs_from_the_start)
{
    SUBMIT(.hold = true);
    SUBMIT(.after = "start:1");
    SUBMIT(.after = "start:1+60,start:1+30");
    SUBMIT(.after = "start:1+60?start:1+30");
    rig_pass_ms(rig, 100000);
    assert_job("2", "DEPENDENCY");
    ACT(ALICE, RELEASE, "1");
    assert_job("2", "RUNNING");
    rig_pass_ms(rig, 29999);
    assert_job("4", "DEPENDENCY");
    rig_pass_ms(rig, 1);
    assert_job("4", "RUNNING");
    assert_job("3", "DEPENDENCY");
    assert_int_equal(core_next_wake_ms(rig->core), rig->now_ms + 30000);
    rig_pass_ms(rig, 30000);
    assert_job("3", "RUNNING");
}

RIG_TEST(an_array_has_started_when_its_last_task_has)
{
    SUBMIT(.array = "1-2", .hold = true);
    SUBMIT(.after = "start:1");
    ACT(ALICE, HOLD, "1_1");
    ACT(ALICE, RELEASE, "1_2");
    assert_job("2", "DEPENDENCY");
    ACT(ALICE, RELEASE, "1_1");
    assert_job("2", "RUNNING");
}

RIG_TEST(unknown_targets_are_refused)
{
    SUBMIT(.array = "1-5:2", .hold = true);
    static const char *const unknown[] = {"ok:0", "ok:2", "ok:1_2", "ok:1_7", "ok:1_4294967295"};
    for (size_t i = 0; i < COUNT_OF(unknown); i++)
        assert_int_equal(TRY_SUBMIT(.after = unknown[i]), ERR_BAD_DEPENDENCY);
}

RIG_TEST(a_failed_dependency_can_be_mended_or_cancels_down_the_chain)
{
    SUBMIT(0);
    SUBMIT(.after = "ok:1");
    SUBMIT(.after = "ok:1", .cancel_if_dependency_fails = true);
    SUBMIT(.after = "ok:3", .cancel_if_dependency_fails = true, .hold = true);
    rig_exit(rig, "1", 1);
    assert_job("3", "CANCELLED");
    assert_job("4", "CANCELLED");
    UPDATE(ALICE, "2", DEPENDENCIES, 0, "");
    assert_job("2", "RUNNING");
}

RIG_TEST(a_requeued_target_has_not_ended)
{
    SUBMIT(0);
    SUBMIT(.after = "any:1");
    ACT(ALICE, REQUEUE, "1");
    rig_end(rig, "1", END_CAUSE__STOPPED, 0);
    assert_job("2", "DEPENDENCY");
}

RIG_TEST(each_task_follows_its_counterpart)
{
    SUBMIT(.array = "1-3");
    SUBMIT(.array = "1-4", .after = "corr:1");
    rig_exit(rig, "1_2", 0);
    assert_job("4_1", "DEPENDENCY");
    assert_job("4_2", "RUNNING");
    rig_exit(rig, "1_1", 1);
    assert_job("4_1", "DEPENDENCY_FAILED");
    rig_crash(rig, NULL);
    rig_connect(rig);
    assert_job("4_4", "DEPENDENCY");
    rig_exit(rig, "1_3", 0);
    assert_job("4_3", "RUNNING");
    assert_job("4_4", "DEPENDENCY_FAILED");
}

RIG_TEST(big_arrays_in_step_need_few_records)
{
    SUBMIT(.array = "0-999999", .throttle = 2, .hold = true);
    SUBMIT(.array = "0-999999", .after = "corr:1");
    ACT(ALICE, RELEASE, "1");
    rig_exit(rig, "1_1", 0);
    assert_job("2_1", "RUNNING");
    assert_job("2_0", "DEPENDENCY");
    assert_int_equal(rig->store.totals.live_jobs, 6);
}

RIG_TEST(a_task_that_succeeded_is_known_after_its_record_has_gone)
{
    SUBMIT(.array = "1-3");
    rig_exit(rig, "1_1", 0);
    rig_exit(rig, "1_2", 1);
    rig_pass_ms(rig, FORGETTING_MS);
    assert_job("1_1", "GONE");
    SUBMIT(.after = "ok:1_1");
    SUBMIT(.after = "ok:1_2");
    assert_job("4", "RUNNING");
    assert_job("5", "DEPENDENCY_FAILED");
}

RIG_TEST(an_array_is_never_half_forgotten)
{
    enum {
        TASKS = 2100
    }; /* more than one slice of chores */
    SUBMIT(.array = "0-2100", .hold = true);
    rig->manual = true;
    for (int task = 0; task < TASKS; task++)
        ACT(ALICE, CANCEL, arena_printf(&rig->arena, "1_%d", task));
    ACT(ALICE, CANCEL, "1");
    rig_pass_ms(rig, FORGETTING_MS);
    core_work(rig->core);
    assert_int_equal(rig_list(rig->core, NULL, &rig->arena)->n_jobs, 0);
}

RIG_TEST(singletons_take_turns_by_owner_and_name)
{
    SUBMIT(.name = "a");
    SUBMIT(.name = "a", .after = "singleton");
    SUBMIT(.name = "a", .after = "singleton");
    SUBMIT(.name = "b", .after = "singleton");
    SUBMIT(.name = "a", .after = "singleton", .who = BOB);
    assert_job("4", "RUNNING");
    assert_job("5", "RUNNING");
    ACT(ADMIN, SUSPEND, "1");
    assert_job("2", "DEPENDENCY");
    assert_int_equal(rig_job(rig, "2")->eligible_ms, 0);
    ACT(ALICE, CANCEL, "1");
    assert_job("2", "DEPENDENCY");
    rig_end(rig, "1", END_CAUSE__STOPPED, 0);
    assert_job("2", "RUNNING");
    assert_job("3", "DEPENDENCY");
    UPDATE(ALICE, "2", NAME, 0, "c");
    assert_job("3", "RUNNING");
}

RIG_TEST(a_throttle_holds_among_namesakes_with_dependencies)
{
    SUBMIT(.hold = true);
    SUBMIT(.name = "other");
    SUBMIT(.array = "1-3", .throttle = 1, .after = "start:2");
    assert_job("3_1", "RUNNING");
    assert_job("3_2", "ARRAY_THROTTLE");
}

RIG_TEST(cycles_are_refused)
{
    SUBMIT(.hold = true);
    SUBMIT(.after = "ok:1");
    SUBMIT(.after = "any:2", .array = "1-3");
    assert_int_equal(TRY_UPDATE(ALICE, "1", DEPENDENCIES, 0, "ok:1"), ERR_BAD_DEPENDENCY);
    assert_int_equal(TRY_UPDATE(ALICE, "1", DEPENDENCIES, 0, "ok:3"), ERR_BAD_DEPENDENCY);
    assert_int_equal(TRY_UPDATE(ALICE, "3_2", DEPENDENCIES, 0, "ok:3"), ERR_BAD_DEPENDENCY);
    assert_int_equal(TRY_UPDATE(ALICE, "3_2", DEPENDENCIES, 0, "ok:3_2"), ERR_BAD_DEPENDENCY);
    UPDATE(ALICE, "3_2", DEPENDENCIES, 0, "ok:3_1");
    assert_int_equal(TRY_UPDATE(ALICE, "3_1", DEPENDENCIES, 0, "ok:3_2"), ERR_BAD_DEPENDENCY);
}

RIG_TEST(a_recalled_job_cannot_be_brought_back)
{
    SUBMIT(0);
    rig_exit(rig, "1", 0);
    rig_pass_ms(rig, FORGETTING_MS);
    JobEdit *edit = new_edit(rig, JOB_FIELD__DEPENDENCIES, 0, "ok:1");
    assert_int_equal(ask_act(rig, ALICE, JOB_ACTION__REQUEUE, "1", edit), ERR_NO_SUCH_JOB);
}

RIG_TEST(a_waiter_hears_the_worst_status_even_from_history)
{
    SUBMIT(.array = "1-3");
    assert_int_equal(ask_wait(rig, "1"), ERR_NONE);
    rig_exit(rig, "1_1", 7);
    rig_exit(rig, "1_2", 3);
    assert_null(rig->waited);
    rig_exit(rig, "1_3", 0);
    assert_int_equal(rig->waited->waited->exit_status, 7);
    rig_pass_ms(rig, FORGETTING_MS);
    assert_int_equal(ask_wait(rig, "1"), ERR_NONE);
    assert_int_equal(rig->waited->waited->exit_status, 7);
    assert_int_equal(ask_wait(rig, "9"), ERR_NO_SUCH_JOB);
}

RIG_TEST(a_pattern_stands_for_the_users_own_jobs_that_have_not_ended)
{
    SUBMIT(.name = "pre1");
    SUBMIT(.name = "pre2", .array = "1-2");
    SUBMIT(.name = "pre3");
    SUBMIT(.name = "prf");
    SUBMIT(BOB, .name = "pre4");
    rig_exit(rig, "4", 0);
    SUBMIT(.name = "pre5", .after = "any:~pre*");
    const Dependencies *found = rig_job(rig, "7")->dependencies;
    assert_int_equal(found->n_terms, 2);
    assert_int_equal(found->terms[0]->job_id, 1);
    assert_int_equal(found->terms[1]->job_id, 2);
    SUBMIT(.after = "any:~pre,any:~99,any:~4");
    assert_job("8", "RUNNING");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_kind_gives_one_verdict_whenever_it_is_asked),
        cmocka_unit_test(a_delay_runs_from_the_start),
        cmocka_unit_test(an_array_has_started_when_its_last_task_has),
        cmocka_unit_test(unknown_targets_are_refused),
        cmocka_unit_test(a_failed_dependency_can_be_mended_or_cancels_down_the_chain),
        cmocka_unit_test(a_requeued_target_has_not_ended),
        cmocka_unit_test(each_task_follows_its_counterpart),
        cmocka_unit_test(big_arrays_in_step_need_few_records),
        cmocka_unit_test(a_task_that_succeeded_is_known_after_its_record_has_gone),
        cmocka_unit_test(an_array_is_never_half_forgotten),
        cmocka_unit_test(singletons_take_turns_by_owner_and_name),
        cmocka_unit_test(a_throttle_holds_among_namesakes_with_dependencies),
        cmocka_unit_test(cycles_are_refused),
        cmocka_unit_test(a_recalled_job_cannot_be_brought_back),
        cmocka_unit_test(a_waiter_hears_the_worst_status_even_from_history),
        cmocka_unit_test(a_pattern_stands_for_the_users_own_jobs_that_have_not_ended),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
