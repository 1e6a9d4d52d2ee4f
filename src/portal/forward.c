/* A worker is its user's to debug, so nothing that it says is trusted further than they are. */
#include "portal/forward.h"

#include <string.h>

#include "api/handler.h"
#include "base/io.h"
#include "model/wire.h"
#include "net/frame.h"
#include "portal/valets.h"
#include "portal/websocket.h"

enum {
    MOST_QUEUED_BYTES = 512 << 10,
    LARGEST_FRAME = 2 * API_PIECE_BYTES,
    LARGEST_JOINED = 16 << 20,
};

struct forward {
    struct exchange *exchange;
    struct claim claim;
    struct buf request; /* until there is a worker */
    struct worker *worker;
    struct event *deadline;
    bool is_websocket;
    exchange_valet_fn *then; /* NULL if the answer goes straight to the caller */
    ApiAnswer *head;         /* once it has come; in the exchange's arena */
    struct buf joined;
};

static void forward_free(void *context)
{
    struct forward *forward = context;
    valets_withdraw(&forward->claim);
    if (forward->worker)
        worker_dismiss(forward->worker);
    event_free(forward->deadline);
    buf_free(&forward->request);
    buf_free(&forward->joined);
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
    static const char *const own[] = {"Connection", "Content-Length", "Set-Cookie",
                                      "Transfer-Encoding"};
    for (size_t i = 0; i < head->n_headers; i++) {
        const char *name = head->headers[i]->name;
        bool is_fit = *name && !name[strspn(name, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "-")];
        for (size_t k = 0; k < COUNT_OF(own); k++)
            is_fit = is_fit && strcasecmp(name, own[k]) != 0;
        if (is_fit)
            exchange_set_header(exchange, name, head->headers[i]->value);
    }
}

static void deliver(struct exchange *exchange, exchange_valet_fn *then, const ApiAnswer *answer,
                    int stream)
{
    struct err err;
    if (!then || answer->status >= HTTP_BADREQUEST) {
        io_close(&stream);
        copy_headers(exchange, answer);
        exchange_answer_bytes(exchange, answer->status, answer->type, answer->body.data,
                              answer->body.len);
    } else if (then(exchange, answer, stream, &err)) {
        exchange_fail(exchange, &err);
    }
}

static void finish_whole(struct forward *forward, const ApiAnswer *answer)
{
    exchange_valet_fn *then = forward->then;
    AUTO_BUF UNUSED struct buf joined = forward->joined; /* which the answer may refer to */
    forward->joined = (struct buf){0};
    worker_give_back(g_steal_pointer(&forward->worker));
    deliver(conclude(forward), then, answer, -1);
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
    exchange_valet_fn *then = forward->then;
    if (!then && !worker_become_stream(forward->worker)) {
        refuse_stream(forward);
        return;
    }
    int stream = then || forward->is_websocket ? worker_take_socket(forward->worker) : -1;
    if (stream < 0) {
        on_worker_lost(forward);
    } else if (then) {
        deliver(conclude(forward), then, head, stream);
    } else {
        exchange_at_end(forward->exchange, dismiss, g_steal_pointer(&forward->worker));
        struct exchange *exchange = conclude(forward);
        copy_headers(exchange, head);
        websocket_join(exchange, stream, head->switch_to);
    }
}

static void hear_piece(struct forward *forward, const ApiAnswer *piece)
{
    if (piece->broken || forward->joined.len > LARGEST_JOINED) {
        on_worker_lost(forward);
    } else if (forward->then) {
        if (piece->body.len > 0)
            buf_add(&forward->joined, piece->body.data, piece->body.len);
        forward->head->body =
            (ProtobufCBinaryData){forward->joined.len, (uint8_t *)forward->joined.data};
        if (!piece->more)
            finish_whole(forward, forward->head);
    } else {
        exchange_add_body(forward->exchange, piece->body.data, piece->body.len);
        if (!piece->more) {
            worker_give_back(g_steal_pointer(&forward->worker));
            exchange_end_body(conclude(forward));
        } else if (exchange_queued_bytes(forward->exchange) > MOST_QUEUED_BYTES) {
            channel_pause(forward->worker->channel, true);
        }
    }
}

/* Past the limit on streams, a body that is sure to end goes on as one of the busy. */
static void begin_pieces(struct forward *forward, ApiAnswer *head)
{
    forward->head = head;
    if (!forward->then) {
        if (!worker_become_stream(forward->worker) && head->length < 0) {
            refuse_stream(forward);
            return;
        }
        event_del(forward->deadline);
        copy_headers(forward->exchange, head);
        exchange_begin_body(forward->exchange, head->status, head->type, head->length);
    }
    hear_piece(forward, head);
}

static void on_frame(void *context, const void *body, size_t length)
{
    struct forward *forward = context;
    AUTO_ARENA struct arena arena = {0};
    ApiAnswer *answer = wire_unpack(forward->head ? &arena : &forward->exchange->arena,
                                    &api_answer__descriptor, body, length);
    if (answer && forward->head)
        hear_piece(forward, answer);
    else if (answer && answer->switch_to != API_SWITCH__NO_SWITCH)
        switch_over(forward, answer);
    else if (!answer || answer->status < HTTP_OK || answer->status > 599)
        on_worker_lost(forward);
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

static enum err_code begin(struct exchange *exchange, const ApiRequest *request, bool is_websocket,
                           exchange_valet_fn *then)
{
    static const struct exchange_watcher watcher = {forward_free, on_drained};
    struct portal *portal = exchange->portal;
    struct forward *forward = xmalloc(sizeof *forward);
    *forward = (struct forward){
        .exchange = exchange,
        .claim = {exchange->caller, request->body.len, on_met, forward},
        .deadline = evtimer_new(portal->loop, on_deadline, forward),
        .is_websocket = is_websocket,
        .then = then,
    };
    frame_pack(&forward->request, request);
    if (!then)
        exchange_drop_input(exchange);
    event_add(forward->deadline, &(struct timeval){portal->settings->request_timeout_s, 0});
    exchange_hold(exchange, &watcher, forward);
    struct err err;
    if (valets_claim(portal->valets, &forward->claim, &err))
        return exchange_refuse(conclude(forward), 429, "too_many_requests", "%s", err.message);
    return ERR_NONE;
}

enum err_code forward_send(struct exchange *exchange, const ApiRequest *request, bool is_websocket)
{
    return begin(exchange, request, is_websocket, NULL);
}

enum err_code exchange_ask_valet(struct exchange *exchange, const char *operation,
                                 json_t *parameters, exchange_valet_fn *then)
{
    AUTO_FREE char *text = parameters ? json_dumps(parameters, JSON_COMPACT) : NULL;
    json_decref(parameters);
    ApiRequest request = API_REQUEST__INIT;
    request.operation = (char *)operation;
    request.parameters = text ? text : "";
    return begin(exchange, &request, false, then);
}
