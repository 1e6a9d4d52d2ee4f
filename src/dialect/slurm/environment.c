#include "dialect/slurm/environment.h"

#include <string.h>
#include <unistd.h>

#include "base/number.h"
#include "base/text.h"
#include "dialect/slurm/dependency.h"
#include "dialect/slurm/display.h"
#include "dialect/slurm/gpu_variables.h"
#include "dialect/slurm/gres.h"
#include "model/components.h"
#include "model/job.h"

#define DEFAULT_PATH "/usr/local/bin:/usr/bin:/bin:/usr/local/sbin:/usr/sbin:/sbin"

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

static const StepShare *step_share(const struct environment_facts *facts)
{
    return facts->step->shares[facts->share];
}

static size_t job_tasks_on(const struct environment_facts *facts, size_t node)
{
    size_t crowd = job_crowd(facts->job);
    size_t nodes = facts->job->placement->n_shares;
    if (crowd)
        return crowd / nodes + (node < crowd % nodes);
    return facts->job->placement->shares[node]->tasks;
}

static size_t job_cpus_on(const struct environment_facts *facts, size_t node)
{
    return facts->job->placement->shares[node]->cpus;
}

static size_t step_tasks_on(const struct environment_facts *facts, size_t node)
{
    return facts->step->shares[node]->n_ranks;
}

/* "2(x3),1" */
static bool counts_by_node(struct buf *out, const struct environment_facts *facts, size_t nodes,
                           size_t (*count_on)(const struct environment_facts *, size_t))
{
    for (size_t first = 0, next = 0; first < nodes; first = next) {
        size_t count = count_on(facts, first);
        while (next < nodes && count_on(facts, next) == count)
            next++;
        if (first > 0)
            buf_add_char(out, ',');
        number(out, count);
        if (next - first > 1)
            buf_printf(out, "(x%zu)", next - first);
    }
    return true;
}

static bool step_node_list(struct buf *out, const Step *step)
{
    slurm_format_step_nodes(out, step);
    return true;
}

static bool step_task_count(struct buf *out, const Step *step)
{
    size_t tasks = 0;
    for (size_t i = 0; i < step->n_shares; i++)
        tasks += step->shares[i]->n_ranks;
    return number(out, tasks);
}

static bool rank_list(struct buf *out, const StepShare *share)
{
    for (size_t i = 0; i < share->n_ranks; i++) {
        if (i > 0)
            buf_add_char(out, ',');
        number(out, share->ranks[i]);
    }
    return true;
}

static bool step_cpus_per_task(struct buf *out, const struct environment_facts *facts)
{
    uint32_t cpus = step_cpus_of_rank(facts->step, step_share(facts)->ranks[facts->local]);
    return (cpus > 1 || first_chunk(facts->job)->cpus_per_task) && number(out, cpus);
}

static bool node_list(struct buf *out, const Job *job)
{
    placement_format_nodes(out, job->placement);
    return true;
}

