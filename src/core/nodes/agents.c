/* agents.c - what agents say, and bringing their view and the controller's back into step. */
#include <inttypes.h>
#include <string.h>

#include "core/fleet/upkeep.h"
#include "core/jobs/jobs.h"
#include "core/jobs/lifecycle.h"
#include "core/jobs/watch.h"
#include "core/nodes/berths.h"
#include "core/nodes/examination.h"
#include "core/nodes/fitness.h"
#include "core/nodes/nodes.h"
#include "core/nodes/orders.h"
#include "core/steps/steps.h"
#include "core/storage/mounts.h"
#include "model/attempt.h"
#include "model/job.h"
#include "model/wire.h"

enum {
    FALSE_STARTS_KEPT = 1024
};

struct false_start {
    AttemptId id;
    int64_t at_ms;
};

/* The job, if this is its present attempt and this agent has yet to end that share of it. */
static struct job *job_of_attempt(const struct core *core, peer_id agent, const AttemptId *id)
{
    struct job *job = job_find(core, id->job_id);
    if (!job || job->record.attempt != id->attempt || !job_state_is_active(job->record.state))
        return NULL;
    bool placed = id->position < job->record.placement->n_shares;
    return placed && orders_agent_at(core, job, id->position) == agent ? job : NULL;
}

static enum err_code find_nodes(const struct core *core, const Hello *hello, struct bitmap *nodes,
                                struct err *err)
{
    for (size_t n = 0; hello->n_nodes == 0 && n < core->site->node_count; n++)
        bitmap_set(nodes, n, true);
    for (size_t i = 0; i < hello->n_nodes; i++) {
        /* A login node's agent is welcomed, and stands for nothing. */
        const struct site_node *host = site_find_host(core->site, hello->nodes[i]);
        if (!host || host->role != SITE_ROLE_LOGIN)
            TRY(demand_find_nodes(core->site, hello->nodes[i], nodes, err));
    }
    return ERR_NONE;
}

static void recover_unlisted(struct core *core, struct job *job, uint32_t position,
                             bool same_incarnation)
{
    if (job->record.is_restored) {
        lifecycle_give_up(core, job, position, END_CAUSE__LOST,
                          "the store was restored from a backup, and its node no longer has it, so "
                          "how it ended is not known");
    } else if (!same_incarnation) {
        AUTO_FREE char *why =
            xasprintf("node %s was restarted", job->record.placement->shares[position]->node);
        lifecycle_give_up(core, job, position, END_CAUSE__LOST, why);
    } else if (job->record.state == JOB_STATE__COMPLETING) {
        lifecycle_give_up(core, job, position, END_CAUSE__NEVER_STARTED, "");
    } else {
        orders_launch(core, job, position);
        if (job->record.state == JOB_STATE__SUSPENDED || job->record.preemption)
            orders_send_to(core, job, position);
        steps_remind(core, job, position);
    }
}

static void reconcile_node(struct core *core, struct node *node, const Hello *hello,
                           GHashTable *listed)
{
    bool same_incarnation = strcmp(node->status->incarnation, hello->incarnation) == 0;
    g_autoptr(GPtrArray) jobs = g_ptr_array_copy(node->jobs, NULL, NULL);
    for (guint i = 0; i < jobs->len; i++) {
        struct job *job = jobs->pdata[i];
        AttemptId id = orders_attempt_id(job, job_position_on(job, node));
        if (!g_hash_table_contains(listed, &id))
            recover_unlisted(core, job, id.position, same_incarnation);
    }
    if (node->status->lost_ms)
        core_log(core, LOG_LEVEL_INFO, 0, "node %s is back", node->status->name);
    if (!same_incarnation || node->status->lost_ms) {
        NodeStatus status = *node->status;
        status.lost_ms = 0;
        status.incarnation = hello->incarnation;
        node_set_status(core, node, &status);
    }
    fitness_greeted(core, node, hello);
    upkeep_greeted(core, node, hello);
    berths_greeted(core, node, hello);
}

