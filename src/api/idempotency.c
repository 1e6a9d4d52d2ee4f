#include "api/idempotency.h"

#include <glib.h>
#include <string.h>

#include "api/failure.h"
#include "api/resources/arguments.h"
#include "api/response.h"
#include "base/alloc.h"
#include "model/wire.h"
#include "net/call_key.h"
#include "net/client.h"

enum {
    DIGEST_LETTERS = 32,
    MOST_KEPT_BYTES = 15000,
    STATUS_NO_CONTENT = 204,
    STATUS_CONFLICT = 409,
};

static void add_json(GChecksum *sum, const json_t *value)
{
    AUTO_FREE char *text = json_dumps(value, JSON_SORT_KEYS | JSON_COMPACT | JSON_ENCODE_ANY);
    g_checksum_update(sum, (const guchar *)(text ? text : ""), -1);
}

/* As call_key.h has it. Neither the order of keys nor the blanks between them count. */
static char *name_request(const struct api_request *request)
{
    g_autoptr(GChecksum) sum = g_checksum_new(G_CHECKSUM_SHA256);
    g_checksum_update(sum, (const guchar *)request->operation, -1);
    add_json(sum, request->parameters);
    if (request->body)
        add_json(sum, request->body);
    else
        g_checksum_update(sum, request->bytes, (gssize)request->length);
    g_autofree char *key =
        g_compute_checksum_for_string(G_CHECKSUM_SHA256, request->idempotency_key, -1);
    return arena_printf(request->arena, "%.*s %.*s", DIGEST_LETTERS, key, DIGEST_LETTERS,
                        g_checksum_get_string(sum));
}

/* Under the key that a single call would have, so one key cannot serve both kinds of request. */
static enum err_code exchange_receipt(struct api_request *request, const char *name,
                                      const struct buf *given, Reply **reply, struct err *err)
{
    Receipt receipt = RECEIPT__INIT;
    receipt.body = (ProtobufCBinaryData){given->len, (uint8_t *)given->data};
    call_key_choose(name);
    return client_ask(CALL__BODY_KEEP_RECEIPT, &receipt, request->arena, reply, err);
}

void idempotency_note_answer(struct api_request *request, unsigned status, const char *type,
                             const void *bytes, size_t length)
{
    const char *name = g_steal_pointer(&request->response->receipt_name);
    if (!name || status / 100 != 2)
        return;
    ApiAnswer answer = request->response->head;
    answer.status = status;
    answer.type = (char *)type;
    answer.body = (ProtobufCBinaryData){length, (uint8_t *)bytes};
    AUTO_FREE char *apology = NULL;
    if (length > MOST_KEPT_BYTES || request->response->is_secret) {
        answer.status = STATUS_CONFLICT;
        answer.type = API_JSON;
        apology = failure_or_text(
            failure_json("already_done", "this request took effect, but its answer was secret or "
                                         "too long, and was not kept"),
            &answer.status);
        answer.body = (ProtobufCBinaryData){strlen(apology), (uint8_t *)apology};
    }
    AUTO_BUF struct buf packed = {0};
    wire_pack(&packed, &answer);
    /* The change has been made, so its answer is due even if this fails. */
    struct err unreported;
    (void)!exchange_receipt(request, name, &packed, NULL, &unreported);
}

static enum err_code repeat(struct api_request *request, ProtobufCBinaryData kept, struct err *err)
{
    const ApiAnswer *answer =
        wire_unpack(request->arena, &api_answer__descriptor, kept.data, kept.len);
    if (!answer)
        return err_set(err, ERR_DAMAGED, "the answer that was kept for this key is malformed");
    for (size_t i = 0; i < answer->n_headers; i++)
        api_add_header(request, answer->headers[i]->name, answer->headers[i]->value);
    return api_answer_bytes(request, answer->status, answer->type, answer->body.data,
                            answer->body.len);
}

static enum err_code serve_with_key(struct api_request *request, const struct api_handler *handler,
                                    struct err *err)
{
    const char *name = name_request(request);
    if (handler->is_one_call) {
        call_key_choose(name);
        return handler->serve(request, err);
    }
    Reply *reply = NULL;
    TRY(exchange_receipt(request, name, &(struct buf){0}, &reply, err));
    if (reply->receipt->body.len > 0)
        return repeat(request, reply->receipt->body, err);
    request->response->receipt_name = name;
    request->response->is_secret = handler->is_secret;
    call_key_choose(arena_printf(request->arena, "+%s", name));
    TRY(handler->serve(request, err));
    if (request->response->stage == RESPONSE_UNSENT)
        idempotency_note_answer(request, STATUS_NO_CONTENT, "", NULL, 0);
    return ERR_NONE;
}

enum err_code idempotency_serve(struct api_request *request, const struct api_handler *handler,
                                struct err *err)
{
    const char *reason = json_string_value(argument(request, "reason"));
    if (reason)
        TRY(client_set_reason(NULL, NULL, reason, err));
    enum err_code code = request->idempotency_key ? serve_with_key(request, handler, err)
                                                  : handler->serve(request, err);
    call_key_choose(NULL);
    if (reason)
        client_forget_reason();
    return code;
}
