#include <inttypes.h>

#include "sched/forecast/snapshot.h"
#include "stage.h"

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

#define IN_ALL(count) .gpus = (count), .basis = GRES_BASIS__IN_ALL
#define PER_TASK(count) .gpus = (count), .basis = GRES_BASIS__FOR_EACH_TASK

static struct stage *open_stage(void)
{
    struct stage *stage = stage_new(site_text, SITE_POLICY_DEFAULT);
    stage->has_default_memory = true;
    return stage;
}

TEST(placements_on_an_empty_site)
{
    /* Each share is node:tasks:cpus:memory:GPUs, the last in hexadecimal. */
    static const struct {
        struct wish wish;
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
        struct stage *stage = open_stage();
        assert_succeeds(stage_try(stage, rows[i].wish, &err));
        const struct seating *seating = &stage_start_next(stage)->holding->seating;
        AUTO_BUF struct buf text = {0};
        for (const struct seat *seat = seating->seats; seat < seating->seats + seating->count;
             seat++)
            buf_printf(&text, "%s:%" PRId64 ":%" PRId64 ":%" PRId64 ":%" PRIx64 " ",
                       stage->site->nodes[seat->node].name, seat->tasks, seat->amount.cpus,
                       seat->amount.memory_mib, seat->amount.gpus);
        assert_string_equal(text.data, rows[i].shares);
        stage_free(stage);
    }
}

TEST(refusals_give_the_numbers)
{
    static const struct {
        struct wish wish;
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
    struct stage *stage = open_stage();
    for (size_t i = 0; i < COUNT_OF(rows); i++)
        assert_fails(stage_try(stage, rows[i].wish, &err), rows[i].code, rows[i].words);
    stage_free(stage);
}

TEST(a_job_that_waits_for_licences_keeps_them_but_no_node)
{
    struct stage *stage = open_stage();
    struct player *first = WISH(.licences = 1);
    stage_pass_s(stage, 1);
    struct player *greedy = WISH(.licences = 3, .nodes = 4);
    struct player *behind = WISH(.licences = 2);
    struct player *unlicensed = WISH(.nodes = 4);
    assert_ptr_equal(stage_start_next(stage), unlicensed);
    assert_null(stage_start_next(stage));
    assert_int_equal(queue_reason(stage->queue, &behind->entry), REASON__LICENCES);

    struct snapshot *snapshot = snapshot_new(stage->queue);
    snapshot_add(snapshot, &(struct prospect){greedy->entry, 1});
    snapshot_add(snapshot, &(struct prospect){behind->entry, 1});
    struct forecast *forecast = forecast_run(snapshot);
    assert_int_equal(forecast_find(forecast, greedy->entry.id)->start_ms, STAGE_START_MS + 60000);
    assert_int_equal(forecast_find(forecast, behind->entry.id)->start_ms, STAGE_START_MS + 120000);
    snapshot_release(snapshot);
    forecast_free(forecast);

    stage_end(stage, first);
    assert_ptr_equal(stage_start_next(stage), greedy);
    stage_free(stage);
}

static struct wish random_wish(GRand *dice)
{
    static char *const types[] = {"", "", "v100", "t4"};
    struct wish wish = {0};
    wish.nodes = sometimes(dice, 3);
    wish.tasks = sometimes(dice, 8);
    wish.cpus = sometimes(dice, 3);
    wish.gpus = below(dice, 5);
    wish.basis = below(dice, 3);
    wish.type = types[below(dice, COUNT_OF(types))];
    wish.cpus_per_gpu = sometimes(dice, 4);
    wish.tasks_per_gpu = sometimes(dice, 2);
    wish.per_gpu_mib = sometimes(dice, 5000);
    wish.tmp_mib = sometimes(dice, 8000);
    wish.licences = sometimes(dice, 3);
    wish.whole_cores = below(dice, 5) == 0;
    wish.exclusive = below(dice, 12) == 0;
    return wish;
}

static void assert_got_what_it_asked(const struct site *site, const struct seating *seating,
                                     struct wish wish)
{
    int64_t all_gpus = 0;
    int64_t all_tasks = 0;
    for (size_t i = 0; i < seating->count; i++) {
        const struct seat *seat = &seating->seats[i];
        gpu_set right = gpus_of_type(site->nodes[seat->node].hardware, wish.gpus ? wish.type : "");
        int64_t gpus = (int64_t)gpu_set_count(seat->amount.gpus & right);
        all_gpus += gpus;
        all_tasks += seat->tasks;
        assert_true(seat->tasks > 0 && seat->amount.cpus >= seat->tasks * GREATER(wish.cpus, 1));
        assert_true(gpus > 0 || !wish.gpus);
        if (wish.exclusive || !wish.gpus)
            continue;
        assert_int_equal(seat->amount.gpus & ~right, 0);
        assert_true(seat->amount.cpus >= gpus * wish.cpus_per_gpu);
        assert_true(seat->amount.memory_mib >= gpus * wish.per_gpu_mib);
        assert_true(!wish.tasks_per_gpu || seat->tasks == gpus * wish.tasks_per_gpu);
        if (wish.basis != GRES_BASIS__IN_ALL)
            assert_int_equal(gpus, wish.gpus * (wish.basis ? seat->tasks : 1));
    }
    assert_true(!wish.tasks || all_tasks == wish.tasks);
    assert_true(!wish.nodes || seating->count == wish.nodes);
    if (wish.gpus && wish.basis == GRES_BASIS__IN_ALL && !wish.exclusive)
        assert_int_equal(all_gpus, wish.gpus);
}

TEST(nothing_is_over_allocated_and_each_device_has_one_owner)
{
    for (guint32 seed = 1; seed <= 10; seed++) {
        g_autoptr(GRand) dice = g_rand_new_with_seed(seed);
        struct stage *stage = open_stage();
        size_t started = 0;
        for (size_t round = 0; started < MOST_JOBS; round++) {
            assert_true(round < 100000); /* every job that was admitted starts in the end */
            if (stage->players->len < MOST_JOBS && !stage_submit(stage, random_wish(dice)))
                continue;
            for (struct player *player = NULL; (player = stage_start_next(stage)); started++)
                assert_got_what_it_asked(stage->site, &player->holding->seating, player->wish);
            stage_assert_sums(stage);
            for (guint i = stage->running->len; i-- > 0;)
                if (below(dice, 3) == 0)
                    stage_end(stage, stage->running->pdata[i]);
        }
        stage_free(stage);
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
