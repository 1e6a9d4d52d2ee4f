#include "chunking.h"

#define NODES \
    "licences: {solver: 10}\n" \
    "nodes:\n" \
    "  - {names: 'a[1-3]', cpus: 4, memory: 4G}\n" \
    "  - {names: 'b[1-2]', cpus: 4, memory: 4G, gpus: 2}\n"

static const char site[] = NODES "parallel_environments:\n"
                                 "  - {name: ompi, nodes: 'a[1-3]'}\n"
                                 "  - {name: ompi_old, nodes: 'b[1-2]'}\n"
                                 "  - {name: smp, allocation_rule: $pe_slots}\n"
                                 "  - {name: rr, nodes: 'a[1-3]', allocation_rule: round_robin}\n"
                                 "  - {name: by3, nodes: 'a[1-3]', allocation_rule: 3}\n";

static void add_range(struct bench *bench, uint32_t least, uint32_t most)
{
    SlotRange *range = wire_new(&bench->arena, &slot_range__descriptor);
    range->least = least;
    range->most = most;
    Parallel *parallel = bench->resources->parallel;
    ARENA_PUSH(&bench->arena, parallel->slots, parallel->n_slots, range);
}

static void ask(struct bench *bench, char *name, uint32_t least, uint32_t most, struct part slot)
{
    Resources *resources = bench_begin(bench, ARRANGEMENT__ARRANGE_FREELY);
    resources->parallel = wire_new(&bench->arena, &parallel__descriptor);
    resources->parallel->environment = name;
    add_range(bench, least, most);
    bench_add(bench, slot);
}

static const char *slots(struct bench *bench, char *name, uint32_t least, uint32_t most)
{
    ask(bench, name, least, most, (struct part){0});
    return bench_place(bench, false);
}

TEST(each_rule_lays_slots_out_its_way)
{
    AUTO_BENCH struct bench bench = bench_new(site);
    assert_string_equal(slots(&bench, "ompi", 6, 6), "a1:4 a2:2");
    assert_string_equal(slots(&bench, "rr", 5, 5), "a1:2 a2:2 a3:1");
    assert_string_equal(slots(&bench, "by3", 6, 6), "a1:3 a2:3");
    assert_string_equal(slots(&bench, "smp", 3, 3), "a1:3");
}

TEST(a_pattern_takes_the_one_with_most_free_slots)
{
    AUTO_BENCH struct bench bench = bench_new(site);
    assert_string_equal(slots(&bench, "ompi*", 4, 4), "a1:4");
    assert_string_equal(bench.seating.environment->name, "ompi");
    bench_occupy(&bench, "a1", 4);
    bench_occupy(&bench, "a2", 1);
    assert_string_equal(slots(&bench, "ompi*", 4, 4), "b1:4");
    assert_string_equal(bench.seating.environment->name, "ompi_old");
    assert_string_equal(slots(&bench, "ompi*", 9, 9), "waits");
}

TEST(a_range_gets_the_largest_number_that_fits)
{
    AUTO_BENCH struct bench bench = bench_new(site);
    bench_occupy(&bench, "a1", 2);
    assert_string_equal(slots(&bench, "ompi", 2, 0), "a1:2 a2:4 a3:4");
    assert_string_equal(slots(&bench, "by3", 1, 0), "a2:3 a3:3");
    assert_string_equal(slots(&bench, "rr", 0, 7), "a1:2 a2:3 a3:2");
    assert_string_equal(slots(&bench, "smp", 2, 64), "a2:4");
    ask(&bench, "ompi", 2, 2, (struct part){0});
    add_range(&bench, 12, 12);
    add_range(&bench, 8, 8);
    assert_string_equal(bench_place(&bench, false), "a2:4 a3:4");
}

TEST(memory_gpus_and_licences_go_by_the_slot)
{
    AUTO_BENCH struct bench bench = bench_new(site);
    ask(&bench, "ompi", 1, 0, (struct part){.memory_mib = 2048});
    assert_string_equal(bench_place(&bench, false), "a1:2 a2:2 a3:2");
    assert_int_equal(bench.seating.seats[0].amount.memory_mib, 4096);
    ask(&bench, "ompi*", 1, 0, (struct part){.gpus = 1});
    assert_string_equal(bench_place(&bench, false), "b1:2 b2:2");
    ask(&bench, "ompi", 2, 0, (struct part){0});
    Licence licence = LICENCE__INIT;
    licence.name = "solver";
    licence.count = 2;
    licence.for_each_task = true;
    ARENA_PUSH(&bench.arena, bench.resources->licences, bench.resources->n_licences, &licence);
    assert_string_equal(bench_place(&bench, false), "a1:4 a2:1");
}

TEST(what_could_never_run_is_refused)
{
    static const struct {
        char *name;
        uint32_t slots;
        const char *words;
    } cases[] = {
        {"ompi*", 13,
         "environment ompi: it needs 13 CPUs, and what it may use of partition main "
         "has 12"},
        {"smp", 5, "5 CPUs on one node"},
        {"by3", 4, "a multiple of the 3"},
        {"opmi", 1, "there is no parallel environment 'opmi'; the nearest name is 'ompi'"},
        {"x*", 1, "no parallel environment matches 'x*'"},
    };
    AUTO_BENCH struct bench bench = bench_new(site);
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        ask(&bench, cases[i].name, cases[i].slots, cases[i].slots, (struct part){0});
        assert_fails(bench_resolve(&bench, &err), ERR_CANNOT_FIT, cases[i].words);
    }
}

TEST(a_site_that_declares_none_goes_by_the_name)
{
    AUTO_BENCH struct bench bench = bench_new(NODES);
    bench_occupy(&bench, "a1", 2);
    bench_occupy(&bench, "a2", 2);
    bench_occupy(&bench, "a3", 2);
    assert_string_equal(slots(&bench, "smp", 4, 4), "b1:4");
    assert_string_equal(slots(&bench, "unheard_of", 4, 4), "b1:4");
    assert_string_equal(slots(&bench, "openmpi", 4, 4), "a1:2 a2:2");
    assert_string_equal(slots(&bench, "unheard_of", 6, 6), "a1:2 a2:2 a3:2");
    ask(&bench, "openmp", 6, 6, (struct part){0});
    assert_fails(bench_resolve(&bench, &err), ERR_CANNOT_FIT, "openmp: it needs 6 CPUs on one");
}

TEST(the_site_file_names_a_bad_environment)
{
    static const char *const cases[][2] = {
        {"{name: x, allocation_rule: fillup}", "site:5: "},
        {"{name: x, allocation_rule: 5}", "site:5: x puts 5 slots"},
        {"{name: x, nodes: c1}", "c1"},
        {"{name: x}, {name: x}", "parallel environment"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        AUTO_BUF struct buf text = {0};
        buf_printf(&text, NODES "parallel_environments: [%s]\n", cases[i][0]);
        struct site *parsed = NULL;
        struct err err;
        assert_int_not_equal(site_parse("site", text.data, text.len, &parsed, &err), ERR_NONE);
        assert_contains(err.message, cases[i][1]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_rule_lays_slots_out_its_way),
        cmocka_unit_test(a_pattern_takes_the_one_with_most_free_slots),
        cmocka_unit_test(a_range_gets_the_largest_number_that_fits),
        cmocka_unit_test(memory_gpus_and_licences_go_by_the_slot),
        cmocka_unit_test(what_could_never_run_is_refused),
        cmocka_unit_test(a_site_that_declares_none_goes_by_the_name),
        cmocka_unit_test(the_site_file_names_a_bad_environment),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
