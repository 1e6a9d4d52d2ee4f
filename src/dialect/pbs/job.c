#include "dialect/pbs/job.h"

#include <inttypes.h>
#include <string.h>

#include "base/text.h"
#include "dialect/pbs/paths.h"
#include "dialect/pbs/values.h"
#include "model/chunks.h"
#include "model/job.h"

/* Hidden, so that they outlast `rm $TMPDIR/` with a star, and are not copied out with results. */
#define NODE_FILE ".pbs_nodefile"
#define GPU_FILE ".pbs_gpufile"

static const Chunk *chunk_of(const Job *job, const Piece *piece)
{
    const Resources *resources = job->request->resources;
    return resources->chunks[piece->chunk < resources->n_chunks ? piece->chunk : 0];
}

/* Only the chunks of select= and ncpus= have threads. */
static uint64_t lines_of(const Job *job, const Piece *piece)
{
    const Chunk *chunk = chunk_of(job, piece);
    return chunk->threads_per_rank ? (uint64_t)piece->copies * chunk->ranks_per_copy : piece->tasks;
}

void pbs_list_node_file(const Job *job, pbs_lines_fn *take, void *context)
{
    for (size_t i = 0; i < placement_piece_count(job->placement); i++) {
        Piece piece = placement_piece(job->placement, i);
        take(context, job->placement->shares[piece.share]->node, lines_of(job, &piece));
    }
}

static void add_ids(const struct dialect_facts *facts, struct variables *variables)
{
    const Job *job = facts->job;
    AUTO_BUF struct buf id = {0};
    pbs_format_job_id(&id, job);
    variables_set(variables, "PBS_JOBID", id.data);
    variables_set(variables, "PBS_JOBNAME", job->request->name);
    if (!job->array)
        return;
    buf_truncate(&id, 0);
    pbs_format_id(&id, job->array->id, "", job->request->batch->cluster);
    variables_set(variables, "PBS_ARRAY_ID", id.data);
    variables_set(variables, "PBS_ARRAY_INDEX", job->array->tasks);
    variables_set(variables, "PBS_ARRAYID", job->array->tasks);
    if (dialect_of(job) == DIALECT__TORQUE)
        variables_set(
            variables, "PBS_JOBNAME",
            arena_printf(variables->arena, "%s-%s", job->request->name, job->array->tasks));
}

/* Of the first chunk on this node. */
static void add_sizes(const struct dialect_facts *facts, struct variables *variables)
{
    const Job *job = facts->job;
    Piece piece = placement_piece(job->placement, 0);
    for (size_t i = 1; piece.share != facts->position && i < placement_piece_count(job->placement);
         i++)
        piece = placement_piece(job->placement, i);
    uint32_t threads = chunk_of(job, &piece)->threads_per_rank;
    uint32_t cpus = piece.cpus / GREATER(piece.copies, 1);
    dialect_set_number(variables, "NCPUS", threads ? threads : cpus);
    if (dialect_of(job) == DIALECT__PBS_PRO)
        dialect_set_number(variables, "OMP_NUM_THREADS", threads ? threads : cpus);
    dialect_set_number(variables, "PBS_NP", job_size(job).cpus);
    dialect_set_number(variables, "PBS_NUM_NODES", job->placement->n_shares);
    dialect_set_number(variables, "PBS_NUM_PPN", job->placement->shares[0]->cpus);
    if (job->request->time_limit_s > 0)
        dialect_set_number(variables, "PBS_WALLTIME", (uint64_t)job->request->time_limit_s);
}

void pbs_add_plain_variables(const struct dialect_facts *facts, struct variables *variables)
{
    const Job *job = facts->job;
    const char *folder =
        job->request->batch->starts_in_tmp ? variables_get(variables, "TMPDIR") : NULL;
    add_ids(facts, variables);
    add_sizes(facts, variables);
    variables_set(variables, "PBS_JOBDIR", folder ? folder : job->owner->home);
    variables_set(variables, "PBS_QUEUE", job->placement->partition);
    variables_set(variables, "PBS_O_QUEUE", job->placement->partition);
    variables_set(variables, "PBS_SERVER", facts->cluster);
    variables_set(variables, "PBS_O_SERVER", facts->cluster);
    variables_default(variables, "PBS_O_HOME", job->owner->home);
    variables_default(variables, "PBS_O_LOGNAME", job->owner->user_name);
    variables_default(variables, "PBS_O_WORKDIR", job->request->batch->submit_folder);
    variables_set(variables, "PBS_NODEFILE", dialect_file_path(variables, NODE_FILE));
    if (job_size(job).gpus)
        variables_set(variables, "PBS_GPUFILE", dialect_file_path(variables, GPU_FILE));
    dialect_set_number(variables, "PBS_NODENUM", facts->position);
    const char *first = facts->step ? variables_get(variables, PBS_FIRST_TASK_VARIABLE) : NULL;
    uint64_t line = facts->rank + (first ? strtoull(first, NULL, 10) : 0);
    dialect_set_number(variables, "PBS_VNODENUM", line);
    dialect_set_number(variables, "PBS_TASKNUM", first ? line + 2 : 1);
    variables_unset(variables, PBS_FIRST_TASK_VARIABLE);
}

