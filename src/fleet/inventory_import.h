/* inventory_import.h - a spreadsheet of hardware, made into edits. docs/inventory.md has the rules.
 */
#ifndef FLEET_INVENTORY_IMPORT_H
#define FLEET_INVENTORY_IMPORT_H

#include "fleet/inventory_columns.h"
#include "model/inventory.pb-c.h"

struct import_settings {
    const char *encoding; /* NULL for the usual ones */
    unsigned date_order;  /* 0 to let the file settle it */
    bool skip_unknown;
    struct column_choices columns;
};

/* Adds to `change`, from the arena, and warns of what it passes over. `present` gives the nodes. */
MUST_USE enum err_code inventory_import(const char *path, const struct import_settings *settings,
                                        const Inventory *present, struct arena *arena,
                                        ChangeInventory *change, struct err *err);

/* Appends a value to an edit. The text must last as long as the arena. */
void inventory_add_value(AssetEdit *edit, unsigned field, const char *text, struct arena *arena);

#endif
