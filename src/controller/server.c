#include "controller/server.h"

#include <fcntl.h>
#include <unistd.h>

#include "base/io.h"
#include "base/paths.h"
#include "controller/broker.h"
#include "controller/call_queue.h"
#include "controller/conversation.h"
#include "controller/denials.h"
#include "controller/failover.h"
#include "controller/head.h"
#include "controller/heartbeat.h"
#include "controller/heirlooms.h"
#include "controller/local_socket.h"
#include "controller/mailer.h"
#include "controller/replies.h"
#include "controller/retention.h"
#include "controller/roster_lookup.h"
#include "controller/search_turns.h"
#include "controller/serving.h"
#include "controller/site_file.h"
#include "controller/submit_hook.h"
#include "controller/workers.h"
#include "core/access/privacy.h"
#include "core/why/outlook.h"
#include "net/unix.h"
#include "tls/grant.h"

enum {
    READER_THREADS = 2,
    DESCRIPTOR_SHARES = 4, /* one user may have one of them */
};

struct connection *server_find(const struct server *server, peer_id peer)
{
    return g_hash_table_lookup(server->connections, &peer);
}

bool server_is_owned_by(uint32_t uid)
{
    return uid == 0 || uid == geteuid();
}

struct connection *connection_new(struct server *server, const struct carriage *carriage,
                                  void *carrier)
{
    struct connection *connection = xmalloc(sizeof *connection);
    *connection = (struct connection){++server->last_peer, server, carriage, carrier,
                                      .identity = OWNER__INIT};
    connection->identity.uid = connection->identity.gid = UINT32_MAX;
    connection->caller =
        (struct caller){connection->peer, .identity = &connection->identity,
                        .roster = roster_lookup_result(server->roster_lookup),
                        .screenings = &connection->screenings, .outlook = outlook_new()};
    g_hash_table_add(server->connections, connection);
    return connection;
}

void connection_drop(struct connection *connection, const char *why)
{
    if (connection->carriage) {
        g_hash_table_remove(connection->server->connections, connection);
        g_steal_pointer(&connection->carriage)->close(connection, why);
        atomic_store(&connection->abandoned, true);
        conversation_hung_up(connection);
    }
    if (connection->on_worker)
        return;
    conversation_free(connection);
    load_end(&connection->load);
    arena_free(&connection->arena);
    free(connection);
}

void connection_close(struct connection *connection)
{
    connection_drop(connection, NULL);
}

static void deliver(void *context, const struct letter *letter)
{
    struct server *server = context;
    if (letter->peer == MAILER_PEER)
        mailer_send(server->mails, server->site, &letter->frame);
    struct connection *connection = server_find(server, letter->peer);
    if (!connection)
        return;
    call_queue_note_delivery(server->call_queue, connection);
    if (connection->carriage->send(connection, letter))
        serving_go_on(connection);
}

static const Reply *prepare(void *server, peer_id peer, const Reply *reply, struct arena *arena)
{
    const struct connection *connection = server_find(server, peer);
    return connection ? privacy_veil(&connection->caller, reply, arena) : NULL;
}

static void close_all(struct server *server, bool has_next_core)
{
    roster_lookup_outdate(server->roster_lookup);
    g_autoptr(GArray) peers = g_array_new(false, false, sizeof(peer_id));
    GHashTableIter each;
    g_hash_table_iter_init(&each, server->connections);
    for (void *peer = NULL; g_hash_table_iter_next(&each, &peer, NULL);)
        g_array_append_vals(peers, peer, 1);
    for (guint i = 0; i < peers->len; i++) {
        struct connection *connection = server_find(server, g_array_index(peers, peer_id, i));
        if (connection && has_next_core && connection->carriage->start_over)
            connection->carriage->start_over(connection);
        else if (connection)
            connection_close(connection);
    }
}

static void cut_all(void *server)
{
    close_all(server, true);
}

static enum err_code listen_locally(struct server *server, struct err *err)
{
    server->socket_fd =
        unix_listen_without_gap(server->socket_path, server->serves_everyone ? 0666 : 0600);
    if (server->socket_fd < 0)
        return err_sys(err, "cannot listen at %s", server->socket_path);
    return ERR_NONE;
}

int server_share_socket(const struct server *server)
{
    return fcntl(server->socket_fd, F_DUPFD_CLOEXEC, 0);
}

static void note_backlog(void *context, bool is_enough)
{
    const struct server *server = context;
    if (server->head)
        head_hold_nodes(server->head, is_enough);
}

static bool has_new_caller(void *server)
{
    return call_queue_has_new_call(((struct server *)server)->call_queue);
}

