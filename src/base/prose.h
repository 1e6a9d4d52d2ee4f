/* prose.h - amounts and lists as they are written in a sentence. The results live in the arena. */
#ifndef BASE_PROSE_H
#define BASE_PROSE_H

#include <stdint.h>

#include "base/arena.h"

/* "4,000". */
char *prose_number(struct arena *arena, uint64_t number);

/* "1 node", "1,024 cores". */
char *prose_count(struct arena *arena, uint64_t count, const char *noun);

/* "48 GiB", "1.5 TiB", "1,500 GiB": binary units, and exact wherever that is short. */
char *prose_size(struct arena *arena, uint64_t mib);

/* "21 days", "36 hours", "90 seconds": in the largest unit that is exact. */
char *prose_time(struct arena *arena, int64_t seconds);

/* "a", "a and b", "a, b and c". */
char *prose_list(struct arena *arena, char *const *items, size_t count);

#endif
