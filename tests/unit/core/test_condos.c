#include "asks.h"
#include "core/accounts/account_list.h"
#include "core/state.h"
#include "model/job.h"
#include "model/wire.h"
#include "sched/claims/zones.h"

#define NODES "nodes: [{names: 'n[1-4]', cpus: 4, memory: 4G}]\nscheduling: {policy: easy}\n"
#define PARTITIONS \
    "partitions: [{name: main, nodes: all, default: true}, {name: idle, nodes: 'n[1-3]', guest: " \
    "true}, {name: any, nodes: all, guest: true}]\n"
#define SITE(terms) \
    NODES PARTITIONS "condos: [{name: a, nodes: 'n[1-2]', users: [alice, carol], " terms "}, " \
                     "{name: b, nodes: n3, users: bob}]\n"

#define GUEST(...) SUBMIT(DAVE, .partitions = "idle", __VA_ARGS__)
#define OWNER(...) SUBMIT(ALICE, .partitions = "a", __VA_ARGS__)
#define STOPPED(job) rig_end(rig, job, END_CAUSE__STOPPED, 0)
#define assert_on(job, name) \
    assert_string_equal(rig_job(rig, job)->placement->shares[0]->node, name)

static void restart(struct rig *rig, const char *site)
{
    rig_crash(rig, site);
    rig_connect(rig);
}

static int64_t tried_s(struct rig *rig, struct submission submission)
{
    submission.test_only = true;
    const Reply *reply = ask_submit(rig, submission);
    assert_int_equal(reply_code(reply), ERR_NONE);
    return (reply->submitted->start_ms - rig->now_ms) / 1000;
}

#define TRIED_S(...) tried_s(rig, (struct submission){__VA_ARGS__})

static enum err_code change_member(struct rig *rig, enum who who, const char *user, bool remove)
{
    ChangeCondoMembers change = CHANGE_CONDO_MEMBERS__INIT;
    change.condo = "a";
    change.users = (char *[]){(char *)user};
    change.n_users = 1;
    change.remove = remove;
    return reply_code(rig_call(
        rig, who,
        (Call){.body_case = CALL__BODY_CHANGE_CONDO_MEMBERS, .change_condo_members = &change}));
}

RIG_TEST(only_a_guest_partition_reaches_other_peoples_nodes)
{
    restart(rig, SITE(""));
    assert_int_equal(TRY_SUBMIT(DAVE, .partitions = "a"), ERR_PARTITION_CLOSED);
    assert_int_not_equal(TRY_SUBMIT(DAVE, .on = "n1"), ERR_NONE);
    SUBMIT(DAVE, .cpus = 4);
    SUBMIT(DAVE);
    SUBMIT(ALICE);
    assert_on("1", "n4");
    assert_job("2", "RESOURCES");
    assert_false(rig_job(rig, "3")->placement->shares[0]->as_guest);
    assert_string_equal(rig_job(rig, "3")->placement->shares[0]->condo, "a");
}

/* Job 1 then fills condo a, and b is idle. */
static void have_b_evict_often(struct rig *rig)
{
    restart(rig, SITE(""));
    OWNER(.nodes = 2, .cpus = 4);
    GUEST(.cpus = 4);
    for (char id[] = "3"; *id <= '6'; ++*id) {
        SUBMIT(BOB, .partitions = "b", .cpus = 4);
        STOPPED("2");
        rig_exit(rig, id, 0);
    }
    rig_exit(rig, "2", 0);
}

RIG_TEST(even_a_risky_condo_comes_before_evicting_a_guest)
{
    have_b_evict_often(rig);
    rig_exit(rig, "1", 0);
    GUEST(.nodes = 2, .cpus = 4, .on = "n[1-2]");
    SUBMIT(CAROL, .partitions = "idle", .cpus = 2, .time_limit_s = 36000);
    assert_job("7", "RUNNING");
    assert_on("8", "n3");
}

