#include "core/nodes/orders.h"

#include "core/fleet/upkeep.h"
#include "core/jobs/jobs.h"
#include "core/storage/mounts.h"
#include "model/job.h"
#include "model/preemption.h"
#include "model/wire.h"

peer_id orders_agent_at(const struct core *core, const struct job *job, uint32_t position)
{
    const struct node *node = job_node(core, job, position);
    return node && !job->record.placement->shares[position]->ended ? node->agent : 0;
}

static void send_to(const struct core *core, peer_id agent, ToAgent message)
{
    message.base = (ProtobufCMessage)PROTOBUF_C_MESSAGE_INIT(&to_agent__descriptor);
    if (agent)
        core->sink.to_agent(core->sink.context, agent, &message);
}

AttemptId orders_attempt_id(const struct job *job, uint32_t position)
{
    AttemptId id = ATTEMPT_ID__INIT;
    id.job_id = job->record.id;
    id.attempt = job->record.attempt;
    id.position = position;
    return id;
}

void orders_welcome(struct core *core, peer_id agent, const struct bitmap *nodes)
{
    AUTO_ARENA struct arena arena = {0};
    Welcome welcome = WELCOME__INIT;
    welcome.cluster = (char *)core->site->cluster;
    welcome.heartbeat_ms = (uint32_t)core_beat_period_ms(core);
    welcome.settings = core->site->settings;
    mounts_fill_welcome(core, nodes, &welcome, &arena);
    welcome.check = core->upkeep->latest_check;
    BITMAP_FOR_EACH (node, nodes) {
        DeclaredNode *declared = wire_new(&arena, &declared_node__descriptor);
        declared->name = (char *)core->site->nodes[node].name;
        declared->hardware = core->site->nodes[node].hardware;
        ARENA_PUSH(&arena, welcome.nodes, welcome.n_nodes, declared);
    }
    send_to(core, agent, (ToAgent){.body_case = TO_AGENT__BODY_WELCOME, .welcome = &welcome});
}

void orders_answer_heartbeat(struct core *core, peer_id agent)
{
    Heartbeat heartbeat = HEARTBEAT__INIT;
    send_to(core, agent, (ToAgent){.body_case = TO_AGENT__BODY_HEARTBEAT, .heartbeat = &heartbeat});
}

void orders_examine(struct core *core, peer_id agent, Examine *order)
{
    send_to(core, agent, (ToAgent){.body_case = TO_AGENT__BODY_EXAMINE, .examine = order});
}

void orders_power(struct core *core, peer_id agent, PowerOrder *order)
{
    send_to(core, agent, (ToAgent){.body_case = TO_AGENT__BODY_POWER, .power = order});
}

void orders_dismiss(struct core *core, peer_id agent)
{
    send_to(core, agent, (ToAgent){.body_case = TO_AGENT__BODY_DISMISS, .dismiss = true});
}

void orders_launch(struct core *core, struct job *job, uint32_t position)
{
    AUTO_ARENA struct arena arena = {0};
    Job record = *job_record(job, &arena);
    if (!job_has_script_at(&record, position))
        record.payload_hashes = NULL;
    Launch launch = LAUNCH__INIT;
    launch.job = &record;
    launch.cluster = (char *)core->site->cluster;
    launch.position = position;
    mounts_fill_launch(core, &launch, &arena);
    send_to(core, orders_agent_at(core, job, position),
            (ToAgent){.body_case = TO_AGENT__BODY_LAUNCH, .launch = &launch});
}

static StopCause stop_cause(JobState stopping_as)
{
    switch (stopping_as) {
    case JOB_STATE__PENDING:
        return STOP_CAUSE__KEEP_RUNNING;
    case JOB_STATE__CANCELLED:
        return STOP_CAUSE__FOR_CANCEL;
    case JOB_STATE__REQUEUED:
        return STOP_CAUSE__FOR_REQUEUE;
    case JOB_STATE__NODE_FAIL:
        return STOP_CAUSE__FOR_NODE_FAILURE;
    case JOB_STATE__PREEMPTED:
        return STOP_CAUSE__FOR_PREEMPTION;
    case JOB_STATE__TIMEOUT:
        return STOP_CAUSE__FOR_TIME_LIMIT;
    default:
        return STOP_CAUSE__FOR_END;
    }
}

