/* handler.h - how a route is served by a process of the user who asked.
 *
 * A handler runs in a worker of the user's valet: one request at a time, in the user's login
 * environment, as an ordinary client of the controller (net/client.h). It may block. The worker
 * goes on to other requests, so a handler leaves its directory, umask, environment and descriptors
 * as it found them.
 *
 * It answers once, or returns an error, which is sent as api/failure.h describes. Returning
 * ERR_NONE without an answer is 204. An error after api_begin_body cuts the response short.
 */
#ifndef API_HANDLER_H
#define API_HANDLER_H

#include <jansson.h>
#include <stdbool.h>
#include <stdint.h>

#include "api/failure.h"
#include "base/arena.h"
#include "base/err.h"
#include "model/portal.pb-c.h"

#define API_JSON "application/json"

enum {
    API_PIECE_BYTES = 256 << 10 /* of a body, in one frame */
};

/* All of it lasts until the handler returns. */
struct api_request {
    const char *operation; /* its operationId */
    struct arena *arena;
    /* Those of the path, query and headers, by name, with their declared types and defaults. */
    json_t *parameters;
    json_t *body;      /* if it is JSON, which fits its schema; else NULL. No defaults are added. */
    const void *bytes; /* the body as it came */
    size_t length;
    const char *idempotency_key; /* NULL if there is none */
    struct api_response *response;
};

typedef enum err_code api_fn(struct api_request *request, struct err *err);

/* A table of these ends with an empty row, and is listed in api/tables.h. */
struct api_handler {
    const char *operation;
    api_fn *serve;
    const void *detail; /* for a function that serves several rows; see api_detail */
    bool is_one_call;   /* its answer follows from one call alone, so needs no receipt; see
                           idempotency.h */
    bool is_secret;     /* so its answer is never kept for a repeat */
};

const void *api_detail(const struct api_request *request);

/* A parameter's value: NULL, 0 or false if it is absent. */
const char *api_text(const struct api_request *request, const char *name);
int64_t api_integer(const struct api_request *request, const char *name);
bool api_flag(const struct api_request *request, const char *name);

/* Before the answer. Both are copied. A control character in the value becomes '?'. The
 * portal passes on only those that portal/guard.c lists. */
void api_add_header(struct api_request *request, const char *name, const char *value);

/* Each of these three yields what the handler should return. api_answer takes over `value`. */
enum err_code api_answer(struct api_request *request, unsigned status, json_t *value);
enum err_code api_answer_bytes(struct api_request *request, unsigned status, const char *type,
                               const void *bytes, size_t length);

/* An error that no err_code stands for, as in (request, 404, "no_such_file", "there is no %s"). */
#define api_refuse(request, status, code, ...) \
    api_answer(request, status, failure_json(code, __VA_ARGS__))

/* A body in pieces, which ends when the handler returns. `length` is -1 if it is unknown. The
 * headers go out at once. api_add_body waits while the caller is slow, and fails once it is gone.
 * A worker that is sending one has no deadline, and does not count among the user's busy ones. */
void api_begin_body(struct api_request *request, unsigned status, const char *type, int64_t length);
MUST_USE enum err_code api_add_body(struct api_request *request, const void *bytes, size_t length,
                                    struct err *err);

/* For a handler that waits between pieces: this becomes readable when the caller is gone. */
int api_hangup_fd(const struct api_request *request);

/* Makes the worker's socket a two-way stream, and lends it; it is blocking. On a route with
 * `x-websocket: true` the portal joins it to the caller's WebSocket: SWITCH_TO_MESSAGES keeps each
 * message whole, as a frame (net/frame.h) of SocketMessage, and SWITCH_TO_BYTES sends binary
 * messages of any size. The worker exits when the handler returns. */
int api_switch(struct api_request *request, ApiSwitch kind);

#endif
