#include "base/bitmap.h"

#include <string.h>

#include "base/alloc.h"

enum {
    WORD_BITS = 64
};

struct bitmap {
    size_t word_count;
    uint64_t words[];
};

struct bitmap *bitmap_new(size_t size)
{
    size_t word_count = (size + WORD_BITS - 1) / WORD_BITS;
    struct bitmap *map = xcalloc(1, sizeof *map + word_count * sizeof(uint64_t));
    map->word_count = word_count;
    return map;
}

struct bitmap *bitmap_copy(const struct bitmap *map)
{
    struct bitmap *copy = bitmap_new(map->word_count * WORD_BITS);
    bitmap_assign(copy, map);
    return copy;
}

void bitmap_set(struct bitmap *map, size_t bit, bool value)
{
    uint64_t mask = UINT64_C(1) << bit % WORD_BITS;
    uint64_t *word = &map->words[bit / WORD_BITS];
    *word = value ? *word | mask : *word & ~mask;
}

bool bitmap_has(const struct bitmap *map, size_t bit)
{
    return map->words[bit / WORD_BITS] >> bit % WORD_BITS & 1;
}

size_t bitmap_count(const struct bitmap *map)
{
    size_t count = 0;
    for (size_t w = 0; w < map->word_count; w++)
        count += (size_t)__builtin_popcountll(map->words[w]);
    return count;
}

bool bitmap_is_empty(const struct bitmap *map)
{
    return bitmap_next(map, 0) == BITMAP_END;
}

void bitmap_assign(struct bitmap *map, const struct bitmap *other)
{
    memcpy(map->words, other->words, map->word_count * sizeof(uint64_t));
}

void bitmap_add(struct bitmap *map, const struct bitmap *other)
{
    for (size_t w = 0; w < map->word_count; w++)
        map->words[w] |= other->words[w];
}

void bitmap_keep(struct bitmap *map, const struct bitmap *other)
{
    for (size_t w = 0; w < map->word_count; w++)
        map->words[w] &= other->words[w];
}

void bitmap_remove(struct bitmap *map, const struct bitmap *other)
{
    for (size_t w = 0; w < map->word_count; w++)
        map->words[w] &= ~other->words[w];
}

size_t bitmap_next(const struct bitmap *map, size_t from)
{
    uint64_t wanted = ~UINT64_C(0) << from % WORD_BITS;
    for (size_t w = from / WORD_BITS; w < map->word_count; w++) {
        if (map->words[w] & wanted)
            return w * WORD_BITS + (size_t)__builtin_ctzll(map->words[w] & wanted);
        wanted = ~UINT64_C(0);
    }
    return BITMAP_END;
}

bool bitmap_overlaps(const struct bitmap *a, const struct bitmap *b)
{
    for (size_t w = 0; w < a->word_count; w++)
        if (a->words[w] & b->words[w])
            return true;
    return false;
}

size_t bitmap_count_common(const struct bitmap *a, const struct bitmap *b, const struct bitmap *c)
{
    size_t count = 0;
    for (size_t w = 0; w < a->word_count; w++)
        count += (size_t)__builtin_popcountll(a->words[w] & b->words[w] & c->words[w]);
    return count;
}

size_t bitmap_list_common(const struct bitmap *a, const struct bitmap *b, const struct bitmap *c,
                          uint32_t *members)
{
    size_t count = 0;
    for (size_t w = 0; w < a->word_count; w++)
        for (uint64_t word = a->words[w] & b->words[w] & c->words[w]; word; word &= word - 1)
            members[count++] = (uint32_t)(w * WORD_BITS) + (uint32_t)__builtin_ctzll(word);
    return count;
}

bool bitmap_equals(const struct bitmap *a, const struct bitmap *b)
{
    return memcmp(a->words, b->words, a->word_count * sizeof(uint64_t)) == 0;
}

uint64_t bitmap_hash(const struct bitmap *map)
{
    uint64_t hash = 0;
    for (size_t w = 0; w < map->word_count; w++) {
        hash = (hash + map->words[w] + 1) * UINT64_C(0x9e3779b97f4a7c15);
        hash ^= hash >> 32;
    }
    return hash;
}
