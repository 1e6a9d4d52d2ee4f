#include <glib.h>

#include "base/hostlist.h"
#include "placing.h"

static const char islands_site[] =
    "island_wait: 1h\n"
    "switches: [{name: a, parent: core}, {name: b, parent: core}, {name: c, parent: core},\n"
    "           {name: g, parent: core}, {name: core}, {name: far}]\n"
    "x-node: &node {cpus: 4, memory: 4G}\n"
    "nodes:\n"
    "- {<<: *node, names: 'g[1-4]', switch: g, gpus: {t4: 2}}\n"
    "- {<<: *node, names: 'a[1-4]', switch: a, features: [old]}\n"
    "- {<<: *node, names: 'b[1-4]', switch: b, features: [new]}\n"
    "- {<<: *node, names: 'c[1-3]', switch: c, features: [new, ssd]}\n"
    "- {names: big, cpus: 8, memory: 64G, switch: far, features: [big]}\n"
    "- {<<: *node, names: 'x[1-2]', features: [loose]}\n";

static const char tiers_site[] = "nodes:\n"
                                 "- {names: 'n[1-150]', cpus: 4, memory: 4G}\n"
                                 "- {names: 'w[1-2]', cpus: 4, memory: 4G,\n"
                                 "   whole_node_jobs_only: true}\n"
                                 "- {names: 'g[1-2]', cpus: 4, memory: 4G, gpus: {t4: 2}}\n"
                                 "partitions:\n"
                                 "- {name: main, nodes: all, max_time: 3h}\n"
                                 "- {name: long, nodes: 'n[3-4]', min_time: 1h, max_time: 1d}\n"
                                 "- {name: first, nodes: n9, priority: 2}\n"
                                 "- {name: whole, nodes: 'n[1-2]', whole_nodes: true}\n"
                                 "- {name: bynode, nodes: 'w[1-2]'}\n"
                                 "- {name: wide, nodes: 'n[1-9]', min_nodes: 2, max_nodes: 3}\n";

struct row {
    struct ask ask;
    const char *outcome; /* its nodes, empty if it must wait, or words of its refusal */
    const char *full;
    const char *in_use; /* of which one CPU is taken */
    bool relaxed;
    int64_t cpus; /* in all; 0 if it is of no interest */
};

static void take(struct pool *pool, const char *list, bool whole)
{
    AUTO_FREE struct bitmap *nodes = bitmap_new(pool->site->node_count);
    assert_succeeds(demand_find_nodes(pool->site, list ? list : "", nodes, &err));
    BITMAP_FOR_EACH (node, nodes)
        pool_take(pool, node, (struct amount){whole ? pool->free[node].cpus : 1});
}

static void check_row(const struct site *site, const struct row *row)
{
    struct demand *demand = NULL;
    struct err err = {0};
    if (ask_demand(site, row->ask, &demand, &err)) {
        assert_non_null(strchr(row->outcome, ' '));
        assert_contains(err.message, row->outcome);
        return;
    }
    struct pool *pool = pool_new(site);
    AUTO_FREE struct bitmap *all = bitmap_copy(pool->roomy);
    take(pool, row->full, true);
    take(pool, row->in_use, false);
    AUTO_SEATING struct seating seating = {0};
    AUTO_STRLIST struct strlist names = {0};
    int64_t cpus = 0;
    bool fits = place(row->relaxed ? demand->relaxed : demand, pool, all, &seating);
    for (size_t i = 0; fits && i < seating.count; i++) {
        strlist_add(&names, site->nodes[seating.seats[i].node].name);
        cpus += seating.seats[i].amount.cpus;
    }
    AUTO_BUF struct buf list = {0};
    hostlist_format(&list, names.items, names.count);
    assert_string_equal(buf_text(&list), row->outcome);
    if (row->cpus)
        assert_int_equal(cpus, row->cpus);
    pool_free(pool);
    demand_free(demand);
}

static struct site *parse(const char *text)
{
    struct site *site = NULL;
    assert_succeeds(site_parse("site", text, strlen(text), &site, &err));
    return site;
}

static struct demand *demand_of(const struct site *site, struct ask ask)
{
    struct demand *demand = NULL;
    assert_succeeds(ask_demand(site, ask, &demand, &err));
    if (!demand)
        abort();
    return demand;
}

