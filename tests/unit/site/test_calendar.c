/* Repeats across changeovers, and the site file's reservations. */
#include <stdlib.h>

#include "base/alloc.h"
#include "site/window.h"
#include "unit.h"

#define NODES "nodes: [{names: 'n[1-2]', cpus: 4, memory: 4G}]\n"

static enum err_code parse(const char *keys, struct site **site, struct err *err)
{
    AUTO_FREE char *text = xasprintf(NODES "reservations:\n  - {name: r, nodes: n1, %s}\n", keys);
    return site_parse("site", text, strlen(text), site, err);
}

/* `spans` is in UTC, as "MM-DD HH:MM+MINUTES ...". */
static void expect(const char *keys, const char *spans)
{
    struct site *site = NULL;
    assert_succeeds(parse(keys, &site, &err));
    g_autoptr(GString) seen = g_string_new("");
    struct span span = {0};
    while (seen->len < strlen(spans) && window_span_at(site->windows, span.until_ms, &span)) {
        g_autoptr(GDateTime) from = g_date_time_new_from_unix_utc(span.from_ms / 1000);
        g_autofree char *text = g_date_time_format(from, "%m-%d %H:%M");
        g_string_append_printf(seen, "%s%s+%d", seen->len ? " " : "", text,
                               (int)((span.until_ms - span.from_ms) / 60000));
        assert_true(window_is_open(site->windows, span.from_ms));
        assert_true(window_is_open(site->windows, span.until_ms - 1));
    }
    assert_string_equal(seen->str, spans);
    site_free(site);
}

#define NEW_YORK "time_zone: America/New_York, "
#define SYDNEY "time_zone: Australia/Sydney, "
#define DAILY "repeat: daily, duration: 1h, "

TEST(a_repeat_keeps_its_wall_time_across_both_changeovers)
{
    setenv("TZ", "Asia/Kolkata", true);
    expect(NEW_YORK DAILY "start: 2027-03-13 08:00", "03-13 13:00+60 03-14 12:00+60");
    expect(NEW_YORK DAILY "start: 2027-11-06 08:00", "11-06 12:00+60 11-07 13:00+60");
    expect(SYDNEY DAILY "start: 2027-04-03 08:00", "04-02 21:00+60 04-03 22:00+60");
    expect(SYDNEY DAILY "start: 2027-10-02 08:00", "10-01 22:00+60 10-02 21:00+60");
    expect(NEW_YORK "repeat: weekly, duration: 2h, start: 2051-03-06T08:00",
           "03-06 13:00+120 03-13 12:00+120");
}

TEST(a_skipped_time_comes_an_hour_later_and_a_doubled_one_only_once)
{
    expect(NEW_YORK DAILY "start: 2027-03-13 02:30",
           "03-13 07:30+60 03-14 07:30+60 03-15 06:30+60");
    expect(NEW_YORK DAILY "start: 2027-03-14 02:30", "03-14 07:30+60 03-15 06:30+60");
    expect(NEW_YORK DAILY "start: 2027-11-06 01:30",
           "11-06 05:30+60 11-07 05:30+60 11-08 06:30+60");
    expect(SYDNEY DAILY "start: 2027-10-02 02:30", "10-01 16:30+60 10-02 16:30+60 10-03 15:30+60");
    expect(SYDNEY DAILY "start: 2027-04-03 02:30", "04-02 15:30+60 04-03 15:30+60 04-04 16:30+60");
    expect(NEW_YORK "repeat: hourly, duration: 5m, start: 2027-11-07 00:30",
           "11-07 04:30+5 11-07 05:30+5 11-07 06:30+5 11-07 07:30+5");
}

TEST(days_are_those_of_the_zone)
{
    expect(SYDNEY "repeat: weekdays, duration: 1h, start: 2027-01-08 08:00",
           "01-07 21:00+60 01-10 21:00+60");
    expect(NEW_YORK "repeat: weekends, duration: 1d, start: 2027-03-10",
           "03-13 05:00+1440 03-14 05:00+1380 03-20 04:00+1440");
    expect(NEW_YORK "start: 2027-11-07, end: 2027-11-08", "11-07 04:00+1500");
}

TEST(faults_are_named_with_their_line)
{
    static const char *const cases[][2] = {
        {"time_zone: Europe/Olso, start: 2027-01-01, duration: 1h", "did you mean 'Europe/Oslo'"},
        {"time_zone: berlin, start: 2027-01-01, duration: 1h", "did you mean 'Europe/Berlin'"},
        {"time_zone: UTC+2, start: 2027-01-01, duration: 1h", "there is no time zone"},
        {"time_zone: /etc/localtime, start: 2027-01-01, duration: 1h", "there is no time zone"},
        {"start: 2027-01-01, duration: 1h", "site:3: reservation r: its times need a zone"},
        {SYDNEY "start: 2027-02-30, duration: 1h", "is not a date"},
        {SYDNEY "start: 2027-02-03T10:00:00Z, duration: 1h", "a zone goes in 'time_zone'"},
        {SYDNEY "start: 2027-02-03", "either 'end' or 'duration'"},
        {SYDNEY "start: 2027-02-03, end: 2027-02-02", "must come after"},
        {SYDNEY "start: 2027-02-03, duration: 25h, repeat: daily", "repeats after 1-00:00:00"},
    };
    struct site *site = NULL;
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_fails(parse(cases[i][0], &site, &err), ERR_INVALID, cases[i][1]);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_repeat_keeps_its_wall_time_across_both_changeovers),
        cmocka_unit_test(a_skipped_time_comes_an_hour_later_and_a_doubled_one_only_once),
        cmocka_unit_test(days_are_those_of_the_zone),
        cmocka_unit_test(faults_are_named_with_their_line),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
