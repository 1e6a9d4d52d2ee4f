#include "portal/exchange.h"

#include <event2/keyvalq_struct.h>
#include <inttypes.h>
#include <string.h>
#include <sys/queue.h>

#include "api/handler.h"
#include "base/log.h"
#include "portal/connection.h"

enum {
    MOST_READ_AHEAD = 64 << 10
};

struct ending {
    void (*run)(void *context);
    void *context;
    struct ending *next;
};

struct exchange_state {
    struct connection *connection; /* NULL once it has ended */
    const struct exchange_watcher *watcher;
    void *context;
    struct ending *endings;
    bool is_held;
    bool has_begun;
    int64_t bytes_due; /* of a body in pieces; negative if unknown */
};

struct exchange *exchange_new(struct portal *portal, struct connection *connection,
                              struct evhttp_request *http)
{
    struct exchange *exchange = xcalloc(1, sizeof *exchange);
    char *address = NULL;
    evhttp_connection_get_peer(connection->http, &address, &(uint16_t){0});
    exchange->portal = portal;
    exchange->http = http;
    bool is_mapped = g_str_has_prefix(address, "::ffff:") && strchr(address, '.');
    exchange->address = arena_strdup(&exchange->arena, is_mapped ? address + 7 : address);
    exchange->operation = "";
    exchange->state = arena_alloc(&exchange->arena, sizeof *exchange->state);
    exchange->state->connection = connection;
    return exchange;
}

void exchange_free(void *finished)
{
    struct exchange *exchange = finished;
    json_decref(exchange->parameters);
    json_decref(exchange->body);
    arena_free(&exchange->arena);
    free(exchange);
}

void exchange_at_end(struct exchange *exchange, void (*run)(void *context), void *context)
{
    struct ending ending = {run, context, exchange->state->endings};
    exchange->state->endings = arena_copy(&exchange->arena, &ending, sizeof ending);
}

/* Gives the request, which evhttp may free as soon as it is answered. */
static struct evhttp_request *finish(struct exchange *exchange)
{
    struct connection *connection = g_steal_pointer(&exchange->state->connection);
    if (exchange->state->is_held) {
        struct timeval patience = {exchange->portal->settings->request_timeout_s, 0};
        bufferevent_set_timeouts(connection->stream, &patience, &patience);
        bufferevent_setwatermark(connection->stream, EV_READ, 0, 0);
        bufferevent_disable(connection->stream, EV_READ);
    }
    connection_finish_exchange(connection);
    for (const struct ending *ending = exchange->state->endings; ending; ending = ending->next)
        ending->run(ending->context);
    return g_steal_pointer(&exchange->http);
}

static void tell_gone(struct exchange_state *state)
{
    const struct exchange_watcher *watcher = g_steal_pointer(&state->watcher);
    if (watcher && watcher->gone)
        watcher->gone(state->context);
}

void exchange_lose(struct exchange *exchange)
{
    struct evhttp_request *http = finish(exchange);
    tell_gone(exchange->state);
    if (!evhttp_request_get_connection(http))
        evhttp_request_free(http);
}

void exchange_abort(struct exchange *exchange)
{
    struct connection *connection = exchange->state->connection;
    if (!connection)
        return;
    finish(exchange);
    connection_doom(connection);
}

void exchange_interrupt(struct exchange *exchange)
{
    if (!exchange->state->connection)
        return;
    exchange_abort(exchange);
    tell_gone(exchange->state);
}

const char *exchange_header(const struct exchange *exchange, const char *name)
{
    return evhttp_find_header(evhttp_request_get_input_headers(exchange->http), name);
}

void exchange_drop_input(struct exchange *exchange)
{
    evbuffer_drain(evhttp_request_get_input_buffer(exchange->http), SIZE_MAX);
    connection_release(exchange->state->connection);
}

void exchange_add_header(struct exchange *exchange, const char *name, const char *value)
{
    if (!strpbrk(value, "\r\n"))
        evhttp_add_header(evhttp_request_get_output_headers(exchange->http), name, value);
}

void exchange_set_header(struct exchange *exchange, const char *name, const char *value)
{
    evhttp_remove_header(evhttp_request_get_output_headers(exchange->http), name);
    exchange_add_header(exchange, name, value);
}

static void describe_body(struct exchange *exchange, unsigned status, const char *type,
                          int64_t length)
{
    log_debug("%s %s %s: %u", exchange->address, exchange->user ? exchange->user->user_name : "-",
              exchange->operation, status);
    if (status == 429 || status == HTTP_SERVUNAVAIL)
        exchange_set_header(exchange, "Retry-After", "1");
    if (status == 401)
        exchange_set_header(exchange, "WWW-Authenticate", "Bearer");
    if (status == HTTP_NOCONTENT || status == HTTP_NOTMODIFIED)
        return;
    if (type && *type)
        exchange_set_header(exchange, "Content-Type", type);
    if (length >= 0)
        exchange_set_header(exchange, "Content-Length",
                            arena_printf(&exchange->arena, "%" PRId64, length));
}

