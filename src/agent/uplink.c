#include "agent/uplink.h"

#include <stdbool.h>
#include <unistd.h>

#include "agent/renewal.h"
#include "base/clock.h"
#include "base/log.h"
#include "base/paths.h"
#include "model/wire.h"
#include "net/frame.h"
#include "net/timer.h"
#include "net/unix.h"
#include "tls/relay.h"
#include "tls/seeker.h"

enum {
    FIRST_PAUSE_MS = 20,
    LONGEST_PAUSE_MS = 4000,
    STEADY_MS = 1000, /* a connection that ends sooner counts as a failure to connect */
    SILENCE_MS = 3 * LINK_BEAT_MS, /* after which a leader that has standbys is given up */
    TAKEOVER_MS = 15000,           /* for this long after that, the pauses stay short */
    TAKEOVER_PAUSE_MS = 400,
    REMINDER_MS = 60000,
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
    struct seeker *seeker;
    struct tls_session *session; /* the channel's */
    struct channel *channel;
    int64_t connected_ms; /* 0 until the controller has taken it */

    int64_t epoch; /* the latest that has been heard of; 0 for a controller without standbys */
    struct event *silence;
    int64_t hurries_until_ms;

    char *complaint; /* the last that was logged; NULL if all has been well since */
    int64_t complained_ms;
};

