#include "core/nodes/nodes.h"

#include <inttypes.h>
#include <string.h>

#include "base/text.h"
#include "core/fleet/quarantine.h"
#include "core/fleet/reboots.h"
#include "core/jobs/interner.h"
#include "core/jobs/jobs.h"
#include "core/jobs/lifecycle.h"
#include "core/listing/change_feed.h"
#include "core/nodes/fitness.h"
#include "core/storage/mounts.h"
#include "model/limits.h"
#include "model/wire.h"

static void free_agent(void *pointer)
{
    struct agent *agent = pointer;
    g_hash_table_destroy(agent->superseded);
    g_array_unref(agent->false_starts);
    free(agent->nodes);
    free(agent->user);
    free(agent->node);
    free(agent->vitals);
    free(agent);
}

static void replace_status(struct core *core, struct node *node, const NodeStatus *status)
{
    UNUSED AUTO_FREE NodeStatus *old = node->status;
    node->status = wire_clone(status);
    NodeStatus nameless = *node->status;
    nameless.name = nameless.incarnation = "";
    const NodeStatus *old_kind = node->status_kind;
    node->status_kind = intern(core->status_kinds, &nameless);
    if (old_kind)
        intern_release(core->status_kinds, old_kind);
}

void nodes_init(struct core *core)
{
    core->nodes = xcalloc(core->site->node_count, sizeof *core->nodes);
    core->status_kinds = interner_new();
    core->mounts = mounts_new(core->site);
    core->agents = g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, free_agent);
    for (size_t n = 0; n < core->site->node_count; n++) {
        NodeStatus status = NODE_STATUS__INIT;
        status.name = (char *)core->site->nodes[n].name;
        core->nodes[n].jobs = g_ptr_array_new();
        replace_status(core, &core->nodes[n], &status);
    }
}

void nodes_free(struct core *core)
{
    for (size_t n = 0; n < core->site->node_count; n++) {
        fitness_free(&core->nodes[n]);
        free(core->nodes[n].status);
        g_ptr_array_free(core->nodes[n].jobs, true);
    }
    free(core->nodes);
    interner_free(core->status_kinds);
    mounts_free(core->mounts);
    g_hash_table_destroy(core->agents);
}

void node_update_usable(struct core *core, const struct node *node)
{
    change_feed_note(core, CHANGE_FEED_NODE, (size_t)(node - core->nodes));
    reboots_note(core, (size_t)(node - core->nodes));
    queue_set_usable(core->queue, (size_t)(node - core->nodes),
                     node->agent && !node->status->drained && !node->status->down &&
                         fitness_allows_work(core, node));
}

enum err_code nodes_load(struct core *core, struct bytes body, struct err *err)
{
    AUTO_ARENA struct arena arena = {0};
    const NodeStatus *status =
        wire_unpack(&arena, &node_status__descriptor, body.data, body.length);
    if (!status)
        return err_set(err, ERR_DAMAGED, "a stored node is malformed");

    /* The record of a node that the site no longer has stays, in case the node comes back. */
    core->node_records++;
    size_t position = site_find_node(core->site, status->name);
    if (position != SITE_NOT_FOUND) {
        replace_status(core, &core->nodes[position], status);
        core->nodes[position].stored = true;
    }
    return ERR_NONE;
}

void node_set_status(struct core *core, struct node *node, const NodeStatus *status)
{
    changes_put_message(&core->changes, RECORD_NODE,
                        (struct bytes){status->name, strlen(status->name)}, status);
    core->node_records += !node->stored;
    node->stored = true;
    replace_status(core, node, status);
    node_update_usable(core, node);
}

void node_remove_job(struct core *core, struct node *node, struct job *job)
{
    g_ptr_array_remove(node->jobs, job);
    change_feed_note(core, CHANGE_FEED_NODE, (size_t)(node - core->nodes));
    if (node->jobs->len == 0)
        reboots_note(core, (size_t)(node - core->nodes));
}

void node_set_agent(struct core *core, struct node *node, peer_id agent)
{
    const peer_id peers[] = {node->agent, agent};
    for (size_t i = 0; i < COUNT_OF(peers); i++) {
        const struct agent *known = g_hash_table_lookup(core->agents, &peers[i]);
        if (known)
            bitmap_set(known->nodes, (size_t)(node - core->nodes), peers[i] == agent);
    }
    node->agent = agent;
    node_update_usable(core, node);
}

struct bitmap *nodes_of_agent(const struct core *core, peer_id agent)
{
    const struct agent *known = g_hash_table_lookup(core->agents, &agent);
    return known ? bitmap_copy(known->nodes) : bitmap_new(core->site->node_count);
}

