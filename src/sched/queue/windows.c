#include "sched/queue/windows.h"

#include <string.h>

#include "base/alloc.h"

struct windows {
    gatomicrefcount references;
    bool take_cpus;
    bool repeat;
    uint64_t flags; /* of them all */
    size_t count;
    /* By item: from its first opening to its last closing. Most windows are far ahead or over, and
     * this spares looking at them. */
    struct span *lives;
    struct window items[];
};

static struct span life_of(const struct window *window)
{
    struct span life = {window->record->start_ms, INT64_MAX};
    if (!calendar_period_s(window->record))
        window_span_at(window, 0, &life);
    return life;
}

static bool lives_within(const struct windows *windows, size_t item, int64_t from_ms,
                         int64_t until_ms)
{
    return windows->lives[item].from_ms < until_ms && windows->lives[item].until_ms > from_ms;
}

struct windows *windows_new(const struct window *const *items, size_t count)
{
    struct windows *windows = xmalloc(sizeof *windows + count * sizeof *windows->items);
    *windows = (struct windows){.count = count, .lives = xcalloc(count, sizeof *windows->lives)};
    g_atomic_ref_count_init(&windows->references);
    for (size_t i = 0; i < count; i++) {
        windows->items[i] = window_copy(items[i]);
        windows->take_cpus |= items[i]->record->cores_per_node > 0;
        windows->repeat |= calendar_period_s(items[i]->record) > 0;
        windows->flags |= items[i]->record->flags;
        windows->lives[i] = life_of(items[i]);
    }
    return windows;
}

struct windows *windows_share(struct windows *windows)
{
    if (windows)
        g_atomic_ref_count_inc(&windows->references);
    return windows;
}

void windows_release(struct windows *windows)
{
    if (!windows || !g_atomic_ref_count_dec(&windows->references))
        return;
    for (size_t i = 0; i < windows->count; i++)
        window_clear(&windows->items[i]);
    free(windows->lives);
    free(windows);
}

static size_t count_of(const struct windows *windows)
{
    return windows ? windows->count : 0;
}

static const struct window *find_own(const struct windows *windows,
                                     const struct window_query *query)
{
    for (size_t i = 0; query->window && i < count_of(windows); i++)
        if (strcmp(windows->items[i].record->name, query->window) == 0)
            return &windows->items[i];
    return NULL;
}

static bool confines(const struct window *own)
{
    return own && !window_has_flag(own, RESERVATION_FLAG__FLEX);
}

bool window_binds(const struct window *window, const struct window *own)
{
    if (window == own)
        return false;
    return !confines(own) || window_has_flag(window, RESERVATION_FLAG__RETIREMENT) ||
           (window_has_flag(window, RESERVATION_FLAG__MAINT) &&
            !window_has_flag(own, RESERVATION_FLAG__MAINT));
}

static bool may_meet(const struct windows *windows, size_t item, const struct window_query *query)
{
    return lives_within(windows, item, query->from_ms,
                        GREATER(query->until_ms, query->from_ms + 1));
}

static bool is_in_way(const struct window *window, const struct window *own,
                      const struct window_query *query, struct span *span)
{
    if (!window_binds(window, own) || !window_span_at(window, query->from_ms, span))
        return false;
    /* A job with no limit is requeued when whole nodes are wanted, so it may start until then. */
    bool yields = query->until_ms >= FOREVER_MS && !window->record->cores_per_node;
    return yields ? span->from_ms <= query->from_ms : span->from_ms < query->until_ms;
}

static bool is_inside(const struct window *own, const struct window_query *query)
{
    struct span span;
    return window_span_at(own, query->from_ms, &span) && span.from_ms <= query->from_ms &&
           (query->until_ms <= span.until_ms || query->until_ms >= FOREVER_MS);
}

/* By node: its CPUs and their share of the memory, less what its jobs hold. The caller frees it. */
static struct amount *unused_part(const struct window *window, const struct window_query *query,
                                  const struct site *site)
{
    struct amount *unused = xcalloc(site->node_count, sizeof *unused);
    BITMAP_FOR_EACH (position, window->nodes) {
        const struct site_node *node = &site->nodes[position];
        unused[position].cpus = window_cpus(window, node);
        unused[position].memory_mib =
            (int64_t)node->memory_mib * unused[position].cpus / node->cpus;
    }
    for (size_t i = 0; i < query->insider_count; i++) {
        const struct holding *insider = query->insiders[i];
        if (insider->end_ms <= query->from_ms || strcmp(insider->window, window->record->name) != 0)
            continue;
        for (size_t s = 0; s < insider->seating.count; s++) {
            const struct seat *seat = &insider->seating.seats[s];
            struct amount *left = &unused[seat->node];
            left->cpus = GREATER(left->cpus - seat->amount.cpus, 0);
            left->memory_mib = GREATER(left->memory_mib - seat->amount.memory_mib, 0);
        }
    }
    return unused;
}