RIG_TEST(only_a_long_job_with_a_home_keeps_off_a_condo_that_evicts_often)
{
    have_b_evict_often(rig);
    SUBMIT(CAROL, .partitions = "idle", .cpus = 2, .time_limit_s = 36000);
    SUBMIT(CAROL, .partitions = "idle", .time_limit_s = 600);
    GUEST(.time_limit_s = 36000);
    assert_null(rig_job(rig, "7")->placement);
    assert_on("8", "n3");
    assert_on("9", "n3");
    rig_pass_ms(rig, INT64_C(7) * 24 * 3600 * 1000);
    assert_on("7", "n3");
}

RIG_TEST(condos_that_a_qos_has_joined_part_again)
{
    restart(rig, SITE("") "qos: [{name: urgent, preempts: normal}]\n"
                          "accounts: [{name: root, qos: [normal, urgent]}]\n");
    OWNER(.nodes = 2, .cpus = 4);
    OWNER(.cpus = 4);
    GUEST(.cpus = 4);
    GUEST(.cpus = 4, .qos = "urgent");
    struct zone **of_condo = rig->core->queue->zones->of_condo;
    assert_ptr_equal(of_condo[0], of_condo[1]);
    assert_ptr_not_equal(of_condo[0], of_condo[2]);
    STOPPED("3");
    assert_on("4", "n3");
    assert_ptr_not_equal(of_condo[0], of_condo[1]);
    rig_exit(rig, "1", 0);
    assert_job("2", "RUNNING");
}

RIG_TEST(a_requeued_guest_keeps_its_age_and_starts_elsewhere_at_once)
{
    restart(rig, SITE(""));
    SUBMIT(BOB, .partitions = "b", .cpus = 4);
    OWNER(.cpus = 4);
    GUEST(.cpus = 4);
    rig_pass_ms(rig, 7000);
    rig_exit(rig, "1", 0);
    OWNER(.cpus = 4);
    assert_job("3", "COMPLETING");
    assert_true(rig_attempt(rig, "3")->orders.at_once);
    rig_attempt(rig, "3")->outcome.run_ms = 7000;
    STOPPED("3");
    assert_job("4", "RUNNING");
    assert_on("3", "n3");
    const Job *guest = rig_job(rig, "3");
    assert_int_equal(guest->eligible_ms, RIG_START_MS);
    assert_int_equal(guest->preemptions, 1);
    assert_int_equal(guest->last_preemption->for_job, 4);
    assert_int_equal(guest->last_preemption->lost_ms, 7000);
    assert_string_equal(guest->last_preemption->condo, "a");
}

static double usage_of_all(struct rig *rig)
{
    ListAccounts asked = LIST_ACCOUNTS__INIT;
    asked.with_shares = true;
    return account_list(rig->core, &asked, &rig->arena)->shares[0]->raw_usage;
}

RIG_TEST(lost_work_is_not_charged)
{
    restart(rig, SITE(""));
    GUEST(.cpus = 4, .on = "n1");
    GUEST(.cpus = 4, .on = "n2", .no_requeue = true);
    rig_pass_ms(rig, 100000);
    assert_true(usage_of_all(rig) > 790);
    OWNER(.nodes = 2);
    STOPPED("1");
    STOPPED("2");
    assert_true(usage_of_all(rig) < 0.01);
    restart(rig, NULL);
    assert_true(usage_of_all(rig) < 0.01);
}

RIG_TEST(idle_nodes_anywhere_come_before_a_guests_job)
{
    restart(rig, SITE(""));
    GUEST(.nodes = 2, .cpus = 4, .on = "n[1-2]");
    SUBMIT(ALICE, .partitions = "idle", .cpus = 4);
    assert_on("2", "n3");
    assert_job("1", "RUNNING");
    SUBMIT(ALICE, .partitions = "idle", .cpus = 4);
    STOPPED("1");
    assert_job("3", "RUNNING");
    SUBMIT(CAROL, .partitions = "a", .nodes = 2, .cpus = 4);
    assert_job("3", "RUNNING");
    SUBMIT(BOB, .partitions = "b");
    assert_job("2", "COMPLETING");
}

