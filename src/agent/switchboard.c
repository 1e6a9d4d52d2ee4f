#include "agent/switchboard.h"

#include <errno.h>
#include <stdio.h>
#include <sys/socket.h>
#include <unistd.h>

#include "agent/helpers.h"
#include "agent/route.h"
#include "agent/splice.h"
#include "base/io.h"
#include "base/log.h"
#include "base/paths.h"
#include "model/limits.h"
#include "model/release.h"
#include "model/wire.h"
#include "net/acceptor.h"
#include "net/dial.h"
#include "net/haste.h"
#include "net/loads.h"
#include "net/unix.h"
#include "tls/dial.h"
#include "tls/listener.h"

enum {
    /* Of the limit on open files, for one user's or node's connections. Each takes two descriptors.
     */
    USER_FRACTION = 16,
    PEER_FRACTION = 8,
};

static const struct timeval call_patience = {30, 0};

struct switchboard {
    struct event_base *loop;
    struct credentials *credentials;
    struct switchboard_hooks hooks;
    struct acceptor *acceptor;
    struct tls_listener *listener;
    GHashTable *lines;
    struct loads *users;
    struct loads *peers; /* by the quarks of their names */
    struct log_gate crowding;
    struct helpers *fs_helpers;
    struct helpers *doormen;
};

struct line {
    struct switchboard *board;
    char *who;
    struct load load;
    struct tls_holder peer;
    struct route_caller caller;
    int fd; /* the call comes from here; -1 once it is handed over or spliced */
    struct event *readable;
    struct event *deadline;
    struct frame_reader call;
    struct tls_dial *dial;
    char *target;
    struct splice *splice;
};

static void forget_call(struct line *line)
{
    event_del(line->readable);
    event_del(line->deadline);
    frame_reader_free(&line->call);
    struct err unused;
    UNUSED enum err_code shrinking = load_hold(&line->load, 0, &unused);
    haste_close(&line->fd);
}

static void free_line(void *pointer)
{
    struct line *line = pointer;
    forget_call(line);
    event_free(line->readable);
    event_free(line->deadline);
    tls_dial_cancel(line->dial);
    splice_free(line->splice);
    load_end(&line->load);
    free(line->who);
    free(line->target);
    free(line);
}

/* A line from another agent lasts as long as its splice. */
static void finish_call(struct line *line)
{
    forget_call(line);
    if (!line->splice)
        g_hash_table_remove(line->board->lines, line);
}

static void refuse(struct line *line, const struct err *err)
{
    if (err->code == ERR_DENIED && log_gate_admits(load_log_gate(&line->load), line->who))
        log_warning("refused a call from %s: %s", line->who, err->message);
    dial_refuse(line->fd, err);
    finish_call(line);
}

static void on_splice_ended(void *context, const char *trouble)
{
    struct line *line = context;
    if (*trouble && log_gate_admits(load_log_gate(&line->load), line->who))
        log_warning("lost a stream with node %s: %s", line->target ? line->target : line->peer.name,
                    trouble);
    g_hash_table_remove(line->board->lines, line);
}

static void on_dialled(void *context, struct tls_session *session, const struct err *failure)
{
    struct line *line = context;
    line->dial = NULL;
    if (session) {
        line->splice = splice_new(line->board->loop, io_take(&line->fd), session, &line->call.bytes,
                                  on_splice_ended, line);
        finish_call(line);
        return;
    }
    struct err err;
    err_fill(&err, failure->code == ERR_DENIED ? ERR_DENIED : ERR_UNREACHABLE,
             "cannot reach node %s: %s", line->target, failure->message);
    refuse(line, &err);
}

static void dial_peer(struct line *line, const StepShare *share)
{
    event_del(line->readable);
    event_del(line->deadline);
    line->target = xstrdup(share->node);
    struct tls_target target = {share->address, AGENT_PORT, TLS_ROLE_COMPUTE, share->node};
    line->dial = tls_dial(line->board->loop, line->board->credentials, target, on_dialled, line);
}

