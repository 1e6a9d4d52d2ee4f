#include "dialect/slurm/environment.h"

#include "sample_launch.h"
#include "unit.h"

/* With a blank before and after each variable. */
static const char *variables_of(const Job *job, struct arena *arena)
{
    AUTO_BUF struct buf out = {0};
    environment_add_job_variables(&out, &(struct environment_facts){job, "lab", 77});
    for (size_t i = 0; i < out.len; i++) {
        assert_true(environment_describes_job(out.data + i));
        i += strlen(out.data + i);
        out.data[i] = ' ';
    }
    return arena_printf(arena, " %s", out.data);
}

TEST(a_plain_job_gets_only_what_applies)
{
    AUTO_ARENA struct arena arena = {0};
    const char *text = variables_of(sample_launch(&arena)->launch->job, &arena);
    assert_contains(text, " SLURM_JOB_ID=12 ");
    assert_contains(text, " SLURM_CLUSTER_NAME=lab ");
    assert_contains(text, " SLURM_TASK_PID=77 ");
    assert_contains(text, " SLURM_MEM_PER_CPU=100 ");
    const char *absent[] = {"NTASKS", "PER_TASK", "ARRAY", "DEPENDENCY", "RESTART", "MEM_PER_NODE"};
    for (size_t i = 0; i < COUNT_OF(absent); i++)
        assert_null(strstr(text, absent[i]));
}

TEST(counts_are_folded_by_node)
{
    AUTO_ARENA struct arena arena = {0};
    Job *job = sample_launch(&arena)->launch->job;
    sample_add_share(&arena, job, "n2", 2, 4);
    sample_add_share(&arena, job, "n3", 2, 4);
    sample_add_share(&arena, job, "n5", 1, 4);
    Chunk *chunk = job->request->resources->chunks[0];
    chunk->tasks = 6;
    chunk->memory_basis = MEMORY_BASIS__PER_NODE;
    chunk->memory_mib = 1024;
    job->attempt = 2;
    const char *text = variables_of(job, &arena);
    assert_contains(text, " SLURM_JOB_NODELIST=n[1-3,5] ");
    assert_contains(text, " SLURM_TASKS_PER_NODE=1,2(x2),1 ");
    assert_contains(text, " SLURM_JOB_CPUS_PER_NODE=1,4(x3) ");
    assert_contains(text, " SLURM_NTASKS=6 ");
    assert_contains(text, " SLURM_MEM_PER_NODE=1024 ");
    assert_contains(text, " SLURM_RESTART_COUNT=2 ");
    assert_null(strstr(text, "MEM_PER_CPU"));
}

TEST(settings_are_inherited_and_job_facts_are_not)
{
    assert_true(environment_describes_job("SLURM_ARRAY_TASK_ID=4"));
    assert_true(environment_describes_job("SLURM_STEP_ID=0"));
    assert_true(environment_describes_job("SLURM_JOB_QOS=normal"));
    assert_false(environment_describes_job("SLURM_EXPORT_ENV=NONE"));
    assert_false(environment_describes_job("SLURM_CPU_BIND=none"));
    assert_false(environment_describes_job("HOSTNAME_FILE=x"));
    assert_false(environment_describes_job(""));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_plain_job_gets_only_what_applies),
        cmocka_unit_test(counts_are_folded_by_node),
        cmocka_unit_test(settings_are_inherited_and_job_facts_are_not),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
