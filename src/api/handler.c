#include "api/handler.h"

#include <errno.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "api/idempotency.h"
#include "api/response.h"
#include "base/text.h"
#include "model/wire.h"
#include "net/frame.h"

const void *api_detail(const struct api_request *request)
{
    return request->response->detail;
}

const char *api_text(const struct api_request *request, const char *name)
{
    return json_string_value(json_object_get(request->parameters, name));
}

int64_t api_integer(const struct api_request *request, const char *name)
{
    return json_integer_value(json_object_get(request->parameters, name));
}

bool api_flag(const struct api_request *request, const char *name)
{
    return json_is_true(json_object_get(request->parameters, name));
}

void api_add_header(struct api_request *request, const char *name, const char *value)
{
    AUTO_BUF struct buf printable = {0};
    text_add_printable(&printable, value);
    ApiHeader *header = wire_new(request->arena, &api_header__descriptor);
    header->name = arena_strdup(request->arena, name);
    header->value = arena_strdup(request->arena, buf_text(&printable));
    ApiAnswer *head = &request->response->head;
    ARENA_PUSH(request->arena, head->headers, head->n_headers, header);
}

static void send_piece(struct api_response *response, const ApiAnswer *piece)
{
    AUTO_BUF struct buf frame = {0};
    frame_pack(&frame, piece);
    for (size_t done = 0; done < frame.len && response->stage != RESPONSE_OVER;) {
        ssize_t sent = TEMP_FAILURE_RETRY(
            send(response->fd, frame.data + done, frame.len - done, MSG_NOSIGNAL));
        if (sent < 0)
            response->stage = RESPONSE_OVER;
        else
            done += (size_t)sent;
    }
}

static void send_head(struct api_response *response, unsigned status, const char *type,
                      enum response_stage then)
{
    response->head.status = status;
    response->head.type = (char *)type;
    response->stage = then;
    send_piece(response, &response->head);
}

void api_begin_body(struct api_request *request, unsigned status, const char *type, int64_t length)
{
    request->response->head.more = true;
    request->response->head.length = length;
    send_head(request->response, status, type, RESPONSE_IN_PIECES);
}

enum err_code api_add_body(struct api_request *request, const void *bytes, size_t length,
                           struct err *err)
{
    ApiAnswer piece = API_ANSWER__INIT;
    piece.more = true;
    for (size_t at = 0; at < length && request->response->stage != RESPONSE_OVER;
         at += piece.body.len) {
        piece.body.data = (uint8_t *)bytes + at;
        piece.body.len = LESSER(length - at, (size_t)API_PIECE_BYTES);
        send_piece(request->response, &piece);
    }
    if (request->response->stage == RESPONSE_OVER)
        return err_set(err, ERR_UNREACHABLE, "the caller has gone");
    return ERR_NONE;
}

enum err_code api_answer_bytes(struct api_request *request, unsigned status, const char *type,
                               const void *bytes, size_t length)
{
    idempotency_note_answer(request, status, type, bytes, length);
    if (length <= API_PIECE_BYTES) {
        request->response->head.body = (ProtobufCBinaryData){length, (uint8_t *)bytes};
        send_head(request->response, status, type, RESPONSE_SENT);
        return ERR_NONE;
    }
    struct err gone;
    api_begin_body(request, status, type, (int64_t)length);
    if (api_add_body(request, bytes, length, &gone))
        request->response->stage = RESPONSE_OVER;
    return ERR_NONE;
}

enum err_code api_answer(struct api_request *request, unsigned status, json_t *value)
{
    AUTO_FREE char *text = failure_or_text(value, &status);
    return api_answer_bytes(request, status, API_JSON, text, strlen(text));
}

int api_hangup_fd(const struct api_request *request)
{
    return request->response->fd;
}

/* The portal sends one byte once it has stopped reading frames. */
int api_switch(struct api_request *request, ApiSwitch kind)
{
    struct api_response *response = request->response;
    response->head.switch_to = kind;
    send_head(response, 101, "", RESPONSE_SENT);
    response->stage = RESPONSE_OVER;
    char go_on = 0;
    if (TEMP_FAILURE_RETRY(read(response->fd, &go_on, 1)) != 1)
        shutdown(response->fd, SHUT_RDWR);
    return response->fd;
}

void response_finish(struct api_request *request, const struct err *failure)
{
    struct api_response *response = request->response;
    if (response->stage == RESPONSE_UNSENT && failure) {
        struct failure_kind kind = failure_kind_of(failure->code);
        response->head.n_headers = 0;
        api_refuse(request, kind.status, kind.code, "%s", failure->message);
    } else if (response->stage == RESPONSE_UNSENT) {
        send_head(response, 204, "", RESPONSE_SENT);
    } else if (response->stage == RESPONSE_IN_PIECES) {
        ApiAnswer last = API_ANSWER__INIT;
        last.broken = failure != NULL;
        send_piece(response, &last);
    }
}
