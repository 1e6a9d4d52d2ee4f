/* subscription.h - the portal's one call that follows the cluster, made again whenever it is lost.
 *
 * Handlers come only from the loop, and must not free it.
 */
#ifndef PORTAL_SUBSCRIPTION_H
#define PORTAL_SUBSCRIPTION_H

#include "portal/portal.h"

struct subscription;

struct subscription_handlers {
    /* The bulletin is lent. The first of each call has `missed`, and `is_first` says which. */
    void (*heard)(void *context, const Bulletin *bulletin, bool is_first);
    /* There has been no call for a few seconds. It is said once, until the next is heard. */
    void (*lost)(void *context);
};

/* `handlers` must outlive the result, which the caller owns. subscription_free accepts NULL. */
struct subscription *subscription_new(const struct portal *portal,
                                      const struct subscription_handlers *handlers, void *context);
void subscription_free(struct subscription *subscription);

#endif
