#include "fleet/date_spelling.h"
#include "unit.h"

static const struct date_manner unsettled = {DATE_ANY_ORDER};

TEST(many_spellings_give_one_day)
{
    static const char *const spellings[] = {
        "2028-06-30",
        "2028/6/30",
        "2028.06.30",
        "20280630",
        "46934",
        "46934.0",
        "30/06/2028",
        "6/30/28",
        "30.6.2028",
        "30. 6. 2028",
        "30-Jun-28",
        "30JUN2028",
        "June 30, 2028",
        "30th of June 2028",
        "Friday, June 30, 2028",
        "30. Juni 2028",
        "30 juin 2028",
        "2028-Jun-30",
        "2028-06-30T23:59:59Z",
        "6/30/2028 11:59 PM",
        "2028-06-30 00:00:00.000+02:00",
    };
    for (size_t i = 0; i < COUNT_OF(spellings); i++) {
        struct date_text date;
        assert_succeeds(date_spelling_read(spellings[i], unsettled, &date, &err));
        assert_string_equal(date.text, "2028-06-30");
    }
}

TEST(what_is_not_a_whole_date_is_refused)
{
    static const char *const wrong[] = {
        "",
        "2028",
        "2028-06",
        "Jun-28",
        "2027-02-29",
        "31/04/2028",
        "13/13/2028",
        "1/0/1900",
        "30 jui 2028",
        "Q2 2028",
        "2028-06-30 25:00",
        "########",
        "2028-6-30-1",
        "99999999999999999999",
        "\xff\xfe",
        "2028-06-30 or later",
    };
    struct date_text date;
    for (size_t i = 0; i < COUNT_OF(wrong); i++)
        assert_fails(date_spelling_read(wrong[i], unsettled, &date, &err), ERR_INVALID,
                     "not a whole date");
}

TEST(two_readings_are_never_guessed_between)
{
    struct date_text date;
    assert_fails(date_spelling_read("01.02.2028", unsettled, &date, &err), ERR_INVALID,
                 "2028-02-01 (--date-order dmy) or 2028-01-02 (--date-order mdy)");
    assert_fails(date_spelling_read("28-06-30", unsettled, &date, &err), ERR_INVALID,
                 "2030-06-28 (--date-order dmy) or 2028-06-30 (--date-order ymd)");
    assert_succeeds(date_spelling_read("2/2/2028", unsettled, &date, &err));
    assert_succeeds(
        date_spelling_read("28/06/30", (struct date_manner){DATE_YMD, true}, &date, &err));
    assert_string_equal(date.text, "2028-06-30");
    assert_int_equal(date_spelling_orders("13/1/2028"), DATE_DMY);
    assert_int_equal(date_spelling_orders("2028-01-13"), DATE_ANY_ORDER);
}

TEST(a_retirement_keeps_its_time)
{
    const struct date_manner timed = {DATE_ANY_ORDER, .keeps_time = true};
    struct date_text date;
    assert_succeeds(date_spelling_read("6/30/2028 5:00 pm", timed, &date, &err));
    assert_string_equal(date.text, "2028-06-30T17:00:00");
    assert_succeeds(date_spelling_read("6/30/2028 12:00:00 AM", timed, &date, &err));
    assert_string_equal(date.text, "2028-06-30");
    assert_fails(date_spelling_read("2028-06-30T17:00Z", timed, &date, &err), ERR_INVALID, "zone");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(many_spellings_give_one_day),
        cmocka_unit_test(what_is_not_a_whole_date_is_refused),
        cmocka_unit_test(two_readings_are_never_guessed_between),
        cmocka_unit_test(a_retirement_keeps_its_time),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
