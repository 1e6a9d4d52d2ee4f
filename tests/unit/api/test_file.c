#include "api/file.h"
#include "unit.h"

TEST(every_name_is_valid_text_and_comes_back_as_it_was)
{
    static const unsigned char bytes[] = {'a',  0x80, 0xA0, 0xA9, 0xBE, 0xBF, 0xC0,
                                          0xC3, 0xED, 0xEE, 0xEF, 0xF0, 0xF4, 0xFF};
    size_t kinds = COUNT_OF(bytes);
    for (size_t n = 0; n < kinds * kinds * kinds * kinds; n++) {
        char name[5] = "";
        for (size_t i = 0, rest = n; i < 4; i++, rest /= kinds)
            name[i] = (char)bytes[rest % kinds];
        AUTO_ARENA struct arena arena = {0};
        const char *text = file_name_to_text(&arena, name);
        json_auto_t *valid = json_string(text);
        assert_non_null(valid);
        assert_string_equal(file_name_of_text(&arena, text), name);
    }
}

TEST(a_path_is_from_home)
{
    static const char *const cases[][2] = {
        {NULL, "/home/ana"},        {"~", "/home/ana"},      {"~/a/", "/home/ana/a"},
        {"~bob", "/home/ana/~bob"}, {"../bob", "/home/bob"}, {"//tmp/./é", "/tmp/é"},
    };
    setenv("HOME", "/home/ana", true);
    AUTO_ARENA struct arena arena = {0};
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_string_equal(file_path_of_text(&arena, cases[i][0]), cases[i][1]);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_name_is_valid_text_and_comes_back_as_it_was),
        cmocka_unit_test(a_path_is_from_home),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