enum err_code server_lead(struct server *server, struct store *store, struct err *err)
{
    struct engine_host *host = NULL;
    if (engine_host_on_loop(server->loop, &host, err)) {
        store_close(store);
        return err->code;
    }
    TRY(engine_new(host, server->site, store, server->place.term,
                   (struct engine_hooks){deliver, prepare, cut_all, server, server->grant_key,
                                         replies_answer_waiter, note_backlog, has_new_caller},
                   &server->engine, err));
    roster_lookup_restart(server->roster_lookup, engine_core(server->engine));
    heartbeat_start(server);
    retention_start(server);
    server->broker = broker_new(server);
    server->acceptor =
        acceptor_new(server->loop, server_share_socket(server), local_socket_accept, server);
    return server->head ? head_listen(server->head, err) : ERR_NONE;
}

static void stop_serving(struct server *server)
{
    acceptor_free(g_steal_pointer(&server->acceptor));
    broker_free(g_steal_pointer(&server->broker));
    heartbeat_stop(server);
    retention_stop(server);
    close_all(server, false);
}

enum err_code server_step_down(struct server *server, struct err *err)
{
    stop_serving(server);
    if (server->head)
        head_turn_away(server->head, NULL);
    enum err_code code = server->engine ? engine_close(server->engine, err) : ERR_NONE;
    server->engine = NULL;
    return code;
}

static enum err_code lead_alone(struct server *server, struct err *err)
{
    struct store *store = NULL;
    TRY(store_open(&server->place, &store, err));
    if (heirlooms_drop(store, err))
        log_warning("%s", err->message);
    TRY(server_lead(server, store, err));
    site_file_catch_up(server->site_file);
    if (!server->is_head)
        return ERR_NONE;
    TRY(head_new(server, &server->head, err));
    return head_listen(server->head, err);
}

enum err_code server_open(struct server *server, struct event_base *loop, const char *folder,
                          struct err *err)
{
    bool is_head = head_is_in(folder);
    *server = (struct server){
        .loop = loop,
        .folder = folder,
        .is_head = is_head,
        .socket_fd = -1,
        .store_folder = xasprintf("%s/" PATHS_STORE, folder),
        .socket_path = xasprintf("%s/" PATHS_SOCKET, folder),
        .directory = directory_new(loop, serving_resume, server),
        .roster_lookup = roster_lookup_new(loop, serving_resume, server),
        .readers = workers_new(loop, READER_THREADS),
        .forecaster = workers_new(loop, 1),
        .submit_hooks = hook_queue_new(loop, SUBMIT_HOOKS_AT_ONCE),
        .mails = hook_queue_new(loop, MAILS_AT_ONCE),
        .denials = denials_new(),
        .search_turns = search_turns_new(),
        .call_queue = call_queue_new(loop, serving_take_turn),
        .local_loads = loads_new(io_raise_open_file_limit().rlim_max / DESCRIPTOR_SHARES),
        .serves_everyone = is_head || geteuid() == 0,
        .connections = g_hash_table_new(g_int64_hash, g_int64_equal),
    };
    server->site_file = site_file_new(server, folder);
    gethostname(server->host, sizeof server->host - 1);

    /* These two write to the folder itself, which a head's controller cannot do afterwards. */
    TRY(grant_key_open(PATHS_GRANT_KEY, &server->grant_key, err));
    TRY(listen_locally(server, err));
    if (is_head)
        TRY(head_give_up_root(folder, err));
    if (access(PATHS_INHERITED_GRANT_KEY, F_OK) == 0) {
        grant_key_free(g_steal_pointer(&server->grant_key));
        TRY(grant_key_open(PATHS_INHERITED_GRANT_KEY, &server->grant_key, err));
    }

    TRY(site_file_choose_first(server->site_file, err));
    server->database = site_file_choose_database(server->site_file);
    server->place = store_place_at(server->store_folder, server->database);
    return server->database ? failover_new(server, &server->failover, err)
                            : lead_alone(server, err);
}

enum err_code server_close(struct server *server, struct err *err)
{
    if (server->socket_fd >= 0)
        unlink(server->socket_path);
    io_close(&server->socket_fd);
    stop_serving(server);
    workers_free(server->readers);
    workers_free(server->forecaster);
    hook_queue_free(server->submit_hooks);
    directory_free(server->directory);
    enum err_code code = server_step_down(server, err);
    if (failover_close(server->failover, err))
        code = err->code;
    hook_queue_free(server->mails);
    head_free(server->head);
    roster_lookup_free(server->roster_lookup);
    denials_free(server->denials);
    site_file_free(server->site_file);
    g_hash_table_destroy(server->connections);
    g_hash_table_destroy(server->search_turns);
    call_queue_free(server->call_queue);
    loads_free(server->local_loads);
    grant_key_free(server->grant_key);
    free(server->store_folder);
    free(server->database);
    free(server->socket_path);
    return code;
}
