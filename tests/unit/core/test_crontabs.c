#include "asks.h"
#include "core/jobs/cron_times.h"
#include "dialect/slurm/crontab.h"

static CronTimes times_of(const char *text)
{
    CronTimes times = CRON_TIMES__INIT;
    assert_succeeds(slurm_read_cron_times(&text, &times, &err));
    return times;
}

static int64_t instant_of(const char *text)
{
    g_autoptr(GDateTime) instant = g_date_time_new_from_iso8601(text, NULL);
    return g_date_time_to_unix(instant) * 1000;
}

TEST(the_next_time_follows_crons_rules_and_the_zone)
{
    static const char *const cases[][3] = {
        {"* * * * *", "2030-01-01T10:00:00+01", "2030-01-01T10:01:00+01"},
        {"5/20 9-17/4 * * *", "2030-01-01T09:45:00+01", "2030-01-01T13:05:00+01"},
        {"0 0 * * fri-sun", "2030-01-05T00:00:01+01", "2030-01-06T00:00:00+01"},
        {"0 0 13 * 5", "2030-01-01T00:00:00+01", "2030-01-04T00:00:00+01"},
        {"0 0 */2 * 5", "2030-01-01T00:00:00+01", "2030-01-11T00:00:00+01"},
        {"0 0 29 FEB *", "2030-01-01T00:00:00+01", "2032-02-29T00:00:00+01"},
        {"@weekly", "2030-01-01T00:00:00+01", "2030-01-06T00:00:00+01"},
        {"30 2 * * *", "2030-03-31T00:00:00+01", "2030-03-31T03:30:00+02"},
        {"30 2 * * *", "2030-10-27T00:00:00+02", "2030-10-27T02:30:00+02"},
        {"30 2 * * *", "2030-10-27T02:30:05+02", "2030-10-28T02:30:00+01"},
    };
    g_autoptr(GTimeZone) zone = NULL;
    assert_succeeds(zone_load("Europe/Oslo", &zone, &err));
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        CronTimes times = times_of(cases[i][0]);
        assert_int_equal(cron_next_ms(&times, zone, instant_of(cases[i][1])),
                         instant_of(cases[i][2]));
    }
}

static enum err_code set_hourly_in(char *zone, struct rig *rig, enum who who, uint64_t job_id)
{
    CronTimes times = times_of("@hourly");
    CronEntry entry = CRON_ENTRY__INIT;
    entry.job_id = job_id;
    entry.times = &times;
    Crontab table = CRONTAB__INIT;
    table.text = (ProtobufCBinaryData){1, (uint8_t *)"x"};
    table.entries = (CronEntry *[]){&entry};
    table.n_entries = 1;
    table.time_zone = zone;
    Call call = CALL__INIT;
    call.body_case = CALL__BODY_SET_CRONTAB;
    call.set_crontab = &table;
    return reply_code(rig_call(rig, who, call));
}

static enum err_code set_hourly(struct rig *rig, enum who who, uint64_t job_id)
{
    return set_hourly_in("", rig, who, job_id);
}

enum {
    HOUR_MS = 3600000
};

RIG_TEST(an_entry_outlasts_failures_and_restarts_and_never_overlaps_itself)
{
    SUBMIT(ALICE, .hold = true, .no_requeue = true);
    assert_int_equal(set_hourly(rig, BOB, 1), ERR_INVALID);
    assert_int_not_equal(set_hourly_in("Nowhere/Land", rig, ALICE, 1), ERR_NONE);
    assert_int_equal(set_hourly(rig, ALICE, 1), ERR_NONE);
    assert_job("1", "BEGIN_TIME");
    rig_pass_ms(rig, HOUR_MS);
    rig_crash(rig, NULL);
    rig_connect(rig);
    rig_pass_ms(rig, HOUR_MS + 1000);
    assert_job("1", "RUNNING");
    rig_exit(rig, "1", 3);
    assert_int_equal(rig_job(rig, "1")->request->begin_ms, RIG_START_MS + INT64_C(3) * HOUR_MS);
    rig_pass_ms(rig, HOUR_MS);
    assert_int_equal(rig_job(rig, "1")->attempt, 1);

    SUBMIT(ALICE, .hold = true);
    assert_int_equal(set_hourly(rig, ALICE, 2), ERR_NONE);
    assert_job("1", "RUNNING");
    rig_exit(rig, "1", 0);
    assert_job("1", "COMPLETED");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_next_time_follows_crons_rules_and_the_zone),
        cmocka_unit_test(an_entry_outlasts_failures_and_restarts_and_never_overlaps_itself),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
