#include "core/reservations/reservations.h"

#include <string.h>

#include "base/hostlist.h"
#include "base/text.h"
#include "base/time_units.h"
#include "core/fleet/maintenance.h"
#include "core/jobs/jobs.h"
#include "core/listing/change_feed.h"
#include "core/reservations/reserved_jobs.h"
#include "model/wire.h"

#define KEPT_WHEN_OVER_MS (7 * DAY_MS)

static void free_window(void *window)
{
    window_clear(window);
    free(window);
}

static void add(struct reservations *table, const struct window *draft)
{
    struct window *window = xmalloc(sizeof *window);
    *window = window_copy(draft);
    g_ptr_array_add(table->all, window);
    table->stored += !window->record->declared;
}

static void publish(struct core *core)
{
    struct reservations *table = core->reservations;
    windows_release(g_steal_pointer(&table->windows));
    if (table->all->len > 0)
        table->windows = windows_new((const struct window **)table->all->pdata, table->all->len);
    queue_set_windows(core->queue, table->windows);
    table->changed = true;
}

void reservations_init(struct core *core)
{
    core->reservations = xcalloc(1, sizeof *core->reservations);
    core->reservations->all = g_ptr_array_new_with_free_func(free_window);
    core->reservations->entrants = g_tree_new(jobs_compare_ids);
    for (size_t i = 0; i < core->site->window_count; i++)
        add(core->reservations, &core->site->windows[i]);
}

void reservations_finish_loading(struct core *core)
{
    if (core->reservations->all->len > 0)
        publish(core);
}

void reservations_free(struct core *core)
{
    windows_release(core->reservations->windows);
    g_ptr_array_unref(core->reservations->all);
    g_tree_destroy(core->reservations->entrants);
    free(core->reservations);
}

static struct bytes key_of(const Reservation *record)
{
    return (struct bytes){record->name, strlen(record->name)};
}

enum err_code reservations_zone(const struct core *core, const char *name, GTimeZone **zone,
                                struct err *err)
{
    if (strcmp(name, "UTC") == 0) {
        *zone = g_time_zone_new_utc();
        return ERR_NONE;
    }
    if (!core->sink.load_zone)
        return err_set(err, ERR_UNSUPPORTED, "only the time zone UTC is known here");
    return core->sink.load_zone(name, zone, err);
}

GTimeZone *reservations_site_zone(const struct core *core, const char *otherwise)
{
    const char *name = core->site->time_zone ? core->site->time_zone : otherwise;
    GTimeZone *zone = NULL;
    struct err err;
    return !name || reservations_zone(core, name, &zone, &err) ? g_time_zone_new_utc() : zone;
}

enum err_code reservations_load(struct core *core, struct bytes body, struct err *err)
{
    AUTO_ARENA struct arena arena = {0};
    AUTO_STRLIST struct strlist names = {0};
    Reservation *record = wire_unpack(&arena, &reservation__descriptor, body.data, body.length);
    if (!record || record->declared || calendar_check(record, err) ||
        hostlist_expand(record->nodes, &names, err))
        return err_set(err, ERR_DAMAGED, "the record of a reservation is malformed");
    if (reservations_find(core, record->name)) {
        core_log(core, LOG_LEVEL_WARNING, 0,
                 "the site file's reservation %s replaces the one made by command", record->name);
        changes_drop_record(&core->changes, RECORD_RESERVATION, key_of(record));
        return ERR_NONE;
    }
    g_autoptr(GTimeZone) zone = NULL;
    if (reservations_zone(core, record->time_zone, &zone, err)) {
        core_log(core, LOG_LEVEL_WARNING, 0, "reservation %s will ignore changeovers: %s",
                 record->name, err->message);
        zone = g_time_zone_new_offset((int32_t)(record->wall_s - record->start_ms / 1000));
    }
    AUTO_FREE struct bitmap *nodes = bitmap_new(core->site->node_count);
    for (size_t i = 0; i < names.count; i++)
        if (site_find_node(core->site, names.items[i]) != SITE_NOT_FOUND)
            bitmap_set(nodes, site_find_node(core->site, names.items[i]), true);
    add(core->reservations, &(struct window){record, nodes, zone});
    return ERR_NONE;
}

const struct window *reservations_find(const struct core *core, const char *name)
{
    const GPtrArray *all = core->reservations->all;
    for (guint i = 0; *name && i < all->len; i++)
        if (strcmp(((const struct window *)all->pdata[i])->record->name, name) == 0)
            return all->pdata[i];
    return NULL;
}

