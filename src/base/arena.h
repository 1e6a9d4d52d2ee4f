/* arena.h - many allocations that are freed together. A zeroed arena is empty. */
#ifndef BASE_ARENA_H
#define BASE_ARENA_H

#include <stddef.h>

#include "base/alloc.h"

struct arena {
    struct arena_block *newest;
    size_t room; /* bytes left in the newest block */
    size_t used; /* bytes handed out, padding included */
};

void arena_free(struct arena *arena);
#define AUTO_ARENA __attribute__((cleanup(arena_free)))

/* Zeroed, and aligned for pointers and 64-bit numbers. */
NEVER_NULL void *arena_alloc(struct arena *arena, size_t size);
NEVER_NULL void *arena_copy(struct arena *arena, const void *bytes, size_t size);
NEVER_NULL char *arena_strdup(struct arena *arena, const char *text);
NEVER_NULL char *arena_strndup(struct arena *arena, const char *text, size_t length);
NEVER_NULL char *arena_printf(struct arena *arena, const char *format, ...) PRINTF_LIKE(2, 3);

/* Makes room for items[count] in an array that only ever grew through this call. */
NEVER_NULL void *arena_grow(struct arena *arena, void *items, size_t count, size_t size);

/* Appends to such an array; a repeated field of a message is one. */
#define ARENA_PUSH(arena, items, count, item) \
    ((items) = arena_grow(arena, items, count, sizeof(__typeof__(*(items)))), \
     (items)[count] = (item), (void)(count)++)

#endif