static void keep_out(const struct window *window, const struct window_query *query,
                     struct bitmap *allowed, struct pool *pool)
{
    if (!window->record->cores_per_node) {
        bitmap_remove(allowed, window->nodes);
        return;
    }
    AUTO_FREE struct amount *unused = unused_part(window, query, pool->site);
    BITMAP_FOR_EACH (node, window->nodes)
        pool_take(pool, node, unused[node]);
}

void window_keep_in(const struct window *own, const struct window_query *query,
                    struct bitmap *allowed, struct pool *pool)
{
    bitmap_keep(allowed, own->nodes);
    if (!own->record->cores_per_node)
        return;
    AUTO_FREE struct amount *unused = unused_part(own, query, pool->site);
    BITMAP_FOR_EACH (node, own->nodes)
        pool_take(pool, node,
                  (struct amount){GREATER(pool->free[node].cpus - unused[node].cpus, 0)});
}

void windows_narrow(const struct windows *windows, const struct window_query *query,
                    struct bitmap *allowed, struct pool *pool)
{
    const struct window *own = find_own(windows, query);
    if ((query->window && !own) || (confines(own) && !is_inside(own, query))) {
        bitmap_clear(allowed);
        return;
    }
    if (confines(own))
        window_keep_in(own, query, allowed, pool);
    struct span span;
    for (size_t i = 0; i < count_of(windows); i++)
        if (may_meet(windows, i, query) && is_in_way(&windows->items[i], own, query, &span))
            keep_out(&windows->items[i], query, allowed, pool);
}

bool windows_take_cpus(const struct windows *windows)
{
    return windows && windows->take_cpus;
}

bool windows_have_flag(const struct windows *windows, ReservationFlag flag)
{
    return windows && windows->flags & flag;
}

bool windows_repeat(const struct windows *windows)
{
    return windows && windows->repeat;
}

int64_t windows_next_change_ms(const struct windows *windows, int64_t after_ms)
{
    int64_t next_ms = FOREVER_MS;
    struct span span;
    for (size_t i = 0; i < count_of(windows); i++)
        if (lives_within(windows, i, after_ms, next_ms) &&
            window_span_at(&windows->items[i], after_ms, &span))
            next_ms = LESSER(next_ms, span.from_ms > after_ms ? span.from_ms : span.until_ms);
    return next_ms < FOREVER_MS ? next_ms : 0;
}

static struct window_span describe(const struct window *window, struct span span, bool is_own)
{
    if (window_has_flag(window, RESERVATION_FLAG__RETIREMENT))
        return (struct window_span){window->record->nodes, span.from_ms, span.until_ms,
                                    REASON__NODES_RETIRING};
    Reason reason = window_has_flag(window, RESERVATION_FLAG__MAINT) ? REASON__NODES_IN_MAINTENANCE
                                                                     : REASON__NODES_RESERVED;
    return (struct window_span){window->record->name, span.from_ms, span.until_ms,
                                is_own ? REASON__RESERVATION : reason};
}

bool windows_find_obstacle(const struct windows *windows, const struct window_query *query,
                           const struct bitmap *nodes, struct window_span *span)
{
    const struct window *own = find_own(windows, query);
    struct span next;
    if (confines(own) && !is_inside(own, query)) {
        bool found = window_span_at(own, query->from_ms, &next);
        *span = describe(own, next, true);
        return found;
    }
    bool found = false;
    for (size_t i = 0; i < count_of(windows); i++) {
        const struct window *window = &windows->items[i];
        if (!may_meet(windows, i, query))
            continue;
        /* Nodes that have retired are out of service, which is another obstacle. */
        bool is_past = window_has_flag(window, RESERVATION_FLAG__RETIREMENT) &&
                       window->record->start_ms <= query->from_ms;
        if (!is_past && bitmap_overlaps(window->nodes, nodes) &&
            (!confines(own) || bitmap_overlaps(window->nodes, own->nodes)) &&
            is_in_way(window, own, query, &next) && (!found || next.from_ms < span->from_ms)) {
            *span = describe(window, next, false);
            found = true;
        }
    }
    return found;
}
