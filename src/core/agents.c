/* agents.c - what agents say, and bringing their view and the controller's back into step. */
#include <inttypes.h>
#include <string.h>

#include "core/jobs.h"
#include "core/lifecycle.h"
#include "core/nodes.h"
#include "core/orders.h"
#include "core/steps.h"
#include "core/watch.h"
#include "model/attempt.h"
#include "model/job.h"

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
    if (!same_incarnation) {
        AUTO_FREE char *why =
            xasprintf("node %s was restarted", job->record.placement->shares[position]->node);
        lifecycle_give_up(core, job, position, END_CAUSE__LOST, why);
    } else if (job->record.state == JOB_STATE__COMPLETING) {
        lifecycle_give_up(core, job, position, END_CAUSE__NEVER_STARTED, "");
    } else {
        orders_launch(core, job, position);
        if (job->record.state == JOB_STATE__SUSPENDED)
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
    if (!same_incarnation) {
        NodeStatus status = *node->status;
        status.incarnation = hello->incarnation;
        node_set_status(core, node, &status);
    }
}

enum err_code core_agent_joined(struct core *core, peer_id agent, const Hello *hello,
                                struct err *err)
{
    if (!*hello->incarnation)
        return err_set(err, ERR_INVALID, "the agent gave no incarnation");
    AUTO_FREE struct bitmap *nodes = bitmap_new(core->site->node_count);
    TRY(find_nodes(core, hello, nodes, err));
    orders_welcome(core, agent, nodes);
    BITMAP_FOR_EACH (node, nodes)
        node_set_agent(core, &core->nodes[node], agent);

    g_autoptr(GHashTable) listed = g_hash_table_new(attempt_id_hash, attempt_id_equal);
    for (size_t i = 0; i < hello->n_attempts; i++) {
        struct job *job = job_of_attempt(core, agent, hello->attempts[i]);
        if (job) {
            g_hash_table_add(listed, hello->attempts[i]);
            orders_send_to(core, job, hello->attempts[i]->position);
            steps_remind(core, job, hello->attempts[i]->position);
        } else {
            orders_disown(core, agent, hello->attempts[i]);
        }
    }
    BITMAP_FOR_EACH (node, nodes)
        reconcile_node(core, &core->nodes[node], hello, listed);
    watches_settle(core->watches, core);
    core_log(core, LOG_LEVEL_INFO, 0, "an agent joined for %zu nodes, with %zu attempts",
             bitmap_count(nodes), hello->n_attempts);
    return ERR_NONE;
}

static bool stands_for_a_node(const struct core *core, peer_id agent)
{
    for (size_t n = 0; n < core->site->node_count; n++)
        if (core->nodes[n].agent == agent)
            return true;
    return false;
}

static void hear_of_step(struct core *core, peer_id agent, const StepReport *report)
{
    struct job *job = report->id && report->ended ? job_of_attempt(core, agent, report->id) : NULL;
    if (job)
        steps_reported(core, job, report->id->position, report->ended);
}

void core_agent_said(struct core *core, peer_id agent, const FromAgent *message)
{
    if (message->body_case == FROM_AGENT__BODY_STEP)
        hear_of_step(core, agent, message->step);
    if (message->body_case != FROM_AGENT__BODY_ENDED || !message->ended->id)
        return;
    struct job *job = job_of_attempt(core, agent, message->ended->id);
    if (job)
        lifecycle_share_ended(core, job, message->ended);

    /* What comes on a connection that was replaced is not stored, so it must not be forgotten. */
    if (job || stands_for_a_node(core, agent))
        orders_forget(core, agent, message->ended->id);
    watches_settle(core->watches, core);
}

void core_agent_left(struct core *core, peer_id agent)
{
    size_t silent = 0;
    for (size_t n = 0; n < core->site->node_count; n++) {
        if (core->nodes[n].agent == agent) {
            node_set_agent(core, &core->nodes[n], 0);
            silent++;
        }
    }
    if (silent > 0)
        core_log(core, LOG_LEVEL_WARNING, 0, "the agent for %zu nodes has gone", silent);
}
