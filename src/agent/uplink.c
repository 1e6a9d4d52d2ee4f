#include "agent/uplink.h"

#include <stdbool.h>
#include <unistd.h>

#include "agent/relay.h"
#include "agent/renewal.h"
#include "base/clock.h"
#include "base/log.h"
#include "base/paths.h"
#include "model/wire.h"
#include "net/frame.h"
#include "net/unix.h"
#include "tls/dial.h"

enum {
    FIRST_PAUSE_MS = 20,
    LONGEST_PAUSE_MS = 4000,
    STEADY_MS = 1000, /* a connection that ends sooner counts as a failure to connect */
    REMINDER_MS = 60000,
    CONGESTED_BYTES = 16 << 20,
};

struct uplink {
    struct event_base *loop;
    struct credentials *credentials;
    const struct uplink_handlers *handlers;
    void *context;
    struct relay *relay;
    struct renewal *renewal;

    struct event *retry;
    int pause_ms;
    struct tls_dial *dial;
    struct tls_session *session; /* the channel's */
    struct channel *channel;
    int64_t connected_ms; /* 0 until the controller has taken it */

    char *complaint; /* the last that was logged; NULL if all has been well since */
    int64_t complained_ms;
};

/* The jitter spreads out the nodes of a cluster whose controller has restarted. */
static void retry_later(struct uplink *uplink)
{
    int pause_ms = g_random_int_range(uplink->pause_ms / 2, uplink->pause_ms + 1);
    event_add(uplink->retry, &(struct timeval){pause_ms / 1000, pause_ms % 1000 * 1000L});
    if (uplink->credentials)
        uplink->pause_ms = LESSER(uplink->pause_ms * 2, LONGEST_PAUSE_MS);
}

/* A controller that keeps failing in one way must not flood the log. */
static void complain(struct uplink *uplink, const char *why)
{
    bool is_news = uplink->credentials && g_strcmp0(why, uplink->complaint) != 0;
    int64_t quiet_ms = uplink->complaint && uplink->credentials ? REMINDER_MS : STEADY_MS;
    if (!is_news && clock_steady_ms() - uplink->complained_ms < quiet_ms)
        return;
    log_warning("no connection to the controller: %s; jobs go on, and their ends are kept", why);
    free(uplink->complaint);
    uplink->complaint = xstrdup(why);
    uplink->complained_ms = clock_steady_ms();
}

void uplink_hang_up(struct uplink *uplink, const char *why)
{
    complain(uplink, why);
    if (uplink->relay)
        relay_link_down(uplink->relay, why);
    channel_free(g_steal_pointer(&uplink->channel));
    uplink->session = NULL;
    if (uplink->connected_ms) {
        if (clock_steady_ms() - uplink->connected_ms >= STEADY_MS)
            uplink->pause_ms = FIRST_PAUSE_MS;
        uplink->connected_ms = 0;
        uplink->handlers->disconnected(uplink->context);
    }
    retry_later(uplink);
}

static void become_connected(struct uplink *uplink)
{
    if (uplink->complaint)
        log_info("connected to the controller again");
    g_clear_pointer(&uplink->complaint, free);
    uplink->connected_ms = clock_steady_ms();
    if (uplink->relay)
        relay_link_up(uplink->relay);
    uplink->handlers->connected(uplink->context);
}

static void on_closed(void *context)
{
    struct uplink *uplink = context;
    const char *trouble = uplink->session ? tls_trouble(uplink->session) : "";
    uplink_hang_up(uplink, *trouble ? trouble : "it hung up");
}

static void on_order(void *context, const void *body, size_t length)
{
    struct uplink *uplink = context;
    AUTO_ARENA struct arena arena = {0};
    const ToAgent *message = wire_unpack(&arena, &to_agent__descriptor, body, length);
    if (message)
        uplink->handlers->message(uplink->context, message);
    else
        uplink_hang_up(uplink, "its message is malformed");
}

static void send_up(void *context, const LinkUp *message)
{
    struct uplink *uplink = context;
    if (!uplink->connected_ms)
        return;
    channel_send(uplink->channel, message);
    if (uplink->relay && channel_queued_bytes(uplink->channel) > CONGESTED_BYTES)
        relay_set_congested(uplink->relay, true);
}

static void on_drained(void *context)
{
    struct uplink *uplink = context;
    if (uplink->relay)
        relay_set_congested(uplink->relay, false);
}

static void revoke_peers(struct uplink *uplink, Revocation *const *revocations, size_t count)
{
    struct err err;
    if (credentials_revoke(uplink->credentials, revocations, count, &err))
        log_error("%s", err.message);
}

