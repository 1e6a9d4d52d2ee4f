/* customs.h - which requests may go to an app, and what of a head may cross in each direction.
 *
 * Browsers keep cookies by host and not by port, so the portal's own come here too.
 */
#ifndef PORTAL_APPS_CUSTOMS_H
#define PORTAL_APPS_CUSTOMS_H

#include "base/strlist.h"
#include "portal/apps/head.h"

/* The name of the apps' cookie holds this. */
#define CUSTOMS_COOKIE_STEM "drover_app"

/* Refuses a request that a page of another origin has made, unless it only leads the user here. */
MUST_USE enum err_code customs_check_source(const struct head *request, struct err *err);

bool customs_asks_for_websocket(const struct head *request);

/* Adds the value of each cookie of that name. */
void customs_find_cookies(const struct head *request, const char *name, struct strlist *values);

struct customs_client {
    const char *address;
    bool is_secure;
};

void customs_write_request(const struct head *request, const struct customs_client *client,
                           struct evbuffer *output);

/* The app's cookies are kept to `base`. `connection` is for the header of that name, or NULL. */
void customs_write_response(const struct head *response, const char *base, const char *connection,
                            struct evbuffer *output);

#endif
