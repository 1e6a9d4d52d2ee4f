#include "net/client.h"

#include <errno.h>
#include <inttypes.h>
#include <poll.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/io.h"
#include "base/paths.h"
#include "model/call_traits.h"
#include "model/limits.h"
#include "model/release.h"
#include "model/unfolding.h"
#include "model/wire.h"
#include "net/call_key.h"
#include "net/frame.h"
#include "net/unix.h"

enum {
    RESTART_PATIENCE_MS = 10000, /* for a controller that left its socket behind */
    PING_PATIENCE_MS = 5000,
    FIRST_PAUSE_MS = 5,
    LONGEST_PAUSE_MS = 250,
    FOREVER = -1,
    TICK_MS = 1000,
};

#define REASON_VARIABLE "DROVER_REASON"

struct exchange {
    const char *socket_path; /* settled by the first try, so that a retry meets the same cluster */
    struct buf request;
    struct arena *arena;
    int patience_ms;           /* for each piece of the reply */
    bool sent;                 /* some try may have delivered the request */
    int connect_errno;         /* of the last try; 0 if it connected */
    const char *relay_trouble; /* why the last try got no further than this node's agent */
    bool is_query;             /* so it need not outwait a controller that is away */
    const struct client_ticker *ticker;
    const struct client_taker *taker;
    int64_t began_ms;
    int64_t ticks;
    bool given_up;
};

const char *client_socket_path(struct arena *arena)
{
    static const char system_socket[] = PATHS_SYSTEM_FOLDER "/" PATHS_SOCKET;
    const char *named = getenv(PATHS_SOCKET_VARIABLE);
    if (named && *named)
        return named;
    AUTO_FREE char *own = paths_own_folder();
    if (!own || access(system_socket, F_OK) == 0)
        return system_socket;
    return arena_printf(arena, "%s/" PATHS_SOCKET, own);
}

const char *client_node_socket(struct arena *arena)
{
    const char *path = client_socket_path(arena);
    return arena_printf(arena, "%.*s" PATHS_NODE_SOCKET, (int)(basename(path) - path), path);
}

/* Tells the ticker of each whole second that has passed. False once it has had enough. */
static bool tick(struct exchange *exchange)
{
    const struct client_ticker *ticker = exchange->ticker;
    while (ticker && !exchange->given_up &&
           exchange->ticks < (clock_steady_ms() - exchange->began_ms) / TICK_MS)
        exchange->given_up = !ticker->go_on(ticker->context, ++exchange->ticks);
    return !exchange->given_up;
}

static bool await(int fd, short events, struct exchange *exchange)
{
    struct pollfd watched = {.fd = fd, .events = events};
    bool ticking = exchange->ticker && exchange->patience_ms == FOREVER;
    int ready = 0;
    do
        ready =
            (int)TEMP_FAILURE_RETRY(poll(&watched, 1, ticking ? TICK_MS : exchange->patience_ms));
    while (ready == 0 && ticking && tick(exchange));
    if (ready == 0)
        errno = ETIMEDOUT;
    return ready > 0;
}

static bool send_request(int fd, struct exchange *exchange)
{
    for (size_t done = 0; done < exchange->request.len;) {
        ssize_t sent =
            send(fd, exchange->request.data + done, exchange->request.len - done, MSG_NOSIGNAL);
        if (sent >= 0)
            done += (size_t)sent;
        else if (errno != EAGAIN || !await(fd, POLLOUT, exchange))
            return false;
    }
    return true;
}

static Reply *receive_piece(int fd, struct frame_reader *reader, struct exchange *exchange,
                            struct arena *arena)
{
    const void *body = NULL;
    size_t length = 0;
    enum frame_status status = FRAME_PARTIAL;
    while ((status = frame_reader_next(reader, &body, &length)) == FRAME_PARTIAL) {
        if (!await(fd, POLLIN, exchange))
            return NULL;
        errno = ECONNRESET;
        if (frame_reader_fill(reader, fd) <= 0 && errno != EAGAIN)
            return NULL;
    }
    errno = EPROTO;
    if (status == FRAME_TOO_BIG)
        return NULL;
    return wire_unpack(arena, &reply__descriptor, body, length);
}

static Reply *receive_reply(int fd, struct exchange *exchange)
{
    __attribute__((cleanup(frame_reader_free))) struct frame_reader reader = {0};
    JobList joined = JOB_LIST__INIT;
    struct job_models models = {0};
    for (;;) {
        Reply *piece = receive_piece(fd, &reader, exchange, exchange->arena);
        if (!piece || piece->body_case != REPLY__BODY_JOB_LIST)
            return piece;
        if (!unfold_jobs(piece->job_list, &models, exchange->arena)) {
            errno = EPROTO;
            return NULL;
        }
        for (size_t i = 0; i < piece->job_list->n_jobs; i++)
            ARENA_PUSH(exchange->arena, joined.jobs, joined.n_jobs, piece->job_list->jobs[i]);
        for (size_t i = 0; i < piece->job_list->n_steps; i++)
            ARENA_PUSH(exchange->arena, joined.steps, joined.n_steps, piece->job_list->steps[i]);
        if (!piece->more) {
            joined.archived_until_ms = piece->job_list->archived_until_ms;
            joined.page = piece->job_list->page;
            *piece->job_list = joined;
            return piece;
        }
    }
}

