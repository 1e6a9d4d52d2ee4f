/* chunking.h - jobs of chunks and of slots, for the tests of their placement. */
#ifndef TESTS_CHUNKING_H
#define TESTS_CHUNKING_H

#include "base/buf.h"
#include "model/wire.h"
#include "sched/place/place.h"
#include "unit.h"

struct part {
    uint32_t copies; /* 0 for tasks that may go anywhere */
    uint32_t tasks;
    uint64_t memory_mib;
    uint32_t gpus;
    char *gpu_type;
    char *constraint;
    char *host;
};

/* A site, what is free on it, and one job. */
struct bench {
    struct arena arena;
    struct site *site;
    struct pool *pool;
    Resources *resources;
    struct demand *demand;
    struct seating seating;
    struct buf text;
};

static inline void bench_free(struct bench *bench)
{
    if (bench->demand)
        demand_free(bench->demand);
    seating_free(&bench->seating);
    pool_free(bench->pool);
    site_free(bench->site);
    buf_free(&bench->text);
    arena_free(&bench->arena);
}
#define AUTO_BENCH __attribute__((cleanup(bench_free)))

static inline struct bench bench_new(const char *site)
{
    struct bench bench = {0};
    assert_succeeds(site_parse("site", site, strlen(site), &bench.site, &err));
    bench.pool = pool_new(bench.site);
    return bench;
}

static inline Resources *bench_begin(struct bench *bench, Arrangement arrangement)
{
    Resources *resources = bench->resources = wire_new(&bench->arena, &resources__descriptor);
    resources->arrangement = arrangement;
    ARENA_PUSH(&bench->arena, resources->partitions, resources->n_partitions, "main");
    return resources;
}

static inline Chunk *bench_add(struct bench *bench, struct part part)
{
    Chunk *chunk = wire_new(&bench->arena, &chunk__descriptor);
    chunk->copies = part.copies;
    *(part.copies ? &chunk->tasks_per_node : &chunk->tasks) = part.tasks;
    if (part.memory_mib)
        chunk->memory_basis = part.copies ? MEMORY_BASIS__PER_NODE : MEMORY_BASIS__PER_CPU;
    chunk->memory_mib = part.memory_mib;
    chunk->constraint = part.constraint ? part.constraint : "";
    if (part.host)
        ARENA_PUSH(&bench->arena, chunk->hosts, chunk->n_hosts, part.host);
    Gres *gres = wire_new(&bench->arena, &gres__descriptor);
    gres->name = GRES_GPU;
    gres->type = part.gpu_type ? part.gpu_type : "";
    gres->count = part.gpus;
    gres->basis = part.copies ? GRES_BASIS__ON_EACH_NODE : GRES_BASIS__FOR_EACH_TASK;
    if (part.gpus)
        ARENA_PUSH(&bench->arena, chunk->gres, chunk->n_gres, gres);
    ARENA_PUSH(&bench->arena, bench->resources->chunks, bench->resources->n_chunks, chunk);
    return chunk;
}

static inline enum err_code bench_resolve(struct bench *bench, struct err *err)
{
    if (bench->demand)
        demand_free(bench->demand);
    bench->demand = NULL;
    struct pool *empty = pool_new(bench->site);
    enum err_code code = demand_new(empty, bench->resources, 60, NULL, &bench->demand, err);
    pool_free(empty);
    return code;
}

static inline void bench_occupy(struct bench *bench, const char *node, int64_t cpus)
{
    pool_take(bench->pool, site_find_node(bench->site, node), (struct amount){.cpus = cpus});
}

/* As "n1:4 n2:2", in CPUs; with pieces as "0@n1*2 1@n2*1", in copies; or "waits". */
static inline const char *bench_place(struct bench *bench, bool by_piece)
{
    assert_succeeds(bench_resolve(bench, &err));
    const struct demand *demand = bench->demand;
    const struct seating *seating = &bench->seating;
    bool fits = place(demand, bench->pool, demand->reach, &bench->seating);
    assert_int_equal(place(demand, bench->pool, demand->reach, NULL), fits);
    if (!fits)
        return "waits";
    buf_truncate(&bench->text, 0);
    for (size_t i = 0; by_piece && i < seating->piece_count; i++)
        buf_printf(&bench->text, " %zu@%s*%ld", seating->pieces[i].part,
                   bench->site->nodes[seating->pieces[i].node].name, seating->pieces[i].copies);
    for (size_t i = 0; !by_piece && i < seating->count; i++)
        buf_printf(&bench->text, " %s:%ld", bench->site->nodes[seating->seats[i].node].name,
                   seating->seats[i].amount.cpus);
    return bench->text.data + 1;
}

#endif
