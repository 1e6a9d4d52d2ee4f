#include "core/fleet/quarantine.h"

#include <string.h>

#include "base/time_units.h"
#include "core/fleet/advisories.h"
#include "core/fleet/maintenance.h"
#include "core/fleet/upkeep.h"
#include "core/jobs/watch.h"
#include "core/nodes/fitness.h"
#include "core/nodes/nodes.h"
#include "core/nodes/orders.h"
#include "model/limits.h"
#include "model/wire.h"

static bool has_hook(const struct core *core)
{
    return *core->site->settings->hooks->power_off;
}

static void set_quarantine(struct core *core, struct node *node, const Quarantine *quarantine)
{
    NodeStatus status = *node->status;
    status.quarantine = (Quarantine *)quarantine;
    if (wire_compare(quarantine, node->status->quarantine) != 0)
        node_set_status(core, node, &status);
    quarantine = node->status->quarantine;
    bitmap_set(core->upkeep->to_power_off, (size_t)(node - core->nodes),
               quarantine && !quarantine->order && has_hook(core));
}

static void announce(struct core *core, const Advisory *advisory, const struct bitmap *nodes)
{
    AUTO_ARENA struct arena arena = {0};
    upkeep_tell(
        core, nodes, "advisory",
        arena_printf(&arena, "Nodes are shut down for security advisory %s", advisory->name),
        arena_printf(&arena,
                     "Nodes: %s\nSeverity: critical\nSummary: %s\n"
                     "They take no work until there is a fix. Their jobs are requeued, "
                     "where the jobs allow it.\n%s",
                     upkeep_name_nodes(core, nodes, &arena), advisory->summary,
                     has_hook(core) ? "They are being powered off."
                                    : "The site has no power_off hook, so an "
                                      "administrator must switch them off."));
}

/* A node that another advisory had closed is not powered off a second time. */
static void close_nodes(struct core *core, const Advisory *advisory, const struct bitmap *nodes)
{
    AUTO_FREE struct bitmap *newly = bitmap_new(core->site->node_count);
    BITMAP_FOR_EACH (position, nodes) {
        struct node *node = &core->nodes[position];
        Quarantine quarantine = QUARANTINE__INIT;
        quarantine.since_ms = core->now_ms;
        if (node->status->quarantine)
            quarantine = *node->status->quarantine;
        else
            bitmap_set(newly, position, true);
        quarantine.advisory = advisory->name;
        set_quarantine(core, node, &quarantine);
    }
    BITMAP_FOR_EACH (position, newly) {
        AUTO_FREE char *why = xasprintf("node %s was shut down for security advisory %s",
                                        core->site->nodes[position].name, advisory->name);
        node_stop_jobs(core, &core->nodes[position], why);
    }
    if (!bitmap_is_empty(newly))
        announce(core, advisory, newly);
}

static int compare_names(const void *left, const void *right)
{
    return strcmp((*(Advisory *const *)left)->name, (*(Advisory *const *)right)->name);
}

static void follow_advisories(struct core *core)
{
    GPtrArray *all = core->upkeep->advisories;
    g_ptr_array_sort(all, compare_names);
    AUTO_FREE struct bitmap *closed = bitmap_new(core->site->node_count);
    for (guint i = 0; i < all->len; i++) {
        if (!advisory_is_dire(all->pdata[i]))
            continue;
        AUTO_FREE struct bitmap *nodes = advisory_nodes(core, all->pdata[i]);
        bitmap_remove(nodes, closed);
        bitmap_add(closed, nodes);
        close_nodes(core, all->pdata[i], nodes);
    }
    AUTO_FREE struct bitmap *released = bitmap_new(core->site->node_count);
    for (size_t n = 0; n < core->site->node_count; n++)
        bitmap_set(released, n, core->nodes[n].status->quarantine && !bitmap_has(closed, n));
    maintenance_demand_check(core, released);
    BITMAP_FOR_EACH (node, released)
        set_quarantine(core, &core->nodes[node], NULL);
    watches_settle(core->watches, core);
}

/* An order sent now could be lost, and its return would look like being switched on again. */
static bool is_rebooting(const struct node *node)
{
    return node->status->reboot && node->status->reboot->stage == REBOOT__STAGE__ISSUED;
}

