#include "asks.h"
#include "model/limits.h"
#include "model/step.h"
#include "step_asks.h"

#define STEP(...) ask_step(rig, (struct step_ask){1, __VA_ARGS__})
#define assert_granted(peer, expected) \
    do { \
        const Reply *reply = heard_by(rig, peer); \
        assert_true(reply && reply->body_case == REPLY__BODY_STEP_GRANTED); \
        assert_int_equal(reply->step_granted->step->id, expected); \
    } while (0)
#define assert_waits(peer) assert_null(heard_by(rig, peer))
#define assert_refused(peer, code) assert_int_equal(reply_code(heard_by(rig, peer)), code)
#define assert_step(id, expected) assert_int_equal(stored(rig, id)->state, JOB_STATE__##expected)

static const Step *stored(const struct rig *rig, uint32_t id)
{
    const Step *step = memory_store_step(&rig->store, 1, 0, id);
    assert_non_null(step);
    return step;
}

static void report(struct rig *rig)
{
    fake_agent_report_steps(&rig->agent, rig->core);
    rig_settle(rig);
}

static void end_at(struct rig *rig, uint32_t position, uint32_t step, uint32_t exit_status)
{
    fake_agent_end_step(rig_attempt_at(rig, "1", position), step, exit_status);
    report(rig);
}

static void leave(struct rig *rig, peer_id peer, bool hung_up)
{
    core_waiter_left(rig->core, peer, hung_up);
    rig_settle(rig);
}

static int64_t timeout_ms(const struct rig *rig)
{
    return rig->site->node_timeout_s * 1000;
}

RIG_TEST(a_step_ends_with_its_last_node_and_has_the_worst_status)
{
    SUBMIT(.nodes = 2);
    assert_granted(STEP(), 0);
    peer_id srun = ask_attend(rig, ALICE, 1, 0);
    end_at(rig, 1, 0, 4);
    rig_attempt_at(rig, "1", 1)->steps[0].unsent = true;
    report(rig);
    assert_step(0, RUNNING);
    end_at(rig, 0, 0, 2);
    assert_step(0, FAILED);
    assert_int_equal(stored(rig, 0)->outcome->exit_status, 4);
    assert_int_equal(stored(rig, 0)->outcome->user_cpu_us, 2000000);
    assert_int_equal(rig_job(rig, "1")->worst_step_status, 4);
    assert_int_equal(rig_job(rig, "1")->steps_user_cpu_us, 2000000);
    assert_false(heard_by(rig, srun)->more);
    assert_int_equal(heard_by(rig, srun)->news->step->state, JOB_STATE__FAILED);
    assert_false(heard_by(rig, ask_attend(rig, ALICE, 1, 0))->more);
}

RIG_TEST(steps_wait_in_order_and_one_that_leaves_is_forgotten)
{
    SUBMIT(0);
    assert_granted(STEP(), 0);
    peer_id gone = STEP();
    peer_id first = STEP();
    peer_id second = STEP();
    assert_refused(STEP(.immediate = true), ERR_TRY_LATER);
    assert_refused(STEP(.tasks = 2), ERR_STEP_CPUS);
    assert_granted(STEP(.overlap = true), 1);
    leave(rig, gone, true);
    end_at(rig, 0, 0, 0);
    assert_waits(gone);
    assert_granted(first, 2);
    assert_waits(second);
    ACT(ALICE, CANCEL, "1");
    assert_refused(second, ERR_JOB_ENDED);
}

RIG_TEST(a_step_that_does_not_fit_holds_up_no_other)
{
    SUBMIT(.nodes = 2);
    assert_granted(STEP(.tasks = 1), 0);
    peer_id wide = STEP();
    assert_granted(STEP(.tasks = 1), 1);
    end_at(rig, 0, 0, 0);
    assert_waits(wide);
    end_at(rig, 1, 1, 0);
    assert_granted(wide, 2);
}