/* Gives the last piece. */
static Reply *pass_on_pieces(int fd, struct exchange *exchange)
{
    __attribute__((cleanup(frame_reader_free))) struct frame_reader reader = {0};
    const struct client_taker *taker = exchange->taker;
    taker->begin(taker->context);
    for (;;) {
        AUTO_ARENA struct arena arena = {0};
        const Reply *piece = receive_piece(fd, &reader, exchange, &arena);
        bool is_list = piece && piece->body_case == REPLY__BODY_JOB_LIST;
        if (is_list)
            taker->take(taker->context, piece->job_list);
        if (!is_list || !piece->more)
            return wire_copy(exchange->arena, piece);
    }
}

/* NULL, with errno set, if there was no whole reply. */
static Reply *try_once(struct exchange *exchange)
{
    AUTO_CLOSE int fd = unix_connect(exchange->socket_path);
    exchange->connect_errno = fd < 0 ? errno : 0;
    exchange->relay_trouble = NULL;
    if (fd < 0)
        return NULL;
    /* A controller that turns a caller away says why and hangs up, without reading. */
    bool sent = send_request(fd, exchange);
    if (!sent && errno != EPIPE)
        return NULL;
    Reply *reply = exchange->taker ? pass_on_pieces(fd, exchange) : receive_reply(fd, exchange);
    if (reply && reply->body_case == REPLY__BODY_FAILURE &&
        reply->failure->code == ERR_UNREACHABLE) {
        exchange->relay_trouble = reply->failure->message;
        errno = EHOSTUNREACH;
        return NULL;
    }
    exchange->sent |= sent;
    return reply;
}

static bool worth_retrying(const struct exchange *exchange, int64_t waited_ms)
{
    if (exchange->relay_trouble && exchange->is_query && !exchange->sent)
        return waited_ms < RESTART_PATIENCE_MS;
    if (exchange->sent || !exchange->connect_errno || exchange->connect_errno == EAGAIN)
        return exchange->patience_ms == FOREVER || waited_ms < exchange->patience_ms;
    return exchange->connect_errno == ECONNREFUSED && waited_ms < RESTART_PATIENCE_MS;
}

static Reply *try_patiently(struct exchange *exchange)
{
    exchange->began_ms = clock_steady_ms();
    for (int pause_ms = FIRST_PAUSE_MS;; pause_ms = LESSER(pause_ms * 2, LONGEST_PAUSE_MS)) {
        Reply *reply = try_once(exchange);
        if (reply || errno == EPROTO || !tick(exchange) ||
            !worth_retrying(exchange, clock_steady_ms() - exchange->began_ms))
            return reply;
        clock_sleep_ms(pause_ms);
    }
}

static enum err_code explain_silence(const Call *call, const struct exchange *exchange,
                                     struct err *err)
{
    const char *cause = exchange->relay_trouble ? exchange->relay_trouble : strerror(errno);
    if (exchange->sent && call_changes_state(call))
        return err_set(err, ERR_OUTCOME_UNKNOWN,
                       "the controller at %s did not answer (%s), so it is unknown whether the "
                       "request took effect; look before you repeat it",
                       exchange->socket_path, cause);
    if (exchange->relay_trouble)
        return err_set(err, ERR_UNREACHABLE, "%s", cause);
    if (exchange->connect_errno == ENOENT || exchange->connect_errno == ECONNREFUSED)
        return err_set(err, ERR_UNREACHABLE,
                       "no cluster is running at %s; start one with 'drover up', or source the "
                       "'env' file of one that is",
                       exchange->socket_path);
    return err_set(err, ERR_UNREACHABLE, "cannot reach the controller at %s: %s",
                   exchange->socket_path, cause);
}

static enum err_code judge(const Call *call, const struct exchange *exchange, const Reply *reply,
                           struct err *err)
{
    if (exchange->given_up)
        return err_set(err, ERR_TRY_LATER, "gave up after %" PRId64 " s", exchange->ticks);
    if (!reply)
        return explain_silence(call, exchange, err);
    if (reply->body_case == REPLY__BODY_FAILURE) {
        enum err_code code = reply->failure->code ? reply->failure->code : ERR_SYSTEM;
        return err_set(err, code, "%s", reply->failure->message);
    }
    if (reply->body_case != call_reply_kind(call))
        return err_set(err, ERR_SYSTEM, "the controller's reply does not match the request");
    return ERR_NONE;
}

static bool may_wait_for_ever(const Call *call)
{
    return call->body_case == CALL__BODY_WAIT_FOR_JOBS ||
           (call->body_case == CALL__BODY_CREATE_STEP && !call->create_step->immediate);
}

enum err_code client_set_reason(UNUSED void *settings, UNUSED const struct option_spec *option,
                                const char *value, struct err *err)
{
    return setenv(REASON_VARIABLE, value, true) < 0 ? err_sys(err, "cannot keep the reason")
                                                    : ERR_NONE;
}

