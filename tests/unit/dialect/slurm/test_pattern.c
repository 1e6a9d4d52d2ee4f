#include "dialect/slurm/pattern.h"

#include "sample_launch.h"
#include "unit.h"

static void assert_expands(const Job *job, const char *pattern, const char *expected)
{
    AUTO_BUF struct buf out = {0};
    pattern_expand(&out, pattern, job);
    assert_string_equal(buf_text(&out), expected);
}

static void assert_path(const Job *job, enum job_stream stream, const char *expected)
{
    AUTO_BUF struct buf out = {0};
    pattern_stream_path(&out, job, stream);
    assert_string_equal(buf_text(&out), expected);
}

TEST(symbols_are_replaced_and_padded)
{
    AUTO_ARENA struct arena arena = {0};
    Job *job = sample_launch(&arena)->launch->job;
    assert_expands(job, "%j %J %A %a %x %u %N", "12 12 12 4294967294 name user n1");
    assert_expands(job, "%n %s %t %% %%j", "0 batch 0 % %j");
    assert_expands(job, "%5j %1j %3t %9x %20j", "00012 12 000 name 0000000012");
    assert_expands(job, "%q %4q 100% %4", "%q %4q 100% %4");
    assert_expands(job, "%99999999999999999999999j%", "%99999999999999999999999j%");
    job->request->name = "%j";
    assert_expands(job, "%x", "%j");
    job->placement = NULL;
    assert_expands(job, "%N-%j", "%N-12");
}

TEST(a_backslash_turns_symbols_off)
{
    AUTO_ARENA struct arena arena = {0};
    assert_expands(sample_launch(&arena)->launch->job, "q\\%j_\\\\x_%j\\", "q%j_\\x_%j");
}

TEST(paths_have_defaults_and_a_folder)
{
    AUTO_ARENA struct arena arena = {0};
    Job *job = sample_launch(&arena)->launch->job;
    assert_path(job, JOB_STDIN, "/dev/null");
    assert_path(job, JOB_STDERR, "/data/slurm-12.out");
    job->array = wire_new(&arena, &array_part__descriptor);
    job->array->id = 9;
    job->array->tasks = "3";
    assert_path(job, JOB_STDOUT, "/data/slurm-9_3.out");
    job->array->tasks = "3-5";
    assert_path(job, JOB_STDOUT, "/data/slurm-9_4294967294.out");

    Batch *batch = job->request->batch;
    batch->work_folder = "/100%j/";
    batch->output = "o%j";
    assert_path(job, JOB_STDERR, "/100%j/o12");
    batch->error = "/e%j";
    assert_path(job, JOB_STDERR, "/e12");
    job->request->batch = NULL;
    assert_path(job, JOB_STDOUT, "");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(symbols_are_replaced_and_padded),
        cmocka_unit_test(a_backslash_turns_symbols_off),
        cmocka_unit_test(paths_have_defaults_and_a_folder),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