RIG_TEST(a_step_waits_for_its_job_to_run)
{
    SUBMIT(.hold = true);
    peer_id early = STEP();
    assert_waits(early);
    ACT(ALICE, RELEASE, "1");
    assert_granted(early, 0);
    ACT(ADMIN, SUSPEND, "1");
    peer_id later = STEP(.overlap = true);
    assert_waits(later);
    ACT(ADMIN, RESUME, "1");
    assert_granted(later, 1);
}

RIG_TEST(a_retry_gets_the_same_step_and_stores_no_answer)
{
    SUBMIT(0);
    uint64_t records = rig->store.totals.records;
    assert_granted(STEP(.key = "a"), 0);
    rig_crash(rig, NULL);
    rig_connect(rig);
    assert_granted(STEP(.key = "a"), 0);
    peer_id cut_off = STEP(.key = "b");
    peer_id again = STEP(.key = "b");
    end_at(rig, 0, 0, 0);
    assert_granted(again, 1);
    end_at(rig, 0, 1, 0);
    assert_waits(cut_off);
    assert_int_equal(rig->store.totals.records, records);
}

RIG_TEST(only_the_owner_may_use_a_job)
{
    SUBMIT(.interactive = true);
    assert_granted(STEP(), 0);
    for (enum who who = BOB; who <= ADMIN; who++) {
        assert_refused(STEP(.who = who, .overlap = true), ERR_DENIED);
        assert_refused(ask_join(rig, who, 1, 0), ERR_DENIED);
        assert_refused(ask_attend(rig, who, 1, WHOLE_JOB), ERR_DENIED);
        assert_int_equal(ask_finish(rig, who, 1, 0, 0), ERR_DENIED);
    }
    assert_int_equal(TRY_ACT(BOB, CANCEL, "1.0"), ERR_DENIED);
    assert_granted(ask_join(rig, ALICE, 1, 0), 0);
    assert_refused(ask_join(rig, ALICE, 1, 1), ERR_NO_SUCH_JOB);
}

RIG_TEST(errands_and_the_script_are_granted_and_leave_no_record)
{
    SUBMIT(.nodes = 2);
    assert_granted(STEP(), 0);
    peer_id errand = STEP(.unlisted = true, .on = "n2");
    assert_granted(errand, FIRST_UNLISTED_STEP);
    assert_int_equal(heard_by(rig, errand)->step_granted->step->n_shares, 1);
    rig_crash(rig, NULL);
    assert_granted(STEP(.unlisted = true), FIRST_UNLISTED_STEP + 1);
    assert_granted(ask_join(rig, ALICE, 1, BATCH_STEP), BATCH_STEP);
    assert_int_equal(g_tree_nnodes(rig->store.steps), 1);
}

RIG_TEST(finish_gives_the_status_and_closes_nodes_that_were_never_reached)
{
    SUBMIT(.nodes = 2);
    assert_granted(STEP(), 0);
    rig_attempt(rig, "1")->steps[0].ran = true;
    assert_int_equal(ask_finish(rig, ALICE, 1, 0, 3), ERR_NONE);
    peer_id hasty = STEP(.immediate = true);
    assert_waits(hasty);
    report(rig);
    assert_step(0, FAILED);
    assert_int_equal(stored(rig, 0)->outcome->exit_status, 3);
    assert_int_equal(stored(rig, 0)->outcome->signal, 0);
    assert_granted(hasty, 1);
    assert_int_equal(ask_finish(rig, ALICE, 1, 0, 3), ERR_NONE);
    assert_int_equal(ask_finish(rig, ALICE, 1, WHOLE_JOB, 0), ERR_INVALID);
}

