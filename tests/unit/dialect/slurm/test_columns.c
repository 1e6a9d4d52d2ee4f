#include "unit.h"

#include "dialect/slurm/order.h"

struct fruit {
    const char *name;
    int64_t count;
};

static void print_name(struct buf *out, const void *row)
{
    buf_add_text(out, ((const struct fruit *)row)->name);
}

static int64_t count_of(const void *row)
{
    return ((const struct fruit *)row)->count;
}

static const struct slurm_field items[] = {
    {"Name", 'j', "NAME", print_name, .width = 6},
    {"Number", 'n', .number = count_of, .width = -3, .flags = SLURM_FIELD_NEVER_CUT},
    {"Host", 0, "HOST", print_name, .width = 4, .flags = SLURM_FIELD_HOSTS},
};
static const struct slurm_fields fields = {items, COUNT_OF(items)};

typedef enum err_code parse_fn(struct slurm_layout *layout, const struct slurm_fields *table,
                               const char *format, struct err *err);

static void check(parse_fn *parse, const char *format, struct fruit row, const char *expected)
{
    AUTO_SLURM_LAYOUT struct slurm_layout layout = {0};
    AUTO_BUF struct buf out = {0};
    assert_succeeds(parse(&layout, &fields, format, &err));
    slurm_layout_add_header(&out, &layout);
    slurm_layout_add_row(&out, &layout, &row);
    assert_string_equal(buf_text(&out), expected);
}

TEST(letters_pad_and_cut)
{
    check(slurm_layout_parse_letters, "|%8j|%.8j|%3j|%j %n", (struct fruit){"banana", -2},
          "|NAME    |    NAME|NAM|NAME Number\n|banana  |  banana|ban|banana -2\n");
    check(slurm_layout_parse_letters, "%all", (struct fruit){"fig", 1}, "NAME|Number\nfig|1\n");
    check(slurm_layout_parse_letters, "%j %-5j", (struct fruit){"fig", 1}, "NAME %-5j\nfig %-5j\n");
}

TEST(names_take_widths_and_suffixes)
{
    check(slurm_layout_parse_names, "name,NAME:.5|,Name:\x1f,nothing:2,", (struct fruit){"fig", 1},
          "NAME                 NAME|NAME\x1f  \nfig                   fig|fig\x1f  \n");
}

TEST(accounting_marks_cuts_but_keeps_numbers)
{
    check(slurm_layout_parse_accounting, "n,number,name%-8", (struct fruit){"apricot", 12345},
          "  NAME Num NAME     \napric+ 12345 apricot  \n");
}

TEST(cuts_spare_characters_and_controls_are_harmless)
{
    check(slurm_layout_parse_letters, "%2j|%3j|", (struct fruit){"a\xc3\xa9z"},
          "NA|NAM|\na |a\xc3\xa9|\n");
    check(slurm_layout_parse_letters, "%j", (struct fruit){"a\n\x1b[m"}, "NAME\na??[m\n");
}

TEST(bad_formats_are_refused)
{
    AUTO_SLURM_LAYOUT struct slurm_layout layout = {0};
    assert_fails(slurm_layout_parse_letters(&layout, &fields, "%99999999999999999999j", &err),
                 ERR_TOO_BIG, "65535");
    assert_fails(slurm_layout_parse_accounting(&layout, &fields, "Nunber", &err), ERR_INVALID,
                 "did you mean Number");
    assert_fails(slurm_layout_parse_accounting(&layout, &fields, "Name%x", &err), ERR_INVALID,
                 "not a number");
}

static void check_order(const char *keys, const char *expected)
{
    struct fruit rows[] = {{"n10", 1}, {"n2", 10}, {"n3", 2}, {"n1", 2}};
    struct slurm_order order = {0};
    AUTO_BUF struct buf names = {0};
    assert_succeeds(slurm_order_parse(&order, &fields, keys, &err));
    slurm_order_sort(&order, rows, COUNT_OF(rows), sizeof *rows);
    for (size_t i = 0; i < COUNT_OF(rows); i++)
        buf_add_text(&names, rows[i].name);
    assert_string_equal(buf_text(&names), expected);
}

TEST(repeated_cells_tie_wherever_they_stand)
{
    struct fruit rows[] = {{"b", 3}, {"b", 2}, {"", 5}, {"", 4}, {"b", 1}, {"a", 6}};
    struct slurm_order order = {0};
    assert_succeeds(slurm_order_parse(&order, &fields, "j,n", &err));
    for (int pass = 0; pass < 2; pass++) { /* in the second they are in order already */
        slurm_order_sort(&order, rows, COUNT_OF(rows), sizeof *rows);
        for (size_t i = 0; i < COUNT_OF(rows); i++)
            assert_int_equal(rows[i].count, "456123"[i] - '0');
    }
}

TEST(rows_sort_by_keys_and_ties_stay_put)
{
    check_order("n", "n10n3n1n2");
    check_order("-n,+j", "n2n1n3n10");
    check_order("j", "n1n10n2n3");
    check_order("host", "n1n2n3n10");
    struct slurm_order order = {0};
    assert_fails(slurm_order_parse(&order, &fields, "n,-", &err), ERR_INVALID, "Invalid sort");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(letters_pad_and_cut),
        cmocka_unit_test(names_take_widths_and_suffixes),
        cmocka_unit_test(accounting_marks_cuts_but_keeps_numbers),
        cmocka_unit_test(cuts_spare_characters_and_controls_are_harmless),
        cmocka_unit_test(bad_formats_are_refused),
        cmocka_unit_test(repeated_cells_tie_wherever_they_stand),
        cmocka_unit_test(rows_sort_by_keys_and_ties_stay_put),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
