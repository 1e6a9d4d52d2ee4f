/* staff.h - keeps the roster resolved: the site's names are looked up off the event loop, at the
 * start and again every minute.
 */
#ifndef CONTROLLER_STAFF_H
#define CONTROLLER_STAFF_H

#include "controller/directory.h"
#include "core/access/roster.h"

struct staff;

struct staff *staff_new(struct event_base *loop, directory_fn *answered, void *context);
void staff_free(struct staff *staff);

/* Nobody has a role from the old site from here on. The core is not kept. */
void staff_appoint(struct staff *staff, struct core *core);

/* The first says that the accounts may have changed. The second follows them if so, and looks up
 * only if there are names that are new or were not found. */
void staff_outdate(struct staff *staff);
void staff_catch_up(struct staff *staff, struct core *core);

/* It lasts as long as the staff, and changes in place. */
const struct roster *staff_roster(const struct staff *staff);

/* False while the site's names are first being looked up. `answered` is then called for the asker
 * when that is over, or has taken too long; never with an error. */
bool staff_is_ready(struct staff *staff, peer_id asker);

#endif