static enum err_code send_whole(struct exchange *exchange, unsigned status, const char *type,
                                const void *bytes, size_t length, bool is_lasting)
{
    if (!exchange->state->connection || exchange->state->has_begun) {
        exchange_abort(exchange);
        return ERR_NONE;
    }
    describe_body(exchange, status, type, (int64_t)length);
    struct evbuffer *body = evhttp_request_get_output_buffer(exchange->http);
    if (evhttp_request_get_command(exchange->http) == EVHTTP_REQ_HEAD || status == HTTP_NOCONTENT ||
        status == HTTP_NOTMODIFIED)
        length = 0;
    if (length > 0 && is_lasting)
        evbuffer_add_reference(body, bytes, length, NULL, NULL);
    else if (length > 0)
        evbuffer_add(body, bytes, length);
    evhttp_send_reply(finish(exchange), (int)status, NULL, NULL);
    return ERR_NONE;
}

enum err_code exchange_answer_bytes(struct exchange *exchange, unsigned status, const char *type,
                                    const void *bytes, size_t length)
{
    return send_whole(exchange, status, type, bytes, length, false);
}

enum err_code exchange_answer_lasting(struct exchange *exchange, const char *type,
                                      const void *bytes, size_t length)
{
    return send_whole(exchange, HTTP_OK, type, bytes, length, true);
}

enum err_code exchange_answer(struct exchange *exchange, unsigned status, json_t *value)
{
    AUTO_FREE char *text = failure_or_text(value, &status);
    return exchange_answer_bytes(exchange, status, API_JSON, text, strlen(text));
}

enum err_code exchange_fail(struct exchange *exchange, const struct err *err)
{
    struct failure_kind kind = failure_kind_of(err->code);
    return exchange_refuse(exchange, kind.status, kind.code, "%s", err->message);
}

/* evhttp reads nothing while a request is served, and so would not see the caller hang up. */
void exchange_hold(struct exchange *exchange, const struct exchange_watcher *watcher, void *context)
{
    struct exchange_state *state = exchange->state;
    state->watcher = watcher;
    state->context = context;
    if (state->is_held)
        return;
    state->is_held = true;
    struct bufferevent *stream = state->connection->stream;
    bufferevent_data_cb written = NULL;
    bufferevent_event_cb ended = NULL;
    bufferevent_getcb(stream, NULL, &written, &ended, NULL);
    bufferevent_setcb(stream, NULL, written, ended, state->connection->http);
    bufferevent_set_timeouts(stream, NULL,
                             &(struct timeval){exchange->portal->settings->request_timeout_s, 0});
    bufferevent_setwatermark(stream, EV_READ, 0, MOST_READ_AHEAD);
    bufferevent_enable(stream, EV_READ);
}

void exchange_begin_body(struct exchange *exchange, unsigned status, const char *type,
                         int64_t length)
{
    describe_body(exchange, status, type, length);
    exchange->state->has_begun = true;
    exchange->state->bytes_due = length;
    evhttp_send_reply_start(exchange->http, (int)status, NULL);
}

static void on_drained(UNUSED struct evhttp_connection *http, void *context)
{
    const struct connection *connection = context;
    const struct exchange_state *state = connection->exchange ? connection->exchange->state : NULL;
    if (state && state->watcher && state->watcher->drained)
        state->watcher->drained(state->context);
}

void exchange_add_body(struct exchange *exchange, const void *bytes, size_t length)
{
    struct exchange_state *state = exchange->state;
    if (state->bytes_due >= 0) {
        length = LESSER(length, (size_t)state->bytes_due);
        state->bytes_due -= (int64_t)length;
    }
    if (length == 0 || !state->connection)
        return;
    struct evbuffer *piece = evbuffer_new();
    evbuffer_add(piece, bytes, length);
    evhttp_send_reply_chunk_with_cb(exchange->http, piece, on_drained, state->connection);
    evbuffer_free(piece);
}

size_t exchange_queued_bytes(const struct exchange *exchange)
{
    const struct connection *connection = exchange->state->connection;
    return connection ? evbuffer_get_length(bufferevent_get_output(connection->stream)) : 0;
}

void exchange_end_body(struct exchange *exchange)
{
    if (!exchange->state->connection)
        return;
    if (exchange->state->bytes_due > 0 &&
        evhttp_request_get_command(exchange->http) != EVHTTP_REQ_HEAD)
        exchange_abort(exchange);
    else
        evhttp_send_reply_end(finish(exchange));
}

struct bufferevent *exchange_upgrade(struct exchange *exchange)
{
    describe_body(exchange, 101, NULL, -1);
    exchange->state->has_begun = true;
    struct bufferevent *stream = exchange->state->connection->stream;
    bufferevent_setcb(stream, NULL, NULL, NULL, NULL);
    struct evbuffer *output = bufferevent_get_output(stream);
    evbuffer_add_printf(output, "HTTP/1.1 101 Switching Protocols\r\n");
    const struct evkeyval *header = NULL;
    TAILQ_FOREACH(header, evhttp_request_get_output_headers(exchange->http), next)
    {
        evbuffer_add_printf(output, "%s: %s\r\n", header->key, header->value);
    }
    evbuffer_add(output, "\r\n", 2);
    bufferevent_enable(stream, EV_READ | EV_WRITE);
    return stream;
}
