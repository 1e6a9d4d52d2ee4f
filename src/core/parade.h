/* parade.h - the jobs of some shelves, merged into one order. */
#ifndef CORE_PARADE_H
#define CORE_PARADE_H

#include "core/shelves.h"

/* A job's place in an order; see PageMark. The text is borrowed. */
struct mark {
    const char *text;
    int64_t number;
    uint64_t id;
};

/* Negative if `a` comes first. */
int mark_compare(const struct mark *a, const struct mark *b, bool descending);

/* Set the first two members, add every shelf, and then take jobs. It holds until the next event. */
struct parade {
    bool descending;
    const struct mark *after; /* NULL to start at the beginning */
    GArray *heap;
    bool has_begun;
};

void parade_free(struct parade *parade);
#define AUTO_PARADE __attribute__((cleanup(parade_free)))

/* All its jobs have the text and number of `mark`. */
void parade_add(struct parade *parade, const struct shelf *shelf, struct mark mark);

/* NULL after the last. */
struct job *parade_next(struct parade *parade);

#endif
