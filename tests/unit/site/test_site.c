#include "unit.h"

#include <sys/resource.h>

#include "base/buf.h"
#include "base/time_units.h"
#include "model/job.h"
#include "model/pass.pb-c.h"
#include "site/portal.h"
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

TEST(keys_that_are_left_out_have_their_usual_values)
{
    static const char *const texts[] = {
        NODES, NODES "hooks: {prolog: /p}\nfair_share: {weights: {gpu: 2}}\nportal: {login: }\n"};
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        struct site *site = parse(texts[i]);
        assert_string_equal(site->cluster, "drover");
        assert_int_equal(site->dialect, DIALECT__TORQUE);
        assert_int_equal(site->island_wait_s, 600);
        assert_int_equal(site->node_timeout_s, 300);
        assert_int_equal(site->settings->max_processes, 16384);
        assert_int_equal(site->settings->hooks->timeout_s, 300);
        assert_int_equal(site->settings->hooks->health_check_period_s, 300);
        assert_int_equal(site->submit_hook.timeout_s, 10);
        assert_int_equal(site->reboots.timeout_s, 1800);
        assert_string_equal(site->mail.program, "/usr/sbin/sendmail");
        assert_int_equal(site->accounting->half_life_s, WEEK_S);
        assert_true(site->accounting->cpu_weight == 1);
        assert_int_equal(site->portal->request_timeout_s, 120);
        assert_true(site->portal->door->takes_passwords);
        assert_int_equal(site->portal->door->lowest_uid, 1000);
        assert_int_equal(site->portal->door->session_s, 12 * HOUR_S);
        assert_int_equal(site->portal->door->longest_token_s, YEAR_S);
        site_free(site);
    }
}

