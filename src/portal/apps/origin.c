#include "portal/apps/origin.h"

#include <event2/http.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#include "net/acceptor.h"
#include "portal/apps/crossing.h"
#include "portal/apps/relay.h"
#include "portal/apps/tickets.h"
#include "portal/forward.h"
#include "portal/tables.h"
#include "tls/tcp.h"

enum {
    DESCRIPTOR_FRACTION = 6 /* two for each, of the third that the portal's own port leaves */
};

static void on_caller(void *context, int fd)
{
    struct app_origin *origin = context;
    if (origin->idle.length + origin->busy.length >= origin->most_relays) {
        if (origin->idle.length == 0) {
            close(fd);
            return;
        }
        relay_free(g_queue_peek_head(&origin->idle));
    }
    relay_start(origin, fd);
}

struct app_origin *app_origin_new(struct portal *portal, int fd)
{
    struct rlimit files = {0};
    getrlimit(RLIMIT_NOFILE, &files);
    struct app_origin *origin = xmalloc(sizeof *origin);
    *origin = (struct app_origin){
        .portal = portal,
        .port = tcp_port_of(fd),
        .tickets = tickets_new(portal->door),
        .most_relays = LESSER(portal->settings->connections, files.rlim_cur / DESCRIPTOR_FRACTION),
    };
    const char *url = portal->settings->apps_url;
    origin->is_secure = url ? g_str_has_prefix(url, "https:") : portal->has_tls;
    /* With that prefix, no other host of the domain can plant one. */
    origin->cookie_name = xasprintf("%s" CROSSING_COOKIE_STEM "_%u",
                                    origin->is_secure ? "__Host-" : "", origin->port);
    tcp_tune(fd);
    origin->acceptor = acceptor_new(portal->loop, fd, on_caller, origin);
    return origin;
}

void app_origin_free(struct app_origin *origin)
{
    if (!origin)
        return;
    acceptor_free(origin->acceptor);
    while (origin->idle.head || origin->busy.head)
        relay_free(g_queue_peek_head(origin->idle.head ? &origin->idle : &origin->busy));
    tickets_free(origin->tickets);
    free(origin->cookie_name);
    free(origin);
}

static char *host_name(struct exchange *exchange)
{
    const char *host = exchange_header(exchange, "Host");
    size_t length = *host == '[' ? strcspn(host, "]") + 1 : strcspn(host, ":");
    return arena_strndup(&exchange->arena, host, LESSER(length, strlen(host)));
}

/* The caller chooses the Host header, and the guard passes any port and any IP address, which may
 * be those of a server of their own. So the ticket is good only on that same host, unless the host
 * is one of the portal's names, and only from the portal's own port or the usual one. */
static enum err_code give_ticket(struct exchange *exchange, struct err *err)
{
    const struct portal *portal = exchange->portal;
    struct arena *arena = &exchange->arena;
    const char *host = host_name(exchange);
    const char *scheme = portal->has_tls ? "https" : "http";
    const char *address = portal->settings->apps_url;
    if (address && (*host == '[' || g_hostname_is_ip_address(host)) &&
        strcmp(host, "127.0.0.1") != 0)
        return err_set(err, ERR_UNSUPPORTED, "to open an app, come to the portal by its name");
    if (!address)
        address = arena_printf(arena, "%s://%s:%u", scheme, host, portal->apps->port);
    const char *referrers[] = {arena_printf(arena, "%s://%s:%u", scheme, host, portal->port),
                               arena_printf(arena, "https://%s", host), NULL};
    if (strcasecmp(referrers[1], address) == 0)
        referrers[1] = NULL;
    struct ticket_terms terms = {
        (uint64_t)json_integer_value(json_object_get(exchange->parameters, "id")),
        strstr(address, "//") + 2, referrers};
    const char *ticket = tickets_issue(portal->apps->tickets, exchange->caller->secret, &terms);
    return exchange_answer(exchange, 201,
                           json_pack("{ss++}", "url", address, APP_ORIGIN_ENTRANCE, ticket));
}

static enum err_code issue_ticket(struct exchange *exchange, UNUSED struct err *err)
{
    return forward_check(exchange, "check_web_app", give_ticket);
}

const struct portal_handler portal_app_handlers[] = {
    {"issue_app_ticket", issue_ticket},
    {0},
};
