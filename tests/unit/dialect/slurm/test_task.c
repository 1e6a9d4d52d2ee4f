#include "dialect/slurm/task.h"

#include "sample_launch.h"
#include "unit.h"

#define SENT(text) ((ProtobufCBinaryData){sizeof(text), (uint8_t *)(text)})

/* For task 2 of three, which is the second on the second node of step 5. */
static struct task_facts sample_task(struct arena *arena, ProtobufCBinaryData environment)
{
    StepSetup *setup = wire_new(arena, &step_setup__descriptor);
    setup->job = sample_launch(arena)->launch->job;
    sample_add_share(arena, setup->job, "n2", 2, 4);
    sample_add_share(arena, setup->job, "n3", 2, 4);
    Step *step = setup->step = wire_new(arena, &step__descriptor);
    step->id = 5;
    step->request = wire_new(arena, &step_request__descriptor);
    step->request->chunk = wire_new(arena, &chunk__descriptor);
    for (uint32_t i = 0; i < 2; i++) {
        StepShare *share = wire_new(arena, &step_share__descriptor);
        share->node = setup->job->placement->shares[i + 1]->node;
        for (uint32_t rank = i; rank <= 2 * i; rank++)
            ARENA_PUSH(arena, share->ranks, share->n_ranks, rank);
        ARENA_PUSH(arena, step->shares, step->n_shares, share);
    }
    setup->share = 1;
    Plan *plan = wire_new(arena, &plan__descriptor);
    plan->work_folder = "/usr";
    plan->environment = environment;
    return (struct task_facts){setup, plan, 1};
}

TEST(a_task_learns_its_place_in_the_step_and_the_job)
{
    AUTO_ARENA struct arena arena = {0};
    struct task_facts facts = sample_task(
        &arena, SENT("SLURM_JOB_ID=12\0SLURM_NTASKS=9\0SLURM_MEM_PER_NODE=7\0SLURM_STEP_GPUS=1"));
    struct variables variables = {&arena};
    task_fill_variables(&facts, &variables);
    const char *const expected[][2] = {
        {"SLURM_STEP_ID", "5"},       {"SLURM_PROCID", "2"},
        {"SLURM_LOCALID", "1"},       {"SLURM_NODEID", "1"},
        {"SLURMD_NODENAME", "n3"},    {"SLURM_GTIDS", "1,2"},
        {"SLURM_NTASKS", "3"},        {"SLURM_TASKS_PER_NODE", "1,2"},
        {"SLURM_NNODES", "2"},        {"SLURM_STEP_NODELIST", "n[2-3]"},
        {"SLURM_JOB_NUM_NODES", "3"}, {"SLURM_NODELIST", "n[1-3]"},
        {"SLURM_MEM_PER_NODE", "7"},  {"PWD", "/usr"},
    };
    for (size_t i = 0; i < COUNT_OF(expected); i++)
        assert_string_equal(variables_get(&variables, expected[i][0]), expected[i][1]);
    assert_null(variables_get(&variables, "SLURM_STEP_GPUS"));
}

TEST(nothing_about_another_job_reaches_a_task)
{
    AUTO_ARENA struct arena arena = {0};
    struct task_facts facts =
        sample_task(&arena, SENT("SLURM_JOB_ID=1\0SLURM_ARRAY_TASK_ID=4\0OWN=x"));
    struct variables variables = {&arena};
    task_fill_variables(&facts, &variables);
    assert_string_equal(variables_get(&variables, "SLURM_JOB_ID"), "12");
    assert_string_equal(variables_get(&variables, "OWN"), "x");
    assert_null(variables_get(&variables, "SLURM_ARRAY_TASK_ID"));
}

static bool has_word(char *const *words, const char *word)
{
    while (*words && strcmp(*words, word) != 0)
        words++;
    return *words;
}

TEST(a_container_gets_gpus_only_if_the_step_has_some)
{
    AUTO_ARENA struct arena arena = {0};
    struct task_facts facts = sample_task(&arena, SENT("A=1"));
    StepSetup *setup = (StepSetup *)facts.setup;
    setup->software = wire_new(&arena, &software__descriptor);
    setup->software->apptainer = "/bin/true";
    ((Plan *)facts.plan)->container_image = "docker://debian";
    for (size_t gpus = 0; gpus < 2; gpus++) {
        setup->step->shares[1]->n_gpus = gpus;
        char **words = (char *[]){"solver", NULL};
        struct err err;
        assert_int_equal(task_wrap_command(&facts, &words, &(struct variables){&arena}, &err),
                         ERR_NONE);
        assert_string_equal(words[0], "/bin/true");
        assert_true(has_word(words, "docker://debian") && has_word(words, "solver"));
        assert_int_equal(has_word(words, "--nv"), gpus);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_task_learns_its_place_in_the_step_and_the_job),
        cmocka_unit_test(nothing_about_another_job_reaches_a_task),
        cmocka_unit_test(a_container_gets_gpus_only_if_the_step_has_some),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
