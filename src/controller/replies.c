#include "controller/replies.h"

#include "controller/denials.h"
#include "controller/grants.h"
#include "controller/head.h"
#include "controller/mailer.h"
#include "controller/roster_lookup.h"
#include "controller/site_file.h"
#include "tls/self_check.h"

void replies_send(struct connection *connection, const Reply *message)
{
    connection->awaits_delivery = true;
    engine_reply_to_call(connection->server->engine, connection->peer, connection->call, message);
}

void replies_answer_waiter(void *context, peer_id peer, const Reply *message)
{
    const struct server *server = context;
    struct connection *connection = server_find(server, peer);
    AUTO_ARENA struct arena arena = {0};
    if (!connection)
        return;
    if (message->body_case == REPLY__BODY_STEP_GRANTED)
        message->step_granted->grant =
            grants_issue(server->grant_key, server->site, head_node_of(connection, &arena),
                         message->step_granted, &arena);
    replies_send(connection, message);
}

void replies_refuse(struct connection *connection, const struct err *err)
{
    replies_send(connection, core_refusal(&connection->arena, err));
}

static void complete(const struct connection *connection, Reply *message, struct arena *arena)
{
    struct server *server = connection->server;
    const Call *call = connection->call;
    switch (message->body_case) {
    case REPLY__BODY_SUBMITTED:
        if (call->body_case == CALL__BODY_SUBMIT && call->submit->request)
            mailer_add_notice(server->site, call->submit->request, message->submitted, arena);
        break;
    case REPLY__BODY_EXAMINATION:
        if (message->examination->is_whole)
            message->examination->head = self_check_folder(server->folder, arena);
        break;
    case REPLY__BODY_INVITATION:
        head_fill_invitation(server->head, message->invitation, arena);
        break;
    case REPLY__BODY_STATISTICS:
        timings_read(engine_timings(server->engine), message->statistics, arena);
        if (call->read_statistics->reset)
            timings_reset(engine_timings(server->engine));
        break;
    case REPLY__BODY_FILESYSTEM_LIST:
        for (size_t i = 0; i < message->filesystem_list->n_filesystems; i++)
            message->filesystem_list->filesystems[i]->is_rehearsed = !server->is_head;
        break;
    case REPLY__BODY_HEALTH:
        message->health->host = server->host;
        message->health->is_standby = connection->is_from_standby;
        message->health->site_problem = (char *)site_file_problem(server->site_file);
        break;
    default:
        break;
    }
}

void replies_send_answer(struct connection *connection, Reply *message, struct arena *arena)
{
    const Call *call = connection->call;
    bool has_failed = message->body_case == REPLY__BODY_FAILURE;
    complete(connection, message, arena);
    if (has_failed && denials_want(connection, message->failure->code))
        denials_record(connection, message->failure->message);
    replies_send(connection, message);
    if (!has_failed && call->body_case == CALL__BODY_CHANGE_ACCOUNTS)
        roster_lookup_outdate(connection->server->roster_lookup);
    if (!has_failed && call->body_case == CALL__BODY_REVOKE_NODE)
        head_revoked(connection->server->head, arena_strdup(arena, call->revoke_node->node));
}
