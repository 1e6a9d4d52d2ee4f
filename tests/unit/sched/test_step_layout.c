#include "base/number.h"
#include "model/wire.h"
#include "sched/steps/step_layout.h"
#include "unit.h"

static const char site_text[] =
    "cluster: bench\n"
    "nodes: [{names: 'n[1-3]', cpus: 8, memory: 8G, gpus: {a100: 2, v100: 2}}]\n";

struct bench {
    struct site *site;
    Job job;
    struct allotment *taken;
    Step *last;
    struct arena arena;
};

/* The job has a task for each `cpus_per_task` CPUs, and 1000M and GPUs 1-3 on each node. */
static struct bench *bench_new(const char *cpus_on_nodes, uint32_t cpus_per_task)
{
    struct bench *bench = xmalloc(sizeof *bench);
    *bench = (struct bench){.job = JOB__INIT};
    struct arena *arena = &bench->arena;
    assert_succeeds(site_parse("site", site_text, strlen(site_text), &bench->site, &err));
    Chunk *chunk = wire_new(arena, &chunk__descriptor);
    chunk->cpus_per_task = cpus_per_task;
    bench->job.request = wire_new(arena, &job_request__descriptor);
    Resources *resources = bench->job.request->resources = wire_new(arena, &resources__descriptor);
    ARENA_PUSH(arena, resources->chunks, resources->n_chunks, chunk);
    Placement *placement = bench->job.placement = wire_new(arena, &placement__descriptor);
    for (size_t i = 0; cpus_on_nodes[i]; i++) {
        Share *share = wire_new(arena, &share__descriptor);
        share->node = (char *)bench->site->nodes[i].name;
        share->cpus = (uint32_t)(cpus_on_nodes[i] - '0');
        share->tasks = share->cpus / cpus_per_task;
        share->memory_mib = 1000;
        gpu_set_list(0xe, arena, &share->gpus, &share->n_gpus);
        ARENA_PUSH(arena, placement->shares, placement->n_shares, share);
    }
    bench->taken = allotment_new(placement);
    return bench;
}

static void bench_free(struct bench **bench)
{
    allotment_free((*bench)->taken);
    site_free((*bench)->site);
    arena_free(&(*bench)->arena);
    free(*bench);
}

#define BENCH(...) __attribute__((cleanup(bench_free))) struct bench *bench = bench_new(__VA_ARGS__)

struct ask {
    uint32_t nodes, tasks, per_node, cpus, cpus_per_gpu, first, plane;
    MemoryBasis basis;
    uint64_t mib;
    uint64_t gpus;
    GresBasis gpu_basis;
    char *gpu_type, *on, *off;
    Distribution distribution;
    bool exact, overlap, overcommit, launcher, no_gpus;
};

static Gres *new_gpus(struct arena *arena, uint64_t count, GresBasis basis, char *type)
{
    Gres *gres = wire_new(arena, &gres__descriptor);
    gres->name = GRES_GPU;
    gres->type = type ? type : "";
    gres->count = count;
    gres->basis = basis;
    return gres;
}

static void book(struct bench *bench, const Step *step, bool holding)
{
    for (size_t i = 0; i < step->n_shares; i++)
        allotment_book(bench->taken, bench->job.placement, step, step->shares[i], holding);
}

