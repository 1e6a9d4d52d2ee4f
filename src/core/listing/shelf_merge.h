/* shelf_merge.h - the jobs of some shelves, merged into one order. */
#ifndef CORE_LISTING_SHELF_MERGE_H
#define CORE_LISTING_SHELF_MERGE_H

#include "core/listing/shelves.h"

/* A job's place in an order; see PageMark. The text is borrowed. */
struct mark {
    const char *text;
    int64_t number;
    uint64_t id;
};

/* Negative if `a` comes first. */
int mark_compare(const struct mark *a, const struct mark *b, bool descending);

/* Set the first two members, add every shelf, and then take jobs. It holds until the next event. */
struct shelf_merge {
    bool descending;
    const struct mark *after; /* NULL to start at the beginning */
    GArray *heap;
    bool has_begun;
};

void shelf_merge_free(struct shelf_merge *merge);
#define AUTO_SHELF_MERGE __attribute__((cleanup(shelf_merge_free)))

/* All its jobs have the text and number of `mark`. */
void shelf_merge_add(struct shelf_merge *merge, const struct shelf *shelf, struct mark mark);

/* NULL after the last. */
struct job *shelf_merge_next(struct shelf_merge *merge);

#endif
