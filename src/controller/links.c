#include "controller/links.h"

#include "base/clock.h"
#include "controller/conversation.h"
#include "controller/serving.h"
#include "core/access/trust.h"
#include "model/limits.h"
#include "model/wire.h"
#include "net/refusal.h"

enum {
    MOST_QUEUED_BYTES = 64 << 20, /* beyond it, the node is not heard until it has read */
    UNHURRIED_MS = 200, /* well within the time after which a shepherd syncs its end itself */
};

struct link {
    struct head *head;
    struct tls_holder holder;
    bool is_standby;             /* it only relays calls, and its name is made up to be unique */
    struct tls_session *session; /* the channel's */
    struct channel *channel;     /* NULL once it is closing */
    struct connection *agent;
    GHashTable *streams; /* by number */
    bool paused;
    unsigned unanswered_starts; /* until the agent has started over, it is not heard */
};

struct stream {
    uint64_t number;
    struct link *link;
    struct connection *connection;
    bool awaits_receipt;
};

static void send_within(struct link *link, const LinkDown *message, int delay_ms)
{
    if (!link->channel)
        return;
    channel_gather(link->channel, message, delay_ms);
    if (!link->paused && channel_queued_bytes(link->channel) > MOST_QUEUED_BYTES) {
        link->paused = true;
        channel_pause(link->channel, true);
    }
}

static void send_down(struct link *link, const LinkDown *message)
{
    send_within(link, message, 0);
}

static void send_reply(struct link *link, uint64_t number, const struct buf *frames,
                       bool wants_receipt)
{
    RelayedReply reply = RELAYED_REPLY__INIT;
    reply.stream = number;
    reply.frames = (ProtobufCBinaryData){frames->len, (uint8_t *)frames->data};
    reply.wants_receipt = wants_receipt;
    LinkDown message = LINK_DOWN__INIT;
    message.body_case = LINK_DOWN__BODY_REPLY;
    message.reply = &reply;
    send_down(link, &message);
}

void links_send_refusal(struct channel *channel, const char *why)
{
    LinkDown message = LINK_DOWN__INIT;
    message.body_case = LINK_DOWN__BODY_REFUSAL;
    message.refusal = (char *)why;
    channel_send(channel, &message);
}

static void refuse_stream(struct stream *stream, const struct err *err)
{
    AUTO_BUF struct buf frame = {0};
    refusal_pack(&frame, err);
    send_reply(stream->link, stream->number, &frame, false);
    connection_close(stream->connection);
}

static bool send_to_stream(struct connection *connection, const struct letter *letter)
{
    const struct buf *frame = &letter->frame;
    struct stream *stream = connection->carrier;
    struct err err;
    if (load_hold(&connection->load, connection->arena.used + frame->len, &err)) {
        refuse_stream(stream, &err);
        return false;
    }
    if (frame->len > 0) {
        stream->awaits_receipt = serving_has_more(connection);
        send_reply(stream->link, stream->number, frame, stream->awaits_receipt);
    }
    return !stream->awaits_receipt;
}

static void close_stream(struct connection *connection, UNUSED const char *why)
{
    struct stream *stream = connection->carrier;
    if (!connection->hung_up)
        send_reply(stream->link, stream->number, &(struct buf){0}, false);
    g_hash_table_remove(stream->link->streams, stream);
}

static bool send_to_agent(struct connection *connection, const struct letter *letter)
{
    struct link *link = connection->carrier;
    LinkDown message = LINK_DOWN__INIT;
    message.body_case = LINK_DOWN__BODY_AGENT;
    message.agent = (ProtobufCBinaryData){letter->frame.len, (uint8_t *)letter->frame.data};
    if (letter->frame.len > 0)
        send_within(link, &message, letter->is_unhurried ? UNHURRIED_MS : 0);
    return false;
}

static void close_link(struct connection *connection, const char *why)
{
    struct link *link = connection->carrier;
    if (link->agent != connection)
        return;
    if (why && log_gate_admits(&link->head->gate, "refused nodes"))
        log_warning("refused node %s: %s", link->holder.name, why);
    if (why)
        links_send_refusal(link->channel, why);
    channel_free(g_steal_pointer(&link->channel));
    if (g_hash_table_lookup(link->head->links, link->holder.name) == link)
        g_hash_table_remove(link->head->links, link->holder.name);
    g_autoptr(GList) streams = g_hash_table_get_keys(link->streams);
    for (GList *each = streams; each; each = each->next)
        connection_close(((struct stream *)each->data)->connection);
    g_hash_table_destroy(link->streams);
    free(link);
}

