#include "portal/apps/relay.h"

#include <event2/bufferevent_ssl.h>
#include <inttypes.h>
#include <netdb.h>
#include <openssl/ssl.h>
#include <string.h>

#include "base/text.h"
#include "model/app.h"
#include "portal/apps/body.h"
#include "portal/apps/crossing.h"
#include "portal/apps/link.h"
#include "portal/apps/reception.h"

enum {
    /* In each of the four buffers, give or take one read. It is more than a head may have. */
    MOST_HELD_BYTES = 64 << 10
};

enum stage {
    AWAITING_REQUEST,
    REACHING_APP,
    AWAITING_RESPONSE, /* in this and the next, the request's body goes on */
    RESPONDING,
    FLUSHING,  /* the last response */
    LINGERING, /* closing with input unread would lose that response */
};

struct side {
    struct bufferevent *stream;
    bool has_ended;
    struct head head;
    struct body body;
};

struct relay {
    struct app_origin *origin;
    GQueue *queue;
    GList link;
    char address[INET6_ADDRSTRLEN];
    enum stage stage;
    struct event *deadline;
    struct side browser;
    struct side app;
    bool is_last; /* no request can follow this one */
    bool app_is_deaf;
    struct app_link *app_link;
    char *credential; /* these two are the link's */
    uint64_t job_id;
};

static struct evbuffer *input_of(const struct side *side)
{
    return bufferevent_get_input(side->stream);
}

static struct evbuffer *output_of(const struct side *side)
{
    return bufferevent_get_output(side->stream);
}

static bool is_full(struct evbuffer *buffer)
{
    return evbuffer_get_length(buffer) >= MOST_HELD_BYTES;
}

static void leave_app(struct relay *relay)
{
    if (relay->app.stream)
        bufferevent_free(relay->app.stream);
    head_free(&relay->app.head);
    relay->app = (struct side){0};
    relay->app_is_deaf = false;
    app_link_free(g_steal_pointer(&relay->app_link));
    free(g_steal_pointer(&relay->credential));
}

void relay_free(struct relay *relay)
{
    leave_app(relay);
    g_queue_unlink(relay->queue, &relay->link);
    event_free(relay->deadline);
    bufferevent_free(relay->browser.stream);
    head_free(&relay->browser.head);
    free(relay);
}

/* An app may take as long as it likes, and so may a download. */
static void set_stage(struct relay *relay, enum stage stage)
{
    struct app_origin *origin = relay->origin;
    relay->stage = stage;
    if (relay->queue)
        g_queue_unlink(relay->queue, &relay->link);
    relay->queue = stage == AWAITING_REQUEST || stage == LINGERING ? &origin->idle : &origin->busy;
    g_queue_push_tail_link(relay->queue, &relay->link);
    if (stage == AWAITING_RESPONSE || stage == RESPONDING)
        event_del(relay->deadline);
    else
        event_add(relay->deadline,
                  &(struct timeval){origin->portal->settings->request_timeout_s, 0});
}

static void finish(struct relay *relay)
{
    leave_app(relay);
    set_stage(relay, FLUSHING);
}

/* Once a response has begun, cutting it short is the only way to tell. */
static void refuse(struct relay *relay, unsigned status, const char *why)
{
    if (relay->stage != RESPONDING)
        reception_refuse(output_of(&relay->browser), status, why);
    finish(relay);
}

static void send_request(struct relay *relay)
{
    struct crossing_client client = {relay->address, relay->origin->is_secure};
    crossing_write_request(&relay->browser.head, &client, output_of(&relay->app));
    set_stage(relay, AWAITING_RESPONSE);
}

static const struct app_link_handlers app_link_handlers;

static void await_request(struct relay *relay)
{
    struct side *browser = &relay->browser;
    /* Apps close idle connections. */
    if (relay->app.stream && (relay->app.has_ended || evbuffer_get_length(input_of(&relay->app))))
        leave_app(relay);
    struct err err;
    if (head_read(&browser->head, input_of(browser), &err) ||
        (browser->head.is_whole && body_begin(&browser->body, &browser->head, BODY_DONE, &err))) {
        refuse(relay, err.code == ERR_TOO_BIG ? 431 : 400, err.message);
        return;
    }
    if (!browser->head.is_whole)
        return;
    uint64_t job_id = 0;
    const char *credential =
        reception_receive(relay->origin, &browser->head, output_of(browser), &job_id);
    if (!credential) {
        finish(relay);
        return;
    }
    if (relay->app_link && job_id == relay->job_id && strcmp(credential, relay->credential) == 0) {
        send_request(relay);
        return;
    }
    leave_app(relay);
    relay->job_id = job_id;
    relay->credential = xstrdup(credential);
    relay->app_link =
        app_link_new(relay->origin->portal, credential, job_id, &app_link_handlers, relay);
    set_stage(relay, REACHING_APP);
}

