/* stream.h - a demonstration's jobs: scripts in the site's own dialect, which only print and sleep.
 */
#ifndef DEMO_STREAM_H
#define DEMO_STREAM_H

#include "site/site.h"

/* Makes the caller a member of some of the condos, so that they have owners' work and guests. */
MUST_USE enum err_code stream_join_condos(const struct site *site, struct err *err);

/* Submits a few jobs from the working directory, unless enough are waiting. */
MUST_USE enum err_code stream_top_up(const struct site *site, struct err *err);

#endif
