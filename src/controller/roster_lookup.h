/* roster_lookup.h - keeps the roster resolved: the site's names are looked up off the event loop,
 * at the start and again every minute.
 */
#ifndef CONTROLLER_ROSTER_LOOKUP_H
#define CONTROLLER_ROSTER_LOOKUP_H

#include "controller/directory.h"
#include "core/access/roster.h"

struct roster_lookup;

struct roster_lookup *roster_lookup_new(struct event_base *loop, directory_fn *answered,
                                        void *context);
void roster_lookup_free(struct roster_lookup *lookup);

/* Nobody has a role from the old site from here on. The core is not kept. */
void roster_lookup_restart(struct roster_lookup *lookup, struct core *core);

/* The first says that the accounts may have changed. The second follows them if so, and looks up
 * only if there are names that are new or were not found. */
void roster_lookup_outdate(struct roster_lookup *lookup);
void roster_lookup_catch_up(struct roster_lookup *lookup, struct core *core);

/* It lasts as long as the lookup, and changes in place. */
const struct roster *roster_lookup_result(const struct roster_lookup *lookup);

/* False while the site's names are first being looked up. `answered` is then called for the asker
 * when that is over, or has taken too long; never with an error. */
bool roster_lookup_is_ready(struct roster_lookup *lookup, peer_id asker);

#endif
