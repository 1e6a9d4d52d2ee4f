/* tickets.h - how a browser that is logged in to the portal comes to be known on the apps' origin.
 *
 * The portal gives it a ticket, which it trades there, once, for a badge in a cookie. A badge
 * stands for the credential that asked for the ticket, and goes when that does. Both are only in
 * memory. Results are lent until the next turn of the loop.
 */
#ifndef PORTAL_APPS_TICKETS_H
#define PORTAL_APPS_TICKETS_H

#include "portal/apps/head.h"
#include "portal/door.h"

struct tickets;

struct tickets *tickets_new(struct door *door);
void tickets_free(struct tickets *tickets);

struct ticket_terms {
    uint64_t job_id;
    const char *host;             /* at which it may be used, as in a Host header */
    const char *const *referrers; /* the origins from whose pages it may, ended by NULL */
};

const char *tickets_issue(struct tickets *tickets, const char *credential,
                          const struct ticket_terms *terms);

MUST_USE enum err_code tickets_redeem(struct tickets *tickets, const char *secret,
                                      const struct head *request, const char **badge,
                                      uint64_t *job_id, struct err *err);

/* NULL if there is no such badge. */
const char *tickets_find_credential(const struct tickets *tickets, const char *badge);

#endif
