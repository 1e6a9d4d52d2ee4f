/* repairs.h - the repair list: faults of nodes and components. Closed ones stay, as history. */
#ifndef CORE_FLEET_REPAIRS_H
#define CORE_FLEET_REPAIRS_H

#include "core/state.h"

MUST_USE enum err_code repairs_load(struct core *core, struct bytes body, struct err *err);

/* Both fill `list` from the arena; a change gives its one fault. */
MUST_USE enum err_code repairs_change(struct core *core, const struct caller *caller,
                                      const ChangeRepair *change, struct arena *arena,
                                      RepairList *list, struct err *err);
MUST_USE enum err_code repairs_list(const struct core *core, const ListRepairs *query,
                                    struct arena *arena, RepairList *list, struct err *err);

#endif
