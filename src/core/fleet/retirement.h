/* retirement.h - nodes that leave service for good.
 *
 * For the scheduler each date is a window that never closes and binds everyone. It follows from the
 * inventory, so it is neither stored nor listed as a reservation.
 */
#ifndef CORE_FLEET_RETIREMENT_H
#define CORE_FLEET_RETIREMENT_H

#include "core/fleet/assets.h"
#include "site/description.h"

/* Makes the windows afresh from the inventory. */
void retirement_publish(struct core *core);

/* Takes retired nodes out of service, and their jobs off them. Returns the next retirement's
 * instant; 0 for none. */
int64_t retirement_follow(struct core *core);

bool retirement_has_come(const struct core *core, const struct node *node);

/* It lives in the arena, and points into the core until the next event. */
struct description_dates retirement_dates(const struct core *core, struct arena *arena);

/* Shows a retired node as drained, in a copy of its status. The reason lives in the arena. */
void retirement_describe(const struct core *core, const struct node *node, NodeStatus *status,
                         struct arena *arena);

/* Fails if a job on the node, which has a time limit or would be stopped at once, runs past the
 * date. The node is named as in the site in force. */
MUST_USE enum err_code retirement_check_jobs(const struct core *core, const char *node,
                                             const char *date, struct err *err);
MUST_USE enum err_code retirement_check_site(const struct core *core, const struct site *site,
                                             struct err *err);

/* Refuses a request that could end on none of its nodes before they retire. */
MUST_USE enum err_code retirement_admit(const struct core *core, const JobRequest *request,
                                        const struct demand *demand, struct err *err);

/* Whether a retirement is the end of an allocation, which another can replace. */
struct window;
bool retirement_is_of_pool(const struct core *core, const struct window *window);

#endif
