/* What the passing of time does to the inventory. The rig starts at 2027-01-15 08:00 UTC. */
#include "asks.h"
#include "core/state.h"

#define HOUR_MS (INT64_C(60) * 60 * 1000)
#define DAY_MS (24 * HOUR_MS)
#define SITE_WITH(keys) "cluster: rig\nnodes: [{names: n1, cpus: 4, memory: 4G, " keys "}]\n"

static void restart(struct rig *rig, const char *site)
{
    rig_crash(rig, site);
    rig_connect(rig);
    rig_settle(rig);
}

static Cover cover_of_n1(struct rig *rig)
{
    Call call = CALL__INIT;
    ListInventory query = LIST_INVENTORY__INIT;
    call.body_case = CALL__BODY_LIST_INVENTORY;
    call.list_inventory = &query;
    return rig_call(rig, ALICE, call)->inventory->assets[0]->cover;
}

RIG_TEST(a_notice_goes_at_each_lead_and_at_the_sites_midnight)
{
    restart(rig, SITE_WITH("warranty_ends: 2027-02-24") "time_zone: America/Chicago\n"
                                                        "inventory: {notice: [7d, 30d]}\n");
    int64_t over_ms = RIG_START_MS + 41 * DAY_MS - 2 * HOUR_MS;
    const int64_t due_ms[] = {over_ms - 30 * DAY_MS, over_ms - 7 * DAY_MS, over_ms};
    for (size_t i = 0; i < COUNT_OF(due_ms); i++) {
        rig_pass_ms(rig, due_ms[i] - 1 - rig->now_ms);
        assert_int_equal(rig->core->archive.notices, i);
        assert_int_equal(cover_of_n1(rig), COVER__COVER_WARRANTY);
        assert_int_equal(core_next_wake_ms(rig->core), due_ms[i]);
        rig_pass_ms(rig, 1);
        assert_int_equal(rig->core->archive.notices, i + 1);
        restart(rig, NULL);
    }
    assert_int_equal(cover_of_n1(rig), COVER__COVER_BEST_EFFORT);
    rig_pass_ms(rig, 400 * DAY_MS);
    assert_int_equal(rig->core->archive.notices, COUNT_OF(due_ms));
}

RIG_TEST(at_retirement_only_a_job_that_would_run_on_is_requeued)
{
    restart(rig, SITE_WITH("retires: 2027-01-15 10:00"));
    SUBMIT(.time_limit_s = 7200);
    SUBMIT(.cpus = 3);
    SUBMIT(.time_limit_s = 3600);
    rig_pass_ms(rig, 2 * HOUR_MS - 1);
    assert_job("2", "RUNNING");
    rig_pass_ms(rig, 1);
    assert_job("1", "RUNNING");
    assert_contains(rig_job(rig, "2")->explanation, "requeued when node n1 retired");
    assert_int_equal(cover_of_n1(rig), COVER__COVER_RETIRED);
    rig_exit(rig, "1", 0);
    assert_job("3", "NODES_UNAVAILABLE");
}

RIG_TEST(a_job_that_has_waited_too_long_is_not_started)
{
    restart(rig, SITE_WITH("retires: 2027-01-15 10:00"));
    SUBMIT(.cpus = 4, .time_limit_s = 3600);
    SUBMIT(.time_limit_s = 7000);
    SUBMIT(.time_limit_s = 600);
    rig_pass_ms(rig, HOUR_MS / 2);
    rig_exit(rig, "1", 0);
    assert_job("2", "NODES_RETIRING");
    assert_job("3", "RUNNING");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_notice_goes_at_each_lead_and_at_the_sites_midnight),
        cmocka_unit_test(at_retirement_only_a_job_that_would_run_on_is_requeued),
        cmocka_unit_test(a_job_that_has_waited_too_long_is_not_started),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
