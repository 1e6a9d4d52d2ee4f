#include <math.h>

#include "account_asks.h"

#define HOUR_MS INT64_C(3600000)

static double usage(struct rig *rig, const char *account, const char *user)
{
    return ask_share(rig, account, user)->raw_usage;
}

RIG_TEST(usage_grows_while_a_job_runs_and_then_halves)
{
    rig_use_site(rig, RIG_SITE "fair_share: {half_life: 1h, weights: {memory_gib: 0.5}}\n"
                               "qos: [{name: normal, usage_factor: 2}]\n");
    SUBMIT(.cpus = 3, .memory_mib = 2048);
    rig_pass_ms(rig, HOUR_MS);
    double expected = (3 + 1) * 2 * 3600 / M_LN2 / 2;
    assert_float_equal(usage(rig, "root", "alice"), expected, 0.01);
    rig_exit(rig, "1", 0);
    assert_accounts_match_twin(rig);
    rig_pass_ms(rig, 2 * HOUR_MS);
    assert_job("1", "GONE");
    rig_use_site(rig, NULL);
    assert_float_equal(usage(rig, "root", "alice"), expected / 4, 0.01);
}

RIG_TEST(every_attempt_is_charged_and_suspended_time_is_not)
{
    SUBMIT();
    rig_pass_ms(rig, 10000);
    ACT(ADMIN, SUSPEND, "1");
    rig_pass_ms(rig, 100000);
    ACT(ADMIN, RESUME, "1");
    rig_pass_ms(rig, 5000);
    ACT(ALICE, REQUEUE_HOLD, "1");
    rig_exit(rig, "1", 0);
    rig_use_site(rig, NULL);
    assert_float_equal(usage(rig, "root", "alice"), 15, 0.01);
}

RIG_TEST(removing_an_account_leaves_its_usage_to_its_parent)
{
    MANAGE(ADMIN, CHANGE(ADD, ACCOUNT("top")), CHANGE(ADD, ACCOUNT("sub", .parent = "top")),
           CHANGE(ADD, MEMBER("sub", "alice")));
    SUBMIT();
    rig_pass_ms(rig, 10000);
    rig_exit(rig, "1", 0);
    MANAGE(ADMIN, CHANGE(REMOVE, ACCOUNT("sub")));
    assert_accounts_match_twin(rig);
    rig_pass_ms(rig, 600000);
    assert_float_equal(usage(rig, "top", ""), 10, 0.05);
    assert_float_equal(usage(rig, "root", ""), 10, 0.05);
    MANAGE(ADMIN, CHANGE(MODIFY, ACCOUNT("top"), FIELD(RESET_USAGE)));
    assert_float_equal(usage(rig, "root", ""), 0, 1e-6);
    assert_accounts_match_twin(rig);
}

RIG_TEST(fair_tree_ranks_by_account_before_user)
{
    rig_use_site(rig, RIG_SITE "accounts: [{name: a, share: 3, users: [alice, bob]},\n"
                               "           {name: b, users: [carol, dave]}]\n");
    SUBMIT(ALICE, .cpus = 4);
    SUBMIT(CAROL, .cpus = 2);
    rig_pass_ms(rig, 60000);
    assert_float_equal(ask_share(rig, "a", "")->level_fs, 0.75 / (4.0 / 6), 1e-5);
    assert_float_equal(ask_share(rig, "a", "bob")->fair_share, 1, 1e-9);
    assert_float_equal(ask_share(rig, "a", "alice")->fair_share, 0.75, 1e-9);
    assert_float_equal(ask_share(rig, "b", "dave")->fair_share, 0.5, 1e-9);
    assert_float_equal(ask_share(rig, "b", "carol")->fair_share, 0.25, 1e-9);
}

RIG_TEST(a_list_that_leaves_things_out_has_the_same_shares)
{
    rig_use_site(rig, RIG_SITE "accounts: [{name: a, share: 3, users: [alice, bob]},\n"
                               "           {name: b, users: [carol, dave]}]\n");
    SUBMIT(ALICE, .cpus = 4);
    SUBMIT(CAROL, .cpus = 2);
    rig_pass_ms(rig, 60000);
    ListAccounts asked = LIST_ACCOUNTS__INIT;
    asked.with_shares = asked.without_named_members = asked.without_users = true;
    asked.shares_of_user = "dave";
    Call call = {.body_case = CALL__BODY_LIST_ACCOUNTS, .list_accounts = &asked};
    const AccountList *list = rig_call(rig, ALICE, call)->account_list;
    assert_int_equal(list->n_accounts, 3);
    assert_int_equal(list->n_members + list->n_users, 0);
    assert_int_equal(list->n_shares, 4);

    asked.without_accounts = true;
    asked.shares_of_account = "B";
    list = rig_call(rig, ALICE, call)->account_list;
    assert_int_equal(list->n_accounts, 0);
    assert_int_equal(list->n_shares, 2);
    assert_string_equal(list->shares[1]->user, "dave");
    assert_float_equal(list->shares[1]->fair_share, 0.5, 1e-9);
    assert_float_equal(list->shares[1]->norm_shares, 0.5, 1e-9);
}

