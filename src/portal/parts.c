#include "portal/parts.h"

#include <openssl/ssl.h>

#include "base/io.h"
#include "portal/apps/origin.h"
#include "portal/cache.h"
#include "portal/door.h"
#include "portal/events.h"
#include "portal/gate.h"
#include "portal/port.h"
#include "portal/renewal.h"
#include "portal/routes.h"
#include "portal/secure.h"
#include "portal/valets.h"
#include "tls/tcp.h"

enum {
    SITES_PORT = 7812,
    SITES_APPS_PORT = 7813,
};

enum err_code parts_prepare(struct portal *portal, struct err *err)
{
    const struct site_portal *settings = portal->settings;
    portal->has_tls = settings->certificate || !port_is_on_loopback(portal);
    if (portal->has_tls)
        TRY(secure_set_up(portal, err));
    uint32_t port = settings->port || !portal->is_for_site ? settings->port : SITES_PORT;
    TRY(port_open(portal, port, "portal.port", &portal->listener, err));
    portal->port = tcp_port_of(portal->listener);
    port = settings->apps_port || !portal->is_for_site ? settings->apps_port : SITES_APPS_PORT;
    if (port_open(portal, port, "portal-apps.port", &portal->apps_listener, err))
        return err_prefix(err, "apps_port");
    return port_announce(portal, err);
}

enum err_code parts_start(struct portal *portal, struct err *err)
{
    TRY(routes_new(&portal->routes, err));
    portal->door = door_new(portal->loop, portal->port, portal->has_tls);
    portal->renewal = portal->tls ? renewal_new(portal) : NULL;
    portal->valets = valets_new(portal);
    portal->events = events_new(portal);
    portal->cache = cache_new(portal);
    portal->apps = app_origin_new(portal, io_take(&portal->apps_listener));
    portal->gate = gate_new(portal, io_take(&portal->listener));
    return ERR_NONE;
}

/* The fronts go first, and with them every exchange. */
void parts_stop(struct portal *portal)
{
    gate_free(portal->gate);
    app_origin_free(portal->apps);
    cache_free(portal->cache);
    events_free(portal->events);
    valets_free(portal->valets);
    renewal_free(portal->renewal);
    door_free(portal->door);
    routes_free(portal->routes);
    io_close(&portal->listener);
    io_close(&portal->apps_listener);
    SSL_CTX_free(portal->tls);
}
