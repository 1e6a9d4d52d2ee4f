#include "portal/parts.h"

#include <openssl/ssl.h>

#include "base/clock.h"
#include "base/io.h"
#include "base/log.h"
#include "base/time_units.h"
#include "portal/apps/origin.h"
#include "portal/door.h"
#include "portal/events.h"
#include "portal/gate.h"
#include "portal/pantry.h"
#include "portal/port.h"
#include "portal/routes.h"
#include "portal/secure.h"
#include "portal/valets.h"
#include "tls/tcp.h"

enum {
    SITES_PORT = 7812,
    SITES_APPS_PORT = 7813,
    WARNING_S = 30 * DAY_S,
};

/* Having given up root, the portal can neither read a new certificate nor ask for one. */
static void check_expiry(UNUSED evutil_socket_t fd, UNUSED short what, void *portal)
{
    int64_t left_s = secure_expiry_s(portal) - clock_wall_ms() / 1000;
    if (left_s < WARNING_S)
        log_warning("the certificate has %d days left; the portal takes a new one as it starts",
                    (int)GREATER(left_s / DAY_S, 0));
}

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
    if (portal->tls) {
        portal->expiry_check = event_new(portal->loop, -1, EV_PERSIST, check_expiry, portal);
        event_add(portal->expiry_check, &(struct timeval){DAY_S, 0});
        check_expiry(-1, 0, portal);
    }
    portal->door = door_new(portal->loop, portal->port, portal->has_tls);
    portal->valets = valets_new(portal);
    portal->events = events_new(portal);
    portal->pantry = pantry_new(portal);
    portal->apps = app_origin_new(portal, io_take(&portal->apps_listener));
    portal->gate = gate_new(portal, io_take(&portal->listener));
    return ERR_NONE;
}

/* The fronts go first, and with them every exchange. */
void parts_stop(struct portal *portal)
{
    if (portal->gate) {
        gate_free(portal->gate);
        app_origin_free(portal->apps);
        pantry_free(portal->pantry);
        events_free(portal->events);
        valets_free(portal->valets);
        door_free(portal->door);
    }
    if (portal->expiry_check)
        event_free(portal->expiry_check);
    routes_free(portal->routes);
    io_close(&portal->listener);
    io_close(&portal->apps_listener);
    SSL_CTX_free(portal->tls);
}
