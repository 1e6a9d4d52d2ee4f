/* origin.h - the separate origin on which web apps are served, each to its owner. */
#ifndef PORTAL_APPS_ORIGIN_H
#define PORTAL_APPS_ORIGIN_H

#include <glib.h>

#include "portal/portal.h"

#define APP_ORIGIN_ENTRANCE "/enter?ticket="

/* Its members are for src/portal/apps. */
struct app_origin {
    struct portal *portal;
    uint16_t port;
    bool is_secure; /* browsers come by https, if only as far as a proxy */
    char *cookie_name;
    struct acceptor *acceptor;
    struct tickets *tickets;
    size_t most_relays;
    GQueue idle; /* relays that wait for a request, the longest first */
    GQueue busy;
};

/* Takes over `fd`, from tcp_listen. */
struct app_origin *app_origin_new(struct portal *portal, int fd);

/* Before the valets and the door. Accepts NULL. */
void app_origin_free(struct app_origin *origin);

#endif
