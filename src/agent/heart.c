#include "agent/heart.h"

#include "base/alloc.h"
#include "model/limits.h"

enum {
    FIRST_PERIOD_MS = 30000
};

struct heart {
    struct uplink *uplink;
    struct event *timer;
    struct timeval period;
    unsigned silent_beats;
};

static void on_beat(UNUSED evutil_socket_t fd, UNUSED short what, void *context)
{
    struct heart *heart = context;
    if (++heart->silent_beats > HEARTBEATS_MISSED) {
        uplink_hang_up(heart->uplink, "the controller has fallen silent");
        return;
    }
    evtimer_add(heart->timer, &heart->period);
    Heartbeat heartbeat = HEARTBEAT__INIT;
    FromAgent message = FROM_AGENT__INIT;
    message.body_case = FROM_AGENT__BODY_HEARTBEAT;
    message.heartbeat = &heartbeat;
    uplink_send(heart->uplink, &message);
}

struct heart *heart_new(struct event_base *loop, struct uplink *uplink)
{
    struct heart *heart = xmalloc(sizeof *heart);
    *heart = (struct heart){uplink, evtimer_new(loop, on_beat, heart)};
    return heart;
}

void heart_free(struct heart *heart)
{
    event_free(heart->timer);
    free(heart);
}

void heart_start(struct heart *heart, uint32_t period_ms)
{
    int64_t each_ms = period_ms ? period_ms : FIRST_PERIOD_MS;
    heart->period = (struct timeval){each_ms / 1000, each_ms % 1000 * 1000};
    heart->silent_beats = 0;
    evtimer_add(heart->timer, &heart->period);
}

void heart_stop(struct heart *heart)
{
    evtimer_del(heart->timer);
}

void heart_heard(struct heart *heart)
{
    heart->silent_beats = 0;
}
