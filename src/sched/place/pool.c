#include "sched/place/pool.h"

#include <string.h>

#include "base/alloc.h"
#include "sched/queue/work.h"

struct amount amount_of_node(const struct site_node *node)
{
    return (struct amount){node->cpus, (int64_t)node->memory_mib, (int64_t)node->hardware->tmp_mib,
                           gpu_set_all(node->hardware->n_gpus)};
}

struct amount amount_plus(struct amount a, struct amount b)
{
    return (struct amount){a.cpus + b.cpus, a.memory_mib + b.memory_mib, a.tmp_mib + b.tmp_mib,
                           a.gpus | b.gpus};
}

struct amount amount_less(struct amount amount, struct amount taken)
{
    return (struct amount){amount.cpus - taken.cpus, amount.memory_mib - taken.memory_mib,
                           amount.tmp_mib - taken.tmp_mib, amount.gpus & ~taken.gpus};
}

struct amount amount_lesser(struct amount a, struct amount b)
{
    return (struct amount){LESSER(a.cpus, b.cpus), LESSER(a.memory_mib, b.memory_mib),
                           LESSER(a.tmp_mib, b.tmp_mib), a.gpus & b.gpus};
}

bool amount_covers(struct amount amount, struct amount wanted)
{
    struct amount left = amount_less(amount, wanted);
    return left.cpus >= 0 && left.memory_mib >= 0 && (left.tmp_mib >= 0 || !wanted.tmp_mib) &&
           !(wanted.gpus & ~amount.gpus);
}

static bool is_same_amount(struct amount a, struct amount b)
{
    return a.cpus == b.cpus && a.memory_mib == b.memory_mib && a.tmp_mib == b.tmp_mib &&
           a.gpus == b.gpus;
}

static bool follows_in_row(const struct site *site, size_t node)
{
    return node > 0 && site->nodes[node - 1].alike_until > node &&
           site->nodes[node - 1].island == site->nodes[node].island;
}

struct pool *pool_new(const struct site *site)
{
    struct pool *pool = xmalloc(sizeof *pool);
    *pool = (struct pool){site,
                          xcalloc(site->node_count, sizeof *pool->free),
                          bitmap_new(site->node_count),
                          xcalloc(site->licence_count, sizeof *pool->licences),
                          .row_leaders = bitmap_new(site->node_count),
                          .row_followers = bitmap_new(site->node_count)};
    for (size_t n = 0; n < site->node_count; n++) {
        pool->free[n] = amount_of_node(&site->nodes[n]);
        bitmap_set(pool->roomy, n, pool->free[n].cpus > 0);
        bitmap_set(follows_in_row(site, n) ? pool->row_followers : pool->row_leaders, n, true);
    }
    pool->idle = bitmap_copy(pool->roomy);
    for (size_t i = 0; i < site->licence_count; i++)
        pool->licences[i] = site->licences[i].count;
    return pool;
}

static void assign_all_but_amounts(struct pool *pool, const struct pool *other)
{
    bitmap_assign(pool->roomy, other->roomy);
    bitmap_assign(pool->idle, other->idle);
    pool_assign_mounts(pool, other);
    memcpy(pool->licences, other->licences, pool->site->licence_count * sizeof *pool->licences);
}

void pool_assign(struct pool *pool, const struct pool *other)
{
    assign_all_but_amounts(pool, other);
    memcpy(pool->free, other->free, pool->site->node_count * sizeof *pool->free);
    pool_note_work(pool, pool->site->node_count);
}

void pool_assign_some(struct pool *pool, const struct pool *other, const struct bitmap *nodes)
{
    assign_all_but_amounts(pool, other);
    bitmap_keep(pool->roomy, nodes);
    bitmap_keep(pool->idle, nodes);
    size_t count = 0;
    BITMAP_FOR_EACH (node, pool->roomy) {
        pool->free[node] = other->free[node];
        count++;
    }
    pool_note_work(pool, count * WORK_TO_GLANCE_AT_NODE);
}