RIG_TEST(room_is_held_through_min_run_and_grace_and_the_forecast_knows)
{
    restart(rig, SITE("min_run: 100s, grace: 30s"));
    GUEST(.cpus = 2, .on = "n1", .time_limit_s = 9000);
    rig_pass_ms(rig, 10000);
    assert_int_equal(TRIED_S(ALICE, .partitions = "a", .nodes = 2, .cpus = 4), 120);
    OWNER(.nodes = 2, .cpus = 4, .time_limit_s = 500);
    GUEST(.on = "n2", .time_limit_s = 9000);
    assert_job("3", "RESOURCES");
    assert_int_equal(TRIED_S(CAROL, .partitions = "a", .cpus = 4), 620);
    assert_int_equal(core_next_wake_ms(rig->core), RIG_START_MS + 100000);
    rig_pass_ms(rig, 90000);
    assert_int_equal(rig_job(rig, "1")->preemption->due_ms, RIG_START_MS + 130000);
    rig_pass_ms(rig, 20000);
    restart(rig, NULL);
    rig_pass_ms(rig, 9999);
    assert_job("1", "RUNNING");
    assert_job("3", "RESOURCES");
    rig_pass_ms(rig, 1);
    restart(rig, NULL);
    STOPPED("1");
    assert_job("2", "RUNNING");
}

RIG_TEST(a_claim_that_waits_on_min_run_holds_up_no_other_owner_in_short_slices)
{
    restart(rig, SITE("min_run: 100s"));
    queue_set_pace(rig->core->queue, (struct pace){1, 1, 0, 1});
    GUEST(.cpus = 4, .on = "n1");
    OWNER(.cpus = 4, .on = "n1");
    OWNER(.cpus = 4);
    assert_job("1", "RUNNING");
    assert_job("3", "RUNNING");
}

RIG_TEST(a_grace_that_ends_in_an_outage_is_not_given_again)
{
    restart(rig, SITE("grace: 30s"));
    GUEST(.cpus = 4, .on = "n1");
    OWNER(.on = "n1");
    rig_crash(rig, NULL);
    rig_pass_ms(rig, 60000);
    rig_connect(rig);
    assert_job("1", "COMPLETING");
}

RIG_TEST(a_warned_guest_is_spared_if_the_owner_gives_up)
{
    restart(rig, SITE("grace: 30s"));
    GUEST(.cpus = 4, .on = "n1");
    OWNER(.on = "n1");
    ACT(ALICE, CANCEL, "2");
    rig_pass_ms(rig, 30000);
    assert_job("1", "RUNNING");
    assert_null(rig_job(rig, "1")->preemption);
}

RIG_TEST(a_guest_that_exits_in_its_grace_runs_again_and_one_that_outran_the_order_does_not)
{
    restart(rig, SITE("grace: 30s"));
    GUEST(.cpus = 4, .on = "n1");
    GUEST(.cpus = 4, .on = "n3");
    OWNER(.on = "n1");
    rig_exit(rig, "1", 0);
    assert_job("1", "RESOURCES");
    assert_job("3", "RUNNING");
    SUBMIT(BOB, .partitions = "b");
    rig_exit(rig, "2", 0);
    assert_job("2", "COMPLETED");
    assert_null(rig_job(rig, "2")->preemption);
}

RIG_TEST(every_task_of_an_array_claims_at_once)
{
    restart(rig, SITE("grace: 30s"));
    GUEST(.array = "1-12");
    OWNER(.array = "1-9", .throttle = 5);
    SUBMIT(CAROL, .partitions = "a", .array = "1-2");
    size_t warned = 0;
    const JobList *all = rig_list(rig->core, "1", &rig->arena);
    for (size_t i = 0; i < all->n_jobs; i++)
        warned += all->jobs[i]->preemption != NULL;
    assert_int_equal(warned, 7);
}

RIG_TEST(nobody_is_evicted_for_a_job_that_a_limit_would_stop)
{
    restart(rig, SITE("limits: {total: {running_jobs: 1}}"));
    GUEST(.cpus = 4, .on = "n1");
    GUEST(.cpus = 4, .on = "n2");
    OWNER(.cpus = 4, .array = "1-2");
    assert_job("1", "COMPLETING");
    assert_job("2", "RUNNING");
}

