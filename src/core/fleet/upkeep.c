#include "core/fleet/upkeep.h"

#include <string.h>

#include "base/hostlist.h"
#include "base/time_units.h"
#include "core/audit/notices.h"
#include "core/fleet/drift.h"
#include "core/fleet/maintenance.h"
#include "core/fleet/quarantine.h"
#include "core/fleet/reboots.h"
#include "core/nodes/orders.h"
#include "model/wire.h"

void upkeep_init(struct core *core)
{
    size_t count = core->site->node_count;
    core->upkeep = xmalloc(sizeof *core->upkeep);
    *core->upkeep = (struct upkeep){
        .in_maintenance = bitmap_new(count),
        .next_maintenance_ms = xcalloc(count, sizeof(int64_t)),
        .awaited_checks = xcalloc(count, sizeof(uint64_t)),
        .rebooting = bitmap_new(count),
        .advisories = g_ptr_array_new_with_free_func(free),
        .advisories_changed = true,
        .to_power_off = bitmap_new(count),
    };
}

void upkeep_free(struct core *core)
{
    struct upkeep *upkeep = core->upkeep;
    free(upkeep->in_maintenance);
    free(upkeep->next_maintenance_ms);
    free(upkeep->awaited_checks);
    free(upkeep->rebooting);
    g_ptr_array_unref(upkeep->advisories);
    free(upkeep->to_power_off);
    free(upkeep);
}

/* The site may have changed, and time may have passed, since the nodes' records were stored. */
static void take_up(struct core *core)
{
    maintenance_follow(core);
    core->upkeep->reboots_changed = true;
    for (size_t n = 0; n < core->site->node_count; n++) {
        bitmap_set(core->upkeep->rebooting, n, core->nodes[n].status->reboot);
        drift_note(core, &core->nodes[n], NULL);
    }
}

void upkeep_work(struct core *core)
{
    if (!core->upkeep->has_worked)
        take_up(core);
    core->upkeep->has_worked = true;
    quarantine_work(core);
    reboots_work(core);
    drift_work(core);
}

int64_t upkeep_next_wake_ms(const struct core *core)
{
    int64_t wake_ms = sooner_ms(core->upkeep->reboots_due_ms, core->upkeep->power_off_due_ms);
    return sooner_ms(wake_ms, drift_due_ms(core));
}

bool upkeep_allows_work(const struct core *core, const struct node *node)
{
    return !node->status->quarantine && !reboot_keeps_work_off(node->status->reboot) &&
           !maintenance_awaits_check(core, node);
}

void upkeep_describe(const struct core *core, const struct node *node, NodeStatus *status,
                     struct arena *arena)
{
    quarantine_describe(node, status, arena);
    reboots_describe(node, status, arena);
    maintenance_describe(core, node, status, arena);
}

void upkeep_greeted(struct core *core, struct node *node, const Hello *hello)
{
    drift_note(core, node, hello->versions);
    quarantine_greeted(core, node);
    reboots_greeted(core, node);
}

void upkeep_reported(struct core *core, struct node *node, const NodeReport *report)
{
    drift_note(core, node, report->versions);
    maintenance_reported(core, node, report);
}

void upkeep_heard_result(struct core *core, peer_id agent, const PowerResult *result)
{
    size_t position = site_find_node(core->site, result->order ? result->order->node : "");
    if (position == SITE_NOT_FOUND || core->nodes[position].agent != agent)
        return;
    quarantine_heard_result(core, &core->nodes[position], result);
    reboots_heard_result(core, &core->nodes[position], result);
}

enum err_code upkeep_find_nodes(const struct core *core, const char *text, struct bitmap *nodes,
                                struct err *err)
{
    bool all = strcasecmp(text, "ALL") == 0;
    for (size_t n = 0; all && n < core->site->node_count; n++)
        bitmap_set(nodes, n, true);
    if (!all)
        TRY(demand_find_nodes(core->site, text, nodes, err));
    return bitmap_is_empty(nodes) ? err_set(err, ERR_NO_SUCH_NODE, "no node was named") : ERR_NONE;
}

char *upkeep_name_nodes(const struct core *core, const struct bitmap *nodes, struct arena *arena)
{
    char **names = NULL;
    size_t count = 0;
    BITMAP_FOR_EACH (node, nodes)
        ARENA_PUSH(arena, names, count, (char *)core->site->nodes[node].name);
    return hostlist_text(arena, names, count);
}

PowerOrder *upkeep_order(struct core *core, const struct node *node, PowerOrder__Action action,
                         char *advisory, struct arena *arena)
{
    PowerOrder *order = wire_new(arena, &power_order__descriptor);
    order->action = action;
    order->node = node->status->name;
    order->issued_ms = core->now_ms;
    order->incarnation = node->status->incarnation;
    order->advisory = advisory;
    orders_power(core, node->agent, order);
    return order;
}

void upkeep_tell(struct core *core, const struct bitmap *nodes, char *topic, char *subject,
                 char *text)
{
    AUTO_ARENA struct arena arena = {0};
    Notice notice = NOTICE__INIT;
    notice.topic = topic;
    notice.subject = subject;
    notice.text = text;
    notice.to_administrators = true;
    for (size_t i = 0; nodes && i < core->site->condo_count; i++)
        if (bitmap_overlaps(core->site->condos[i].nodes, nodes))
            ARENA_PUSH(&arena, notice.condos, notice.n_condos, (char *)core->site->condos[i].name);
    notices_send(core, &notice);
    core_log(core, LOG_LEVEL_WARNING, 0, "%s", subject);
}