static enum err_code start(struct bench *bench, struct ask ask, struct err *err)
{
    Chunk chunk = CHUNK__INIT;
    chunk.min_nodes = ask.nodes;
    chunk.tasks = ask.tasks;
    chunk.tasks_per_node = ask.per_node;
    chunk.cpus_per_task = ask.cpus;
    chunk.cpus_per_gpu = ask.cpus_per_gpu;
    chunk.memory_basis = ask.basis;
    chunk.memory_mib = ask.mib;
    chunk.no_gres = ask.no_gpus;
    if (ask.gpus)
        ARENA_PUSH(&bench->arena, chunk.gres, chunk.n_gres,
                   new_gpus(&bench->arena, ask.gpus, ask.gpu_basis, ask.gpu_type));
    StepRequest request = STEP_REQUEST__INIT;
    request.chunk = &chunk;
    request.required_nodes = ask.on ? ask.on : "";
    request.excluded_nodes = ask.off ? ask.off : "";
    request.first_node = ask.first;
    request.distribution = ask.plane ? DISTRIBUTION__PLANE : ask.distribution;
    request.plane_size = ask.plane;
    request.exact = ask.exact;
    request.overlap = ask.overlap;
    request.overcommit = ask.overcommit;
    request.launcher = ask.launcher;
    Step *step = wire_new(&bench->arena, &step__descriptor);
    TRY(step_lay_out(bench->site, &bench->job, bench->taken, &request, &bench->arena, step, err));
    book(bench, bench->last = step, true);
    return ERR_NONE;
}

enum aspect {
    RANKS,
    CPUS,
    GPUS
};

/* As in "n1:01 n2:2". */
static const char *show(struct bench *bench, enum aspect aspect)
{
    AUTO_BUF struct buf text = {0};
    for (size_t i = 0; i < bench->last->n_shares; i++) {
        const StepShare *share = bench->last->shares[i];
        const uint32_t *lists[] = {share->ranks, share->cpus, share->gpus};
        const size_t counts[] = {share->n_ranks, share->n_cpus, share->n_gpus};
        buf_printf(&text, "%s%s:", i ? " " : "", share->node);
        for (size_t item = 0; item < counts[aspect]; item++)
            number_format(&text, lists[aspect][item], 0);
    }
    return arena_strdup(&bench->arena, buf_text(&text));
}

#define GETS(aspect, expected, ...) \
    do { \
        assert_succeeds(start(bench, (struct ask){__VA_ARGS__}, &err)); \
        assert_string_equal(show(bench, aspect), expected); \
    } while (0)
#define REFUSED(code, words, ...) \
    assert_fails(start(bench, (struct ask){__VA_ARGS__}, &err), code, words)
#define WAITS(...) REFUSED(ERR_TRY_LATER, "other steps", __VA_ARGS__)

TEST(ranks_are_laid_out_as_in_slurm)
{
    static const struct {
        const char *job;
        struct ask ask;
        const char *ranks;
    } rows[] = {
        {"33", {0}, "n1:012 n2:345"},
        {"31", {0}, "n1:012 n2:3"},
        {"33", {.tasks = 1}, "n1:0"},
        {"33", {.tasks = 2}, "n1:0 n2:1"},
        {"33", {.tasks = 3}, "n1:01 n2:2"},
        {"33", {.nodes = 1}, "n1:012"},
        {"33", {.nodes = 2, .tasks = 1}, "n1:0"},
        {"13", {.nodes = 1, .tasks = 3}, "n2:012"},
        {"13", {.tasks = 2, .cpus = 1}, "n1:0 n2:1"},
        {"14", {.tasks = 2, .cpus = 2}, "n2:01"},
        {"33", {.tasks = 2, .on = "n2"}, "n1:0 n2:1"},
        {"33", {.tasks = 1, .on = "n2"}, "n2:0"},
        {"333", {.tasks = 1, .on = "n[2-3]"}, "n2:0"},
        {"333", {.off = "n2,elsewhere"}, "n1:012 n3:345"},
        {"333", {.tasks = 1, .first = 1}, "n2:0"},
        {"333", {.per_node = 1}, "n1:0 n2:1 n3:2"},
        {"333", {.tasks = 4, .per_node = 2}, "n1:01 n2:23"},
        {"33", {.nodes = 1, .tasks = 2, .per_node = 1}, "n1:01"},
        {"33", {.tasks = 9, .overcommit = true}, "n1:01234 n2:5678"},
        {"33", {.tasks = 3, .distribution = DISTRIBUTION__CYCLIC}, "n1:02 n2:1"},
        {"13", {.distribution = DISTRIBUTION__CYCLIC}, "n1:0 n2:123"},
        {"33", {.tasks = 5, .plane = 2}, "n1:014 n2:23"},
        {"33", {.tasks = 2, .plane = 2}, "n1:0 n2:1"},
        {"33", {.on = "n2,n1,n2", .distribution = DISTRIBUTION__ARBITRARY}, "n1:1 n2:02"},
    };
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        BENCH(rows[i].job, 1);
        assert_succeeds(start(bench, rows[i].ask, &err));
        assert_string_equal(show(bench, RANKS), rows[i].ranks);
    }
}

