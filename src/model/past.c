#include "model/past.h"

#include <string.h>

#include "base/duration.h"
#include "base/hostlist.h"
#include "base/indexset.h"
#include "model/gpus.h"
#include "model/job.h"
#include "model/wire.h"

#define LATEST_MS (10 * DURATION_LONGEST_S * 1000)
#define MOST_MEMORY_MIB (UINT64_C(1) << 48)

static bool are_times_sound(const PastJob *past)
{
    if (past->submit_ms <= 0 || past->submit_ms > LATEST_MS || past->end_ms <= 0 ||
        past->end_ms > LATEST_MS || past->eligible_ms < 0 || past->eligible_ms > LATEST_MS)
        return false;
    return past->start_ms >= 0 && past->start_ms <= past->end_ms && past->run_ms >= 0 &&
           past->run_ms <= past->end_ms - past->start_ms && past->time_limit_s >= TIME_UNLIMITED &&
           past->time_limit_s <= DURATION_LONGEST_S;
}

static bool are_names_short(const PastJob *past)
{
    const char *names[] = {past->name,     past->account,          past->qos,
                           past->gpu_type, past->owner->user_name, past->owner->group_name};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (strlen(names[i]) > LIMIT_NAME_BYTES)
            return false;
    return strlen(past->partition) <= LIMIT_REQUEST_BYTES &&
           strlen(past->tasks) <= LIMIT_REQUEST_BYTES;
}

enum err_code past_check(const PastJob *past, size_t *node_count, struct err *err)
{
    if (!past->id || past->id > PAST_LARGEST_ID || past->array_id > PAST_LARGEST_ID)
        return err_set(err, ERR_INVALID, "the id is out of range");
    if (!past->owner || !*past->owner->user_name || strchr(past->owner->user_name, '\t'))
        return err_set(err, ERR_INVALID, "it has no user");
    if (!job_state_is_final(past->state) || past->state > JOB_STATE__PREEMPTED)
        return err_set(err, ERR_INVALID, "it has not ended");
    if (!are_times_sound(past))
        return err_set(err, ERR_INVALID, "its times are missing or out of order");
    if (!are_names_short(past))
        return err_set(err, ERR_TOO_BIG, "a name passes the limit of %d bytes", LIMIT_NAME_BYTES);
    AUTO_INDEXSET struct indexset tasks = {0};
    if (past->array_id)
        TRY(indexset_parse(&tasks, past->tasks, err));
    AUTO_STRLIST struct strlist nodes = {0};
    if (past->start_ms)
        TRY(hostlist_expand(past->nodes, &nodes, err));
    *node_count = nodes.count;
    if (past->start_ms && (!nodes.count || !past->cpus))
        return err_set(err, ERR_INVALID, "it ran on no nodes or CPUs");
    if (nodes.count > PAST_MOST_NODES || past->node_count > PAST_MOST_NODES ||
        past->cpus > LIMIT_COUNT || past->memory_mib > MOST_MEMORY_MIB ||
        past->gpus > (past->start_ms ? nodes.count * LIMIT_NODE_GPUS : LIMIT_COUNT))
        return err_set(err, ERR_TOO_BIG, "it has more nodes, CPUs, memory or GPUs than can be");
    return ERR_NONE;
}

static uint64_t part_of(uint64_t total, size_t position, size_t count)
{
    return total / count + (position < total % count);
}

static Placement *place(const PastJob *past, struct arena *arena)
{
    AUTO_STRLIST struct strlist nodes = {0};
    struct err err;
    if (!past->start_ms || hostlist_expand(past->nodes, &nodes, &err))
        return NULL;
    Placement *placement = wire_new(arena, &placement__descriptor);
    placement->partition = past->partition;
    for (size_t i = 0; i < nodes.count; i++) {
        Share *share = wire_new(arena, &share__descriptor);
        share->node = arena_strdup(arena, nodes.items[i]);
        share->tasks = share->cpus = (uint32_t)part_of(past->cpus, i, nodes.count);
        share->memory_mib = part_of(past->memory_mib, i, nodes.count);
        share->ended = true;
        for (uint32_t gpu = 0; gpu < part_of(past->gpus, i, nodes.count); gpu++) {
            ARENA_PUSH(arena, share->gpus, share->n_gpus, gpu);
            ARENA_PUSH(arena, share->gpu_types, share->n_gpu_types, past->gpu_type);
        }
        ARENA_PUSH(arena, placement->shares, placement->n_shares, share);
    }
    return placement;
}

