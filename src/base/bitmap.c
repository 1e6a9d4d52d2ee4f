#include "base/bitmap.h"

#include <string.h>

#include "base/alloc.h"
#include "base/macros.h"

#define ALL_BITS (~UINT64_C(0))

struct bitmap *bitmap_new(size_t size)
{
    size_t word_count = (size + BITMAP_WORD_BITS - 1) / BITMAP_WORD_BITS;
    struct bitmap *map = xcalloc(1, sizeof *map + word_count * sizeof(uint64_t));
    map->word_count = word_count;
    return map;
}

struct bitmap *bitmap_copy(const struct bitmap *map)
{
    size_t size = sizeof *map + map->word_count * sizeof(uint64_t);
    return memcpy(xmalloc(size), map, size);
}

static void widen(struct bitmap *map, size_t first, size_t end)
{
    if (first >= end)
        return;
    bool was_empty = map->first == map->end;
    map->first = was_empty ? first : LESSER(map->first, first);
    map->end = was_empty ? end : GREATER(map->end, end);
}

static void trim(struct bitmap *map)
{
    while (map->first < map->end && !map->words[map->first])
        map->first++;
    while (map->first < map->end && !map->words[map->end - 1])
        map->end--;
}

void bitmap_set(struct bitmap *map, size_t bit, bool value)
{
    uint64_t mask = UINT64_C(1) << bit % BITMAP_WORD_BITS;
    size_t w = bit / BITMAP_WORD_BITS;
    map->words[w] = value ? map->words[w] | mask : map->words[w] & ~mask;
    if (value)
        widen(map, w, w + 1);
}

void bitmap_clear(struct bitmap *map)
{
    memset(map->words + map->first, 0, (map->end - map->first) * sizeof(uint64_t));
    map->first = map->end = 0;
}

size_t bitmap_count(const struct bitmap *map)
{
    return bitmap_count_common(map, map, map);
}

bool bitmap_is_empty(const struct bitmap *map)
{
    return bitmap_next(map, 0) == BITMAP_END;
}

void bitmap_assign(struct bitmap *map, const struct bitmap *other)
{
    if (map == other)
        return;
    widen(map, other->first, other->end);
    memcpy(map->words + map->first, other->words + map->first,
           (map->end - map->first) * sizeof(uint64_t));
    map->first = other->first;
    map->end = other->end;
}

void bitmap_add(struct bitmap *map, const struct bitmap *other)
{
    for (size_t w = other->first, end = other->end; w < end; w++)
        map->words[w] |= other->words[w];
    widen(map, other->first, other->end);
}

void bitmap_add_between(struct bitmap *map, const struct bitmap *other, size_t from, size_t until)
{
    size_t first = from / BITMAP_WORD_BITS;
    size_t end = (until + BITMAP_WORD_BITS - 1) / BITMAP_WORD_BITS;
    for (size_t w = first; w < end; w++) {
        uint64_t mask = w == first ? ALL_BITS << from % BITMAP_WORD_BITS : ALL_BITS;
        if (w == until / BITMAP_WORD_BITS)
            mask &= ~(ALL_BITS << until % BITMAP_WORD_BITS);
        map->words[w] |= other->words[w] & mask;
    }
    widen(map, first, end);
    trim(map);
}

void bitmap_keep(struct bitmap *map, const struct bitmap *other)
{
    for (size_t w = map->first, end = map->end; w < end; w++)
        map->words[w] &= other->words[w];
    trim(map);
}

void bitmap_remove(struct bitmap *map, const struct bitmap *other)
{
    size_t end = LESSER(map->end, other->end);
    for (size_t w = GREATER(map->first, other->first); w < end; w++)
        map->words[w] &= ~other->words[w];
    trim(map);
}

size_t bitmap_next(const struct bitmap *map, size_t from)
{
    from = GREATER(from, map->first * BITMAP_WORD_BITS);
    uint64_t wanted = ALL_BITS << from % BITMAP_WORD_BITS;
    for (size_t w = from / BITMAP_WORD_BITS; w < map->end; w++) {
        if (map->words[w] & wanted)
            return w * BITMAP_WORD_BITS + (size_t)__builtin_ctzll(map->words[w] & wanted);
        wanted = ALL_BITS;
    }
    return BITMAP_END;
}

bool bitmap_overlaps(const struct bitmap *a, const struct bitmap *b)
{
    size_t end = LESSER(a->end, b->end);
    for (size_t w = GREATER(a->first, b->first); w < end; w++)
        if (a->words[w] & b->words[w])
            return true;
    return false;
}

static size_t first_common(const struct bitmap *a, const struct bitmap *b, const struct bitmap *c)
{
    return GREATER(GREATER(a->first, b->first), c->first);
}

static size_t end_common(const struct bitmap *a, const struct bitmap *b, const struct bitmap *c)
{
    return LESSER(LESSER(a->end, b->end), c->end);
}

size_t bitmap_count_common(const struct bitmap *a, const struct bitmap *b, const struct bitmap *c)
{
    size_t count = 0;
    for (size_t w = first_common(a, b, c), end = end_common(a, b, c); w < end; w++) {
        uint64_t word = a->words[w] & b->words[w] & c->words[w];
        count += word ? (size_t)__builtin_popcountll(word) : 0;
    }
    return count;
}

size_t bitmap_list_common(const struct bitmap *a, const struct bitmap *b, const struct bitmap *c,
                          uint32_t *members)
{
    size_t count = 0;
    for (size_t w = first_common(a, b, c), end = end_common(a, b, c); w < end; w++)
        for (uint64_t word = a->words[w] & b->words[w] & c->words[w]; word; word &= word - 1)
            members[count++] = (uint32_t)(w * BITMAP_WORD_BITS) + (uint32_t)__builtin_ctzll(word);
    return count;
}

bool bitmap_equals(const struct bitmap *a, const struct bitmap *b)
{
    size_t first = LESSER(a->first, b->first);
    size_t count = GREATER(a->end, b->end) - first;
    return memcmp(a->words + first, b->words + first, count * sizeof(uint64_t)) == 0;
}

uint64_t bitmap_hash(const struct bitmap *map)
{
    uint64_t hash = 0;
    for (size_t w = map->first; w < map->end; w++) {
        if (!map->words[w])
            continue;
        hash = (hash + map->words[w] + w) * UINT64_C(0x9e3779b97f4a7c15);
        hash ^= hash >> 32;
    }
    return hash;
}