void quarantine_work(struct core *core)
{
    struct upkeep *upkeep = core->upkeep;
    if (upkeep->advisories_changed)
        follow_advisories(core);
    upkeep->advisories_changed = false;
    upkeep->power_off_due_ms = 0;
    BITMAP_FOR_EACH (position, upkeep->to_power_off) {
        struct node *node = &core->nodes[position];
        Quarantine quarantine = *node->status->quarantine;
        int64_t due_ms = quarantine.since_ms + POWER_OFF_PATIENCE_S * INT64_C(1000);
        if (node->jobs->len > 0 && due_ms > core->now_ms) {
            upkeep->power_off_due_ms = sooner_ms(upkeep->power_off_due_ms, due_ms);
        } else if (node->agent && !is_rebooting(node)) {
            AUTO_ARENA struct arena arena = {0};
            quarantine.order = upkeep_order(core, node, POWER_ORDER__ACTION__POWER_OFF,
                                            quarantine.advisory, &arena);
            set_quarantine(core, node, &quarantine);
        }
    }
}

enum err_code quarantine_check_resume(const struct core *core, const struct bitmap *nodes,
                                      struct err *err)
{
    BITMAP_FOR_EACH (position, nodes) {
        const NodeStatus *status = core->nodes[position].status;
        if (status->quarantine)
            return err_set(err, ERR_NODE_STATE,
                           "node %s is shut down for the critical security advisory %s; it comes "
                           "back with 'drover advisory fix' or 'drover advisory exempt'",
                           status->name, status->quarantine->advisory);
    }
    return ERR_NONE;
}

enum err_code quarantine_power_off_again(struct core *core, const Advisory *advisory,
                                         struct err *err)
{
    if (!advisory_is_dire(advisory))
        return err_set(err, ERR_NODE_STATE, "advisory %s keeps no node from work", advisory->name);
    if (!has_hook(core))
        return err_set(err, ERR_UNSUPPORTED,
                       "the site file names no program for it: add 'power_off' under 'hooks'");
    AUTO_FREE struct bitmap *nodes = advisory_nodes(core, advisory);
    BITMAP_FOR_EACH (position, nodes) {
        struct node *node = &core->nodes[position];
        if (!node->status->quarantine || (!node->agent && quarantine_has_powered_off(node)))
            continue;
        Quarantine quarantine = QUARANTINE__INIT;
        quarantine.advisory = node->status->quarantine->advisory;
        quarantine.since_ms = node->status->quarantine->since_ms;
        set_quarantine(core, node, &quarantine);
    }
    return ERR_NONE;
}

static bool has_restarted(const struct node *node)
{
    return strcmp(node->status->quarantine->order->incarnation, node->status->incarnation) != 0;
}

/* A hook may take the machine down before its result is sent. */
bool quarantine_has_powered_off(const struct node *node)
{
    const Quarantine *quarantine = node->status->quarantine;
    return quarantine && quarantine->order && !*quarantine->failure && !has_restarted(node) &&
           (quarantine->obeyed || node->status->lost_ms);
}

/* One that has been switched on again is left on, since someone is mending it. */
void quarantine_greeted(struct core *core, struct node *node)
{
    const Quarantine *quarantine = node->status->quarantine;
    if (quarantine && quarantine->order && !quarantine->obeyed && !has_restarted(node))
        orders_power(core, node->agent, quarantine->order);
}

void quarantine_heard_result(struct core *core, struct node *node, const PowerResult *result)
{
    const Quarantine *old = node->status->quarantine;
    if (!old || old->obeyed || wire_compare(old->order, result->order) != 0)
        return;
    AUTO_ARENA struct arena arena = {0};
    Quarantine quarantine = *old;
    quarantine.obeyed = true;
    quarantine.failure = node_tame_text(result->failure, &arena);
    if (*quarantine.failure)
        upkeep_tell(core, NULL, "advisory",
                    arena_printf(&arena, "Node %s was not powered off", node->status->name),
                    arena_printf(&arena, "Cause: %s.\n'drover advisory power-off %s' tries again.",
                                 quarantine.failure, quarantine.advisory));
    set_quarantine(core, node, &quarantine);
}

void quarantine_describe(const struct node *node, NodeStatus *status, struct arena *arena)
{
    const Quarantine *quarantine = node->status->quarantine;
    if (!quarantine)
        return;
    status->down = true;
    fitness_add_reason(status, arena_printf(arena, "security advisory %s", quarantine->advisory),
                       quarantine->since_ms, arena);
    if (*quarantine->failure)
        fitness_add_reason(status, quarantine->failure, quarantine->since_ms, arena);
}
