#include "unit.h"

#include "base/buf.h"
#include "model/job.h"
#include "site/site.h"

#define NODES "nodes: [{names: 'n[1-2]', cpus: 4, memory: 1G}]\n"

static struct site *parse(const char *text)
{
    struct site *site = NULL;
    assert_succeeds(site_parse("f", text, strlen(text), &site, &err));
    return site;
}

static void assert_refused(const char *text, enum err_code code, const char *words)
{
    struct site *site = NULL;
    assert_fails(site_parse("f", text, strlen(text), &site, &err), code, words);
    assert_null(site);
}

TEST(nodes_alone_get_a_main_partition)
{
    struct site *site = parse("\xef\xbb\xbf"
                              "nodes:\r\n- names: n[00001-10000]\r\n  cpus: 8\r\n  sockets: 2\r\n  "
                              "memory: 1.5G\r\n---\r\n");
    assert_int_equal(site_find_node(site, "n10000"), 9999);
    assert_int_equal(site_find_node(site, "n1"), SITE_NOT_FOUND);
    assert_int_equal(site->nodes[5].cores_per_socket, 4);
    assert_int_equal(site->nodes[5].memory_mib, 1536);
    assert_int_equal(site_find_partition(site, "main"), site->default_partition);
    assert_int_equal(bitmap_count(site->partitions[0].nodes), 10000);
    assert_int_equal(site->partitions[0].max_time_s, TIME_UNLIMITED);
    site_free(site);
}

TEST(own_keys_win_over_merged_ones)
{
    struct site *site =
        parse("partitions: [{name: p, nodes: b, max_time: 2h}]\n"
              "x-a: &a {cpus: 2, memory: 1G, features: [f, g, f]}\n"
              "nodes: [{<<: *a, names: a}, {cpus: 6, <<: [{memory: 2G}, *a], names: b}]\n");
    assert_int_equal(site->nodes[0].cpus, 2);
    assert_int_equal(site->nodes[1].cpus, 6);
    assert_int_equal(site->nodes[1].memory_mib, 2048);
    assert_int_equal(site->nodes[1].feature_count, 2);
    assert_int_equal(site->default_partition, 0);
    assert_int_equal(site->partitions[0].max_time_s, 7200);
    assert_false(bitmap_has(site->partitions[0].nodes, 0));
    site_free(site);
}

TEST(faults_have_a_line_and_a_cause)
{
    static const char *const cases[][2] = {
        {"", "f:1: the file is empty"},
        {NODES "partitons: []",
         "f:2: unknown key 'partitons' in the site file; did you mean 'partitions'?"},
        {NODES NODES, "f:2: the key 'nodes' is repeated"},
        {NODES "---\n" NODES, "f:3: a second document"},
        {NODES "cluster: a b", "f:2: cluster: 'a b' is not a name"},
        {NODES "# caf\xe9 x\n", "f:2: invalid"},
        {"cluster:\xc2\xa0x\n" NODES, "f:1: a no-break space"},
        {"nodes:\n\t- names: a", "f:2: a tab"},
        {"nodes:\n- {names: n[1-2], cpus: 1}",
         "f:2: inside {...} or [...] a host list needs quotes"},
        {"nodes:\n- {names: 'a,a', cpus: 1, memory: 1G}", "f:2: the node 'a' is declared twice"},
        {"nodes:\n- {names: a, cpus: 1, memory: 64}", "f:2: memory: '64' needs a unit"},
        {"nodes:\n- {names: a, cpus: 3, sockets: 2, memory: 1G}", "f:2: cpus is 3"},
        {"nodes: &a [*a]", "f:1: *a needs"},
        {NODES "partitions: [{name: p, nodes: n3}]", "f:2: nodes: unknown node 'n3'"},
        {NODES "partitions:\n- &p {name: p, nodes: all, default: yes}\n- {<<: *p, name: q}",
         "f:4: only one partition"},
        {NODES "partitions: [{name: p, nodes: all, default_time: 2h, max_time: 1h}]",
         "f:2: default_time (2h) is over max_time (1h)"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_refused(cases[i][0], ERR_INVALID, cases[i][1]);
    assert_refused(NODES "condos: []", ERR_UNSUPPORTED, "f:2: 'condos' is not supported");
}

TEST(limits_are_enforced)
{
    AUTO_BUF struct buf text = {0};
    buf_add_repeated(&text, '[', 100000);
    assert_refused(text.data, ERR_TOO_BIG, "nest deeper");
    buf_add_repeated(&text, ' ', 16 << 20);
    assert_refused(text.data, ERR_TOO_BIG, "larger than the limit");
    buf_truncate(&text, 0);
    buf_add_text(&text, "x-0: &a x\n");
    for (int i = 1; i < 60; i++)
        buf_printf(&text, "x-%d: &a [*a, *a]\n", i);
    assert_refused(text.data, ERR_TOO_BIG, "aliases");
    assert_refused("nodes: [{names: 'n[0-100000]'}]", ERR_TOO_BIG, "100001 nodes");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(nodes_alone_get_a_main_partition),
        cmocka_unit_test(own_keys_win_over_merged_ones),
        cmocka_unit_test(faults_have_a_line_and_a_cause),
        cmocka_unit_test(limits_are_enforced),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
