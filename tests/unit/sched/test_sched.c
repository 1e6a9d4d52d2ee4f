#include <inttypes.h>

#include "model/job.h"
#include "sched/queue/state.h"
#include "stage.h"

static const char site_text[] = "cluster: bench\n"
                                "nodes:\n"
                                "  - {names: 'n[1-2]', cpus: 4, memory: 4G, features: [fast]}\n"
                                "  - {names: b1, cpus: 8, memory: 16G, features: [big]}\n"
                                "partitions:\n"
                                "  - {name: main, nodes: 'n[1-2],b1', default: true}\n"
                                "  - {name: short, nodes: 'n[1-2]', max_time: 1h}\n";

static struct stage *open_stage(void)
{
    struct stage *stage = stage_new(site_text, SITE_POLICY_FCFS);
    stage->has_default_memory = true;
    return stage;
}

/* Each share as node:tasks:cpus:memory; empty if nothing may start. */
static void assert_next_gets(struct stage *stage, const char *shares)
{
    const struct player *player = stage_start_next(stage);
    AUTO_BUF struct buf text = {0};
    for (size_t i = 0; player && i < player->holding->seating.count; i++) {
        const struct seat *seat = &player->holding->seating.seats[i];
        buf_printf(&text, "%s%s:%" PRId64 ":%" PRId64 ":%" PRId64, i ? " " : "",
                   stage->site->nodes[seat->node].name, seat->tasks, seat->amount.cpus,
                   seat->amount.memory_mib);
    }
    assert_string_equal(buf_text(&text), shares);
}

TEST(placements_on_an_empty_site)
{
    static const struct {
        struct wish wish;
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
        struct stage *stage = open_stage();
        assert_succeeds(stage_try(stage, rows[i].wish, &err));
        assert_next_gets(stage, rows[i].shares);
        stage_free(stage);
    }
}

TEST(refusals_give_the_limit_and_the_numbers)
{
    static const struct {
        struct wish wish;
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
        {{.partition = "short", .limit_s = 3601}, ERR_TIME_LIMIT, "01:00:01, and partition short"},
        {{.partition = "short", .limit_s = TIME_UNLIMITED}, ERR_TIME_LIMIT, "at most 01:00:00"},
        {{.gpus = 1}, ERR_NO_SUCH_GRES, "no node has the resource 'gpu'"},
        {{.constraint = "fasst"}, ERR_NO_SUCH_FEATURE, "did you mean 'fast'"},
        {{.constraint = "fast&big"}, ERR_CANNOT_FIT, "no node satisfies"},
        {{.constraint = "(fast|"}, ERR_NO_SUCH_FEATURE, "is not features joined"},
        {{.constraint = "fast*3"}, ERR_CANNOT_FIT, "counts 3 nodes of one kind"},
        {{.constraint = "((((((((((((((((((fast"}, ERR_TOO_BIG, "16 parentheses deep"},
    };
    struct stage *stage = open_stage();
    for (size_t i = 0; i < COUNT_OF(rows); i++)
        assert_fails(stage_try(stage, rows[i].wish, &err), rows[i].code, rows[i].words);
    stage_free(stage);
}

TEST(a_blocked_job_keeps_back_only_the_nodes_that_it_could_use)
{
    struct stage *stage = open_stage();
    pool_take(stage->pool, 0, (struct amount){1, 1});
    struct player *wide = WISH(.nodes = 2, .cpus = 4, .partition = "short");
    struct player *behind = WISH(.partition = "short");
    WISH(.memory_mib = 1);
    assert_next_gets(stage, "b1:1:1:1");
    assert_next_gets(stage, "");
    assert_int_equal(queue_reason(stage->queue, &wide->entry), REASON__RESOURCES);
    assert_int_equal(queue_reason(stage->queue, &behind->entry), REASON__PRIORITY);
    pool_give_back(stage->pool, 0, (struct amount){1, 1});
    queue_judge_afresh(stage->queue);
    assert_next_gets(stage, "n1:1:4:4096 n2:1:4:4096");
    stage_free(stage);
}

TEST(a_job_that_needs_a_broken_node_blocks_nobody)
{
    struct stage *stage = open_stage();
    queue_set_usable(stage->queue, 0, false);
    struct player *wide = WISH(.nodes = 3);
    WISH(0);
    assert_next_gets(stage, "n2:1:1:1024");
    assert_int_equal(queue_reason(stage->queue, &wide->entry), REASON__NODES_UNAVAILABLE);
    stage_free(stage);
}

TEST(the_latest_shapes_outlive_their_jobs)
{
    struct stage *stage = open_stage();
    for (int64_t made = 1; made <= 2000; made++) {
        struct player *player = WISH(.limit_s = made);
        queue_remove(stage->queue, &player->entry);
        queue_release_shape(stage->queue, player->entry.shape);
        g_ptr_array_remove(stage->players, player);
        assert_in_range(g_hash_table_size(stage->queue->shapes), LESSER(made, 100), 1000);
    }
    stage_free(stage);
}

TEST(shapes_that_differ_only_in_time_keep_their_own_limits_and_partitions)
{
    struct stage *stage = open_stage();
    const struct demand *brief = shape_demand(WISH(.partition = "short")->entry.shape);
    const struct demand *longer =
        shape_demand(WISH(.partition = "short", .limit_s = 3600)->entry.shape);
    assert_ptr_equal(brief->choices, longer->choices);
    assert_int_equal(brief->time_limit_s, 60);
    assert_int_equal(longer->time_limit_s, 3600);
    struct err err;
    assert_int_equal(stage_try(stage, (struct wish){.partition = "short", .limit_s = 3601}, &err),
                     ERR_TIME_LIMIT);
    stage_free(stage);
}

TEST(a_shape_outlives_the_pattern_that_it_came_from)
{
    struct stage *stage = open_stage();
    struct player *first = WISH(.cpus = 5);
    struct player *copy = WISH(.cpus = 5, .limit_s = 120);
    for (uint32_t made = 0; made <= 3000; made++) {
        struct player *player = made ? WISH(.memory_mib = made) : first;
        queue_remove(stage->queue, &player->entry);
        queue_release_shape(stage->queue, player->entry.shape);
        g_ptr_array_remove(stage->players, player);
    }
    assert_in_range(g_hash_table_size(stage->queue->patterns), 100, 2500);
    AUTO_SEATING struct seating seating = {0};
    assert_true(queue_sketch(stage->queue, copy->entry.shape, &seating));
    assert_string_equal(stage->site->nodes[seating.seats[0].node].name, "b1");
    stage_free(stage);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(placements_on_an_empty_site),
        cmocka_unit_test(refusals_give_the_limit_and_the_numbers),
        cmocka_unit_test(a_blocked_job_keeps_back_only_the_nodes_that_it_could_use),
        cmocka_unit_test(a_job_that_needs_a_broken_node_blocks_nobody),
        cmocka_unit_test(the_latest_shapes_outlive_their_jobs),
        cmocka_unit_test(shapes_that_differ_only_in_time_keep_their_own_limits_and_partitions),
        cmocka_unit_test(a_shape_outlives_the_pattern_that_it_came_from),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
