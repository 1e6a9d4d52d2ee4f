#include "fs/inode_map.h"

#include "base/alloc.h"

enum {
    FIRST_CAPACITY = 64
};

struct inode_cell {
    uint64_t tag; /* the key inverted, so that an empty cell is 0 */
    uint64_t word;
};

static struct inode_cell *find(const struct inode_map *map, uint64_t tag)
{
    uint64_t mixed = (tag ^ tag >> 32) * UINT64_C(0x9e3779b97f4a7c15);
    size_t at = (mixed >> 32) & (map->capacity - 1);
    while (map->cells[at].tag && map->cells[at].tag != tag)
        at = (at + 1) & (map->capacity - 1);
    return &map->cells[at];
}

static void grow(struct inode_map *map)
{
    AUTO_FREE struct inode_cell *old = map->cells;
    size_t old_capacity = map->capacity;
    map->capacity = GREATER(old_capacity * 2, FIRST_CAPACITY);
    map->cells = xcalloc(map->capacity, sizeof *map->cells);
    for (size_t i = 0; old && i < old_capacity; i++)
        if (old[i].tag)
            *find(map, old[i].tag) = old[i];
}

uint64_t *inode_map_at(struct inode_map *map, uint64_t key)
{
    if (!map->cells || (map->count * 2 >= map->capacity && map->count < map->most))
        grow(map);
    struct inode_cell *cell = find(map, ~key);
    if (!cell->tag) {
        if (map->count == map->most)
            return NULL;
        *cell = (struct inode_cell){~key};
        map->count++;
    }
    return &cell->word;
}

void inode_map_clear(struct inode_map *map)
{
    free(map->cells);
    *map = (struct inode_map){.most = map->most};
}
