#include "unit.h"

#include "model/job.h"
#include "model/wire.h"

TEST(run_time_and_status_follow_the_record)
{
    Job job = JOB__INIT;
    job.start_ms = 1000;
    job.suspended_for_ms = 500;
    assert_int_equal(job_run_ms(&job, 4000), 2500);
    job.state = JOB_STATE__CANCELLED;
    assert_int_equal(job_exit_status(&job), 1);
    Outcome outcome = OUTCOME__INIT;
    outcome.signal = 9;
    job.outcome = &outcome;
    assert_int_equal(job_exit_status(&job), 137);
}

TEST(a_record_survives_the_wire_unless_cut)
{
    AUTO_ARENA struct arena arena = {0};
    AUTO_BUF struct buf bytes = {0};
    Job job = JOB__INIT;
    job.explanation = "why";
    const Job *copy = wire_copy(&arena, &job);
    assert_string_equal(copy->explanation, "why");
    wire_pack(&bytes, &job);
    assert_null(wire_unpack(&arena, &job__descriptor, bytes.data, bytes.len - 1));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(run_time_and_status_follow_the_record),
        cmocka_unit_test(a_record_survives_the_wire_unless_cut),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
