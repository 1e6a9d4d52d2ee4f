/* portal.h - the key `portal` of the site file. */
#ifndef SITE_PORTAL_H
#define SITE_PORTAL_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/strlist.h"

struct site_portal {
    bool enabled;
    const char *listen; /* an IP address; NULL for loopback under `drover up`, else every one */
    uint32_t port;      /* 0 if not given */
    char **names;       /* by which browsers reach it, besides the machine's own */
    size_t name_count;
    uint32_t apps_port;   /* 0 if not given */
    const char *apps_url; /* an origin, as browsers write it; NULL if not given */
    const char *apps_host;
    char *certificate; /* NULL for one from the cluster's authority */
    char *key;
    const char *user;                       /* whom a portal that root starts becomes */
    uint32_t requests_per_second;           /* for each user */
    uint32_t anonymous_requests_per_second; /* for each address */
    uint32_t workers_per_user;
    uint32_t streams_per_user;
    uint32_t connections;
    uint32_t request_timeout_s;
    char **nodes; /* the login nodes that may run it, besides the head */
    size_t node_count;
    struct DoorSettings *door;
};

/* Adds the names for a certificate of a portal on `host`. */
void site_portal_add_names(const struct site_portal *portal, const char *host,
                           struct strlist *names);

/* Adds those of the keys that a portal reads only at its start in which the two differ. */
void site_portal_add_changed_keys(const struct site_portal *before, const struct site_portal *after,
                                  struct strlist *changed);

#endif