TEST(a_later_baseline_replaces_only_the_keys_that_it_gives)
{
    struct site *site = parse(NODES "baseline: [{kernel: [6.10, '5.*'], os: rocky 9.4}, "
                                    "{nodes: n2, os: debian 12}]\n");
    assert_string_equal(site->nodes[0].baseline->os[0], "rocky 9.4");
    assert_string_equal(site->nodes[1].baseline->os[0], "debian 12");
    assert_string_equal(site->nodes[1].baseline->kernel[0], "6.10");
    assert_int_equal(site->nodes[1].baseline->n_kernel, 2);
    assert_string_equal(site->settings->hooks->reboot, "");
    assert_string_equal(site->settings->hooks->power_off, "");
    site_free(site);
    assert_refused(NODES "baseline: {nodes: n1, kernal: x}\n", ERR_INVALID, "kernal");
    assert_refused(NODES "reboots: {at_once: 0}\n", ERR_INVALID, "at_once");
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

TEST(settings_have_safe_defaults)
{
    struct site *site = parse(NODES "hooks:\nmail:\nlicences:\n");
    assert_string_equal(site->nodes[1].address, "n2");
    assert_int_equal(site->nodes[1].hardware->cpus, 4);
    assert_int_equal(site->settings->containment, CONTAINMENT__AUTO);
    assert_int_equal(site->settings->limits[0]->resource, RLIMIT_MEMLOCK);
    assert_int_equal(site->settings->limits[0]->soft, RLIM_INFINITY);
    assert_string_equal(site->settings->hooks->prolog, "");
    assert_null(site->submit_hook.program);
    assert_int_equal(site->administrators.user_count + site->operators.group_count, 0);
    site_free(site);
}

TEST(login_nodes_are_found_but_not_scheduled)
{
    struct site *site = parse("nodes:\n"
                              "- {names: 'l[1-2]', role: login, address: 'fd00::1'}\n"
                              "- {names: 'g[1-2]', address: '10.0.1.[8-9]', cpus: 2, memory: 1G,\n"
                              "   tmp: 2G, gpus: {v100: 2, t4: 1}, gpu_devices: '/dev/g[1-3]'}\n");
    assert_int_equal(site->node_count, 2);
    assert_int_equal(site_find_node(site, "l1"), SITE_NOT_FOUND);
    assert_int_equal(site_find_host(site, "l2")->role, SITE_ROLE_LOGIN);
    assert_string_equal(site_find_host(site, "l2")->address, "fd00::1");
    assert_string_equal(site_find_host(site, "g2")->address, "10.0.1.9");
    assert_null(site_find_host(site, "g3"));
    const Hardware *hardware = site->nodes[0].hardware;
    assert_int_equal(hardware->tmp_mib, 2048);
    assert_int_equal(hardware->n_gpus, 3);
    assert_string_equal(hardware->gpus[2]->type, "t4");
    assert_string_equal(hardware->gpus[2]->device_files[0], "/dev/g3");
    site_free(site);
}

TEST(settings_are_read)
{
    struct site *site =
        parse(NODES "operators: {users: 'a, b', groups: [domain users]}\n"
                    "licences: {matlab: 10, ansys@db: 0}\n"
                    "limits: {nofile: 100, memlock: 2M, core: 0}\n"
                    "hooks: {epilog: /e, timeout: 1m, submit: /s}\n"
                    "software: {stacks: [{name: 2027, module_path: '/a:/b', load: gcc/13}]}\n");
    assert_string_equal(site->operators.users[1], "b");
    assert_string_equal(site->operators.groups[0], "domain users");
    assert_int_equal(site->licences[site_find_licence(site, "matlab")].count, 10);
    assert_int_equal(site->settings->n_limits, 3);
    assert_int_equal(site->settings->limits[0]->soft, 2 << 20);
    assert_int_equal(site->settings->limits[1]->resource, RLIMIT_NOFILE);
    assert_int_equal(site->settings->hooks->timeout_s, 60);
    assert_string_equal(site->submit_hook.program, "/s");
    assert_string_equal(site->settings->software->stacks[0]->module_path[1], "/b");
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
        {"nodes: [{names: a, role: login}]", "f:1: nodes: at least one compute node"},
        {"nodes:\n- {names: a, role: login}\n- {names: a, cpus: 1, memory: 1G}",
         "f:3: the node 'a' is declared twice"},
        {"nodes: [{names: 'a[1-3]', address: 'b,c'}]", "address: there are 2 for 3 names"},
        {"nodes: [{names: a, address: 'b:7811'}]", "neither a host name nor an IP address"},
        {"nodes: [{names: a, address: 10.0.0.256}]", "neither a host name nor an IP address"},
        {"nodes: [{names: a, gpus: 2, gpu_devices: /dev/a}]", "there are 1 for the 2"},
        {"nodes: [{names: a, gpus: 'v100:2'}]", "gpus: this must be names with counts"},
        {NODES "hooks: {prolog: p.sh}", "f:2: prolog: 'p.sh' must be a full path"},
        {NODES "licences:\n  a: many", "f:3: a: "},
        {NODES "limits: {stack: 8192}", "f:2: stack: '8192' needs a unit"},
        {"nodes: &a [*a]", "f:1: *a needs"},
        {NODES "partitions: [{name: p, nodes: n3}]", "f:2: nodes: unknown node 'n3'"},
        {NODES "partitions: [{name: p, nodes: all, min_time: 2h, max_time: 1h}]",
         "f:2: min_time (2h) is over max_time (1h)"},
        {NODES "partitions: [{name: p, nodes: all, min_nodes: 2, max_nodes: 1}]",
         "f:2: min_nodes (2) is over max_nodes (1)"},
        {NODES "partitions: [{name: p, nodes: all, min_nodes: 9}]", "f:2: min_nodes is 9, and"},
        {NODES "switches:\n- {name: a, parent: b}\n- {name: b, parent: a}",
         "f:4: the parent 'a' would put the switch 'b' above itself"},
        {NODES "switches:\n- {name: a, parent: a}", "f:3: the parent 'a' would put"},
        {NODES "switches:\n- {name: core}\n- {name: a, parent: coer}", "f:4: there is no switch"},
        {NODES "switches:\n- {name: a}\n- {name: a}", "f:4: the switch 'a' is declared twice"},
        {"nodes: [{names: n, cpus: 1, memory: 1G, switch: a}]", "f:1: switch: there is no switch"},
        {"switches: [{name: a, parent: b}, {name: b}]\n"
         "nodes: [{names: n, cpus: 1, memory: 1G, switch: b}]",
         "f:2: switch: 'b' has switches under it"},
        {NODES "condos: [{name: a, nodes: all}]", "f:2: the condo 'a' has no owners"},
        {NODES "condos: [{name: main, nodes: all, users: u}]", "f:2: a condo gets a partition"},
        {NODES "condos: [{name: a, nodes: all, users: u},\n{name: b, nodes: all, users: u}]",
         "f:3: the node"},
        {NODES "condos: [{name: a, nodes: all, users: u, preempt: kill}]",
         "f:2: preempt: 'kill' is not one of"},
        {NODES "condos: [{name: a, nodes: all, users: u, signal: KILL}]",
         "f:2: signal: a job cannot catch"},
        {NODES "condos: [{name: a, nodes: all, users: u, guest: true}]",
         "f:2: unknown key 'guest'"},
        {NODES "qos: [{name: a, preempts: b}]", "f:2: unknown QOS 'b'"},
        {NODES "qos: [{name: a, preempts: b}, {name: b, preempts: A}]", "f:2: qos: what the QOS"},
        {NODES "partitions: [{name: p, nodes: all, default_time: 2h, max_time: 1h}]",
         "f:2: default_time (2h) is over max_time (1h)"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_refused(cases[i][0], ERR_INVALID, cases[i][1]);
}

TEST(accounts_name_their_coordinators)
{
    struct site *site = parse(NODES "accounts: [{name: a}, {name: b, coordinators: {groups: g}}]");
    assert_int_equal(site->accounting->n_accounts, 2);
    assert_string_equal(site->accounting->accounts[1]->coordinator_groups[0], "g");
    site_free(site);
    assert_refused(NODES "accounts: [{name: a}, {name: a}]", ERR_INVALID, "account 'a'");
}

TEST(alike_nodes_share_their_hardware_across_entries)
{
    struct site *site =
        parse("nodes:\n"
              "- {names: a, cpus: 4, memory: 1G, gpus: {v100: 2}, model: old}\n"
              "- {names: b, cpus: 4, memory: 1G, gpus: {a100: 2}}\n"
              "- {names: c, cpus: 4, memory: 1G, gpus: {v100: 2}, model: new}\n"
              "- {names: d, cpus: 4, memory: 1G, gpus: {v100: 2}, whole_node_jobs_only: true}\n");
    assert_ptr_equal(site->nodes[0].hardware, site->nodes[2].hardware);
    assert_ptr_not_equal(site->nodes[0].hardware, site->nodes[1].hardware);
    assert_ptr_not_equal(site->nodes[0].hardware, site->nodes[3].hardware);
    site_free(site);
}

TEST(a_stray_comma_names_nobody)
{
    struct site *site = parse(NODES "accounts: [{name: a, users: 'u, , v, '}]\n"
                                    "operators: {groups: 'domain users , '}");
    assert_int_equal(site->accounting->n_members, 2);
    assert_int_equal(site->operators.group_count, 1);
    assert_string_equal(site->operators.groups[0], "domain users");
    site_free(site);
    assert_refused(NODES "submitters: {users: ' '}", ERR_INVALID, "name a user or a group");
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
        cmocka_unit_test(a_later_baseline_replaces_only_the_keys_that_it_gives),
        cmocka_unit_test(keys_that_are_left_out_have_their_usual_values),
        cmocka_unit_test(own_keys_win_over_merged_ones),
        cmocka_unit_test(settings_have_safe_defaults),
        cmocka_unit_test(login_nodes_are_found_but_not_scheduled),
        cmocka_unit_test(settings_are_read),
        cmocka_unit_test(faults_have_a_line_and_a_cause),
        cmocka_unit_test(accounts_name_their_coordinators),
        cmocka_unit_test(alike_nodes_share_their_hardware_across_entries),
        cmocka_unit_test(a_stray_comma_names_nobody),
        cmocka_unit_test(limits_are_enforced),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
