#include <inttypes.h>

#include "model/job.h"
#include "model/wire.h"
#include "sched/causes.h"
#include "sched/state.h"
#include "unit.h"

static const char site_text[] = "cluster: bench\n"
                                "nodes:\n"
                                "  - {names: 'n[1-2]', cpus: 4, memory: 4G, features: [fast]}\n"
                                "  - {names: b1, cpus: 8, memory: 16G, features: [big]}\n"
                                "partitions:\n"
                                "  - {name: main, nodes: 'n[1-2],b1', default: true}\n"
                                "  - {name: short, nodes: 'n[1-2]', max_time: 1h}\n";

struct bench {
    struct site *site;
    struct pool *pool;
    struct queue *queue;
    struct queue_entry entries[4];
    size_t entry_count;
    struct bitmap *kept_back;
    struct arena arena;
    struct claimant claimant;
    struct terms terms;
};

struct ask {
    uint32_t nodes; /* exactly */
    uint32_t tasks;
    uint32_t per_node;
    uint32_t cpus;
    uint64_t memory_mib;
    uint64_t per_cpu_mib;
    bool exclusive;
    char *constraint;
    char *on;
    char *off;
    char *partition;
    char *gres;
    int64_t time_s;
};

static struct bench *bench_new(void)
{
    struct bench *bench = xcalloc(1, sizeof *bench);
    assert_succeeds(site_parse("site", site_text, strlen(site_text), &bench->site, &err));
    bench->site->policy = SITE_POLICY_FCFS;
    bench->pool = pool_new(bench->site);
    bench->queue = queue_new(bench->pool);
    bench->kept_back = bitmap_new(bench->site->node_count);
    for (size_t n = 0; n < bench->site->node_count; n++)
        queue_set_usable(bench->queue, n, true);
    return bench;
}

static void bench_free(struct bench *bench)
{
    for (size_t i = 0; i < bench->entry_count; i++) {
        if (queue_has(&bench->entries[i]))
            queue_remove(bench->queue, &bench->entries[i]);
        queue_release_shape(bench->queue, bench->entries[i].shape);
    }
    queue_free(bench->queue);
    pool_free(bench->pool);
    site_free(bench->site);
    free(bench->kept_back);
    arena_free(&bench->arena);
    free(bench);
}

static Chunk *new_chunk(struct ask ask, struct arena *arena)
{
    Chunk *chunk = wire_new(arena, &chunk__descriptor);
    chunk->min_nodes = chunk->max_nodes = ask.nodes;
    chunk->tasks = ask.tasks;
    chunk->tasks_per_node = ask.per_node;
    chunk->cpus_per_task = ask.cpus;
    chunk->memory_mib = ask.memory_mib + ask.per_cpu_mib;
    if (chunk->memory_mib)
        chunk->memory_basis = ask.memory_mib ? MEMORY_BASIS__PER_NODE : MEMORY_BASIS__PER_CPU;
    chunk->constraint = ask.constraint ? ask.constraint : "";
    if (ask.gres) {
        ARENA_PUSH(arena, chunk->gres, chunk->n_gres, wire_new(arena, &gres__descriptor));
        chunk->gres[0]->name = ask.gres;
        chunk->gres[0]->count = 1;
    }
    return chunk;
}

static enum err_code enqueue(struct bench *bench, struct ask ask, struct err *err)
{
    Resources resources = RESOURCES__INIT;
    ARENA_PUSH(&bench->arena, resources.chunks, resources.n_chunks, new_chunk(ask, &bench->arena));
    ARENA_PUSH(&bench->arena, resources.partitions, resources.n_partitions,
               ask.partition ? ask.partition : "main");
    resources.required_nodes = ask.on ? ask.on : "";
    resources.excluded_nodes = ask.off ? ask.off : "";
    resources.exclusive = ask.exclusive;
    struct queue_entry *entry = &bench->entries[bench->entry_count];
    TRY(queue_get_shape(bench->queue, &resources, ask.time_s ? ask.time_s : 60, &entry->shape,
                        err));
    entry->serial = bench->entry_count++;
    bench->terms.claimant = &bench->claimant;
    entry->terms = &bench->terms;
    queue_add(bench->queue, entry);
    return ERR_NONE;
}

