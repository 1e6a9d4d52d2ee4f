/* Staging and scheduled runs, by the rig's clock. Transfers are in no listing, so they are reached
 * through the agent. */
#include "account_asks.h"
#include "model/wire.h"

#define HOUR_MS INT64_C(3600000)
#define DAY_MS (24 * HOUR_MS)

/* The rig's clock starts at 08:00 UTC. */
#define WITH(rules) \
    RIG_SITE "filesystems: [{name: a, path: /a, nodes: n2, " rules "}, " \
             "{name: b, path: /b, purge: {after: 7d}}]\n"

static void use_site(struct rig *rig, const char *site)
{
    rig_crash(rig, site);
    rig_connect(rig);
}

static struct fake_attempt *errand(struct rig *rig, uint64_t id)
{
    return fake_agent_find(&rig->agent, id, 0, 0);
}

static void end_errand(struct rig *rig, uint64_t id, EndCause cause, uint32_t status)
{
    assert_non_null(errand(rig, id));
    fake_agent_end(&rig->agent, rig->core, errand(rig, id), cause, status, rig->now_ms);
    rig_settle(rig);
}

RIG_TEST(runs_that_were_missed_make_one_and_none_overlaps_another)
{
    use_site(rig, WITH("scan: daily 09:00"));
    rig_pass_ms(rig, HOUR_MS - 1);
    assert_null(errand(rig, 1));
    rig->now_ms += 5 * DAY_MS + 2 * HOUR_MS;
    use_site(rig, NULL);
    assert_string_equal(rig_job(rig, "1")->placement->shares[0]->node, "n2");
    rig_pass_ms(rig, 2 * DAY_MS);
    use_site(rig, NULL);
    end_errand(rig, 1, END_CAUSE__EXITED, 0);
    rig_pass_ms(rig, 22 * HOUR_MS);
    assert_null(errand(rig, 2));
    rig_pass_ms(rig, 1);
    assert_job("2", "RUNNING");
}

RIG_TEST(a_verification_waits_for_the_backup)
{
    use_site(rig, WITH("backup: {repository: /r, schedule: daily 09:00, verify: daily 09:30}"));
    rig_pass_ms(rig, 2 * HOUR_MS);
    assert_null(errand(rig, 2));
    end_errand(rig, 1, END_CAUSE__LOST, 0);
    assert_job("1", "NODE_FAIL");
    assert_string_equal(rig_job(rig, "2")->request->name, "verify-a");
}

static bool may(struct rig *rig, const char *node, uint32_t uid, Call call)
{
    Owner identity = OWNER__INIT;
    identity.uid = uid;
    struct caller caller = {.identity = &identity, .route = ROUTE_COMPUTE_NODE, .node = node};
    struct call_needs needs;
    struct err err;
    call.reason = call.sudo_user = "";
    return core_vet_call(rig->core, &caller, &call, &rig->arena, &needs, &err) == ERR_NONE;
}

static Call paths_of(struct rig *rig, char *filesystem)
{
    ListPathsInUse *list = wire_new(&rig->arena, &list_paths_in_use__descriptor);
    list->filesystem = filesystem;
    return (Call){.body_case = CALL__BODY_LIST_PATHS_IN_USE, .list_paths_in_use = list};
}

static Call notice_on(struct rig *rig, char *topic)
{
    SendNotices *send = wire_new(&rig->arena, &send_notices__descriptor);
    Notice *notice = wire_new(&rig->arena, &notice__descriptor);
    notice->topic = topic;
    ARENA_PUSH(&rig->arena, send->notices, send->n_notices, notice);
    return (Call){.body_case = CALL__BODY_SEND_NOTICES, .send_notices = send};
}

RIG_TEST(only_root_on_the_node_of_a_purge_gets_its_calls_and_only_while_it_runs)
{
    use_site(rig, WITH("purge: {after: 7d, schedule: daily 09:00}"));
    assert_false(may(rig, "n2", 0, paths_of(rig, "a")));
    rig_pass_ms(rig, HOUR_MS);
    assert_true(may(rig, "n2", 0, paths_of(rig, "a")));
    assert_true(may(rig, "n2", 0, notice_on(rig, "purge")));
    assert_false(may(rig, "n2", 0, paths_of(rig, "b")));
    assert_false(may(rig, "n2", 0, notice_on(rig, "advisory")));
    assert_false(may(rig, "n2", 0, (Call){.body_case = CALL__BODY_RELOAD}));
    assert_false(may(rig, "n1", 0, paths_of(rig, "a")));
    assert_false(may(rig, "n2", 1000, paths_of(rig, "a")));
    end_errand(rig, 1, END_CAUSE__EXITED, 0);
    assert_false(may(rig, "n2", 0, paths_of(rig, "a")));
    assert_false(may(rig, "n2", 0, notice_on(rig, "purge")));
}

RIG_TEST(maintenance_stops_a_run_and_keeps_the_next_off)
{
    use_site(rig,
             WITH("scan: hourly") "reservations: [{name: works, nodes: n2, maintenance: true, "
                                  "start: '2027-01-15 09:30', duration: 2h, time_zone: UTC}]\n");
    rig_pass_ms(rig, HOUR_MS);
    rig_pass_ms(rig, HOUR_MS / 2);
    assert_job("1", "COMPLETING");
    end_errand(rig, 1, END_CAUSE__STOPPED, 0);
    rig_pass_ms(rig, HOUR_MS);
    assert_null(errand(rig, 2));
    rig_pass_ms(rig, HOUR_MS + 1000);
    assert_job("2", "RUNNING");
}

