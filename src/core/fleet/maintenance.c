#include "core/fleet/maintenance.h"

#include <string.h>

#include "base/duration.h"
#include "base/time_units.h"
#include "core/fleet/upkeep.h"
#include "core/nodes/fitness.h"
#include "core/nodes/nodes.h"
#include "core/reservations/reservations.h"

static bool is_maintenance(const struct window *window)
{
    return window_has_flag(window, RESERVATION_FLAG__MAINT) && !window->record->cores_per_node;
}

static void set_check_due(struct core *core, struct node *node, int64_t due_ms)
{
    NodeStatus status = *node->status;
    status.check_due_ms = due_ms;
    if (due_ms != node->status->check_due_ms)
        node_set_status(core, node, &status);
}

static void set_awaited(struct core *core, size_t position, uint64_t check)
{
    if (core->upkeep->awaited_checks[position] == check)
        return;
    core->upkeep->awaited_checks[position] = check;
    node_update_usable(core, &core->nodes[position]);
}

static void ask_for_check(struct core *core, const struct bitmap *nodes)
{
    struct upkeep *upkeep = core->upkeep;
    if (bitmap_is_empty(nodes))
        return;
    /* From the clock, so that a check that an earlier controller asked for does not count. */
    upkeep->latest_check = GREATER(upkeep->latest_check + 1, (uint64_t)core->now_ms);
    BITMAP_FOR_EACH (node, nodes)
        set_awaited(core, node, upkeep->latest_check);
    fitness_check_again(core, nodes);
}

static void find_windows(struct core *core)
{
    struct upkeep *upkeep = core->upkeep;
    memset(upkeep->next_maintenance_ms, 0, core->site->node_count * sizeof(int64_t));
    bitmap_clear(upkeep->in_maintenance);
    struct span span;
    for (guint i = 0; i < core->reservations->all->len; i++) {
        const struct window *window = core->reservations->all->pdata[i];
        if (!is_maintenance(window) || !window_span_at(window, core->now_ms, &span))
            continue;
        if (span.from_ms <= core->now_ms)
            bitmap_add(upkeep->in_maintenance, window->nodes);
        BITMAP_FOR_EACH (node, window->nodes)
            upkeep->next_maintenance_ms[node] =
                sooner_ms(upkeep->next_maintenance_ms[node], GREATER(span.from_ms, 1));
    }
}

/* The opening is stored ahead of time, since a whole window may pass while no controller runs. */
void maintenance_follow(struct core *core)
{
    struct upkeep *upkeep = core->upkeep;
    bool is_checked = fitness_has_health_check(core);
    /* With no check, there is only what an earlier controller stored to clear away. */
    if (!is_checked && upkeep->has_worked)
        return;
    if (is_checked)
        find_windows(core);
    AUTO_FREE struct bitmap *returning = bitmap_new(core->site->node_count);
    for (size_t n = 0; n < core->site->node_count; n++) {
        int64_t due_ms = core->nodes[n].status->check_due_ms;
        if (!is_checked || !due_ms || due_ms > core->now_ms)
            set_check_due(core, &core->nodes[n], upkeep->next_maintenance_ms[n]);
        else if (!bitmap_has(upkeep->in_maintenance, n) && !upkeep->awaited_checks[n])
            bitmap_set(returning, n, true);
        if (bitmap_has(upkeep->in_maintenance, n))
            set_awaited(core, n, 0);
    }
    ask_for_check(core, returning);
}

void maintenance_demand_check(struct core *core, const struct bitmap *nodes)
{
    if (!fitness_has_health_check(core))
        return;
    AUTO_FREE struct bitmap *now = bitmap_copy(nodes);
    bitmap_remove(now, core->upkeep->in_maintenance);
    BITMAP_FOR_EACH (node, now)
        set_check_due(core, &core->nodes[node], core->now_ms);
    ask_for_check(core, now);
}

bool maintenance_awaits_check(const struct core *core, const struct node *node)
{
    return core->upkeep->awaited_checks[node - core->nodes];
}

void maintenance_reported(struct core *core, struct node *node, const NodeReport *report)
{
    size_t position = (size_t)(node - core->nodes);
    uint64_t awaited = core->upkeep->awaited_checks[position];
    if (!awaited || report->check < awaited || report->check > core->upkeep->latest_check)
        return;
    set_awaited(core, position, 0);
    set_check_due(core, node, core->upkeep->next_maintenance_ms[position]);
}

void maintenance_describe(const struct core *core, const struct node *node, NodeStatus *status,
                          struct arena *arena)
{
    if (!maintenance_awaits_check(core, node))
        return;
    status->drained = true;
    fitness_add_reason(status, "it comes back after a health check", node->status->check_due_ms,
                       arena);
}

static char *describe_delay(const struct window *window, struct span span, int64_t from_ms,
                            struct arena *arena)
{
    const Reservation *record = window->record;
    AUTO_BUF struct buf text = {0};
    buf_printf(&text, "the job must wait for maintenance %s", record->name);
    if (*record->purpose)
        buf_printf(&text, " (%s)", record->purpose);
    buf_printf(&text, ", which closes %.200s from %s", record->nodes,
               zone_show(window->zone, span.from_ms).text);
    if (span.until_ms < FOREVER_MS)
        buf_printf(&text, " to %s", zone_show(window->zone, span.until_ms).text);
    else
        buf_add_text(&text, ", with no end");
    int64_t room_minutes = (span.from_ms - from_ms) / 60000;
    if (room_minutes > 0) {
        buf_add_text(&text, "; with a time limit under ");
        duration_format_full(&text, room_minutes * 60);
        buf_add_text(&text, " it could run before that");
    }
    return arena_strdup(arena, buf_text(&text));
}

char *maintenance_notice(const struct core *core, const JobRequest *request,
                         const struct demand *demand, struct arena *arena)
{
    if (!windows_have_flag(core->reservations->windows, RESERVATION_FLAG__MAINT))
        return NULL;
    int64_t from_ms = GREATER(core->now_ms, request->begin_ms);
    /* One with no limit starts ahead of any window that is not open. */
    int64_t until_ms = from_ms + GREATER(request->time_limit_s * 1000, 1);
    const struct window *own = reservations_find(core, request->resources->reservation);
    AUTO_FREE struct bitmap *left = NULL;
    const struct window *first = NULL;
    struct span first_span = {0};
    struct span span;
    for (guint i = 0; i < core->reservations->all->len; i++) {
        const struct window *window = core->reservations->all->pdata[i];
        if (!is_maintenance(window) || !window_binds(window, own) ||
            !window_span_at(window, from_ms, &span) || span.from_ms >= until_ms ||
            !bitmap_overlaps(window->nodes, demand->reach))
            continue;
        left = left ? left : bitmap_copy(demand->reach);
        bitmap_remove(left, window->nodes);
        if (!first || span.from_ms < first_span.from_ms) {
            first = window;
            first_span = span;
        }
    }
    if (!first || (!bitmap_is_empty(left) && queue_could_fit(core->queue, demand, left)))
        return NULL;
    return describe_delay(first, first_span, from_ms, arena);
}