static bool ends_with(const char *text, const char *end)
{
    size_t length = strlen(text);
    return length >= strlen(end) && strcmp(text + length - strlen(end), end) == 0;
}

/* Libraries that are built for PBS would call its task manager, and the rest would see one node
 * or call ssh. Both kinds are given the node file and a remote shell that starts steps. */
static void point_launchers(const struct dialect_facts *facts, struct variables *variables)
{
    const char *shell =
        arena_printf(variables->arena, "%s/" PBS_REMOTE_SHELL, facts->program_folder);
    const char *hosts = dialect_file_path(variables, NODE_FILE);
    const struct {
        const char *name;
        const char *value;
    } defaults[] = {
        {"OMPI_MCA_orte_default_hostfile", hosts},
        {"OMPI_MCA_plm_rsh_agent", shell},
        {"OMPI_MCA_plm", "^tm"},
        {"OMPI_MCA_ras", "^tm"},
        {"PRTE_MCA_prte_default_hostfile", hosts},
        {"PRTE_MCA_plm_ssh_agent", shell},
        {"PRTE_MCA_plm", "^tm"},
        {"PRTE_MCA_ras", "^pbs"},
    };
    for (size_t i = 0; i < COUNT_OF(defaults); i++)
        variables_default(variables, defaults[i].name, defaults[i].value);
    static const char *const hydras[] = {"HYDRA_LAUNCHER", "I_MPI_HYDRA_BOOTSTRAP"};
    for (size_t i = 0; i < COUNT_OF(hydras); i++) {
        if (variables_get(variables, hydras[i]))
            continue;
        variables_set(variables, arena_printf(variables->arena, "%s_EXEC", hydras[i]), shell);
        variables_unset(variables,
                        i ? "I_MPI_HYDRA_BOOTSTRAP_EXEC_EXTRA_ARGS" : "HYDRA_LAUNCHER_EXTRA_ARGS");
    }
}

static void add_variables(const struct dialect_facts *facts, struct variables *variables)
{
    bool interactive = facts->job->request->interactive;
    pbs_add_plain_variables(facts, variables);
    variables_set(variables, "PBS_ENVIRONMENT", interactive ? "PBS_INTERACTIVE" : "PBS_BATCH");
    if (!interactive)
        variables_set(variables, "ENVIRONMENT", "BATCH");
    point_launchers(facts, variables);
}

static void add_lines(void *text, const char *node, uint64_t lines)
{
    for (uint64_t i = 0; i < lines; i++)
        buf_printf(text, "%s\n", node);
}

static enum err_code write_files(const struct dialect_facts *facts,
                                 const struct variables *variables, struct err *err)
{
    const Placement *placement = facts->job->placement;
    AUTO_BUF struct buf text = {0};
    pbs_list_node_file(facts->job, add_lines, &text);
    TRY(dialect_write_file(variables, NODE_FILE, &text, err));
    buf_truncate(&text, 0);
    for (size_t i = 0; i < placement->n_shares; i++)
        for (size_t gpu = 0; gpu < placement->shares[i]->n_gpus; gpu++)
            buf_printf(&text, "%s-gpu%u\n", placement->shares[i]->node,
                       placement->shares[i]->gpus[gpu]);
    return text.len ? dialect_write_file(variables, GPU_FILE, &text, err) : ERR_NONE;
}

/* PBS_O_* tell of the submitter, so qsub renews them; and NCPUS is often the user's own. */
static bool describes_job(const char *entry)
{
    static const char *const starts[] = {
        "PBS_ARRAY",     "PBS_ENVIRONMENT=", "PBS_GPUFILE=",  "PBS_JOB",
        "PBS_NODEFILE=", "PBS_NODENUM=",     "PBS_NP=",       "PBS_NUM_",
        "PBS_QUEUE=",    "PBS_TASKNUM=",     "PBS_VNODENUM=", "PBS_WALLTIME=",
    };
    for (size_t i = 0; *entry == 'P' && i < COUNT_OF(starts); i++)
        if (text_starts_with(entry, starts[i]))
            return true;
    return ends_with(entry, "/" PBS_REMOTE_SHELL) || ends_with(entry, "/" NODE_FILE);
}

const struct dialect pbs_dialect = {
    .add_variables = add_variables,
    .write_files = write_files,
    .describes_job = describes_job,
    .stream_path = pbs_stream_path,
};
