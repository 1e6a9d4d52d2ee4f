#include "unit.h"

#include "dialect/slurm/job_id.h"

static bool names(struct slurm_id_index index, uint64_t id, uint64_t array_id, char *tasks,
                  const char *step)
{
    ArrayPart array = ARRAY_PART__INIT;
    array.id = array_id;
    array.tasks = tasks;
    Job job = JOB__INIT;
    job.id = id;
    job.array = array_id ? &array : NULL;
    return slurm_job_ids_name(index, &job, step);
}

TEST(ids_in_any_order_name_their_jobs_tasks_and_steps)
{
    AUTO_ARENA struct arena arena = {0};
    struct slurm_job_ids ids = {0};
    assert_succeeds(slurm_parse_job_ids("30_7.batch,9,31.1,30_[2-3].0,5.batch,30_12,20_*.2", &arena,
                                        &ids, &err));
    struct slurm_id_index index = slurm_index_job_ids(&ids, &arena);
    assert_true(names(index, 9, 0, "", NULL) && names(index, 9, 0, "", "4"));
    assert_true(names(index, 5, 0, "", "batch") && !names(index, 5, 0, "", NULL));
    assert_false(names(index, 6, 0, "", "batch"));
    assert_true(names(index, 33, 30, "7", "batch") && !names(index, 33, 30, "7", "0"));
    assert_true(names(index, 32, 30, "3", "0") && !names(index, 34, 30, "4", "0"));
    assert_true(names(index, 31, 30, "1", "1"));
    assert_true(names(index, 30, 30, "10-15", NULL) && !names(index, 30, 30, "13-15", NULL));
    assert_true(names(index, 21, 20, "0", "2") && !names(index, 21, 20, "0", "1"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(ids_in_any_order_name_their_jobs_tasks_and_steps),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
