/* Grid Engine's side of dialect/dialect.h. */
#include <inttypes.h>

#include "base/text.h"
#include "dialect/dialect.h"
#include "dialect/sge/paths.h"
#include "dialect/sge/record.h"
#include "dialect/sge/resources.h"
#include "model/job_number.h"

#define HOST_FILE "pe_hostfile"

static void add_task_variables(const Job *job, struct variables *variables)
{
    const ArrayPart *array = job->array;
    const struct {
        const char *name;
        uint32_t number;
    } rows[] = {
        {"SGE_TASK_ID", job_first_task(job)},
        {"SGE_TASK_FIRST", array ? array->first : 0},
        {"SGE_TASK_LAST", array ? sge_last_task(job) : 0},
        {"SGE_TASK_STEPSIZE", array ? array->step : 0},
    };
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        if (array)
            dialect_set_number(variables, rows[i].name, rows[i].number);
        else
            variables_set(variables, rows[i].name, "undefined");
    }
}

static void add_stream_paths(const Job *job, struct variables *variables)
{
    static const char *const names[] = {"SGE_STDIN_PATH", "SGE_STDOUT_PATH", "SGE_STDERR_PATH"};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        AUTO_BUF struct buf path = {0};
        sge_stream_path(&path, job, (enum job_stream)i);
        variables_set(variables, names[i], job->request->interactive ? "/dev/null" : path.data);
    }
}

/* MPI launchers run $SGE_ROOT/bin/$ARC/qrsh, which the build puts beside the programs. */
static void add_variables(const struct dialect_facts *facts, struct variables *variables)
{
    const Job *job = facts->job;
    const JobRequest *request = job->request;
    const char *root = arena_printf(variables->arena, "%s/sge", facts->program_folder);
    const char *temporary = variables_get(variables, "TMPDIR");
    const char *const texts[][2] = {
        {"ARC", SGE_ARCHITECTURE},
        {"ENVIRONMENT", "BATCH"},
        {"HOSTNAME", job->placement->shares[facts->position]->node},
        {"JOB_NAME", request->name},
        {"JOB_SCRIPT", facts->script_path},
        {"QUEUE", job->placement->partition},
        {"REQNAME", request->name},
        {"REQUEST", request->name},
        {"RESTARTED", job->attempt ? "1" : "0"},
        {"SGE_ACCOUNT", sge_account(request)},
        {"SGE_ARCH", SGE_ARCHITECTURE},
        {"SGE_BINARY_PATH", arena_printf(variables->arena, "%s/bin/" SGE_ARCHITECTURE, root)},
        {"SGE_CELL", "default"},
        {"SGE_CLUSTER_NAME", facts->cluster},
        {"SGE_CWD_PATH", request->batch->work_folder},
        {"SGE_JOB_SPOOL_DIR", temporary},
        {"SGE_O_HOST", request->batch->submit_host},
        {"SGE_O_WORKDIR", request->batch->submit_folder},
        {"SGE_ROOT", root},
        {"TMP", temporary},
    };
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        if (texts[i][1])
            variables_set(variables, texts[i][0], texts[i][1]);
    dialect_set_number(variables, "JOB_ID", job_number(job));
    dialect_set_number(variables, "NHOSTS", job->placement->n_shares);
    dialect_set_number(variables, "NQUEUES", job->placement->n_shares);
    dialect_set_number(variables, "NSLOTS", sge_slots(job));
    add_task_variables(job, variables);
    add_stream_paths(job, variables);
    variables_unset(variables, "PE");
    if (request->resources->parallel) {
        variables_set(variables, "PE", job->placement->environment);
        variables_set(variables, "PE_HOSTFILE", dialect_file_path(variables, HOST_FILE));
    }
}

static enum err_code write_files(const struct dialect_facts *facts,
                                 const struct variables *variables, struct err *err)
{
    const Placement *placement = facts->job->placement;
    if (!facts->job->request->resources->parallel)
        return ERR_NONE;
    AUTO_BUF struct buf hosts = {0};
    AUTO_BUF struct buf machines = {0};
    for (size_t i = 0; i < placement->n_shares; i++) {
        const char *node = placement->shares[i]->node;
        uint64_t slots = sge_slots_on(facts->job, i);
        buf_printf(&hosts, "%s %" PRIu64 " %s@%s UNDEFINED\n", node, slots, placement->partition,
                   node);
        for (uint64_t slot = 0; slot < slots; slot++)
            buf_printf(&machines, "%s\n", node);
    }
    TRY(dialect_write_file(variables, HOST_FILE, &hosts, err));
    return dialect_write_file(variables, "machines", &machines, err);
}

/* Names such as JOB_NAME and NSLOTS are left out: scripts of other dialects have their own. */
static bool describes_job(const char *entry)
{
    return text_starts_with(entry, "PE_HOSTFILE=") || text_starts_with(entry, "SGE_TASK_") ||
           text_starts_with(entry, "SGE_STD") || text_starts_with(entry, "SGE_JOB_SPOOL_DIR=");
}

const struct dialect sge_dialect = {
    .add_variables = add_variables,
    .write_files = write_files,
    .describes_job = describes_job,
    .stream_path = sge_stream_path,
};
