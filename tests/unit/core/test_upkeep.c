/* Reboots, quarantine and the check after maintenance, where the clock or chance matters. */
#include "asks.h"
#include "model/limits.h"
#include "model/wire.h"

#define HOOKED_SITE \
    "nodes: [{names: 'n[1-8]', cpus: 4, memory: 4G}]\n" \
    "hooks: {reboot: /hooks/reboot, power_off: /hooks/off}\n" \
    "reboots: {at_once: 3, timeout: 10m}\n"

/* RIG_START_MS is 08:00 on that day. */
#define CHECKED_SITE \
    RIG_SITE "hooks: {health_check: /hooks/check}\n" \
             "reservations: [{name: m, nodes: n1, start: 2027-01-15 09:00, duration: 1h, " \
             "time_zone: UTC, maintenance: true, reason: fans}]\n"

enum {
    NODE_COUNT = 8,
    AT_ONCE = 3,
    HOUR_MS = 3600 * 1000,
};

static void restart(struct rig *rig, const char *site)
{
    rig_crash(rig, site);
    rig_connect(rig);
}

static NodeInfo **nodes(struct rig *rig)
{
    const Reply *reply = rig_call(rig, ALICE, (Call){.body_case = CALL__BODY_LIST_CLUSTER});
    return ((ClusterInfo *)wire_copy(&rig->arena, reply->cluster))->nodes;
}

static void ask_reboot(struct rig *rig, char *names)
{
    ChangeReboots change = CHANGE_REBOOTS__INIT;
    change.nodes = names;
    change.reboot = wire_new(&rig->arena, &reboot__descriptor);
    Call call = {.body_case = CALL__BODY_CHANGE_REBOOTS, .change_reboots = &change};
    assert_int_equal(reply_code(rig_call(rig, ADMIN, call)), ERR_NONE);
}

static void rehearse(struct rig *rig, PowerOrder *order)
{
    FromAgent message = FROM_AGENT__INIT;
    message.body_case = FROM_AGENT__BODY_POWER;
    message.power = wire_new(&rig->arena, &power_result__descriptor);
    message.power->order = order;
    message.power->rehearsed = true;
    core_agent_said(rig->core, rig->agent.peer, &message);
    rig_settle(rig);
}

/* How many have yet to finish. */
static size_t check_cap(NodeInfo **all)
{
    size_t left = 0;
    size_t out = 0;
    for (size_t n = 0; n < NODE_COUNT; n++) {
        const Reboot *reboot = all[n]->status->reboot;
        left += reboot != NULL;
        out += all[n]->status->drained;
        if (reboot && reboot->stage == REBOOT__STAGE__ISSUED)
            assert_int_equal(all[n]->job_count, 0);
    }
    assert_int_equal(out, LESSER(left, AT_ONCE));
    return left;
}

static void end_a_job(struct rig *rig, GRand *random)
{
    const GPtrArray *attempts = rig->agent.attempts;
    if (attempts->len == 0)
        return;
    struct fake_attempt *attempt =
        attempts->pdata[g_rand_int_range(random, 0, (gint32)attempts->len)];
    fake_agent_end(&rig->agent, rig->core, attempt, END_CAUSE__EXITED, 0, rig->now_ms);
    rig_settle(rig);
    SUBMIT(.cpus = 2, .time_limit_s = g_rand_int_range(random, 100, 1000));
}

TEST(a_busy_cluster_is_rebooted_with_just_so_many_nodes_out)
{
    for (guint32 seed = 0; seed < 5; seed++) {
        g_autoptr(GRand) random = g_rand_new_with_seed(seed);
        struct rig *rig = rig_new();
        restart(rig, HOOKED_SITE);
        for (int i = 0; i < 3 * NODE_COUNT; i++)
            SUBMIT(.cpus = 2, .time_limit_s = g_rand_int_range(random, 100, 1000));
        ask_reboot(rig, "all");
        NodeInfo **all = NULL;
        for (int turn = 0; check_cap(all = nodes(rig)) > 0; turn++) {
            assert_true(turn < 1000);
            const Reboot *reboot = all[g_rand_int_range(random, 0, NODE_COUNT)]->status->reboot;
            if (reboot && reboot->order)
                rehearse(rig, reboot->order);
            else if (g_rand_int_range(random, 0, 10) == 0)
                restart(rig, NULL);
            else
                end_a_job(rig, random);
        }
        rig_free(rig);
    }
}

RIG_TEST(a_reboot_that_takes_too_long_fails_until_the_node_is_back)
{
    restart(rig, HOOKED_SITE);
    ask_reboot(rig, "n[1-4]");
    assert_int_equal(core_next_wake_ms(rig->core), rig->now_ms + HOUR_MS / 6);
    rig_pass_ms(rig, HOUR_MS / 6);
    assert_string_equal(nodes(rig)[0]->status->reason, "reboot failed: it was not back in 600 s");
    assert_int_equal(nodes(rig)[3]->status->reboot->stage, REBOOT__STAGE__WAITING);
    rig_disconnect(rig);
    fake_agent_reboot(&rig->agent);
    rig_connect(rig);
    assert_null(nodes(rig)[0]->status->reboot);
    assert_int_equal(nodes(rig)[3]->status->reboot->stage, REBOOT__STAGE__ISSUED);
}

RIG_TEST(a_job_that_will_not_die_delays_the_power_off_only_so_long)
{
    restart(rig, HOOKED_SITE);
    SUBMIT(.on = "n1");
    ChangeAdvisory change = CHANGE_ADVISORY__INIT;
    change.advisory = wire_new(&rig->arena, &advisory__descriptor);
    change.advisory->name = "hole";
    change.advisory->nodes = "n[1-2]";
    change.advisory->severity = ADVISORY__SEVERITY__CRITICAL;
    rig_call(rig, ADMIN,
             (Call){.body_case = CALL__BODY_CHANGE_ADVISORY, .change_advisory = &change});
    assert_job("1", "COMPLETING");
    assert_non_null(nodes(rig)[1]->status->quarantine->order);
    restart(rig, NULL);
    assert_null(nodes(rig)[0]->status->quarantine->order);
    assert_int_equal(core_next_wake_ms(rig->core), rig->now_ms + POWER_OFF_PATIENCE_S * 1000L);
    rig_pass_ms(rig, POWER_OFF_PATIENCE_S * 1000L);
    assert_non_null(nodes(rig)[0]->status->quarantine->order);
}

RIG_TEST(a_window_that_passed_during_an_outage_still_ends_with_a_check)
{
    restart(rig, CHECKED_SITE);
    fake_agent_check(&rig->agent, rig->core, "");
    rig_settle(rig);
    rig->now_ms += 3L * HOUR_MS;
    restart(rig, NULL);
    SUBMIT(.on = "n1");
    SUBMIT(.on = "n2");
    fake_agent_check(&rig->agent, rig->core, ""); /* one that began before it was asked for */
    rig_settle(rig);
    assert_string_equal(nodes(rig)[0]->status->reason, "it comes back after a health check");
    assert_int_equal(rig_job(rig, "1")->state, JOB_STATE__PENDING);
    assert_job("2", "RUNNING");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_busy_cluster_is_rebooted_with_just_so_many_nodes_out),
        cmocka_unit_test(a_reboot_that_takes_too_long_fails_until_the_node_is_back),
        cmocka_unit_test(a_job_that_will_not_die_delays_the_power_off_only_so_long),
        cmocka_unit_test(a_window_that_passed_during_an_outage_still_ends_with_a_check),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