static Resources *resources_of(const PastJob *past, size_t node_count, struct arena *arena)
{
    Chunk *chunk = wire_new(arena, &chunk__descriptor);
    chunk->min_nodes = chunk->max_nodes = (uint32_t)GREATER(node_count, 1);
    chunk->tasks = GREATER(past->cpus, 1);
    chunk->memory_mib = past->memory_mib / chunk->min_nodes;
    if (chunk->memory_mib)
        chunk->memory_basis = MEMORY_BASIS__PER_NODE;
    if (past->gpus) {
        Gres *gres = wire_new(arena, &gres__descriptor);
        gres->name = GRES_GPU;
        gres->type = past->gpu_type;
        gres->count = past->gpus;
        gres->basis = GRES_BASIS__IN_ALL;
        ARENA_PUSH(arena, chunk->gres, chunk->n_gres, gres);
    }
    Resources *resources = wire_new(arena, &resources__descriptor);
    ARENA_PUSH(arena, resources->chunks, resources->n_chunks, chunk);
    AUTO_STRLIST struct strlist partitions = {0};
    strlist_split(&partitions, past->partition, ",");
    for (size_t i = 0; i < LESSER(partitions.count, LIMIT_PARTITIONS_LISTED); i++)
        ARENA_PUSH(arena, resources->partitions, resources->n_partitions,
                   arena_strdup(arena, partitions.items[i]));
    return resources;
}

/* The bounds of the whole array are not in a log, so those of the record stand for them. */
static ArrayPart *array_part(const PastJob *past, struct arena *arena)
{
    AUTO_INDEXSET struct indexset tasks = {0};
    struct err err;
    if (!past->array_id || indexset_parse(&tasks, past->tasks, &err) || !tasks.run_count)
        return NULL;
    ArrayPart *part = wire_new(arena, &array_part__descriptor);
    part->id = past->array_id;
    part->tasks = past->tasks;
    part->first = tasks.runs[0].first;
    part->last = tasks.runs[tasks.run_count - 1].last;
    part->step = 1;
    part->count = (uint32_t)indexset_count(&tasks);
    return part;
}

Job *past_record(const PastJob *past, struct arena *arena)
{
    Job *job = wire_new(arena, &job__descriptor);
    job->id = past->id;
    job->imported = true;
    job->state = past->state;
    job->owner = past->owner;
    job->array = array_part(past, arena);
    job->placement = place(past, arena);
    job->submit_ms = past->submit_ms;
    job->eligible_ms = past->eligible_ms;
    job->start_ms = past->start_ms;
    job->end_ms = past->end_ms;
    job->cancelled_by_user = past->cancelled_by_user;
    job->cancelled_by_uid = past->cancelled_by_uid;
    if (job->placement) {
        job->suspended_for_ms = past->end_ms - past->start_ms - past->run_ms;
        job->outcome = wire_new(arena, &outcome__descriptor);
        job->outcome->exit_status = past->exit_status;
        job->outcome->signal = past->signal;
        job->outcome->run_ms = past->run_ms;
    }
    JobRequest *request = job->request = wire_new(arena, &job_request__descriptor);
    request->name = past->name;
    request->account = past->account;
    request->qos = past->qos;
    request->time_limit_s = past->time_limit_s ? past->time_limit_s : TIME_UNLIMITED;
    request->batch = wire_new(arena, &batch__descriptor);
    request->resources =
        resources_of(past, job->placement ? job->placement->n_shares : past->node_count, arena);
    return job;
}
