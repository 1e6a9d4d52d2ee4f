#include "tls/relay.h"

#include <glib.h>
#include <unistd.h>

#include "base/io.h"
#include "model/limits.h"
#include "net/acceptor.h"
#include "net/channel.h"
#include "net/loads.h"
#include "net/refusal.h"
#include "net/turns.h"
#include "net/unix.h"

enum {
    ENVELOPE_BYTES = 512 << 10, /* room for the most groups that a user can have */
    DESCRIPTOR_SHARES = 4,      /* one user may have one of them */
};

struct relay {
    struct event_base *loop;
    struct acceptor *acceptor;
    struct loads *loads;
    struct turns *turns;
    GHashTable *commands; /* by stream */
    uint64_t last_stream;
    struct err absence; /* why the link is down; no code while it is up */
    bool congested;
    relay_send_fn *send_up;
    void *context;
};

struct command {
    uint64_t stream;
    struct relay *relay;
    struct channel *channel;
    struct arena arena;
    Owner identity;
    struct load load;
    size_t call_bytes;
    struct buf held; /* its call, while that waits for its turn */
    struct turn turn;
    bool called; /* the controller has a stream for it */
    bool owes_receipt;
};

static void free_command(void *item)
{
    struct command *command = item;
    channel_free(command->channel);
    turn_leave(&command->turn);
    buf_free(&command->held);
    load_end(&command->load);
    arena_free(&command->arena);
    free(command);
}

/* Without a word to the controller. */
static void drop(struct command *command)
{
    g_hash_table_remove(command->relay->commands, command);
}

static void hang_up(void *context)
{
    struct command *command = context;
    LinkUp message = LINK_UP__INIT;
    message.body_case = LINK_UP__BODY_HUNG_UP;
    message.hung_up = command->stream;
    if (command->called)
        command->relay->send_up(command->relay->context, &message);
    drop(command);
}

static void refuse(struct command *command, const struct err *err)
{
    AUTO_BUF struct buf frame = {0};
    refusal_pack(&frame, err);
    channel_send_frames(command->channel, frame.data, frame.len);
    hang_up(command);
}

static enum err_code account(struct command *command, struct err *err)
{
    return load_hold(&command->load,
                     command->arena.used + command->call_bytes +
                         channel_queued_bytes(command->channel) +
                         channel_partial_bytes(command->channel),
                     err);
}

static enum err_code pass_on(struct command *command, const void *body, size_t length,
                             struct err *err)
{
    struct relay *relay = command->relay;
    if (command->called || command->turn.line)
        return err_set(err, ERR_INVALID, "a connection carries only one call");
    if (relay->absence.code) {
        *err = relay->absence;
        return err->code;
    }
    if (length > LIMIT_FRAME_BYTES - ENVELOPE_BYTES)
        return err_set(err, ERR_TOO_BIG, "the request is %zu bytes, and the limit is %d", length,
                       LIMIT_FRAME_BYTES - ENVELOPE_BYTES);
    command->call_bytes = length;
    TRY(account(command, err));
    if (relay->congested) {
        buf_add(&command->held, body, length);
        turn_join(&command->turn, relay->turns, command->identity.uid, command);
        return ERR_NONE;
    }
    RelayedCall call = RELAYED_CALL__INIT;
    call.stream = command->stream;
    call.uid = command->identity.uid;
    call.gid = command->identity.gid;
    call.groups = command->identity.groups;
    call.n_groups = command->identity.n_groups;
    call.call = (ProtobufCBinaryData){length, (uint8_t *)body};
    LinkUp message = LINK_UP__INIT;
    message.body_case = LINK_UP__BODY_CALL;
    message.call = &call;
    command->called = true;
    relay->send_up(relay->context, &message);
    return ERR_NONE;
}

static void on_frame(void *command, const void *body, size_t length)
{
    struct err err;
    if (pass_on(command, body, length, &err))
        refuse(command, &err);
}

static void on_progress(void *context)
{
    struct command *command = context;
    struct err err;
    if (account(command, &err)) {
        refuse(command, &err);
    } else if (command->owes_receipt && channel_queued_bytes(command->channel) == 0) {
        command->owes_receipt = false;
        LinkUp message = LINK_UP__INIT;
        message.body_case = LINK_UP__BODY_RECEIPT;
        message.receipt = command->stream;
        command->relay->send_up(command->relay->context, &message);
    }
}

void relay_hear(struct relay *relay, const RelayedReply *reply)
{
    struct command *command = g_hash_table_lookup(relay->commands, &reply->stream);
    if (!command || !command->called)
        return;
    if (reply->frames.len == 0) {
        drop(command);
        return;
    }
    channel_send_frames(command->channel, reply->frames.data, reply->frames.len);
    command->owes_receipt |= reply->wants_receipt;
    on_progress(command);
}

static enum err_code admit(struct command *command, int fd, struct err *err)
{
    TRY(unix_identify(fd, &command->identity, &command->arena, err));
    return load_begin(&command->load, command->relay->loads, command->identity.uid, err);
}

static void on_accept(void *context, int fd)
{
    static const struct channel_handlers handlers = {on_frame, hang_up, on_progress, on_progress};
    struct relay *relay = context;
    struct command *command = xmalloc(sizeof *command);
    *command = (struct command){++relay->last_stream, relay, .identity = OWNER__INIT};
    struct err err;
    if (admit(command, fd, &err)) {
        refusal_turn_away(fd, &err);
        free_command(command);
        return;
    }
    command->channel = channel_new_to_user(relay->loop, fd, &handlers, command);
    g_hash_table_add(relay->commands, command);
}

struct relay *relay_new(struct event_base *loop, int fd, relay_send_fn *send_up, void *context)
{
    struct rlimit files;
    getrlimit(RLIMIT_NOFILE, &files);
    struct relay *relay = xmalloc(sizeof *relay);
    *relay = (struct relay){
        .loop = loop,
        .acceptor = acceptor_new(loop, fd, on_accept, relay),
        .loads = loads_new(files.rlim_cur / DESCRIPTOR_SHARES),
        .turns = turns_new(),
        .commands = g_hash_table_new_full(g_int64_hash, g_int64_equal, free_command, NULL),
        .send_up = send_up,
        .context = context,
    };
    relay_link_down(relay, "its agent is just starting");
    return relay;
}

/* The socket stays, which tells commands to wait for a restart. */
void relay_free(struct relay *relay)
{
    if (!relay)
        return;
    acceptor_free(relay->acceptor);
    g_hash_table_destroy(relay->commands);
    turns_free(relay->turns);
    loads_free(relay->loads);
    free(relay);
}

void relay_link_up(struct relay *relay)
{
    relay->absence.code = ERR_NONE;
}

static gboolean has_called(void *command, UNUSED void *same, UNUSED void *unused)
{
    return ((struct command *)command)->called;
}

void relay_link_down(struct relay *relay, const char *why)
{
    err_fill(&relay->absence, ERR_UNREACHABLE, "this node cannot reach the controller: %s", why);
    g_hash_table_foreach_remove(relay->commands, has_called, NULL);
    relay_set_congested(relay, false);
}

void relay_set_congested(struct relay *relay, bool congested)
{
    relay->congested = congested;
    struct command *command = NULL;
    while (!relay->congested && (command = turns_take(relay->turns, 0, &(int64_t){0}))) {
        AUTO_BUF struct buf call = command->held;
        command->held = (struct buf){0};
        on_frame(command, call.data, call.len);
    }
}