static void check_rows(const char *text, const struct row *rows, size_t count)
{
    struct site *site = parse(text);
    for (size_t i = 0; i < count; i++)
        check_row(site, &rows[i]);
    site_free(site);
}

TEST(a_job_takes_the_tightest_island_or_the_fewest_and_holds_out_for_them)
{
    static const struct row rows[] = {
        {{.nodes = 2}, "c[1-2]"},
        {{.nodes = 2}, "b[3-4]", "b[1-2]"},
        {{.nodes = 4}, "a[1-4]"},
        {{.exclusive = true}, "b4", "b[1-3],x[1-2]"},
        {{.nodes = 7}, "a[1-4],c[1-3]"},
        {{.nodes = 4}, "", "a1,b1"},
        {{.nodes = 4}, "a[2-4],b2", "a1,b1", .relaxed = true},
        {{.nodes = 4, .islands = 2}, "a[2-4],b2", "a1,b1"},
        {{.nodes = 4}, "g[1-4]", "a[1-4],b[1-4]", .relaxed = true},
        {{.nodes = 7, .islands = 1}, "a[1-4],c[1-3]"},
        {{.nodes = 16},
         "16 nodes under one switch, or switches with a common parent, and "
         "partition main has at most 15"},
        {{.tasks = 61}, "61 CPUs under one switch"},
        {{.nodes = 2, .constraint = "loose"}, "has at most 1 such"},
        {{.constraint = "loose"}, "x1"},
        {{.on = "a1,big"}, "with those that it names, must be under one switch"},
    };
    check_rows(islands_site, rows, COUNT_OF(rows));
}

TEST(the_site_caps_the_wait_for_an_island)
{
    static const struct {
        struct ask ask;
        int64_t patience_s;
    } rows[] = {
        {{.nodes = 2}, 3600},
        {{.nodes = 2, .islands = 1, .wait_s = 60}, 60},
        {{.nodes = 2, .islands = 1, .wait_s = 9999}, 3600},
        {{.nodes = 2, .islands = 1, .wait_s = -1}, 0},
        {{.tasks = 2, .spread = true}, 0},
        {{.nodes = 1}, 0},
    };
    struct site *site = parse(islands_site);
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        struct demand *demand = demand_of(site, rows[i].ask);
        assert_int_equal(demand->relaxed ? demand->patience_ms / 1000 : 0, rows[i].patience_s);
        demand_free(demand);
    }
    site_free(site);
}

TEST(constraints_and_preferences)
{
    static const struct row rows[] = {
        {{.nodes = 5, .constraint = "[old|new]"}, "b[1-4],c1"},
        {{.nodes = 3, .constraint = " [ old | new ] & ssd "}, "c[1-3]"},
        {{.nodes = 8, .constraint = "[old|new]"}, "8 nodes from one alternative"},
        {{.constraint = "[old*2&ssd*1]"}, "a[1-2],c1"},
        {{.constraint = "[new*4&(new&ssd)*3]"}, "b[1-4],c[1-3]"},
        {{.constraint = "[new*5&ssd*3]"}, "a node is counted only once"},
        {{.nodes = 2, .constraint = "old*3"}, "counts 3 nodes, and it can use at most 2"},
        {{.constraint = "old*2", .contiguous = true}, "cannot be asked for together"},
        {{.constraint = "old*2|new"}, "and only & can"},
        {{.constraint = "new|[old|ssd]"}, "and only & can"},
        {{.constraint = "[old&new]"}, "either alternatives"},
        {{.constraint = "[old*1&new]"}, "either alternatives"},
        {{.constraint = "[old|new*1]"}, "either alternatives"},
        {{.constraint = "[old|new"}, "either alternatives"},
        {{.constraint = "[old]&[new]"}, "more than one pair"},
        {{.constraint = "(old*2)"}, "out of place"},
        {{.constraint = "old*0"}, "from 1 up"},
        {{.prefer = "big"}, "big"},
        {{.prefer = "big", .constraint = "old"}, "a1", "big"},
        {{.nodes = 2, .prefer = "big"}, "c[1-2]"},
        {{.prefer = "bigg"}, "did you mean 'big'"},
    };
    check_rows(islands_site, rows, COUNT_OF(rows));
}

