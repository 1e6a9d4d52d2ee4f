#include "unit.h"

#include "base/prose.h"

TEST(numbers_are_grouped_and_nouns_agree)
{
    AUTO_ARENA struct arena arena = {0};
    assert_string_equal(prose_number(&arena, 0), "0");
    assert_string_equal(prose_number(&arena, 999), "999");
    assert_string_equal(prose_number(&arena, UINT64_MAX), "18,446,744,073,709,551,615");
    assert_string_equal(prose_count(&arena, 1, "node"), "1 node");
    assert_string_equal(prose_count(&arena, 1024, "core"), "1,024 cores");
}

TEST(sizes_are_exact_where_that_is_short)
{
    static const struct {
        uint64_t mib;
        const char *text;
    } cases[] = {
        {0, "0 MiB"},      {512, "512 MiB"},          {1536, "1.5 GiB"},        {2500, "2,500 MiB"},
        {5000, "4.9 GiB"}, {1500 << 10, "1,500 GiB"}, {(5 << 20) - 1, "5 TiB"}, {1 << 30, "1 PiB"},
    };
    AUTO_ARENA struct arena arena = {0};
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_string_equal(prose_size(&arena, cases[i].mib), cases[i].text);
}

TEST(times_and_lists)
{
    AUTO_ARENA struct arena arena = {0};
    assert_string_equal(prose_time(&arena, 86400), "1 day");
    assert_string_equal(prose_time(&arena, 129600), "36 hours");
    assert_string_equal(prose_time(&arena, 90), "90 seconds");
    char *words[] = {"a", "b", "c"};
    assert_string_equal(prose_list(&arena, words, 1), "a");
    assert_string_equal(prose_list(&arena, words, 2), "a and b");
    assert_string_equal(prose_list(&arena, words, 3), "a, b and c");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(numbers_are_grouped_and_nouns_agree),
        cmocka_unit_test(sizes_are_exact_where_that_is_short),
        cmocka_unit_test(times_and_lists),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
