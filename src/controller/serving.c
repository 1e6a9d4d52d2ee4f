#include "controller/serving.h"

#include "base/clock.h"
#include "controller/archive_page.h"
#include "controller/call_queue.h"
#include "controller/denials.h"
#include "controller/feed.h"
#include "controller/portal_calls.h"
#include "controller/recall.h"
#include "controller/replies.h"
#include "controller/roster_lookup.h"
#include "controller/search_turns.h"
#include "controller/site_file.h"
#include "controller/submit_hook.h"
#include "controller/workers.h"
#include "core/listing/listing.h"
#include "core/why/outlook.h"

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
            replies_refuse(connection, &err);
    } else if (outlook_is_due(connection->caller.outlook)) {
        replies_send(connection, NULL); /* which comes round to serving_go_on */
    } else if (message) {
        replies_send_answer(connection, message, &arena);
    }
}

/* It starts when the empty reply comes round, so it sees all that was listed before it. */
static void recall_after_commit(struct connection *connection, struct recall *recall)
{
    connection->recall = recall;
    replies_send(connection, NULL);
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
        replies_refuse(connection, &err);
    else if (forgotten->n_jobs > asked_for)
        recall_after_commit(connection, recall_for_core(&server->place, forgotten));
    else
        answer(connection, recalled);
}

/* False if the connection was closed meanwhile, and is now freed. */
static bool return_from_worker(struct connection *connection)
{
    connection->on_worker = false;
    call_queue_note_worker(connection->server->call_queue, connection);
    if (connection->carriage)
        return true;
    connection_close(connection);
    return false;
}

static void read_piece(void *task)
{
    struct connection *connection = task;
    connection->piece = recall_next(connection->recall);
}

static void use_piece(void *task)
{
    struct connection *connection = task;
    if (!return_from_worker(connection))
        return;
    const Reply *piece = connection->piece;
    struct recall *finished = piece->more ? NULL : g_steal_pointer(&connection->recall);
    if (connection->needs.history.n_jobs > 0 && piece->body_case == REPLY__BODY_JOB_LIST)
        answer_or_recall_again(connection, piece->job_list);
    else
        replies_send(connection, piece);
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
    if (!return_from_worker(connection))
        return;
    search_turns_end(connection);
    if (connection->listing)
        serving_go_on(connection);
    else
        serving_resume(connection->server, connection->peer, NULL);
}