RIG_TEST(a_stage_in_waits_for_a_dependency_and_survives_a_crash)
{
    SUBMIT(.cpus = 1);
    SUBMIT(.after = "ok:1", .stage_in = "store:in");
    assert_null(errand(rig, 3));
    rig_exit(rig, "1", 0);
    use_site(rig, NULL);
    assert_job("2", "STAGE_IN");
    assert_null(errand(rig, 4));
    end_errand(rig, 3, END_CAUSE__EXITED, 0);
    assert_job("2", "RUNNING");
}

RIG_TEST(a_shared_stage_in_stops_only_with_the_last_task)
{
    SUBMIT(.array = "1-3", .stage_in = "store:in");
    ACT(ALICE, CANCEL, "1_2");
    assert_int_equal(errand(rig, 2)->orders.stop, STOP_CAUSE__KEEP_RUNNING);
    ACT(ALICE, CANCEL, "1");
    assert_int_equal(errand(rig, 2)->orders.stop, STOP_CAUSE__FOR_CANCEL);
    end_errand(rig, 2, END_CAUSE__STOPPED, 0);
    assert_int_equal(rig->agent.attempts->len, 0);
}

RIG_TEST(tasks_are_staged_no_further_ahead_than_the_throttle)
{
    SUBMIT(.array = "1-1000", .throttle = 1, .stage_in = "store:in%a");
    assert_int_equal(rig->agent.attempts->len, 1);
    end_errand(rig, 3, END_CAUSE__EXITED, 0);
    rig_pass_ms(rig, 1);
    assert_job("1_1", "RUNNING");
    end_errand(rig, 5, END_CAUSE__EXITED, 0);
    rig_pass_ms(rig, HOUR_MS);
    assert_job("1_2", "ARRAY_THROTTLE");
    assert_job("1_3", "STAGE_IN");
    assert_int_equal(rig->agent.attempts->len, 1);
}

RIG_TEST(users_take_turns_when_the_nodes_are_full)
{
    rig->manual = true;
    for (int i = 0; i < 8; i++)
        SUBMIT(.stage_in = "store:in");
    SUBMIT(.who = BOB, .stage_in = "store:in");
    rig_settle(rig);
    assert_int_equal(rig->agent.attempts->len, 4);
    assert_non_null(rig_job(rig, "9")->staging);
}

RIG_TEST(a_transfer_that_is_always_interrupted_fails_in_the_end)
{
    SUBMIT(.stage_in = "store:in");
    for (uint64_t id = 2; id <= 8; id++) {
        assert_job("1", "STAGE_IN");
        end_errand(rig, id, END_CAUSE__NEVER_STARTED, 0);
        rig_pass_ms(rig, 60000);
    }
    assert_job("1", "FAILED");
}

RIG_TEST(a_failed_stage_out_is_remembered_for_a_week)
{
    SUBMIT(.stage_out = "store:out");
    rig_exit(rig, "1", 0);
    rig_pass_ms(rig, DAY_MS);
    assert_job("1", "COMPLETING");
    end_errand(rig, 2, END_CAUSE__EXITED, 1);
    rig_pass_ms(rig, 7 * DAY_MS - 1);
    use_site(rig, NULL);
    ACT(ALICE, RESTAGE, "1");
    end_errand(rig, 3, END_CAUSE__EXITED, 1);
    assert_job("1", "FAILED");
    rig_pass_ms(rig, 7 * DAY_MS + HOUR_MS);
    assert_job("1", "GONE");
}

RIG_TEST(a_stage_out_that_waits_for_its_turn_outlasts_a_change_of_accounts)
{
    SUBMIT(.stage_out = "store:out");
    rig->manual = true;
    rig_exit(rig, "1", 0);
    MANAGE(ADMIN, CHANGE(ADD, ACCOUNT("physics")));
    rig_settle(rig);
    assert_non_null(errand(rig, 2));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(runs_that_were_missed_make_one_and_none_overlaps_another),
        cmocka_unit_test(a_verification_waits_for_the_backup),
        cmocka_unit_test(only_root_on_the_node_of_a_purge_gets_its_calls_and_only_while_it_runs),
        cmocka_unit_test(maintenance_stops_a_run_and_keeps_the_next_off),
        cmocka_unit_test(a_stage_in_waits_for_a_dependency_and_survives_a_crash),
        cmocka_unit_test(a_shared_stage_in_stops_only_with_the_last_task),
        cmocka_unit_test(tasks_are_staged_no_further_ahead_than_the_throttle),
        cmocka_unit_test(users_take_turns_when_the_nodes_are_full),
        cmocka_unit_test(a_transfer_that_is_always_interrupted_fails_in_the_end),
        cmocka_unit_test(a_failed_stage_out_is_remembered_for_a_week),
        cmocka_unit_test(a_stage_out_that_waits_for_its_turn_outlasts_a_change_of_accounts),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