static struct agent *add_agent(struct core *core, peer_id peer, const Hello *hello)
{
    struct agent *agent = xmalloc(sizeof *agent);
    *agent = (struct agent){
        .peer = peer,
        .nodes = bitmap_new(core->site->node_count),
        .node = hello->n_nodes == 1 ? xstrdup(hello->nodes[0]) : NULL,
        /* Only the controller's own user or root may stand for every node. */
        .user = hello->n_nodes == 0 ? wire_clone(hello->user) : NULL,
        .superseded = g_hash_table_new_full(attempt_id_hash, attempt_id_equal, free, NULL),
        .false_starts = g_array_new(false, false, sizeof(struct false_start)),
    };
    g_hash_table_add(core->agents, agent);
    return agent;
}

/* A wide job stays in doubt, since its other nodes may be done with it. */
static void confirm_restored(struct core *core, struct job *job)
{
    if (!job->record.is_restored || job->record.placement->n_shares > 1)
        return;
    job->record.is_restored = false;
    job_mark_changed(core, job);
}

enum err_code core_agent_joined(struct core *core, peer_id agent, const Hello *hello,
                                struct err *err)
{
    if (!*hello->incarnation)
        return err_set(err, ERR_INVALID, "the agent gave no incarnation");
    AUTO_FREE struct bitmap *nodes = bitmap_new(core->site->node_count);
    TRY(find_nodes(core, hello, nodes, err));
    orders_welcome(core, agent, nodes);
    mounts_greeted(core, nodes, hello);
    GHashTable *superseded = add_agent(core, agent, hello)->superseded;
    BITMAP_FOR_EACH (node, nodes)
        node_set_agent(core, &core->nodes[node], agent);

    g_autoptr(GHashTable) listed = g_hash_table_new(attempt_id_hash, attempt_id_equal);
    for (size_t i = 0; i < hello->n_attempts; i++) {
        struct job *job = job_of_attempt(core, agent, hello->attempts[i]);
        if (job) {
            g_hash_table_add(listed, hello->attempts[i]);
            confirm_restored(core, job);
            orders_send_to(core, job, hello->attempts[i]->position);
            steps_remind(core, job, hello->attempts[i]->position);
        } else {
            g_hash_table_add(superseded, wire_clone(hello->attempts[i]));
            orders_disown(core, agent, hello->attempts[i]);
            core_log(core, LOG_LEVEL_INFO, hello->attempts[i]->job_id,
                     "a node has attempt %u, which is not running by the store; it is stopped if "
                     "it still runs",
                     hello->attempts[i]->attempt);
        }
    }
    BITMAP_FOR_EACH (node, nodes)
        reconcile_node(core, &core->nodes[node], hello, listed);
    watches_settle(core->watches, core);
    core_log(core, LOG_LEVEL_INFO, 0, "the agent of %s connected, with %zu attempts",
             hello->n_nodes == 1 ? hello->nodes[0] : "the rehearsed nodes", hello->n_attempts);
    return ERR_NONE;
}

static void hear_of_step(struct core *core, peer_id agent, const StepReport *report)
{
    struct job *job = report->id && report->ended ? job_of_attempt(core, agent, report->id) : NULL;
    if (job)
        steps_reported(core, job, report->id->position, report->ended);
}

/* Its nodes get work again when the last is gone. */
static void superseded_ended(struct core *core, const struct agent *agent, const Ended *ended)
{
    if (!g_hash_table_remove(agent->superseded, ended->id))
        return;
    AUTO_FREE struct bitmap *nodes = nodes_of_agent(core, agent->peer);
    BITMAP_FOR_EACH (node, nodes) {
        if (*ended->node_fault && bitmap_count(nodes) == 1)
            node_drain_for_fault(core, &core->nodes[node], ended->id->job_id, ended->node_fault);
        node_update_usable(core, &core->nodes[node]);
    }
}

