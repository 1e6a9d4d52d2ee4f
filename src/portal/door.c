/* door.c - visits, and the passes that they hold.
 *
 * A pass is checked once, and then trusted for as long as the watch on revocations is unbroken.
 * While that is broken, new visits wait and those that were admitted go on. When it is back, every
 * pass is checked again.
 */
#include <poll.h>
#include <string.h>

#include "base/clock.h"
#include "model/wire.h"
#include "net/client.h"
#include "net/dial.h"
#include "net/timer.h"
#include "net/unix.h"
#include "portal/door_parts.h"
#include "portal/strikes.h"

enum {
    PATIENCE_MS = 30000, /* for a controller that is restarting, or failing over */
    REVIEW_MS = 60000,
    RECHECK_MS = 100,
};

struct holder {
    struct door *door;
    char *secret;
    Pass *pass; /* a clone; NULL until it is first checked */
    bool is_trusted;
    bool was_used; /* since the last review */
    GQueue visits;
    struct channel *check;
    uint64_t revocations; /* the door's, when the check began */
    struct event *review;
};

struct door_visit {
    struct holder *holder; /* NULL once it is refused */
    GList link;
    struct arena arena;
    struct door_caller caller;
    bool is_admitted;
    int64_t deadline_ms;
    struct err *refusal;
    struct event *wake;
    const struct door_handlers *handlers;
    void *context;
};

struct channel *door_dial(struct door *door, const char *path, const void *message,
                          const struct channel_handlers *handlers, void *context, int *fd)
{
    int connection = unix_connect(path);
    if (connection < 0)
        return NULL;
    if (fd)
        *fd = connection;
    struct channel *channel = channel_new(door->loop, connection, handlers, context);
    channel_send(channel, message);
    return channel;
}

static void detach(struct door_visit *visit)
{
    if (visit->holder)
        g_queue_unlink(&g_steal_pointer(&visit->holder)->visits, &visit->link);
}

static void refuse(struct door_visit *visit, const struct err *why)
{
    detach(visit);
    visit->refusal = arena_copy(&visit->arena, why, sizeof *why);
    event_active(visit->wake, EV_TIMEOUT, 0);
}

static void free_holder(void *pointer)
{
    struct holder *holder = pointer;
    channel_free(holder->check);
    event_free(holder->review);
    explicit_bzero(holder->secret, strlen(holder->secret));
    free(holder->secret);
    free(holder->pass);
    free(holder);
}

static void refuse_visits(struct holder *holder, const char *why)
{
    struct err err;
    err_fill(&err, ERR_DENIED, "%s", why);
    while (holder->visits.head)
        refuse(holder->visits.head->data, &err);
}

static void dismiss(struct holder *holder, const char *why)
{
    refuse_visits(holder, why);
    g_hash_table_remove(holder->door->holders, holder->secret);
}

static int64_t time_left_ms(const struct holder *holder)
{
    return holder->pass ? holder->pass->expires_ms - clock_wall_ms() : INT64_MAX;
}

static void review_within(struct holder *holder, int64_t duration_ms)
{
    int64_t left_ms = time_left_ms(holder);
    timer_add_ms(holder->review, GREATER(LESSER(duration_ms, left_ms), 0));
}

static void on_check_closed(void *context)
{
    struct holder *holder = context;
    channel_free(g_steal_pointer(&holder->check));
    review_within(holder, RECHECK_MS);
}

static void on_checked(void *context, const void *body, size_t length)
{
    struct holder *holder = context;
    AUTO_ARENA struct arena arena = {0};
    const Reply *reply = wire_unpack(&arena, &reply__descriptor, body, length);
    if (reply && reply->body_case == REPLY__BODY_FAILURE && reply->failure->code == ERR_DENIED) {
        dismiss(holder, reply->failure->message);
        return;
    }
    /* The news of its revocation may have overtaken this answer. */
    if (!reply || reply->body_case != REPLY__BODY_PASSES || reply->passes->n_passes != 1 ||
        (!holder->pass && holder->revocations != holder->door->revocations)) {
        on_check_closed(holder);
        return;
    }
    channel_free(g_steal_pointer(&holder->check));
    free(holder->pass);
    holder->pass = wire_clone(reply->passes->passes[0]);
    holder->is_trusted = true;
    review_within(holder, REVIEW_MS);
    for (GList *link = holder->visits.head; link; link = link->next)
        event_active(((struct door_visit *)link->data)->wake, EV_TIMEOUT, 0);
}

