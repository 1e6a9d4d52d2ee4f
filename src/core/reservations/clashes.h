/* clashes.h - the running jobs and other reservations that are in a reservation's way. */
#ifndef CORE_RESERVATIONS_CLASHES_H
#define CORE_RESERVATIONS_CLASHES_H

#include "core/state.h"
#include "site/window.h"

/* Each takes a draft that is not over, and passes over what its flags excuse. */

/* Refuses it, naming what is in its way and when. */
MUST_USE enum err_code clashes_check(const struct core *core, const struct window *draft,
                                     struct err *err);

/* Narrows the draft's nodes to `count` of them: those of `held`, which may be NULL, if nothing is
 * in their way, and then those in service that are the least in demand. */
MUST_USE enum err_code clashes_pick_nodes(const struct core *core, struct window *draft,
                                          size_t count, const struct bitmap *held, struct err *err);

#endif
