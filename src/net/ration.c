#include "net/ration.h"

#include "base/alloc.h"
#include "base/clock.h"
#include "net/timer.h"

struct ration {
    int64_t each_turn_us;
    int64_t until_us; /* 0 if none has been admitted in this turn */
    struct event *turn_ends;
    struct event *next_turn;
    bool is_held;
    bool owes_turn; /* since a release, or holds that follow closely could shut all out */
    struct event *hold_lapses; /* pending while the hold has effect */
    TAILQ_HEAD(, rationed) waiting;
};

static void on_turn_ends(UNUSED evutil_socket_t fd, UNUSED short what, void *context)
{
    ((struct ration *)context)->until_us = 0;
}

static bool is_stopped(const struct ration *ration)
{
    return ration->is_held && !ration->owes_turn && evtimer_pending(ration->hold_lapses, NULL);
}

/* An event that is made active runs after all that this turn found ready. */
static bool has_time(struct ration *ration)
{
    if (is_stopped(ration))
        return false;
    if (ration->until_us)
        return clock_steady_us() < ration->until_us;
    ration->until_us = clock_steady_us() + ration->each_turn_us;
    event_active(ration->turn_ends, 0, 0);
    return true;
}

static void on_next_turn(UNUSED evutil_socket_t fd, UNUSED short what, void *context)
{
    struct ration *ration = context;
    while (!TAILQ_EMPTY(&ration->waiting) && has_time(ration)) {
        struct rationed *first = TAILQ_FIRST(&ration->waiting);
        ration_leave(first);
        first->resume(first->context);
    }
    ration->owes_turn = false;
    if (!TAILQ_EMPTY(&ration->waiting) && !is_stopped(ration))
        event_add(ration->next_turn, &(struct timeval){0});
}

struct ration *ration_new(struct event_base *loop, int64_t each_turn_us)
{
    struct ration *ration = xmalloc(sizeof *ration);
    *ration = (struct ration){each_turn_us, 0, event_new(loop, -1, 0, on_turn_ends, ration),
                              evtimer_new(loop, on_next_turn, ration),
                              .hold_lapses = evtimer_new(loop, on_next_turn, ration)};
    TAILQ_INIT(&ration->waiting);
    return ration;
}

void ration_free(struct ration *ration)
{
    event_free(ration->turn_ends);
    event_free(ration->next_turn);
    event_free(ration->hold_lapses);
    free(ration);
}

void ration_hold(struct ration *ration, int64_t longest_ms)
{
    if (!ration->is_held)
        timer_add_ms(ration->hold_lapses, longest_ms);
    ration->is_held = true;
}

void ration_release(struct ration *ration)
{
    if (!ration->is_held)
        return;
    ration->is_held = false;
    ration->owes_turn = !TAILQ_EMPTY(&ration->waiting);
    event_del(ration->hold_lapses);
    event_add(ration->next_turn, &(struct timeval){0});
}

bool ration_admits(struct rationed *one)
{
    struct ration *ration = one->ration;
    if (!ration || (TAILQ_EMPTY(&ration->waiting) && has_time(ration)))
        return true;
    if (TAILQ_EMPTY(&ration->waiting))
        event_add(ration->next_turn, &(struct timeval){0});
    if (!one->is_waiting)
        TAILQ_INSERT_TAIL(&ration->waiting, one, link);
    one->is_waiting = true;
    return false;
}

void ration_leave(struct rationed *one)
{
    if (one->is_waiting)
        TAILQ_REMOVE(&one->ration->waiting, one, link);
    one->is_waiting = false;
}
