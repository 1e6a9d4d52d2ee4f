#include "controller/conversation.h"

#include "base/clock.h"
#include "controller/archive_page.h"
#include "controller/call_queue.h"
#include "controller/denials.h"
#include "controller/feed.h"
#include "controller/grants.h"
#include "controller/head.h"
#include "controller/mailer.h"
#include "controller/portal_calls.h"
#include "controller/recall.h"
#include "controller/roster_lookup.h"
#include "controller/search_turns.h"
#include "controller/site_file.h"
#include "controller/submit_hook.h"
#include "controller/workers.h"
#include "core/listing/listing.h"
#include "core/why/outlook.h"
#include "model/release.h"
#include "model/wire.h"
#include "tls/self_check.h"

static void reply(struct connection *connection, const Reply *message)
{
    connection->awaits_delivery = true;
    engine_reply(connection->server->engine, connection->peer, message);
}

void conversation_answer_waiter(void *context, peer_id peer, const Reply *message)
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
    reply(connection, message);
}

static void refuse(struct connection *connection, const struct err *err)
{
    reply(connection, core_refusal(&connection->arena, err));
}

/* Adds what the core cannot know. */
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

static void send_answer(struct connection *connection, Reply *message, struct arena *arena)
{
    const Call *call = connection->call;
    bool has_failed = message->body_case == REPLY__BODY_FAILURE;
    complete(connection, message, arena);
    if (has_failed && denials_want(connection, message->failure->code))
        denials_record(connection, message->failure->message);
    reply(connection, message);
    if (!has_failed && call->body_case == CALL__BODY_CHANGE_ACCOUNTS)
        roster_lookup_outdate(connection->server->roster_lookup);
    if (!has_failed && call->body_case == CALL__BODY_REVOKE_NODE)
        head_revoked(connection->server->head, arena_strdup(arena, call->revoke_node->node));
}

static void answer(struct connection *connection, const JobList *recalled)
{
    struct server *server = connection->server;
    struct err err;
    AUTO_ARENA struct arena arena = {0};
    engine_gate_log(server->engine, load_log_gate(&connection->load));
    Reply *message = engine_answer(server->engine, &connection->caller, connection->call,
                                   connection->needs.durable, recalled, &arena);
    engine_gate_log(server->engine, NULL);
    if (screenings_are_awaited(&connection->screenings)) {
        if (submit_hook_begin(connection, &err))
            refuse(connection, &err);
    } else if (outlook_is_due(connection->caller.outlook)) {
        reply(connection, NULL); /* which comes round to conversation_go_on */
    } else if (message) {
        send_answer(connection, message, &arena);
    }
}

/* It starts when the empty reply comes round, so it sees all that was listed before it. */
static void recall_after_commit(struct connection *connection, struct recall *recall)
{
    connection->recall = recall;
    reply(connection, NULL);
}

/* Another job that the call refers to may have been forgotten while history was being read. */
static void answer_or_recall_again(struct connection *connection, const JobList *recalled)
{
    struct server *server = connection->server;
    JobFilter *forgotten = &connection->needs.history;
    size_t asked_for = forgotten->n_jobs;
    struct err err;
    if (core_vet_call(engine_core(server->engine), &connection->caller, connection->call,
                      &connection->arena, &connection->needs, &err))
        refuse(connection, &err);
    else if (forgotten->n_jobs > asked_for)
        recall_after_commit(connection, recall_for_core(&server->place, forgotten));
    else
        answer(connection, recalled);
}

static void read_piece(void *task)
{
    struct connection *connection = task;
    connection->piece = recall_next(connection->recall);
}

static void use_piece(void *task)
{
    struct connection *connection = task;
    connection->on_worker = false;
    call_queue_note_worker(connection->server->call_queue, connection);
    if (!connection->carriage) {
        connection_close(connection);
        return;
    }
    const Reply *piece = connection->piece;
    struct recall *finished = piece->more ? NULL : g_steal_pointer(&connection->recall);
    if (connection->needs.history.n_jobs > 0 && piece->body_case == REPLY__BODY_JOB_LIST)
        answer_or_recall_again(connection, piece->job_list);
    else
        reply(connection, piece);
    if (finished)
        search_turns_end(connection);
    recall_free(finished);
}

