/* inventory_sheets.h - the inventory as it is listed, and as it is exported. */
#ifndef FLEET_INVENTORY_SHEETS_H
#define FLEET_INVENTORY_SHEETS_H

#include "sheet/sheet.h"

/* Each gives an empty sheet, whose rows are added from AssetInfos. */
struct sheet inventory_listing(void);
struct sheet inventory_export(void); /* with the columns that an import reads */

#endif
