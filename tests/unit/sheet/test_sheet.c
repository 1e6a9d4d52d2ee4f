#include <math.h>
#include <time.h>

#include "sheet/forms.h"
#include "sheet/unicode.h"
#include "unit.h"

static const struct sheet_column columns[] = {
    {"name", "NAME"}, {"bytes", "SIZE"}, {"hidden"}, {"wait_s", "WAIT"}, {"at", "WHEN"},
};

static struct sheet sample(const char *name)
{
    struct sheet sheet = SHEET_OF(columns);
    sheet_text(&sheet, name);
    sheet_tone(&sheet, SHEET_BAD);
    sheet_bytes(&sheet, 1536);
    sheet_real(&sheet, 0.25);
    sheet_seconds(&sheet, 7500);
    sheet_instant(&sheet, 86400000);
    sheet_text(&sheet, "b");
    sheet_bytes(&sheet, 5);
    sheet_real(&sheet, NAN);
    sheet_seconds(&sheet, -3);
    sheet_instant(&sheet, 0);
    return sheet;
}

TEST(indented_json_has_no_control_but_its_line_ends)
{
    json_auto_t *value = json_pack("[s]", "\177\302\233");
    AUTO_BUF struct buf out = {0};
    unicode_lay_out_json(&out, value, JSON_INDENT(1));
    assert_string_equal(out.data, "[\n \"\\u007F\\u009B\"\n]");
}

TEST(a_table_lines_up_wide_characters_and_shows_no_control)
{
    setenv("TZ", "UTC", 1);
    tzset();
    AUTO_SHEET struct sheet sheet = sample("日本\033é\xff");
    AUTO_BUF struct buf out = {0};
    sheet_add_table(&out, &sheet, false);
    assert_string_equal(out.data, "NAME     SIZE   WAIT  WHEN\n"
                                  "日本?é�  1.5K  2h05m  1970-01-02 00:00\n"
                                  "b          5B    -3s  -\n");
    sheet_add_table(&out, &sheet, true);
    assert_contains(out.data, "\033[31m日本?é�\033[0m  1.5K");
}

TEST(json_has_plain_numbers_and_every_column)
{
    AUTO_SHEET struct sheet sheet = sample("a\n\xc2\x9b\xff");
    AUTO_BUF struct buf out = {0};
    sheet_add_json(&out, &sheet);
    assert_string_equal(
        out.data,
        "[\n  {\"name\": \"a\\n\\u009B\\uFFFD\", \"bytes\": 1536, \"hidden\": 0.25, "
        "\"wait_s\": 7500, \"at\": \"1970-01-02T00:00:00Z\"},\n"
        "  {\"name\": \"b\", \"bytes\": 5, \"hidden\": null, \"wait_s\": -3, \"at\": null}\n]\n");
}

TEST(csv_keeps_text_from_being_a_formula)
{
    static const char *const cases[][2] = {
        {"plain", "plain"},
        {"=1+1", "\"'=1+1\""},
        {" @x", "\"' @x\""},
        {"a;=1", "\"a;=1\""},
        {"say \"a\"", "\"say \"\"a\"\"\""},
        {"\t=1\n", "?=1?"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        AUTO_SHEET struct sheet sheet = sample(cases[i][0]);
        AUTO_BUF struct buf out = {0};
        sheet_add_csv(&out, &sheet);
        AUTO_FREE char *expected = xasprintf(
            "name,bytes,hidden,wait_s,at\n%s,1536,0.25,7500,1970-01-02T00:00:00Z\nb,5,,-3,\n",
            cases[i][1]);
        assert_string_equal(out.data, expected);
    }
}

TEST(sizes_round_into_the_next_unit)
{
    static const struct {
        uint64_t bytes;
        const char *shown;
    } cases[] = {{1023, "1023B"}, {1048575, "1.0M"}, {10239, "10K"}, {UINT64_MAX, "16E"}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        AUTO_BUF struct buf out = {0};
        sheet_add_bytes(&out, cases[i].bytes);
        assert_string_equal(out.data, cases[i].shown);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(indented_json_has_no_control_but_its_line_ends),
        cmocka_unit_test(a_table_lines_up_wide_characters_and_shows_no_control),
        cmocka_unit_test(json_has_plain_numbers_and_every_column),
        cmocka_unit_test(csv_keeps_text_from_being_a_formula),
        cmocka_unit_test(sizes_round_into_the_next_unit),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
