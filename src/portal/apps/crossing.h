/* crossing.h - which requests may go to an app, and what of a head may cross in each direction.
 *
 * Browsers keep cookies by host and not by port, so the portal's own come here too.
 */
#ifndef PORTAL_APPS_CROSSING_H
#define PORTAL_APPS_CROSSING_H

#include "base/strlist.h"
#include "portal/apps/head.h"

/* The name of the apps' cookie holds this. */
#define CROSSING_COOKIE_STEM "drover_app"

/* Refuses a request that a page of another origin has made, unless it only leads the user here. */
MUST_USE enum err_code crossing_check_source(const struct head *request, struct err *err);

bool crossing_asks_for_websocket(const struct head *request);

/* Adds the value of each cookie of that name. */
void crossing_find_cookies(const struct head *request, const char *name, struct strlist *values);

struct crossing_client {
    const char *address;
    bool is_secure;
};

void crossing_write_request(const struct head *request, const struct crossing_client *client,
                            struct evbuffer *output);

/* The app's cookies are kept to `base`. `connection` is for the header of that name, or NULL. */
void crossing_write_response(const struct head *response, const char *base, const char *connection,
                             struct evbuffer *output);

#endif