RIG_TEST(suspension_frees_cpus_and_falls_back_for_memory)
{
    restart(rig, SITE("preempt: suspend"));
    GUEST(.cpus = 4, .on = "n1", .memory_mib = 3000, .time_limit_s = 100);
    rig_pass_ms(rig, 10000);
    OWNER(.cpus = 4, .on = "n1", .time_limit_s = 50);
    assert_job("1", "SUSPENDED");
    assert_job("2", "RUNNING");
    rig_pass_ms(rig, 40000);
    restart(rig, NULL);
    rig_exit(rig, "2", 0);
    assert_job("1", "RUNNING");
    assert_int_equal(job_run_ms(rig_job(rig, "1"), rig->now_ms), 10000);
    OWNER(.on = "n1");
    OWNER(.on = "n1", .memory_mib = 2000);
    assert_true(rig_job(rig, "1")->preemption->instead_of_suspending);
    STOPPED("1");
    assert_job("4", "RUNNING");
}

RIG_TEST(small_owners_jobs_do_not_starve_a_wide_one_and_a_guests_reservation_delays_none)
{
    restart(rig, SITE(""));
    OWNER(.cpus = 2, .on = "n1", .time_limit_s = 100);
    GUEST(.cpus = 4, .on = "n2", .time_limit_s = 9000);
    GUEST(.nodes = 3, .cpus = 4, .time_limit_s = 9000);
    OWNER(.nodes = 2, .cpus = 4, .time_limit_s = 100);
    OWNER(.time_limit_s = 101);
    assert_job("2", "RUNNING");
    assert_job("5", "PRIORITY");
    OWNER(.time_limit_s = 100);
    assert_job("6", "RUNNING");
    SUBMIT(BOB, .partitions = "b", .time_limit_s = 90000);
    assert_job("7", "RUNNING");
    rig_exit(rig, "1", 0);
    rig_exit(rig, "6", 0);
    STOPPED("2");
    assert_job("4", "RUNNING");
}

RIG_TEST(a_cancelled_guest_that_lingers_is_hurried)
{
    restart(rig, SITE(""));
    GUEST(.cpus = 4, .on = "n1");
    ACT(DAVE, CANCEL, "1");
    assert_false(rig_attempt(rig, "1")->orders.at_once);
    OWNER(.on = "n1");
    assert_true(rig_attempt(rig, "1")->orders.at_once);
    STOPPED("1");
    assert_job("1", "CANCELLED");
}

RIG_TEST(a_guests_licence_counts)
{
    restart(rig, SITE("") "licences: {solver: 1}\n");
    GUEST(.on = "n1", .licence = "solver");
    OWNER(.licence = "solver");
    STOPPED("1");
    assert_job("2", "RUNNING");
    assert_job("1", "LICENCES");
}

RIG_TEST(guests_go_to_the_sites_nodes_and_then_where_owners_are_seldom_seen)
{
    restart(rig, SITE(""));
    OWNER(.nodes = 2, .cpus = 4);
    rig_exit(rig, "1", 0);
    SUBMIT(DAVE, .partitions = "any", .cpus = 4);
    SUBMIT(DAVE, .partitions = "any", .cpus = 4);
    assert_on("2", "n4");
    assert_on("3", "n3");
}

RIG_TEST(the_baseline_goes_by_the_order_of_the_nodes)
{
    restart(rig, SITE(""));
    rig->site->evicts_in_node_order = true;
    SUBMIT(DAVE, .partitions = "any", .cpus = 4);
    assert_on("1", "n1");
    rig_pass_ms(rig, 90000);
    GUEST(.cpus = 4);
    OWNER(.cpus = 4);
    assert_job("1", "COMPLETING");
}

RIG_TEST(members_come_and_go_and_their_jobs_follow)
{
    restart(rig, SITE(""));
    GUEST(.cpus = 4, .on = "n1");
    assert_int_equal(change_member(rig, BOB, "dave", false), ERR_DENIED);
    assert_int_equal(change_member(rig, ALICE, "dave", false), ERR_NONE);
    assert_int_equal(change_member(rig, DAVE, "erin", false), ERR_DENIED);
    assert_int_equal(change_member(rig, ALICE, "carol", true), ERR_INVALID);
    restart(rig, NULL);
    SUBMIT(DAVE, .partitions = "a", .on = "n1");
    OWNER(.on = "n1");
    assert_job("1", "RUNNING");
    assert_int_equal(change_member(rig, ALICE, "dave", true), ERR_NONE);
    assert_job("1", "COMPLETING");
    assert_job("2", "NO_LONGER_FITS");
}

