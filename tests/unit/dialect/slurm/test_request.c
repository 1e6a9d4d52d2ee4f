#include "unit.h"

#include <signal.h>

#include "dialect/slurm/command_options.h"
#include "dialect/slurm/directives.h"
#include "dialect/slurm/export.h"
#include "dialect/slurm/request.h"
#include "model/limits.h"

/* What a script with this one directive asks for. */
static Submit *build(struct arena *arena, const char *directive)
{
    AUTO_BUF struct buf script = {0};
    buf_printf(&script, "#!/bin/sh\n#SBATCH %s\n", directive);
    struct slurm_job_options options = {.arena = arena};
    struct slurm_request request = {.options = &options, .now_ms = 1000, .folder = "/here"};
    struct option_table table = slurm_command_table(SLURM_SBATCH, &(struct option_table){0}, arena);
    assert_succeeds(slurm_read_directives(&script, "s", &table, &options, &err));
    assert_succeeds(slurm_build_request(&request, &err));
    return request.submit;
}

static Chunk *build_chunk(struct arena *arena, const char *directive)
{
    return build(arena, directive)->request->resources->chunks[0];
}

TEST(shapes)
{
    AUTO_ARENA struct arena arena = {0};
    Chunk *chunk = build_chunk(&arena, "-N2-8 -n4 --tasks=3 -c5 --mincpus=6 -C a,b --mem=1.5G");
    assert_true(chunk->min_nodes == 2 && chunk->max_nodes == 4 && chunk->tasks == 4);
    assert_true(chunk->tasks_per_node == 3 && chunk->cpus_per_task == 5);
    assert_int_equal(chunk->min_cpus_per_node, 6);
    assert_string_equal(chunk->constraint, "a&b");
    assert_true(chunk->memory_basis == MEMORY_BASIS__PER_NODE && chunk->memory_mib == 1536);
    assert_int_equal(build_chunk(&arena, "-N2 -n1")->min_nodes, 1);
    assert_int_equal(build_chunk(&arena, "--mem=0")->memory_basis, MEMORY_BASIS__WHOLE_NODE);
    assert_int_equal(build_chunk(&arena, "--mem= --mem-per-cpu=9")->memory_basis,
                     MEMORY_BASIS__PER_CPU);
}

TEST(gpus_keep_their_basis)
{
    AUTO_ARENA struct arena arena = {0};
    Chunk *chunk = build_chunk(&arena, "-N2 --gpus=v100:5 --cpus-per-gpu=2 --mem-per-gpu=10");
    assert_int_equal(chunk->n_gres, 1);
    assert_string_equal(chunk->gres[0]->name, "gpu");
    assert_string_equal(chunk->gres[0]->type, "v100");
    assert_true(chunk->gres[0]->count == 5 && chunk->gres[0]->basis == GRES_BASIS__IN_ALL);
    assert_int_equal(chunk->cpus_per_gpu, 2);
    assert_true(chunk->memory_mib == 10 && chunk->memory_basis == MEMORY_BASIS__PER_GPU);
    assert_int_equal(build_chunk(&arena, "--gres=gpu:2k")->gres[0]->count, 2048);
    assert_int_equal(build_chunk(&arena, "--gres=none -G0 --gpus-per-node=a:0")->n_gres, 0);
}

TEST(the_rest_of_a_request)
{
    AUTO_ARENA struct arena arena = {0};
    JobRequest *job =
        build(&arena, "-D ./sub -o none --signal=B:usr2@9 --nice -b now+2 -w n2,n1,n2")->request;
    assert_string_equal(job->batch->work_folder, "/here/sub");
    assert_string_equal(job->batch->output, "/dev/null");
    assert_true(job->batch->warning->to_script && job->batch->warning->signal == SIGUSR2);
    assert_int_equal(job->batch->warning->seconds_before, 9);
    assert_true(job->nice == 100 && job->begin_ms == 3000);
    assert_string_equal(job->resources->required_nodes, "n[1-2]");

    WarningSignal *warning = build(&arena, "--signal=BUS")->request->batch->warning;
    assert_true(!warning->to_script && warning->signal == SIGBUS && warning->seconds_before == 60);

    Submit *array = build(&arena, "-a [1-9:2%3] --requeue --no-requeue");
    assert_string_equal(array->array_tasks, "1-9:2");
    assert_true(array->array_throttle == 3 && array->request->no_requeue);
}

static enum err_code read_mail_types(struct slurm_job_options *options, const char *value,
                                     size_t lines)
{
    struct option_table table =
        slurm_command_table(SLURM_SBATCH, &(struct option_table){0}, options->arena);
    int first = 0;
    struct err err;
    options->layer = SLURM_FROM_COMMAND_LINE;
    TRY(options_parse(&table, 2, (char *[]){"sbatch", "--mail-type=END", NULL}, options, &first,
                      &err));
    AUTO_BUF struct buf script = {0};
    buf_add_text(&script, "#SBATCH --mail-type=ALL\n");
    for (size_t i = 0; i < lines; i++)
        buf_printf(&script, "#SBATCH --mail-type=%s\n", value);
    return slurm_read_directives(&script, "s", &table, options, &err);
}

TEST(a_list_has_the_scripts_items_in_order_and_then_the_command_lines)
{
    AUTO_ARENA struct arena arena = {0};
    struct slurm_job_options options = {&arena};
    assert_succeeds(read_mail_types(&options, "NONE", 1));
    assert_string_equal(slurm_option_value(&options, SLURM_OPT_MAIL_TYPE), "ALL,NONE,END");
}

TEST(a_list_that_is_mentioned_without_end_is_refused_early)
{
    AUTO_ARENA struct arena arena = {0};
    struct slurm_job_options options = {&arena};
    assert_int_equal(read_mail_types(&options, "BEGIN", 10000), ERR_TOO_BIG);
    assert_in_range(arena.used, 1, 2 * LIMIT_REQUEST_BYTES);
}

TEST(export_lists)
{
    static const struct {
        const char *list;
        const char *expected;
        bool fresh;
    } cases[] = {
        {NULL, "A=1|AB=2|SLURM_X=3|", false},
        {"NONE", "SLURM_X=3|SLURM_EXPORT_ENV=NONE|", true},
        {"A,Z,C=x=y", "A=1|SLURM_X=3|C=x=y|SLURM_EXPORT_ENV=A,Z,C=x=y|", true},
        {"all,A=4,A='5,6'", "AB=2|SLURM_X=3|A='5,6'|SLURM_EXPORT_ENV=all,A=4,A='5,6'|", false},
    };
    char *variables[] = {"A=1", "AB=2", "SLURM_X=3", NULL};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        AUTO_BUF struct buf out = {0};
        bool fresh = false;
        assert_succeeds(slurm_export(cases[i].list, variables, &out, &fresh, &err));
        for (size_t at = 0; at < out.len; at++)
            if (!out.data[at])
                out.data[at] = '|';
        assert_string_equal(buf_text(&out), cases[i].expected);
        assert_int_equal(fresh, cases[i].fresh);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(shapes),
        cmocka_unit_test(gpus_keep_their_basis),
        cmocka_unit_test(the_rest_of_a_request),
        cmocka_unit_test(a_list_has_the_scripts_items_in_order_and_then_the_command_lines),
        cmocka_unit_test(a_list_that_is_mentioned_without_end_is_refused_early),
        cmocka_unit_test(export_lists),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
