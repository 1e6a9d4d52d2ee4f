#include "unit.h"

#include "base/hostlist.h"

TEST(lists_survive_a_round_trip)
{
    static const struct {
        const char *text;
        size_t count;
    } cases[] = {{"gpu[08-10,15],login", 5},
                 {"c[3,1-2]", 3},
                 {"n[9-11]", 3},
                 {"n[9,010]", 2},
                 {"r1c[3-4],r2c[3-4]", 4}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        AUTO_STRLIST struct strlist names = {0};
        AUTO_BUF struct buf text = {0};
        assert_succeeds(hostlist_expand(cases[i].text, &names, &err));
        assert_int_equal(names.count, cases[i].count);
        hostlist_format(&text, names.items, names.count);
        assert_string_equal(text.data, cases[i].text);
    }
}

TEST(names_are_sorted_however_many_runs_they_come_in)
{
    static const char *const lists[] = {
        "a[1-12],b[9-11]",
        "b[9-11],a[1-12]",
        "a[2,4,6,8,10,12],b[10-11],a[1,3,5,7,9,11],b9",
        "b[11,10,9],a[12,11,10,9,8,7,6,5,4,3,2,1]",
    };
    for (size_t i = 0; i < COUNT_OF(lists); i++) {
        AUTO_STRLIST struct strlist names = {0};
        AUTO_BUF struct buf text = {0};
        assert_succeeds(hostlist_expand(lists[i], &names, &err));
        hostlist_sort(names.items, names.count);
        hostlist_format(&text, names.items, names.count);
        assert_string_equal(text.data, "a[1-12],b[9-11]");
    }
    hostlist_sort(NULL, 0);
}

TEST(bad_lists_are_refused)
{
    AUTO_STRLIST struct strlist names = {0};
    assert_fails(hostlist_expand("n[2-1]", &names, &err), ERR_INVALID, "rising");
    assert_fails(hostlist_expand("n[1", &names, &err), ERR_INVALID, "rising");
    assert_fails(hostlist_expand("n1]", &names, &err), ERR_INVALID, "no [");
    assert_fails(hostlist_expand("a[1-9999]b[1-9999]", &names, &err), ERR_TOO_BIG, "limit");
    assert_true(hostlist_compare("n2", "n10") < 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(lists_survive_a_round_trip),
        cmocka_unit_test(names_are_sorted_however_many_runs_they_come_in),
        cmocka_unit_test(bad_lists_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
