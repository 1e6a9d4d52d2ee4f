/* link.h - one connection to a job's app, through a worker of the user who asks.
 *
 * The worker is an ordinary client of the controller, which grants the way only to the owner.
 */
#ifndef PORTAL_APPS_LINK_H
#define PORTAL_APPS_LINK_H

#include "portal/portal.h"

struct app_link;

/* Both come only from the loop, and may free the link. */
struct app_link_handlers {
    /* Takes over `stream`, which is non-blocking. The link is to be kept as long as that. */
    void (*opened)(void *context, int stream);
    /* In place of `opened`, or after it if the credential is revoked. Nothing follows. */
    void (*barred)(void *context, unsigned status, const char *why);
};

struct app_link *app_link_new(struct portal *portal, const char *credential, uint64_t job_id,
                              const struct app_link_handlers *handlers, void *context);

/* Accepts NULL. */
void app_link_free(struct app_link *link);

#endif
