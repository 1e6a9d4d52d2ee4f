#include <inttypes.h>

#include "model/wire.h"
#include "sched/causes.h"
#include "sched/snapshot.h"
#include "unit.h"

static const char site_text[] =
    "nodes:\n"
    "  - {names: a, cpus: 4, memory: 8G, gpus: {v100: 8}}\n"
    "  - {names: 'b[1-2]', cpus: 16, threads_per_core: 2, memory: 16G, tmp: 10G,\n"
    "     gpus: {v100: 2, t4: 2}}\n"
    "  - {names: c, cpus: 16, memory: 16G}\n"
    "licences: {solver: 3}\n";

enum {
    MOST_JOBS = 400
};

struct job {
    struct queue_entry entry;
    struct seating seating; /* empty unless it runs */
    struct holding *holding;
};

struct bench {
    struct site *site;
    struct pool *pool;
    struct queue *queue;
    struct bitmap *kept_back;
    struct claimant claimant;
    struct terms terms;
    struct job jobs[MOST_JOBS];
    size_t count;
    struct arena arena;
};

struct ask {
    uint32_t nodes;
    uint32_t tasks;
    uint32_t cpus;
    uint32_t gpus;
    GresBasis basis;
    char *type;
    uint32_t cpus_per_gpu;
    uint32_t tasks_per_gpu;
    uint32_t per_gpu_mib;
    uint32_t tmp_mib;
    uint32_t licences;
    bool whole_cores;
    bool exclusive;
};

#define IN_ALL(count) .gpus = (count), .basis = GRES_BASIS__IN_ALL
#define PER_TASK(count) .gpus = (count), .basis = GRES_BASIS__FOR_EACH_TASK

static struct bench *bench_new(void)
{
    struct bench *bench = xcalloc(1, sizeof *bench);
    assert_succeeds(site_parse("site", site_text, strlen(site_text), &bench->site, &err));
    bench->pool = pool_new(bench->site);
    bench->queue = queue_new(bench->pool);
    bench->kept_back = bitmap_new(bench->site->node_count);
    for (size_t n = 0; n < bench->site->node_count; n++)
        queue_set_usable(bench->queue, n, true);
    return bench;
}

