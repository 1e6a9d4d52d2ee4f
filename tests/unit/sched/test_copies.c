#include <glib.h>

#include "chunking.h"
#include "model/job.h"
#include "sched/queue/counter.h"

#define FREELY ARRANGEMENT__ARRANGE_FREELY
#define SCATTERED ARRANGEMENT__ARRANGE_SCATTERED
#define PACKED ARRANGEMENT__ARRANGE_PACKED

static const char site[] =
    "nodes:\n"
    "  - {names: 'n[1-2]', cpus: 8, memory: 8G, features: [fastio, rack1]}\n"
    "  - {names: 'n[3-4]', cpus: 8, memory: 8G, features: [rack2]}\n"
    "  - {names: g1, cpus: 8, memory: 8G, gpus: {v100: 1, t4: 1}, features: [rack2]}\n";

TEST(chunks_share_a_host_unless_scattered)
{
    AUTO_BENCH struct bench bench = bench_new(site);
    bench_begin(&bench, FREELY);
    bench_add(&bench, (struct part){3, 4});
    assert_string_equal(bench_place(&bench, true), "0@n1*2 0@n2*1");
    bench.resources->exclusive = true;
    assert_string_equal(bench_place(&bench, false), "n1:8 n2:8");
    assert_int_equal(bench.seating.seats[1].amount.memory_mib, 8192);
    bench.resources->exclusive = false;
    bench.resources->arrangement = SCATTERED;
    assert_string_equal(bench_place(&bench, false), "n1:4 n2:4 n3:4");
    bench.resources->arrangement = PACKED;
    assert_fails(bench_resolve(&bench, &err), ERR_CANNOT_FIT,
                 "need 12 CPUs on one node, and the nodes of partition main that they could use "
                 "have at most 8");
}

TEST(an_easy_chunk_leaves_the_nodes_that_a_later_one_needs)
{
    AUTO_BENCH struct bench bench = bench_new(site);
    bench_begin(&bench, SCATTERED);
    bench_add(&bench, (struct part){1, 2});
    bench_add(&bench, (struct part){2, 2, .constraint = "fastio"});
    bench_add(&bench, (struct part){1, 1, .host = "n3.example.org"});
    bench_add(&bench, (struct part){1, 1, .gpus = 2});
    assert_string_equal(bench_place(&bench, true), "0@n4*1 1@n1*1 1@n2*1 2@n3*1 3@g1*1");
    struct extent least = extent_of_demand(bench.demand);
    assert_int_equal(least.of[MEASURE_CPUS], 8);
    assert_int_equal(least.of[MEASURE_NODES], 5);
    assert_int_equal(least.of[MEASURE_GPUS], 2);
    bench_occupy(&bench, "n4", 7);
    assert_string_equal(bench_place(&bench, true), "waits");
}

TEST(any_gpu_is_not_the_one_that_another_chunk_names)
{
    AUTO_BENCH struct bench bench = bench_new(site);
    bench_begin(&bench, FREELY);
    bench_add(&bench, (struct part){1, 4, .gpus = 1});
    bench_add(&bench, (struct part){1, 1, .gpus = 1, .gpu_type = "v100"});
    assert_string_equal(bench_place(&bench, true), "0@g1*1 1@g1*1");
    assert_int_equal(bench.seating.pieces[0].amount.gpus, 2);
    assert_int_equal(bench.seating.pieces[1].amount.gpus, 1);
}

TEST(a_group_is_never_left)
{
    AUTO_BENCH struct bench bench = bench_new(site);
    bench_begin(&bench, FREELY)->group_by = "rack";
    bench_add(&bench, (struct part){2, 8});
    bench_occupy(&bench, "n1", 1);
    assert_string_equal(bench_place(&bench, false), "n3:8 n4:8");
    bench.resources->arrangement = SCATTERED;
    assert_string_equal(bench_place(&bench, false), "n3:8 n4:8");
    bench.resources->chunks[0]->copies = 4;
    assert_fails(bench_resolve(&bench, &err), ERR_CANNOT_FIT, "4 nodes in one group");
    bench.resources->arrangement = FREELY;
    assert_fails(bench_resolve(&bench, &err), ERR_CANNOT_FIT, "32 CPUs in one group");
    bench.resources->group_by = "row";
    assert_fails(bench_resolve(&bench, &err), ERR_CANNOT_FIT, "cannot be grouped by 'row'");
}