RIG_TEST(allocated_work_goes_first_and_then_the_higher_qos)
{
    rig_use_site(rig, RIG_SITE "qos: [{name: high, priority: 5}]\n"
                               "accounts:\n"
                               "- {name: root, qos: [normal, high]}\n"
                               "- {name: won, users: alice, budget: {core_hours: 8}}\n"
                               "- {name: shared, users: bob}\n");
    struct submission whole = {.nodes = 2, .cpus = 4};
    SUBMIT(ALICE, .nodes = 2, .cpus = 4);
    rig_pass_ms(rig, HOUR_MS - 1000);
    assert_false(ask_share(rig, "won", "")->opportunistic);
    rig_pass_ms(rig, 1000);
    assert_true(ask_share(rig, "won", "")->opportunistic);
    static const struct {
        enum who who;
        const char *qos;
    } waiting[] = {{ALICE, "high"}, {BOB, "normal"}, {BOB, "high"}};
    for (size_t i = 0; i < COUNT_OF(waiting); i++) {
        whole.who = waiting[i].who;
        whole.qos = waiting[i].qos;
        assert_int_equal(reply_code(ask_submit(rig, whole)), ERR_NONE);
    }
    static const char *const order[] = {"1", "4", "3", "2"};
    for (size_t i = 0; i < COUNT_OF(order); i++) {
        assert_job(order[i], "RUNNING");
        rig_exit(rig, order[i], 0);
    }
}

RIG_TEST(a_hard_budget_holds_jobs_until_it_renews)
{
    rig_use_site(rig, RIG_SITE "accounts:\n"
                               "- {name: a, users: alice,\n"
                               "   budget: {core_hours: 3, every: month, beyond: refused}}\n"
                               "- {name: b, users: bob, budget: {core_hours: 3, beyond: refused}}");
    assert_int_equal(TRY_SUBMIT(.cpus = 4, .time_limit_s = 3600), ERR_OVER_LIMIT);
    SUBMIT(.cpus = 2, .time_limit_s = 3600);
    SUBMIT(.cpus = 2, .time_limit_s = 3600);
    SUBMIT(BOB, .cpus = 2, .time_limit_s = 3600);
    assert_job("2", "ACCOUNT_BUDGET");
    assert_int_equal(TRY_UPDATE(ADMIN, "1", TIME_LIMIT_S, 7200, ""), ERR_OVER_LIMIT);
    rig_pass_ms(rig, HOUR_MS);
    rig_exit(rig, "1", 0);
    rig_exit(rig, "3", 0);
    rig_pass_ms(rig, HOUR_MS);
    rig_use_site(rig, NULL);
    assert_int_equal(TRY_SUBMIT(BOB, .cpus = 2, .time_limit_s = 3600), ERR_OVER_LIMIT);
    const Budget *budget = ask_accounts(rig)->accounts[1]->budget;
    assert_int_equal(budget->spent_cpu_s, 7200);
    assert_int_equal(budget->period_start_ms, INT64_C(1798761600000)); /* 1 January 2027 */
    assert_int_equal(budget->period_end_ms, INT64_C(1801440000000));
    rig_pass_ms(rig, budget->period_end_ms - rig->now_ms - 1);
    assert_job("2", "ACCOUNT_BUDGET");
    assert_int_equal(core_next_wake_ms(rig->core), budget->period_end_ms);
    rig_pass_ms(rig, 1);
    assert_job("2", "RUNNING");
    assert_accounts_match_twin(rig);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(usage_grows_while_a_job_runs_and_then_halves),
        cmocka_unit_test(every_attempt_is_charged_and_suspended_time_is_not),
        cmocka_unit_test(removing_an_account_leaves_its_usage_to_its_parent),
        cmocka_unit_test(fair_tree_ranks_by_account_before_user),
        cmocka_unit_test(a_list_that_leaves_things_out_has_the_same_shares),
        cmocka_unit_test(allocated_work_goes_first_and_then_the_higher_qos),
        cmocka_unit_test(a_hard_budget_holds_jobs_until_it_renews),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