#define ENQUEUE(...) assert_succeeds(enqueue(bench, (struct ask){__VA_ARGS__}, &err))

/* Each share as node:tasks:cpus:memory; empty if nothing may start. */
static const char *start_next(struct bench *bench)
{
    AUTO_SEATING struct seating seating = {0};
    struct queue_entry *entry = queue_next(bench->queue, bench->kept_back, &seating);
    if (!entry)
        return "";
    queue_remove(bench->queue, entry);
    AUTO_BUF struct buf text = {0};
    for (size_t i = 0; i < seating.count; i++) {
        const struct seat *seat = &seating.seats[i];
        pool_take(bench->pool, seat->node, seat->amount);
        buf_printf(&text, "%s%s:%" PRId64 ":%" PRId64 ":%" PRId64, i ? " " : "",
                   bench->site->nodes[seat->node].name, seat->tasks, seat->amount.cpus,
                   seat->amount.memory_mib);
    }
    return arena_strdup(&bench->arena, text.data);
}

TEST(placements_on_an_empty_site)
{
    static const struct {
        struct ask ask;
        const char *shares;
    } rows[] = {
        {{0}, "n1:1:1:1024"},
        {{.cpus = 5}, "b1:1:5:10240"},
        {{.tasks = 6}, "n1:3:3:3072 n2:3:3:3072"},
        {{.tasks = 10}, "n1:4:4:4096 b1:6:6:12288"},
        {{.nodes = 2, .tasks = 3}, "n1:2:2:2048 n2:1:1:1024"},
        {{.nodes = 2, .per_node = 3, .memory_mib = 10}, "n1:3:3:10 n2:3:3:10"},
        {{.tasks = 3, .per_node = 1, .per_cpu_mib = 5}, "n1:1:1:5 n2:1:1:5 b1:1:1:5"},
        {{.cpus = 2, .per_cpu_mib = 3000}, "b1:1:2:6000"},
        {{.exclusive = true}, "n1:1:4:4096"},
        {{.on = "n2,b1"}, "n2:1:1:1024 b1:1:1:2048"},
        {{.nodes = 1, .on = "n2,b1"}, "n2:1:1:1024"},
        {{.off = "n1"}, "n2:1:1:1024"},
        {{.constraint = "big"}, "b1:1:1:2048"},
        {{.constraint = "fast|big&big"}, "b1:1:1:2048"},
        {{.constraint = "fast|(big&big)"}, "n1:1:1:1024"},
    };
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        struct bench *bench = bench_new();
        assert_succeeds(enqueue(bench, rows[i].ask, &err));
        assert_string_equal(start_next(bench), rows[i].shares);
        bench_free(bench);
    }
}