static enum err_code hand_over(const struct line *line, const AttemptId *id,
                               ProtobufCBinaryData call, struct err *err)
{
    ToAgent message = TO_AGENT__INIT;
    message.body_case = TO_AGENT__BODY_NODE_CALL;
    message.node_call = call;
    unix_widen(line->fd);
    const struct switchboard_hooks *hooks = &line->board->hooks;
    return hooks->hand_over(hooks->context, id, &message, line->fd, err);
}

static enum err_code put_through(struct line *line, ProtobufCBinaryData packed, struct err *err)
{
    const struct switchboard *board = line->board;
    AUTO_ARENA struct arena arena = {0};
    const NodeCall *call = wire_unpack(&arena, &node_call__descriptor, packed.data, packed.len);
    if (!call)
        return err_set(err, ERR_INVALID, "the call is malformed");
    TRY(release_check_peer(call->release, "the command", "the node's agent", err));
    if (call->body_case == NODE_CALL__BODY_DIAL) {
        const char *name = board->credentials ? credentials_holder(board->credentials)->name : NULL;
        struct route route;
        TRY(route_dial(call->dial, line->caller, board->hooks.grant_key(board->hooks.context), name,
                       &arena, &route, err));
        if (!route.elsewhere)
            return hand_over(line, &route.id, packed, err);
        dial_peer(line, route.elsewhere);
        return ERR_NONE;
    }
    if (call->body_case == NODE_CALL__BODY_FS_SERVICE && !line->caller.peer)
        return helpers_start(board->fs_helpers, line->caller.uid, line->fd, err);
    if (call->body_case == NODE_CALL__BODY_DOORMAN && !line->caller.peer)
        return helpers_start(board->doormen, line->caller.uid, line->fd, err);
    if (line->caller.peer || line->caller.uid != 0)
        return err_set(err, ERR_DENIED, "only root on this host may ask that");
    if (call->body_case == NODE_CALL__BODY_LOGIN && call->login->id)
        return hand_over(line, call->login->id, packed, err);
    if (call->body_case != NODE_CALL__BODY_LIST_ATTEMPTS)
        return err_set(err, ERR_UNSUPPORTED, "this agent does not know the call");
    NodeReply reply = NODE_REPLY__INIT;
    board->hooks.list(board->hooks.context, call->list_attempts, &arena, &reply);
    dial_answer(line->fd, &reply);
    return ERR_NONE;
}

/* Leaves *body NULL if more is to come. */
static enum err_code read_call(struct line *line, const void **body, size_t *length,
                               struct err *err)
{
    IN_HASTE;
    for (;;) {
        enum frame_status status = frame_reader_next(&line->call, body, length);
        if (status == FRAME_TOO_BIG)
            return err_set(err, ERR_TOO_BIG, "a call may have %d bytes", LIMIT_FRAME_BYTES);
        if (status == FRAME_READY)
            return ERR_NONE;
        ssize_t got = frame_reader_fill_one(&line->call, line->fd, NULL);
        if (got < 0 && errno == EAGAIN)
            return ERR_NONE;
        if (got <= 0)
            return err_set(err, ERR_INVALID, "the call was cut short");
        TRY(load_hold(&line->load, line->call.bytes.len, err));
    }
}

static void on_readable(UNUSED evutil_socket_t fd, UNUSED short what, void *context)
{
    struct line *line = context;
    const void *body = NULL;
    size_t length = 0;
    struct err err;
    if (read_call(line, &body, &length, &err) ||
        (body && put_through(line, (ProtobufCBinaryData){length, (uint8_t *)body}, &err)))
        refuse(line, &err);
    else if (body && !line->dial)
        finish_call(line);
}

static void on_deadline(UNUSED evutil_socket_t fd, UNUSED short what, void *context)
{
    struct err err;
    err_fill(&err, ERR_TRY_LATER, "the call took over %d seconds", (int)call_patience.tv_sec);
    refuse(context, &err);
}