/* NOLINTBEGIN(misc-no-recursion): serve goes on only with a listing, which is served once. */
static void go_on(struct connection *connection)
{
    if (connection->on_worker)
        return;
    if (connection->awaits_search) {
        connection->awaits_search = false;
        serving_resume(connection->server, connection->peer, NULL);
        return;
    }
    connection->on_worker_since_us = clock_steady_us();
    struct outlook *outlook = connection->caller.outlook;
    if (outlook_is_due(outlook) && outlook_follow_site(outlook, connection->server->site)) {
        search_turns_end(connection);
        if (!connection->listing) {
            serving_resume(connection->server, connection->peer, NULL);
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
        replies_send(connection, piece);
        if (!piece->more)
            listing_free(g_steal_pointer(&connection->listing));
    } else if (connection->feed) {
        feed_go_on(connection->feed);
    } else if (connection->recall && search_turns_begin(connection)) {
        connection->on_worker = true;
        workers_run(connection->server->readers, read_piece, use_piece, connection);
    }
}

bool serving_has_more(const struct connection *connection)
{
    return connection->on_worker || connection->listing || connection->recall || connection->feed ||
           connection->awaits_search || outlook_is_due(connection->caller.outlook);
}

void serving_go_on(struct connection *connection)
{
    if (serving_has_more(connection))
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

/* If not, serving_resume follows. An administrator must be able to act while the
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

/* If not, serving_resume follows. */
static bool has_roster(struct connection *connection, struct core *core)
{
    struct server *server = connection->server;
    Call__BodyCase kind = connection->call->body_case;
    roster_lookup_catch_up(server->roster_lookup, core);
    bool needs_roster = !connection->caller.is_administrator ||
                        kind == CALL__BODY_READ_CALLER_ROLES ||
                        kind == CALL__BODY_LIST_ENTITLEMENTS || kind == CALL__BODY_READ_NOTICES ||
                        kind == CALL__BODY_SUBMIT;
    return !needs_roster || connection->caller.route == ROUTE_AGENT ||
           roster_lookup_is_ready(server->roster_lookup, connection->peer);
}

static enum err_code greet_agent(struct connection *connection, struct core *core, struct err *err)
{
    TRY(engine_check_writable(connection->server->engine, err));
    TRY(core_agent_joined(core, connection->peer, connection->call->hello, err));
    connection->is_agent = true;
    return ERR_NONE;
}

static enum err_code begin_listing(struct connection *connection, struct core *core,
                                   struct err *err)
{
    const ListJobs *list = connection->call->list_jobs;
    TRY(listing_new(core, list, &connection->listing, err));
    if (list->with_estimates)
        listing_estimate(connection->listing, core, connection->caller.outlook);
    go_on(connection);
    return ERR_NONE;
}

static enum err_code begin_trends(struct connection *connection, struct err *err)
{
    struct server *server = connection->server;
    struct recall *recall = NULL;
    TRY(recall_for_trends(&server->place, server->site, connection->call->read_trends,
                          &connection->arena, &recall, err));
    recall_after_commit(connection, recall);
    return ERR_NONE;
}

static enum err_code begin_archive_page(struct connection *connection, struct err *err)
{
    struct server *server = connection->server;
    const struct archive_page_query *query = NULL;
    TRY(archive_page_query_new(server->site, &connection->caller, connection->call,
                               &connection->arena, &query, err));
    recall_after_commit(connection, recall_for_archive(&server->place, query));
    return ERR_NONE;
}

/* The controller answers these few itself, and the core answers the rest. */
static enum err_code route(struct connection *connection, struct core *core, struct err *err)
{
    struct server *server = connection->server;
    const Call *call = connection->call;
    switch (call->body_case) {
    case CALL__BODY_HELLO:
        return greet_agent(connection, core, err);
    case CALL__BODY_RELOAD:
        site_file_reload(server->site_file, connection->peer);
        return ERR_NONE;
    case CALL__BODY_READ_SITE:
        portal_calls_give_site(connection);
        return ERR_NONE;
    case CALL__BODY_CERTIFY_PORTAL:
        return portal_calls_certify(connection, err);
    case CALL__BODY_LIST_JOBS:
        return begin_listing(connection, core, err);
    case CALL__BODY_LIST_HISTORY:
        recall_after_commit(connection, recall_for_listing(&server->place, call->list_history));
        return ERR_NONE;
    case CALL__BODY_FOLLOW:
        return feed_begin(connection, err);
    case CALL__BODY_READ_TRENDS:
        return begin_trends(connection, err);
    case CALL__BODY_READ_AUDIT:
    case CALL__BODY_READ_NOTICES:
        return begin_archive_page(connection, err);
    default:
        if (connection->needs.history.n_jobs > 0)
            recall_after_commit(connection,
                                recall_for_core(&server->place, &connection->needs.history));
        else
            answer(connection, NULL);
        return ERR_NONE;
    }
}

static enum err_code serve(struct connection *connection, struct err *err)
{
    struct core *core = engine_core(connection->server->engine);
    if (!has_roster(connection, core))
        return ERR_NONE;
    TRY(check_head(connection, err));
    if (core_vet_call(core, &connection->caller, connection->call, &connection->arena,
                      &connection->needs, err))
        return turn_down(connection, err);
    if (!has_names(connection))
        return ERR_NONE;
    /* A script's size is unknown until the store's thread has it in memory. */
    connection->awaits_search =
        connection->call->body_case == CALL__BODY_READ_SCRIPT && !search_turns_begin(connection);
    return connection->awaits_search ? ERR_NONE : route(connection, core, err);
}

void serving_resume(void *server, peer_id asker, const struct err *err)
{
    struct connection *connection = server_find(server, asker);
    struct err failure;
    if (connection && err && connection->needs.name_if_known && !connection->needs.names &&
        !connection->goes_nameless) {
        connection->goes_nameless = true;
        err = NULL;
    }
    if (connection && (err || serve(connection, &failure)))
        replies_refuse(connection, err ? err : &failure);
}
/* NOLINTEND(misc-no-recursion) */

enum err_code serving_begin(struct connection *connection, struct err *err)
{
    struct timings *timings = engine_timings(connection->server->engine);
    uint32_t kind = connection->call->body_case;
    uint32_t uid = connection->identity.uid;
    int64_t began_us = clock_steady_us();
    enum err_code code = serve(connection, err);
    timings_note_call(timings, kind, uid, clock_steady_us() - began_us);
    return code;
}

void serving_take_turn(struct connection *connection)
{
    struct err err;
    if (connection->was_served) {
        go_on(connection);
        return;
    }
    connection->was_served = true;
    if (serving_begin(connection, &err))
        replies_refuse(connection, &err);
}
