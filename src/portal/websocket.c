#include "portal/websocket.h"

#ifdef DROVER_WSLAY
#include <errno.h>
#include <event2/bufferevent.h>
#include <glib.h>
#include <openssl/sha.h>
#include <string.h>
#include <unistd.h>
#include <wslay/wslay.h>

#include "model/wire.h"
#include "net/frame.h"
#include "net/haste.h"

#define ACCEPT_SALT "258EAFA5-E914-47DA-95CA-C5AB0DC85B11" /* RFC 6455 */

enum {
    KEY_LENGTH = 24,
    LONGEST_MESSAGE = 1 << 20,
    MOST_QUEUED_BYTES = 256 << 10,
    MOST_UNREAD_BYTES = 64 << 10,
    READ_BYTES = 64 << 10,
    PING_PERIOD_S = 30, /* so that a proxy in front does not take it for idle */
};

struct websocket {
    struct exchange *exchange;
    struct bufferevent *caller;
    wslay_event_context_ptr protocol;
    ApiSwitch kind;
    int stream;
    struct event *readable;
    struct event *writable;
    struct event *pinging;
    struct frame_reader from_stream;
    struct evbuffer *to_stream;
    bool stream_has_ended;
};

enum err_code websocket_check(const struct exchange *exchange, struct err *err)
{
    const char *upgrade = exchange_header(exchange, "Upgrade");
    const char *key = exchange_header(exchange, "Sec-WebSocket-Key");
    if (!upgrade || strcasecmp(upgrade, "websocket") != 0 || !key || strlen(key) != KEY_LENGTH ||
        g_strcmp0(exchange_header(exchange, "Sec-WebSocket-Version"), "13") != 0)
        return err_set(err, ERR_INVALID, "this address takes only a WebSocket, of version 13");
    return ERR_NONE;
}

static void websocket_free(void *context)
{
    struct websocket *socket = context;
    event_free(socket->readable);
    event_free(socket->writable);
    event_free(socket->pinging);
    haste_close(&socket->stream);
    wslay_event_context_free(socket->protocol);
    frame_reader_free(&socket->from_stream);
    evbuffer_free(socket->to_stream);
    free(socket);
}

static void hang_up(struct websocket *socket)
{
    exchange_abort(socket->exchange);
    websocket_free(socket);
}

static size_t queued_for_caller(const struct websocket *socket)
{
    return evbuffer_get_length(bufferevent_get_output(socket->caller));
}

static ssize_t take_input(wslay_event_context_ptr protocol, uint8_t *bytes, size_t room,
                          UNUSED int flags, void *context)
{
    const struct websocket *socket = context;
    bool has_room = evbuffer_get_length(socket->to_stream) < MOST_QUEUED_BYTES &&
                    queued_for_caller(socket) < 2 * (size_t)LONGEST_MESSAGE;
    size_t taken = has_room ? bufferevent_read(socket->caller, bytes, room) : 0;
    if (taken > 0)
        return (ssize_t)taken;
    wslay_event_set_error(protocol, WSLAY_ERR_WOULDBLOCK);
    return -1;
}

static ssize_t give_output(UNUSED wslay_event_context_ptr protocol, const uint8_t *bytes,
                           size_t length, UNUSED int flags, void *context)
{
    bufferevent_write(((struct websocket *)context)->caller, bytes, length);
    return (ssize_t)length;
}

static void on_message(UNUSED wslay_event_context_ptr protocol,
                       const struct wslay_event_on_msg_recv_arg *heard, void *context)
{
    struct websocket *socket = context;
    if (wslay_is_ctrl_frame(heard->opcode) || socket->stream_has_ended)
        return;
    if (socket->kind == API_SWITCH__SWITCH_TO_BYTES) {
        if (heard->msg_length > 0)
            evbuffer_add(socket->to_stream, heard->msg, heard->msg_length);
        return;
    }
    SocketMessage message = SOCKET_MESSAGE__INIT;
    message.data = (ProtobufCBinaryData){heard->msg_length, (uint8_t *)heard->msg};
    message.is_text = heard->opcode == WSLAY_TEXT_FRAME;
    AUTO_BUF struct buf frame = {0};
    frame_pack(&frame, &message);
    evbuffer_add(socket->to_stream, frame.data, frame.len);
}

static void watch(struct event *event, bool is_wanted)
{
    if (is_wanted)
        event_add(event, NULL);
    else
        event_del(event);
}

/* Moves all that can move, and then waits for whatever holds up the rest. */
static void pump(struct websocket *socket)
{
    wslay_event_context_ptr protocol = socket->protocol;
    bool failed = wslay_event_recv(protocol) != 0 || wslay_event_send(protocol) != 0;
    /* A close would overtake the messages that are queued, so it comes after they are sent. */
    if (!failed && socket->stream_has_ended &&
        wslay_event_queue_close(protocol, WSLAY_CODE_NORMAL_CLOSURE, NULL, 0) == 0)
        failed = wslay_event_send(protocol) != 0;
    size_t for_stream = evbuffer_get_length(socket->to_stream);
    bool is_closing = wslay_event_get_close_sent(protocol);
    bool is_over = is_closing && !wslay_event_want_read(protocol) &&
                   queued_for_caller(socket) == 0 && for_stream == 0;
    if (failed || is_over) {
        hang_up(socket);
        return;
    }
    /* A high-water mark would do this, but libevent 2.1 spins while one is reached. */
    if (evbuffer_get_length(bufferevent_get_input(socket->caller)) >= MOST_UNREAD_BYTES)
        bufferevent_disable(socket->caller, EV_READ);
    else if (!(bufferevent_get_enabled(socket->caller) & EV_READ))
        bufferevent_enable(socket->caller, EV_READ);
    watch(socket->writable, for_stream > 0);
    watch(socket->readable, !is_closing && queued_for_caller(socket) < MOST_QUEUED_BYTES);
}

