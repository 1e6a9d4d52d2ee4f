#include <signal.h>

#include "asks.h"
#include "model/job.h"
#include "model/limits.h"

TEST(each_ending_has_its_state_and_reason)
{
    static const struct {
        EndCause cause;
        uint32_t exit_status;
        JobState state;
        Reason reason;
    } rows[] = {
        {END_CAUSE__EXITED, 0, JOB_STATE__COMPLETED, REASON__NO_REASON},
        {END_CAUSE__EXITED, 2, JOB_STATE__FAILED, REASON__NONZERO_EXIT},
        {END_CAUSE__TIMED_OUT, 0, JOB_STATE__TIMEOUT, REASON__TIME_LIMIT},
        {END_CAUSE__UNLAUNCHABLE, 0, JOB_STATE__FAILED, REASON__LAUNCH_FAILED},
        {END_CAUSE__LOST, 0, JOB_STATE__NODE_FAIL, REASON__NODE_LOST},
        {END_CAUSE__NEVER_STARTED, 0, JOB_STATE__PENDING, REASON__BEGIN_TIME},
    };
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        struct rig *rig = rig_new();
        SUBMIT(.no_requeue = true);
        rig_end(rig, "1", rows[i].cause, rows[i].exit_status);
        assert_int_equal(rig_job(rig, "1")->state, rows[i].state);
        assert_int_equal(rig_job(rig, "1")->reason, rows[i].reason);
        assert_int_equal(rig->agent.attempts->len, 0);
        rig_free(rig);
    }
}

RIG_TEST(a_cancelled_job_keeps_its_nodes_until_its_processes_are_gone)
{
    SUBMIT(.nodes = 2, .cpus = 4);
    SUBMIT(0);
    ACT(ALICE, SIGNAL, "1");
    assert_int_equal(rig_attempt(rig, "1")->signal, SIGUSR1);
    ACT(ALICE, CANCEL, "1");
    assert_int_equal(rig_attempt(rig, "1")->orders.stop, STOP_CAUSE__FOR_CANCEL);
    assert_job("2", "RESOURCES");
    rig_exit(rig, "1", 0);
    assert_job("1", "CANCELLED");
    assert_job("2", "RUNNING");
    assert_int_equal(TRY_ACT(ALICE, CANCEL, "1"), ERR_JOB_ENDED);
}

RIG_TEST(a_throttle_can_be_raised_and_lowered)
{
    SUBMIT(.array = "0-18:3", .throttle = 2);
    assert_job("1_3", "RUNNING");
    assert_job("1_6-18", "ARRAY_THROTTLE");
    UPDATE(ALICE, "1", THROTTLE, 3, NULL);
    assert_job("1_6", "RUNNING");
    UPDATE(ALICE, "1", THROTTLE, 1, NULL);
    rig_crash(rig, NULL);
    rig_connect(rig);
    rig_exit(rig, "1_0", 0);
    rig_exit(rig, "1_3", 0);
    assert_job("1_9-18", "ARRAY_THROTTLE");
    rig_exit(rig, "1_6", 0);
    assert_job("1_9", "RUNNING");
    UPDATE(ALICE, "1", THROTTLE, 0, NULL);
    assert_job("1_18", "RUNNING");
    assert_int_equal(rig_job(rig, "1_18")->id, 1);
}

RIG_TEST(throttled_tasks_start_in_order)
{
    SUBMIT(.array = "1-4", .throttle = 1);
    UPDATE(ALICE, "1_2", COMMENT, 0, "x");
    UPDATE(ALICE, "1_3", COMMENT, 0, "x");
    UPDATE(ALICE, "1_2", COMMENT, 0, "y");
    rig_exit(rig, "1_1", 0);
    assert_job("1_2", "RUNNING");
}

RIG_TEST(some_tasks_can_be_singled_out)
{
    SUBMIT(.array = "1-6", .hold = true);
    ACT(ALICE, CANCEL, "1_2-3");
    ACT(ALICE, RELEASE, "1_5");
    assert_job("1_2-3", "CANCELLED");
    assert_job("1_5", "RUNNING");
    assert_string_equal(rig_job(rig, "1_1,4,6")->array->tasks, "1,4,6");
    assert_job("1_1,4,6", "HELD_BY_USER");
    assert_int_equal(TRY_ACT(ALICE, CANCEL, "1_7"), ERR_NO_SUCH_JOB);
}