static void check(struct holder *holder)
{
    static const struct channel_handlers handlers = {on_checked, on_check_closed};
    struct door *door = holder->door;
    holder->is_trusted = false;
    if (holder->check || !door->is_watching)
        return;
    CheckPass body = CHECK_PASS__INIT;
    body.secret = (ProtobufCBinaryData){strlen(holder->secret), (uint8_t *)holder->secret};
    Call call = CALL__INIT;
    call.body_case = CALL__BODY_CHECK_PASS;
    call.check_pass = &body;
    holder->revocations = door->revocations;
    holder->check = door_dial(door, door->socket, &call, &handlers, holder, NULL);
    if (!holder->check)
        review_within(holder, RECHECK_MS);
}

static void on_review(UNUSED evutil_socket_t fd, UNUSED short what, void *context)
{
    struct holder *holder = context;
    if (time_left_ms(holder) <= 0 ||
        (!holder->visits.head && (!holder->was_used || !holder->is_trusted))) {
        dismiss(holder, "the token or session has expired");
        return;
    }
    holder->was_used = false;
    review_within(holder, REVIEW_MS);
    if (!holder->is_trusted)
        check(holder);
}

static struct holder *holder_of(struct door *door, const char *secret)
{
    struct holder *holder = g_hash_table_lookup(door->holders, secret);
    if (!holder) {
        holder = xmalloc(sizeof *holder);
        *holder = (struct holder){door, xstrdup(secret),
                                  .review = evtimer_new(door->loop, on_review, holder)};
        g_hash_table_insert(door->holders, holder->secret, holder);
        review_within(holder, REVIEW_MS);
    }
    holder->was_used = true;
    return holder;
}

static int dismiss_if_named(UNUSED void *secret, void *value, void *id)
{
    struct holder *holder = value;
    bool is_named = holder->pass && g_str_equal(holder->pass->id, id);
    if (is_named)
        refuse_visits(holder, "the token or session has been revoked");
    return is_named;
}

static void check_afresh(UNUSED void *secret, void *value, UNUSED void *context)
{
    struct holder *holder = value;
    channel_free(g_steal_pointer(&holder->check));
    holder->is_trusted = false;
    if (holder->visits.head)
        check(holder);
}

static void lose_watch(struct door *door)
{
    channel_free(g_steal_pointer(&door->watch));
    if (door->is_watching) {
        door->is_watching = false;
        g_hash_table_foreach(door->holders, check_afresh, NULL);
    }
    timer_add_ms(door->retry, dial_pause_ms(door->failures++));
}

static void on_watch_closed(void *door)
{
    lose_watch(door);
}

static void on_news(void *context, const void *body, size_t length)
{
    struct door *door = context;
    AUTO_ARENA struct arena arena = {0};
    const Reply *reply = wire_unpack(&arena, &reply__descriptor, body, length);
    if (!reply || reply->body_case != REPLY__BODY_PASSES) {
        if (reply && reply->body_case == REPLY__BODY_FAILURE)
            err_fill(&door->trouble, ERR_UNREACHABLE, "%s", reply->failure->message);
        lose_watch(door);
        return;
    }
    for (size_t i = 0; i < reply->passes->n_passes; i++, door->revocations++)
        g_hash_table_foreach_remove(door->holders, dismiss_if_named, reply->passes->passes[i]->id);
    if (!reply->passes->settings)
        return;
    free(door->settings);
    door->settings = wire_clone(reply->passes->settings);
    door->is_watching = true;
    door->failures = 0;
    err_fill(&door->trouble, ERR_UNREACHABLE, "the controller does not answer");
    g_hash_table_foreach(door->holders, check_afresh, NULL);
}

static void watch(UNUSED evutil_socket_t fd, UNUSED short what, void *context)
{
    static const struct channel_handlers handlers = {on_news, on_watch_closed};
    struct door *door = context;
    Call call = CALL__INIT;
    call.body_case = CALL__BODY_WATCH_PASSES;
    call.watch_passes = &(Empty)EMPTY__INIT;
    door->watch = door_dial(door, door->socket, &call, &handlers, door, &door->watch_fd);
    if (!door->watch)
        lose_watch(door);
}

