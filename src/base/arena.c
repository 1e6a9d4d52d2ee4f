#include "base/arena.h"

#include <stdarg.h>
#include <string.h>

#include "base/buf.h"

enum {
    ALIGNMENT = 8,
    SMALLEST_BLOCK = 1000, /* which malloc still has a quick way for */
    LARGEST_BLOCK = 1 << 20,
};

struct arena_block {
    struct arena_block *older;
    char bytes[];
};

void arena_free(struct arena *arena)
{
    while (arena->newest) {
        struct arena_block *block = arena->newest;
        arena->newest = block->older;
        free(block);
    }
    *arena = (struct arena){0};
}

static size_t aligned(size_t size)
{
    return (size + ALIGNMENT - 1) & ~(size_t)(ALIGNMENT - 1);
}

static void add_block(struct arena *arena, size_t size)
{
    size_t whole = sizeof(struct arena_block) + aligned(size);
    struct arena_block *block = xmalloc_to_fill(&whole);
    block->older = arena->newest;
    arena->newest = block;
    arena->room = whole - sizeof *block;
}

void *arena_alloc(struct arena *arena, size_t size)
{
    size = aligned(size);
    if (!arena->newest || size > arena->room) {
        size_t usual = LESSER(GREATER(arena->used, SMALLEST_BLOCK), LARGEST_BLOCK);
        add_block(arena, GREATER(size, usual));
    }
    arena->room -= size;
    arena->used += size;
    return memset(arena->newest->bytes + arena->room, 0, size);
}

void *arena_copy(struct arena *arena, const void *bytes, size_t size)
{
    void *copy = arena_alloc(arena, size);
    return size ? memcpy(copy, bytes, size) : copy;
}

char *arena_strdup(struct arena *arena, const char *text)
{
    return arena_copy(arena, text, strlen(text) + 1);
}

char *arena_strndup(struct arena *arena, const char *text, size_t length)
{
    length = strnlen(text, length);
    return memcpy(arena_alloc(arena, length + 1), text, length);
}

char *arena_printf(struct arena *arena, const char *format, ...)
{
    AUTO_BUF struct buf text = {0};
    va_list values;
    va_start(values, format);
    buf_vprintf(&text, format, values);
    va_end(values);
    return arena_strdup(arena, buf_text(&text));
}

void *arena_grow(struct arena *arena, void *items, size_t count, size_t size)
{
    /* Capacity is the next power of two, so it need not be stored. */
    if (count & (count - 1))
        return items;
    void *grown = arena_alloc(arena, (count ? count * 2 : 1) * size);
    return count ? memcpy(grown, items, count * size) : grown;
}
