/* bitmap.h - a set of small numbers, of fixed size. Free one with free().
 *
 * Calls that take two bitmaps need them to be of one size.
 */
#ifndef BASE_BITMAP_H
#define BASE_BITMAP_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define BITMAP_END SIZE_MAX

enum {
    BITMAP_WORD_BITS = 64
};

/* The fields are bitmap.c's own. Most calls cost only the span in which the members lie. */
struct bitmap {
    size_t word_count;
    size_t first; /* the words before this one, and from `end` on, are 0 */
    size_t end;
    uint64_t words[];
};

struct bitmap *bitmap_new(size_t size);
struct bitmap *bitmap_copy(const struct bitmap *map);

void bitmap_set(struct bitmap *map, size_t bit, bool value);
void bitmap_clear(struct bitmap *map);

static inline bool bitmap_has(const struct bitmap *map, size_t bit)
{
    return map->words[bit / BITMAP_WORD_BITS] >> bit % BITMAP_WORD_BITS & 1;
}

size_t bitmap_count(const struct bitmap *map);
bool bitmap_is_empty(const struct bitmap *map);
bool bitmap_overlaps(const struct bitmap *a, const struct bitmap *b);
bool bitmap_equals(const struct bitmap *a, const struct bitmap *b);
uint64_t bitmap_hash(const struct bitmap *map);

void bitmap_assign(struct bitmap *map, const struct bitmap *other);
void bitmap_add(struct bitmap *map, const struct bitmap *other);
void bitmap_keep(struct bitmap *map, const struct bitmap *other);
void bitmap_remove(struct bitmap *map, const struct bitmap *other);

/* Adds the members of `other` that are at least `from` and less than `until`. */
void bitmap_add_between(struct bitmap *map, const struct bitmap *other, size_t from, size_t until);

/* The first member at or after `from`, or BITMAP_END. */
size_t bitmap_next(const struct bitmap *map, size_t from);

/* Of the members of all three. */
size_t bitmap_count_common(const struct bitmap *a, const struct bitmap *b, const struct bitmap *c);

/* Lists them in order, and gives their number. `members` must have room. */
size_t bitmap_list_common(const struct bitmap *a, const struct bitmap *b, const struct bitmap *c,
                          uint32_t *members);

#define BITMAP_FOR_EACH(bit, map) \
    for (size_t bit = bitmap_next(map, 0); (bit) != BITMAP_END; (bit) = bitmap_next(map, (bit) + 1))

#endif