RIG_TEST(owners_control_their_members_jobs_and_drain_their_own_nodes)
{
    restart(rig, SITE(""));
    SUBMIT(CAROL, .partitions = "a");
    GUEST(.on = "n1");
    assert_int_equal(TRY_ACT(BOB, CANCEL, "1"), ERR_DENIED);
    assert_int_equal(TRY_ACT(ALICE, CANCEL, "2"), ERR_DENIED);
    ACT(ALICE, CANCEL, "1");
    assert_int_equal(ask_act_on_nodes(rig, ALICE, NODE_ACTION__DRAIN, "n[2-3]"), ERR_DENIED);
    assert_int_equal(ask_act_on_nodes(rig, ALICE, NODE_ACTION__DRAIN, "n2"), ERR_NONE);
    restart(rig, SITE("managers: {users: carol}"));
    assert_int_equal(change_member(rig, ALICE, "dave", false), ERR_DENIED);
    assert_int_equal(change_member(rig, CAROL, "dave", false), ERR_NONE);
}

RIG_TEST(a_job_that_came_before_its_groups_condo_is_an_owners)
{
    restart(rig, NODES);
    SUBMIT(ERIN, .cpus = 4, .on = "n1");
    restart(rig, NODES "condos: [{name: a, nodes: n1, groups: odd}]\n");
    SUBMIT(BOB, .partitions = "a");
    assert_job("1", "RUNNING");
}

#define QOS \
    "qos: [{name: urgent, preempts: normal}, {name: normal, preempt: cancel}]\n" \
    "accounts: [{name: root, qos: [normal, urgent]}]\n"

RIG_TEST(a_qos_preempts_another_but_never_an_owner_at_home)
{
    restart(rig, SITE("") QOS);
    OWNER(.nodes = 2, .cpus = 4);
    SUBMIT(DAVE, .cpus = 4);
    SUBMIT(DAVE, .cpus = 4);
    SUBMIT(ERIN, .partitions = "any", .qos = "urgent", .cpus = 4);
    assert_on("4", "n3");
    assert_job("2", "RUNNING");
    SUBMIT(ERIN, .partitions = "any", .qos = "urgent", .cpus = 4, .array = "1-2");
    STOPPED("2");
    assert_job("2", "PREEMPTED");
    assert_string_equal(rig_job(rig, "2")->preemption->qos, "urgent");
    assert_on("5_1", "n4");
    assert_job("1", "RUNNING");
    SUBMIT(BOB, .partitions = "b");
    assert_job("4", "COMPLETING");
}

static void reserve_two_cores(struct rig *rig)
{
    ChangeReservation *change = wire_new(&rig->arena, &change_reservation__descriptor);
    const struct {
        ReservationEdit__Key key;
        int64_t number;
    } edits[] = {{RESERVATION_EDIT__KEY__START, rig->now_ms},
                 {RESERVATION_EDIT__KEY__DURATION, 3600},
                 {RESERVATION_EDIT__KEY__NODES},
                 {RESERVATION_EDIT__KEY__CORE_COUNT, 2},
                 {RESERVATION_EDIT__KEY__USERS}};
    Guest *bob = wire_new(&rig->arena, &guest__descriptor);
    bob->name = "bob";
    bob->id = BOB;
    for (size_t i = 0; i < COUNT_OF(edits); i++) {
        ReservationEdit *edit = wire_new(&rig->arena, &reservation_edit__descriptor);
        edit->key = edits[i].key;
        edit->number = edits[i].number;
        edit->text = "n1";
        ARENA_PUSH(&rig->arena, edit->guests, edit->n_guests, bob);
        ARENA_PUSH(&rig->arena, change->edits, change->n_edits, edit);
    }
    change->callers_zone = "UTC";
    Call call = {.body_case = CALL__BODY_CHANGE_RESERVATION, .change_reservation = change};
    assert_int_equal(reply_code(rig_call(rig, ADMIN, call)), ERR_NONE);
}