RIG_TEST(a_cancel_or_a_signal_reaches_one_step_on_its_own_nodes)
{
    SUBMIT(.nodes = 2);
    assert_granted(STEP(.tasks = 1), 0);
    assert_granted(STEP(.tasks = 1), 1);
    ACT(ALICE, SIGNAL, "1.1");
    assert_int_equal(rig_attempt_at(rig, "1", 0)->signal, 0);
    assert_int_not_equal(rig_attempt_at(rig, "1", 1)->signal, 0);
    assert_int_equal(rig_attempt_at(rig, "1", 1)->signalled_step, 1);
    ACT(ADMIN, CANCEL, "1.1");
    report(rig);
    assert_step(0, RUNNING);
    assert_step(1, CANCELLED);
    assert_int_equal(stored(rig, 1)->cancelled_by_uid, ADMIN);
    assert_int_equal(TRY_ACT(ALICE, CANCEL, "1.1"), ERR_JOB_ENDED);
    assert_int_equal(TRY_ACT(ALICE, CANCEL, "1.2"), ERR_NO_SUCH_JOB);
    assert_int_equal(TRY_ACT(ALICE, HOLD, "1.0"), ERR_INVALID);
    assert_job("1", "RUNNING");
}

RIG_TEST(lost_orders_and_reports_are_made_up_for_on_reconnection)
{
    SUBMIT(.nodes = 2);
    assert_granted(STEP(.tasks = 1), 0);
    assert_granted(STEP(.tasks = 1), 1);
    rig_disconnect(rig);
    end_at(rig, 0, 0, 0);
    ACT(ALICE, CANCEL, "1.1");
    rig_crash(rig, NULL);
    peer_id next = STEP();
    assert_waits(next);
    rig_connect(rig);
    report(rig);
    assert_step(0, COMPLETED);
    assert_step(1, CANCELLED);
    assert_granted(next, 2);
}

RIG_TEST(steps_end_with_their_attempt_and_the_next_counts_from_0)
{
    SUBMIT(0);
    assert_granted(STEP(), 0);
    peer_id stale = STEP();
    rig_end(rig, "1", END_CAUSE__LOST, 0);
    assert_step(0, NODE_FAIL);
    assert_refused(stale, ERR_JOB_ENDED);
    rig_pass_ms(rig, REQUEUE_PAUSE_S * INT64_C(1000));
    assert_granted(STEP(), 0);
    rig_exit(rig, "1", 0);
    assert_int_equal(memory_store_step(&rig->store, 1, 1, 0)->state, JOB_STATE__CANCELLED);
    assert_refused(STEP(), ERR_JOB_ENDED);
}

RIG_TEST(a_step_is_cancelled_when_its_last_command_hangs_up_or_never_comes)
{
    SUBMIT(0);
    assert_granted(STEP(), 0);
    assert_granted(STEP(.overlap = true), 1);
    peer_id old = ask_attend(rig, ALICE, 1, 0);
    peer_id again = ask_attend(rig, ALICE, 1, 0);
    leave(rig, old, true);
    rig_pass_ms(rig, CALL_PATIENCE_S * INT64_C(1000));
    report(rig);
    assert_step(0, RUNNING);
    assert_step(1, CANCELLED);
    leave(rig, again, true);
    report(rig);
    assert_step(0, CANCELLED);
    assert_contains(stored(rig, 0)->explanation, "went away");
    assert_job("1", "RUNNING");
}

RIG_TEST(a_command_in_a_suspended_job_is_waited_for)
{
    SUBMIT(0);
    assert_granted(STEP(), 0);
    ACT(ADMIN, SUSPEND, "1");
    rig_crash(rig, NULL);
    rig_connect(rig);
    rig_pass_ms(rig, timeout_ms(rig));
    rig_pass_ms(rig, timeout_ms(rig) - 1);
    ACT(ADMIN, RESUME, "1");
    rig_pass_ms(rig, timeout_ms(rig) - 1);
    assert_step(0, RUNNING);
    rig_pass_ms(rig, 1);
    assert_step(0, COMPLETING);
}

