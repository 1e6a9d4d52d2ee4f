/* A worker is its user's to debug, so nothing that it says is trusted further than they are. */
#include "portal/forward.h"

#include "api/handler.h"
#include "model/wire.h"
#include "net/frame.h"
#include "portal/guard.h"
#include "portal/valets.h"
#include "portal/websocket.h"

enum {
    MOST_QUEUED_BYTES = 512 << 10,
    LARGEST_FRAME = 2 * API_PIECE_BYTES,
    LAST_STATUS = 599,
};

struct forward {
    struct exchange *exchange;
    struct claim claim;
    struct buf request; /* until there is a worker */
    struct worker *worker;
    struct event *deadline;
    bool is_websocket;
    bool is_in_pieces;
    portal_fn *then; /* NULL if the answer goes straight to the caller */
};

static void forward_free(void *context)
{
    struct forward *forward = context;
    valets_withdraw(&forward->claim);
    if (forward->worker)
        worker_dismiss(forward->worker);
    event_free(forward->deadline);
    buf_free(&forward->request);
    free(forward);
}

/* Leaves the exchange held, by nobody. */
static struct exchange *conclude(struct forward *forward)
{
    struct exchange *exchange = forward->exchange;
    forward_free(forward);
    exchange_hold(exchange, NULL, NULL);
    return exchange;
}

static void on_worker_lost(void *forward)
{
    exchange_refuse(conclude(forward), 502, "outcome_unknown",
                    "the process that was serving the request ended without an answer");
}

static void on_deadline(UNUSED evutil_socket_t fd, UNUSED short what, void *context)
{
    struct forward *forward = context;
    bool has_begun = forward->worker != NULL;
    struct exchange *exchange = conclude(forward);
    unsigned patience_s = exchange->portal->settings->request_timeout_s;
    if (has_begun)
        exchange_refuse(exchange, 504, "timed_out",
                        "the request did not end within %u seconds, and may have taken effect; a "
                        "file system or your login scripts may be hung",
                        patience_s);
    else
        exchange_refuse(exchange, 503, "try_later",
                        "no process of yours was free for the request within %u seconds",
                        patience_s);
}

static void copy_headers(struct exchange *exchange, const ApiAnswer *head)
{
    for (size_t i = 0; i < head->n_headers; i++)
        if (guard_passes_header(head->headers[i]->name))
            exchange_set_header(exchange, head->headers[i]->name, head->headers[i]->value);
}

static void finish_whole(struct forward *forward, const ApiAnswer *answer)
{
    portal_fn *then = forward->then;
    worker_give_back(g_steal_pointer(&forward->worker));
    struct exchange *exchange = conclude(forward);
    struct err err;
    if (!then || answer->status >= HTTP_BADREQUEST) {
        copy_headers(exchange, answer);
        exchange_answer_bytes(exchange, answer->status, answer->type, answer->body.data,
                              answer->body.len);
    } else if (then(exchange, &err)) {
        exchange_fail(exchange, &err);
    }
}

static void refuse_stream(struct forward *forward)
{
    struct exchange *exchange = conclude(forward);
    exchange_refuse(exchange, 429, "too_many_streams",
                    "you have %u terminals, downloads and other streams open; close one first",
                    exchange->portal->settings->streams_per_user);
}

static void dismiss(void *worker)
{
    worker_dismiss(worker);
}

static void switch_over(struct forward *forward, const ApiAnswer *head)
{
    if (!worker_become_stream(forward->worker)) {
        refuse_stream(forward);
        return;
    }
    int stream = worker_take_socket(forward->worker);
    if (stream < 0) {
        on_worker_lost(forward);
        return;
    }
    exchange_at_end(forward->exchange, dismiss, g_steal_pointer(&forward->worker));
    websocket_join(conclude(forward), stream, head->switch_to);
}

static void hear_piece(struct forward *forward, const ApiAnswer *piece)
{
    if (piece->broken) {
        on_worker_lost(forward);
        return;
    }
    exchange_add_body(forward->exchange, piece->body.data, piece->body.len);
    if (!piece->more) {
        worker_give_back(g_steal_pointer(&forward->worker));
        exchange_end_body(conclude(forward));
    } else if (exchange_queued_bytes(forward->exchange) > MOST_QUEUED_BYTES) {
        channel_pause(forward->worker->channel, true);
    }
}