static void run_forecasts(void *task)
{
    struct connection *connection = task;
    if (!atomic_load(&connection->abandoned))
        outlook_run(connection->caller.outlook);
}

static void use_forecasts(void *task)
{
    struct connection *connection = task;
    connection->on_worker = false;
    call_queue_note_worker(connection->server->call_queue, connection);
    if (!connection->carriage) {
        connection_close(connection);
        return;
    }
    search_turns_end(connection);
    if (connection->listing)
        conversation_go_on(connection);
    else
        conversation_names_found(connection->server, connection->peer, NULL);
}

/* NOLINTBEGIN(misc-no-recursion): serve goes on only with a listing, which is served once. */
static void go_on(struct connection *connection)
{
    if (connection->on_worker)
        return;
    if (connection->awaits_search) {
        connection->awaits_search = false;
        conversation_names_found(connection->server, connection->peer, NULL);
        return;
    }
    connection->on_worker_since_us = clock_steady_us();
    struct outlook *outlook = connection->caller.outlook;
    if (outlook_is_due(outlook) && outlook_follow_site(outlook, connection->server->site)) {
        search_turns_end(connection);
        if (!connection->listing) {
            conversation_names_found(connection->server, connection->peer, NULL);
            return;
        }
        listing_estimate(connection->listing, engine_core(connection->server->engine), outlook);
    }
    if (outlook_is_due(outlook)) {
        connection->on_worker = search_turns_begin(connection);
        if (connection->on_worker)
            workers_run(connection->server->forecaster, run_forecasts, use_forecasts, connection);
    } else if (connection->listing) {
        AUTO_ARENA struct arena arena = {0};
        const Reply *piece =
            listing_next(connection->listing, engine_core(connection->server->engine), &arena);
        reply(connection, piece);
        if (!piece->more)
            listing_free(g_steal_pointer(&connection->listing));
    } else if (connection->feed) {
        feed_go_on(connection->feed);
    } else if (connection->recall && search_turns_begin(connection)) {
        connection->on_worker = true;
        workers_run(connection->server->readers, read_piece, use_piece, connection);
    }
}

bool conversation_has_more(const struct connection *connection)
{
    return connection->on_worker || connection->listing || connection->recall || connection->feed ||
           connection->awaits_search || outlook_is_due(connection->caller.outlook);
}

void conversation_go_on(struct connection *connection)
{
    if (conversation_has_more(connection))
        call_queue_add_sequel(connection->server->call_queue, connection);
}

static enum err_code check_head(const struct connection *connection, struct err *err)
{
    Call__BodyCase kind = connection->call->body_case;
    if (kind == CALL__BODY_RELOAD && connection->is_from_standby)
        return err_set(err, ERR_INVALID,
                       "this head is a standby; change the site file on %s, which leads",
                       connection->server->host);
    if (connection->server->head ||
        (kind != CALL__BODY_ADD_TOKEN && kind != CALL__BODY_REVOKE_NODE))
        return ERR_NONE;
    return err_set(err, ERR_UNSUPPORTED,
                   "this cluster was made by 'drover up', and no other machine can join it; see "
                   "'drover init'");
}

/* If not, conversation_names_found follows. An administrator must be able to act while the
 * directory is down, so a name for the audit log is asked for only once. */
static bool has_names(struct connection *connection)
{
    const struct call_needs *needs = &connection->needs;
    if (!needs->names && (!needs->name_if_known || connection->goes_nameless))
        return true;
    return directory_fill(connection->server->directory, &connection->identity, &connection->arena,
                          connection->peer);
}

/* `err` holds the refusal, which may have to wait for the caller's name. */
static enum err_code turn_down(struct connection *connection, const struct err *err)
{
    if (!denials_want(connection, err->code))
        return err->code;
    connection->needs.name_if_known = true;
    if (!has_names(connection))
        return ERR_NONE;
    denials_record(connection, err->message);
    return err->code;
}

