#include "fake_agent.h"

#include <signal.h>

#include "model/attempt.h"
#include "unit.h"

void fake_agent_init(struct fake_agent *agent)
{
    *agent = (struct fake_agent){0, "a", g_ptr_array_new_with_free_func(free),
                                 g_hash_table_new(NULL, NULL)};
}

void fake_agent_free(struct fake_agent *agent)
{
    g_ptr_array_unref(agent->attempts);
    g_hash_table_unref(agent->ran);
}

static void *key_of(const AttemptId *id)
{
    return GSIZE_TO_POINTER(id->job_id << 20 | id->attempt << 8 | id->position);
}

struct fake_attempt *fake_agent_find(const struct fake_agent *agent, uint64_t job_id,
                                     uint32_t attempt, uint32_t position)
{
    for (guint i = 0; i < agent->attempts->len; i++) {
        struct fake_attempt *held = agent->attempts->pdata[i];
        if (held->id.job_id == job_id && held->id.attempt == attempt &&
            held->id.position == position)
            return held;
    }
    return NULL;
}

void fake_agent_report(const struct fake_agent *agent, struct core *core,
                       struct fake_attempt *attempt)
{
    if (!agent->peer || !attempt->ended)
        return;
    Ended ended = ENDED__INIT;
    ended.id = &attempt->id;
    ended.cause = attempt->cause;
    ended.end_ms = attempt->end_ms;
    if (attempt->node_fault)
        ended.node_fault = attempt->node_fault;
    if (attempt->cause < END_CAUSE__UNLAUNCHABLE)
        ended.outcome = &attempt->outcome;
    FromAgent message = FROM_AGENT__INIT;
    message.body_case = FROM_AGENT__BODY_ENDED;
    message.ended = &ended;
    core_agent_said(core, agent->peer, &message);
}

void fake_agent_end(struct fake_agent *agent, struct core *core, struct fake_attempt *attempt,
                    EndCause cause, uint32_t exit_status, int64_t now_ms)
{
    attempt->ended = true;
    attempt->cause = cause;
    attempt->outcome.exit_status = exit_status;
    attempt->end_ms = now_ms;
    if (cause == END_CAUSE__NEVER_STARTED)
        g_hash_table_remove(agent->ran, key_of(&attempt->id));
    fake_agent_report(agent, core, attempt);
}

void fake_agent_end_step(struct fake_attempt *attempt, uint32_t step, uint32_t exit_status)
{
    assert_true(step < FAKE_STEPS);
    if (!attempt->steps[step].ended)
        attempt->steps[step] = (struct fake_step){true, true, true, exit_status};
}

static void report_step(const struct fake_agent *agent, struct core *core,
                        struct fake_attempt *attempt, uint32_t id)
{
    Outcome outcome = OUTCOME__INIT;
    outcome.exit_status = attempt->steps[id].exit_status;
    outcome.signal = attempt->steps[id].signal;
    outcome.user_cpu_us = 1000000;
    StepEnded ended = STEP_ENDED__INIT;
    ended.step = id;
    ended.outcome = attempt->steps[id].ran ? &outcome : NULL;
    StepReport report = STEP_REPORT__INIT;
    report.id = &attempt->id;
    report.ended = &ended;
    FromAgent message = FROM_AGENT__INIT;
    message.body_case = FROM_AGENT__BODY_STEP;
    message.step = &report;
    core_agent_said(core, agent->peer, &message);
}

void fake_agent_report_steps(const struct fake_agent *agent, struct core *core)
{
    for (guint i = 0; i < agent->attempts->len; i++) {
        struct fake_attempt *attempt = agent->attempts->pdata[i];
        for (uint32_t id = 0; id < FAKE_STEPS; id++) {
            if (attempt->steps[id].unsent && agent->peer)
                report_step(agent, core, attempt, id);
            attempt->steps[id].unsent = false;
        }
    }
}

static void obey_on_steps(struct fake_attempt *attempt, const Orders *orders)
{
    for (size_t i = 0; i < orders->n_open_steps; i++)
        attempt->steps[orders->open_steps[i]].unsent = attempt->steps[orders->open_steps[i]].ended;
    for (size_t i = 0; i < orders->n_closing_steps; i++) {
        struct fake_step *step = &attempt->steps[orders->closing_steps[i]];
        if (!step->ended)
            step->signal = SIGKILL;
        step->ended = step->unsent = true;
    }
}