TEST(a_step_takes_whole_nodes_unless_it_is_exact)
{
    BENCH("33", 1);
    GETS(CPUS, "n1:012", .tasks = 1);
    const Step *first = bench->last;
    WAITS(.tasks = 2);
    GETS(CPUS, "n2:01", .tasks = 2, .exact = true);
    WAITS(.tasks = 1);
    GETS(CPUS, "n1:0 n2:2", .tasks = 2, .exact = true, .overlap = true);
    GETS(CPUS, "n1:012 n2:012", .tasks = 2, .per_node = 1, .cpus = 9, .launcher = true);
    GETS(CPUS, "n2:2", .tasks = 1, .cpus = 1);
    WAITS(.tasks = 1, .exact = true);
    book(bench, first, false);
    GETS(CPUS, "n1:01", .tasks = 1, .cpus = 2);
}

TEST(the_jobs_cpus_for_each_task_are_a_default_that_gives_way)
{
    BENCH("4", 2);
    GETS(CPUS, "n1:01", .tasks = 1, .exact = true, .overlap = true);
    assert_int_equal(bench->last->request->chunk->cpus_per_task, 2);
    GETS(CPUS, "n1:012", .tasks = 3, .exact = true);
    assert_int_equal(bench->last->request->chunk->cpus_per_task, 1);
}

TEST(steps_queue_only_for_memory_that_they_name)
{
    BENCH("8", 1);
    GETS(CPUS, "n1:0", .tasks = 1, .exact = true);
    assert_int_equal(bench->last->shares[0]->memory_mib, 0);
    GETS(CPUS, "n1:1", .tasks = 1, .exact = true, .basis = MEMORY_BASIS__PER_NODE, .mib = 600);
    WAITS(.tasks = 1, .exact = true, .basis = MEMORY_BASIS__PER_NODE, .mib = 401);
    WAITS(.tasks = 3, .exact = true, .basis = MEMORY_BASIS__PER_CPU, .mib = 200);
    GETS(CPUS, "n1:23", .tasks = 2, .exact = true, .basis = MEMORY_BASIS__PER_CPU, .mib = 200);
    assert_int_equal(bench->last->shares[0]->memory_mib, 400);
    GETS(CPUS, "n1:4", .tasks = 1, .exact = true, .basis = MEMORY_BASIS__WHOLE_NODE);
}

TEST(steps_queue_only_for_gpus_that_they_name)
{
    BENCH("88", 1);
    GETS(GPUS, "n1:123", .tasks = 1, .exact = true);
    GETS(GPUS, "n1:", .tasks = 1, .exact = true, .no_gpus = true);
    GETS(GPUS, "n1:2", .tasks = 1, .exact = true, .gpus = 1, .gpu_type = "v100");
    GETS(GPUS, "n1:13 n2:12", .tasks = 4, .exact = true, .gpus = 1,
         .gpu_basis = GRES_BASIS__FOR_EACH_TASK);
    WAITS(.tasks = 1, .exact = true, .gpus = 2);
    GETS(GPUS, "n2:3", .tasks = 2, .exact = true, .gpus = 1, .gpu_basis = GRES_BASIS__IN_ALL);
    GETS(GPUS, "n1:123 n2:12", .tasks = 2, .overlap = true, .gpus = 5,
         .gpu_basis = GRES_BASIS__IN_ALL);
}

