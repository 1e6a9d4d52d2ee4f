#include "dialect/slurm/task.h"

#include <inttypes.h>
#include <string.h>
#include <unistd.h>

#include "base/paths.h"
#include "dialect/dialect.h"
#include "dialect/slurm/environment.h"
#include "dialect/slurm/launchers.h"
#include "model/software.h"

static bool came_from_job(const struct variables *variables, const Job *job)
{
    const char *id = variables_get(variables, "SLURM_JOB_ID");
    if (!id)
        id = variables_get(variables, DIALECT_JOB_VARIABLE);
    return id && strcmp(id, arena_printf(variables->arena, "%" PRIu64, job->id)) == 0;
}

static void add_slurm_variables(const struct task_facts *facts, const char *program_folder,
                                struct variables *variables)
{
    const StepSetup *setup = facts->setup;
    launchers_point_at(program_folder, variables);

    struct environment_facts own = {
        .audience = FOR_TASK,
        .job = setup->job,
        .cluster = setup->cluster,
        .pid = getpid(),
        .step = setup->step,
        .share = setup->share,
        .local = facts->local,
    };
    AUTO_BUF struct buf entries = {0};
    environment_add_job_variables(&entries, &own);
    variables_put_strings(variables, entries.data, entries.len);
}

static struct dialect_facts facts_of_task(const struct task_facts *facts,
                                          const char *program_folder)
{
    const StepSetup *setup = facts->setup;
    const StepShare *share = setup->step->shares[setup->share];
    return (struct dialect_facts){setup->job,
                                  setup->cluster,
                                  program_folder,
                                  share->position,
                                  NULL,
                                  setup->step,
                                  share->ranks[facts->local]};
}

void task_fill_variables(const struct task_facts *facts, struct variables *variables)
{
    const StepSetup *setup = facts->setup;
    const Plan *plan = facts->plan;
    variables_append_strings(variables, (char *)plan->environment.data, plan->environment.len);
    variables_drop(variables, came_from_job(variables, setup->job) ? environment_describes_step
                                                                   : dialect_describes_job);
    AUTO_FREE char *program_folder = paths_program_folder();
    /* A script's steps have what the script has made of its own environment. */
    if (setup->in_allocation && setup->job->request->interactive)
        environment_hide_outer_slurm(variables, program_folder);
    if (plan->fresh_environment)
        environment_add_login_defaults(variables, setup->job->owner, program_folder);
    environment_set_working_folder(variables, plan->work_folder);
    if (plan->dialect == DIALECT__SLURM)
        add_slurm_variables(facts, program_folder, variables);
    for (size_t i = 0; i < plan->n_variables; i++)
        variables_put(variables, plan->variables[i]);
    for (size_t i = 0; i < setup->n_variables; i++)
        variables_put(variables, setup->variables[i]);
    struct dialect_facts own = facts_of_task(facts, program_folder);
    dialect_add_variables(&own, variables);
}

enum err_code task_wrap_command(const struct task_facts *facts, char ***arguments,
                                struct variables *variables, struct err *err)
{
    const StepSetup *setup = facts->setup;
    const Batch *batch = setup->job->request->batch;
    const char *stack = facts->plan->software_stack;
    AUTO_FREE char *program_folder = paths_program_folder();
    struct dialect_facts own = facts_of_task(facts, program_folder);
    TRY(dialect_write_files(&own, variables, err));
    struct software_wish wish = {
        .software = setup->software,
        .stack = *stack ? stack : batch->software_stack,
        .image = facts->plan->container_image,
        .has_gpus = setup->step->shares[setup->share]->n_gpus > 0,
        .program_folder = program_folder,
    };
    return software_wrap(&wish, arguments, variables, err);
}
