#include "controller/server.h"

#include <errno.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/io.h"
#include "base/paths.h"
#include "controller/conversation.h"
#include "controller/directory.h"
#include "controller/workers.h"
#include "net/frame.h"
#include "net/unix.h"
#include "tls/grant.h"

enum {
    READER_THREADS = 2,
    USUAL_GROUPS = 64,
    LISTEN_PAUSE_US = 100000,
};

struct connection *server_find(const struct server *server, peer_id peer)
{
    return g_hash_table_lookup(server->connections, &peer);
}

static size_t add_load(struct server *server, uint32_t uid, int step)
{
    void *key = GUINT_TO_POINTER(uid);
    size_t load = GPOINTER_TO_SIZE(g_hash_table_lookup(server->loads, key)) + (size_t)step;
    g_hash_table_insert(server->loads, key, GSIZE_TO_POINTER(load));
    return load;
}

void connection_close(struct connection *connection)
{
    struct server *server = connection->server;
    if (connection->channel) {
        channel_free(g_steal_pointer(&connection->channel));
        g_hash_table_remove(server->connections, connection);
        add_load(server, connection->identity.uid, -1);
        conversation_hung_up(connection);
    }
    if (connection->on_worker)
        return;
    conversation_free(connection);
    arena_free(&connection->arena);
    free(connection);
}

static void on_frame(void *connection, const void *body, size_t length)
{
    conversation_heard(connection, body, length);
}

static void on_closed(void *connection)
{
    connection_close(connection);
}

static void on_drained(void *connection)
{
    conversation_go_on(connection);
}

static enum err_code identify(int fd, Owner *identity, struct arena *arena, struct err *err)
{
    struct ucred peer;
    socklen_t length = sizeof peer;
    if (getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &length) < 0)
        return err_sys(err, "cannot tell who is calling");
    identity->uid = peer.uid;
    identity->gid = peer.gid;

    /* If there are more, the kernel says how much room they need. */
    length = USUAL_GROUPS * sizeof(gid_t);
    do {
        identity->groups = arena_alloc(arena, length);
        if (getsockopt(fd, SOL_SOCKET, SO_PEERGROUPS, identity->groups, &length) == 0) {
            identity->n_groups = length / sizeof(gid_t);
            return ERR_NONE;
        }
    } while (errno == ERANGE);
    return err_sys(err, "cannot tell the caller's groups");
}

static enum err_code admit(struct connection *connection, int fd, struct err *err)
{
    struct server *server = connection->server;
    TRY(identify(fd, &connection->identity, &connection->arena, err));
    uint32_t uid = connection->identity.uid;
    bool is_owner = uid == geteuid();
    if (!is_owner && geteuid() != 0)
        return err_set(err, ERR_DENIED, "this cluster belongs to uid %u, and serves only them",
                       geteuid());
    if (!is_owner && add_load(server, uid, 0) >= server->most_per_user)
        return err_set(err, ERR_TRY_LATER, "you have %zu commands connected, which is the limit",
                       server->most_per_user);
    connection->caller = (struct caller){connection->peer, is_owner, &connection->identity};
    return ERR_NONE;
}

static void turn_away(int fd, struct arena *arena, const struct err *err)
{
    AUTO_BUF struct buf frame = {0};
    frame_pack(&frame, core_refusal(arena, err));
    send(fd, frame.data, frame.len, MSG_NOSIGNAL);
    close(fd);
}

static void on_accept(UNUSED struct evconnlistener *listener, evutil_socket_t fd,
                      UNUSED struct sockaddr *address, UNUSED int length, void *context)
{
    static const struct channel_handlers handlers = {on_frame, on_closed, on_drained};
    struct server *server = context;
    struct connection *connection = xmalloc(sizeof *connection);
    *connection = (struct connection){++server->last_peer, server, .identity = OWNER__INIT};
    struct err err;
    if (admit(connection, fd, &err)) {
        turn_away(fd, &connection->arena, &err);
        connection_close(connection);
        return;
    }
    connection->channel = channel_new(server->loop, fd, &handlers, connection);
    g_hash_table_add(server->connections, connection);
    add_load(server, connection->identity.uid, 1);
}

/* Out of descriptors, most likely. Callers wait in the backlog meanwhile. */
static void on_accept_error(struct evconnlistener *listener, void *context)
{
    struct server *server = context;
    log_warning("cannot accept a connection: %s", strerror(errno));
    evconnlistener_disable(listener);
    event_add(server->listen_again, &(struct timeval){0, LISTEN_PAUSE_US});
}

static void on_listen_again(UNUSED evutil_socket_t fd, UNUSED short what, void *context)
{
    evconnlistener_enable(((struct server *)context)->listener);
}

static void deliver(void *server, peer_id peer, const struct buf *frame)
{
    struct connection *connection = server_find(server, peer);
    if (!connection)
        return;
    if (frame->len > 0)
        channel_send_frames(connection->channel, frame->data, frame->len);
    if (channel_queued_bytes(connection->channel) == 0)
        conversation_go_on(connection);
}

static void cut_all(void *context)
{
    g_autoptr(GList) all = g_hash_table_get_keys(((struct server *)context)->connections);
    for (GList *link = all; link; link = link->next)
        connection_close(link->data);
}

enum err_code server_open(struct server *server, struct event_base *loop, const struct site *site,
                          const char *folder, struct err *err)
{
    *server = (struct server){
        .loop = loop,
        .store_folder = xasprintf("%s/" PATHS_STORE, folder),
        .socket_path = xasprintf("%s/" PATHS_SOCKET, folder),
        .directory = directory_new(loop, conversation_names_found, server),
        .readers = workers_new(loop, READER_THREADS),
        .listen_again = evtimer_new(loop, on_listen_again, server),
        .connections = g_hash_table_new(g_int64_hash, g_int64_equal),
        .loads = g_hash_table_new(NULL, NULL),
        .most_per_user = io_raise_open_file_limit().rlim_max / 4,
    };
    gethostname(server->host, sizeof server->host - 1);
    TRY(grant_key_open(PATHS_GRANT_KEY, &server->grant_key, err));
    TRY(engine_new(loop, site, server->store_folder,
                   (struct engine_hooks){deliver, cut_all, server, server->grant_key},
                   &server->engine, err));
    int fd = unix_listen(server->socket_path, geteuid() == 0 ? 0666 : 0600);
    if (fd < 0)
        return err_sys(err, "cannot listen at %s", server->socket_path);
    server->listener = evconnlistener_new(loop, on_accept, server,
                                          LEV_OPT_CLOSE_ON_FREE | LEV_OPT_CLOSE_ON_EXEC, 0, fd);
    evconnlistener_set_error_cb(server->listener, on_accept_error);
    return ERR_NONE;
}

enum err_code server_close(struct server *server, struct err *err)
{
    if (server->listener) {
        evconnlistener_free(server->listener);
        unlink(server->socket_path);
    }
    cut_all(server);
    workers_free(server->readers);
    directory_free(server->directory);
    enum err_code code = server->engine ? engine_close(server->engine, err) : ERR_NONE;
    event_free(server->listen_again);
    g_hash_table_destroy(server->connections);
    g_hash_table_destroy(server->loads);
    grant_key_free(server->grant_key);
    free(server->store_folder);
    free(server->socket_path);
    return code;
}