void fake_agent_connect(struct fake_agent *agent, struct core *core, peer_id peer)
{
    Hello hello = HELLO__INIT;
    hello.incarnation = agent->incarnation;
    hello.attempts = (AttemptId **)agent->attempts->pdata; /* each begins with its id */
    hello.n_attempts = agent->attempts->len;
    hello.nodes = &agent->node;
    hello.n_nodes = agent->node != NULL;
    hello.hardware = agent->hardware;
    hello.lodging = agent->lodging;
    agent->peer = peer;
    agent->is_cut_off = false;
    assert_succeeds(core_agent_joined(core, peer, &hello, &err));
    for (guint i = 0; i < agent->attempts->len; i++)
        fake_agent_report(agent, core, agent->attempts->pdata[i]);
}

void fake_agent_beat(const struct fake_agent *agent, struct core *core)
{
    Heartbeat heartbeat = HEARTBEAT__INIT;
    FromAgent message = FROM_AGENT__INIT;
    message.body_case = FROM_AGENT__BODY_HEARTBEAT;
    message.heartbeat = &heartbeat;
    if (agent->peer && !agent->is_cut_off)
        core_agent_said(core, agent->peer, &message);
}

void fake_agent_check(const struct fake_agent *agent, struct core *core, const char *sickness)
{
    NodeReport report = NODE_REPORT__INIT;
    report.hardware = agent->hardware;
    report.sickness = (char *)sickness;
    FromAgent message = FROM_AGENT__INIT;
    message.body_case = FROM_AGENT__BODY_REPORT;
    message.report = &report;
    core_agent_said(core, agent->peer, &message);
}

void fake_agent_reboot(struct fake_agent *agent)
{
    g_ptr_array_set_size(agent->attempts, 0);
    agent->incarnation[0]++;
}

static void check_launch_is_for_a_clean_node(const struct fake_agent *agent, const Launch *order)
{
    assert_string_equal(order->job->placement->shares[order->position]->node, agent->node);
    for (guint i = 0; i < agent->attempts->len; i++) {
        const struct fake_attempt *held = agent->attempts->pdata[i];
        if (held->orders.superseded && !held->ended)
            fail_msg("job %u was launched beside a superseded attempt", (unsigned)order->job->id);
    }
}

static void launch(struct fake_agent *agent, const Launch *order)
{
    const Job *job = order->job;
    AttemptId id = attempt_id_of_launch(order);
    if (fake_agent_find(agent, job->id, job->attempt, id.position))
        return;
    if (agent->node)
        check_launch_is_for_a_clean_node(agent, order);
    if (!g_hash_table_add(agent->ran, key_of(&id)))
        fail_msg("attempt %u of job %u ran twice", job->attempt, (unsigned)job->id);
    struct fake_attempt *attempt = xmalloc(sizeof *attempt);
    *attempt = (struct fake_attempt){id, ORDERS__INIT, .outcome = OUTCOME__INIT};
    attempt->orders.time_limit_s = job->request->time_limit_s;
    g_ptr_array_add(agent->attempts, attempt);
}

static const AttemptId *subject_of(const ToAgent *message)
{
    if (message->body_case == TO_AGENT__BODY_ORDERS)
        return message->orders->id;
    return message->body_case == TO_AGENT__BODY_SIGNAL ? message->signal->id : message->forget;
}

void fake_agent_hear(struct fake_agent *agent, const ToAgent *message)
{
    if (message->body_case == TO_AGENT__BODY_DISMISS)
        return;
    agent->welcomes += message->body_case == TO_AGENT__BODY_WELCOME;
    agent->heartbeats += message->body_case == TO_AGENT__BODY_HEARTBEAT;
    if (message->body_case == TO_AGENT__BODY_WELCOME ||
        message->body_case == TO_AGENT__BODY_HEARTBEAT)
        return;
    if (message->body_case == TO_AGENT__BODY_LAUNCH) {
        launch(agent, message->launch);
        return;
    }
    const AttemptId *id = subject_of(message);
    struct fake_attempt *attempt = fake_agent_find(agent, id->job_id, id->attempt, id->position);
    if (!attempt)
        return;
    if (message->body_case == TO_AGENT__BODY_ORDERS) {
        attempt->orders = *message->orders;
        attempt->orders.id = NULL;
        attempt->orders.preemption = NULL;
        attempt->orders.n_open_steps = attempt->orders.n_closing_steps = 0;
        obey_on_steps(attempt, message->orders);
    } else if (message->body_case == TO_AGENT__BODY_SIGNAL) {
        attempt->signal = message->signal->signal;
        attempt->signalled_step = message->signal->step;
    } else if (attempt->ended) {
        g_ptr_array_remove(agent->attempts, attempt);
    }
}