void client_forget_reason(void)
{
    unsetenv(REASON_VARIABLE);
}

static void add_circumstances(Call *call)
{
    call->release = release_own();
    char *reason = getenv(REASON_VARIABLE);
    char *sudo_user = getenv("SUDO_USER");
    if (reason && !*call->reason)
        call->reason = reason;
    if (sudo_user)
        call->sudo_user = sudo_user;
}

static enum err_code make_call(Call *call, const struct client_ticker *ticker,
                               const struct client_taker *taker, struct arena *arena, Reply **reply,
                               struct err *err)
{
    if (call_changes_state(call))
        TRY(call_key_give(call, arena, err));
    add_circumstances(call);
    if (call->body_case == CALL__BODY_LIST_JOBS)
        call->list_jobs->folded = !taker;
    AUTO_BUF struct buf request = {0};
    frame_pack(&request, call);
    if (request.len > LIMIT_FRAME_BYTES)
        return err_set(err, ERR_TOO_BIG, "the request is %zu bytes, and the limit is %d",
                       request.len, LIMIT_FRAME_BYTES);
    struct exchange exchange = {
        .socket_path = client_socket_path(arena),
        .request = request,
        .arena = arena,
        .patience_ms = may_wait_for_ever(call) ? FOREVER : CALL_PATIENCE_S * 1000,
        .is_query = !call_changes_state(call) && !may_wait_for_ever(call),
        .ticker = ticker,
        .taker = taker,
    };
    *reply = try_patiently(&exchange);
    return judge(call, &exchange, *reply, err);
}

enum err_code client_call(Call *call, struct arena *arena, Reply **reply, struct err *err)
{
    return make_call(call, NULL, NULL, arena, reply, err);
}

enum err_code client_ask(Call__BodyCase body_case, void *body, struct arena *arena, Reply **reply,
                         struct err *err)
{
    Empty nothing = EMPTY__INIT;
    body = body ? body : &nothing;
    Call call = CALL__INIT;
    call.body_case = body_case;
    const ProtobufCFieldDescriptor *field =
        protobuf_c_message_descriptor_get_field(&call__descriptor, body_case);
    memcpy((char *)&call + field->offset, &body, sizeof body);
    Reply *unwanted = NULL;
    return client_call(&call, arena, reply ? reply : &unwanted, err);
}

static enum err_code list_folded(ListCluster__Extent extent, const char *nodes, struct arena *arena,
                                 ClusterInfo **cluster, struct err *err)
{
    ListCluster list = LIST_CLUSTER__INIT;
    list.extent = extent;
    list.nodes = nodes ? (char *)nodes : "";
    list.folded = true;
    Reply *reply = NULL;
    TRY(client_ask(CALL__BODY_LIST_CLUSTER, &list, arena, &reply, err));
    *cluster = reply->cluster;
    return ERR_NONE;
}

static enum err_code check_nodes(bool are_sound, struct err *err)
{
    return are_sound ? ERR_NONE
                     : err_set(err, ERR_SYSTEM, "the controller's list of nodes is malformed");
}

enum err_code client_list_cluster(ListCluster__Extent extent, const char *nodes,
                                  struct arena *arena, ClusterInfo **cluster, struct err *err)
{
    TRY(list_folded(extent, nodes, arena, cluster, err));
    return check_nodes(unfold_nodes(*cluster, arena), err);
}

enum err_code client_read_nodes(const char *nodes, struct arena *arena, struct node_reader *reader,
                                struct err *err)
{
    ClusterInfo *cluster = NULL;
    TRY(list_folded(LIST_CLUSTER__EXTENT__BRIEFEST, nodes, arena, &cluster, err));
    return check_nodes(node_reader_init(reader, cluster, arena), err);
}

enum err_code client_call_ticking(Call *call, const struct client_ticker *ticker,
                                  struct arena *arena, Reply **reply, struct err *err)
{
    return make_call(call, ticker, NULL, arena, reply, err);
}

enum err_code client_call_in_pieces(Call *call, const struct client_taker *taker, struct err *err)
{
    AUTO_ARENA struct arena arena = {0};
    Reply *reply = NULL;
    return make_call(call, NULL, taker, &arena, &reply, err);
}

enum err_code client_call_once(const char *socket_path, Call *call, struct arena *arena,
                               Reply **reply, struct err *err)
{
    AUTO_BUF struct buf request = {0};
    add_circumstances(call);
    frame_pack(&request, call);
    struct exchange exchange = {
        .socket_path = socket_path ? socket_path : client_socket_path(arena),
        .request = request,
        .arena = arena,
        .patience_ms = PING_PATIENCE_MS,
    };
    *reply = try_once(&exchange);
    return judge(call, &exchange, *reply, err);
}

enum err_code client_ping(const char *socket_path, struct arena *arena, Health **health,
                          struct err *err)
{
    Call call = CALL__INIT;
    call.body_case = CALL__BODY_PING;
    call.ping = wire_new(arena, &empty__descriptor);
    Reply *reply = NULL;
    TRY(client_call_once(socket_path, &call, arena, &reply, err));
    *health = reply->health;
    return ERR_NONE;
}
