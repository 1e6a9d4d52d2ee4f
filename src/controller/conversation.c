#include "controller/conversation.h"

#include "controller/call_queue.h"
#include "controller/feed.h"
#include "controller/recall.h"
#include "controller/replies.h"
#include "controller/search_turns.h"
#include "controller/serving.h"
#include "core/listing/listing.h"
#include "core/why/outlook.h"
#include "model/release.h"
#include "model/wire.h"

static enum err_code hear_agent(struct connection *connection, const void *body, size_t length,
                                struct err *err)
{
    TRY(engine_check_writable(connection->server->engine, err));
    AUTO_ARENA struct arena arena = {0};
    const FromAgent *message = wire_unpack(&arena, &from_agent__descriptor, body, length);
    if (!message)
        return err_set(err, ERR_INVALID, "the message is malformed");
    core_agent_said(engine_core(connection->server->engine), connection->peer, message);
    return ERR_NONE;
}

static enum err_code check_agents_release(struct connection *connection, struct err *err)
{
    if (!release_check_peer(connection->call->release, "the agent", "the controller", err))
        return ERR_NONE;
    if (connection->caller.is_administrator &&
        log_gate_admits(&connection->server->gate, "refused agents"))
        log_warning("%s", err->message);
    return err->code;
}

/* What surrounds the body only ever informs, so a newer command may add to that. */
static enum err_code check_commands_release(const Call *call, struct err *err)
{
    TRY(release_check_peer(call->release, "the command", "the controller", err));
    const ProtobufCFieldDescriptor *field =
        protobuf_c_message_descriptor_get_field(&call__descriptor, call->body_case);
    const void *body = field ? *(const void *const *)((const char *)call + field->offset) : call;
    return release_check_request(call->release, body, err);
}

static enum err_code take_call(struct connection *connection, bool is_agents, struct err *err)
{
    TRY(load_hold(&connection->load, connection->arena.used, err));
    TRY(is_agents ? check_agents_release(connection, err)
                  : check_commands_release(connection->call, err));
    /* An agent's reports follow at once, and a command that attends acts by hanging up. */
    connection->was_served = is_agents || connection->call->body_case == CALL__BODY_ATTEND;
    if (connection->was_served)
        return serving_begin(connection, err);
    call_queue_add_call(connection->server->call_queue, connection);
    return ERR_NONE;
}

static enum err_code hear_call(struct connection *connection, const void *body, size_t length,
                               struct err *err)
{
    if (connection->call)
        return err_set(err, ERR_INVALID, "a connection carries only one call");
    connection->call = wire_unpack(&connection->arena, &call__descriptor, body, length);
    if (!connection->call)
        return err_set(err, ERR_INVALID, "the message is malformed");
    bool is_agents =
        connection->caller.route == ROUTE_AGENT || connection->call->body_case == CALL__BODY_HELLO;
    if (!take_call(connection, is_agents, err))
        return ERR_NONE;
    if (is_agents)
        return err->code;
    replies_refuse(connection, err);
    return ERR_NONE;
}

void conversation_heard(struct connection *connection, const void *body, size_t length)
{
    struct err err;
    if (!(connection->is_agent ? hear_agent : hear_call)(connection, body, length, &err))
        return;
    log_debug("hung up on uid %u: %s", connection->identity.uid, err.message);
    connection_drop(connection, err.message);
}

void conversation_hung_up(struct connection *connection)
{
    call_queue_remove(connection->server->call_queue, connection);
    if (connection->is_agent)
        core_agent_left(engine_core(connection->server->engine), connection->peer);
    else if (connection->call)
        core_waiter_left(engine_core(connection->server->engine), connection->peer,
                         connection->hung_up);
}

void conversation_free(struct connection *connection)
{
    search_turns_end(connection);
    feed_free(connection->feed);
    listing_free(connection->listing);
    outlook_free(connection->caller.outlook);
    recall_free(connection->recall);
    arena_free(&connection->screenings.arena);
}
