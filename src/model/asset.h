/* asset.h - the fields of an Asset that hold one piece of text, as a table. */
#ifndef MODEL_ASSET_H
#define MODEL_ASSET_H

#include <stdbool.h>

#include "model/inventory.pb-c.h"

/* As they are numbered in the schema. */
enum asset_field {
    ASSET_MODEL = 3,
    ASSET_SERIAL = 4,
    ASSET_VENDOR = 5,
    ASSET_OWNER = 6,
    ASSET_PURCHASED = 7,
    ASSET_WARRANTY_ENDS = 8,
    ASSET_RETIRES = 10,
    ASSET_NOTE = 11,
    ASSET_FIELD_END,
};

/* NULL for a number that is none of them. */
const char *asset_field_name(unsigned field);
bool asset_field_is_date(unsigned field);

/* `asset` may be NULL, and then has empty fields. */
const char *asset_get(const Asset *asset, unsigned field);
void asset_set(Asset *asset, unsigned field, const char *text);

/* The last day of its own warranty and extensions; empty if it has neither. */
const char *asset_covered_until(const Asset *asset);

/* NOLINTBEGIN(bugprone-macro-parentheses): `field` is a name to declare. */
#define ASSET_FOR_EACH_FIELD(field) \
    for (unsigned field = ASSET_MODEL; (field) < ASSET_FIELD_END; (field)++) \
        if (asset_field_name(field))
/* NOLINTEND(bugprone-macro-parentheses) */

#endif
