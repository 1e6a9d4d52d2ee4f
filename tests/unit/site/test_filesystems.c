#include "unit.h"

#include "site/site.h"

#define SITE(filesystems) \
    "time_zone: Europe/Oslo\n" \
    "nodes: [{names: 'n[1-4]', cpus: 4, memory: 1G}, {names: 'l[1-2]', role: login}]\n" \
    "filesystems: [" filesystems "]\n"
#define ONE(keys) SITE("{name: a, path: /a, " keys "}")
#define DAY_S 86400

static struct site *parse(const char *text)
{
    struct site *site = NULL;
    assert_succeeds(site_parse("f", text, strlen(text), &site, &err));
    return site;
}

TEST(paths_and_nodes_are_settled)
{
    struct site *site = parse(SITE("{name: a, path: '/a//$USER/', variable: $A},"
                                   "{name: b, path: /b/, nodes: 'n1,l2', transfer_nodes: n4,"
                                   " group_folders: groups, write_instead: a}"));
    const FileSystem *a = site->filesystems[0].record;
    const FileSystem *b = site->filesystems[1].record;
    assert_string_equal(a->path, "/a");
    assert_string_equal(a->user_folders, "/a");
    assert_string_equal(a->variable, "A");
    assert_string_equal(a->login_nodes, "l[1-2]");
    assert_true(a->everywhere && !b->everywhere && !a->purge && !a->backup);
    assert_string_equal(b->nodes, "n[1,4]");
    assert_string_equal(b->login_nodes, "l2");
    assert_string_equal(b->group_folders, "/b/groups");
    assert_int_equal(b->parallel_writes, FILE_SYSTEM__PARALLEL_WRITES__WARN);
    site_free(site);
}

TEST(rules_have_their_defaults)
{
    struct site *site =
        parse(ONE("purge: {after: 60d, notice: 0s, cap: 2G, schedule: monthly 15 3:30,"
                  "        exemptions: [{path: x/, until: 2030-01-31}]},"
                  "quota: {grace: 1d, user: 5G, projects: [{name: p, path: p, soft_files: 9}]},"
                  "backup: {repository: /r, schedule: weekly mon, retention: {last: 2}}"));
    const FileSystem *a = site->filesystems[0].record;
    assert_int_equal(a->purge->notice_s, 0);
    assert_int_equal(a->purge->quarantine_s, 7 * DAY_S);
    assert_int_equal(a->purge->cap_bytes, UINT64_C(2) << 30);
    assert_int_equal(a->purge->cap_files, 1000000);
    assert_string_equal(a->purge->schedule->text, "monthly 15 03:30");
    assert_string_equal(a->purge->schedule->time_zone, "Europe/Oslo");
    assert_string_equal(a->purge->exemptions[0]->path, "/a/x");
    assert_int_equal(a->purge->exemptions[0]->until_ms, INT64_C(1896130800000)); /* 23:00 UTC */
    assert_int_equal(a->quotas[0]->bytes, UINT64_C(5) << 30);
    assert_int_equal(a->quotas[1]->grace_s, DAY_S);
    assert_string_equal(a->quotas[1]->path, "/a/p");
    assert_string_equal(a->scan->text, "daily 01:00");
    assert_string_equal(a->backup->schedule->text, "weekly Mon 02:00");
    assert_string_equal(a->backup->verify->text, "weekly Sun 04:00");
    assert_int_equal(a->backup->schedule->day, 1);
    assert_int_equal(a->backup->keep->last + a->backup->keep->daily, 2);
    site_free(site);
}

TEST(each_mistake_is_named)
{
    static const char *const cases[][2] = {
        {SITE("{name: a, path: /a/..}"), "a folder below /"},
        {SITE("{name: a, path: /a/$USER/b}"), "only its last part"},
        {SITE("{name: a, path: /a}, {name: a, path: /b}"), "declared twice"},
        {SITE("{name: a, path: /a}, {name: b, path: /a/}"), "the same path"},
        {ONE("nodes: n9"), "unknown node 'n9'"},
        {ONE("type: zfs"), "none of local"},
        {ONE("variable: A-B"), "name of a variable"},
        {ONE("user_folders: true, group_folders: true"), "different places"},
        {ONE("user_folders: ../b"), "is not under /a"},
        {ONE("write_instead: b"), "no file system 'b'"},
        {ONE("purge: {after: 0s}"), "at least 1s"},
        {ONE("purge: {after: 1d, exemptions: [{path: x}]}"), "needs 'until'"},
        {ONE("purge: {after: 1d, exemptions: [{path: /ab, until: 2030-01-01}]}"), "not under"},
        {ONE("purge: {after: 1d, exemptions: [{user: u, until: 2030-02-30}]}"), "not a date"},
        {ONE("quota: {user: {bytes: 1G, soft_bytes: 2G}}"), "over its hard limit"},
        {ONE("quota: {users: [{name: u}, {name: u}]}"), "declared twice"},
        {ONE("backup: {repository: /r, retention: {}}"), "keep no backup"},
        {ONE("scan: monthly 31"), "not a schedule"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct site *site = NULL;
        assert_fails(site_parse("f", cases[i][0], strlen(cases[i][0]), &site, &err), ERR_INVALID,
                     cases[i][1]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(paths_and_nodes_are_settled),
        cmocka_unit_test(rules_have_their_defaults),
        cmocka_unit_test(each_mistake_is_named),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