/* Past the limit on streams, a body that is sure to end goes on as one of the busy. */
static void begin_pieces(struct forward *forward, const ApiAnswer *head)
{
    if (!worker_become_stream(forward->worker) && head->length < 0) {
        refuse_stream(forward);
        return;
    }
    forward->is_in_pieces = true;
    event_del(forward->deadline);
    copy_headers(forward->exchange, head);
    exchange_begin_body(forward->exchange, head->status, head->type, head->length);
    hear_piece(forward, head);
}

static bool is_fit_to_begin(const struct forward *forward, const ApiAnswer *head)
{
    if (head->switch_to != API_SWITCH__NO_SWITCH)
        return forward->is_websocket;
    return head->status >= HTTP_OK && head->status <= LAST_STATUS && !(head->more && forward->then);
}

static void on_frame(void *context, const void *body, size_t length)
{
    struct forward *forward = context;
    AUTO_ARENA struct arena arena = {0};
    const ApiAnswer *answer = wire_unpack(&arena, &api_answer__descriptor, body, length);
    if (answer && forward->is_in_pieces)
        hear_piece(forward, answer);
    else if (!answer || !is_fit_to_begin(forward, answer))
        on_worker_lost(forward);
    else if (answer->switch_to != API_SWITCH__NO_SWITCH)
        switch_over(forward, answer);
    else if (answer->more)
        begin_pieces(forward, answer);
    else
        finish_whole(forward, answer);
}

static void on_partial(void *context)
{
    struct forward *forward = context;
    if (channel_partial_bytes(forward->worker->channel) > LARGEST_FRAME)
        on_worker_lost(forward);
}

static void on_drained(void *context)
{
    const struct forward *forward = context;
    if (forward->worker)
        channel_pause(forward->worker->channel, false);
}

static void on_met(void *context, struct worker *worker, const struct err *err)
{
    static const struct channel_handlers handlers = {on_frame, on_worker_lost, NULL, on_partial};
    struct forward *forward = context;
    if (!worker) {
        exchange_fail(conclude(forward), err);
        return;
    }
    forward->worker = worker;
    channel_hand_over(worker->channel, &handlers, forward);
    channel_send_frames(worker->channel, forward->request.data, forward->request.len);
    buf_free(&forward->request);
}

static enum err_code begin(struct exchange *exchange, ApiRequest request, bool is_websocket,
                           portal_fn *then)
{
    static const struct exchange_watcher watcher = {forward_free, on_drained};
    struct portal *portal = exchange->portal;
    struct forward *forward = xmalloc(sizeof *forward);
    *forward = (struct forward){
        .exchange = exchange,
        .claim = {exchange->caller, request.body.len, on_met, forward},
        .deadline = evtimer_new(portal->loop, on_deadline, forward),
        .is_websocket = is_websocket,
        .then = then,
    };
    AUTO_FREE char *parameters = json_object_size(exchange->parameters)
                                     ? json_dumps(exchange->parameters, JSON_COMPACT)
                                     : NULL;
    request.parameters = parameters ? parameters : "";
    frame_pack(&forward->request, &request);
    exchange_drop_input(exchange);
    event_add(forward->deadline, &(struct timeval){portal->settings->request_timeout_s, 0});
    exchange_hold(exchange, &watcher, forward);
    struct err err;
    if (valets_claim(portal->valets, &forward->claim, &err))
        return exchange_refuse(conclude(forward), 429, "too_many_requests", "%s", err.message);
    return ERR_NONE;
}

enum err_code forward_send(struct exchange *exchange, const struct route *route,
                           ProtobufCBinaryData body)
{
    const char *key = json_string_value(json_object_get(exchange->parameters, ROUTES_KEY_HEADER));
    ApiRequest request = API_REQUEST__INIT;
    request.operation = (char *)route->operation;
    request.idempotency_key = key ? arena_strdup(&exchange->arena, key) : "";
    json_object_del(exchange->parameters, ROUTES_KEY_HEADER);
    request.body = body;
    request.body_is_json = exchange->body != NULL;
    json_decref(g_steal_pointer(&exchange->body));
    return begin(exchange, request, route->is_websocket, NULL);
}

enum err_code forward_check(struct exchange *exchange, const char *operation, portal_fn *then)
{
    ApiRequest request = API_REQUEST__INIT;
    request.operation = (char *)operation;
    return begin(exchange, request, false, then);
}