static void pass_request_body(struct relay *relay)
{
    struct err err;
    if (!relay->app_is_deaf && !is_full(output_of(&relay->app)) &&
        body_move(&relay->browser.body, input_of(&relay->browser), output_of(&relay->app), &err))
        refuse(relay, 400, err.message);
}

static enum err_code frame_response(struct relay *relay, long status, struct err *err)
{
    struct side *app = &relay->app;
    const struct head *request = &relay->browser.head;
    if (status == 101) {
        if (!crossing_asks_for_websocket(request) || relay->browser.body.state != BODY_DONE)
            return err_set(err, ERR_INVALID, "it changed protocols unasked");
        app->body.state = relay->browser.body.state = BODY_UNTIL_CLOSE;
    } else if (status < 200 || status == 204 || status == 304 ||
               strcmp(request->words[0], "HEAD") == 0) {
        app->body.state = BODY_DONE;
    } else {
        TRY(body_begin(&app->body, &app->head, BODY_UNTIL_CLOSE, err));
    }
    relay->is_last = app->body.state == BODY_UNTIL_CLOSE ||
                     relay->browser.body.state != BODY_DONE ||
                     head_lists(request, "Connection", "close") ||
                     head_lists(&app->head, "Connection", "close") ||
                     strcmp(app->head.words[0], "HTTP/1.1") != 0;
    return ERR_NONE;
}

static enum err_code begin_response(struct relay *relay, struct err *err)
{
    struct head *head = &relay->app.head;
    if (!text_starts_with(head->words[0], "HTTP/1.") || strlen(head->words[1]) != 3 ||
        strspn(head->words[1], G_CSET_DIGITS) != 3)
        return err_set(err, ERR_INVALID, "the first line is not HTTP");
    long status = strtol(head->words[1], NULL, 10);
    TRY(frame_response(relay, status, err));
    bool is_interim = status < 200 && status != 101;
    const char *connection = status == 101 ? "Upgrade" : NULL;
    if (status >= 200 && relay->is_last)
        connection = "close";
    AUTO_FREE char *base = xasprintf(APP_URL_PREFIX "%" PRIu64 "/", relay->job_id);
    crossing_write_response(head, base, connection, output_of(&relay->browser));
    head_free(head);
    if (!is_interim)
        set_stage(relay, RESPONDING);
    return ERR_NONE;
}

static void await_response(struct relay *relay)
{
    struct side *app = &relay->app;
    while (relay->stage == AWAITING_RESPONSE && !is_full(output_of(&relay->browser))) {
        struct err err;
        enum err_code code = head_read(&app->head, input_of(app), &err);
        if (!code && !app->head.is_whole) {
            if (app->has_ended)
                refuse(relay, 502, "it hung up without an answer");
            return;
        }
        if (code || begin_response(relay, &err)) {
            err_prefix(&err, "its answer is not understood");
            refuse(relay, 502, err.message);
        }
    }
}

static void respond(struct relay *relay)
{
    struct side *app = &relay->app;
    if (is_full(output_of(&relay->browser)))
        return;
    struct err err;
    bool is_broken = body_move(&app->body, input_of(app), output_of(&relay->browser), &err);
    bool is_done = app->body.state == BODY_DONE;
    if (is_broken || (is_done ? relay->is_last : app->has_ended)) {
        finish(relay);
    } else if (is_done) {
        if (relay->app_is_deaf)
            leave_app(relay);
        head_free(&relay->browser.head);
        set_stage(relay, AWAITING_REQUEST);
    }
}