static void start_over(struct connection *connection);

static void open_agent(struct link *link)
{
    static const struct carriage carriage = {send_to_agent, close_link, start_over};
    link->agent = connection_new(link->head->server, &carriage, link);
    link->agent->caller.route = ROUTE_AGENT;
    link->agent->caller.node = arena_strdup(&link->agent->arena, link->holder.name);
}

/* The link stays, since a large cluster's handshakes would take longer than loading the core. */
static void start_over(struct connection *connection)
{
    struct link *link = connection->carrier;
    open_agent(link);
    connection_close(connection);
    link->unanswered_starts++;
    LinkDown message = LINK_DOWN__INIT;
    message.body_case = LINK_DOWN__BODY_START_OVER;
    message.start_over = true;
    send_down(link, &message);
}

static enum err_code admit(const struct link *link, struct err *err)
{
    if (link->is_standby)
        return ERR_NONE;
    const struct tls_holder *holder = &link->holder;
    struct member_node node = {holder->name,
                               holder->role == TLS_ROLE_LOGIN ? SITE_ROLE_LOGIN : SITE_ROLE_COMPUTE,
                               holder->generation};
    return trust_admit(engine_core(link->head->server->engine), &node, err);
}

static enum err_code identify(struct link *link, struct connection *connection,
                              const RelayedCall *call, struct err *err)
{
    Owner *identity = &connection->identity;
    identity->uid = call->uid;
    identity->gid = call->gid;
    const char *node = *call->node ? call->node : "(standby)";
    connection->caller.node =
        arena_strdup(&connection->arena, link->is_standby ? node : link->holder.name);
    connection->is_from_standby = link->is_standby;
    if (link->holder.role == TLS_ROLE_LOGIN || link->is_standby) {
        connection->caller.route = ROUTE_LOGIN_NODE;
        connection->caller.is_administrator = server_is_owned_by(call->uid);
        for (size_t i = 0; i < call->n_groups; i++)
            ARENA_PUSH(&connection->arena, identity->groups, identity->n_groups, call->groups[i]);
    } else {
        connection->caller.route = ROUTE_COMPUTE_NODE;
        TRY(trust_vouch(engine_core(connection->server->engine), link->holder.name, identity,
                        &connection->arena, err));
    }
    if (connection->caller.is_administrator)
        return ERR_NONE;
    return load_begin(&connection->load, link->head->loads, call->uid, err);
}

static enum err_code open_stream(struct link *link, const RelayedCall *call, struct err *err)
{
    static const struct carriage carriage = {send_to_stream, close_stream};
    if (call->stream == 0 || g_hash_table_contains(link->streams, &call->stream))
        return err_set(err, ERR_INVALID, "it opened a stream that is in use");
    struct stream *stream = xmalloc(sizeof *stream);
    *stream =
        (struct stream){call->stream, link, connection_new(link->head->server, &carriage, stream)};
    g_hash_table_add(link->streams, stream);
    struct err refusal;
    if (identify(link, stream->connection, call, &refusal))
        refuse_stream(stream, &refusal);
    else
        conversation_heard(stream->connection, call->call.data, call->call.len);
    return ERR_NONE;
}

static void hear_hang_up(struct stream *stream)
{
    if (!stream)
        return;
    stream->connection->hung_up = true;
    connection_close(stream->connection);
}

static void hear_receipt(struct stream *stream)
{
    if (!stream || !stream->awaits_receipt)
        return;
    stream->awaits_receipt = false;
    serving_go_on(stream->connection);
}

