#include "core/fleet/retirement.h"

#include <inttypes.h>
#include <string.h>

#include "base/duration.h"
#include "base/time_units.h"
#include "core/jobs/jobs.h"
#include "core/jobs/lifecycle.h"
#include "core/jobs/watch.h"
#include "core/nodes/berths.h"
#include "core/nodes/nodes.h"
#include "core/reservations/reservations.h"
#include "core/reservations/reserved_jobs.h"
#include "model/job.h"
#include "model/limits.h"
#include "model/wire.h"

static const char *date_of(const struct core *core, size_t position)
{
    const AssetRecord *record = assets_find(core, core->site->nodes[position].name, "");
    return record ? assets_whole(core, record).retires : "";
}

static struct window *new_window(const struct core *core, int64_t at_ms, struct arena *arena)
{
    GTimeZone *zone = core->assets->zone;
    Reservation *record = wire_new(arena, &reservation__descriptor);
    record->start_ms = at_ms;
    record->wall_s = zone_wall_s(zone, at_ms);
    record->duration_s = TIME_UNLIMITED;
    record->flags = RESERVATION_FLAG__RETIREMENT | RESERVATION_FLAG__OVERLAP;
    record->declared = true;
    struct window window = {record, bitmap_new(core->site->node_count), zone};
    return arena_copy(arena, &window, sizeof window);
}

static void make_windows(struct core *core)
{
    const int64_t *retires_ms = core->assets->retires_ms;
    AUTO_ARENA struct arena arena = {0};
    g_autoptr(GHashTable) by_instant = g_hash_table_new(g_int64_hash, g_int64_equal);
    g_autoptr(GPtrArray) windows = g_ptr_array_new();
    for (size_t n = 0; retires_ms && n < core->site->node_count; n++) {
        if (!retires_ms[n])
            continue;
        struct window *window = g_hash_table_lookup(by_instant, &retires_ms[n]);
        if (!window) {
            window = new_window(core, retires_ms[n], &arena);
            g_hash_table_insert(by_instant, &window->record->start_ms, window);
            g_ptr_array_add(windows, window);
        }
        bitmap_set(window->nodes, n, true);
    }
    for (guint i = 0; i < windows->len; i++) {
        struct err never; /* it takes whole nodes */
        UNUSED enum err_code code =
            window_name_nodes(windows->pdata[i], core->site, &arena, &never);
    }
    reservations_set_retirements(core, windows);
    for (guint i = 0; i < windows->len; i++)
        free(((struct window *)windows->pdata[i])->nodes);
}

void retirement_publish(struct core *core)
{
    size_t count = core->site->node_count;
    AUTO_FREE int64_t *before = g_steal_pointer(&core->assets->retires_ms);
    int64_t *after = NULL;
    bool has_any = g_tree_nnodes(core->assets->records) > 0 || core->site->pool_count > 0;
    for (size_t n = 0; has_any && n < count; n++) {
        int64_t at_ms = core->site->nodes[n].pool ? berths_closing_ms(core, n)
                                                  : assets_instant_ms(core, date_of(core, n));
        if (at_ms && !after)
            after = xcalloc(count, sizeof *after);
        if (at_ms)
            after[n] = at_ms;
    }
    core->assets->retires_ms = after;
    if (before && after ? memcmp(before, after, count * sizeof *after) == 0 : before == after)
        return;
    make_windows(core);
    for (size_t n = 0; n < count; n++)
        node_update_usable(core, &core->nodes[n]);
}

bool retirement_has_come(const struct core *core, const struct node *node)
{
    const int64_t *retires_ms = core->assets->retires_ms;
    return retires_ms && retires_ms[node - core->nodes] &&
           retires_ms[node - core->nodes] <= core->now_ms;
}

struct description_dates retirement_dates(const struct core *core, struct arena *arena)
{
    const char **retires = arena_alloc(arena, core->site->node_count * sizeof *retires);
    for (size_t n = 0; n < core->site->node_count; n++)
        retires[n] = date_of(core, n);
    return (struct description_dates){zone_wall_s(core->assets->zone, core->now_ms), retires};
}

bool retirement_is_of_pool(const struct core *core, const struct window *window)
{
    return core->site->nodes[bitmap_next(window->nodes, 0)].pool != NULL;
}

void retirement_describe(const struct core *core, const struct node *node, NodeStatus *status,
                         struct arena *arena)
{
    if (!retirement_has_come(core, node) || node->allocation)
        return;
    size_t position = (size_t)(node - core->nodes);
    status->drained = true;
    status->reason = arena_printf(arena, "retired on %s", date_of(core, position));
    status->reason_uid = 0;
    status->reason_ms = core->assets->retires_ms[position];
}

/* One that is at its limit is left to be stopped for that. */
static bool runs_past(const struct core *core, const Job *record, int64_t at_ms)
{
    return (record->state == JOB_STATE__RUNNING || record->state == JOB_STATE__SUSPENDED) &&
           reserved_job_end_ms(core, record, record->request->time_limit_s) >
               at_ms + KILL_GRACE_S * INT64_C(1000);
}