char *node_tame_text(const char *text, struct arena *arena)
{
    AUTO_BUF struct buf printable = {0};
    text_add_printable(&printable, arena_printf(arena, "%.*s", LIMIT_NAME_BYTES, text));
    return arena_strdup(arena, buf_text(&printable));
}

void node_drain_for_fault(struct core *core, struct node *node, uint64_t job_id, const char *fault)
{
    AUTO_ARENA struct arena arena = {0};
    char *reason =
        arena_printf(&arena, "%s (job %" PRIu64 ")", node_tame_text(fault, &arena), job_id);
    core_log(core, LOG_LEVEL_WARNING, job_id, "node %s is drained: %s", node->status->name, reason);
    NodeStatus status = *node->status;
    if (!status.drained && !status.down) {
        status.reason = reason;
        status.reason_uid = 0;
        status.reason_ms = core->now_ms;
    }
    status.drained = true;
    node_set_status(core, node, &status);
}

void node_stop_jobs(struct core *core, const struct node *node, const char *why)
{
    g_autoptr(GPtrArray) jobs = g_ptr_array_copy(node->jobs, NULL, NULL);
    for (guint i = 0; i < jobs->len; i++) {
        struct job *job = jobs->pdata[i];
        if (!node->agent) {
            lifecycle_give_up(core, job, job_position_on(job, node), END_CAUSE__LOST, why);
        } else if (job->record.state != JOB_STATE__COMPLETING) {
            job_explain(job, why);
            lifecycle_stop(core, job, JOB_STATE__NODE_FAIL);
        }
    }
}

static void act_on_node(struct core *core, struct node *node, const struct caller *caller,
                        const ActOnNodes *act)
{
    NodeStatus status = *node->status;
    if (act->action == NODE_ACTION__DRAIN)
        status.drained = true;
    if (act->action == NODE_ACTION__SET_DOWN)
        status.down = true;
    if (act->action == NODE_ACTION__UNDRAIN || act->action == NODE_ACTION__RETURN_TO_SERVICE)
        status.drained = false;
    if (act->action == NODE_ACTION__RETURN_TO_SERVICE)
        status.down = false;

    if (*act->reason || (!status.drained && !status.down)) {
        status.reason = act->reason;
        status.reason_uid = *act->reason ? caller->identity->uid : 0;
        status.reason_ms = *act->reason ? core->now_ms : 0;
    }
    node_set_status(core, node, &status);
    if (act->action == NODE_ACTION__SET_DOWN) {
        AUTO_FREE char *why =
            xasprintf("node %s was set down: %s", node->status->name, node->status->reason);
        node_stop_jobs(core, node, why);
    }
}

enum err_code nodes_act(struct core *core, const struct caller *caller, const ActOnNodes *act,
                        struct err *err)
{
    const ProtobufCEnumValue *action =
        protobuf_c_enum_descriptor_get_value(&node_action__descriptor, act->action);
    if (!action)
        return err_set(err, ERR_UNSUPPORTED, "the controller does not know this action on nodes");
    if (!*act->reason &&
        (act->action == NODE_ACTION__DRAIN || act->action == NODE_ACTION__SET_DOWN))
        return err_set(err, ERR_INVALID, "a node is drained or set down only with a reason");
    if (strlen(act->reason) > LIMIT_NAME_BYTES)
        return err_set(err, ERR_TOO_BIG, "a reason may have at most %d bytes", LIMIT_NAME_BYTES);
    AUTO_FREE struct bitmap *nodes = bitmap_new(core->site->node_count);
    TRY(demand_find_nodes(core->site, act->nodes, nodes, err));
    if (bitmap_is_empty(nodes))
        return err_set(err, ERR_NO_SUCH_NODE, "no node was named");
    bool resumes =
        act->action == NODE_ACTION__UNDRAIN || act->action == NODE_ACTION__RETURN_TO_SERVICE;
    if (resumes)
        TRY(quarantine_check_resume(core, nodes, err));
    BITMAP_FOR_EACH (node, nodes) {
        act_on_node(core, &core->nodes[node], caller, act);
        if (resumes)
            reboots_forget_failure(core, &core->nodes[node]);
    }
    if (resumes)
        fitness_check_again(core, nodes);
    core_log(core, LOG_LEVEL_INFO, 0, "nodes %s: %s by uid %u: %s", act->nodes, action->name,
             caller->identity->uid, act->reason);
    return ERR_NONE;
}