static void hear_greeting(struct uplink *uplink, const Greeting *greeting)
{
    AUTO_FREE char *skew = certificate_describe_skew(greeting->clock_ms / 1000);
    if (skew)
        log_warning("%s", skew);
    if (greeting->revocations)
        revoke_peers(uplink, greeting->revocations->nodes, greeting->revocations->n_nodes);
    become_connected(uplink);
    renewal_check(uplink->renewal);
}

static void on_link_frame(void *context, const void *body, size_t length)
{
    struct uplink *uplink = context;
    AUTO_ARENA struct arena arena = {0};
    const LinkDown *message = wire_unpack(&arena, &link_down__descriptor, body, length);
    if (!message)
        uplink_hang_up(uplink, "its message is malformed");
    else if (message->body_case == LINK_DOWN__BODY_REFUSAL)
        uplink_hang_up(uplink, message->refusal);
    else if (message->body_case == LINK_DOWN__BODY_GREETING && !uplink->connected_ms)
        hear_greeting(uplink, message->greeting);
    else if (message->body_case == LINK_DOWN__BODY_REVOCATION)
        revoke_peers(uplink, &message->revocation, 1);
    else if (message->body_case == LINK_DOWN__BODY_CERTIFICATE)
        renewal_take(uplink->renewal, message->certificate);
    else if (message->body_case == LINK_DOWN__BODY_REPLY && uplink->relay)
        relay_hear(uplink->relay, message->reply);
    else if (message->body_case == LINK_DOWN__BODY_AGENT && uplink->connected_ms &&
             message->agent.len >= FRAME_HEADER_BYTES)
        on_order(uplink, message->agent.data + FRAME_HEADER_BYTES,
                 message->agent.len - FRAME_HEADER_BYTES);
}

static void on_dialled(void *context, struct tls_session *session, const struct err *err)
{
    static const struct channel_handlers handlers = {on_link_frame, on_closed, on_drained};
    struct uplink *uplink = context;
    uplink->dial = NULL;
    if (!session) {
        uplink_hang_up(uplink, err->message);
        return;
    }
    tcp_limit_waiting(tls_fd(session));
    uplink->session = session;
    uplink->channel = tls_channel(uplink->loop, session, &handlers, uplink);
}

static void on_retry(UNUSED evutil_socket_t unused, UNUSED short what, void *context)
{
    static const struct channel_handlers handlers = {on_order, on_closed};
    struct uplink *uplink = context;
    if (uplink->credentials) {
        struct tls_target target = {credentials_controller(uplink->credentials), CONTROLLER_PORT,
                                    TLS_ROLE_CONTROLLER};
        uplink->dial = tls_dial(uplink->loop, uplink->credentials, target, on_dialled, uplink);
        return;
    }
    int fd = unix_connect(PATHS_SOCKET);
    if (fd < 0) {
        retry_later(uplink);
        return;
    }
    uplink->channel = channel_new(uplink->loop, fd, &handlers, uplink);
    become_connected(uplink);
}

struct uplink *uplink_new(struct event_base *loop, struct credentials *credentials,
                          const struct uplink_handlers *handlers, void *context)
{
    struct uplink *uplink = xmalloc(sizeof *uplink);
    *uplink = (struct uplink){
        .loop = loop,
        .credentials = credentials,
        .handlers = handlers,
        .context = context,
        .renewal = credentials ? renewal_new(loop, credentials, send_up, uplink) : NULL,
        .retry = evtimer_new(loop, on_retry, uplink),
        .pause_ms = FIRST_PAUSE_MS,
    };
    evtimer_add(uplink->retry, &(struct timeval){0});
    return uplink;
}

enum err_code uplink_serve_commands(struct uplink *uplink, struct err *err)
{
    if (!uplink->credentials || access(PATHS_AUTHORITY, F_OK) == 0)
        return ERR_NONE;
    return relay_new(uplink->loop, send_up, uplink, &uplink->relay, err);
}

/* The link goes first, so that the controller does not take the commands to have hung up. */
void uplink_free(struct uplink *uplink)
{
    tls_dial_cancel(uplink->dial);
    channel_free(uplink->channel);
    relay_free(uplink->relay);
    renewal_free(uplink->renewal);
    event_free(uplink->retry);
    free(uplink->complaint);
    free(uplink);
}

void uplink_send(struct uplink *uplink, const void *message)
{
    if (!uplink->credentials) {
        channel_send(uplink->channel, message);
        return;
    }
    AUTO_BUF struct buf packed = {0};
    wire_pack(&packed, message);
    LinkUp envelope = LINK_UP__INIT;
    envelope.body_case = LINK_UP__BODY_AGENT;
    envelope.agent = (ProtobufCBinaryData){packed.len, (uint8_t *)packed.data};
    send_up(uplink, &envelope);
}