RIG_TEST(a_requeued_job_pauses_five_seconds)
{
    SUBMIT(0);
    ACT(ALICE, REQUEUE, "1");
    assert_job("1", "COMPLETING");
    rig_end(rig, "1", END_CAUSE__STOPPED, 0);
    rig_pass_ms(rig, 4999);
    assert_job("1", "BEGIN_TIME");
    rig_pass_ms(rig, 1);
    assert_int_equal(rig_attempt(rig, "1")->id.attempt, 1);
    rig_exit(rig, "1", 0);
    ACT(ALICE, REQUEUE_HOLD, "1");
    assert_job("1", "HELD_BY_USER");
    SUBMIT(.no_requeue = true);
    assert_int_equal(TRY_ACT(ALICE, REQUEUE, "2"), ERR_NOT_REQUEUEABLE);
}

RIG_TEST(a_clock_stepped_back_lengthens_no_pause_and_keeps_begin_times)
{
    SUBMIT(0);
    SUBMIT(.begin_ms = RIG_START_MS + 1000);
    rig_end(rig, "1", END_CAUSE__LOST, 0);
    rig_pass_ms(rig, -3600000);
    rig_pass_ms(rig, 5000);
    assert_job("1", "RUNNING");
    assert_job("2", "BEGIN_TIME");
    rig_pass_ms(rig, 3600000);
    assert_job("2", "RUNNING");
}

RIG_TEST(a_suspended_job_lends_its_cpus_and_gets_them_back_first)
{
    SUBMIT(.nodes = 2, .cpus = 4);
    SUBMIT(0);
    ACT(ADMIN, SUSPEND, "1");
    assert_true(rig_attempt(rig, "1")->orders.suspended);
    assert_job("2", "RUNNING");
    rig_pass_ms(rig, 7000);
    ACT(ADMIN, RESUME, "1");
    SUBMIT(0);
    assert_job("1", "SUSPENDED");
    assert_job("3", "RESOURCES");
    rig_exit(rig, "2", 0);
    assert_false(rig_attempt(rig, "1")->orders.suspended);
    assert_int_equal(rig_job(rig, "1")->suspended_for_ms, 7000);
    assert_int_equal(TRY_ACT(ADMIN, RESUME, "1"), ERR_JOB_NOT_SUSPENDED);
}

RIG_TEST(deadlines_refuse_end_or_limit_a_job)
{
    int64_t deadline_ms = RIG_START_MS + 100000;
    assert_int_equal(TRY_SUBMIT(.time_limit_s = 101, .deadline_ms = deadline_ms), ERR_TIME_LIMIT);
    SUBMIT(.time_limit_s = 60, .deadline_ms = deadline_ms, .hold = true);
    SUBMIT(.deadline_ms = deadline_ms);
    assert_int_equal(rig_attempt(rig, "2")->orders.time_limit_s, 100);
    rig_pass_ms(rig, 39999);
    assert_job("1", "HELD_BY_USER");
    rig_pass_ms(rig, 2);
    assert_job("1", "DEADLINE");
}

RIG_TEST(updates_take_effect_or_change_nothing)
{
    rig_crash(rig, RIG_SITE "scheduling: {policy: fcfs}\n");
    rig_connect(rig);
    SUBMIT(.nodes = 2, .cpus = 3, .time_limit_s = 600);
    SUBMIT(.cpus = 2);
    SUBMIT(.cpus = 1);
    assert_job("3", "PRIORITY");
    assert_int_equal(TRY_UPDATE(ALICE, "2", CPUS_PER_TASK, 5, NULL), ERR_CANNOT_FIT);
    assert_int_equal(TRY_UPDATE(ALICE, "2", PARTITIONS, 0, "x"), ERR_NO_SUCH_PARTITION);
    assert_int_equal(TRY_UPDATE(ALICE, "1", CPUS_PER_TASK, 1, NULL), ERR_JOB_NOT_PENDING);
    assert_job("2", "RESOURCES");
    UPDATE(ALICE, "2", NICE, 10, NULL);
    assert_job("3", "RUNNING");
    UPDATE(ALICE, "2", CPUS_PER_TASK, 1, NULL);
    assert_job("2", "RUNNING");
    UPDATE(ALICE, "1", TIME_LIMIT_ADD_S, -60, NULL);
    assert_int_equal(rig_attempt(rig, "1")->orders.time_limit_s, 540);
}