void pool_free(struct pool *pool)
{
    free(pool->free);
    free(pool->roomy);
    free(pool->idle);
    free(pool->row_leaders);
    free(pool->row_followers);
    free(pool->licences);
    for (size_t i = 0; pool->unmounted && i < pool->site->filesystem_count; i++)
        free(pool->unmounted[i]);
    free(pool->unmounted);
    free(pool);
}

static void note_change(struct pool *pool, size_t node)
{
    bool is_roomy = pool->free[node].cpus > 0;
    if (bitmap_has(pool->roomy, node) != is_roomy)
        bitmap_set(pool->roomy, node, is_roomy);
    if (bitmap_has(pool->idle, node))
        bitmap_set(pool->idle, node, false);
}

void pool_take(struct pool *pool, size_t node, struct amount amount)
{
    pool_give_back(pool, node, (struct amount){-amount.cpus, -amount.memory_mib, -amount.tmp_mib});
    pool->free[node].gpus &= ~amount.gpus;
}

void pool_give_back(struct pool *pool, size_t node, struct amount amount)
{
    pool->free[node].cpus += amount.cpus;
    pool->free[node].memory_mib += amount.memory_mib;
    pool->free[node].tmp_mib += amount.tmp_mib;
    if (amount.gpus)
        pool->free[node].gpus |= amount.gpus & amount_of_node(&pool->site->nodes[node]).gpus;
    note_change(pool, node);
}

void pool_set(struct pool *pool, size_t node, struct amount free)
{
    if (bitmap_has(pool->idle, node) && is_same_amount(pool->free[node], free))
        return;
    pool->free[node] = free;
    note_change(pool, node);
}

void pool_note_if_idle(struct pool *pool, size_t node)
{
    if (is_same_amount(pool->free[node], amount_of_node(&pool->site->nodes[node])))
        bitmap_set(pool->idle, node, pool->free[node].cpus > 0);
}

void pool_add_licences(struct pool *pool, size_t licence, int64_t count)
{
    pool->licences[licence] += count;
}

static struct bitmap *unmounted_of(struct pool *pool, size_t filesystem)
{
    if (!pool->unmounted)
        pool->unmounted = xcalloc(pool->site->filesystem_count, sizeof(struct bitmap *));
    if (!pool->unmounted[filesystem])
        pool->unmounted[filesystem] = bitmap_new(pool->site->node_count);
    return pool->unmounted[filesystem];
}

bool pool_set_mounted(struct pool *pool, size_t node, size_t filesystem, bool mounted)
{
    struct bitmap *unmounted = unmounted_of(pool, filesystem);
    if (bitmap_has(unmounted, node) != mounted)
        return false;
    bitmap_set(unmounted, node, !mounted);
    pool->troubled |= FILESYSTEM_BIT(filesystem);
    if (mounted && bitmap_is_empty(unmounted))
        pool->troubled &= ~FILESYSTEM_BIT(filesystem);
    return true;
}

void pool_assign_mounts(struct pool *pool, const struct pool *other)
{
    filesystem_set either = pool->troubled | other->troubled;
    for (size_t i = 0; either && i < pool->site->filesystem_count; i++) {
        if (other->troubled & FILESYSTEM_BIT(i))
            bitmap_assign(unmounted_of(pool, i), other->unmounted[i]);
        else if (either & FILESYSTEM_BIT(i))
            bitmap_clear(pool->unmounted[i]);
    }
    pool->troubled = other->troubled;
}

void pool_keep_mounted(const struct pool *pool, filesystem_set needed, struct bitmap *nodes)
{
    for (size_t i = 0; i < pool->site->filesystem_count; i++)
        if (needed & pool->troubled & FILESYSTEM_BIT(i))
            bitmap_remove(nodes, pool->unmounted[i]);
}
