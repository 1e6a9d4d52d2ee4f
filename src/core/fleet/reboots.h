/* reboots.h - rebooting nodes as they go idle, so many at a time.
 *
 *     WAITING <-> DRAINING -> ISSUED -> CHECKING, and then it is gone
 *                               '-> FAILED
 *
 * A node that does not come back sound keeps its place among those that are out, so a bad update
 * stops by itself.
 */
#ifndef CORE_FLEET_REBOOTS_H
#define CORE_FLEET_REBOOTS_H

#include "core/state.h"

MUST_USE enum err_code reboots_change(struct core *core, const struct caller *caller,
                                      const ChangeReboots *change, struct arena *arena,
                                      Acted *acted, struct err *err);

/* For a node that an administrator resumes. */
void reboots_forget_failure(struct core *core, struct node *node);

/* Accepts NULL. */
bool reboot_keeps_work_off(const Reboot *reboot);

/* For a node whose state has changed, or whose last job has left. */
void reboots_note(struct core *core, size_t position);
void reboots_work(struct core *core);
void reboots_greeted(struct core *core, struct node *node);
void reboots_heard_result(struct core *core, struct node *node, const PowerResult *result);
void reboots_describe(const struct node *node, NodeStatus *status, struct arena *arena);

#endif