static void bench_free(struct bench *bench)
{
    for (struct job *job = bench->jobs; job < bench->jobs + bench->count; job++) {
        if (queue_has(&job->entry))
            queue_remove(bench->queue, &job->entry);
        if (job->holding)
            queue_let_go(bench->queue, job->holding);
        queue_release_shape(bench->queue, job->entry.shape);
        seating_free(&job->seating);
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
    chunk->cpus_per_task = ask.cpus;
    chunk->cpus_per_gpu = ask.cpus_per_gpu;
    chunk->tasks_per_gpu = ask.tasks_per_gpu;
    chunk->memory_basis = ask.per_gpu_mib ? MEMORY_BASIS__PER_GPU : 0;
    chunk->memory_mib = ask.per_gpu_mib;
    chunk->tmp_mib = ask.tmp_mib;
    chunk->one_thread_per_core = ask.whole_cores;
    Gres *gres = wire_new(arena, &gres__descriptor);
    gres->name = GRES_GPU;
    gres->type = ask.type ? ask.type : "";
    gres->count = ask.gpus;
    gres->basis = ask.basis;
    if (ask.gpus)
        ARENA_PUSH(arena, chunk->gres, chunk->n_gres, gres);
    return chunk;
}

static enum err_code enqueue(struct bench *bench, struct ask ask, struct err *err)
{
    struct arena *arena = &bench->arena;
    Resources resources = RESOURCES__INIT;
    Licence licence = LICENCE__INIT;
    licence.name = "solver";
    licence.count = ask.licences;
    ARENA_PUSH(arena, resources.licences, resources.n_licences, &licence);
    ARENA_PUSH(arena, resources.chunks, resources.n_chunks, new_chunk(ask, arena));
    ARENA_PUSH(arena, resources.partitions, resources.n_partitions, "main");
    resources.exclusive = ask.exclusive;
    TRY(gpus_settle(resources.chunks[0], arena, err));
    struct queue_entry *entry = &bench->jobs[bench->count].entry;
    TRY(queue_get_shape(bench->queue, &resources, 60, &entry->shape, err));
    entry->id = entry->serial = ++bench->count;
    bench->terms.claimant = &bench->claimant;
    entry->terms = &bench->terms;
    queue_add(bench->queue, entry);
    return ERR_NONE;
}

#define ENQUEUE(...) assert_succeeds(enqueue(bench, (struct ask){__VA_ARGS__}, &err))

static int64_t licences_of(const struct job *job)
{
    const struct demand *demand = shape_demand(job->entry.shape);
    return demand->licence_count ? demand->licences[0].count : 0;
}

static struct job *start_next(struct bench *bench)
{
    struct seating seating = {0};
    struct job *job = (struct job *)queue_next(bench->queue, bench->kept_back, &seating);
    if (!job)
        return NULL;
    queue_remove(bench->queue, &job->entry);
    job->seating = seating;
    struct holding holding = queue_entry_holding(&job->entry, &seating, 1);
    job->holding = queue_hold(bench->queue, &holding);
    return job;
}

static void end(struct bench *bench, struct job *job)
{
    if (job->holding)
        queue_let_go(bench->queue, g_steal_pointer(&job->holding));
    seating_free(&job->seating);
}

TEST(placements_on_an_empty_site)
{
    /* Each share is node:tasks:cpus:memory:GPUs, the last in hexadecimal. */
    static const struct {
        struct ask ask;
        const char *shares;
    } rows[] = {
        {{.cpus = 1}, "c:1:1:1024:0 "},
        {{.gpus = 1}, "b1:1:1:1024:1 "},
        {{.gpus = 2, .type = "T4"}, "b1:1:1:1024:c "},
        {{IN_ALL(8)}, "a:1:1:2048:ff "},
        {{IN_ALL(11)}, "a:1:1:2048:7f b1:1:1:1024:f "},
        {{IN_ALL(8), .cpus_per_gpu = 4}, "b1:1:16:16384:f b2:1:16:16384:f "},
        {{IN_ALL(4), .nodes = 2, .tasks = 32}, "b1:16:16:16384:3 b2:16:16:16384:3 "},
        {{IN_ALL(5), .tasks_per_gpu = 4}, "b1:12:12:12288:7 b2:8:8:8192:3 "},
        {{PER_TASK(2), .tasks = 5}, "a:3:3:6144:3f b1:2:2:2048:f "},
        {{.gpus = 3, .per_gpu_mib = 5000}, "b1:1:1:15000:7 "},
        {{.gpus = 1, .exclusive = true}, "b1:1:16:16384:f "},
        {{.cpus = 3, .whole_cores = true, .tmp_mib = 1}, "b1:1:6:6144:0 "},
    };
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        struct bench *bench = bench_new();
        assert_succeeds(enqueue(bench, rows[i].ask, &err));
        const struct seating *seating = &start_next(bench)->seating;
        AUTO_BUF struct buf text = {0};
        for (const struct seat *seat = seating->seats; seat < seating->seats + seating->count;
             seat++)
            buf_printf(&text, "%s:%" PRId64 ":%" PRId64 ":%" PRId64 ":%" PRIx64 " ",
                       bench->site->nodes[seat->node].name, seat->tasks, seat->amount.cpus,
                       seat->amount.memory_mib, seat->amount.gpus);
        assert_string_equal(text.data, rows[i].shares);
        bench_free(bench);
    }
}

