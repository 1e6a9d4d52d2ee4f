#include "asks.h"
#include "model/limits.h"

static uint64_t submit_with_key(struct rig *rig, enum who who, const char *key)
{
    return ask_submit(rig, (struct submission){.who = who, .key = key})->submitted->job_id;
}

RIG_TEST(a_retried_request_makes_one_job)
{
    assert_int_equal(submit_with_key(rig, ALICE, "k"), 1);
    assert_int_equal(submit_with_key(rig, ALICE, "k"), 1);
    assert_int_equal(submit_with_key(rig, BOB, "k"), 2);
    rig_crash(rig, NULL);
    assert_int_equal(submit_with_key(rig, ALICE, "k"), 1);
    rig_pass_ms(rig, (ANSWERS_KEPT_S + 10) * 1000);
    assert_int_equal(submit_with_key(rig, ALICE, "k"), 3);
}

RIG_TEST(ids_go_on_after_every_job_is_forgotten)
{
    SUBMIT(0);
    rig_exit(rig, "1", 0);
    rig_pass_ms(rig, 3600000);
    assert_int_equal(rig->store.totals.records, 2); /* the nodes, and no script */
    rig_crash(rig, NULL);
    assert_int_equal(submit_with_key(rig, ALICE, NULL), 2);
}

RIG_TEST(an_end_during_an_outage_keeps_its_true_time)
{
    SUBMIT(0);
    rig_crash(rig, NULL);
    rig_pass_ms(rig, 10000);
    rig_exit(rig, "1", 3);
    rig_pass_ms(rig, 20000);
    rig_connect(rig);
    assert_int_equal(rig_job(rig, "1")->end_ms, RIG_START_MS + 10000);
    assert_int_equal(rig_job(rig, "1")->outcome->exit_status, 3);
}

RIG_TEST(a_hello_makes_up_for_lost_launches_and_orders)
{
    SUBMIT(0);
    rig->manual = true;
    SUBMIT(0);
    SUBMIT(0);
    SUBMIT(0);
    rig_work(rig);
    rig->manual = false;
    rig_disconnect(rig);
    assert_int_equal(TRY_ACT(ALICE, SIGNAL, "1"), ERR_TRY_LATER);
    ACT(ALICE, CANCEL, "1");
    ACT(ALICE, CANCEL, "3");
    ACT(ADMIN, SUSPEND, "4");
    rig_connect(rig);
    assert_int_equal(rig_attempt(rig, "1")->orders.stop, STOP_CAUSE__FOR_CANCEL);
    assert_int_equal(rig_attempt(rig, "2")->id.attempt, 0);
    assert_job("3", "CANCELLED");
    assert_true(rig_attempt(rig, "4")->orders.suspended);
}

RIG_TEST(a_new_incarnation_has_lost_its_jobs)
{
    SUBMIT(0);
    SUBMIT(.no_requeue = true);
    rig_disconnect(rig);
    fake_agent_reboot(&rig->agent);
    rig_connect(rig);
    assert_int_equal(rig_job(rig, "1")->attempt, 1);
    assert_job("2", "NODE_FAIL");
    assert_contains(rig_job(rig, "2")->explanation, "was restarted");
}

RIG_TEST(a_replaced_connection_changes_nothing)
{
    SUBMIT(0);
    struct fake_agent *agent = &rig->agent;
    peer_id old = agent->peer;
    rig_connect(rig);
    peer_id present = agent->peer;

    agent->peer = old;
    rig_exit(rig, "1", 0);
    assert_int_equal(agent->attempts->len, 1);
    core_agent_left(rig->core, old);

    agent->peer = present;
    SUBMIT(0);
    assert_job("2", "RUNNING");
    rig_connect(rig);
    assert_job("1", "COMPLETED");
}

RIG_TEST(an_attempt_that_was_given_up_is_stopped_and_its_end_ignored)
{
    SUBMIT(.on = "n1");
    rig_disconnect(rig);
    assert_int_equal(ask_act_on_nodes(rig, ADMIN, NODE_ACTION__SET_DOWN, "n1"), ERR_NONE);
    rig_connect(rig);
    struct fake_attempt *stray = fake_agent_find(&rig->agent, 1, 0, 0);
    assert_int_equal(stray->orders.stop, STOP_CAUSE__FOR_NODE_FAILURE);
    fake_agent_end(&rig->agent, rig->core, stray, END_CAUSE__EXITED, 0, rig->now_ms);
    rig_pass_ms(rig, 5000);
    assert_job("1", "NODES_UNAVAILABLE");
    assert_int_equal(ask_act_on_nodes(rig, ADMIN, NODE_ACTION__RETURN_TO_SERVICE, "n1"), ERR_NONE);
    assert_job("1", "RUNNING");
}