void orders_send_steps(struct core *core, const struct job *job, uint32_t position,
                       struct step_lists steps)
{
    AttemptId id = orders_attempt_id(job, position);
    Orders orders = ORDERS__INIT;
    orders.id = &id;
    orders.time_limit_s = job->record.request->time_limit_s;
    orders.suspended = job->record.state == JOB_STATE__SUSPENDED;
    orders.stop = stop_cause(job->record.stopping_as);
    orders.preemption = job->record.preemption;
    orders.at_once = job->is_hurried || preemption_loses_work(orders.preemption);
    if (orders.stop == STOP_CAUSE__FOR_REQUEUE && preemption_loses_work(orders.preemption))
        orders.stop = STOP_CAUSE__FOR_PREEMPTION;
    orders.open_steps = steps.open;
    orders.n_open_steps = steps.open_count;
    orders.closing_steps = steps.closing;
    orders.n_closing_steps = steps.closing_count;
    send_to(core, orders_agent_at(core, job, position),
            (ToAgent){.body_case = TO_AGENT__BODY_ORDERS, .orders = &orders});
}

void orders_send_to(struct core *core, const struct job *job, uint32_t position)
{
    orders_send_steps(core, job, position, (struct step_lists){0});
}

void orders_send(struct core *core, const struct job *job)
{
    for (uint32_t position = 0; position < job->record.placement->n_shares; position++)
        orders_send_to(core, job, position);
}

enum err_code orders_signal(struct core *core, const struct job *job, uint32_t signal,
                            SignalTarget target, const Step *step, struct err *err)
{
    Share *const *shares = job->record.placement->shares;
    size_t count = target == SIGNAL_TARGET__SCRIPT ? 1 : job->record.placement->n_shares;
    AUTO_FREE struct bitmap *positions = bitmap_new(count);
    for (size_t i = 0; i < (step ? step->n_shares : count); i++)
        bitmap_set(positions, step ? step->shares[i]->position : i,
                   !(step ? step->shares[i]->ended : shares[i]->ended));
    BITMAP_FOR_EACH (position, positions)
        if (!orders_agent_at(core, job, (uint32_t)position))
            return err_set(err, ERR_TRY_LATER, "node %s is not responding, so no signal was sent",
                           shares[position]->node);
    BITMAP_FOR_EACH (position, positions) {
        AttemptId id = orders_attempt_id(job, (uint32_t)position);
        SendSignal order = SEND_SIGNAL__INIT;
        order.id = &id;
        order.signal = signal;
        order.target = target;
        order.step = step ? step->id : 0;
        send_to(core, orders_agent_at(core, job, id.position),
                (ToAgent){.body_case = TO_AGENT__BODY_SIGNAL, .signal = &order});
    }
    return ERR_NONE;
}

enum err_code orders_note(struct core *core, const struct job *job, char *note, struct err *err)
{
    peer_id agent = orders_agent_at(core, job, 0);
    if (!agent)
        return err_set(err, ERR_TRY_LATER, "node %s is not responding, so no message was sent",
                       job->record.placement->shares[0]->node);
    AttemptId id = orders_attempt_id(job, 0);
    SendSignal order = SEND_SIGNAL__INIT;
    order.id = &id;
    order.note = note;
    send_to(core, agent, (ToAgent){.body_case = TO_AGENT__BODY_SIGNAL, .signal = &order});
    return ERR_NONE;
}

void orders_disown(struct core *core, peer_id agent, AttemptId *id)
{
    Orders orders = ORDERS__INIT;
    orders.id = id;
    orders.time_limit_s = TIME_UNLIMITED;
    orders.stop = STOP_CAUSE__FOR_NODE_FAILURE;
    orders.superseded = true;
    send_to(core, agent, (ToAgent){.body_case = TO_AGENT__BODY_ORDERS, .orders = &orders});
}

void orders_forget(struct core *core, peer_id agent, AttemptId *id)
{
    send_to(core, agent, (ToAgent){.body_case = TO_AGENT__BODY_FORGET, .forget = id});
}
