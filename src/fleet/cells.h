/* cells.h - kinds of cell that several of the fleet's listings have. */
#ifndef FLEET_CELLS_H
#define FLEET_CELLS_H

#include "model/inventory.pb-c.h"
#include "sheet/sheet.h"

/* NULL is nothing. */
void cell_toned(struct sheet *sheet, const char *text, enum sheet_tone tone);

void cell_cover(struct sheet *sheet, Cover cover);

#endif