/* Takes over `who` and the load. */
static struct line *add_line(struct switchboard *board, int fd, char *who, struct load load)
{
    struct line *line = xmalloc(sizeof *line);
    *line = (struct line){
        .board = board,
        .load = load,
        .fd = fd,
        .readable = event_new(board->loop, fd, EV_READ | EV_PERSIST, on_readable, line),
        .deadline = evtimer_new(board->loop, on_deadline, line),
    };
    line->who = who;
    event_add(line->readable, NULL);
    evtimer_add(line->deadline, &call_patience);
    g_hash_table_add(board->lines, line);
    return line;
}

static void on_local_caller(void *context, int fd)
{
    struct switchboard *board = context;
    struct ucred caller = {.uid = (uid_t)-1};
    getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &caller, &(socklen_t){sizeof caller});
    struct load load;
    struct err err;
    if (load_begin(&load, board->users, caller.uid, &err) != ERR_NONE) {
        dial_refuse(fd, &err);
        haste_close(&fd);
        return;
    }
    struct line *line = add_line(board, fd, xasprintf("uid %u", caller.uid), load);
    line->caller.uid = caller.uid;
    on_readable(fd, EV_READ, line);
}

static void on_peer(void *context, struct tls_session *session)
{
    struct switchboard *board = context;
    const struct tls_holder *peer = tls_peer(session);
    struct load load = {0};
    struct err err;
    int ends[2];
    if (load_begin(&load, board->peers, g_quark_from_string(peer->name), &err) != ERR_NONE ||
        socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0, ends) < 0) {
        if (log_gate_admits(&board->crowding, "other agents' connections"))
            log_warning("node %s has too many connections, or this agent has", peer->name);
        load_end(&load);
        tls_free(session);
        return;
    }
    struct line *line = add_line(board, ends[0], xasprintf("node %s", peer->name), load);
    line->peer = *peer;
    line->caller = (struct route_caller){&line->peer, (uid_t)-1};
    line->splice = splice_new(board->loop, ends[1], session, NULL, on_splice_ended, line);
}

enum err_code switchboard_new(struct event_base *loop, struct credentials *credentials,
                              int own_port, struct switchboard_hooks hooks,
                              struct switchboard **made, struct err *err)
{
    static const struct tls_listener_handlers handlers = {on_peer};
    AUTO_CLOSE int port = own_port;
    if (port < 0 && credentials && credentials_holder(credentials)->role == TLS_ROLE_COMPUTE)
        TRY(tcp_listen(NULL, AGENT_PORT, &port, err));
    /* Once a host has had an agent the name is always there, which tells callers to try again. */
    AUTO_CLOSE int fd = unix_listen_without_gap(PATHS_NODE_SOCKET, geteuid() == 0 ? 0666 : 0600);
    if (fd < 0)
        return err_sys(err, "cannot listen at " PATHS_NODE_SOCKET);
    struct rlimit open_files = {0};
    getrlimit(RLIMIT_NOFILE, &open_files);

    struct switchboard *board = xmalloc(sizeof *board);
    *board = (struct switchboard){
        .loop = loop,
        .credentials = credentials,
        .hooks = hooks,
        .acceptor = acceptor_new(loop, io_take(&fd), on_local_caller, board),
        .lines = g_hash_table_new_full(NULL, NULL, free_line, NULL),
        .users = loads_new(open_files.rlim_max / USER_FRACTION),
        .peers = loads_new(open_files.rlim_max / PEER_FRACTION),
        .fs_helpers = helpers_new(loop, (struct helper_kind){"drover-fs", 2, 16}),
        .doormen = helpers_new(loop, (struct helper_kind){"drover-doorman", 32, 256}),
    };
    if (port >= 0)
        board->listener = tls_listener_new(loop, io_take(&port), credentials, &handlers, board);
    *made = board;
    return ERR_NONE;
}

void switchboard_free(struct switchboard *board)
{
    if (!board)
        return;
    tls_listener_free(board->listener);
    acceptor_free(board->acceptor);
    g_hash_table_destroy(board->lines);
    loads_free(board->users);
    loads_free(board->peers);
    helpers_free(board->fs_helpers);
    helpers_free(board->doormen);
    free(board);
}
