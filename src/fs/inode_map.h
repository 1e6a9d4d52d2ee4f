/* inode_map.h - a word for each of many inodes, in bounded memory. It has one thread. */
#ifndef FS_INODE_MAP_H
#define FS_INODE_MAP_H

#include <stddef.h>
#include <stdint.h>

/* Set `most`, and zero the rest. It takes up to 48 bytes a key. */
struct inode_map {
    size_t most;
    size_t count;
    size_t capacity;
    struct inode_cell *cells;
};

/* The key's word, which starts as 0. NULL if the key is new and the map is full. Valid until the
 * next call. */
uint64_t *inode_map_at(struct inode_map *map, uint64_t key);

/* Leaves it empty, and fit for use. */
void inode_map_clear(struct inode_map *map);

#endif
