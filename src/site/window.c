#include "site/window.h"

#include "base/hostlist.h"
#include "model/wire.h"

struct window window_copy(const struct window *window)
{
    return (struct window){wire_clone(window->record), bitmap_copy(window->nodes),
                           g_time_zone_ref(window->zone)};
}

void window_clear(struct window *window)
{
    free(window->record);
    free(window->nodes);
    g_time_zone_unref(window->zone);
}

bool window_has_flag(const struct window *window, ReservationFlag flag)
{
    return window->record->flags & flag;
}

bool window_span_at(const struct window *window, int64_t at_ms, struct span *span)
{
    return calendar_span(window->record, window->zone, at_ms, span);
}

bool window_is_open(const struct window *window, int64_t at_ms)
{
    struct span span;
    return window_span_at(window, at_ms, &span) && span.from_ms <= at_ms;
}

int64_t window_cpus(const struct window *window, const struct site_node *node)
{
    int64_t cpus = (int64_t)window->record->cores_per_node * node->threads_per_core;
    return cpus ? LESSER(cpus, node->cpus) : node->cpus;
}

enum err_code window_name_nodes(struct window *draft, const struct site *site, struct arena *arena,
                                struct err *err)
{
    AUTO_STRLIST struct strlist names = {0};
    BITMAP_FOR_EACH (position, draft->nodes) {
        const struct site_node *node = &site->nodes[position];
        uint32_t cores = node->sockets * node->cores_per_socket;
        if (draft->record->cores_per_node > cores)
            return err_set(err, ERR_CANNOT_FIT, "it wants %u cores of each node, and %s has %u",
                           draft->record->cores_per_node, node->name, cores);
        strlist_add(&names, node->name);
    }
    draft->record->nodes = hostlist_text(arena, names.items, names.count);
    return ERR_NONE;
}
