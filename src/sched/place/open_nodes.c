#include "sched/place/open_nodes.h"

#include "base/alloc.h"
#include "base/macros.h"

struct open_nodes open_nodes_fold(const struct pool *pool, const struct bitmap *nodes,
                                  const struct bitmap *allowed, size_t count, uint32_t *storage)
{
    AUTO_FREE struct bitmap *open = bitmap_copy(pool->roomy);
    bitmap_keep(open, nodes);
    bitmap_keep(open, allowed);
    /* Finding a run costs as much as listing several nodes. */
    if (bitmap_count_common(open, pool->idle, pool->row_followers) < count / 2)
        return open_nodes_of(storage, bitmap_list_common(open, open, open, storage));

    AUTO_FREE struct bitmap *idle = bitmap_copy(pool->idle);
    bitmap_keep(idle, open);
    AUTO_FREE struct bitmap *breaks = bitmap_copy(pool->row_followers);
    bitmap_remove(breaks, idle);
    bitmap_add(breaks, pool->row_leaders);

    uint32_t *lengths = storage + count;
    size_t runs = 0;
    for (size_t first = bitmap_next(open, 0); first != BITMAP_END; runs++) {
        size_t end = bitmap_has(idle, first) ? bitmap_next(breaks, first + 1) : first + 1;
        end = LESSER(end, pool->site->node_count);
        storage[runs] = (uint32_t)first;
        lengths[runs] = (uint32_t)(end - first);
        first = bitmap_next(open, end);
    }
    return (struct open_nodes){storage, runs, lengths, count};
}

struct open_nodes open_nodes_unfold(struct open_nodes open, size_t most, size_t most_of_a_run,
                                    uint32_t *storage)
{
    size_t count = 0;
    for (size_t i = 0; i < open.count && count < most; i++) {
        size_t length = LESSER(LESSER(open_nodes_length(open, i), most_of_a_run), most - count);
        for (uint32_t n = 0; n < length; n++)
            storage[count++] = open.items[i] + n;
    }
    return open_nodes_of(storage, count);
}
