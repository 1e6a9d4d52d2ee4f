#include "portal/subscription.h"

#include <glib.h>

#include "model/limits.h"
#include "model/wire.h"
#include "net/channel.h"
#include "net/timer.h"
#include "net/unix.h"

enum {
    FIRST_PAUSE_MS = 25,
    LONGEST_PAUSE_MS = 1000,
    DOUBT_MS = 3000, /* a reload or a restart is usually over by then */
    SILENCE_MS = 3 * BULLETIN_QUIET_S * 1000,
};

struct subscription {
    const struct portal *portal;
    const struct subscription_handlers *handlers;
    void *context;
    struct channel *channel; /* NULL between tries */
    bool was_answered;
    int pause_ms;
    struct event *patience; /* with the channel's silence, or else until the next try */
    struct event *doubt;
};

static void give_up(void *context)
{
    struct subscription *subscription = context;
    channel_free(g_steal_pointer(&subscription->channel));
    if (subscription->was_answered)
        timer_add_ms(subscription->doubt, DOUBT_MS);
    subscription->was_answered = false;
    timer_add_ms(subscription->patience, subscription->pause_ms);
    subscription->pause_ms = LESSER(2 * subscription->pause_ms, LONGEST_PAUSE_MS);
}

static void on_frame(void *context, const void *body, size_t length)
{
    struct subscription *subscription = context;
    AUTO_ARENA struct arena arena = {0};
    const Reply *reply = wire_unpack(&arena, &reply__descriptor, body, length);
    if (!reply || reply->body_case != REPLY__BODY_BULLETIN) {
        give_up(subscription);
        return;
    }
    bool is_first = !subscription->was_answered;
    subscription->was_answered = true;
    subscription->pause_ms = FIRST_PAUSE_MS;
    event_del(subscription->doubt);
    timer_add_ms(subscription->patience, SILENCE_MS);
    subscription->handlers->heard(subscription->context, reply->bulletin, is_first);
}

static void on_patience(UNUSED evutil_socket_t unused, UNUSED short what, void *context)
{
    static const struct channel_handlers handlers = {on_frame, give_up};
    struct subscription *subscription = context;
    int fd = subscription->channel ? -1 : unix_connect(subscription->portal->socket_path);
    if (fd < 0) {
        give_up(subscription);
        return;
    }
    Empty nothing = EMPTY__INIT;
    Call call = CALL__INIT;
    call.body_case = CALL__BODY_FOLLOW;
    call.follow = &nothing;
    subscription->channel = channel_new(subscription->portal->loop, fd, &handlers, subscription);
    channel_send(subscription->channel, &call);
    timer_add_ms(subscription->patience, SILENCE_MS);
}

static void on_doubt(UNUSED evutil_socket_t fd, UNUSED short what, void *context)
{
    const struct subscription *subscription = context;
    subscription->handlers->lost(subscription->context);
}

struct subscription *subscription_new(const struct portal *portal,
                                      const struct subscription_handlers *handlers, void *context)
{
    struct subscription *made = xmalloc(sizeof *made);
    *made = (struct subscription){portal,
                                  handlers,
                                  context,
                                  .pause_ms = FIRST_PAUSE_MS,
                                  .patience = evtimer_new(portal->loop, on_patience, made),
                                  .doubt = evtimer_new(portal->loop, on_doubt, made)};
    timer_add_ms(made->patience, 0);
    timer_add_ms(made->doubt, DOUBT_MS);
    return made;
}

void subscription_free(struct subscription *subscription)
{
    if (!subscription)
        return;
    channel_free(subscription->channel);
    event_free(subscription->patience);
    event_free(subscription->doubt);
    free(subscription);
}
