/* session.c - logging in and out, and the cookie. */
#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>

#include "api/tokens.h"
#include "portal/door_parts.h"
#include "portal/tables.h"

struct visitor {
    struct exchange *exchange;
    struct door_knock *knock;
    const char *proxy_user; /* NULL unless the sign-on proxy vouches */
};

/* A proxy in front may be what speaks HTTPS. */
static void set_cookie(struct exchange *exchange, const char *value, int64_t life_s)
{
    const struct door *door = exchange->portal->door;
    const char *origin = exchange_header(exchange, "Origin");
    bool is_secure = door->is_secure || (origin && g_str_has_prefix(origin, "https://"));
    exchange_add_header(exchange, "Set-Cookie",
                        arena_printf(&exchange->arena,
                                     "%s=%s; Path=/; Max-Age=%" PRId64
                                     "; HttpOnly; SameSite=Strict%s",
                                     door->cookie, value, life_s, is_secure ? "; Secure" : ""));
}

/* Only a claim, until a doorman has seen the proxy's secret. */
static const char *find_proxy_user(const struct exchange *exchange)
{
    const char *header = exchange->portal->site->portal->door->proxy_header;
    const char *user = *header ? exchange_header(exchange, header) : NULL;
    return user && *user && exchange_header(exchange, DOOR_PROXY_SECRET_HEADER) ? user : NULL;
}

static enum err_code get_ways_in(struct exchange *exchange, UNUSED struct err *err)
{
    struct stat agent;
    bool is_personal = stat(exchange->portal->door->node_socket, &agent) == 0 && agent.st_uid != 0;
    bool takes_passwords = exchange->portal->site->portal->door->takes_passwords && !is_personal;
    return exchange_answer(
        exchange, 200,
        json_pack("{sb sb}", "password", takes_passwords, "proxy", !!find_proxy_user(exchange)));
}

static void on_answer(void *context, const DoorAnswer *answer, const struct err *why)
{
    const struct visitor *visitor = context;
    struct exchange *exchange = visitor->exchange;
    exchange_hold(exchange, NULL, NULL);
    if (why && why->code == ERR_DENIED) {
        exchange_refuse(exchange, 401, "not_logged_in", "%s", why->message);
    } else if (why && why->code == ERR_TRY_LATER) {
        exchange_refuse(exchange, 429, "too_many_requests", "%s", why->message);
    } else if (why) {
        exchange_fail(exchange, why);
    } else if (answer->session) {
        set_cookie(exchange,
                   door_cookie_value(answer->secret, visitor->proxy_user, &exchange->arena),
                   (answer->session->expires_ms - answer->session->created_ms) / 1000 + 1);
        exchange_answer(exchange, 201, token_describe(answer->session));
    } else {
        set_cookie(exchange, "", 0);
        exchange_answer_bytes(exchange, HTTP_NOCONTENT, NULL, NULL, 0);
    }
}

static void on_gone(void *visitor)
{
    door_cancel(((struct visitor *)visitor)->knock);
}

static enum err_code knock_for(struct exchange *exchange, Knock__Kind kind, const char *user,
                               const char *secret)
{
    static const struct exchange_watcher watcher = {on_gone};
    Knock knock = KNOCK__INIT;
    knock.kind = kind;
    knock.user = (char *)user;
    knock.secret = (char *)secret;
    knock.address = (char *)exchange->address;
    struct visitor *visitor = arena_alloc(&exchange->arena, sizeof *visitor);
    *visitor = (struct visitor){
        exchange,
        door_knock(exchange->portal->door, &knock, on_answer, visitor),
        kind == KNOCK__KIND__PROXY ? user : NULL,
    };
    exchange_hold(exchange, &watcher, visitor);
    return ERR_NONE;
}

static enum err_code log_in(struct exchange *exchange, struct err *err)
{
    const char *user = json_string_value(json_object_get(exchange->body, "user"));
    const char *password = json_string_value(json_object_get(exchange->body, "password"));
    const char *token = json_string_value(json_object_get(exchange->body, "token"));
    if (!user != !password || (user && token))
        return err_set(err, ERR_INVALID, "give a user and a password, or else a token");
    if (user)
        return knock_for(exchange, KNOCK__KIND__PASSWORD,
                         g_strstrip(arena_strdup(&exchange->arena, user)), password);
    if (token)
        return knock_for(exchange, KNOCK__KIND__TOKEN, "",
                         g_strstrip(arena_strdup(&exchange->arena, token)));
    user = find_proxy_user(exchange);
    if (!user)
        return exchange_refuse(exchange, 401, "not_logged_in",
                               "give a user and a password, or a token: no sign-on proxy has "
                               "named you");
    return knock_for(exchange, KNOCK__KIND__PROXY, user,
                     exchange_header(exchange, DOOR_PROXY_SECRET_HEADER));
}

/* It is public, since the end of the session would cut off a request that held it. */
static enum err_code log_out(struct exchange *exchange, struct err *err)
{
    struct door_caller caller;
    if (door_read_pass(exchange->portal->door, evhttp_request_get_input_headers(exchange->http),
                       &exchange->arena, &caller, err))
        return exchange_refuse(exchange, 401, "not_logged_in", "%s", err->message);
    if (!caller.by_cookie)
        return err_set(err, ERR_INVALID, "a token is not logged out, but revoked");
    return knock_for(exchange, KNOCK__KIND__LOG_OUT, "", caller.secret);
}

const struct portal_handler portal_session_handlers[] = {
    {"get_ways_in", get_ways_in},
    {"log_in", log_in},
    {"log_out", log_out},
    {0},
};