struct door *door_new(struct event_base *loop, unsigned port, bool is_secure)
{
    struct door *door = xmalloc(sizeof *door);
    *door = (struct door){
        .loop = loop,
        .is_secure = is_secure,
        .retry = evtimer_new(loop, watch, door),
        .holders = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, free_holder),
        .knocks = g_hash_table_new_full(NULL, NULL, door_free_knock, NULL),
        .strikes = strikes_new(),
    };
    door->socket = arena_strdup(&door->arena, client_socket_path(&door->arena));
    door->node_socket = client_node_socket(&door->arena);
    door->cookie =
        arena_printf(&door->arena, "%s" DOOR_COOKIE_STEM "_%u", is_secure ? "__Host-" : "", port);
    err_fill(&door->trouble, ERR_UNREACHABLE, "the controller does not answer");
    watch(-1, 0, door);
    return door;
}

void door_free(struct door *door)
{
    if (!door)
        return;
    g_hash_table_destroy(door->knocks);
    g_hash_table_destroy(door->holders);
    strikes_free(door->strikes);
    channel_free(door->watch);
    event_free(door->retry);
    free(door->settings);
    arena_free(&door->arena);
    free(door);
}

static void on_wake(UNUSED evutil_socket_t fd, UNUSED short what, void *context)
{
    struct door_visit *visit = context;
    event_del(visit->wake);
    if (visit->refusal) {
        visit->handlers->refused(visit->context, visit->refusal);
    } else if (visit->is_admitted) {
        return;
    } else if (visit->holder->is_trusted) {
        visit->is_admitted = true;
        visit->caller.pass = wire_copy(&visit->arena, visit->holder->pass);
        visit->handlers->admitted(visit->context, &visit->caller);
    } else if (clock_steady_ms() < visit->deadline_ms) {
        timer_add_ms(visit->wake, GREATER(visit->deadline_ms - clock_steady_ms(), 0));
    } else {
        refuse(visit, &visit->holder->door->trouble);
    }
}

/* So that a request which follows a revocation cannot be served ahead of the news of it. */
static bool has_unread_news(const struct door *door)
{
    return channel_partial_bytes(door->watch) > 0 ||
           poll(&(struct pollfd){door->watch_fd, POLLIN}, 1, 0) != 0;
}

static struct door_visit *visit_new(struct door *door, const struct door_handlers *handlers,
                                    void *context)
{
    struct door_visit *visit = xmalloc(sizeof *visit);
    *visit = (struct door_visit){
        .link = {visit},
        .deadline_ms = clock_steady_ms() + PATIENCE_MS,
        .wake = evtimer_new(door->loop, on_wake, visit),
        .handlers = handlers,
        .context = context,
    };
    return visit;
}

static void present(struct door *door, struct door_visit *visit)
{
    struct holder *holder = visit->holder = holder_of(door, visit->caller.secret);
    g_queue_push_tail_link(&holder->visits, &visit->link);
    if (!holder->is_trusted || time_left_ms(holder) <= 0 || has_unread_news(door))
        check(holder);
    event_active(visit->wake, EV_TIMEOUT, 0);
}

struct door_visit *door_admit(struct door *door, const struct evkeyvalq *headers,
                              const struct door_handlers *handlers, void *context)
{
    struct door_visit *visit = visit_new(door, handlers, context);
    struct err err;
    if (door_read_pass(door, headers, &visit->arena, &visit->caller, &err))
        refuse(visit, &err);
    else
        present(door, visit);
    return visit;
}

struct door_visit *door_readmit(struct door *door, const char *secret,
                                const struct door_handlers *handlers, void *context)
{
    struct door_visit *visit = visit_new(door, handlers, context);
    visit->caller.secret = arena_strdup(&visit->arena, secret);
    present(door, visit);
    return visit;
}

void door_leave(struct door_visit *visit)
{
    if (!visit)
        return;
    struct holder *holder = visit->holder;
    detach(visit);
    if (holder && !holder->pass && !holder->visits.head)
        g_hash_table_remove(holder->door->holders, holder->secret);
    event_free(visit->wake);
    arena_free(&visit->arena);
    free(visit);
}