static void hang_up(struct relay *relay)
{
    struct side *browser = &relay->browser;
    evbuffer_drain(input_of(browser), SIZE_MAX);
    if (relay->stage == LINGERING || evbuffer_get_length(output_of(browser)) > 0)
        return;
    SSL *tls = bufferevent_openssl_get_ssl(browser->stream);
    if (tls)
        SSL_shutdown(tls);
    shutdown(bufferevent_getfd(browser->stream), SHUT_WR);
    set_stage(relay, LINGERING);
}

static void take_step(struct relay *relay)
{
    if (relay->stage == AWAITING_RESPONSE || relay->stage == RESPONDING)
        pass_request_body(relay);
    if (relay->stage == AWAITING_REQUEST && !is_full(output_of(&relay->browser)))
        await_request(relay);
    else if (relay->stage == AWAITING_RESPONSE)
        await_response(relay);
    else if (relay->stage == RESPONDING)
        respond(relay);
    else if (relay->stage == FLUSHING || relay->stage == LINGERING)
        hang_up(relay);
}

/* A high-water mark would do this, but libevent 2.1 spins while one is reached. */
static void throttle(const struct side *side)
{
    if (!side->stream || side->has_ended)
        return;
    if (is_full(input_of(side)))
        bufferevent_disable(side->stream, EV_READ);
    else if (!(bufferevent_get_enabled(side->stream) & EV_READ))
        bufferevent_enable(side->stream, EV_READ);
}

static void advance(UNUSED struct bufferevent *stream, void *context)
{
    struct relay *relay = context;
    for (bool has_moved = true; has_moved;) {
        enum stage before = relay->stage;
        take_step(relay);
        has_moved = relay->stage != before;
    }
    throttle(&relay->browser);
    throttle(&relay->app);
}

static void on_browser_gone(UNUSED struct bufferevent *stream, short what, void *relay)
{
    if (!(what & BEV_EVENT_CONNECTED))
        relay_free(relay);
}

static void on_app_gone(struct bufferevent *stream, short what, void *context)
{
    struct relay *relay = context;
    if (what & BEV_EVENT_WRITING)
        relay->app_is_deaf = true;
    else
        relay->app.has_ended = true;
    advance(stream, relay);
}

static void on_opened(void *context, int stream)
{
    struct relay *relay = context;
    relay->app.stream =
        bufferevent_socket_new(relay->origin->portal->loop, stream, BEV_OPT_CLOSE_ON_FREE);
    bufferevent_setcb(relay->app.stream, advance, advance, on_app_gone, relay);
    send_request(relay);
    advance(NULL, relay);
}

static void on_barred(void *context, unsigned status, const char *why)
{
    struct relay *relay = context;
    if (relay->stage == AWAITING_REQUEST)
        leave_app(relay);
    else
        refuse(relay, status, why);
    advance(NULL, relay);
}

static const struct app_link_handlers app_link_handlers = {on_opened, on_barred};

static void on_deadline(UNUSED evutil_socket_t fd, UNUSED short what, void *context)
{
    struct relay *relay = context;
    if (relay->stage == REACHING_APP)
        on_barred(relay, 504, "its node does not answer");
    else
        relay_free(relay);
}

void relay_start(struct app_origin *origin, int fd)
{
    const struct portal *portal = origin->portal;
    struct relay *relay = xmalloc(sizeof *relay);
    *relay = (struct relay){
        .origin = origin,
        .link.data = relay,
        .deadline = evtimer_new(portal->loop, on_deadline, relay),
    };
    struct sockaddr_storage peer;
    socklen_t length = sizeof peer;
    if (getpeername(fd, (struct sockaddr *)&peer, &length) == 0)
        getnameinfo((struct sockaddr *)&peer, length, relay->address, sizeof relay->address, NULL,
                    0, NI_NUMERICHOST);
    /* Deferred, since TLS would else call back from inside a write of ours. */
    int options = BEV_OPT_CLOSE_ON_FREE | BEV_OPT_DEFER_CALLBACKS;
    relay->browser.stream =
        portal->tls ? bufferevent_openssl_socket_new(portal->loop, fd, SSL_new(portal->tls),
                                                     BUFFEREVENT_SSL_ACCEPTING, options)
                    : bufferevent_socket_new(portal->loop, fd, options);
    bufferevent_setcb(relay->browser.stream, advance, advance, on_browser_gone, relay);
    bufferevent_enable(relay->browser.stream, EV_READ);
    set_stage(relay, AWAITING_REQUEST);
}