TEST(cpus_and_memory_may_follow_from_gpus)
{
    BENCH("8", 1);
    GETS(CPUS, "n1:012345", .tasks = 1, .gpus = 2, .cpus_per_gpu = 3,
         .basis = MEMORY_BASIS__PER_GPU, .mib = 300);
    assert_int_equal(bench->last->shares[0]->memory_mib, 600);
    WAITS(.tasks = 1, .gpus = 1, .cpus_per_gpu = 3);
}

TEST(the_jobs_gpus_for_each_task_are_a_default_that_gives_way)
{
    BENCH("4", 1);
    Chunk *chunk = bench->job.request->resources->chunks[0];
    ARENA_PUSH(&bench->arena, chunk->gres, chunk->n_gres,
               new_gpus(&bench->arena, 1, GRES_BASIS__FOR_EACH_TASK, NULL));
    GETS(GPUS, "n1:1", .tasks = 1, .exact = true);
    GETS(GPUS, "n1:2", .tasks = 1, .exact = true);
    GETS(GPUS, "n1:123", .tasks = 4, .overlap = true);
}

TEST(what_could_never_fit_is_refused_with_the_numbers)
{
    BENCH("33", 1);
    GETS(RANKS, "n1:012 n2:345", 0);
    REFUSED(ERR_STEP_CPUS, "needs 7 CPUs", .tasks = 7);
    REFUSED(ERR_STEP_CPUS, "at most 3 each", .tasks = 1, .cpus = 4);
    REFUSED(ERR_STEP_CPUS, "at most 1 of", .tasks = 4, .nodes = 1);
    REFUSED(ERR_STEP_CPUS, "limit is 4096", .tasks = 9000, .overcommit = true);
    REFUSED(ERR_STEP_CPUS, "limit is 1000000", .tasks = UINT32_MAX);
    REFUSED(ERR_STEP_NODES, "needs 3 of the job's nodes, and the job has 2", .nodes = 3);
    REFUSED(ERR_STEP_NODES, "may use only 0", .first = 2);
    REFUSED(ERR_STEP_MEMORY, "2G for each node, and the job has at most 1000M",
            .basis = MEMORY_BASIS__PER_NODE, .mib = 2048);
    REFUSED(ERR_STEP_MEMORY, "for each CPU", .basis = MEMORY_BASIS__PER_CPU, .mib = UINT64_MAX);
    REFUSED(ERR_NO_SUCH_GRES, "of type a100, 2 on each node", .gpus = 2, .gpu_type = "a100");
    REFUSED(ERR_NO_SUCH_GRES, "1 in all", .nodes = 2, .gpus = 1, .gpu_basis = GRES_BASIS__IN_ALL);
    REFUSED(ERR_CANNOT_FIT, "n3 is not among the job's, which are n[1-2]", .on = "n3");
    REFUSED(ERR_CANNOT_FIT, "both required and excluded", .on = "n1", .off = "n1");
    REFUSED(ERR_INVALID, "for each task", .tasks = 2, .on = "n1",
            .distribution = DISTRIBUTION__ARBITRARY);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(ranks_are_laid_out_as_in_slurm),
        cmocka_unit_test(a_step_takes_whole_nodes_unless_it_is_exact),
        cmocka_unit_test(the_jobs_cpus_for_each_task_are_a_default_that_gives_way),
        cmocka_unit_test(steps_queue_only_for_memory_that_they_name),
        cmocka_unit_test(steps_queue_only_for_gpus_that_they_name),
        cmocka_unit_test(cpus_and_memory_may_follow_from_gpus),
        cmocka_unit_test(the_jobs_gpus_for_each_task_are_a_default_that_gives_way),
        cmocka_unit_test(what_could_never_fit_is_refused_with_the_numbers),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