TEST(ranges_runs_and_spreading)
{
    static const struct row rows[] = {
        {{.nodes = 2, .up_to = 4}, "n[1-4]"},
        {{.nodes = 2, .up_to = 4}, "n[1-3]", "n[4-150]"},
        {{.nodes = 2, .up_to = 4, .fewest = true}, "n[1-2]"},
        {{.nodes = 2, .up_to = 4, .tasks = 9, .fewest = true}, "n[1-3]"},
        {{.tasks = 4, .spread = true}, "n[1-4]"},
        {{.nodes = 3, .contiguous = true}, "n[6-8]", "n[2,5]"},
        {{.nodes = 151, .contiguous = true}, "151 nodes in an unbroken run"},
        {{.tasks = 600}, "n[1-150]", .cpus = 600},
    };
    check_rows(tiers_site, rows, COUNT_OF(rows));
}

TEST(a_copy_of_a_demand_can_be_narrowed)
{
    struct site *site = parse(tiers_site);
    struct pool *pool = pool_new(site);
    struct demand *demand = demand_of(site, (struct ask){1, 6, .tasks = 8});
    struct demand copy = *demand;
    AUTO_SEATING struct seating seating = {0};
    copy.wanted_nodes = 3;
    assert_true(place(&copy, pool, pool->roomy, &seating));
    assert_int_equal(seating.count, 3);
    copy.wanted_nodes = copy.max_nodes = 1;
    assert_false(place(&copy, pool, pool->roomy, &seating));
    demand_free(demand);
    pool_free(pool);
    site_free(site);
}

TEST(partitions_and_whole_nodes)
{
    static const struct row rows[] = {
        {{.partitions = "main,long", .time_s = 4 * 3600}, "n3"},
        {{.partitions = "main,long", .time_s = 25 * 3600}, "partition long allows at most 1-00"},
        {{.partitions = "long"}, "is for jobs of at least 01:00:00"},
        {{.partitions = "main,first"}, "n9"},
        {{.partitions = "main,first"}, "n1", "n9"},
        {{.partitions = "whole"}, "n2", .in_use = "n1", .cpus = 4},
        {{.partitions = "bynode"}, "2 take only jobs that ask for whole nodes"},
        {{.exclusive = true}, "w1"},
        {{.nodes = 2, .tasks = 8}, "w[1-2]"},
        {{.partitions = "wide"}, "at least 2 nodes, and it can use 1"},
        {{.partitions = "wide", .tasks = 2}, "n[1-2]"},
        {{.partitions = "wide", .nodes = 1, .up_to = 9}, "n[1-3]"},
        {{.partitions = "wide", .nodes = 4}, "allows a job at most 3"},
        {{.partitions = "wide", .tasks = 13}, "more nodes than the 3"},
    };
    check_rows(tiers_site, rows, COUNT_OF(rows));
}

TEST(small_jobs_leave_whole_big_and_gpu_nodes_free)
{
    static const struct row on_islands[] = {
        {{.tasks = 2}, "b3", .in_use = "g1,b3,big"},
        {{.tasks = 8}, "c[1-2]"},
        {{.nodes = 1, .tasks = 8}, "big"},
        {{.memory_mib = 5000}, "big"},
    };
    static const struct row on_tiers[] = {
        {{.tasks = 5}, "n[1,7]", .in_use = "n7"},
        {{.cpus = 3}, "g2", "n[1-150]", "g1"},
    };
    check_rows(islands_site, on_islands, COUNT_OF(on_islands));
    check_rows(tiers_site, on_tiers, COUNT_OF(on_tiers));
}

static struct ask random_ask(GRand *dice)
{
    struct ask ask = {.cpus = (uint32_t)g_rand_int_range(dice, 1, 5), .wait_s = -1};
    if (g_rand_boolean(dice))
        ask.nodes = (uint32_t)g_rand_int_range(dice, 1, 25);
    else
        ask.tasks = (uint32_t)g_rand_int_range(dice, 1, 40);
    int rarity = g_rand_int_range(dice, 0, 10);
    ask.up_to = rarity == 0 && ask.nodes ? ask.nodes + 3 : 0;
    ask.gpus = rarity == 1 ? GREATER(ask.nodes, ask.tasks) : 0;
    ask.on = rarity == 2 ? "n77" : NULL;
    ask.exclusive = rarity == 3;
    ask.contiguous = rarity == 4;
    return ask;
}

