/* guard.h - what keeps other sites' pages from using the portal through a user's browser. */
#ifndef PORTAL_GUARD_H
#define PORTAL_GUARD_H

#include "portal/exchange.h"

/* That Host names this machine, and not a name that another has pointed at it. Any port will do,
 * since a tunnel or a proxy has its own. */
MUST_USE enum err_code guard_check_host(struct exchange *exchange, struct err *err);

/* For a request that changes something, or opens a WebSocket: that it does not come from a page of
 * another origin. One with a cookie must show where it comes from. */
MUST_USE enum err_code guard_check_origin(const struct exchange *exchange, bool has_cookie,
                                          struct err *err);

/* Those of every response. They let nothing in it run, or be framed, sniffed or cached. */
void guard_add_headers(struct exchange *exchange);

/* Whether a worker's answer may carry a header. A worker does whatever its user likes, and a
 * browser can be given another's session, so none may loosen the above or reach beyond its own
 * answer. */
bool guard_passes_header(const char *name);

/* Afterwards, for the portal's own pages. */
void guard_add_page_policy(struct exchange *exchange);

/* Whatever shares the host's name can plant a session's cookie, but cannot reach the storage of the
 * portal's origin. So the pages keep there whom they logged in, and name them in each request. */
MUST_USE enum err_code guard_check_user(const struct exchange *exchange, struct err *err);

#endif