TEST(refusals_give_the_limit_and_the_numbers)
{
    static const struct {
        struct ask ask;
        enum err_code code;
        const char *words;
    } rows[] = {
        {{.cpus = 9},
         ERR_CANNOT_FIT,
         "9 CPUs on one node, and the largest in partition main has 8"},
        {{.tasks = 999}, ERR_CANNOT_FIT, "999 CPUs, and partition main has 16"},
        {{.nodes = 4}, ERR_CANNOT_FIT, "4 nodes, and partition main has 3"},
        {{.nodes = 3, .off = "n1"}, ERR_CANNOT_FIT, "what it may use of partition main has 2"},
        {{.memory_mib = 17408}, ERR_CANNOT_FIT, "17G (17408M) of memory on one node"},
        {{.nodes = 2, .cpus = 5}, ERR_CANNOT_FIT, "2 nodes, and 1 in partition main have both"},
        {{.tasks = 4, .per_node = 1}, ERR_CANNOT_FIT, "holds 3 in all and at most 1 on one node"},
        {{.nodes = 3, .tasks = 2}, ERR_CANNOT_FIT, "2 tasks cannot use 3 nodes"},
        {{.tasks = UINT32_MAX}, ERR_CANNOT_FIT, "past the limit of 100000000"},
        {{.on = "n1", .cpus = 5}, ERR_CANNOT_FIT, "5 CPUs on one node, and n1 has 4"},
        {{.on = "n1", .off = "n1"}, ERR_CANNOT_FIT, "n1 is required, but is excluded"},
        {{.on = "b1", .partition = "short"}, ERR_CANNOT_FIT, "b1 is not in partition short"},
        {{.on = "n9"}, ERR_NO_SUCH_NODE, "no node 'n9'"},
        {{.partition = "shrot"}, ERR_NO_SUCH_PARTITION, "the nearest name is 'short'"},
        {{.partition = "short", .time_s = 3601}, ERR_TIME_LIMIT, "01:00:01, and partition short"},
        {{.partition = "short", .time_s = TIME_UNLIMITED}, ERR_TIME_LIMIT, "at most 01:00:00"},
        {{.gres = "gpu"}, ERR_NO_SUCH_GRES, "no node has the resource 'gpu'"},
        {{.constraint = "fasst"}, ERR_NO_SUCH_FEATURE, "did you mean 'fast'"},
        {{.constraint = "fast&big"}, ERR_CANNOT_FIT, "no node satisfies"},
        {{.constraint = "(fast|"}, ERR_NO_SUCH_FEATURE, "is not features joined"},
        {{.constraint = "fast*3"}, ERR_CANNOT_FIT, "counts 3 nodes of one kind"},
        {{.constraint = "((((((((((((((((((fast"}, ERR_TOO_BIG, "16 parentheses deep"},
    };
    struct bench *bench = bench_new();
    for (size_t i = 0; i < COUNT_OF(rows); i++)
        assert_fails(enqueue(bench, rows[i].ask, &err), rows[i].code, rows[i].words);
    bench_free(bench);
}

TEST(a_blocked_job_keeps_back_only_the_nodes_that_it_could_use)
{
    struct bench *bench = bench_new();
    pool_take(bench->pool, 0, (struct amount){1, 1});
    ENQUEUE(.nodes = 2, .cpus = 4, .partition = "short");
    ENQUEUE(.partition = "short");
    ENQUEUE(.memory_mib = 1);
    assert_string_equal(start_next(bench), "b1:1:1:1");
    assert_string_equal(start_next(bench), "");
    assert_int_equal(queue_reason(bench->queue, &bench->entries[0]), REASON__RESOURCES);
    assert_int_equal(queue_reason(bench->queue, &bench->entries[1]), REASON__PRIORITY);
    pool_give_back(bench->pool, 0, (struct amount){1, 1});
    queue_judge_afresh(bench->queue);
    assert_string_equal(start_next(bench), "n1:1:4:4096 n2:1:4:4096");
    bench_free(bench);
}

TEST(a_job_that_needs_a_broken_node_blocks_nobody)
{
    struct bench *bench = bench_new();
    queue_set_usable(bench->queue, 0, false);
    ENQUEUE(.nodes = 3);
    ENQUEUE(0);
    assert_string_equal(start_next(bench), "n2:1:1:1024");
    assert_int_equal(queue_reason(bench->queue, &bench->entries[0]), REASON__NODES_UNAVAILABLE);
    bench_free(bench);
}

TEST(the_latest_shapes_outlive_their_jobs)
{
    struct bench *bench = bench_new();
    for (int64_t made = 1; made <= 2000; made++) {
        ENQUEUE(.time_s = made);
        struct queue_entry *entry = &bench->entries[--bench->entry_count];
        queue_remove(bench->queue, entry);
        queue_release_shape(bench->queue, entry->shape);
        *entry = (struct queue_entry){0};
        assert_in_range(g_hash_table_size(bench->queue->shapes), LESSER(made, 100), 1000);
    }
    bench_free(bench);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(placements_on_an_empty_site),
        cmocka_unit_test(refusals_give_the_limit_and_the_numbers),
        cmocka_unit_test(a_blocked_job_keeps_back_only_the_nodes_that_it_could_use),
        cmocka_unit_test(a_job_that_needs_a_broken_node_blocks_nobody),
        cmocka_unit_test(the_latest_shapes_outlive_their_jobs),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
