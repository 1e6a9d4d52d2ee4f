/* exchange.h - one HTTP request and its response, for a handler inside the portal.
 *
 * A handler does one of three things: it answers; it returns an error, which is sent as
 * api/failure.h describes; or it holds the exchange, returns ERR_NONE, and answers later. An answer
 * frees the exchange, and all that is in its arena, on a later turn of the loop.
 */
#ifndef PORTAL_EXCHANGE_H
#define PORTAL_EXCHANGE_H

#include <event2/buffer.h>
#include <event2/http.h>
#include <jansson.h>

#include "api/failure.h"
#include "model/portal.pb-c.h"
#include "portal/portal.h"

struct exchange {
    struct portal *portal;
    struct arena arena;
    struct evhttp_request *http;
    const char *address; /* the peer's, as a number */
    const char *operation;
    const Owner *user;                /* NULL on a public route */
    const struct door_caller *caller; /* what proved that; a valet is started with it */
    json_t *parameters;               /* as in api/handler.h */
    json_t *body;
    struct exchange_state *state;
};

typedef enum err_code portal_fn(struct exchange *exchange, struct err *err);

/* A table of these ends with an empty row, and is listed in portal/tables.h. */
struct portal_handler {
    const char *operation;
    portal_fn *serve;
};

/* Of the request. NULL if it is absent. */
const char *exchange_header(const struct exchange *exchange, const char *name);

/* Frees the request's body, which until then counts against everyone's limit. */
void exchange_drop_input(struct exchange *exchange);

/* Before the answer. */
void exchange_add_header(struct exchange *exchange, const char *name, const char *value);
void exchange_set_header(struct exchange *exchange, const char *name, const char *value);

/* Each answers, and yields ERR_NONE. exchange_answer takes over `value`. */
enum err_code exchange_answer(struct exchange *exchange, unsigned status, json_t *value);
enum err_code exchange_answer_bytes(struct exchange *exchange, unsigned status, const char *type,
                                    const void *bytes, size_t length);
enum err_code exchange_fail(struct exchange *exchange, const struct err *err);
#define exchange_refuse(exchange, status, code, ...) \
    exchange_answer(exchange, status, failure_json(code, __VA_ARGS__))

/* 200, with bytes that last as long as the portal, and so are not copied. */
enum err_code exchange_answer_lasting(struct exchange *exchange, const char *type,
                                      const void *bytes, size_t length);

/* `run` is called as the exchange ends, however that comes about. */
void exchange_at_end(struct exchange *exchange, void (*run)(void *context), void *context);

/* These come only from the loop, and not after the answer has ended. */
struct exchange_watcher {
    /* The caller hung up, or the portal is stopping. The exchange must not be used again. */
    void (*gone)(void *context);
    /* Optional: all of the body so far has been written. */
    void (*drained)(void *context);
};

/* `watcher` may be NULL, and must outlive the exchange. A later hold replaces an earlier one. */
void exchange_hold(struct exchange *exchange, const struct exchange_watcher *watcher,
                   void *context);

/* A body in pieces, for a held exchange, which may last for ever. `length` is -1 if it is unknown.
 * Whoever adds to it watches exchange_queued_bytes, and waits for `drained` or gives up. */
void exchange_begin_body(struct exchange *exchange, unsigned status, const char *type,
                         int64_t length);
void exchange_add_body(struct exchange *exchange, const void *bytes, size_t length);
size_t exchange_queued_bytes(const struct exchange *exchange);
void exchange_end_body(struct exchange *exchange);

/* Ends the exchange by closing its connection, with whatever is still queued. */
void exchange_abort(struct exchange *exchange);

/* The same, for one who does not hold it: whoever does is told that it is gone. */
void exchange_interrupt(struct exchange *exchange);

/* For a held exchange: answers 101 with the headers that were added, and lends the connection. Its
 * borrower gives it callbacks, and ends with exchange_abort unless told that it is gone. */
struct bufferevent *exchange_upgrade(struct exchange *exchange);

#endif
