#include "sched/pool.h"

#include <string.h>

#include "base/alloc.h"

struct pool *pool_new(const struct site *site)
{
    struct pool *pool = xmalloc(sizeof *pool);
    *pool = (struct pool){site, xcalloc(site->node_count, sizeof *pool->free),
                          bitmap_new(site->node_count)};
    for (size_t n = 0; n < site->node_count; n++)
        pool_give_back(pool, n,
                       (struct amount){site->nodes[n].cpus, (int64_t)site->nodes[n].memory_mib});
    return pool;
}

struct pool *pool_copy(const struct pool *pool)
{
    struct pool *copy = pool_new(pool->site);
    memcpy(copy->free, pool->free, pool->site->node_count * sizeof *pool->free);
    bitmap_assign(copy->roomy, pool->roomy);
    return copy;
}

void pool_free(struct pool *pool)
{
    free(pool->free);
    free(pool->roomy);
    free(pool);
}

void pool_take(struct pool *pool, size_t node, struct amount amount)
{
    pool_give_back(pool, node, (struct amount){-amount.cpus, -amount.memory_mib});
}

void pool_give_back(struct pool *pool, size_t node, struct amount amount)
{
    pool->free[node].cpus += amount.cpus;
    pool->free[node].memory_mib += amount.memory_mib;
    bitmap_set(pool->roomy, node, pool->free[node].cpus > 0);
}
