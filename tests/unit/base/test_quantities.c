#include "unit.h"

#include "base/duration.h"
#include "base/number.h"
#include "base/size.h"

TEST(durations)
{
    int64_t seconds = 0;
    assert_succeeds(duration_parse("1h30m", &seconds, &err));
    assert_int_equal(seconds, 5400);
    assert_succeeds(duration_parse_clock("2:30", &seconds, &err));
    assert_int_equal(seconds, 150);
    assert_succeeds(duration_parse("1-2", &seconds, &err));
    AUTO_BUF struct buf text = {0};
    duration_format_short(&text, seconds);
    assert_string_equal(text.data, "1-02:00:00");
    assert_fails(duration_parse("12:00", &seconds, &err), ERR_INVALID, "clear units");
    assert_fails(duration_parse("99999w", &seconds, &err), ERR_TOO_BIG, "100 years");
}

TEST(sizes)
{
    uint64_t mib = 0;
    assert_succeeds(size_parse("1025K", 0, &mib, &err));
    assert_int_equal(mib, 2);
    assert_succeeds(size_parse("1.5tb", 0, &mib, &err));
    AUTO_BUF struct buf text = {0};
    size_format(&text, mib);
    assert_string_equal(text.data, "1536G");
    assert_fails(size_parse("1e3", 'M', &mib, &err), ERR_INVALID, "not a size");
    assert_fails(size_parse("2P", 0, &mib, &err), ERR_TOO_BIG, "1P");
}

TEST(numbers)
{
    int64_t value = 0;
    assert_succeeds(number_parse("-010", -10, 10, &value, &err));
    assert_int_equal(value, -10);
    assert_fails(number_parse("12x", 0, 99, &value, &err), ERR_INVALID, "whole number");
    assert_fails(number_parse("18446744073709551617", 0, 9, &value, &err), ERR_INVALID, "0 to 9");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(durations),
        cmocka_unit_test(sizes),
        cmocka_unit_test(numbers),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