TEST(refusals_give_the_numbers)
{
    static const struct {
        struct ask ask;
        enum err_code code;
        const char *words;
    } rows[] = {
        {{IN_ALL(17)}, ERR_CANNOT_FIT, "17 GPUs, and partition main has 16"},
        {{IN_ALL(9), .tasks = 1}, ERR_CANNOT_FIT, "9 GPUs on one node"},
        {{IN_ALL(1), .nodes = 2}, ERR_NO_SUCH_GRES, "1 GPU in all, but each of its 2 nodes"},
        {{PER_TASK(1), .tasks = 5, .type = "t4"}, ERR_CANNOT_FIT, "5 t4 GPUs, and partition"},
        {{.gpus = 8, .cpus = 5}, ERR_CANNOT_FIT, "the CPUs and the memory, with the GPUs"},
        {{.gpus = 4, .per_gpu_mib = 5000}, ERR_CANNOT_FIT, "20000M of memory on one node"},
        {{.tasks = 5, .tasks_per_gpu = 2}, ERR_NO_SUCH_GRES, "5 tasks is not a multiple of 2"},
        {{.gpus = UINT32_MAX}, ERR_NO_SUCH_GRES, "from 1 to 100000000"},
        {{.cpus = 9, .whole_cores = true, .tmp_mib = 1}, ERR_CANNOT_FIT, "whole cores"},
        {{.licences = 4}, ERR_NO_SUCH_LICENCE, "4 of the licence solver, and the site has 3"},
    };
    struct bench *bench = bench_new();
    for (size_t i = 0; i < COUNT_OF(rows); i++)
        assert_fails(enqueue(bench, rows[i].ask, &err), rows[i].code, rows[i].words);
    bench_free(bench);
}

TEST(a_job_that_waits_for_licences_keeps_them_but_no_node)
{
    struct bench *bench = bench_new();
    ENQUEUE(.licences = 1);
    assert_ptr_equal(start_next(bench), &bench->jobs[0]);
    queue_set_time(bench->queue, 1000);
    ENQUEUE(.licences = 3, .nodes = 4);
    ENQUEUE(.licences = 2);
    ENQUEUE(.nodes = 4);
    assert_ptr_equal(start_next(bench), &bench->jobs[3]);
    assert_null(start_next(bench));
    assert_int_equal(queue_reason(bench->queue, &bench->jobs[2].entry), REASON__LICENCES);

    struct snapshot *snapshot = snapshot_new(bench->queue);
    snapshot_add(snapshot, &(struct prospect){bench->jobs[1].entry, 1});
    snapshot_add(snapshot, &(struct prospect){bench->jobs[2].entry, 1});
    struct forecast *forecast = forecast_run(snapshot);
    assert_int_equal(forecast_find(forecast, bench->jobs[1].entry.id)->start_ms, 60001);
    assert_int_equal(forecast_find(forecast, bench->jobs[2].entry.id)->start_ms, 120001);
    snapshot_release(snapshot);
    forecast_free(forecast);

    end(bench, &bench->jobs[0]);
    assert_ptr_equal(start_next(bench), &bench->jobs[1]);
    bench_free(bench);
}

static uint32_t below(GRand *dice, int32_t limit)
{
    return (uint32_t)g_rand_int_range(dice, 0, limit);
}

static uint32_t sometimes(GRand *dice, int32_t most)
{
    return below(dice, 4) ? 0 : 1 + below(dice, most);
}

static struct ask random_ask(GRand *dice)
{
    static char *const types[] = {"", "", "v100", "t4"};
    struct ask ask = {0};
    ask.nodes = sometimes(dice, 3);
    ask.tasks = sometimes(dice, 8);
    ask.cpus = sometimes(dice, 3);
    ask.gpus = below(dice, 5);
    ask.basis = below(dice, 3);
    ask.type = types[below(dice, COUNT_OF(types))];
    ask.cpus_per_gpu = sometimes(dice, 4);
    ask.tasks_per_gpu = sometimes(dice, 2);
    ask.per_gpu_mib = sometimes(dice, 5000);
    ask.tmp_mib = sometimes(dice, 8000);
    ask.licences = sometimes(dice, 3);
    ask.whole_cores = below(dice, 5) == 0;
    ask.exclusive = below(dice, 12) == 0;
    return ask;
}

