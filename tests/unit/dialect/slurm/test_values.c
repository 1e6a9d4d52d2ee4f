#include "unit.h"

#include <signal.h>
#include <time.h>

#include "base/signal_name.h"
#include "dialect/slurm/dependency.h"
#include "dialect/slurm/instants.h"
#include "dialect/slurm/values.h"
#include "model/job.h"

TEST(time_limits_round_up_to_minutes)
{
    static const struct {
        const char *text;
        int64_t seconds;
    } cases[] = {{"90", 5400},
                 {"0:01", 60},
                 {"1:01", 120},
                 {"1-2", 93600},
                 {"0:90:00", 5400},
                 {"0", TIME_UNLIMITED},
                 {"unlimited", TIME_UNLIMITED},
                 {"INFINITE", TIME_UNLIMITED}};
    int64_t seconds = 0;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_succeeds(slurm_parse_time_limit(cases[i].text, &seconds, &err));
        assert_int_equal(seconds, cases[i].seconds);
    }
    assert_fails(slurm_parse_time_limit("1h", &seconds, &err), ERR_INVALID, "'1h'");
}

TEST(node_ranges)
{
    uint32_t least = 0;
    uint32_t most = 0;
    assert_succeeds(slurm_parse_node_range("3", &least, &most, &err));
    assert_true(least == 3 && most == 3);
    assert_succeeds(slurm_parse_node_range("2-2K", &least, &most, &err));
    assert_true(least == 2 && most == 2048);
    assert_fails(slurm_parse_node_range("3-1", &least, &most, &err), ERR_INVALID, "less than");
    assert_fails(slurm_parse_node_range("2-", &least, &most, &err), ERR_INVALID, "node count");
    assert_fails(slurm_parse_node_range("4096m", &least, &most, &err), ERR_INVALID, "node count");
}

TEST(signals)
{
    uint32_t number = 0;
    assert_succeeds(signal_parse("sigUsr1", &number, &err));
    assert_int_equal(number, SIGUSR1);
    assert_succeeds(signal_parse("TERM", &number, &err));
    assert_int_equal(number, SIGTERM);
    assert_succeeds(signal_parse("40", &number, &err));
    assert_int_equal(number, 40);
    assert_fails(signal_parse("SIG", &number, &err), ERR_INVALID, "not a signal");
    assert_fails(signal_parse("999", &number, &err), ERR_INVALID, "not a signal");
}

/* 14:30 on 13 March 2027 in New York, the day before the clocks go forward. */
#define NOW_MS INT64_C(1804966200000)

static void check_instant(const char *text, enum slurm_tense tense, const char *expected)
{
    int64_t instant_ms = 0;
    assert_succeeds(slurm_parse_instant(text, NOW_MS, tense, &instant_ms, &err));
    time_t seconds = instant_ms / 1000;
    struct tm local;
    char shown[32];
    strftime(shown, sizeof shown, "%F %T", localtime_r(&seconds, &local));
    assert_string_equal(shown, expected);
}

TEST(instants)
{
    static const char *const cases[][3] = {
        {"now", "2027-03-13 14:30:00"},
        {"now+90", "2027-03-13 14:31:30"},
        {"NOW + 1hour", "2027-03-13 15:30:00"},
        {"now-2days", "2027-03-11 14:30:00"},
        {"today", "2027-03-13 00:00:00"},
        {"tomorrow teatime", "2027-03-14 16:00:00"},
        {"noon", "2027-03-14 12:00:00", "2027-03-13 12:00:00"},
        {"4:05 PM", "2027-03-13 16:05:00", "2027-03-12 16:05:00"},
        {"12:00:07am", "2027-03-14 00:00:07", "2027-03-13 00:00:07"},
        {"0313", "2027-03-13 00:00:00"},
        {"02/29", "2028-02-29 00:00:00", "2024-02-29 00:00:00"},
        {"1225-18:00", "2027-12-25 18:00:00", "2026-12-25 18:00:00"},
        {"010230", "2030-01-02 00:00:00"},
        {"1/2/30-8:15", "2030-01-02 08:15:00"},
        {"2099-07-02T03:04:05", "2099-07-02 03:04:05"},
    };
    setenv("TZ", "EST5EDT,M3.2.0,M11.1.0", 1);
    tzset();
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        check_instant(cases[i][0], SLURM_NEXT, cases[i][1]);
        check_instant(cases[i][0], SLURM_PAST, cases[i][cases[i][2] ? 2 : 1]);
    }
}

TEST(impossible_instants_are_refused)
{
    static const char *const cases[] = {
        "",           "soon",       "5",     "24:00", "13:00 PM", "10:60",          "noon 1:00",
        "2027-02-29", "2027-13-01", "02/30", "0000",  "now+",     "now+1fortnight", "now*2",
        "2027-01-02T"};
    int64_t instant_ms = 0;
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_fails(slurm_parse_instant(cases[i], NOW_MS, SLURM_NEXT, &instant_ms, &err),
                     ERR_INVALID, "is not");
}

TEST(dependencies_round_trip)
{
    static const char *const cases[][2] = {
        {"", ""},
        {"0", ""},
        {"7", "afterany:7"},
        {"afterok:1:2,afternotok:3_4,singleton", "afterok:1:2,afternotok:3_4,singleton"},
        {"after:12+5?aftercorr:9_*", "after:12+5?aftercorr:9"},
        {"AfterOK:5_[1-3:2](unfulfilled)", "afterok:5_1:5_3"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        AUTO_ARENA struct arena arena = {0};
        AUTO_BUF struct buf shown = {0};
        Dependencies *parsed = NULL;
        assert_succeeds(slurm_parse_dependencies(cases[i][0], &arena, &parsed, &err));
        slurm_format_dependencies(&shown, parsed);
        assert_string_equal(buf_text(&shown), cases[i][1]);
    }
}

TEST(met_dependencies_are_not_shown)
{
    AUTO_ARENA struct arena arena = {0};
    AUTO_BUF struct buf shown = {0};
    Dependencies *parsed = NULL;
    assert_succeeds(slurm_parse_dependencies("afterok:1:2,after:3+2", &arena, &parsed, &err));
    assert_int_equal(parsed->terms[2]->delay_s, 120);
    parsed->terms[0]->verdict = VERDICT__MET;
    parsed->terms[1]->verdict = VERDICT__NEVER;
    slurm_format_unmet_dependencies(&shown, parsed);
    assert_string_equal(buf_text(&shown), "afterok:2(failed),after:3+2(unfulfilled)");
}

TEST(bad_dependencies_are_refused)
{
    static const char *const cases[][2] = {
        {"afterok:", "a job id at the end"},
        {"whenever:1", "at 'whenever:1'"},
        {"1,2?3", "cannot be mixed"},
        {"afterok:0", "0 is not"},
        {"afterok:1_", "array task"},
        {"afterok:1x", "at 'x'"},
        {"afterok:1_[0-200000]", "limit of 20000"},
    };
    AUTO_ARENA struct arena arena = {0};
    Dependencies *parsed = NULL;
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_fails(slurm_parse_dependencies(cases[i][0], &arena, &parsed, &err),
                     ERR_BAD_DEPENDENCY, cases[i][1]);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(time_limits_round_up_to_minutes),
        cmocka_unit_test(node_ranges),
        cmocka_unit_test(signals),
        cmocka_unit_test(instants),
        cmocka_unit_test(impossible_instants_are_refused),
        cmocka_unit_test(dependencies_round_trip),
        cmocka_unit_test(met_dependencies_are_not_shown),
        cmocka_unit_test(bad_dependencies_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