RIG_TEST(a_suspended_guest_does_not_resume_into_reserved_cores_that_a_claim_counts_on)
{
    restart(rig, "nodes: [{names: n1, cpus: 6, memory: 4G}]\n"
                 "partitions: [{name: idle, nodes: all, guest: true}]\n"
                 "condos: [{name: a, nodes: n1, users: alice, preempt: suspend}]\n");
    GUEST(.cpus = 1, .time_limit_s = 600);
    GUEST(.cpus = 3, .memory_mib = 3000, .time_limit_s = 600);
    reserve_two_cores(rig);
    rig->manual = true;
    OWNER(.cpus = 4, .memory_mib = 2000, .time_limit_s = 600);
    assert_false(core_work(rig->core));
    assert_job("1", "SUSPENDED");
    rig->manual = false;
    rig_settle(rig);
    STOPPED("2");
    assert_job("3", "RUNNING");
}

RIG_TEST(a_victim_rests_for_a_second_while_its_claimant_waits)
{
    restart(rig, "nodes: [{names: n1, cpus: 4, memory: 4G}]\n"
                 "partitions: [{name: idle, nodes: all, guest: true}]\n"
                 "condos: [{name: a, nodes: n1, users: alice, preempt: suspend}]\n");
    GUEST(.cpus = 1);
    GUEST(.cpus = 3, .memory_mib = 3000);
    OWNER(.cpus = 4, .memory_mib = 2000);
    assert_job("1", "SUSPENDED");
    ACT(ALICE, HOLD, "3");
    rig_pass_ms(rig, 999);
    assert_job("1", "SUSPENDED");
    assert_int_equal(core_next_wake_ms(rig->core), rig->now_ms + 1);
    rig_pass_ms(rig, 1);
    assert_job("1", "RUNNING");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_a_guest_partition_reaches_other_peoples_nodes),
        cmocka_unit_test(even_a_risky_condo_comes_before_evicting_a_guest),
        cmocka_unit_test(only_a_long_job_with_a_home_keeps_off_a_condo_that_evicts_often),
        cmocka_unit_test(condos_that_a_qos_has_joined_part_again),
        cmocka_unit_test(a_requeued_guest_keeps_its_age_and_starts_elsewhere_at_once),
        cmocka_unit_test(lost_work_is_not_charged),
        cmocka_unit_test(idle_nodes_anywhere_come_before_a_guests_job),
        cmocka_unit_test(room_is_held_through_min_run_and_grace_and_the_forecast_knows),
        cmocka_unit_test(a_claim_that_waits_on_min_run_holds_up_no_other_owner_in_short_slices),
        cmocka_unit_test(a_grace_that_ends_in_an_outage_is_not_given_again),
        cmocka_unit_test(a_warned_guest_is_spared_if_the_owner_gives_up),
        cmocka_unit_test(
            a_guest_that_exits_in_its_grace_runs_again_and_one_that_outran_the_order_does_not),
        cmocka_unit_test(every_task_of_an_array_claims_at_once),
        cmocka_unit_test(nobody_is_evicted_for_a_job_that_a_limit_would_stop),
        cmocka_unit_test(suspension_frees_cpus_and_falls_back_for_memory),
        cmocka_unit_test(
            small_owners_jobs_do_not_starve_a_wide_one_and_a_guests_reservation_delays_none),
        cmocka_unit_test(a_cancelled_guest_that_lingers_is_hurried),
        cmocka_unit_test(a_guests_licence_counts),
        cmocka_unit_test(guests_go_to_the_sites_nodes_and_then_where_owners_are_seldom_seen),
        cmocka_unit_test(the_baseline_goes_by_the_order_of_the_nodes),
        cmocka_unit_test(members_come_and_go_and_their_jobs_follow),
        cmocka_unit_test(owners_control_their_members_jobs_and_drain_their_own_nodes),
        cmocka_unit_test(a_job_that_came_before_its_groups_condo_is_an_owners),
        cmocka_unit_test(a_qos_preempts_another_but_never_an_owner_at_home),
        cmocka_unit_test(
            a_suspended_guest_does_not_resume_into_reserved_cores_that_a_claim_counts_on),
        cmocka_unit_test(a_victim_rests_for_a_second_while_its_claimant_waits),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
