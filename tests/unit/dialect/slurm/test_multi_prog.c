#include "dialect/slurm/multi_prog.h"

#include "unit.h"

/* Each task's words, as "0:echo|a 1:echo|b", or else the message. */
static const char *expand(const char *content, uint32_t tasks, struct arena *arena)
{
    AUTO_BUF struct buf text = {0};
    buf_add_text(&text, content);
    struct multi_prog *file = NULL;
    Plan plan = PLAN__INIT;
    struct err err;
    if (multi_prog_parse(&text, "conf", arena, &file, &err))
        return arena_strdup(arena, err.message);
    tasks = tasks ? tasks : multi_prog_task_count(file);
    if (multi_prog_expand(file, tasks, (char *[]){NULL}, arena, &plan, &err))
        return arena_strdup(arena, err.message);
    AUTO_BUF struct buf out = {0};
    for (uint32_t rank = 0; rank < tasks; rank++) {
        Program *const *program = plan.programs;
        while (rank < (*program)->first_rank || rank > (*program)->last_rank)
            program++;
        buf_printf(&out, "%s%u", rank ? " " : "", rank);
        for (size_t i = 0; i < (*program)->n_arguments; i++)
            buf_printf(&out, "%c%.*s", i ? '|' : ':', (int)(*program)->arguments[i].len,
                       (const char *)(*program)->arguments[i].data);
    }
    return arena_strdup(arena, buf_text(&out));
}

TEST(numbers_are_filled_in_but_not_within_single_quotes)
{
    AUTO_ARENA struct arena arena = {0};
    assert_string_equal(expand("3,0-1 a %t:%o\n2 b '%t x' \"%t y\" 5%\n", 0, &arena),
                        "0:a|0:1 1:a|1:2 2:b|%t x|2 y|5% 3:a|3:0");
    assert_string_equal(expand("1 a\n* b %t", 3, &arena), "0:b|0 1:a 2:b|2");
}

TEST(a_file_is_read_as_people_save_it)
{
    const char *const files[] = {
        "\xef\xbb\xbf# note\r\n0 a\r\n\r\n1-2 b c\r\n",
        "0\ta  \r1,2\tb\tc\r",
        "  0 a # first\n  # note\n1, 2 b \\\n  c",
        "0\xc2\xa0"
        "a\n1\xe2\x80\x93"
        "2 b \xe2\x80\x9c"
        "c\xe2\x80\x9d\n",
    };
    AUTO_ARENA struct arena arena = {0};
    for (size_t i = 0; i < COUNT_OF(files); i++)
        assert_string_equal(expand(files[i], 0, &arena), "0:a 1:b|c 2:b|c");
}

TEST(errors_name_the_line)
{
    const char *const cases[][2] = {
        {"0 a\n\n0-1 b\n", "conf:3: task 0 has a program already"},
        {"0 a\n1-2 b\n", "conf:2: there is no task 2"},
        {"0 a\n", "No executable program specified for task 1"},
        {"1-0 a\n", "conf:1: '1-0 a' does not start with tasks"},
        {"0-99999999999 a\n", "conf:1: "},
        {"0a\n", "conf:1: "},
        {"0 a\n1\n", "conf:2: no program follows"},
        {"* a\n0 b\n", "conf:2: nothing may follow the '*' of line 1"},
        {"* a 'b\n", "conf:1: "},
        {"# nothing\n", "conf names no program"},
    };
    AUTO_ARENA struct arena arena = {0};
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_contains(expand(cases[i][0], 2, &arena), cases[i][1]);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(numbers_are_filled_in_but_not_within_single_quotes),
        cmocka_unit_test(a_file_is_read_as_people_save_it),
        cmocka_unit_test(errors_name_the_line),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
