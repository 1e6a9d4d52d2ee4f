/* quarantine.h - nodes under a critical advisory that has no fix: their jobs are stopped, they are
 * powered off, and only a change to the advisory brings them back. */
#ifndef CORE_FLEET_QUARANTINE_H
#define CORE_FLEET_QUARANTINE_H

#include "core/state.h"

/* Follows the advisories, if upkeep.advisories_changed is set, and powers off what is ready. */
void quarantine_work(struct core *core);

MUST_USE enum err_code quarantine_check_resume(const struct core *core, const struct bitmap *nodes,
                                               struct err *err);
MUST_USE enum err_code quarantine_power_off_again(struct core *core, const Advisory *advisory,
                                                  struct err *err);

/* Whether the hook has done its work, and the node has not started again. */
bool quarantine_has_powered_off(const struct node *node);

void quarantine_greeted(struct core *core, struct node *node);
void quarantine_heard_result(struct core *core, struct node *node, const PowerResult *result);
void quarantine_describe(const struct node *node, NodeStatus *status, struct arena *arena);

#endif