RIG_TEST(an_interactive_job_ends_with_the_status_it_is_given)
{
    assert_int_equal(TRY_SUBMIT(.interactive = true, .array = "1-2"), ERR_BAD_ARRAY);
    SUBMIT(.interactive = true, .hold = true);
    peer_id salloc = ask_attend(rig, ALICE, 1, WHOLE_JOB);
    assert_int_equal(heard_by(rig, salloc)->news->job->state, JOB_STATE__PENDING);
    ACT(ALICE, RELEASE, "1");
    assert_int_equal(heard_by(rig, salloc)->news->job->state, JOB_STATE__RUNNING);
    assert_int_equal(TRY_ACT(ALICE, REQUEUE, "1"), ERR_NOT_REQUEUEABLE);
    assert_int_equal(ask_finish(rig, ALICE, 1, WHOLE_JOB, 6), ERR_NONE);
    leave(rig, salloc, true);
    rig_end(rig, "1", END_CAUSE__STOPPED, 0);
    assert_job("1", "FAILED");
    assert_int_equal(rig_job(rig, "1")->outcome->exit_status, 6);
}

RIG_TEST(an_interactive_job_outlasts_a_lost_link_but_not_for_long)
{
    SUBMIT(.interactive = true);
    SUBMIT(.interactive = true, .untied = true);
    leave(rig, ask_attend(rig, ALICE, 2, WHOLE_JOB), true);
    leave(rig, ask_attend(rig, ALICE, 1, WHOLE_JOB), false);
    rig_pass_ms(rig, timeout_ms(rig) - 1);
    ask_attend(rig, ALICE, 1, WHOLE_JOB);
    rig_pass_ms(rig, timeout_ms(rig));
    rig_crash(rig, NULL);
    rig_connect(rig);
    rig_pass_ms(rig, timeout_ms(rig) - 1);
    assert_job("1", "RUNNING");
    rig_pass_ms(rig, 1);
    rig_end(rig, "1", END_CAUSE__STOPPED, 0);
    assert_job("1", "CANCELLED");
    assert_contains(rig_job(rig, "1")->explanation, "did not come back");
    assert_job("2", "RUNNING");
    rig_end(rig, "2", END_CAUSE__LOST, 0);
    assert_job("2", "NODE_FAIL");
}

RIG_TEST(a_listing_of_many_steps_spans_pieces)
{
    enum {
        MANY = 5000
    };
    SUBMIT(0);
    SUBMIT(0);
    rig->manual = true;
    for (int i = 0; i < MANY; i++)
        ask_step(rig, (struct step_ask){1 + i % 2, .overlap = true});
    const JobList *list = rig_list(rig->core, NULL, &rig->arena);
    assert_int_equal(list->n_jobs, 2);
    assert_int_equal(list->n_steps, MANY);
    for (size_t i = 0; i < MANY; i++)
        assert_int_equal(list->steps[i]->id, i % (MANY / 2));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_step_ends_with_its_last_node_and_has_the_worst_status),
        cmocka_unit_test(steps_wait_in_order_and_one_that_leaves_is_forgotten),
        cmocka_unit_test(a_step_that_does_not_fit_holds_up_no_other),
        cmocka_unit_test(a_step_waits_for_its_job_to_run),
        cmocka_unit_test(a_retry_gets_the_same_step_and_stores_no_answer),
        cmocka_unit_test(only_the_owner_may_use_a_job),
        cmocka_unit_test(errands_and_the_script_are_granted_and_leave_no_record),
        cmocka_unit_test(finish_gives_the_status_and_closes_nodes_that_were_never_reached),
        cmocka_unit_test(a_cancel_or_a_signal_reaches_one_step_on_its_own_nodes),
        cmocka_unit_test(lost_orders_and_reports_are_made_up_for_on_reconnection),
        cmocka_unit_test(steps_end_with_their_attempt_and_the_next_counts_from_0),
        cmocka_unit_test(a_step_is_cancelled_when_its_last_command_hangs_up_or_never_comes),
        cmocka_unit_test(a_command_in_a_suspended_job_is_waited_for),
        cmocka_unit_test(an_interactive_job_ends_with_the_status_it_is_given),
        cmocka_unit_test(an_interactive_job_outlasts_a_lost_link_but_not_for_long),
        cmocka_unit_test(a_listing_of_many_steps_spans_pieces),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