static void queue(struct websocket *socket, uint8_t opcode, const void *bytes, size_t length)
{
    wslay_event_queue_msg(socket->protocol, &(struct wslay_event_msg){opcode, bytes, length});
}

static bool pass_on_messages(struct websocket *socket)
{
    const void *body = NULL;
    size_t length = 0;
    while (frame_reader_next(&socket->from_stream, &body, &length) == FRAME_READY) {
        AUTO_ARENA struct arena arena = {0};
        const SocketMessage *message =
            wire_unpack(&arena, &socket_message__descriptor, body, length);
        if (!message)
            return false;
        queue(socket, message->is_text ? WSLAY_TEXT_FRAME : WSLAY_BINARY_FRAME, message->data.data,
              message->data.len);
    }
    return socket->from_stream.bytes.len - socket->from_stream.taken <= LONGEST_MESSAGE;
}

/* False at its end. */
static bool read_stream(struct websocket *socket)
{
    IN_HASTE;
    if (socket->kind == API_SWITCH__SWITCH_TO_MESSAGES) {
        ssize_t got = frame_reader_fill(&socket->from_stream, socket->stream);
        return got > 0 ? pass_on_messages(socket) : got < 0 && errno == EAGAIN;
    }
    char bytes[READ_BYTES];
    ssize_t got = read(socket->stream, bytes, sizeof bytes);
    if (got > 0)
        queue(socket, WSLAY_BINARY_FRAME, bytes, (size_t)got);
    return got > 0 || (got < 0 && (errno == EAGAIN || errno == EINTR));
}

static void on_stream(evutil_socket_t fd, short what, void *context)
{
    struct websocket *socket = context;
    if (what & EV_READ && !read_stream(socket))
        socket->stream_has_ended = true;
    if (socket->stream_has_ended ||
        (what & EV_WRITE && evbuffer_write(socket->to_stream, fd) < 0 && errno != EAGAIN))
        evbuffer_drain(socket->to_stream, SIZE_MAX);
    pump(socket);
}

/* A caller who has had the close for a whole period is not waited for. */
static void on_ping_due(UNUSED evutil_socket_t fd, UNUSED short what, void *context)
{
    struct websocket *socket = context;
    if (wslay_event_get_close_sent(socket->protocol) && queued_for_caller(socket) == 0) {
        hang_up(socket);
        return;
    }
    queue(socket, WSLAY_PING, NULL, 0);
    pump(socket);
}

static void on_caller(UNUSED struct bufferevent *caller, void *socket)
{
    pump(socket);
}

static void on_caller_gone(UNUSED struct bufferevent *caller, UNUSED short what, void *socket)
{
    hang_up(socket);
}

static void add_handshake(struct exchange *exchange)
{
    const char *salted = arena_printf(&exchange->arena, "%s" ACCEPT_SALT,
                                      exchange_header(exchange, "Sec-WebSocket-Key"));
    uint8_t digest[SHA_DIGEST_LENGTH];
    SHA1((const uint8_t *)salted, strlen(salted), digest);
    g_autofree char *accept = g_base64_encode(digest, sizeof digest);
    exchange_set_header(exchange, "Upgrade", "websocket");
    exchange_set_header(exchange, "Connection", "Upgrade");
    exchange_set_header(exchange, "Sec-WebSocket-Accept", accept);
}

void websocket_join(struct exchange *exchange, int stream, ApiSwitch kind)
{
    static const struct exchange_watcher watcher = {websocket_free};
    static const struct wslay_event_callbacks callbacks = {
        .recv_callback = take_input,
        .send_callback = give_output,
        .on_msg_recv_callback = on_message,
    };
    struct event_base *loop = exchange->portal->loop;
    struct websocket *socket = xmalloc(sizeof *socket);
    add_handshake(exchange);
    exchange_hold(exchange, &watcher, socket);
    *socket = (struct websocket){
        .exchange = exchange,
        .caller = exchange_upgrade(exchange),
        .kind = kind,
        .stream = stream,
        .readable = event_new(loop, stream, EV_READ | EV_PERSIST, on_stream, socket),
        .writable = event_new(loop, stream, EV_WRITE | EV_PERSIST, on_stream, socket),
        .pinging = event_new(loop, -1, EV_PERSIST, on_ping_due, socket),
        .to_stream = evbuffer_new(),
    };
    if (wslay_event_context_server_init(&socket->protocol, &callbacks, socket) != 0)
        abort(); /* out of memory */
    wslay_event_config_set_max_recv_msg_length(socket->protocol, LONGEST_MESSAGE);
    bufferevent_setwatermark(socket->caller, EV_READ, 0, 0);
    bufferevent_setcb(socket->caller, on_caller, on_caller, on_caller_gone, socket);
    event_add(socket->pinging, &(struct timeval){PING_PERIOD_S, 0});
    pump(socket);
}
#else
enum err_code websocket_check(UNUSED const struct exchange *exchange, struct err *err)
{
    return err_set(err, ERR_UNSUPPORTED,
                   "this portal was built without wslay, so it has no WebSockets");
}

void websocket_join(UNUSED struct exchange *exchange, UNUSED int stream, UNUSED ApiSwitch kind)
{
    abort(); /* no request passes the check */
}
#endif
