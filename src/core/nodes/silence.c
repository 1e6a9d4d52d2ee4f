/* silence.c - giving up connections, and then nodes, that have not been heard from. */
#include <inttypes.h>

#include "core/jobs/stuck.h"
#include "core/jobs/watch.h"
#include "core/nodes/berths.h"
#include "core/nodes/nodes.h"
#include "model/limits.h"

int64_t core_beat_period_ms(const struct core *core)
{
    return LESSER(core->site->node_timeout_s * 1000 / HEARTBEATS_A_TIMEOUT, INT32_MAX);
}

static void lose(struct core *core, struct node *node)
{
    AUTO_FREE char *why = xasprintf("node %s was lost, after %" PRId64 " s of silence",
                                    node->status->name, core->site->node_timeout_s);
    core_log(core, LOG_LEVEL_WARNING, 0, "%s", why);
    NodeStatus status = *node->status;
    status.lost_ms = core->now_ms;
    node_set_status(core, node, &status);
    node_stop_jobs(core, node, why);
}

size_t core_beat(struct core *core, struct arena *arena, peer_id **silent)
{
    size_t count = 0;
    *silent = NULL;
    GHashTableIter agents;
    g_hash_table_iter_init(&agents, core->agents);
    for (void *value = NULL; g_hash_table_iter_next(&agents, NULL, &value);) {
        struct agent *agent = value;
        if (++agent->silent_beats > HEARTBEATS_MISSED)
            ARENA_PUSH(arena, *silent, count, agent->peer);
    }
    for (size_t n = 0; n < core->site->node_count; n++) {
        struct node *node = &core->nodes[n];
        if (!node->agent && !node->status->lost_ms && berths_expect_agent(core, node) &&
            ++node->silent_beats > HEARTBEATS_A_TIMEOUT)
            lose(core, node);
    }
    for (size_t i = 0; i < count; i++)
        core_agent_left(core, (*silent)[i]);
    stuck_look(core);
    watches_settle(core->watches, core);
    return count;
}
