#include "dialect/slurm/environment.h"

#include "base/number.h"
#include "base/text.h"
#include "dialect/slurm/dependency.h"
#include "model/job.h"

/* The kernel refuses to start a program with a longer one, as a huge dependency list would be. */
enum {
    LONGEST_VARIABLE = 128 << 10
};

/* Appends a variable's value. False if this job does not get the variable. */
typedef bool value_fn(struct buf *out, const struct environment_facts *facts);

static bool number(struct buf *out, uint64_t value)
{
    number_format(out, value, 0);
    return true;
}

static bool number_if_given(struct buf *out, uint64_t value)
{
    return value && number(out, value);
}

static bool text_if_given(struct buf *out, const char *text)
{
    buf_add_text(out, text);
    return *text;
}

static const Chunk *first_chunk(const Job *job)
{
    return job->request->resources->chunks[0];
}

static const Share *first_share(const Job *job)
{
    return job->placement->shares[0];
}

static uint32_t share_tasks(const Share *share)
{
    return share->tasks;
}

static uint32_t share_cpus(const Share *share)
{
    return share->cpus;
}

/* "2(x3),1" */
static bool counts_by_node(struct buf *out, const Placement *placement,
                           uint32_t (*count_of)(const Share *))
{
    for (size_t first = 0, next = 0; first < placement->n_shares; first = next) {
        uint32_t count = count_of(placement->shares[first]);
        while (next < placement->n_shares && count_of(placement->shares[next]) == count)
            next++;
        if (first > 0)
            buf_add_char(out, ',');
        number(out, count);
        if (next - first > 1)
            buf_printf(out, "(x%zu)", next - first);
    }
    return true;
}

static bool node_list(struct buf *out, const Job *job)
{
    placement_format_nodes(out, job->placement);
    return true;
}

static bool task_count(struct buf *out, const Job *job)
{
    const Chunk *chunk = first_chunk(job);
    return (chunk->tasks || chunk->tasks_per_node) && number(out, job_size(job).tasks);
}

static bool memory_per_node(struct buf *out, const Job *job)
{
    const Chunk *chunk = first_chunk(job);
    if (chunk->memory_basis == MEMORY_BASIS__PER_NODE)
        return number(out, chunk->memory_mib);
    return chunk->memory_basis == MEMORY_BASIS__WHOLE_NODE &&
           number(out, first_share(job)->memory_mib);
}

static bool memory_per_cpu(struct buf *out, const Job *job)
{
    const Chunk *chunk = first_chunk(job);
    if (chunk->memory_basis == MEMORY_BASIS__PER_CPU)
        return number(out, chunk->memory_mib);
    const Share *share = first_share(job);
    return chunk->memory_basis == MEMORY_BASIS__MEMORY_BASIS_DEFAULT &&
           number_if_given(out, share->memory_mib / GREATER(share->cpus, 1));
}

static bool dependencies(struct buf *out, const Dependencies *list)
{
    size_t before = out->len;
    slurm_format_dependencies(out, list);
    return out->len > before;
}

#define VALUE(name, expression) \
    static bool name(struct buf *out, const struct environment_facts *facts) \
    { \
        UNUSED const Job *job = facts->job; \
        return expression; \
    }

VALUE(batch, text_if_given(out, "BATCH"))
VALUE(zero, number(out, 0))
VALUE(cluster, text_if_given(out, facts->cluster))
VALUE(script_pid, number(out, (uint64_t)facts->script_pid))
VALUE(id, number(out, job->id))
VALUE(job_name, text_if_given(out, job->request->name))
VALUE(account, text_if_given(out, job->request->account))
VALUE(partition, text_if_given(out, job->placement->partition))
VALUE(user, text_if_given(out, job->owner->user_name))
VALUE(uid, number(out, job->owner->uid))
VALUE(gid, number(out, job->owner->gid))
VALUE(dependency, dependencies(out, job->dependencies))
VALUE(restarts, number_if_given(out, job->attempt))
VALUE(start_time, number_if_given(out, (uint64_t)job->start_ms / 1000))
VALUE(end_time, number_if_given(out, (uint64_t)job_expected_end_ms(job, job->suspend_ms) / 1000))
VALUE(submit_folder, text_if_given(out, job->request->batch->submit_folder))
VALUE(submit_host, text_if_given(out, job->request->batch->submit_host))
VALUE(node, text_if_given(out, first_share(job)->node))
VALUE(nodes, node_list(out, job))
VALUE(node_count, number(out, job->placement->n_shares))
VALUE(cpus_here, number(out, first_share(job)->cpus))
VALUE(cpus_by_node, counts_by_node(out, job->placement, share_cpus))
VALUE(tasks_by_node, counts_by_node(out, job->placement, share_tasks))
VALUE(tasks, task_count(out, job))
VALUE(tasks_per_node, number_if_given(out, first_chunk(job)->tasks_per_node))
VALUE(cpus_per_task, number_if_given(out, first_chunk(job)->cpus_per_task))
VALUE(node_memory, memory_per_node(out, job))
VALUE(cpu_memory, memory_per_cpu(out, job))
VALUE(array_id, (job->array && number(out, job->array->id)))
VALUE(array_task, (job->array && text_if_given(out, job->array->tasks)))
VALUE(array_first, (job->array && number(out, job->array->first)))
VALUE(array_last, (job->array && number(out, job->array->last)))
VALUE(array_step, (job->array && number(out, GREATER(job->array->step, 1))))
VALUE(array_count, (job->array && number(out, job->array->count)))