/* Racks of 20, of which each two are alike. */
static struct site *racked_site(bool has_switches)
{
    static const char *const kinds[] = {"cpus: 8", "cpus: 16", "cpus: 8", "cpus: 8, gpus: 2"};
    AUTO_BUF struct buf text = {0};
    AUTO_BUF struct buf switches = {0};
    buf_add_text(&text, "nodes:\n");
    for (int rack = 0; rack < 40; rack++) {
        buf_printf(&text, "- {names: 'n[%d-%d]', memory: 64G, %s", 20 * rack + 1, 20 * rack + 20,
                   kinds[rack / 2 % 4]);
        if (has_switches)
            buf_printf(&text, ", switch: r%d", rack);
        buf_add_text(&text, "}\n");
        buf_printf(&switches, "- {name: r%d, parent: top}\n", rack);
    }
    if (has_switches)
        buf_printf(&text, "switches:\n- {name: top}\n%s", switches.data);
    struct site *site = NULL;
    assert_succeeds(site_parse("site", text.data, text.len, &site, &err));
    return site;
}

/* Gives the work that folding saved. */
static int64_t place_both_ways(struct pool *pool, const struct demand *demand,
                               const struct bitmap *allowed)
{
    int64_t folded_work = 0;
    int64_t unfolded_work = 0;
    struct pool *unfolded = pool_new(pool->site);
    pool_assign(unfolded, pool);
    bitmap_clear(unfolded->idle);
    pool->work = &folded_work;
    unfolded->work = &unfolded_work;
    AUTO_SEATING struct seating got = {0};
    AUTO_SEATING struct seating expected = {0};
    bool fits = place(demand, unfolded, allowed, &expected);
    assert_int_equal(place(demand, pool, allowed, &got), fits);
    assert_int_equal(place(demand, pool, allowed, NULL), place(demand, unfolded, allowed, NULL));
    assert_int_equal(got.count, expected.count);
    for (size_t i = 0; i < got.count; i++) {
        assert_int_equal(got.seats[i].node, expected.seats[i].node);
        assert_int_equal(got.seats[i].tasks, expected.seats[i].tasks);
        pool_take(pool, got.seats[i].node, got.seats[i].amount);
    }
    pool->work = NULL;
    pool_free(unfolded);
    return unfolded_work - folded_work;
}

TEST(folding_idle_neighbours_saves_work_and_changes_no_placement)
{
    g_autoptr(GRand) dice = g_rand_new_with_seed(1);
    for (int round = 0; round < 12; round++) {
        struct site *site = racked_site(round % 2);
        struct pool *pool = pool_new(site);
        int64_t saved = 0;
        for (int job = 0; job < 40; job++) {
            AUTO_FREE struct bitmap *allowed = bitmap_new(site->node_count);
            for (size_t n = 0; n < site->node_count; n++)
                bitmap_set(allowed, n, g_rand_int_range(dice, 0, 30) > 0);
            struct demand *demand = NULL;
            assert_succeeds(ask_demand(site, random_ask(dice), &demand, &err));
            saved += place_both_ways(pool, demand, allowed);
            demand_free(demand);
        }
        assert_true(saved > 0);
        pool_free(pool);
        site_free(site);
    }
}

TEST(on_a_large_site_the_first_nodes_do_not_decide_what_could_ever_run)
{
    static const struct row rows[] = {
        {{.nodes = 2, .tasks = 16}, "z[1-2]"},
        {{.nodes = 2, .tasks = 17}, " "},
    };
    check_rows("nodes: [{names: 's[1-300]', cpus: 4, memory: 4G},"
               "        {names: 'z[1-2]', cpus: 8, memory: 8G}]",
               rows, COUNT_OF(rows));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_job_takes_the_tightest_island_or_the_fewest_and_holds_out_for_them),
        cmocka_unit_test(the_site_caps_the_wait_for_an_island),
        cmocka_unit_test(constraints_and_preferences),
        cmocka_unit_test(ranges_runs_and_spreading),
        cmocka_unit_test(a_copy_of_a_demand_can_be_narrowed),
        cmocka_unit_test(folding_idle_neighbours_saves_work_and_changes_no_placement),
        cmocka_unit_test(on_a_large_site_the_first_nodes_do_not_decide_what_could_ever_run),
        cmocka_unit_test(partitions_and_whole_nodes),
        cmocka_unit_test(small_jobs_leave_whole_big_and_gpu_nodes_free),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
