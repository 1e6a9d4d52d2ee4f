/* drift.h - holding what nodes run against the site's baseline. It keeps no node from work. */
#ifndef CORE_FLEET_DRIFT_H
#define CORE_FLEET_DRIFT_H

#include "core/state.h"

/* `versions` is NULL to judge those that are known. */
void drift_note(struct core *core, struct node *node, const Versions *versions);

/* Tells the administrators of nodes that have begun to differ, many in one notice. */
void drift_work(struct core *core);
int64_t drift_due_ms(const struct core *core);

MUST_USE enum err_code drift_list(const struct core *core, const ListDrift *query,
                                  struct arena *arena, DriftList **list, struct err *err);

#endif
