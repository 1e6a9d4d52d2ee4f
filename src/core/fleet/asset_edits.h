/* asset_edits.h - changing the inventory by command: all of the edits, or none. */
#ifndef CORE_FLEET_ASSET_EDITS_H
#define CORE_FLEET_ASSET_EDITS_H

#include "core/state.h"

/* What `changed` points to lives in the arena. */
MUST_USE enum err_code asset_edits_apply(struct core *core, const ChangeInventory *change,
                                         struct arena *arena, InventoryChanged *changed,
                                         struct err *err);

/* The rules for any text of the inventory or the repair list. */
MUST_USE enum err_code asset_check_text(const char *what, const char *text, struct err *err);

#endif