static const struct variable {
    const char *name; /* with its equals sign */
    value_fn *value;
} variables[] = {
    {"ENVIRONMENT=", batch},
    {"HOSTNAME=", node},
    {"SLURMD_NODENAME=", node},
    {"SLURM_ARRAY_JOB_ID=", array_id},
    {"SLURM_ARRAY_TASK_COUNT=", array_count},
    {"SLURM_ARRAY_TASK_ID=", array_task},
    {"SLURM_ARRAY_TASK_MAX=", array_last},
    {"SLURM_ARRAY_TASK_MIN=", array_first},
    {"SLURM_ARRAY_TASK_STEP=", array_step},
    {"SLURM_CLUSTER_NAME=", cluster},
    {"SLURM_CPUS_ON_NODE=", cpus_here},
    {"SLURM_CPUS_PER_TASK=", cpus_per_task},
    {"SLURM_GTIDS=", zero},
    {"SLURM_JOBID=", id},
    {"SLURM_JOB_ACCOUNT=", account},
    {"SLURM_JOB_CPUS_PER_NODE=", cpus_by_node},
    {"SLURM_JOB_DEPENDENCY=", dependency},
    {"SLURM_JOB_END_TIME=", end_time},
    {"SLURM_JOB_GID=", gid},
    {"SLURM_JOB_ID=", id},
    {"SLURM_JOB_NAME=", job_name},
    {"SLURM_JOB_NODELIST=", nodes},
    {"SLURM_JOB_NUM_NODES=", node_count},
    {"SLURM_JOB_PARTITION=", partition},
    {"SLURM_JOB_START_TIME=", start_time},
    {"SLURM_JOB_UID=", uid},
    {"SLURM_JOB_USER=", user},
    {"SLURM_LOCALID=", zero},
    {"SLURM_MEM_PER_CPU=", cpu_memory},
    {"SLURM_MEM_PER_NODE=", node_memory},
    {"SLURM_NNODES=", node_count},
    {"SLURM_NODEID=", zero},
    {"SLURM_NODELIST=", nodes},
    {"SLURM_NPROCS=", tasks},
    {"SLURM_NTASKS=", tasks},
    {"SLURM_NTASKS_PER_NODE=", tasks_per_node},
    {"SLURM_PROCID=", zero},
    {"SLURM_RESTART_COUNT=", restarts},
    {"SLURM_SUBMIT_DIR=", submit_folder},
    {"SLURM_SUBMIT_HOST=", submit_host},
    {"SLURM_TASKS_PER_NODE=", tasks_by_node},
    {"SLURM_TASK_PID=", script_pid},
};

/* How the names start that a job or step under Slurm itself may have besides. */
static const char *const other_job_variables[] = {
    "SLURM_CPU_BIND_", "SLURM_CPUS_PER_",   "SLURM_GPUS",        "SLURM_HET_",
    "SLURM_JOB_",      "SLURM_LAUNCH_NODE", "SLURM_MEM_PER_",    "SLURM_NODE_ALIASES=",
    "SLURM_PRIO_",     "SLURM_PTY_",        "SLURM_NTASKS_PER_", "SLURM_SRUN_COMM_",
    "SLURM_STEP",      "SLURM_TOPOLOGY_",   "SLURM_TRES_PER_",   "SLURM_WORKING_CLUSTER=",
};

void environment_add_job_variables(struct buf *out, const struct environment_facts *facts)
{
    for (size_t i = 0; i < COUNT_OF(variables); i++) {
        size_t start = out->len;
        buf_add_text(out, variables[i].name);
        if (variables[i].value(out, facts) && out->len - start < LONGEST_VARIABLE)
            buf_add_char(out, '\0');
        else
            buf_truncate(out, start);
    }
}

bool environment_describes_job(const char *entry)
{
    for (size_t i = 0; i < COUNT_OF(variables); i++)
        if (*entry == *variables[i].name && text_starts_with(entry, variables[i].name))
            return true;
    for (size_t i = 0; *entry == 'S' && i < COUNT_OF(other_job_variables); i++)
        if (text_starts_with(entry, other_job_variables[i]))
            return true;
    return false;
}