RIG_TEST(every_field_survives_extreme_values)
{
    static const int64_t numbers[] = {INT64_MIN, -1, 0, 1, INT32_MAX, INT64_MAX};
    SUBMIT(.time_limit_s = 60);
    SUBMIT(.array = "1-2", .hold = true);
    for (JobField field = 0; field <= JOB_FIELD__ERROR; field++)
        for (size_t i = 0; i < COUNT_OF(numbers); i++)
            ask_act(rig, ADMIN, JOB_ACTION__UPDATE, NULL, new_edit(rig, field, numbers[i], ""));
    assert_int_equal(ask_act(rig, ADMIN, JOB_ACTION__UPDATE, "1", new_edit(rig, -1, 0, "")),
                     ERR_UNSUPPORTED);
    assert_int_equal(ask_act(rig, ADMIN, 99, "1", NULL), ERR_UNSUPPORTED);
    rig_crash(rig, NULL);
    assert_job("1", "RUNNING");
}

RIG_TEST(calls_with_parts_missing_are_refused)
{
    Submit submit = SUBMIT__INIT;
    ActOnJobs act = ACT_ON_JOBS__INIT;
    ActOnNodes on_nodes = ACT_ON_NODES__INIT;
    WaitForJobs wait = WAIT_FOR_JOBS__INIT;
    ReadScript script = READ_SCRIPT__INIT;
    const Call calls[] = {
        {.body_case = CALL__BODY__NOT_SET},
        {.body_case = CALL__BODY_SUBMIT, .submit = &submit},
        {.body_case = CALL__BODY_ACT_ON_JOBS, .act_on_jobs = &act},
        {.body_case = CALL__BODY_ACT_ON_NODES, .act_on_nodes = &on_nodes},
        {.body_case = CALL__BODY_WAIT_FOR_JOBS, .wait_for_jobs = &wait},
        {.body_case = CALL__BODY_READ_SCRIPT, .read_script = &script},
    };
    for (size_t i = 0; i < COUNT_OF(calls); i++)
        assert_int_not_equal(reply_code(rig_call(rig, ADMIN, calls[i])), ERR_NONE);
}

RIG_TEST(a_forecast_queues_nothing)
{
    SUBMIT(.nodes = 2, .cpus = 4, .time_limit_s = 60);
    SUBMIT(.nodes = 2, .cpus = 4, .time_limit_s = 30);
    const Reply *reply = ask_submit(rig, (struct submission){.test_only = true});
    assert_int_equal(reply->submitted->start_ms, RIG_START_MS + 90000);
    assert_job("3", "GONE");
}

/* Job 1 is Alice's and runs; 2 is hers, held by an administrator; 3 is hers, suspended. */
static const struct operation {
    JobAction action;
    const char *job;
    bool owner_may;
    JobField field;
    int64_t number;
} operations[] = {
    {JOB_ACTION__CANCEL, "1", true},
    {JOB_ACTION__SIGNAL, "1", true},
    {JOB_ACTION__HOLD, "1", true},
    {JOB_ACTION__USER_HOLD, "2", true},
    {JOB_ACTION__RELEASE, "1", true},
    {JOB_ACTION__RELEASE, "2", false},
    {JOB_ACTION__REQUEUE, "1", true},
    {JOB_ACTION__REQUEUE_HOLD, "1", true},
    {JOB_ACTION__SUSPEND, "1", false},
    {JOB_ACTION__RESUME, "3", false},
    {JOB_ACTION__UPDATE, "1", true, JOB_FIELD__TIME_LIMIT_S, 59},
    {JOB_ACTION__UPDATE, "1", false, JOB_FIELD__TIME_LIMIT_S, 61},
    {JOB_ACTION__UPDATE, "1", false, JOB_FIELD__TIME_LIMIT_S, TIME_UNLIMITED},
    {JOB_ACTION__UPDATE, "1", false, JOB_FIELD__TIME_LIMIT_ADD_S, 1},
    {JOB_ACTION__UPDATE, "1", false, JOB_FIELD__END_MS, RIG_START_MS + 61000},
    {JOB_ACTION__UPDATE, "2", true, JOB_FIELD__NICE, 1},
    {JOB_ACTION__UPDATE, "2", false, JOB_FIELD__NICE, -1},
    {JOB_ACTION__UPDATE, "2", false, JOB_FIELD__FIXED_PRIORITY, 1},
    {JOB_ACTION__UPDATE, "1", false, JOB_FIELD__FIXED_PRIORITY, UINT32_MAX},
};