static void share_ended(struct core *core, struct job *job, const Ended *ended)
{
    struct node *node = job_node(core, job, ended->id->position);
    if (*ended->node_fault)
        node_drain_for_fault(core, node, job->record.id, ended->node_fault);
    AUTO_ARENA struct arena arena = {0};
    Ended told = *ended;
    if (*told.explanation && job->record.placement->n_shares > 1)
        told.explanation = arena_printf(&arena, "on %s: %s", node->status->name, told.explanation);
    if (ended->outcome && (ended->outcome->exit_status || ended->outcome->signal))
        berths_blame_departure(core, job);
    lifecycle_share_ended(core, job, &told);
}

/* An attempt that never started is launched again under its own number, a second or more later. A
 * copy of the report must not pass for the end of that launch, and only its time tells it apart. */
static bool is_old_false_start(const struct agent *agent, const Ended *ended)
{
    if (ended->cause != END_CAUSE__NEVER_STARTED)
        return false;
    GArray *heard = agent->false_starts;
    for (guint i = 0; i < heard->len; i++) {
        const struct false_start *earlier = &g_array_index(heard, struct false_start, i);
        if (earlier->at_ms == ended->end_ms && attempt_id_equal(&earlier->id, ended->id))
            return true;
    }
    if (heard->len == FALSE_STARTS_KEPT)
        g_array_remove_index(heard, 0);
    g_array_append_vals(heard, &(struct false_start){*ended->id, ended->end_ms}, 1);
    return false;
}

static void hear_end(struct core *core, const struct agent *agent, const Ended *ended)
{
    if (is_old_false_start(agent, ended))
        return;
    struct job *job = job_of_attempt(core, agent->peer, ended->id);
    if (job)
        share_ended(core, job, ended);
    else
        superseded_ended(core, agent, ended);

    /* What comes on a connection that was replaced is not stored, so it must not be forgotten. */
    if (job || !bitmap_is_empty(agent->nodes))
        orders_forget(core, agent->peer, ended->id);
}

static void hear_report(struct core *core, peer_id agent, const NodeReport *report)
{
    AUTO_FREE struct bitmap *nodes = nodes_of_agent(core, agent);
    BITMAP_FOR_EACH (node, nodes)
        fitness_reported(core, &core->nodes[node], report);
}

void core_agent_said(struct core *core, peer_id agent, const FromAgent *message)
{
    struct agent *speaker = g_hash_table_lookup(core->agents, &agent);
    if (!speaker)
        return;
    speaker->silent_beats = 0;
    if (message->body_case == FROM_AGENT__BODY_ENDED && message->ended->id)
        hear_end(core, speaker, message->ended);
    else if (message->body_case == FROM_AGENT__BODY_STEP)
        hear_of_step(core, agent, message->step);
    else if (message->body_case == FROM_AGENT__BODY_REPORT)
        hear_report(core, agent, message->report);
    else if (message->body_case == FROM_AGENT__BODY_MOUNT)
        mounts_reported(core, agent, message->mount);
    else if (message->body_case == FROM_AGENT__BODY_POWER)
        upkeep_heard_result(core, agent, message->power);
    else if (message->body_case == FROM_AGENT__BODY_VITALS)
        examination_heard(core, speaker, message->vitals);
    else if (message->body_case == FROM_AGENT__BODY_HEARTBEAT)
        orders_answer_heartbeat(core, agent);
    watches_settle(core->watches, core);
}

void core_agent_left(struct core *core, peer_id agent)
{
    const struct agent *leaver = g_hash_table_lookup(core->agents, &agent);
    if (!leaver)
        return;
    AUTO_FREE struct bitmap *nodes = nodes_of_agent(core, agent);
    BITMAP_FOR_EACH (node, nodes) {
        core->nodes[node].silent_beats = leaver->silent_beats;
        node_set_agent(core, &core->nodes[node], 0);
        berths_agent_left(core, &core->nodes[node]);
    }
    g_hash_table_remove(core->agents, &agent);
    if (!bitmap_is_empty(nodes))
        core_log(core, LOG_LEVEL_WARNING, 0, "the agent for %zu nodes has gone",
                 bitmap_count(nodes));
}
