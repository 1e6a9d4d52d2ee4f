/* inventory_sheets.h - the inventory as it is listed, and as it is exported. */
#ifndef FLEET_INVENTORY_SHEETS_H
#define FLEET_INVENTORY_SHEETS_H

#include "model/inventory.pb-c.h"
#include "sheet/sheet.h"

/* Each gives an empty sheet, to which the next adds a row. */
struct sheet inventory_listing(void);
void inventory_add_listed(struct sheet *sheet, const AssetInfo *info);

/* With the columns that an import reads. */
struct sheet inventory_export(void);
void inventory_add_exported(struct sheet *sheet, const Asset *asset);

/* One cell. */
void inventory_add_cover(struct sheet *sheet, Cover cover);

#endif
