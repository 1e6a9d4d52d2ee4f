/* Jobs on several nodes, and nodes that fall silent or fail their checks. */
#include <signal.h>

#include "asks.h"
#include "core/state.h"
#include "model/limits.h"

enum {
    TO_LOSE = HEARTBEATS_A_TIMEOUT + 1,
    PAUSE_MS = REQUEUE_PAUSE_S * 1000,
};

static const NodeInfo *node(struct rig *rig, size_t position)
{
    return rig_call(rig, ALICE, (Call){.body_case = CALL__BODY_LIST_CLUSTER})
        ->cluster->nodes[position];
}

#define assert_reason(position, text) assert_string_equal(node(rig, position)->status->reason, text)
#define ACT_ON(action, nodes) \
    assert_int_equal(ask_act_on_nodes(rig, ADMIN, NODE_ACTION__##action, nodes), ERR_NONE)

RIG_TEST(each_node_is_freed_when_its_own_processes_are_gone)
{
    rig_split(rig);
    SUBMIT(.nodes = 2, .cpus = 4);
    SUBMIT(.cpus = 4);
    SUBMIT(.cpus = 4, .after = "ok:1");
    rig_end_at(rig, "1", 0, END_CAUSE__EXITED);
    assert_job("1", "COMPLETING");
    assert_int_equal(rig_attempt_at(rig, "1", 1)->orders.stop, STOP_CAUSE__FOR_END);
    assert_job("2", "RUNNING");
    assert_job("3", "DEPENDENCY");

    rig_crash(rig, NULL);
    rig_connect(rig);
    rig_connect_agent(rig, &rig->second);
    assert_int_equal(node(rig, 1)->used_cpus, 4);
    rig_end_at(rig, "1", 1, END_CAUSE__LOST);
    assert_job("1", "COMPLETED");
    assert_job("3", "RUNNING");
}

RIG_TEST(orders_and_signals_reach_every_node_or_none)
{
    rig_split(rig);
    SUBMIT(.nodes = 2);
    ACT(ADMIN, SUSPEND, "1");
    assert_true(rig_attempt_at(rig, "1", 1)->orders.suspended);
    rig_disconnect_agent(rig, &rig->second);
    ACT(ADMIN, RESUME, "1");
    assert_int_equal(TRY_ACT(ALICE, SIGNAL, "1"), ERR_TRY_LATER);
    assert_int_equal(rig_attempt(rig, "1")->signal, 0);
    rig_connect_agent(rig, &rig->second);
    assert_false(rig_attempt_at(rig, "1", 1)->orders.suspended);
    ACT(ALICE, SIGNAL, "1");
    assert_int_equal(rig_attempt_at(rig, "1", 1)->signal, SIGUSR1);
}

RIG_TEST(the_end_of_another_node_decides_if_it_comes_first)
{
    static const struct {
        EndCause cause;
        StopCause order;
        const char *state;
    } cases[] = {
        {END_CAUSE__LOST, STOP_CAUSE__FOR_NODE_FAILURE, "NODE_FAIL"},
        {END_CAUSE__NEVER_STARTED, STOP_CAUSE__FOR_NODE_FAILURE, "NODE_FAIL"},
        {END_CAUSE__TIMED_OUT, STOP_CAUSE__FOR_TIME_LIMIT, "TIMEOUT"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const char *job = arena_printf(&rig->arena, "%zu", i + 1);
        SUBMIT(.nodes = 2, .no_requeue = true);
        rig_end_at(rig, job, 1, cases[i].cause);
        assert_int_equal(rig_attempt(rig, job)->orders.stop, cases[i].order);
        rig_exit(rig, job, 0);
        assert_job(job, cases[i].state);
    }
}

RIG_TEST(a_wide_job_whose_script_never_started_gets_a_new_attempt)
{
    SUBMIT(.nodes = 2, .no_requeue = true);
    rig_end(rig, "1", END_CAUSE__NEVER_STARTED, 0);
    rig_pass_ms(rig, PAUSE_MS);
    assert_int_equal(rig_attempt_at(rig, "1", 1)->id.attempt, 1);
}

RIG_TEST(a_launch_that_one_node_missed_is_sent_again)
{
    rig_split(rig);
    rig->manual = true;
    SUBMIT(.nodes = 2);
    rig_work(rig);
    rig_disconnect_agent(rig, &rig->second);
    rig->manual = false;
    rig_settle(rig);
    assert_int_equal(rig->second.attempts->len, 0);
    rig_connect_agent(rig, &rig->second);
    assert_int_equal(rig_attempt_at(rig, "1", 1)->id.attempt, 0);
}

RIG_TEST(a_silent_node_is_hung_up_on_and_then_lost)
{
    rig_split(rig);
    SUBMIT(.nodes = 2);
    SUBMIT(.on = "n2", .no_requeue = true);
    rig->second.is_cut_off = true;
    rig_beat(rig, HEARTBEATS_MISSED);
    assert_true(node(rig, 1)->responding);
    rig_beat(rig, 1);
    assert_false(node(rig, 1)->responding);
    assert_int_equal(rig->second.peer, 0);
    rig_beat(rig, TO_LOSE - HEARTBEATS_MISSED - 2);
    assert_job("2", "RUNNING");

    rig_beat(rig, 1);
    assert_int_equal(rig->agent.heartbeats, TO_LOSE);
    assert_true(node(rig, 1)->status->down && !node(rig, 0)->status->down);
    assert_reason(1, "Not responding");
    assert_job("2", "NODE_FAIL");
    assert_job("1", "COMPLETING");
    rig_end_at(rig, "1", 0, END_CAUSE__STOPPED);
    assert_job("1", "BEGIN_TIME");
    assert_string_equal(rig_job(rig, "1")->explanation, "node n2 was lost, after 300 s of silence");
}

RIG_TEST(neither_the_clock_nor_an_outage_loses_a_node)
{
    SUBMIT(.no_requeue = true);
    rig_disconnect(rig);
    rig_beat(rig, TO_LOSE - 1);
    rig_pass_ms(rig, 86400000);
    rig_crash(rig, NULL);
    rig_beat(rig, TO_LOSE - 1);
    rig_connect(rig);
    rig_beat(rig, 3 * TO_LOSE);
    assert_job("1", "RUNNING");
}

RIG_TEST(a_node_that_returns_gets_work_only_once_it_is_clean)
{
    rig_split(rig);
    SUBMIT(.on = "n2");
    rig_disconnect_agent(rig, &rig->second);
    rig_beat(rig, TO_LOSE);
    rig_crash(rig, NULL);
    assert_reason(1, "Not responding");
    rig_pass_ms(rig, PAUSE_MS);
    rig_connect_agent(rig, &rig->second);
    assert_false(node(rig, 1)->status->down);
    assert_contains(node(rig, 1)->status->reason, "killing");
    assert_job("1", "NODES_UNAVAILABLE");
    rig_end_superseded(rig);
    assert_int_equal(rig_attempt(rig, "1")->id.attempt, 1);
    assert_reason(1, "");
}

RIG_TEST(a_return_leaves_down_what_an_administrator_set_down)
{
    rig_disconnect(rig);
    rig_beat(rig, TO_LOSE);
    ACT_ON(SET_DOWN, "n1");
    ACT_ON(RETURN_TO_SERVICE, "n2");
    assert_true(node(rig, 1)->status->down);
    rig_connect(rig);
    assert_true(node(rig, 0)->status->down);
    assert_false(node(rig, 1)->status->down);
}

RIG_TEST(hardware_is_held_against_the_site)
{
    rig_crash(rig, "nodes: [{names: n1, cpus: 4, memory: 1000M, tmp: 1000M, gpus: {a100: 1}, "
                   "features: [avx2, fastio]}]\n");
    Hardware found = HARDWARE__INIT;
    found.cpus = 3;
    found.memory_mib = 949;
    rig->agent.hardware = &found;
    rig_connect(rig);
    SUBMIT(0);
    assert_reason(0, "its first check has not finished");
    fake_agent_check(&rig->agent, rig->core, "");
    assert_reason(0, "CPUs: found 3, declared 4; memory: found 949M, declared 1000M; "
                     "tmp: found 0M, declared 1000M; GPUs: found 0, declared 1; "
                     "feature avx2: declared, but the CPUs lack it");
    assert_job("1", "NODES_UNAVAILABLE");

    Gpu gpu = GPU__INIT;
    gpu.model = "NVIDIA A100-SXM4-40GB";
    found.cpus = 8;
    found.memory_mib = found.tmp_mib = 950;
    found.gpus = &(Gpu *){&gpu};
    found.features = &(char *){"avx2"};
    found.n_gpus = found.n_features = 1;
    fake_agent_check(&rig->agent, rig->core, "");
    assert_int_equal(node(rig, 0)->found->cpus, 8);
    assert_job("1", "RUNNING");
}

RIG_TEST(sickness_and_an_administrators_drain_are_apart)
{
    rig_crash(rig, RIG_SITE "hooks: {health_check: /bin/check}\n");
    rig_connect(rig);
    fake_agent_check(&rig->agent, rig->core, "bad\ndisk");
    ACT_ON(DRAIN, "n1");
    unsigned welcomes = rig->agent.welcomes;
    ACT_ON(RETURN_TO_SERVICE, "n2");
    assert_int_equal(rig->agent.welcomes, welcomes + 1);
    assert_true(node(rig, 1)->status->drained);
    assert_contains(node(rig, 1)->status->reason, "bad?disk");
    fake_agent_check(&rig->agent, rig->core, "");
    assert_true(node(rig, 0)->status->drained);
    assert_false(node(rig, 1)->status->drained);
}

RIG_TEST(a_failed_hook_drains_only_its_own_node)
{
    SUBMIT(.nodes = 2);
    rig_attempt_at(rig, "1", 1)->node_fault = "the epilog failed";
    rig_exit(rig, "1", 0);
    assert_job("1", "COMPLETED");
    rig_crash(rig, NULL);
    assert_false(node(rig, 0)->status->drained);
    assert_reason(1, "the epilog failed (job 1)");
}

RIG_TEST(a_site_may_drop_only_idle_nodes)
{
    static const char text[] =
        "nodes: [{names: n1, cpus: 4, memory: 4G}, {names: n2, role: login}]";
    struct site *site = NULL;
    assert_succeeds(site_parse("site", text, strlen(text), &site, &err));
    SUBMIT(.nodes = 2);
    rig_end_at(rig, "1", 0, END_CAUSE__EXITED);
    struct err refusal;
    assert_int_equal(core_check_site(rig->core, site, &refusal), ERR_NODE_STATE);
    rig_end_at(rig, "1", 1, END_CAUSE__STOPPED);
    assert_succeeds(core_check_site(rig->core, site, &err));
    site_free(site);
}

RIG_TEST(a_copy_of_a_false_start_does_not_end_the_next_launch)
{
    SUBMIT();
    struct fake_attempt copy = {.id = rig_attempt(rig, "1")->id,
                                .ended = true,
                                .cause = END_CAUSE__NEVER_STARTED,
                                .end_ms = rig->now_ms};
    rig_end(rig, "1", END_CAUSE__NEVER_STARTED, 0);
    rig_pass_ms(rig, PAUSE_MS);
    fake_agent_report(&rig->agent, rig->core, &copy);
    assert_job("1", "RUNNING");
    rig_end(rig, "1", END_CAUSE__NEVER_STARTED, 0);
    assert_job("1", "BEGIN_TIME");
}

static struct buf stuck_notices;

static void keep_notice(UNUSED void *context, const Notice *notice)
{
    assert_true(notice->to_administrators);
    buf_printf(&stuck_notices, "%s\n%s\n", notice->subject, notice->text);
}

RIG_TEST(the_administrators_are_told_once_of_jobs_that_do_not_stop)
{
    rig->core->sink.notice = keep_notice;
    SUBMIT(.on = "n1");
    SUBMIT(.on = "n1", .time_limit_s = 60);
    SUBMIT(.on = "n1");
    ACT(ALICE, CANCEL, "1");
    for (int minute = 0; minute < 20; minute++) {
        if (minute == 5)
            assert_int_equal(stuck_notices.len, 0);
        rig_beat(rig, HEARTBEATS_A_TIMEOUT);
        rig_pass_ms(rig, 60000);
    }
    g_auto(GStrv) lines = g_strsplit(buf_text(&stuck_notices), "\n", 0);
    buf_free(&stuck_notices);
    assert_int_equal(g_strv_length(lines), 7);
    assert_string_equal(lines[0], "1 job does not stop");
    assert_string_equal(lines[1], "Job 1 of alice, on n1");
    assert_string_equal(lines[4], "Job 2 of alice, on n1");
    SUBMIT(.on = "n1");
    assert_job("4", "RUNNING");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_node_is_freed_when_its_own_processes_are_gone),
        cmocka_unit_test(orders_and_signals_reach_every_node_or_none),
        cmocka_unit_test(the_end_of_another_node_decides_if_it_comes_first),
        cmocka_unit_test(a_wide_job_whose_script_never_started_gets_a_new_attempt),
        cmocka_unit_test(a_launch_that_one_node_missed_is_sent_again),
        cmocka_unit_test(a_silent_node_is_hung_up_on_and_then_lost),
        cmocka_unit_test(neither_the_clock_nor_an_outage_loses_a_node),
        cmocka_unit_test(a_node_that_returns_gets_work_only_once_it_is_clean),
        cmocka_unit_test(a_return_leaves_down_what_an_administrator_set_down),
        cmocka_unit_test(hardware_is_held_against_the_site),
        cmocka_unit_test(sickness_and_an_administrators_drain_are_apart),
        cmocka_unit_test(a_failed_hook_drains_only_its_own_node),
        cmocka_unit_test(a_site_may_drop_only_idle_nodes),
        cmocka_unit_test(a_copy_of_a_false_start_does_not_end_the_next_launch),
        cmocka_unit_test(the_administrators_are_told_once_of_jobs_that_do_not_stop),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