TEST(chunks_keep_to_one_fabric_and_hold_out_for_an_island)
{
    AUTO_BENCH struct bench bench = bench_new(
        "switches: [{name: a, parent: top}, {name: b, parent: top}, {name: top}, {name: old}]\n"
        "nodes:\n"
        "  - {names: 'a[1-2]', cpus: 4, memory: 4G, switch: a}\n"
        "  - {names: 'b[1-2]', cpus: 4, memory: 4G, switch: b}\n"
        "  - {names: o1, cpus: 4, memory: 4G, switch: old}\n");
    bench_begin(&bench, FREELY);
    bench_add(&bench, (struct part){2, 4});
    bench_occupy(&bench, "a1", 1);
    assert_string_equal(bench_place(&bench, false), "b1:4 b2:4");
    bench_occupy(&bench, "b1", 1);
    assert_string_equal(bench_place(&bench, false), "waits");
    bench.resources->island_wait_s = -1;
    assert_string_equal(bench_place(&bench, false), "a2:4 b2:4");
    bench.resources->chunks[0]->copies = 5;
    assert_fails(bench_resolve(&bench, &err), ERR_CANNOT_FIT, "20 CPUs under one switch");
}

TEST(memory_for_the_whole_job_goes_by_the_cpu)
{
    AUTO_BENCH struct bench bench = bench_new(site);
    bench_begin(&bench, SCATTERED)->total_memory_mib = 5000;
    bench_add(&bench, (struct part){2, 4});
    bench_add(&bench, (struct part){1, 2});
    assert_int_equal(job_requested_size(bench.resources).memory_mib, 5000);
    assert_string_equal(bench_place(&bench, false), "n1:4 n2:4 n3:2");
    assert_int_equal(bench.seating.seats[0].amount.memory_mib, 2000);
    assert_int_equal(bench.seating.seats[2].amount.memory_mib, 1000);
}

TEST(a_default_does_not_keep_a_job_off_an_empty_node)
{
    AUTO_BENCH struct bench bench = bench_new(site);
    bench_begin(&bench, PACKED);
    bench_add(&bench, (struct part){1, 1, 6144});
    bench_add(&bench, (struct part){1, 7});
    assert_string_equal(bench_place(&bench, false), "n1:8");
    assert_int_equal(bench.seating.pieces[1].amount.memory_mib, 2048);
}

TEST(refusals_name_the_chunk_and_the_numbers)
{
    AUTO_BENCH struct bench bench = bench_new(site);
    bench_begin(&bench, SCATTERED);
    bench_add(&bench, (struct part){1, 1});
    Chunk *second = bench_add(&bench, (struct part){1, 9});
    assert_fails(bench_resolve(&bench, &err), ERR_CANNOT_FIT, "chunk 2: it needs 9 CPUs on one");
    second->tasks_per_node = 1;
    second->copies = 3;
    second->constraint = "fastio";
    assert_fails(bench_resolve(&bench, &err), ERR_CANNOT_FIT,
                 "needed 3 times on different nodes, and partition main has room for 2");
    second->copies = 5;
    second->constraint = "";
    assert_fails(bench_resolve(&bench, &err), ERR_CANNOT_FIT, "need 6 nodes");
    bench_begin(&bench, FREELY);
    bench_add(&bench, (struct part){3, 5});
    bench_add(&bench, (struct part){3, 6});
    assert_fails(bench_resolve(&bench, &err), ERR_CANNOT_FIT, "to put all 6 (33 CPUs) on the 5");
    bench_add(&bench, (struct part){1, 1, .host = "n9"});
    assert_fails(bench_resolve(&bench, &err), ERR_NO_SUCH_NODE, "chunk 3: there is no node 'n9'");
}

