#include "unit.h"

#include "base/script.h"
#include "base/strlist.h"
#include "base/words.h"

#define BYTES(literal) literal, sizeof(literal) - 1

static void check_clean(const char *saved, size_t saved_length, const char *clean, size_t length)
{
    AUTO_BUF struct buf text = {0};
    buf_add(&text, saved, saved_length);
    assert_succeeds(script_clean(&text, &err));
    assert_int_equal(text.len, length);
    assert_memory_equal(buf_text(&text), clean, length);
}

TEST(any_editors_file_becomes_the_clean_one)
{
    check_clean(BYTES("#!x\r\n\r\na\r\n"), BYTES("#!x\n\na\n"));
    check_clean(BYTES("#!x\r\r\na\r"), BYTES("#!x\na"));
    check_clean(BYTES("#!x\r\ra\r"), BYTES("#!x\n\na\n"));
    check_clean(BYTES("#!x\n#c\na\r\nb\r\n"), BYTES("#!x\n#c\na\nb\n"));
    check_clean(BYTES("\xef\xbb\xbf#!x\n"), BYTES("#!x\n"));
    check_clean(BYTES("\xff\xfe#\0!\0\xe9\0\r\0\n\0"), BYTES("#!\u00e9\n"));
    check_clean(BYTES("\xfe\xff\0#\0!\0\n"), BYTES("#!\n"));
    check_clean(BYTES("#\0!\0\n\0"), BYTES("#!\n"));
    check_clean(BYTES(""), BYTES(""));
}

TEST(a_cr_that_is_data_stays)
{
    check_clean(BYTES("#!x\ncat <<E\na\r\nE\n"), BYTES("#!x\ncat <<E\na\r\nE\n"));
    check_clean(BYTES("#!x\n#\r\n\0\r\n"), BYTES("#!x\n#\r\n\0\r\n"));
    check_clean(BYTES("#!x\r\ntr -d '\r'\r\n"), BYTES("#!x\ntr -d '\r'\n"));
}

TEST(damaged_utf16_is_refused)
{
    AUTO_BUF struct buf text = {0};
    buf_add(&text, BYTES("\xff\xfe#\0!"));
    assert_fails(script_clean(&text, &err), ERR_INVALID, "UTF-16LE, but is damaged at byte 4");
}

TEST(lines_split_into_words)
{
    static const char *const cases[][2] = {
        {" -n 2\t-c3 # -n 9", "-n|2|-c3"},
        {"--time=5#why", "--time=5"},
        {"-J \"a b\" --x='c # $d'e ''", "-J|a b|--x=c # $de|"},
        {"a\\ b\\#c \"d\\\"e\" \\", "a b#c|d\"e"},
        {"\u00a0-t\u00a05", "-t|5"},
        {"\u2014time=5 \u2013N2 \u2013-job\u2013name=a\u2013b", "--time=5|-N2|--job-name=a\u2013b"},
        {"-J \u201ca b\u201d --x=\u2018c d\u2019", "-J|a b|--x=c d"},
        {"it\u2019s \"\u201cso\u201d\"", "it\u2019s|\u201cso\u201d"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        AUTO_ARENA struct arena arena = {0};
        AUTO_BUF struct buf joined = {0};
        struct words words = {0};
        assert_succeeds(words_split(cases[i][0], &arena, &words, &err));
        strings_join(&joined, words.items, words.count, "|");
        assert_string_equal(buf_text(&joined), cases[i][1]);
    }
}

TEST(an_open_quote_is_refused)
{
    AUTO_ARENA struct arena arena = {0};
    struct words words = {0};
    assert_fails(words_split("-J 'a\\", &arena, &words, &err), ERR_INVALID, "Unmatched `'`");
    assert_fails(words_split("-J \"a\u201d", &arena, &words, &err), ERR_INVALID, "curly quote");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_editors_file_becomes_the_clean_one),
        cmocka_unit_test(a_cr_that_is_data_stays),
        cmocka_unit_test(damaged_utf16_is_refused),
        cmocka_unit_test(lines_split_into_words),
        cmocka_unit_test(an_open_quote_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
