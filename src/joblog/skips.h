/* skips.h - the records that a replay or an import leaves out, counted by cause. A zeroed tally is
 * empty. */
#ifndef JOBLOG_SKIPS_H
#define JOBLOG_SKIPS_H

#include <stddef.h>

#include "base/macros.h"

struct skip {
    const char *cause; /* a literal */
    size_t count;
    char *first; /* which record was the first, and what more is known of it */
};

struct skips {
    struct skip *items;
    size_t count;
    size_t total;
};

void skips_free(struct skips *skips);

/* `format` describes the record, and is used only for the first of its cause. */
void skips_add(struct skips *skips, const char *cause, const char *format, ...) PRINTF_LIKE(3, 4);

/* `copy` must be empty. */
void skips_copy(struct skips *copy, const struct skips *skips);

#endif
