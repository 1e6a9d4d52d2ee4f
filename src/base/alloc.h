/* alloc.h - allocation that aborts when memory runs out, so no caller checks for NULL. */
#ifndef BASE_ALLOC_H
#define BASE_ALLOC_H

#include <stddef.h>
#include <stdlib.h>

#include "base/macros.h"

#define NEVER_NULL __attribute__((returns_nonnull, warn_unused_result))

NEVER_NULL void *xmalloc(size_t size);
NEVER_NULL void *xcalloc(size_t count, size_t size);
NEVER_NULL void *xrealloc(void *memory, size_t count, size_t size);
NEVER_NULL char *xstrdup(const char *text);
NEVER_NULL char *xstrndup(const char *text, size_t length);
NEVER_NULL char *xasprintf(const char *format, ...) PRINTF_LIKE(1, 2);

/* For memory that will all be written soon. Much of it comes in huge pages, which spares hundreds
 * of faults, and *size is then raised to fill them. */
NEVER_NULL void *xmalloc_to_fill(size_t *size);

/* Makes room for items[count] in an array that only ever grew through this call. */
NEVER_NULL void *xgrow(void *items, size_t count, size_t size);

static inline void free_pointee(void *pointer)
{
    free(*(void **)pointer);
}

#define AUTO_FREE __attribute__((cleanup(free_pointee)))

#endif