TEST(wide_jobs_that_fit_only_when_mixed_are_found)
{
    AUTO_BENCH struct bench bench =
        bench_new("nodes: [{names: 'n[1-3000]', cpus: 12, memory: 12G}]");
    bench_begin(&bench, FREELY);
    bench_add(&bench, (struct part){3000, 5});
    bench_add(&bench, (struct part){3000, 4});
    bench_add(&bench, (struct part){3000, 3});
    assert_string_not_equal(bench_place(&bench, false), "waits");
    assert_int_equal(bench.seating.piece_count, 9000);
}

enum {
    MOST_NODES = 5,
    MOST_COPIES = 12,
};

struct room {
    int64_t cpus;
    int64_t memory_mib;
    int64_t gpus;
    unsigned features;
    int rack;
    bool has_lone_copy;
};

struct copy {
    struct room need;
    bool apart;
};

struct oracle {
    struct room rooms[MOST_NODES];
    size_t room_count;
    struct copy copies[MOST_COPIES];
    size_t copy_count;
    bool packed;
    bool grouped;
};

static bool take(struct room *room, const struct copy *copy)
{
    bool allowed =
        !(copy->apart && room->has_lone_copy) && !(copy->need.features & ~room->features);
    room->cpus -= copy->need.cpus;
    room->memory_mib -= copy->need.memory_mib;
    room->gpus -= copy->need.gpus;
    room->has_lone_copy |= copy->apart;
    return allowed && room->cpus >= 0 && room->memory_mib >= 0 && room->gpus >= 0;
}

static bool goes_with(const struct oracle *oracle, size_t node, size_t first)
{
    return (!oracle->packed || node == first) &&
           (!oracle->grouped || oracle->rooms[node].rack == oracle->rooms[first].rack);
}

/* NOLINTNEXTLINE(misc-no-recursion) */
static bool can_fit(struct oracle *oracle, size_t next, size_t first)
{
    bool fits = next == oracle->copy_count;
    for (size_t n = 0; n < oracle->room_count && !fits; n++) {
        struct room before = oracle->rooms[n];
        fits = goes_with(oracle, n, next ? first : n) &&
               take(&oracle->rooms[n], &oracle->copies[next]) &&
               can_fit(oracle, next + 1, next ? first : n);
        oracle->rooms[n] = before;
    }
    return fits;
}

static struct bench draw_site(GRand *dice, struct oracle *oracle)
{
    AUTO_BUF struct buf text = {0};
    buf_add_text(&text, "nodes:\n");
    oracle->room_count = (size_t)g_rand_int_range(dice, 2, MOST_NODES + 1);
    for (size_t n = 0; n < oracle->room_count; n++) {
        struct room *room = &oracle->rooms[n];
        *room = (struct room){
            INT64_C(4) * g_rand_int_range(dice, 1, 4), 1000, n == 0 || g_rand_boolean(dice) ? 2 : 0,
            n ? (unsigned)g_rand_int_range(dice, 0, 4) : 3, g_rand_int_range(dice, 0, 2)};
        if (n > 0 && g_rand_boolean(dice))
            *room = room[-1];
        buf_printf(&text, "- {names: n%zu, cpus: %ld, memory: 1000M, %sfeatures: [rack%d%s%s]}\n",
                   n, room->cpus, room->gpus ? "gpus: 2, " : "", room->rack,
                   room->features & 1 ? ", a" : "", room->features & 2 ? ", b" : "");
    }
    return bench_new(text.data);
}