RIG_TEST(a_changed_site_loses_no_job)
{
    SUBMIT(.on = "n1", .cpus = 4);
    SUBMIT(.on = "n2", .cpus = 4, .no_requeue = true);
    SUBMIT(.cpus = 4);
    SUBMIT(.cpus = 1);
    rig_crash(rig, "cluster: rig\nnodes: [{names: n1, cpus: 2, memory: 4G}]\n");
    rig_connect(rig);
    assert_job("1", "RUNNING");
    assert_job("2", "NODE_FAIL");
    assert_job("3", "NO_LONGER_FITS");
    assert_contains(rig_job(rig, "3")->explanation, "needs 4 CPUs");
    rig_end_superseded(rig);
    assert_job("4", "RESOURCES");
    rig_crash(rig, RIG_SITE);
    rig_connect(rig);
    assert_job("3", "RUNNING");
}

RIG_TEST(an_alarm_stops_new_work_but_not_cancels)
{
    SUBMIT(.hold = true);
    core_set_alarm(rig->core, &(struct err){ERR_DISK_FULL, "full"});
    assert_int_equal(TRY_SUBMIT(0), ERR_DISK_FULL);
    ACT(ALICE, RELEASE, "1");
    assert_job("1", "STORE_FULL");
    ACT(ALICE, CANCEL, "1");
}

RIG_TEST(a_load_does_not_make_a_singleton_eligible)
{
    SUBMIT(.name = "a", .hold = true, .after = "singleton");
    SUBMIT(.name = "a");
    ACT(ALICE, RELEASE, "1");
    assert_job("1", "DEPENDENCY");
    rig_crash(rig, NULL);
    assert_int_equal(rig_job(rig, "1")->eligible_ms, 0);
}

RIG_TEST(a_job_that_became_eligible_in_an_outage_keeps_that_time)
{
    SUBMIT(.begin_ms = RIG_START_MS + 1000);
    rig->now_ms += 2000;
    rig_crash(rig, NULL);
    rig_pass_ms(rig, 60000);
    rig_crash(rig, NULL);
    assert_int_equal(rig_job(rig, "1")->eligible_ms, RIG_START_MS + 2000);
}

RIG_TEST(the_words_about_a_reservation_go_with_their_reason)
{
    rig_crash(rig, RIG_SITE "reservations: [{name: r, nodes: n1, users: alice, duration: 1h,"
                            " start: '2027-01-15 09:00', time_zone: UTC}]");
    SUBMIT(.reservation = "r", .time_limit_s = 60);
    rig_crash(rig, RIG_SITE);
    assert_job("1", "RESERVATION_GONE");
    ACT(ALICE, HOLD, "1");
    assert_string_equal(rig_job(rig, "1")->explanation, "");
}

RIG_TEST(who_cancelled_a_job_that_was_already_stopping_is_stored)
{
    SUBMIT(.interactive = true);
    rig_pass_ms(rig, 3600000);
    assert_job("1", "COMPLETING");
    ACT(ALICE, CANCEL, "1");
    rig_crash(rig, NULL);
    assert_true(rig_job(rig, "1")->cancelled_by_user);
}

RIG_TEST(a_delay_after_a_start_holds_again_when_the_clock_goes_back)
{
    SUBMIT(.nodes = 2, .cpus = 4);
    SUBMIT(.after = "start:1+60");
    rig_pass_ms(rig, 61000);
    assert_job("2", "RESOURCES");
    rig_pass_ms(rig, -30000);
    assert_job("2", "DEPENDENCY");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_retried_request_makes_one_job),
        cmocka_unit_test(ids_go_on_after_every_job_is_forgotten),
        cmocka_unit_test(an_end_during_an_outage_keeps_its_true_time),
        cmocka_unit_test(a_hello_makes_up_for_lost_launches_and_orders),
        cmocka_unit_test(a_new_incarnation_has_lost_its_jobs),
        cmocka_unit_test(a_replaced_connection_changes_nothing),
        cmocka_unit_test(an_attempt_that_was_given_up_is_stopped_and_its_end_ignored),
        cmocka_unit_test(a_changed_site_loses_no_job),
        cmocka_unit_test(an_alarm_stops_new_work_but_not_cancels),
        cmocka_unit_test(a_load_does_not_make_a_singleton_eligible),
        cmocka_unit_test(a_job_that_became_eligible_in_an_outage_keeps_that_time),
        cmocka_unit_test(the_words_about_a_reservation_go_with_their_reason),
        cmocka_unit_test(who_cancelled_a_job_that_was_already_stopping_is_stored),
        cmocka_unit_test(a_delay_after_a_start_holds_again_when_the_clock_goes_back),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