enum err_code reservations_find_live(const struct core *core, const char *name,
                                     const struct window **window, struct err *err)
{
    struct span span;
    *window = reservations_find(core, name);
    if (*window && window_span_at(*window, core->now_ms, &span))
        return ERR_NONE;
    if (*window)
        return err_set(err, ERR_NO_SUCH_RESERVATION, "reservation %s ended at %s", name,
                       zone_show((*window)->zone, span.until_ms).text);
    struct spelling spelling = {.typed = name};
    for (guint i = 0; i < core->reservations->all->len; i++) {
        const struct window *other = core->reservations->all->pdata[i];
        if (*other->record->name && window_span_at(other, core->now_ms, &span))
            spelling_offer(&spelling, other->record->name);
    }
    if (spelling.nearest && spelling_is_close(&spelling))
        return err_set(err, ERR_NO_SUCH_RESERVATION,
                       "there is no reservation '%.100s'; the nearest name is '%s'", name,
                       spelling.nearest);
    return err_set(err, ERR_NO_SUCH_RESERVATION, "there is no reservation '%.100s'", name);
}

static void forget(struct reservations *table, const struct window *window)
{
    table->stored--;
    g_ptr_array_remove(table->all, (void *)window);
}

void reservations_put(struct core *core, const struct window *draft)
{
    const struct window *old = reservations_find(core, draft->record->name);
    changes_put_message(&core->changes, RECORD_RESERVATION, key_of(draft->record), draft->record);
    add(core->reservations, draft);
    if (old)
        forget(core->reservations, old);
    publish(core);
}

void reservations_drop(struct core *core, const struct window *window)
{
    changes_drop_record(&core->changes, RECORD_RESERVATION, key_of(window->record));
    forget(core->reservations, window);
    publish(core);
}

void reservations_drop_stale(struct core *core)
{
    struct span span;
    for (guint i = core->reservations->all->len; i > 0; i--) {
        const struct window *window = core->reservations->all->pdata[i - 1];
        if (!window->record->declared &&
            !window_span_at(window, core->now_ms - KEPT_WHEN_OVER_MS, &span))
            reservations_drop(core, window);
    }
}

void reservations_set_retirements(struct core *core, const GPtrArray *windows)
{
    GPtrArray *all = core->reservations->all;
    for (guint i = all->len; i > 0; i--)
        if (window_has_flag(all->pdata[i - 1], RESERVATION_FLAG__RETIREMENT))
            g_ptr_array_remove_index(all, i - 1);
    for (guint i = 0; i < windows->len; i++)
        add(core->reservations, windows->pdata[i]);
    publish(core);
}

void reservations_work(struct core *core)
{
    struct reservations *table = core->reservations;
    bool stepped_back = table->windows && core->now_ms < table->followed_ms;
    bool due = table->next_ms && table->next_ms <= core->now_ms;
    table->followed_ms = core->now_ms;
    if (!table->changed && !stepped_back && !due)
        return;
    table->changed = false;
    change_feed_note(core, CHANGE_FEED_RESERVATIONS, 0);
    table->next_ms = windows_next_change_ms(table->windows, core->now_ms);
    reserved_jobs_follow(core);
    maintenance_follow(core);
    queue_judge_afresh(core->queue);
}

static int compare_listed(const void *left, const void *right)
{
    const Reservation *a = *(Reservation *const *)left;
    const Reservation *b = *(Reservation *const *)right;
    return a->start_ms != b->start_ms ? COMPARE(a->start_ms, b->start_ms)
                                      : strcmp(a->name, b->name);
}

static void mark_reserved(const struct window *window, NodeInfo *info)
{
    info->reserved = true;
    info->maintenance |= window_has_flag(window, RESERVATION_FLAG__MAINT);
}

void reservations_describe_node(const struct core *core, size_t position, NodeInfo *info)
{
    struct span span;
    for (guint i = 0; i < core->reservations->all->len; i++) {
        const struct window *window = core->reservations->all->pdata[i];
        if (!window_has_flag(window, RESERVATION_FLAG__RETIREMENT) &&
            bitmap_has(window->nodes, position) && window_span_at(window, core->now_ms, &span) &&
            span.from_ms <= core->now_ms)
            mark_reserved(window, info);
    }
}

void reservations_describe(const struct core *core, ClusterInfo *cluster, struct arena *arena)
{
    struct span span;
    for (guint i = 0; i < core->reservations->all->len; i++) {
        const struct window *window = core->reservations->all->pdata[i];
        if (window_has_flag(window, RESERVATION_FLAG__RETIREMENT) ||
            !window_span_at(window, core->now_ms, &span))
            continue;
        Reservation *view = arena_copy(arena, window->record, sizeof *view);
        view->start_ms = span.from_ms;
        view->end_ms = span.until_ms < FOREVER_MS ? span.until_ms : 0;
        view->active = span.from_ms <= core->now_ms;
        BITMAP_FOR_EACH (position, window->nodes) {
            const struct site_node *node = &core->site->nodes[position];
            uint32_t cpus = (uint32_t)window_cpus(window, node);
            view->node_count++;
            view->cpu_count += cpus;
            view->core_count += cpus / node->threads_per_core;
        }
        ARENA_PUSH(arena, cluster->reservations, cluster->n_reservations, view);
    }
    if (cluster->n_reservations > 1)
        qsort(cluster->reservations, cluster->n_reservations, sizeof(Reservation *),
              compare_listed);
}
