/* sorting.h - for long lists that mostly come in order. */
#ifndef BASE_SORTING_H
#define BASE_SORTING_H

#include <stddef.h>

/* As qsort, but `items` may be NULL if there are none. */
void sort_unless_sorted(void *items, size_t count, size_t size,
                        int (*compare)(const void *a, const void *b));

#endif
