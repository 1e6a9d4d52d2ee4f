/* A worker is its user's to debug, so nothing that it says is trusted further than they are. */
#include "portal/errand.h"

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

struct errand {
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

static void errand_free(void *context)
{
    struct errand *errand = context;
    valets_withdraw(&errand->claim);
    if (errand->worker)
        worker_dismiss(errand->worker);
    event_free(errand->deadline);
    buf_free(&errand->request);
    buf_free(&errand->joined);
    free(errand);
}

/* Leaves the exchange held, by nobody. */
static struct exchange *conclude(struct errand *errand)
{
    struct exchange *exchange = errand->exchange;
    errand_free(errand);
    exchange_hold(exchange, NULL, NULL);
    return exchange;
}

static void on_worker_lost(void *errand)
{
    exchange_refuse(conclude(errand), 502, "outcome_unknown",
                    "the process that was serving the request ended without an answer");
}

static void on_deadline(UNUSED evutil_socket_t fd, UNUSED short what, void *context)
{
    struct errand *errand = context;
    bool has_begun = errand->worker != NULL;
    struct exchange *exchange = conclude(errand);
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

static void finish_whole(struct errand *errand, const ApiAnswer *answer)
{
    exchange_valet_fn *then = errand->then;
    AUTO_BUF UNUSED struct buf joined = errand->joined; /* which the answer may refer to */
    errand->joined = (struct buf){0};
    worker_give_back(g_steal_pointer(&errand->worker));
    deliver(conclude(errand), then, answer, -1);
}

static void refuse_stream(struct errand *errand)
{
    struct exchange *exchange = conclude(errand);
    exchange_refuse(exchange, 429, "too_many_streams",
                    "you have %u terminals, downloads and other streams open; close one first",
                    exchange->portal->settings->streams_per_user);
}

static void dismiss(void *worker)
{
    worker_dismiss(worker);
}

static void switch_over(struct errand *errand, const ApiAnswer *head)
{
    exchange_valet_fn *then = errand->then;
    if (!then && !worker_become_stream(errand->worker)) {
        refuse_stream(errand);
        return;
    }
    int stream = then || errand->is_websocket ? worker_take_socket(errand->worker) : -1;
    if (stream < 0) {
        on_worker_lost(errand);
    } else if (then) {
        deliver(conclude(errand), then, head, stream);
    } else {
        exchange_at_end(errand->exchange, dismiss, g_steal_pointer(&errand->worker));
        struct exchange *exchange = conclude(errand);
        copy_headers(exchange, head);
        websocket_join(exchange, stream, head->switch_to);
    }
}

static void hear_piece(struct errand *errand, const ApiAnswer *piece)
{
    if (piece->broken || errand->joined.len > LARGEST_JOINED) {
        on_worker_lost(errand);
    } else if (errand->then) {
        if (piece->body.len > 0)
            buf_add(&errand->joined, piece->body.data, piece->body.len);
        errand->head->body =
            (ProtobufCBinaryData){errand->joined.len, (uint8_t *)errand->joined.data};
        if (!piece->more)
            finish_whole(errand, errand->head);
    } else {
        exchange_add_body(errand->exchange, piece->body.data, piece->body.len);
        if (!piece->more) {
            worker_give_back(g_steal_pointer(&errand->worker));
            exchange_end_body(conclude(errand));
        } else if (exchange_queued_bytes(errand->exchange) > MOST_QUEUED_BYTES) {
            channel_pause(errand->worker->channel, true);
        }
    }
}

/* Past the limit on streams, a body that is sure to end goes on as one of the busy. */
static void begin_pieces(struct errand *errand, ApiAnswer *head)
{
    errand->head = head;
    if (!errand->then) {
        if (!worker_become_stream(errand->worker) && head->length < 0) {
            refuse_stream(errand);
            return;
        }
        event_del(errand->deadline);
        copy_headers(errand->exchange, head);
        exchange_begin_body(errand->exchange, head->status, head->type, head->length);
    }
    hear_piece(errand, head);
}

static void on_frame(void *context, const void *body, size_t length)
{
    struct errand *errand = context;
    AUTO_ARENA struct arena arena = {0};
    ApiAnswer *answer = wire_unpack(errand->head ? &arena : &errand->exchange->arena,
                                    &api_answer__descriptor, body, length);
    if (answer && errand->head)
        hear_piece(errand, answer);
    else if (answer && answer->switch_to != API_SWITCH__NO_SWITCH)
        switch_over(errand, answer);
    else if (!answer || answer->status < HTTP_OK || answer->status > 599)
        on_worker_lost(errand);
    else if (answer->more)
        begin_pieces(errand, answer);
    else
        finish_whole(errand, answer);
}

static void on_partial(void *context)
{
    struct errand *errand = context;
    if (channel_partial_bytes(errand->worker->channel) > LARGEST_FRAME)
        on_worker_lost(errand);
}

static void on_drained(void *context)
{
    const struct errand *errand = context;
    if (errand->worker)
        channel_pause(errand->worker->channel, false);
}

static void on_met(void *context, struct worker *worker, const struct err *err)
{
    static const struct channel_handlers handlers = {on_frame, on_worker_lost, NULL, on_partial};
    struct errand *errand = context;
    if (!worker) {
        exchange_fail(conclude(errand), err);
        return;
    }
    errand->worker = worker;
    channel_hand_over(worker->channel, &handlers, errand);
    channel_send_frames(worker->channel, errand->request.data, errand->request.len);
    buf_free(&errand->request);
}

static enum err_code begin(struct exchange *exchange, const ApiRequest *request, bool is_websocket,
                           exchange_valet_fn *then)
{
    static const struct exchange_watcher watcher = {errand_free, on_drained};
    struct portal *portal = exchange->portal;
    struct errand *errand = xmalloc(sizeof *errand);
    *errand = (struct errand){
        .exchange = exchange,
        .claim = {exchange->caller, request->body.len, on_met, errand},
        .deadline = evtimer_new(portal->loop, on_deadline, errand),
        .is_websocket = is_websocket,
        .then = then,
    };
    frame_pack(&errand->request, request);
    if (!then)
        exchange_drop_input(exchange);
    event_add(errand->deadline, &(struct timeval){portal->settings->request_timeout_s, 0});
    exchange_hold(exchange, &watcher, errand);
    struct err err;
    if (valets_claim(portal->valets, &errand->claim, &err))
        return exchange_refuse(conclude(errand), 429, "too_many_requests", "%s", err.message);
    return ERR_NONE;
}

enum err_code errand_send(struct exchange *exchange, const ApiRequest *request, bool is_websocket)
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
