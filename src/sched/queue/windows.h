/* windows.h - nodes, or CPUs of nodes, that are closed for a time to all but the jobs that name
 * the window. These are the questions that the scheduler asks.
 *
 * A set of windows never changes once it is made, and its references are counted atomically, so a
 * forecast may use it on another thread. Spans are half-open.
 */
#ifndef SCHED_QUEUE_WINDOWS_H
#define SCHED_QUEUE_WINDOWS_H

#include "sched/queue/holding.h"
#include "site/window.h"

struct windows;

/* It copies them. The caller owns a reference. Every call takes NULL for no windows. */
struct windows *windows_new(const struct window *const *items, size_t count);
struct windows *windows_share(struct windows *windows);
void windows_release(struct windows *windows);

/* A job that might run. */
struct window_query {
    const char *window; /* the one that it names; NULL for none */
    int64_t from_ms;
    int64_t until_ms; /* FOREVER_MS or more if it has no limit */
    /* The jobs that named a window. Those that are due to end by from_ms may still be there. */
    struct holding *const *insiders;
    size_t insider_count;
};

/* Takes out of `allowed` the nodes, and out of `pool` the CPUs, that the job may not have for all
 * of its span. `pool` is a scratch copy of what is free at from_ms. */
void windows_narrow(const struct windows *windows, const struct window_query *query,
                    struct bitmap *allowed, struct pool *pool);

/* Whether any has only some CPUs of its nodes. If not, windows_narrow leaves the pool alone. */
bool windows_take_cpus(const struct windows *windows);

/* Whether any has the flag, and whether any repeats. */
bool windows_have_flag(const struct windows *windows, ReservationFlag flag);
bool windows_repeat(const struct windows *windows);

/* The first instant later than `after_ms` at which any window opens or closes; 0 for none. */
int64_t windows_next_change_ms(const struct windows *windows, int64_t after_ms);

struct window_span {
    const char *name; /* of a retirement, its nodes; lives as long as the windows */
    int64_t from_ms;
    int64_t until_ms;
    Reason reason; /* as listings show it */
};

/* The present or next span of the job's own window, if that is not open for all of the job's time;
 * else the first span that keeps it off some of `nodes`. False if there is none. */
bool windows_find_obstacle(const struct windows *windows, const struct window_query *query,
                           const struct bitmap *nodes, struct window_span *span);

/* Whether `window` keeps out a job that names `own`, which may be NULL. Where two overlap their
 * jobs share the nodes, unless only one is for maintenance. */
bool window_binds(const struct window *window, const struct window *own);

/* As windows_narrow, to what the job's own window has room for while it is open. */
void window_keep_in(const struct window *own, const struct window_query *query,
                    struct bitmap *allowed, struct pool *pool);

#endif