static enum err_code serve(struct connection *connection, struct err *err)
{
    struct server *server = connection->server;
    const Call *call = connection->call;
    struct core *core = engine_core(server->engine);
    roster_lookup_catch_up(server->roster_lookup, core);
    bool needs_roster =
        !connection->caller.is_administrator || call->body_case == CALL__BODY_READ_CALLER_ROLES ||
        call->body_case == CALL__BODY_LIST_ENTITLEMENTS ||
        call->body_case == CALL__BODY_READ_NOTICES || call->body_case == CALL__BODY_SUBMIT;
    if (needs_roster && connection->caller.route != ROUTE_AGENT &&
        !roster_lookup_is_ready(server->roster_lookup, connection->peer))
        return ERR_NONE;
    TRY(check_head(connection, err));
    if (core_vet_call(core, &connection->caller, call, &connection->arena, &connection->needs, err))
        return turn_down(connection, err);
    if (!has_names(connection))
        return ERR_NONE;
    /* A script's size is unknown until the store's thread has it in memory. */
    connection->awaits_search =
        call->body_case == CALL__BODY_READ_SCRIPT && !search_turns_begin(connection);
    if (connection->awaits_search)
        return ERR_NONE;

    if (call->body_case == CALL__BODY_HELLO) {
        TRY(engine_check_writable(server->engine, err));
        TRY(core_agent_joined(core, connection->peer, call->hello, err));
        connection->is_agent = true;
    } else if (call->body_case == CALL__BODY_RELOAD) {
        site_file_reload(server->site_file, connection->peer);
    } else if (call->body_case == CALL__BODY_READ_SITE) {
        portal_calls_give_site(connection);
    } else if (call->body_case == CALL__BODY_CERTIFY_PORTAL) {
        TRY(portal_calls_certify(connection, err));
    } else if (call->body_case == CALL__BODY_LIST_JOBS) {
        TRY(listing_new(core, call->list_jobs, &connection->listing, err));
        if (call->list_jobs->with_estimates)
            listing_estimate(connection->listing, core, connection->caller.outlook);
        go_on(connection);
    } else if (call->body_case == CALL__BODY_LIST_HISTORY) {
        recall_after_commit(connection, recall_for_listing(&server->place, call->list_history));
    } else if (call->body_case == CALL__BODY_FOLLOW) {
        TRY(feed_begin(connection, err));
    } else if (call->body_case == CALL__BODY_READ_TRENDS) {
        struct recall *recall = NULL;
        TRY(recall_for_trends(&server->place, server->site, call->read_trends, &connection->arena,
                              &recall, err));
        recall_after_commit(connection, recall);
    } else if (call->body_case == CALL__BODY_READ_AUDIT ||
               call->body_case == CALL__BODY_READ_NOTICES) {
        const struct archive_page_query *query = NULL;
        TRY(archive_page_query_new(server->site, &connection->caller, call, &connection->arena,
                                   &query, err));
        recall_after_commit(connection, recall_for_archive(&server->place, query));
    } else if (connection->needs.history.n_jobs > 0) {
        recall_after_commit(connection,
                            recall_for_core(&server->place, &connection->needs.history));
    } else {
        answer(connection, NULL);
    }
    return ERR_NONE;
}

void conversation_names_found(void *server, peer_id asker, const struct err *err)
{
    struct connection *connection = server_find(server, asker);
    struct err failure;
    if (connection && err && connection->needs.name_if_known && !connection->needs.names &&
        !connection->goes_nameless) {
        connection->goes_nameless = true;
        err = NULL;
    }
    if (connection && (err || serve(connection, &failure)))
        refuse(connection, err ? err : &failure);
}
/* NOLINTEND(misc-no-recursion) */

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

/* Serving a call may close its connection. */
static enum err_code serve_and_count(struct connection *connection, struct err *err)
{
    struct timings *timings = engine_timings(connection->server->engine);
    uint32_t kind = connection->call->body_case;
    uint32_t uid = connection->identity.uid;
    int64_t began_us = clock_steady_us();
    enum err_code code = serve(connection, err);
    timings_note_call(timings, kind, uid, clock_steady_us() - began_us);
    return code;
}

void conversation_take_turn(struct connection *connection)
{
    struct err err;
    if (connection->was_served) {
        go_on(connection);
        return;
    }
    connection->was_served = true;
    if (serve_and_count(connection, &err))
        refuse(connection, &err);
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
        return serve_and_count(connection, err);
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
    refuse(connection, err);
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
