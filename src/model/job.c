#include "model/job.h"

#include <string.h>

#include "base/alloc.h"
#include "base/hostlist.h"
#include "base/strlist.h"
#include "model/chunks.h"
#include "model/gpus.h"

enum {
    STATUS_FOR_SIGNAL = 128
};

bool job_state_is_final(JobState state)
{
    return state >= JOB_STATE__COMPLETED;
}

bool job_state_is_active(JobState state)
{
    return state != JOB_STATE__PENDING && !job_state_is_final(state);
}

bool job_has_script_at(const Job *job, uint32_t position)
{
    return position == 0 && !job->request->interactive;
}

bool job_is_on_node(const Job *job, const char *node)
{
    for (size_t i = 0; job->placement && i < job->placement->n_shares; i++)
        if (strcmp(job->placement->shares[i]->node, node) == 0)
            return true;
    return false;
}

bool job_is_in_partition(const Job *job, const char *name)
{
    const Resources *resources = job->request->resources;
    const Placement *placement = job->placement;
    for (size_t i = 0; placement && resources->n_components && i < placement->n_pieces; i++)
        if (strcmp(placement->pieces[i]->partition, name) == 0)
            return true;
    if (placement)
        return strcmp(placement->partition, name) == 0;
    for (size_t i = 0; i < resources->n_components; i++)
        if (strings_contain(resources->components[i]->partitions,
                            resources->components[i]->n_partitions, name))
            return true;
    return strings_contain(resources->partitions, resources->n_partitions, name);
}

int64_t job_run_ms(const Job *job, int64_t now_ms)
{
    if (job->outcome)
        return job->outcome->run_ms;
    if (!job->start_ms)
        return 0;
    int64_t until_ms = job->end_ms ? job->end_ms : now_ms;
    if (job->suspend_ms)
        until_ms = job->suspend_ms;
    return GREATER(until_ms - job->start_ms - job->suspended_for_ms, 0);
}

int64_t job_waited_ms(const Job *job)
{
    int64_t since_ms = GREATER(GREATER(job->submit_ms, job->eligible_ms), job->returned_ms);
    return GREATER(job->start_ms - since_ms, 0);
}

int64_t job_expected_end_ms(const Job *job, int64_t now_ms)
{
    if (job->end_ms || !job->start_ms || job->request->time_limit_s == TIME_UNLIMITED)
        return job->end_ms;
    int64_t paused_ms = job->suspended_for_ms + (job->suspend_ms ? now_ms - job->suspend_ms : 0);
    return job->start_ms + paused_ms + job->request->time_limit_s * 1000;
}

uint32_t job_exit_status(const Job *job)
{
    if (job->outcome && job->outcome->signal)
        return STATUS_FOR_SIGNAL + job->outcome->signal;
    if (job->outcome && job->outcome->exit_status)
        return job->outcome->exit_status;
    return job->state != JOB_STATE__COMPLETED;
}

static uint64_t count_gpus(const Chunk *chunk, struct job_size size)
{
    struct gpu_need need = gpus_need(chunk);
    uint64_t lots = need.basis == GRES_BASIS__FOR_EACH_TASK ? size.tasks : size.nodes;
    return (need.lots ? (uint64_t)need.lots : lots) * (uint64_t)need.lot_size;
}

struct job_size job_chunk_size(const Chunk *chunk)
{
    struct job_size size = {.nodes = GREATER(chunk->min_nodes, 1), .tasks = chunk->tasks};
    uint64_t per_node = chunk->tasks_per_node;
    if (!size.tasks)
        size.tasks = size.nodes * GREATER(per_node, 1);
    else if (per_node)
        size.nodes = GREATER(size.nodes, (size.tasks + per_node - 1) / per_node);
    size.cpus = GREATER(size.tasks * GREATER(chunk->cpus_per_task, 1),
                        size.nodes * chunk->min_cpus_per_node);
    size.gpus = chunk->n_gres ? count_gpus(chunk, size) : 0;
    size.cpus = GREATER(size.cpus, size.gpus * chunk->cpus_per_gpu);
    if (chunk->memory_basis == MEMORY_BASIS__PER_GPU)
        size.memory_mib = size.gpus * chunk->memory_mib;
    else if (chunk->memory_basis == MEMORY_BASIS__PER_NODE)
        size.memory_mib = size.nodes * chunk->memory_mib;
    else if (chunk->memory_basis == MEMORY_BASIS__PER_CPU)
        size.memory_mib = size.cpus * chunk->memory_mib;
    return size;
}

static void add_size(struct job_size *sum, struct job_size part)
{
    sum->nodes += part.nodes;
    sum->tasks += part.tasks;
    sum->cpus += part.cpus;
    sum->memory_mib += part.memory_mib;
    sum->gpus += part.gpus;
}

struct job_size job_requested_size(const Resources *resources)
{
    struct job_size size = {0};
    uint64_t apart = 0;
    for (size_t i = 0; i < resources->n_chunks; i++) {
        Chunk chunk = resources_chunk(resources, i);
        struct job_size one = job_chunk_size(&chunk);
        uint64_t copies = GREATER(chunk.copies, 1);
        add_size(&size, (struct job_size){0, one.tasks * copies, one.cpus * copies,
                                          one.memory_mib * copies, one.gpus * copies});
        apart += resources->arrangement == ARRANGEMENT__ARRANGE_SCATTERED ? chunk.copies : 0;
        size.nodes = GREATER(GREATER(size.nodes, one.nodes), apart);
    }
    return size;
}

struct job_size job_size(const Job *job)
{
    if (!job->placement)
        return job_requested_size(job->request->resources);
    struct job_size size = {0};
    for (size_t i = 0; i < job->placement->n_shares; i++) {
        const Share *share = job->placement->shares[i];
        add_size(&size,
                 (struct job_size){1, share->tasks, share->cpus, share->memory_mib, share->n_gpus});
    }
    return size;
}

void placement_format_nodes(struct buf *out, const Placement *placement)
{
    if (!placement)
        return;
    AUTO_FREE char **names = xcalloc(placement->n_shares, sizeof *names);
    for (size_t i = 0; i < placement->n_shares; i++)
        names[i] = placement->shares[i]->node;
    hostlist_format(out, names, placement->n_shares);
}

void outcome_keep_worse(Outcome *outcome, uint32_t exit_status, uint32_t signal)
{
    if (signal > outcome->signal ||
        (signal == outcome->signal && exit_status > outcome->exit_status)) {
        outcome->exit_status = exit_status;
        outcome->signal = signal;
    }
}

bool job_empties_output(const Job *job, OpenMode mode)
{
    return mode == OPEN_MODE__TRUNCATE || (mode != OPEN_MODE__APPEND && job->attempt == 0);
}

bool owner_is_in_group(const Owner *owner, uint32_t gid)
{
    for (size_t i = 0; i < owner->n_groups; i++)
        if (owner->groups[i] == gid)
            return true;
    return owner->gid == gid;
}

uint64_t job_crowd(const Job *job)
{
    const Chunk *chunk = job->request->resources->chunks[0];
    if (!chunk->crowd || chunk->tasks)
        return 0;
    return chunk->crowd->tasks ? chunk->crowd->tasks
                               : chunk->crowd->tasks_per_node * job_size(job).nodes;
}
