#include "portal/gate.h"

#include <glib.h>
#include <string.h>

#include "base/clock.h"
#include "base/text.h"
#include "portal/arguments.h"
#include "portal/door.h"
#include "portal/forward.h"
#include "portal/front.h"
#include "portal/guard.h"
#include "portal/pages.h"
#include "portal/rates.h"
#include "portal/websocket.h"

enum {
    USERS_SHARE = 4, /* one user may hold one in so many of the connections */
};

struct gate {
    struct portal *portal;
    struct front *front;
    struct rates *by_address;
    struct rates *by_user;
    GHashTable *open; /* by uid: how many exchanges */
};

/* It lives in the exchange's arena. */
struct passage {
    struct gate *gate;
    struct exchange *exchange;
    const struct route *route;
    struct segments path;
    struct door_visit *visit;
    struct event *deadline; /* until the door has spoken */
    Owner user;
};

static bool address_may_go_on(struct gate *gate, struct exchange *exchange)
{
    AUTO_FREE char *name = rates_name_of_address(exchange->address);
    return rates_take(gate->by_address, name, clock_steady_ms());
}

static enum err_code refuse_address(struct exchange *exchange)
{
    return exchange_refuse(exchange, 429, "too_many_requests",
                           "an address that has not logged in may make %u requests a second",
                           exchange->portal->settings->anonymous_requests_per_second);
}

static enum err_code serve_route(const struct passage *passage, struct err *err)
{
    struct exchange *exchange = passage->exchange;
    const struct route *route = passage->route;
    if ((route->method != EVHTTP_REQ_GET || route->is_websocket) &&
        guard_check_origin(exchange, exchange->caller && exchange->caller->by_cookie, err))
        return exchange_refuse(exchange, 403, "foreign_origin", "%s", err->message);
    if (route->is_websocket)
        TRY(websocket_check(exchange, err));
    TRY(arguments_read_parameters(exchange, route, passage->path, err));
    if (exchange->user && guard_check_user(exchange, err))
        return exchange_refuse(exchange, 401, "not_logged_in", "%s", err->message);
    ProtobufCBinaryData body = {0};
    enum err_code code = arguments_read_body(exchange, route, &body, err);
    if (code == ERR_UNSUPPORTED)
        return exchange_refuse(exchange, 415, "invalid", "%s", err->message);
    TRY(code);
    if (route->serve)
        return route->serve(exchange, err);
    if (route->is_public)
        return err_set(err, ERR_SYSTEM, "the portal has no handler for %s", route->operation);
    return forward_send(exchange, route, body);
}

static unsigned count_open(const struct passage *passage, int change)
{
    void *uid = GUINT_TO_POINTER(passage->user.uid);
    int count = GPOINTER_TO_INT(g_hash_table_lookup(passage->gate->open, uid)) + change;
    g_hash_table_insert(passage->gate->open, uid, GINT_TO_POINTER(count));
    return (unsigned)count;
}

static void stop_waiting(struct passage *passage)
{
    if (passage->deadline)
        event_free(g_steal_pointer(&passage->deadline));
}

static void leave(void *context)
{
    struct passage *passage = context;
    stop_waiting(passage);
    if (passage->exchange->user)
        count_open(passage, -1);
    door_leave(passage->visit);
}

static void on_admitted(void *context, const struct door_caller *caller)
{
    struct passage *passage = context;
    struct exchange *exchange = passage->exchange;
    const struct site_portal *settings = exchange->portal->settings;
    stop_waiting(passage);
    passage->user.uid = caller->pass->uid;
    passage->user.user_name = arena_strdup(&exchange->arena, caller->pass->user);
    exchange->user = &passage->user;
    exchange->caller = caller;
    unsigned most_open = GREATER(settings->connections / USERS_SHARE, 1);
    struct err err;
    if (count_open(passage, 1) > most_open)
        exchange_refuse(exchange, 429, "too_many_requests",
                        "a user may have %u requests open at once", most_open);
    else if (!rates_take(passage->gate->by_user, passage->user.user_name, clock_steady_ms()))
        exchange_refuse(exchange, 429, "too_many_requests", "a user may make %u requests a second",
                        settings->requests_per_second);
    else if (serve_route(passage, &err))
        exchange_fail(exchange, &err);
}

