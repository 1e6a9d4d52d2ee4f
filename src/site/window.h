/* window.h - one reservation, with its nodes and its zone resolved. */
#ifndef SITE_WINDOW_H
#define SITE_WINDOW_H

#include "base/arena.h"
#include "site/calendar.h"
#include "site/site.h"

/* It owns all three, unless it is said to be a draft. */
struct window {
    Reservation *record; /* a clone */
    struct bitmap *nodes;
    GTimeZone *zone;
};

struct window window_copy(const struct window *window);
void window_clear(struct window *window);

bool window_has_flag(const struct window *window, ReservationFlag flag);

/* Its present or next span; false once it is over. */
bool window_span_at(const struct window *window, int64_t at_ms, struct span *span);
bool window_is_open(const struct window *window, int64_t at_ms);

/* The CPUs that it holds on one of its nodes. */
int64_t window_cpus(const struct window *window, const struct site_node *node);

/* Sets the record's host list, in the arena, from `nodes`. Fails if one has too few cores. */
MUST_USE enum err_code window_name_nodes(struct window *draft, const struct site *site,
                                         struct arena *arena, struct err *err);

#endif
