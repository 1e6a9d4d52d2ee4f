#include "core/orders.h"

#include "core/jobs.h"
#include "model/job.h"

static peer_id agent_of(const struct core *core, const struct job *job)
{
    const struct node *node = job_script_node(core, job);
    return node ? node->agent : 0;
}

static void send_to(const struct core *core, peer_id agent, ToAgent message)
{
    message.base = (ProtobufCMessage)PROTOBUF_C_MESSAGE_INIT(&to_agent__descriptor);
    if (agent)
        core->sink.to_agent(core->sink.context, agent, &message);
}

static AttemptId attempt_of(const struct job *job)
{
    AttemptId id = ATTEMPT_ID__INIT;
    id.job_id = job->record.id;
    id.attempt = job->record.attempt;
    return id;
}

void orders_launch(struct core *core, struct job *job)
{
    Launch launch = LAUNCH__INIT;
    launch.job = (Job *)job_record(job);
    launch.cluster = (char *)core->site->cluster;
    send_to(core, agent_of(core, job),
            (ToAgent){.body_case = TO_AGENT__BODY_LAUNCH, .launch = &launch});
}

static StopCause stop_cause(JobState stopping_as)
{
    switch (stopping_as) {
    case JOB_STATE__CANCELLED:
        return STOP_CAUSE__FOR_CANCEL;
    case JOB_STATE__REQUEUED:
        return STOP_CAUSE__FOR_REQUEUE;
    case JOB_STATE__NODE_FAIL:
        return STOP_CAUSE__FOR_NODE_FAILURE;
    default:
        return STOP_CAUSE__KEEP_RUNNING;
    }
}

void orders_send(struct core *core, const struct job *job)
{
    AttemptId id = attempt_of(job);
    Orders orders = ORDERS__INIT;
    orders.id = &id;
    orders.time_limit_s = job->record.request->time_limit_s;
    orders.suspended = job->record.state == JOB_STATE__SUSPENDED;
    orders.stop = stop_cause(job->record.stopping_as);
    send_to(core, agent_of(core, job),
            (ToAgent){.body_case = TO_AGENT__BODY_ORDERS, .orders = &orders});
}

enum err_code orders_signal(struct core *core, const struct job *job, uint32_t signal,
                            SignalTarget target, struct err *err)
{
    if (!agent_of(core, job))
        return err_set(err, ERR_TRY_LATER, "node %s is not responding, so no signal was sent",
                       job->record.placement->shares[0]->node);
    AttemptId id = attempt_of(job);
    SendSignal order = SEND_SIGNAL__INIT;
    order.id = &id;
    order.signal = signal;
    order.target = target;
    send_to(core, agent_of(core, job),
            (ToAgent){.body_case = TO_AGENT__BODY_SIGNAL, .signal = &order});
    return ERR_NONE;
}

void orders_disown(struct core *core, peer_id agent, AttemptId *id)
{
    Orders orders = ORDERS__INIT;
    orders.id = id;
    orders.time_limit_s = TIME_UNLIMITED;
    orders.stop = STOP_CAUSE__FOR_NODE_FAILURE;
    send_to(core, agent, (ToAgent){.body_case = TO_AGENT__BODY_ORDERS, .orders = &orders});
}

void orders_forget(struct core *core, peer_id agent, AttemptId *id)
{
    send_to(core, agent, (ToAgent){.body_case = TO_AGENT__BODY_FORGET, .forget = id});
}