static bool task_count(struct buf *out, const Job *job)
{
    const Chunk *chunk = first_chunk(job);
    if (job_crowd(job))
        return number(out, job_crowd(job));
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
VALUE(pid, number(out, (uint64_t)facts->pid))
VALUE(id, number(out, job->id))
VALUE(job_name, text_if_given(out, job->request->name))
VALUE(account, text_if_given(out, job->request->account))
VALUE(qos, text_if_given(out, job->request->qos))
VALUE(reservation, text_if_given(out, job->request->resources->reservation))
VALUE(partition, text_if_given(out, job->placement->partition))
VALUE(user, text_if_given(out, job->owner->user_name))
VALUE(uid, number(out, job->owner->uid))
VALUE(gid, number(out, job->owner->gid))
VALUE(dependency, dependencies(out, job->dependencies))
VALUE(restarts, number_if_given(out, job->attempt))
VALUE(start_time, number_if_given(out, (uint64_t)job->start_ms / 1000))
VALUE(end_time, number_if_given(out, (uint64_t)job_expected_end_ms(job, job->suspend_ms) / 1000))
VALUE(submit_folder, text_if_given(out, job->request->batch->submit_folder))
VALUE(container, text_if_given(out, job->request->batch->container_image))
VALUE(submit_host, text_if_given(out, job->request->batch->submit_host))
VALUE(node, text_if_given(out, first_share(job)->node))
VALUE(nodes, node_list(out, job))
VALUE(node_count, number(out, job->placement->n_shares))
VALUE(cpus_here, number(out, first_share(job)->cpus))
VALUE(cpus_by_node, counts_by_node(out, facts, job->placement->n_shares, job_cpus_on))
VALUE(tasks_by_node, counts_by_node(out, facts, job->placement->n_shares, job_tasks_on))
VALUE(tasks, task_count(out, job))
VALUE(tasks_per_node,
      number_if_given(out, first_chunk(job)->crowd ? first_chunk(job)->crowd->tasks_per_node
                                                   : first_chunk(job)->tasks_per_node))
VALUE(socket_tasks, number_if_given(out, first_chunk(job)->tasks_per_socket))
VALUE(core_tasks, number_if_given(out, first_chunk(job)->tasks_per_core))
VALUE(cpus_per_task, number_if_given(out, first_chunk(job)->cpus_per_task))
VALUE(node_memory, memory_per_node(out, job))
VALUE(cpu_memory, memory_per_cpu(out, job))
VALUE(gpus, slurm_format_gpus_option(out, first_chunk(job), GRES_BASIS__IN_ALL))
VALUE(node_gpus, slurm_format_gpus_option(out, first_chunk(job), GRES_BASIS__ON_EACH_NODE))
VALUE(task_gpus, slurm_format_gpus_option(out, first_chunk(job), GRES_BASIS__FOR_EACH_TASK))
VALUE(gpu_cpus, number_if_given(out, first_chunk(job)->cpus_per_gpu))
VALUE(gpu_tasks, number_if_given(out, first_chunk(job)->tasks_per_gpu))
VALUE(gpu_memory, number_if_given(out, gpus_memory_mib(first_chunk(job))))
VALUE(licences, slurm_format_licences(out, job->request->resources))
VALUE(array_id, (job->array && number(out, job->array->id)))
VALUE(array_task, (job->array && text_if_given(out, job->array->tasks)))
VALUE(array_first, (job->array && number(out, job->array->first)))
VALUE(array_last, (job->array && number(out, job->array->last)))
VALUE(array_step, (job->array && number(out, GREATER(job->array->step, 1))))
VALUE(array_count, (job->array && number(out, job->array->count)))
VALUE(step_id, number(out, facts->step->id))
VALUE(step_node, text_if_given(out, step_share(facts)->node))
VALUE(step_node_id, number(out, facts->share))
VALUE(step_nodes, step_node_list(out, facts->step))
VALUE(step_node_count, number(out, facts->step->n_shares))
VALUE(step_cpus_here, number_if_given(out, step_share(facts)->n_cpus))
VALUE(step_tasks, step_task_count(out, facts->step))
VALUE(step_tasks_by_node, counts_by_node(out, facts, facts->step->n_shares, step_tasks_on))
VALUE(ranks_here, rank_list(out, step_share(facts)))
VALUE(rank, number(out, step_share(facts)->ranks[facts->local]))
VALUE(local_rank, number(out, facts->local))

enum {
    SCRIPT = 1 << FOR_SCRIPT,
    ALLOCATION = 1 << FOR_ALLOCATION,
    TASK = 1 << FOR_TASK,
    JOB = SCRIPT | ALLOCATION,
    ALL = JOB | TASK,
    EACH = TASK << 1, /* a heterogeneous job has it for each component too */
};

/* A step id goes to tasks alone: Open MPI takes it to mean that wire-up is on offer. */
static const struct variable {
    const char *name; /* with its equals sign */
    value_fn *value;
    unsigned audiences;
} table[] = {
    {"ENVIRONMENT=", batch, SCRIPT},
    {"HOSTNAME=", node, SCRIPT},
    {"SLURMD_NODENAME=", node, SCRIPT},
    {"SLURM_ARRAY_JOB_ID=", array_id, ALL},
    {"SLURM_ARRAY_TASK_COUNT=", array_count, ALL},
    {"SLURM_ARRAY_TASK_ID=", array_task, ALL},
    {"SLURM_ARRAY_TASK_MAX=", array_last, ALL},
    {"SLURM_ARRAY_TASK_MIN=", array_first, ALL},
    {"SLURM_ARRAY_TASK_STEP=", array_step, ALL},
    {"SLURM_CLUSTER_NAME=", cluster, ALL},
    {"SLURM_CONTAINER=", container, JOB},
    {"SLURM_CPUS_ON_NODE=", cpus_here, SCRIPT},
    {"SLURM_CPUS_PER_GPU=", gpu_cpus, JOB | EACH},
    {"SLURM_CPUS_PER_TASK=", cpus_per_task, JOB | EACH},
    {"SLURM_GPUS=", gpus, JOB | EACH},
    {"SLURM_GPUS_PER_NODE=", node_gpus, JOB | EACH},
    {"SLURM_GPUS_PER_TASK=", task_gpus, JOB | EACH},
    {"SLURM_GTIDS=", zero, SCRIPT},
    {"SLURM_JOBID=", id, ALL},
    {"SLURM_JOB_ACCOUNT=", account, ALL | EACH},
    {"SLURM_JOB_CPUS_PER_NODE=", cpus_by_node, ALL | EACH},
    {"SLURM_JOB_DEPENDENCY=", dependency, ALL},
    {"SLURM_JOB_END_TIME=", end_time, ALL},
    {"SLURM_JOB_GID=", gid, ALL},
    {"SLURM_JOB_ID=", id, ALL | EACH},
    {"SLURM_JOB_LICENSES=", licences, ALL},
    {"SLURM_JOB_NAME=", job_name, ALL | EACH},
    {"SLURM_JOB_NODELIST=", nodes, ALL | EACH},
    {"SLURM_JOB_NUM_NODES=", node_count, ALL | EACH},
    {"SLURM_JOB_PARTITION=", partition, ALL | EACH},
    {"SLURM_JOB_START_TIME=", start_time, ALL},
    {"SLURM_JOB_QOS=", qos, ALL | EACH},
    {"SLURM_JOB_RESERVATION=", reservation, ALL | EACH},
    {"SLURM_JOB_UID=", uid, ALL},
    {"SLURM_JOB_USER=", user, ALL},
    {"SLURM_LOCALID=", zero, SCRIPT},
    {"SLURM_MEM_PER_CPU=", cpu_memory, JOB | EACH},
    {"SLURM_MEM_PER_GPU=", gpu_memory, JOB | EACH},
    {"SLURM_MEM_PER_NODE=", node_memory, JOB | EACH},
    {"SLURM_NNODES=", node_count, JOB},
    {"SLURM_NODEID=", zero, SCRIPT},
    {"SLURM_NODELIST=", nodes, ALL},
    {"SLURM_NPROCS=", tasks, JOB | EACH},
    {"SLURM_NTASKS=", tasks, JOB | EACH},
    {"SLURM_NTASKS_PER_GPU=", gpu_tasks, JOB | EACH},
    {"SLURM_NTASKS_PER_NODE=", tasks_per_node, JOB | EACH},
    {"SLURM_NTASKS_PER_CORE=", core_tasks, JOB | EACH},
    {"SLURM_NTASKS_PER_SOCKET=", socket_tasks, JOB | EACH},
    {"SLURM_PROCID=", zero, SCRIPT},
    {"SLURM_RESTART_COUNT=", restarts, ALL},
    {"SLURM_SUBMIT_DIR=", submit_folder, ALL},
    {"SLURM_SUBMIT_HOST=", submit_host, ALL},
    {"SLURM_TASKS_PER_NODE=", tasks_by_node, JOB | EACH},
    {"SLURM_TASK_PID=", pid, SCRIPT | TASK},
    {"SLURMD_NODENAME=", step_node, TASK},
    {"SLURM_CPUS_ON_NODE=", step_cpus_here, TASK},
    {"SLURM_CPUS_PER_TASK=", step_cpus_per_task, TASK},
    {"SLURM_GTIDS=", ranks_here, TASK},
    {"SLURM_LOCALID=", local_rank, TASK},
    {"SLURM_NODEID=", step_node_id, TASK},
    {"SLURM_PROCID=", rank, TASK},
    {"SLURM_NNODES=", step_node_count, TASK},
    {"SLURM_NPROCS=", step_tasks, TASK},
    {"SLURM_NTASKS=", step_tasks, TASK},
    {"SLURM_TASKS_PER_NODE=", step_tasks_by_node, TASK},
    {"SLURM_STEPID=", step_id, TASK},
    {"SLURM_STEP_ID=", step_id, TASK},
    {"SLURM_STEP_NODELIST=", step_nodes, TASK},
    {"SLURM_STEP_NUM_NODES=", step_node_count, TASK},
    {"SLURM_STEP_NUM_TASKS=", step_tasks, TASK},
    {"SLURM_STEP_TASKS_PER_NODE=", step_tasks_by_node, TASK},
};

/* How the names start that a job or step under Slurm itself may have besides. */
static const char *const other_job_variables[] = {
    "SLURM_CPU_BIND_", "SLURM_CPUS_PER_",   "SLURM_GPUS",        "SLURM_HET_",
    "SLURM_JOB_",      "SLURM_LAUNCH_NODE", "SLURM_MEM_PER_",    "SLURM_NODE_ALIASES=",
    "SLURM_PRIO_",     "SLURM_PTY_",        "SLURM_NTASKS_PER_", "SLURM_SRUN_COMM_",
    "SLURM_STEP",      "SLURM_TOPOLOGY_",   "SLURM_TRES_PER_",   "SLURM_WORKING_CLUSTER=",
};

/* `suffix` goes after each name. */
static void add_variables(struct buf *out, const struct environment_facts *facts, unsigned audience,
                          const char *suffix)
{
    for (size_t i = 0; i < COUNT_OF(table); i++) {
        if (!(table[i].audiences & audience))
            continue;
        size_t start = out->len;
        buf_add(out, table[i].name, strlen(table[i].name) - 1);
        buf_add_text(out, suffix);
        buf_add_char(out, '=');
        if (table[i].value(out, facts) && out->len - start < LONGEST_VARIABLE)
            buf_add_char(out, '\0');
        else
            buf_truncate(out, start);
    }
}

/* The plain names describe the first component, or all that a task's step is in. */
static void add_components(struct buf *out, const struct environment_facts *facts, size_t count)
{
    static const char *const words[] = {"HET", "PACK"};
    AUTO_ARENA struct arena arena = {0};
    struct environment_facts own = *facts;
    for (size_t i = 0; i < count; i++) {
        own.job = component_view(facts->job, i, &arena);
        for (size_t w = 0; w < COUNT_OF(words); w++)
            add_variables(out, &own, EACH, arena_printf(&arena, "_%s_GROUP_%zu", words[w], i));
    }
    for (size_t w = 0; w < COUNT_OF(words); w++) {
        buf_printf(out, "SLURM_%s_SIZE=%zu", words[w], count);
        buf_add_char(out, '\0');
    }
    const StepRequest *step = facts->audience == FOR_TASK ? facts->step->request : NULL;
    bool spans = step && step->n_parts != 1;
    Job *view = component_view(facts->job, step && !spans ? step->parts[0]->component : 0, &arena);
    view->id = facts->job->id;
    own.job = spans ? facts->job : view;
    add_variables(out, &own, 1U << facts->audience, "");
}

void environment_add_job_variables(struct buf *out, const struct environment_facts *facts)
{
    size_t count = components_count(facts->job->request->resources);
    if (count)
        add_components(out, facts, count);
    else
        add_variables(out, facts, 1U << facts->audience, "");
}

static bool is_of_component(const char *entry, const char *suffix)
{
    return text_starts_with(entry, "SLURM_") &&
           memmem(entry, strcspn(entry, "="), suffix, strlen(suffix));
}

bool environment_describes_job(const char *entry)
{
    for (size_t i = 0; i < COUNT_OF(table); i++)
        if (*entry == *table[i].name && text_starts_with(entry, table[i].name))
            return true;
    for (size_t i = 0; *entry == 'S' && i < COUNT_OF(other_job_variables); i++)
        if (text_starts_with(entry, other_job_variables[i]))
            return true;
    return gpu_variables_include(entry) || is_of_component(entry, "_HET_GROUP_") ||
           is_of_component(entry, "_PACK_");
}

bool environment_describes_step(const char *entry)
{
    return text_starts_with(entry, "SLURM_STEP") || text_starts_with(entry, "SLURM_CPU_BIND_");
}

static bool leads_to_slurm(const char *entry)
{
    return text_starts_with(entry, "SLURM_CONF");
}

void environment_hide_outer_slurm(struct variables *variables, const char *program_folder)
{
    variables_drop(variables, leads_to_slurm);
    const char *path = variables_get(variables, "PATH");
    const char *first = arena_printf(variables->arena, "%s:", program_folder);
    if (path && !text_starts_with(path, first))
        variables_set(variables, "PATH", arena_printf(variables->arena, "%s%s", first, path));
}

void environment_add_login_defaults(struct variables *variables, const Owner *owner,
                                    const char *program_folder)
{
    variables_default(variables, "HOME", owner->home);
    variables_default(variables, "USER", owner->user_name);
    variables_default(variables, "LOGNAME", owner->user_name);
    variables_default(variables, "SHELL", *owner->shell ? owner->shell : "/bin/sh");
    variables_default(variables, "PATH",
                      arena_printf(variables->arena, "%s:" DEFAULT_PATH, program_folder));
}

/* The path as it was given keeps its symbolic links, but $PWD may hold no "." or "..". */
void environment_set_working_folder(struct variables *variables, const char *folder)
{
    const char *ended = arena_printf(variables->arena, "%s/", folder);
    bool plain = !strstr(ended, "/./") && !strstr(ended, "/../") && !strstr(ended, "//");
    AUTO_FREE char *resolved = plain ? NULL : getcwd(NULL, 0);
    variables_set(variables, "PWD", resolved ? resolved : folder);
}
