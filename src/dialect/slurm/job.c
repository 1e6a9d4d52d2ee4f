/* job.c - Slurm's side of dialect/dialect.h. */
#include <unistd.h>

#include "dialect/dialect.h"
#include "dialect/slurm/environment.h"
#include "dialect/slurm/launchers.h"
#include "dialect/slurm/pattern.h"

static void add_variables(const struct dialect_facts *facts, struct variables *variables)
{
    /* A task's depend on its step, and come from task.h. */
    if (facts->step)
        return;
    struct environment_facts own = {facts->job, facts->cluster, getpid(),
                                    facts->script_path ? FOR_SCRIPT : FOR_ALLOCATION};
    if (facts->script_path)
        launchers_point_at(facts->program_folder, variables);
    AUTO_BUF struct buf entries = {0};
    environment_add_job_variables(&entries, &own);
    variables_put_strings(variables, entries.data, entries.len);
}

const struct dialect slurm_dialect = {
    .add_variables = add_variables,
    .describes_job = environment_describes_job,
    .stream_path = pattern_stream_path,
};
