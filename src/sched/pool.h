/* pool.h - what is free on each node at one moment. */
#ifndef SCHED_POOL_H
#define SCHED_POOL_H

#include "site/site.h"

/* Signed, since a node may be declared smaller while jobs run on it. */
struct amount {
    int64_t cpus;
    int64_t memory_mib;
};

/* Read it freely; change it through the calls below. */
struct pool {
    const struct site *site;
    struct amount *free;  /* by node */
    struct bitmap *roomy; /* nodes with a free CPU */
};

/* With every node empty. The caller owns the result, which must not outlive the site. */
struct pool *pool_new(const struct site *site);
struct pool *pool_copy(const struct pool *pool);
void pool_free(struct pool *pool);

void pool_take(struct pool *pool, size_t node, struct amount amount);
void pool_give_back(struct pool *pool, size_t node, struct amount amount);

#endif
