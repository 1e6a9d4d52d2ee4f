/* inventory_columns.h - finding a spreadsheet's separator and header, and what its columns hold. */
#ifndef FLEET_INVENTORY_COLUMNS_H
#define FLEET_INVENTORY_COLUMNS_H

#include "fleet/spreadsheet.h"

enum column {
    COLUMN_NODE,
    COLUMN_COMPONENT,
    COLUMN_MODEL,
    COLUMN_SERIAL,
    COLUMN_VENDOR,
    COLUMN_OWNER,
    COLUMN_PURCHASED,
    COLUMN_WARRANTY_ENDS,
    COLUMN_WARRANTY_YEARS,
    COLUMN_WARRANTY_MONTHS,
    COLUMN_EXTENDED_UNTIL,
    COLUMN_EXTENSION_REFERENCE,
    COLUMN_RETIRES,
    COLUMN_NOTE,
    COLUMN_COUNT,
};

#define COLUMN_ABSENT SIZE_MAX

/* Headings that the user has named, by column; NULL for the usual ones, and empty for none. */
struct column_choices {
    const char *headings[COLUMN_COUNT];
};

struct column_layout {
    char separator;
    size_t header_row;
    size_t positions[COLUMN_COUNT];
};

/* The field of an Asset that it holds as it is; 0 for none. */
unsigned column_field(enum column column);

/* Takes "warranty_ends=Support until", and borrows it. */
MUST_USE enum err_code column_choose(struct column_choices *choices, const char *text,
                                     struct err *err);

/* The header is the one of the first rows that has a column of nodes, and most others that are
 * known. `name` is for messages. */
MUST_USE enum err_code columns_find(const char *name, const char *text,
                                    const struct column_choices *choices,
                                    struct column_layout *layout, struct err *err);

#endif
