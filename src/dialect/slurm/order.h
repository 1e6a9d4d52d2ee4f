/* order.h - the order of a listing's rows, written as "P,t,-p". */
#ifndef DIALECT_SLURM_ORDER_H
#define DIALECT_SLURM_ORDER_H

#include "dialect/slurm/columns.h"

enum {
    SLURM_MOST_SORT_KEYS = 64
};

/* A zeroed order leaves rows as they are. */
struct slurm_order {
    struct slurm_sort_key {
        const struct slurm_field *field;
        bool descending;
    } keys[SLURM_MOST_SORT_KEYS];
    size_t count;
};

/* Adds keys, which decide only where those before them tie. Each is a field's letter, or a name
 * between commas, after an optional + or -. Letters need no commas. */
MUST_USE enum err_code slurm_order_parse(struct slurm_order *order,
                                         const struct slurm_fields *fields, const char *text,
                                         struct err *err);

bool slurm_order_has_flag(const struct slurm_order *order, unsigned flag);

/* Sorts an array of rows, each of `row_size` bytes. Rows that tie keep their order. */
void slurm_order_sort(const struct slurm_order *order, void *rows, size_t count, size_t row_size);

#endif