static void on_refused(void *context, const struct err *why)
{
    const struct passage *passage = context;
    struct exchange *exchange = passage->exchange;
    /* A token that revokes itself is still due its answer. */
    if (exchange->user && strcmp(exchange->operation, "revoke_token") == 0)
        return;
    if (exchange->user)
        exchange_interrupt(exchange);
    else if (!address_may_go_on(passage->gate, exchange))
        refuse_address(exchange);
    else if (why->code == ERR_DENIED)
        exchange_refuse(exchange, 401, "not_logged_in", "%s", why->message);
    else if (why->code == ERR_TRY_LATER)
        exchange_refuse(exchange, 429, "too_many_requests", "%s", why->message);
    else
        exchange_refuse(exchange, 503, "unreachable", "%s", why->message);
}

static void on_door_silent(UNUSED evutil_socket_t fd, UNUSED short what, void *passage)
{
    exchange_refuse(((struct passage *)passage)->exchange, 503, "unreachable",
                    "the controller did not say in time who you are");
}

static enum err_code admit(struct passage *passage)
{
    static const struct door_handlers handlers = {on_admitted, on_refused};
    struct exchange *exchange = passage->exchange;
    const struct portal *portal = exchange->portal;
    exchange_hold(exchange, NULL, NULL);
    exchange_at_end(exchange, leave, passage);
    passage->deadline = evtimer_new(portal->loop, on_door_silent, passage);
    event_add(passage->deadline, &(struct timeval){portal->settings->request_timeout_s, 0});
    passage->visit = door_admit(portal->door, evhttp_request_get_input_headers(exchange->http),
                                &handlers, passage);
    return ERR_NONE;
}

static enum err_code serve_unrouted(struct exchange *exchange, const char *path,
                                    const struct buf *allowed)
{
    bool is_page =
        allowed->len == 0 && strcmp(path, "/api") != 0 && !text_starts_with(path, "/api/");
    if (is_page && evhttp_request_get_command(exchange->http) & (EVHTTP_REQ_GET | EVHTTP_REQ_HEAD))
        return pages_serve(exchange, path);
    if (!is_page && allowed->len == 0)
        return exchange_refuse(exchange, 404, "no_such_route",
                               "the API has no such path; see /api/v1/openapi.json");
    const char *methods = is_page ? "GET, HEAD" : allowed->data;
    exchange_add_header(exchange, "Allow", methods);
    return exchange_refuse(exchange, 405, "wrong_method", "this path takes only %s", methods);
}

static enum err_code serve(void *context, struct exchange *exchange, struct err *err)
{
    struct gate *gate = context;
    guard_add_headers(exchange);
    if (guard_check_host(exchange, err))
        return exchange_refuse(exchange, 421, "wrong_host", "%s", err->message);
    const char *path = evhttp_uri_get_path(evhttp_request_get_evhttp_uri(exchange->http));
    path = path ? path : "";
    struct passage *passage = arena_alloc(&exchange->arena, sizeof *passage);
    *passage = (struct passage){gate, exchange, .path = routes_split(path, &exchange->arena),
                                .user = OWNER__INIT};
    AUTO_BUF struct buf allowed = {0};
    const struct route *route = passage->route = routes_find(
        gate->portal->routes, evhttp_request_get_command(exchange->http), passage->path, &allowed);
    if (route)
        exchange->operation = route->operation;
    if (route && !route->is_public)
        return admit(passage);
    if (!address_may_go_on(gate, exchange))
        return refuse_address(exchange);
    return route ? serve_route(passage, err) : serve_unrouted(exchange, path, &allowed);
}

struct gate *gate_new(struct portal *portal, int fd)
{
    struct gate *gate = xmalloc(sizeof *gate);
    *gate = (struct gate){
        .portal = portal,
        .front = front_new(portal, fd, serve, gate),
        .by_address = rates_new(portal->settings->anonymous_requests_per_second),
        .by_user = rates_new(portal->settings->requests_per_second),
        .open = g_hash_table_new(NULL, NULL),
    };
    return gate;
}

void gate_free(struct gate *gate)
{
    if (!gate)
        return;
    front_free(gate->front);
    rates_free(gate->by_address);
    rates_free(gate->by_user);
    g_hash_table_destroy(gate->open);
    free(gate);
}