static void clear_node(struct core *core, size_t position)
{
    g_autoptr(GPtrArray) jobs = g_ptr_array_copy(core->nodes[position].jobs, NULL, NULL);
    for (guint i = 0; i < jobs->len; i++) {
        struct job *job = jobs->pdata[i];
        if (!runs_past(core, &job->record, core->assets->retires_ms[position]))
            continue;
        bool again = lifecycle_may_run_again(job);
        const char *fate = again ? "requeued" : "cancelled";
        const char *name = core->site->nodes[position].name;
        AUTO_FREE char *sentence =
            core->nodes[position].allocation
                ? xasprintf("it was %s when the allocation of node %s ran out", fate, name)
                : xasprintf("it was %s when node %s retired, on %s", fate, name,
                            date_of(core, position));
        job_explain(job, sentence);
        lifecycle_stop(core, job, again ? JOB_STATE__REQUEUED : JOB_STATE__CANCELLED);
    }
}

int64_t retirement_follow(struct core *core)
{
    const int64_t *retires_ms = core->assets->retires_ms;
    if (!retires_ms)
        return 0;
    int64_t next_ms = 0;
    for (size_t n = 0; n < core->site->node_count; n++) {
        if (retires_ms[n])
            node_update_usable(core, &core->nodes[n]);
        if (retirement_has_come(core, &core->nodes[n]))
            clear_node(core, n);
        else
            next_ms = sooner_ms(next_ms, retires_ms[n]);
    }
    watches_settle(core->watches, core);
    return next_ms;
}

enum err_code retirement_check_jobs(const struct core *core, const char *node, const char *date,
                                    struct err *err)
{
    size_t position = site_find_node(core->site, node);
    if (position == SITE_NOT_FOUND || !*date || strcmp(date, date_of(core, position)) == 0)
        return ERR_NONE;
    int64_t at_ms = assets_instant_ms(core, date);
    const GPtrArray *jobs = core->nodes[position].jobs;
    for (guint i = 0; i < jobs->len; i++) {
        const Job *record = &((const struct job *)jobs->pdata[i])->record;
        bool yields = record->request->time_limit_s == TIME_UNLIMITED && at_ms > core->now_ms;
        if (!yields && runs_past(core, record, at_ms))
            return err_set(err, ERR_NODES_BUSY,
                           "retiring %s on %s would stop job %" PRIu64 ", which may run past that",
                           node, date, record->id);
    }
    return ERR_NONE;
}

enum err_code retirement_check_site(const struct core *core, const struct site *site,
                                    struct err *err)
{
    for (size_t n = 0; n < site->node_count; n++)
        TRY(retirement_check_jobs(core, site->nodes[n].name,
                                  asset_get(site->nodes[n].asset, ASSET_RETIRES), err));
    return ERR_NONE;
}

enum err_code retirement_admit(const struct core *core, const JobRequest *request,
                               const struct demand *demand, struct err *err)
{
    const int64_t *retires_ms = core->assets->retires_ms;
    if (!retires_ms)
        return ERR_NONE;
    int64_t from_ms = GREATER(core->now_ms, request->begin_ms);
    bool has_limit = demand->time_limit_s != TIME_UNLIMITED;
    int64_t until_ms = from_ms + (has_limit ? demand->time_limit_s * 1000 : 1);
    AUTO_FREE struct bitmap *allowed = bitmap_copy(demand->reach);
    const struct window *last = NULL;
    for (guint i = 0; i < core->reservations->all->len; i++) {
        const struct window *window = core->reservations->all->pdata[i];
        if (!window_has_flag(window, RESERVATION_FLAG__RETIREMENT) ||
            retirement_is_of_pool(core, window) || window->record->start_ms >= until_ms ||
            !bitmap_overlaps(window->nodes, demand->reach))
            continue;
        bitmap_remove(allowed, window->nodes);
        if (!last || window->record->start_ms > last->record->start_ms)
            last = window;
    }
    if (!last || queue_could_fit(core->queue, demand, allowed))
        return ERR_NONE;
    const Reservation *record = last->record;
    if (record->start_ms <= from_ms)
        return err_set(err, ERR_CANNOT_FIT, "it needs nodes that are retired from %s (%.200s)",
                       zone_show(last->zone, record->start_ms).text, record->nodes);
    AUTO_BUF struct buf limit = {0};
    AUTO_BUF struct buf left = {0};
    duration_format_full(&limit, demand->time_limit_s);
    duration_format_full(&left, (record->start_ms - from_ms) / 1000);
    return err_set(err, ERR_TIME_LIMIT,
                   "its time limit is %s, and it needs nodes that retire at %s (%.200s), which "
                   "leaves %s",
                   limit.data, zone_show(last->zone, record->start_ms).text, record->nodes,
                   left.data);
}
