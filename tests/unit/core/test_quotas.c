/* Quotas that hold jobs, where the clock or the order of reports matters. */
#include "asks.h"

#define SITE \
    RIG_SITE "filesystems: [{name: home, path: /home, scan: none,\n" \
             "  quota: {user: {soft_files: 10, files: 20, grace: 1h}}}]\n"

enum {
    HOUR_MS = 3600 * 1000
};

static void restart(struct rig *rig)
{
    rig_crash(rig, SITE);
    rig_connect(rig);
}

static enum err_code report(struct rig *rig, enum who who, uint64_t files, int64_t at_ms)
{
    Space space = SPACE__INIT;
    space.filesystem = "home";
    space.id = BOB;
    space.name = "bob";
    space.files = files;
    space.at_ms = at_ms;
    SpaceList list = SPACE_LIST__INIT;
    list.spaces = (Space *[]){&space};
    list.n_spaces = 1;
    Call call = {.body_case = CALL__BODY_RECORD_SPACE, .record_space = &list};
    return reply_code(rig_call(rig, who, call));
}

#define REPORT(files, at_ms) assert_int_equal(report(rig, ADMIN, files, at_ms), ERR_NONE)

/* Job 1 has all the CPUs, and job 2, which needs the file system, waits behind it. */
static void queue_a_job(struct rig *rig)
{
    restart(rig);
    SUBMIT(.who = CAROL, .nodes = 2, .cpus = 4);
    SUBMIT(.who = BOB);
    UPDATE(BOB, "2", FILESYSTEM_LIST, 0, "home");
}

RIG_TEST(a_queued_job_is_held_when_the_grace_ends_though_the_controller_restarted)
{
    queue_a_job(rig);
    REPORT(11, rig->now_ms);
    rig_pass_ms(rig, HOUR_MS / 2);
    REPORT(12, rig->now_ms);
    restart(rig);
    rig_pass_ms(rig, HOUR_MS / 2 - 1);
    assert_string_not_equal(rig_status(rig, "2"), "OVER_QUOTA");
    rig_pass_ms(rig, 1);
    rig_exit(rig, "1", 0);
    assert_job("2", "OVER_QUOTA");
    REPORT(10, rig->now_ms);
    assert_job("2", "RUNNING");
    REPORT(21, rig->now_ms);
    assert_job("2", "RUNNING");
}

RIG_TEST(a_long_scan_does_not_undo_a_later_recount)
{
    queue_a_job(rig);
    int64_t began_ms = rig->now_ms;
    REPORT(21, began_ms);
    assert_job("2", "OVER_QUOTA");
    rig_pass_ms(rig, 1000);
    REPORT(5, rig->now_ms);
    REPORT(21, began_ms);
    rig_exit(rig, "1", 0);
    assert_job("2", "RUNNING");
}

RIG_TEST(a_clock_that_is_ahead_does_not_shut_out_later_reports_and_users_make_none)
{
    queue_a_job(rig);
    REPORT(21, rig->now_ms + HOUR_MS);
    rig_exit(rig, "1", 0);
    assert_int_equal(report(rig, BOB, 0, rig->now_ms), ERR_DENIED);
    assert_job("2", "OVER_QUOTA");
    REPORT(0, rig->now_ms);
    assert_job("2", "RUNNING");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_queued_job_is_held_when_the_grace_ends_though_the_controller_restarted),
        cmocka_unit_test(a_long_scan_does_not_undo_a_later_recount),
        cmocka_unit_test(a_clock_that_is_ahead_does_not_shut_out_later_reports_and_users_make_none),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
