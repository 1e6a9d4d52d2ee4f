/* history.h - two weeks of made-up jobs, so that a demonstration's charts and reports have a past.
 */
#ifndef DEMO_HISTORY_H
#define DEMO_HISTORY_H

#include "site/site.h"

/* For a new cluster, at $DROVER_SOCKET. */
MUST_USE enum err_code history_invent(const struct site *site, struct err *err);

#endif
