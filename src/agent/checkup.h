/* checkup.h - looking the node over: its hardware, its versions, and the site's health check. It is
 * done on a thread, after each Welcome and then periodically.
 */
#ifndef AGENT_CHECKUP_H
#define AGENT_CHECKUP_H

#include <stdbool.h>

#include "model/agent.pb-c.h"
#include "net/daemon.h"

struct checkup;

/* Called from the loop. The report is borrowed. */
typedef void checkup_done_fn(void *context, const NodeReport *report);

/* Unless the node `is_real`, it is only rehearsed, and its hardware is not looked at. The
 * caller frees the result, even after a failure. */
MUST_USE enum err_code checkup_new(const struct daemon *daemon, bool is_real, checkup_done_fn *done,
                                   void *context, struct checkup **checkup, struct err *err);

/* Kills a health check that is running. Accepts NULL. */
void checkup_free(struct checkup *checkup);

/* Starts one now, or when the one in hand is over. `welcome` is copied. */
void checkup_begin(struct checkup *checkup, const Welcome *welcome);

/* Adds what is known. It is valid until the loop next runs. */
void checkup_fill_hello(const struct checkup *checkup, Hello *hello);

#endif
