#include "portal/apps/body.h"

#include <inttypes.h>
#include <string.h>

#include "base/number.h"

enum {
    LONGEST_LINE = 8 << 10,
    MOST_HEX_DIGITS = 15,
};

enum err_code body_begin(struct body *body, const struct head *head, enum body_state unframed,
                         struct err *err)
{
    const char *coding = head_get(head, "Transfer-Encoding");
    const char *length = head_get(head, "Content-Length");
    *body = (struct body){unframed};
    if (head_count(head, "Transfer-Encoding") + head_count(head, "Content-Length") > 1)
        return err_set(err, ERR_INVALID, "the body's length is given twice");
    if (coding && strcasecmp(coding, "chunked") != 0)
        return err_set(err, ERR_INVALID, "the only Transfer-Encoding that is known is chunked");
    if (length && (!number_scan(&length, &body->left) || *length))
        return err_set(err, ERR_INVALID, "Content-Length is not a number");
    if (coding)
        body->state = BODY_CHUNK_SIZE;
    else if (length)
        body->state = body->left ? BODY_COUNTED : BODY_DONE;
    return ERR_NONE;
}

static enum err_code begin_chunk(struct body *body, const char *line, struct evbuffer *output,
                                 struct err *err)
{
    size_t digits = strspn(line, "0123456789abcdefABCDEF");
    if (digits == 0 || digits > MOST_HEX_DIGITS || !strchr("; \t", line[digits]))
        return err_set(err, ERR_INVALID, "a chunk's size is malformed");
    body->left = strtoull(line, NULL, 16);
    body->state = body->left ? BODY_CHUNK : BODY_TRAILERS;
    evbuffer_add_printf(output, "%" PRIx64 "\r\n", body->left);
    return ERR_NONE;
}

static enum err_code take_line(struct body *body, const char *line, size_t length,
                               struct evbuffer *output, struct err *err)
{
    if (body->state == BODY_CHUNK_SIZE)
        return begin_chunk(body, line, output, err);
    if (length > 0 && body->state == BODY_CHUNK_END)
        return err_set(err, ERR_INVALID, "a chunk is longer than it says");
    if (length == 0) {
        evbuffer_add(output, "\r\n", 2);
        body->state = body->state == BODY_CHUNK_END ? BODY_CHUNK_SIZE : BODY_DONE;
    }
    return ERR_NONE;
}

static void move_counted(struct body *body, struct evbuffer *input, struct evbuffer *output)
{
    size_t count = LESSER(evbuffer_get_length(input), body->left);
    evbuffer_remove_buffer(input, output, count);
    body->left -= count;
    if (body->left == 0)
        body->state = body->state == BODY_CHUNK ? BODY_CHUNK_END : BODY_DONE;
}

enum err_code body_move(struct body *body, struct evbuffer *input, struct evbuffer *output,
                        struct err *err)
{
    while (body->state != BODY_DONE && evbuffer_get_length(input) > 0) {
        if (body->state == BODY_UNTIL_CLOSE) {
            evbuffer_add_buffer(output, input);
        } else if (body->state == BODY_COUNTED || body->state == BODY_CHUNK) {
            move_counted(body, input, output);
        } else {
            size_t length = 0;
            AUTO_FREE char *line = evbuffer_readln(input, &length, EVBUFFER_EOL_CRLF);
            if ((line ? length : evbuffer_get_length(input)) > LONGEST_LINE)
                return err_set(err, ERR_INVALID, "a line between chunks is too long");
            if (!line)
                break;
            TRY(take_line(body, line, length, output, err));
        }
    }
    return ERR_NONE;
}
