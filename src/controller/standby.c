#include "controller/standby.h"

#include "base/clock.h"
#include "controller/head.h"
#include "model/wire.h"
#include "tls/relay.h"
#include "tls/seeker.h"

enum {
    SEEK_PERIOD_MS = 200,
};

struct standby {
    struct server *server;
    struct relay *relay;
    struct seeker *seeker;
    int64_t seek_due_ms;
    char *failure; /* of the last search, or NULL */
    struct channel *channel;
    int64_t epoch; /* of the leader that is sought or found */
};

static void send_up(void *context, const LinkUp *message)
{
    struct standby *standby = context;
    if (!standby->channel)
        return;
    AUTO_ARENA struct arena arena = {0};
    char *node = message->body_case == LINK_UP__BODY_CALL ? head_own_node(&arena) : NULL;
    if (node)
        message->call->node = node;
    channel_send(standby->channel, message);
    if (channel_queued_bytes(standby->channel) > RELAY_CONGESTED_BYTES)
        relay_set_congested(standby->relay, true);
}

static void hang_up(void *context)
{
    struct standby *standby = context;
    seeker_cancel(g_steal_pointer(&standby->seeker));
    channel_free(g_steal_pointer(&standby->channel));
    relay_link_down(standby->relay, "the leader has changed or gone");
}

static void on_frame(void *context, const void *body, size_t length)
{
    struct standby *standby = context;
    AUTO_ARENA struct arena arena = {0};
    const LinkDown *message = wire_unpack(&arena, &link_down__descriptor, body, length);
    if (!message || message->body_case == LINK_DOWN__BODY_REFUSAL)
        hang_up(standby);
    else if (message->body_case == LINK_DOWN__BODY_REPLY)
        relay_hear(standby->relay, message->reply);
}

static void on_drained(void *context)
{
    relay_set_congested(((struct standby *)context)->relay, false);
}

static void on_found(void *context, struct channel *channel, UNUSED struct tls_session *session,
                     const Greeting *greeting)
{
    static const struct channel_handlers handlers = {on_frame, hang_up, on_drained};
    struct standby *standby = context;
    standby->seeker = NULL;
    standby->channel = channel;
    if (greeting->reign)
        standby->epoch = greeting->reign->epoch;
    g_clear_pointer(&standby->failure, free);
    channel_hand_over(channel, &handlers, standby);
    relay_link_up(standby->relay);
}

static void on_missed(void *context, const char *why)
{
    struct standby *standby = context;
    standby->seeker = NULL;
    standby->seek_due_ms = clock_steady_ms() + SEEK_PERIOD_MS;
    free(standby->failure);
    standby->failure = xstrdup(why);
}

void standby_follow(struct standby *standby, const struct lease_view *view, const char *why)
{
    static const struct seeker_handlers handlers = {on_found, on_missed};
    struct head *head = standby->server->head;
    if (view->epoch > standby->epoch) {
        hang_up(standby);
        standby->epoch = view->epoch;
    }
    if (standby->channel)
        return;
    AUTO_FREE char *more = standby->failure && !view->trouble.code
                               ? xasprintf("%s (%s)", why, standby->failure)
                               : NULL;
    relay_link_down(standby->relay, more ? more : why);
    if (head && *view->heads && !standby->seeker && clock_steady_ms() >= standby->seek_due_ms)
        standby->seeker = seeker_new(standby->server->loop, head->credentials, view->heads,
                                     standby->epoch, &handlers, standby);
}

struct standby *standby_new(struct server *server)
{
    struct standby *standby = xcalloc(1, sizeof *standby);
    standby->server = server;
    standby->relay = relay_new(server->loop, server_share_socket(server), send_up, standby);
    relay_link_down(standby->relay, "no controller leads yet");
    return standby;
}

void standby_free(struct standby *standby)
{
    if (!standby)
        return;
    hang_up(standby);
    relay_free(standby->relay);
    free(standby->failure);
    free(standby);
}