TEST(every_role_against_every_action_on_a_job)
{
    for (size_t i = 0; i < COUNT_OF(operations); i++) {
        for (enum who who = ALICE; who <= ADMIN; who++) {
            const struct operation *row = &operations[i];
            struct rig *rig = rig_new();
            SUBMIT(.time_limit_s = 60);
            SUBMIT(.hold = true);
            SUBMIT(0);
            ACT(ADMIN, HOLD, "2");
            ACT(ADMIN, SUSPEND, "3");
            bool may = who == ADMIN || (who == ALICE && row->owner_may);
            enum err_code code = ask_act(rig, who, row->action, row->job,
                                         new_edit(rig, row->field, row->number, NULL));
            if (code != (may ? ERR_NONE : ERR_DENIED))
                fail_msg("row %zu by role %d gave %d", i, who, code);
            rig_free(rig);
        }
    }
}

RIG_TEST(every_role_against_the_other_calls)
{
    SUBMIT(0);
    ReadScript script = READ_SCRIPT__INIT;
    script.job = rig_ref("1", &rig->arena);
    for (enum who who = ALICE; who <= ADMIN; who++) {
        enum err_code unless_administrator = who == ADMIN ? ERR_NONE : ERR_DENIED;
        assert_int_equal(TRY_SUBMIT(.who = who, .nice = -1), unless_administrator);
        assert_int_equal(ask_act_on_nodes(rig, who, NODE_ACTION__DRAIN, "n2"),
                         unless_administrator);
        Call read = {.body_case = CALL__BODY_READ_SCRIPT, .read_script = &script};
        assert_int_equal(reply_code(rig_call(rig, who, read)),
                         who == ALICE ? ERR_NONE : ERR_DENIED);
        if (who != ADMIN)
            assert_int_equal(reply_code(rig_call(rig, who, (Call){.body_case = CALL__BODY_HELLO})),
                             ERR_DENIED);
    }
    ACT(BOB, CANCEL, NULL);
    assert_job("1", "RUNNING");
}

RIG_TEST(an_owner_cannot_turn_an_administrators_hold_into_their_own)
{
    SUBMIT(.hold = true);
    ACT(ADMIN, HOLD, "1");
    ACT(ALICE, USER_HOLD, "1");
    UPDATE(ALICE, "1", FIXED_PRIORITY, 0, NULL);
    assert_job("1", "HELD_BY_ADMINISTRATOR");
    ACT(ADMIN, USER_HOLD, "1");
    ACT(ALICE, RELEASE, "1");
    assert_job("1", "RUNNING");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_ending_has_its_state_and_reason),
        cmocka_unit_test(a_cancelled_job_keeps_its_nodes_until_its_processes_are_gone),
        cmocka_unit_test(a_throttle_can_be_raised_and_lowered),
        cmocka_unit_test(throttled_tasks_start_in_order),
        cmocka_unit_test(some_tasks_can_be_singled_out),
        cmocka_unit_test(a_requeued_job_pauses_five_seconds),
        cmocka_unit_test(a_clock_stepped_back_lengthens_no_pause_and_keeps_begin_times),
        cmocka_unit_test(a_suspended_job_lends_its_cpus_and_gets_them_back_first),
        cmocka_unit_test(deadlines_refuse_end_or_limit_a_job),
        cmocka_unit_test(updates_take_effect_or_change_nothing),
        cmocka_unit_test(every_field_survives_extreme_values),
        cmocka_unit_test(calls_with_parts_missing_are_refused),
        cmocka_unit_test(a_forecast_queues_nothing),
        cmocka_unit_test(every_role_against_every_action_on_a_job),
        cmocka_unit_test(every_role_against_the_other_calls),
        cmocka_unit_test(an_owner_cannot_turn_an_administrators_hold_into_their_own),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
