#include "controller/local_socket.h"

#include <unistd.h>

#include "controller/conversation.h"
#include "controller/serving.h"
#include "net/channel.h"
#include "net/refusal.h"
#include "net/unix.h"

/* False if it was too much, and the connection is gone. */
static bool account(struct connection *connection)
{
    struct channel *channel = connection->carrier;
    size_t queued = channel_queued_bytes(channel);
    struct err err;
    if (!load_hold(&connection->load,
                   connection->arena.used + queued + channel_partial_bytes(channel), &err))
        return true;
    AUTO_BUF struct buf frame = {0};
    refusal_pack(&frame, &err);
    channel_send_frames(channel, frame.data, frame.len);
    connection_close(connection);
    return false;
}

static bool send_frame(struct connection *connection, const struct letter *letter)
{
    if (letter->frame.len > 0)
        channel_send_frames(connection->carrier, letter->frame.data, letter->frame.len);
    return account(connection) && channel_queued_bytes(connection->carrier) == 0;
}

static void close_channel(struct connection *connection, UNUSED const char *why)
{
    channel_free(connection->carrier);
}

static void on_frame(void *connection, const void *body, size_t length)
{
    conversation_heard(connection, body, length);
}

static void on_closed(void *context)
{
    struct connection *connection = context;
    connection->hung_up = true;
    connection_close(connection);
}

static void on_drained(void *connection)
{
    if (account(connection))
        serving_go_on(connection);
}

static void on_partial(void *connection)
{
    account(connection);
}

static enum err_code admit(struct connection *connection, int fd, struct err *err)
{
    struct server *server = connection->server;
    TRY(unix_identify(fd, &connection->identity, &connection->arena, err));
    uint32_t uid = connection->identity.uid;
    if (uid != geteuid() && !server->serves_everyone)
        return err_set(err, ERR_DENIED, "this cluster belongs to uid %u, and serves only them",
                       geteuid());
    connection->caller.is_administrator = server_is_owned_by(uid);
    if (connection->caller.is_administrator)
        return ERR_NONE;
    return load_begin(&connection->load, server->local_loads, uid, err);
}

void local_socket_accept(void *context, int fd)
{
    static const struct carriage carriage = {send_frame, close_channel};
    static const struct channel_handlers handlers = {on_frame, on_closed, on_drained, on_partial};
    struct server *server = context;
    struct connection *connection = connection_new(server, &carriage, NULL);
    struct err err;
    if (admit(connection, fd, &err)) {
        refusal_turn_away(fd, &err);
        connection_close(connection);
        return;
    }
    connection->carrier = channel_new_to_user(server->loop, fd, &handlers, connection);
}