static void assert_got_what_it_asked(const struct site *site, const struct job *job, struct ask ask)
{
    int64_t all_gpus = 0;
    int64_t all_tasks = 0;
    for (size_t i = 0; i < job->seating.count; i++) {
        const struct seat *seat = &job->seating.seats[i];
        gpu_set right = gpus_of_type(site->nodes[seat->node].hardware, ask.gpus ? ask.type : "");
        int64_t gpus = (int64_t)gpu_set_count(seat->amount.gpus & right);
        all_gpus += gpus;
        all_tasks += seat->tasks;
        assert_true(seat->tasks > 0 && seat->amount.cpus >= seat->tasks * GREATER(ask.cpus, 1));
        assert_true(gpus > 0 || !ask.gpus);
        if (ask.exclusive || !ask.gpus)
            continue;
        assert_int_equal(seat->amount.gpus & ~right, 0);
        assert_true(seat->amount.cpus >= gpus * ask.cpus_per_gpu);
        assert_true(seat->amount.memory_mib >= gpus * ask.per_gpu_mib);
        assert_true(!ask.tasks_per_gpu || seat->tasks == gpus * ask.tasks_per_gpu);
        if (ask.basis != GRES_BASIS__IN_ALL)
            assert_int_equal(gpus, ask.gpus * (ask.basis ? seat->tasks : 1));
    }
    assert_true(!ask.tasks || all_tasks == ask.tasks);
    assert_true(!ask.nodes || job->seating.count == ask.nodes);
    if (ask.gpus && ask.basis == GRES_BASIS__IN_ALL && !ask.exclusive)
        assert_int_equal(all_gpus, ask.gpus);
}

/* From the jobs themselves, and not from the pool's own sums. */
static void assert_nothing_is_over_allocated(const struct bench *bench)
{
    struct amount left[4] = {0};
    int64_t licences = bench->site->licences[0].count;
    for (size_t n = 0; n < COUNT_OF(left); n++)
        left[n] = amount_of_node(&bench->site->nodes[n]);
    for (const struct job *job = bench->jobs; job < bench->jobs + bench->count; job++) {
        licences -= job->seating.count ? licences_of(job) : 0;
        for (size_t i = 0; i < job->seating.count; i++) {
            struct amount held = job->seating.seats[i].amount;
            struct amount *node = &left[job->seating.seats[i].node];
            assert_int_equal(held.gpus & ~node->gpus, 0);
            *node = (struct amount){node->cpus - held.cpus, node->memory_mib - held.memory_mib,
                                    node->tmp_mib - held.tmp_mib, node->gpus & ~held.gpus};
            assert_true(node->cpus >= 0 && node->memory_mib >= 0 && node->tmp_mib >= 0);
        }
    }
    assert_true(licences >= 0);
    assert_memory_equal(left, bench->pool->free, sizeof left);
}

TEST(nothing_is_over_allocated_and_each_device_has_one_owner)
{
    for (guint32 seed = 1; seed <= 10; seed++) {
        g_autoptr(GRand) dice = g_rand_new_with_seed(seed);
        struct bench *bench = bench_new();
        struct ask asks[MOST_JOBS];
        struct err refusal;
        size_t started = 0;
        for (size_t round = 0; started < MOST_JOBS; round++) {
            assert_true(round < 100000); /* every job that was admitted starts in the end */
            if (bench->count < MOST_JOBS) {
                asks[bench->count] = random_ask(dice);
                if (enqueue(bench, asks[bench->count], &refusal))
                    continue;
            }
            for (struct job *job = NULL; (job = start_next(bench)); started++)
                assert_got_what_it_asked(bench->site, job, asks[job - bench->jobs]);
            assert_nothing_is_over_allocated(bench);
            for (size_t i = 0; i < bench->count; i++)
                if (bench->jobs[i].seating.count && below(dice, 3) == 0)
                    end(bench, &bench->jobs[i]);
        }
        bench_free(bench);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(placements_on_an_empty_site),
        cmocka_unit_test(refusals_give_the_numbers),
        cmocka_unit_test(a_job_that_waits_for_licences_keeps_them_but_no_node),
        cmocka_unit_test(nothing_is_over_allocated_and_each_device_has_one_owner),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
