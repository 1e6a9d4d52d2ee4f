#include "net/dial.h"

#include <errno.h>
#include <string.h>

#include "base/io.h"
#include "model/release.h"
#include "model/wire.h"
#include "net/unix.h"

enum {
    LONGEST_PAUSE_MS = 500
};

void dial_start_call(struct dial *dial, const char *node_socket, const NodeCall *call)
{
    *dial = (struct dial){.node_socket = node_socket, .fd = unix_connect(node_socket)};
    dial->connect_errno = errno;
    NodeCall stamped = *call;
    stamped.release = release_own();
    frame_pack(&dial->request, &stamped);
}

void dial_start(struct dial *dial, const char *node_socket, const Grant *grant, uint32_t share)
{
    Dial body = DIAL__INIT;
    body.grant = (Grant *)grant;
    body.share = share;
    NodeCall call = NODE_CALL__INIT;
    call.body_case = NODE_CALL__BODY_DIAL;
    call.dial = &body;
    dial_start_call(dial, node_socket, &call);
}

void dial_free(struct dial *dial)
{
    io_close(&dial->fd);
    buf_free(&dial->request);
    frame_reader_free(&dial->input);
    arena_free(&dial->arena);
    *dial = (struct dial){.fd = -1};
}

/* An agent that turns a caller away may hang up without reading, and its reason is still there. */
static bool send_request(struct dial *dial)
{
    while (dial->sent < dial->request.len) {
        ssize_t sent = unix_send(dial->fd, dial->request.data + dial->sent,
                                 dial->request.len - dial->sent, -1);
        if (sent < 0 && errno == EAGAIN)
            return false;
        dial->sent = sent < 0 ? dial->request.len : dial->sent + (size_t)sent;
    }
    return true;
}

static enum dial_state judge(struct dial *dial, const void *body, size_t length, struct err *err)
{
    NodeReply *reply = body ? wire_unpack(&dial->arena, &node_reply__descriptor, body, length) : 0;
    if (!reply) {
        err_fill(err, ERR_INVALID, "the node's reply is malformed");
        return DIAL_NEVER;
    }
    if (reply->code == ERR_NONE) {
        dial->reply = reply;
        return DIAL_CONNECTED;
    }
    err_fill(err, reply->code, "%s", reply->message);
    return reply->code == ERR_TRY_LATER || reply->code == ERR_UNREACHABLE ? DIAL_AGAIN : DIAL_NEVER;
}

enum dial_state dial_advance(struct dial *dial, struct err *err)
{
    if (dial->fd < 0 && dial->connect_errno == ENOENT) {
        err_fill(err, ERR_UNSUPPORTED,
                 "this machine has no agent at %s to reach steps through: use a login node, or "
                 "have this one join the cluster as such",
                 dial->node_socket);
        return DIAL_NEVER;
    }
    if (dial->fd < 0) {
        err_fill(err, ERR_UNREACHABLE, "cannot reach this host's agent at %s: %s",
                 dial->node_socket, strerror(dial->connect_errno));
        return DIAL_AGAIN;
    }
    if (!send_request(dial))
        return DIAL_WAITING;
    const void *body = NULL;
    size_t length = 0;
    while (frame_reader_next(&dial->input, &body, &length) == FRAME_PARTIAL) {
        ssize_t got = frame_reader_fill_one(&dial->input, dial->fd, NULL);
        if (got < 0 && errno == EAGAIN)
            return DIAL_WAITING;
        if (got <= 0) {
            err_fill(err, ERR_UNREACHABLE, "the connection broke before the node had answered");
            return DIAL_AGAIN;
        }
    }
    return judge(dial, body, length, err);
}

struct pollfd dial_pollfd(const struct dial *dial)
{
    return (struct pollfd){dial->fd, dial->sent < dial->request.len ? POLLOUT : POLLIN};
}

int dial_take(struct dial *dial)
{
    unix_widen(dial->fd);
    return io_take(&dial->fd);
}

int dial_pause_ms(unsigned failures)
{
    return LESSER(1 << LESSER(failures, 10), LONGEST_PAUSE_MS * 2) / 2;
}

bool dial_answer(int connection, const NodeReply *reply)
{
    AUTO_BUF struct buf frame = {0};
    frame_pack(&frame, reply);
    return unix_send(connection, frame.data, frame.len, -1) == (ssize_t)frame.len;
}

void dial_refuse(int connection, const struct err *err)
{
    NodeReply reply = NODE_REPLY__INIT;
    reply.code = err->code;
    reply.message = (char *)err->message;
    dial_answer(connection, &reply);
}
