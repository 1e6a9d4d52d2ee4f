/* pool.h - what is free on each node, and of each licence, at one moment. */
#ifndef SCHED_PLACE_POOL_H
#define SCHED_PLACE_POOL_H

#include "model/filesystem.h"
#include "model/gpus.h"
#include "site/site.h"

/* Signed, since a node may be declared smaller while jobs run on it. */
struct amount {
    int64_t cpus;
    int64_t memory_mib;
    int64_t tmp_mib;
    gpu_set gpus;
};

/* Read it freely; change it through the calls below. */
struct pool {
    const struct site *site;
    struct amount *free;       /* by node */
    struct bitmap *roomy;      /* nodes with a free CPU */
    int64_t *licences;         /* by position in the site */
    filesystem_set troubled;   /* those that some node should have, and lacks */
    struct bitmap **unmounted; /* those nodes, by file system; NULL if there never were any */
    int64_t *work;             /* where placement adds up its own (see struct pace); may be NULL */

    /* For open_nodes.h. A row is alike neighbours in one island. */
    struct bitmap *idle; /* nodes that are known to be wholly free; others may be too */
    struct bitmap *row_leaders;
    struct bitmap *row_followers;
};

static inline void pool_note_work(const struct pool *pool, size_t work)
{
    if (pool->work)
        *pool->work += (int64_t)work;
}

/* With every node empty. The caller owns the result, which must not outlive the site. */
struct pool *pool_new(const struct site *site);
void pool_free(struct pool *pool);
void pool_assign(struct pool *pool, const struct pool *other);

/* The same, but every node that is not one of `nodes` is left without a free CPU, and with an
 * amount that means nothing. */
void pool_assign_some(struct pool *pool, const struct pool *other, const struct bitmap *nodes);

void pool_take(struct pool *pool, size_t node, struct amount amount);
void pool_give_back(struct pool *pool, size_t node, struct amount amount);

void pool_set(struct pool *pool, size_t node, struct amount free);

/* A node that changes leaves `idle`. This puts it back, if it is wholly free. */
void pool_note_if_idle(struct pool *pool, size_t node);

/* `count` is negative to take some. */
void pool_add_licences(struct pool *pool, size_t licence, int64_t count);

/* At first all are mounted. False if nothing changed. */
bool pool_set_mounted(struct pool *pool, size_t node, size_t filesystem, bool mounted);
void pool_assign_mounts(struct pool *pool, const struct pool *other);

/* Takes out the nodes that lack any of those that are needed. */
void pool_keep_mounted(const struct pool *pool, filesystem_set needed, struct bitmap *nodes);

/* The first of `members` in each run of alike nodes. */
#define FOR_EACH_UNLIKE_NODE(node, site, members) \
    for (size_t node = bitmap_next(members, 0); (node) != BITMAP_END; \
         (node) = bitmap_next(members, (site)->nodes[node].alike_until))

/* All that the node has. */
struct amount amount_of_node(const struct site_node *node);

struct amount amount_plus(struct amount a, struct amount b);
struct amount amount_less(struct amount amount, struct amount taken);
struct amount amount_lesser(struct amount a, struct amount b);
bool amount_covers(struct amount amount, struct amount wanted);

#endif
