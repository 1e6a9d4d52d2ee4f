/* json_keys.h - short names for the rows of the tables of json.h. */
#ifndef DIALECT_SLURM_JSON_KEYS_H
#define DIALECT_SLURM_JSON_KEYS_H

#include "base/number.h"
#include "dialect/slurm/json.h"

/* clang-format off */
#define FROM(name, form, field) {name, SLURM_JSON_##form, field}
#define ALWAYS(name, json) {name, SLURM_JSON_LITERAL, json}
#define NO_TEXT(name) ALWAYS(name, "\"\"")
#define OWN(name, add) {name, SLURM_JSON_OWN, NULL, add}
#define OBJECT(name, ...) {name, SLURM_JSON_OPEN}, __VA_ARGS__, {NULL, SLURM_JSON_CLOSE}
/* clang-format on */

/* Defines the `add` of a key whose value is a count, or null unless `present`. Both may use `row`.
 */
#define COUNT_IF(name, present, count) \
    static void name(struct buf *out, const void *row) \
    { \
        if (present) \
            number_format(out, (uint64_t)(count), 0); \
        else \
            buf_add_text(out, "null"); \
    }
#define COUNT(name, count) COUNT_IF(name, true, count)

#endif
