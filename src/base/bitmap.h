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

struct bitmap;

struct bitmap *bitmap_new(size_t size);
struct bitmap *bitmap_copy(const struct bitmap *map);

void bitmap_set(struct bitmap *map, size_t bit, bool value);
bool bitmap_has(const struct bitmap *map, size_t bit);
size_t bitmap_count(const struct bitmap *map);
bool bitmap_is_empty(const struct bitmap *map);
bool bitmap_overlaps(const struct bitmap *a, const struct bitmap *b);
bool bitmap_equals(const struct bitmap *a, const struct bitmap *b);
uint64_t bitmap_hash(const struct bitmap *map);

void bitmap_assign(struct bitmap *map, const struct bitmap *other);
void bitmap_add(struct bitmap *map, const struct bitmap *other);
void bitmap_keep(struct bitmap *map, const struct bitmap *other);
void bitmap_remove(struct bitmap *map, const struct bitmap *other);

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
