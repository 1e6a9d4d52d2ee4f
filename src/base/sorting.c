#include "base/sorting.h"

#include <stdlib.h>

void sort_unless_sorted(void *items, size_t count, size_t size,
                        int (*compare)(const void *a, const void *b))
{
    for (size_t i = 1; i < count; i++) {
        if (compare((char *)items + (i - 1) * size, (char *)items + i * size) > 0) {
            qsort(items, count, size, compare);
            return;
        }
    }
}
