#include "core/nodes/fitness.h"

#include <string.h>

#include "base/strlist.h"
#include "core/fleet/maintenance.h"
#include "core/fleet/retirement.h"
#include "core/fleet/upkeep.h"
#include "core/nodes/berths.h"
#include "core/nodes/nodes.h"
#include "core/nodes/orders.h"
#include "model/hardware.h"
#include "model/wire.h"

enum {
    MOST_GPUS_LISTED = 256
};

static size_t count_superseded(const struct core *core, const struct node *node)
{
    const struct agent *agent = g_hash_table_lookup(core->agents, &node->agent);
    return agent ? g_hash_table_size(agent->superseded) : 0;
}

static bool is_in_trouble(const struct node *node)
{
    return node->shortfall.reason || node->sickness.reason;
}

bool fitness_is_sound(const struct core *core, const struct node *node)
{
    return !node->status->lost_ms && !node->unchecked && !is_in_trouble(node) &&
           count_superseded(core, node) == 0;
}

bool fitness_allows_work(const struct core *core, const struct node *node)
{
    return fitness_is_sound(core, node) && upkeep_allows_work(core, node) &&
           !retirement_has_come(core, node) && berths_allow_work(core, node);
}

void fitness_add_reason(NodeStatus *status, const char *reason, int64_t since_ms,
                        struct arena *arena)
{
    if (!reason)
        return;
    if (!*status->reason)
        status->reason_ms = since_ms;
    status->reason =
        arena_printf(arena, "%s%s%s", status->reason, *status->reason ? "; " : "", reason);
}

void fitness_describe(const struct core *core, const struct node *node, NodeStatus *status,
                      struct arena *arena)
{
    upkeep_describe(core, node, status, arena);
    status->down = status->down || status->lost_ms;
    status->drained = status->drained || is_in_trouble(node);
    if (status->lost_ms)
        fitness_add_reason(status, "Not responding", status->lost_ms, arena);
    fitness_add_reason(status, node->shortfall.reason, node->shortfall.since_ms, arena);
    fitness_add_reason(status, node->sickness.reason, node->sickness.since_ms, arena);
    if (node->agent && node->unchecked)
        fitness_add_reason(status, "its first check has not finished", core->now_ms, arena);
    /* Such leftovers make a node unusable, and that is the cheaper thing to ask of each. */
    bool is_usable = bitmap_has(queue_usable_nodes(core->queue), (size_t)(node - core->nodes));
    if (!is_usable && count_superseded(core, node) > 0)
        fitness_add_reason(status, "killing what is left of jobs that were given up", core->now_ms,
                           arena);
    retirement_describe(core, node, status, arena);
}

static void set_trouble(const struct core *core, const struct node *node, struct trouble *trouble,
                        const char *reason)
{
    const char *before = trouble->reason ? trouble->reason : "";
    if (strcmp(before, reason) == 0)
        return;
    if (*reason)
        core_log(core, LOG_LEVEL_WARNING, 0, "node %s takes no work: %s", node->status->name,
                 reason);
    else
        core_log(core, LOG_LEVEL_INFO, 0, "node %s is mended: %s", node->status->name, before);
    if (!trouble->reason)
        trouble->since_ms = core->now_ms;
    free(trouble->reason);
    trouble->reason = *reason ? xstrdup(reason) : NULL;
}

bool fitness_has_health_check(const struct core *core)
{
    return *core->site->settings->hooks->health_check;
}

/* What a node says is shown to everyone, so it is kept short and printable. */
static void set_found(struct node *node, const Hardware *found)
{
    free(node->found);
    node->found = NULL;
    if (!found)
        return;
    AUTO_ARENA struct arena arena = {0};
    Hardware kept = *found;
    kept.features = NULL;
    kept.n_features = 0;
    for (size_t i = 0; i < cpu_feature_count; i++)
        if (strings_contain(found->features, found->n_features, cpu_features[i].name))
            ARENA_PUSH(&arena, kept.features, kept.n_features, (char *)cpu_features[i].name);
    kept.gpus = NULL;
    kept.n_gpus = 0;
    for (size_t i = 0; i < LESSER(found->n_gpus, MOST_GPUS_LISTED); i++) {
        Gpu *gpu = wire_new(&arena, &gpu__descriptor);
        gpu->type = node_tame_text(found->gpus[i]->type, &arena);
        ARENA_PUSH(&arena, kept.gpus, kept.n_gpus, gpu);
    }
    node->found = wire_clone(&kept);
}

void fitness_reported(struct core *core, struct node *node, const NodeReport *report)
{
    AUTO_ARENA struct arena arena = {0};
    AUTO_BUF struct buf shortfall = {0};
    if (report->hardware)
        hardware_add_shortfalls(&shortfall, core->site->nodes[node - core->nodes].hardware,
                                report->hardware);
    set_found(node, report->hardware);
    set_trouble(core, node, &node->shortfall, buf_text(&shortfall));
    set_trouble(core, node, &node->sickness,
                fitness_has_health_check(core) ? node_tame_text(report->sickness, &arena) : "");
    upkeep_reported(core, node, report);
    node->unchecked = false;
    node_update_usable(core, node);
}

void fitness_greeted(struct core *core, struct node *node, const Hello *hello)
{
    if (!hello->checked && (hello->hardware || fitness_has_health_check(core))) {
        set_found(node, hello->hardware);
        node->unchecked = true;
        node_update_usable(core, node);
        return;
    }
    NodeReport report = NODE_REPORT__INIT;
    report.hardware = hello->hardware;
    report.sickness = hello->sickness;
    fitness_reported(core, node, &report);
}

void fitness_check_again(struct core *core, const struct bitmap *nodes)
{
    g_autoptr(GHashTable) asked = g_hash_table_new(g_int64_hash, g_int64_equal);
    BITMAP_FOR_EACH (position, nodes) {
        struct node *node = &core->nodes[position];
        bool is_wanted = is_in_trouble(node) || maintenance_awaits_check(core, node);
        if (!node->agent || !is_wanted || !g_hash_table_add(asked, &node->agent))
            continue;
        AUTO_FREE struct bitmap *its_nodes = nodes_of_agent(core, node->agent);
        orders_welcome(core, node->agent, its_nodes);
    }
}

void fitness_free(struct node *node)
{
    free(node->found);
    free(node->shortfall.reason);
    free(node->sickness.reason);
}