/* The link may be gone afterwards, unless this fails. */
static enum err_code hear(struct link *link, const LinkUp *message, struct err *err)
{
    if (!message)
        return err_set(err, ERR_INVALID, "its message is malformed");
    TRY(admit(link, err));
    if (message->body_case == LINK_UP__BODY_CALL)
        return open_stream(link, message->call, err);
    if (message->body_case == LINK_UP__BODY_AGENT && !link->is_standby && !link->unanswered_starts)
        conversation_heard(link->agent, message->agent.data, message->agent.len);
    else if (message->body_case == LINK_UP__BODY_STARTED_OVER && link->unanswered_starts)
        link->unanswered_starts--;
    else if (message->body_case == LINK_UP__BODY_HUNG_UP)
        hear_hang_up(g_hash_table_lookup(link->streams, &message->hung_up));
    else if (message->body_case == LINK_UP__BODY_RECEIPT)
        hear_receipt(g_hash_table_lookup(link->streams, &message->receipt));
    else if (message->body_case == LINK_UP__BODY_RENEW && !link->is_standby)
        head_send_certificate(link->head, link->channel, &link->holder,
                              X509_get0_pubkey(tls_peer_certificate(link->session)));
    return ERR_NONE;
}

static void on_frame(void *context, const void *body, size_t length)
{
    struct link *link = context;
    AUTO_ARENA struct arena arena = {0};
    struct err err;
    if (hear(link, wire_unpack(&arena, &link_up__descriptor, body, length), &err))
        connection_drop(link->agent, err.message);
}

static void on_closed(void *context)
{
    struct link *link = context;
    const char *trouble = tls_trouble(link->session);
    if (*trouble && log_gate_admits(&link->head->gate, "refused nodes"))
        log_warning("lost the link to node %s: %s", link->holder.name, trouble);
    connection_close(link->agent);
}

static void on_drained(void *context)
{
    struct link *link = context;
    if (link->paused)
        channel_pause(link->channel, false);
    link->paused = false;
}

static Reign reign_of(const struct server *server)
{
    Reign reign = REIGN__INIT;
    reign.epoch = server->epoch;
    reign.heads = (char *)server->heads;
    return reign;
}

void links_beat(struct head *head)
{
    Reign reign = reign_of(head->server);
    LinkDown message = LINK_DOWN__INIT;
    message.body_case = LINK_DOWN__BODY_REIGN;
    message.reign = &reign;
    links_broadcast(head, &message);
}

static void greet(struct link *link)
{
    AUTO_ARENA struct arena arena = {0};
    Greeting greeting = GREETING__INIT;
    Reign reign = reign_of(link->head->server);
    greeting.reign = reign.epoch ? &reign : NULL;
    greeting.clock_ms = clock_wall_ms();
    greeting.revocations = trust_revocations(engine_core(link->head->server->engine), NULL, &arena);
    LinkDown message = LINK_DOWN__INIT;
    message.body_case = LINK_DOWN__BODY_GREETING;
    message.greeting = &greeting;
    send_down(link, &message);
}

void links_add(struct head *head, struct tls_session *session)
{
    static const struct channel_handlers handlers = {on_frame, on_closed, on_drained};
    tcp_limit_waiting(tls_fd(session));
    struct link *link = xmalloc(sizeof *link);
    *link = (struct link){
        .head = head,
        .holder = *tls_peer(session),
        .session = session,
        .channel = tls_channel(head->server->loop, session, &handlers, link),
        .streams = g_hash_table_new_full(g_int64_hash, g_int64_equal, free, NULL),
    };
    if (link->holder.role == TLS_ROLE_COMPUTE)
        channel_ration(link->channel, head->reads, head->writes);
    link->is_standby = link->holder.role == TLS_ROLE_CONTROLLER;
    if (link->is_standby)
        g_snprintf(link->holder.name, sizeof link->holder.name, "(standby %" G_GUINT64_FORMAT ")",
                   head->server->last_peer);
    open_agent(link);
    struct err err;
    if (admit(link, &err)) {
        connection_drop(link->agent, err.message);
        return;
    }
    struct link *earlier = g_hash_table_lookup(head->links, link->holder.name);
    if (earlier)
        connection_drop(earlier->agent, "another connection has this node's certificate");
    g_hash_table_insert(head->links, link->holder.name, link);
    greet(link);
}

void links_review(struct head *head, const char *node)
{
    struct link *link = g_hash_table_lookup(head->links, node);
    struct err err;
    if (link && admit(link, &err))
        connection_drop(link->agent, err.message);
}

void links_broadcast(struct head *head, const LinkDown *message)
{
    GHashTableIter each;
    g_hash_table_iter_init(&each, head->links);
    for (void *link = NULL; g_hash_table_iter_next(&each, NULL, &link);)
        send_down(link, message);
}
