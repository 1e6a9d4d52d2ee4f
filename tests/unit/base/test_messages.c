#include "unit.h"

#include "base/options.h"
#include "base/text.h"

TEST(control_characters_are_replaced)
{
    AUTO_BUF struct buf text = {0};
    text_add_printable(&text, "a\033b\n\xc2\x9b\xc3\xa9");
    assert_string_equal(text.data, "a?b??\xc3\xa9");
}

TEST(a_long_context_spares_the_cause)
{
    struct err err;
    err_fill(&err, ERR_DENIED, "the cause");
    assert_int_equal(err_prefix(&err, "%*d", 5000, 1), ERR_DENIED);
    assert_contains(err.message, ": the cause");
}

TEST(options_are_read_or_explained)
{
    static const struct option_spec rows[] = {{"name", 'n', "N", option_set_text, 0, "a name"}};
    static const struct option_table table = {rows, COUNT_OF(rows)};
    const char *name = NULL;
    int first = 0;
    char *mixed[] = {"p", "operand", "--na=x", NULL};
    assert_succeeds(options_parse(&table, 3, mixed, &name, &first, &err));
    assert_string_equal(name, "x");
    assert_string_equal(mixed[first], "operand");
    char *misspelt[] = {"p", "--nome", NULL};
    assert_fails(options_parse(&table, 2, misspelt, &name, &first, &err), ERR_INVALID,
                 "did you mean '--name'");
    char *bare[] = {"p", "-n", NULL};
    assert_fails(options_parse(&table, 2, bare, &name, &first, &err), ERR_INVALID, "requires");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(control_characters_are_replaced),
        cmocka_unit_test(a_long_context_spares_the_cause),
        cmocka_unit_test(options_are_read_or_explained),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
