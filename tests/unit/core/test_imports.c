#include "asks.h"
#include "model/wire.h"

static PastJob *past(struct rig *rig, uint64_t id, int64_t hours_ago)
{
    PastJob *job = wire_new(&rig->arena, &past_job__descriptor);
    job->id = id;
    job->owner = wire_new(&rig->arena, &owner__descriptor);
    job->owner->user_name = "alice";
    job->state = JOB_STATE__COMPLETED;
    job->submit_ms = job->eligible_ms = job->start_ms = RIG_START_MS - hours_ago * 3600000;
    job->run_ms = 60000;
    job->end_ms = job->start_ms + job->run_ms;
    job->nodes = "n[1-2]";
    job->cpus = 4;
    return job;
}

static const Reply *import(struct rig *rig, uint64_t turn, PastJob *first, PastJob *second)
{
    ImportHistory call = IMPORT_HISTORY__INIT;
    call.jobs = (PastJob *[]){first, second};
    call.n_jobs = 2;
    call.turn = turn;
    return rig_call(rig, ADMIN,
                    (Call){.body_case = CALL__BODY_IMPORT_HISTORY, .import_history = &call});
}

static const HistoryImported *import_in_turn(struct rig *rig, PastJob *first, PastJob *second)
{
    const HistoryImported *done = import(rig, UINT64_MAX, first, second)->history_imported;
    assert_true(done->out_of_turn);
    assert_int_equal(done->added, 0);
    return import(rig, done->turn, first, second)->history_imported;
}

RIG_TEST(a_later_run_is_a_new_attempt_and_a_second_import_adds_nothing)
{
    PastJob *runs[] = {past(rig, 40, 3), past(rig, 40, 2)};
    assert_int_equal(import_in_turn(rig, runs[0], runs[1])->added, 2);
    const HistoryImported *again = import_in_turn(rig, runs[0], runs[1]);
    assert_int_equal(again->added, 0);
    assert_int_equal(again->known, 2);
    SUBMIT();
    assert_job("41", "RUNNING");
}

RIG_TEST(the_clusters_own_job_is_never_replaced)
{
    SUBMIT();
    const HistoryImported *done = import_in_turn(rig, past(rig, 1, 3), past(rig, 2, 3));
    assert_int_equal(done->added, 1);
    assert_int_equal(done->n_clashes, 1);
    assert_int_equal(done->clashes[0], 1);
    assert_job("1", "RUNNING");
}

RIG_TEST(one_bad_job_refuses_them_all)
{
    PastJob *bad = past(rig, 8, 3);
    bad->state = JOB_STATE__RUNNING;
    const Reply *reply = import(rig, 0, past(rig, 7, 3), bad);
    assert_int_equal(reply_code(reply), ERR_INVALID);
    assert_contains(reply->failure->message, "job 8");
    SUBMIT();
    assert_job("1", "RUNNING");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_later_run_is_a_new_attempt_and_a_second_import_adds_nothing),
        cmocka_unit_test(the_clusters_own_job_is_never_replaced),
        cmocka_unit_test(one_bad_job_refuses_them_all),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
