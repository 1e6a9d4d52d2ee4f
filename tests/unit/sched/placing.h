/* placing.h - jobs to place, for the tests of placement. */
#ifndef TESTS_PLACING_H
#define TESTS_PLACING_H

#include "base/alloc.h"
#include "base/strlist.h"
#include "model/wire.h"
#include "sched/place/place.h"
#include "unit.h"

struct ask {
    uint32_t nodes;
    uint32_t up_to; /* 0 for exactly `nodes` */
    uint32_t tasks;
    uint32_t cpus;
    uint32_t gpus; /* in all */
    uint64_t memory_mib;
    char *constraint;
    char *prefer;
    char *on;
    char *partitions;
    uint32_t islands;
    int64_t wait_s;
    int64_t time_s;
    bool exclusive;
    bool contiguous;
    bool fewest;
    bool spread;
};

static inline Chunk *ask_chunk(struct ask ask, struct arena *arena)
{
    Chunk *chunk = wire_new(arena, &chunk__descriptor);
    chunk->min_nodes = ask.nodes;
    chunk->max_nodes = GREATER(ask.nodes, ask.up_to);
    chunk->tasks = ask.tasks;
    chunk->cpus_per_task = ask.cpus;
    chunk->memory_basis = MEMORY_BASIS__PER_NODE;
    chunk->memory_mib = GREATER(ask.memory_mib, 1);
    chunk->constraint = ask.constraint ? ask.constraint : "";
    chunk->prefer = ask.prefer ? ask.prefer : "";
    Gres *gres = wire_new(arena, &gres__descriptor);
    gres->name = GRES_GPU;
    gres->count = ask.gpus;
    gres->basis = GRES_BASIS__IN_ALL;
    if (ask.gpus)
        ARENA_PUSH(arena, chunk->gres, chunk->n_gres, gres);
    return chunk;
}

static inline enum err_code ask_demand(const struct site *site, struct ask ask,
                                       struct demand **demand, struct err *err)
{
    AUTO_ARENA struct arena arena = {0};
    AUTO_STRLIST struct strlist partitions = {0};
    strlist_split(&partitions, ask.partitions ? ask.partitions : "main", ",");
    Resources resources = RESOURCES__INIT;
    ARENA_PUSH(&arena, resources.chunks, resources.n_chunks, ask_chunk(ask, &arena));
    resources.partitions = partitions.items;
    resources.n_partitions = partitions.count;
    resources.required_nodes = ask.on ? ask.on : "";
    resources.exclusive = ask.exclusive;
    resources.contiguous = ask.contiguous;
    resources.fewest_nodes = ask.fewest;
    resources.spread = ask.spread;
    resources.most_islands = ask.islands;
    resources.island_wait_s = ask.wait_s;
    TRY(gpus_settle(resources.chunks[0], &arena, err));
    struct pool *empty = pool_new(site);
    enum err_code code =
        demand_new(empty, &resources, ask.time_s ? ask.time_s : 60, NULL, demand, err);
    pool_free(empty);
    return code;
}

#endif
