#include "api/worker.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "api/idempotency.h"
#include "api/response.h"
#include "api/tables.h"
#include "model/wire.h"
#include "net/frame.h"

static const struct api_handler *find_handler(const char *operation)
{
#define LIST(name) name,
    static const struct api_handler *const tables[] = {API_TABLES(LIST)};
    for (size_t i = 0; i < COUNT_OF(tables); i++)
        for (const struct api_handler *row = tables[i]; row->operation; row++)
            if (strcmp(row->operation, operation) == 0)
                return row;
    return NULL;
}

static enum err_code handle(struct api_request *request, const ApiRequest *asked, struct err *err)
{
    const struct api_handler *handler = find_handler(asked->operation);
    if (!handler)
        return err_set(err, ERR_SYSTEM, "drover-valet has no handler for %s", asked->operation);
    request->response->detail = handler->detail;
    request->parameters =
        *asked->parameters ? json_loads(asked->parameters, 0, NULL) : json_object();
    if (asked->body_is_json)
        request->body = json_loadb(request->bytes, request->length, JSON_DECODE_ANY, NULL);
    if (!request->parameters || (asked->body_is_json && !request->body))
        return err_set(err, ERR_SYSTEM, "the portal's request is malformed");
    return idempotency_serve(request, handler, err);
}

/* False if there can be no further request. */
static bool serve_one(int fd, const void *frame, size_t length)
{
    AUTO_ARENA struct arena arena = {0};
    const ApiRequest *asked = wire_unpack(&arena, &api_request__descriptor, frame, length);
    if (!asked)
        return false;
    struct api_response response = {.fd = fd, .head = API_ANSWER__INIT};
    struct api_request request = {
        .operation = asked->operation,
        .arena = &arena,
        .bytes = asked->body.len ? (const void *)asked->body.data : "",
        .length = asked->body.len,
        .idempotency_key = *asked->idempotency_key ? asked->idempotency_key : NULL,
        .response = &response,
    };
    struct err err;
    response_finish(&request, handle(&request, asked, &err) ? &err : NULL);
    json_decref(request.parameters);
    json_decref(request.body);
    return response.stage != RESPONSE_OVER;
}

void worker_serve(int fd)
{
    __attribute__((cleanup(frame_reader_free))) struct frame_reader reader = {0};
    for (;;) {
        const void *frame = NULL;
        size_t length = 0;
        enum frame_status status = frame_reader_next(&reader, &frame, &length);
        if (status == FRAME_TOO_BIG || (status == FRAME_READY && !serve_one(fd, frame, length)))
            return;
        if (status == FRAME_PARTIAL && TEMP_FAILURE_RETRY(frame_reader_fill(&reader, fd)) <= 0)
            return;
    }
}

void worker_turn_away(int fd, const struct err *why)
{
    struct api_response response = {.fd = fd, .head = API_ANSWER__INIT};
    response_finish(&(struct api_request){.response = &response}, why);
}