/* The jitter spreads out the nodes of a cluster whose controller has restarted. */
static void retry_later(struct uplink *uplink)
{
    int pause_ms = g_random_int_range(uplink->pause_ms / 2, uplink->pause_ms + 1);
    timer_add_ms(uplink->retry, pause_ms);
    int longest_ms =
        clock_steady_ms() < uplink->hurries_until_ms ? TAKEOVER_PAUSE_MS : LONGEST_PAUSE_MS;
    if (uplink->credentials)
        uplink->pause_ms = LESSER(uplink->pause_ms * 2, longest_ms);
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
    event_del(uplink->silence);
    if (uplink->connected_ms) {
        if (uplink->epoch)
            uplink->hurries_until_ms = clock_steady_ms() + TAKEOVER_MS;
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
    if (uplink->relay && channel_queued_bytes(uplink->channel) > RELAY_CONGESTED_BYTES)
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

static void on_silence(UNUSED evutil_socket_t unused, UNUSED short what, void *uplink)
{
    uplink_hang_up(uplink, "it has fallen silent");
}

static void on_sign_of_life(void *context)
{
    struct uplink *uplink = context;
    if (uplink->epoch)
        timer_add_ms(uplink->silence, SILENCE_MS);
}

static void hear_reign(struct uplink *uplink, const Reign *reign)
{
    struct err err;
    uplink->epoch = reign ? reign->epoch : 0;
    if (reign && credentials_set_controllers(uplink->credentials, reign->heads, &err))
        log_error("%s", err.message);
    on_sign_of_life(uplink);
}

static void hear_greeting(struct uplink *uplink, const Greeting *greeting)
{
    AUTO_FREE char *skew = certificate_describe_skew(greeting->clock_ms / 1000);
    if (skew)
        log_warning("%s", skew);
    if (greeting->revocations)
        revoke_peers(uplink, greeting->revocations->nodes, greeting->revocations->n_nodes);
    hear_reign(uplink, greeting->reign);
    become_connected(uplink);
    renewal_check(uplink->renewal);
}

static void start_over(struct uplink *uplink)
{
    uplink->handlers->disconnected(uplink->context);
    LinkUp message = LINK_UP__INIT;
    message.body_case = LINK_UP__BODY_STARTED_OVER;
    message.started_over = true;
    send_up(uplink, &message);
    uplink->handlers->connected(uplink->context);
}

static void on_link_frame(void *context, const void *body, size_t length)
{
    struct uplink *uplink = context;
    AUTO_ARENA struct arena arena = {0};
    const LinkDown *message = wire_unpack(&arena, &link_down__descriptor, body, length);
    on_sign_of_life(uplink);
    if (!message)
        uplink_hang_up(uplink, "its message is malformed");
    else if (message->body_case == LINK_DOWN__BODY_REFUSAL)
        uplink_hang_up(uplink, message->refusal);
    else if (message->body_case == LINK_DOWN__BODY_REIGN)
        hear_reign(uplink, message->reign);
    else if (message->body_case == LINK_DOWN__BODY_START_OVER)
        start_over(uplink);
    else if (message->body_case == LINK_DOWN__BODY_REVOCATION)
        revoke_peers(uplink, &message->revocation, 1);
    else if (message->body_case == LINK_DOWN__BODY_CERTIFICATE)
        renewal_take(uplink->renewal, message->certificate);
    else if (message->body_case == LINK_DOWN__BODY_REPLY && uplink->relay)
        relay_hear(uplink->relay, message->reply);
    else if (message->body_case == LINK_DOWN__BODY_AGENT &&
             message->agent.len >= FRAME_HEADER_BYTES)
        on_order(uplink, message->agent.data + FRAME_HEADER_BYTES,
                 message->agent.len - FRAME_HEADER_BYTES);
}

static void on_found(void *context, struct channel *channel, struct tls_session *session,
                     const Greeting *greeting)
{
    static const struct channel_handlers handlers = {on_link_frame, on_closed, on_drained,
                                                     on_sign_of_life};
    struct uplink *uplink = context;
    uplink->seeker = NULL;
    uplink->session = session;
    uplink->channel = channel;
    channel_hand_over(channel, &handlers, uplink);
    hear_greeting(uplink, greeting);
}

static void on_missed(void *context, const char *why)
{
    struct uplink *uplink = context;
    uplink->seeker = NULL;
    uplink_hang_up(uplink, why);
}

static void on_retry(UNUSED evutil_socket_t unused, UNUSED short what, void *context)
{
    static const struct channel_handlers handlers = {on_order, on_closed};
    struct uplink *uplink = context;
    if (uplink->credentials) {
        static const struct seeker_handlers seeking = {on_found, on_missed};
        uplink->seeker = seeker_new(uplink->loop, uplink->credentials,
                                    credentials_controllers(uplink->credentials), uplink->epoch,
                                    &seeking, uplink);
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
        .silence = evtimer_new(loop, on_silence, uplink),
        .pause_ms = FIRST_PAUSE_MS,
    };
    evtimer_add(uplink->retry, &(struct timeval){0});
    return uplink;
}

enum err_code uplink_serve_commands(struct uplink *uplink, struct err *err)
{
    if (!uplink->credentials || access(PATHS_AUTHORITY, F_OK) == 0)
        return ERR_NONE;
    int fd = unix_listen_without_gap(PATHS_SOCKET, geteuid() == 0 ? 0666 : 0600);
    if (fd < 0)
        return err_sys(err, "cannot listen at " PATHS_SOCKET);
    uplink->relay = relay_new(uplink->loop, fd, send_up, uplink);
    return ERR_NONE;
}

/* The link goes first, so that the controller does not take the commands to have hung up. */
void uplink_free(struct uplink *uplink)
{
    seeker_cancel(uplink->seeker);
    channel_free(uplink->channel);
    relay_free(uplink->relay);
    renewal_free(uplink->renewal);
    event_free(uplink->retry);
    event_free(uplink->silence);
    free(uplink->complaint);
    free(uplink);
}

void uplink_send(struct uplink *uplink, const void *message)
{
    if (!uplink->credentials) {
        channel_gather(uplink->channel, message, 0);
        return;
    }
    AUTO_BUF struct buf packed = {0};
    wire_pack(&packed, message);
    LinkUp envelope = LINK_UP__INIT;
    envelope.body_case = LINK_UP__BODY_AGENT;
    envelope.agent = (ProtobufCBinaryData){packed.len, (uint8_t *)packed.data};
    send_up(uplink, &envelope);
}