static void draw_job(GRand *dice, struct bench *bench, struct oracle *oracle)
{
    static const Arrangement arrangements[] = {FREELY,    FREELY,    FREELY,
                                               SCATTERED, SCATTERED, PACKED};
    static char *const constraints[] = {"", "a", "b"};
    Resources *resources = bench_begin(bench, arrangements[g_rand_int_range(dice, 0, 6)]);
    oracle->packed = resources->arrangement == PACKED;
    oracle->grouped = g_rand_int_range(dice, 0, 5) == 0;
    resources->group_by = oracle->grouped ? "rack" : "";
    for (int parts = g_rand_int_range(dice, 2, 5); parts > 0; parts--) {
        bool loose = g_rand_int_range(dice, 0, 8) == 0;
        uint32_t copies = (uint32_t)g_rand_int_range(dice, 1, resources->arrangement ? 3 : 4);
        struct room need = {
            loose ? 1 : g_rand_int_range(dice, 1, 6), INT64_C(100) * g_rand_int_range(dice, 1, 6),
            g_rand_int_range(dice, 0, 5) == 0, (unsigned)g_rand_int_range(dice, 0, 3)};
        bench_add(bench, (struct part){loose ? 0 : copies, loose ? copies : (uint32_t)need.cpus,
                                       (uint64_t)need.memory_mib, (uint32_t)need.gpus,
                                       .constraint = constraints[need.features]});
        while (copies--)
            oracle->copies[oracle->copy_count++] =
                (struct copy){need, !loose && resources->arrangement == SCATTERED};
    }
}

static void check_seating(struct oracle oracle, const struct seating *seating)
{
    size_t next = 0;
    for (const struct piece *piece = seating->pieces;
         piece < seating->pieces + seating->piece_count; piece++) {
        const struct room *need = &oracle.copies[next].need;
        int64_t copies = piece->tasks / GREATER(need->cpus, 1);
        assert_int_equal(piece->amount.cpus, need->cpus * copies);
        assert_int_equal(piece->amount.memory_mib, need->memory_mib * copies);
        assert_int_equal(gpu_set_count(piece->amount.gpus), need->gpus * copies);
        assert_true(goes_with(&oracle, piece->node, seating->pieces[0].node));
        for (int64_t i = 0; i < copies; i++)
            assert_true(take(&oracle.rooms[piece->node], &oracle.copies[next++]));
    }
    assert_int_equal(next, oracle.copy_count);
}

TEST(it_agrees_with_brute_force)
{
    size_t outcomes[3] = {0};
    for (guint32 seed = 0; seed < 4000; seed++) {
        g_autoptr(GRand) dice = g_rand_new_with_seed(seed);
        struct oracle oracle = {0};
        AUTO_BENCH struct bench bench = draw_site(dice, &oracle);
        draw_job(dice, &bench, &oracle);
        struct err err;
        bool accepted = bench_resolve(&bench, &err) == ERR_NONE;
        if (accepted != can_fit(&oracle, 0, 0))
            fail_msg("seed %u: %s", seed, accepted ? "accepted" : err.message);
        for (size_t n = 0; n < oracle.room_count; n++) {
            struct amount used = {g_rand_int_range(dice, 0, 3), g_rand_int_range(dice, 0, 200)};
            pool_take(bench.pool, n, used);
            oracle.rooms[n].cpus -= used.cpus;
            oracle.rooms[n].memory_mib -= used.memory_mib;
        }
        bool fits =
            accepted && place(bench.demand, bench.pool, bench.demand->reach, &bench.seating);
        if (fits != can_fit(&oracle, 0, 0))
            fail_msg("seed %u: it %s", seed, fits ? "was placed" : "waits");
        if (fits)
            check_seating(oracle, &bench.seating);
        outcomes[accepted + fits]++;
    }
    for (size_t i = 0; i < COUNT_OF(outcomes); i++)
        assert_true(outcomes[i] > 200);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(chunks_share_a_host_unless_scattered),
        cmocka_unit_test(an_easy_chunk_leaves_the_nodes_that_a_later_one_needs),
        cmocka_unit_test(any_gpu_is_not_the_one_that_another_chunk_names),
        cmocka_unit_test(a_group_is_never_left),
        cmocka_unit_test(chunks_keep_to_one_fabric_and_hold_out_for_an_island),
        cmocka_unit_test(memory_for_the_whole_job_goes_by_the_cpu),
        cmocka_unit_test(a_default_does_not_keep_a_job_off_an_empty_node),
        cmocka_unit_test(refusals_name_the_chunk_and_the_numbers),
        cmocka_unit_test(wide_jobs_that_fit_only_when_mixed_are_found),
        cmocka_unit_test(it_agrees_with_brute_force),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
