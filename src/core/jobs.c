#include "core/jobs.h"

#include <string.h>

#include "core/arrays.h"
#include "core/blobs.h"
#include "core/errands.h"
#include "core/gazette.h"
#include "core/holdings.h"
#include "core/interner.h"
#include "core/namesakes.h"
#include "core/quotas.h"
#include "core/review.h"
#include "core/shelves.h"
#include "core/steps.h"
#include "core/usage.h"
#include "model/job.h"
#include "model/staging.h"
#include "model/wire.h"

struct job *job_find(const struct core *core, uint64_t id)
{
    return g_tree_lookup(core->jobs, GSIZE_TO_POINTER(id));
}

int job_compare_ids(const void *a, const void *b)
{
    return COMPARE(((const struct job *)a)->record.id, ((const struct job *)b)->record.id);
}

static int compare_listed(const void *a, const void *b)
{
    return job_compare_ids(*(void *const *)a, *(void *const *)b);
}

GPtrArray *jobs_list_active(const struct core *core)
{
    GPtrArray *active = g_ptr_array_new();
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    for (size_t n = 0; n < core->site->node_count; n++)
        for (guint i = 0; i < core->nodes[n].jobs->len; i++)
            if (g_hash_table_add(seen, core->nodes[n].jobs->pdata[i]))
                g_ptr_array_add(active, core->nodes[n].jobs->pdata[i]);
    g_ptr_array_sort(active, compare_listed);
    return active;
}

uint64_t job_serial(const struct job *job)
{
    return job->member ? job->member->part.id : job->record.id;
}

uint64_t job_task_count(const struct job *job)
{
    return job->member ? indexset_count(&job->member->tasks) : 1;
}

const Job *job_record(struct job *job)
{
    if (job->member && !job->member->part.tasks) {
        struct buf text = {0};
        indexset_format(&text, &job->member->tasks);
        job->member->part.tasks = buf_take(&text);
    }
    return &job->record;
}

void job_set_begin(struct core *core, struct job *job, int64_t begin_ms)
{
    JobRequest request = *job->record.request;
    request.begin_ms = begin_ms;
    job_set_request(core, job, &request);
}

void job_explain(struct job *job, const char *sentence)
{
    if (job->record.explanation != protobuf_c_empty_string)
        free(job->record.explanation);
    job->record.explanation = *sentence ? xstrdup(sentence) : (char *)protobuf_c_empty_string;
}

struct job *job_add(struct core *core, const Job *record, struct indexset *tasks)
{
    struct job *job = xcalloc(1, sizeof *job);
    job->record = *record;
    job->record.base = (ProtobufCMessage)PROTOBUF_C_MESSAGE_INIT(&job__descriptor);
    job->record.explanation = (char *)protobuf_c_empty_string;
    job_explain(job, record->explanation);
    job->record.owner = intern(core->interner, record->owner);
    job->record.request = intern(core->interner, record->request);
    job->record.payload_hashes = intern(core->interner, record->payload_hashes);
    job->record.dependencies = wire_clone(record->dependencies);
    job->record.placement = wire_clone(record->placement);
    job->record.outcome = wire_clone(record->outcome);
    job->record.series = wire_clone(record->series);
    job->record.billing = wire_clone(record->billing);
    job->record.staging = wire_clone(record->staging);
    job->record.preemption = wire_clone(record->preemption);
    job->record.last_preemption = wire_clone(record->last_preemption);
    blobs_hold(core->blobs, record->payload_hashes);
    if (record->array)
        array_join(core, job, record->array, tasks);
    g_tree_insert(core->jobs, GSIZE_TO_POINTER(record->id), job);
    return job;
}

static void drop_shape(struct core *core, struct job *job)
{
    if (job->entry.shape)
        queue_release_shape(core->queue, g_steal_pointer(&job->entry.shape));
}

void job_remove(struct core *core, struct job *job)
{
    job_unindex(core, job);
    review_forget(core, job);
    steps_drop(core, job);
    drop_shape(core, job);
    if (job->changed_link.data)
        g_queue_unlink(&core->changed_jobs, &job->changed_link);
    g_tree_remove(core->jobs, GSIZE_TO_POINTER(job->record.id));
    if (job->member)
        array_leave(core, job);
    blobs_release(core->blobs, job->record.payload_hashes, &core->changes);
    intern_release(core->interner, job->record.owner);
    intern_release(core->interner, job->record.request);
    intern_release(core->interner, job->record.payload_hashes);
    job_explain(job, "");
    free(job->record.dependencies);
    free(job->record.placement);
    free(job->record.outcome);
    free(job->record.series);
    free(job->record.billing);
    free(job->record.staging);
    free(job->record.preemption);
    free(job->record.last_preemption);
    free(job);
}

void job_set_request(struct core *core, struct job *job, const JobRequest *request)
{
    JobRequest *old = job->record.request;
    job->record.request = intern(core->interner, request);
    intern_release(core->interner, old);
    drop_shape(core, job);
}

struct amount job_held(const struct job *job, const Share *share)
{
    return (struct amount){job->record.suspend_ms ? 0 : share->cpus, (int64_t)share->memory_mib,
                           (int64_t)share->tmp_mib, gpu_set_of(share->gpus, share->n_gpus)};
}

struct node *job_node(const struct core *core, const struct job *job, uint32_t position)
{
    size_t node = site_find_node(core->site, job->record.placement->shares[position]->node);
    return node == SITE_NOT_FOUND ? NULL : &core->nodes[node];
}

uint32_t job_position_on(const struct job *job, const struct node *node)
{
    uint32_t position = 0;
    while (strcmp(job->record.placement->shares[position]->node, node->status->name) != 0)
        position++;
    return position;
}

static void book(struct core *core, struct job *job, bool holding)
{
    usage_book(core, job, holding);
    statistics_count(core, job, holding);
    if (!job_state_is_active(job->record.state))
        return;
    core->active_jobs += holding ? 1 : -1;
    if (job->record.request->errand)
        errands_book(core, job, holding);
    (holding ? holdings_take : holdings_give_back)(core, job);
    if (job->record.resuming && holding)
        g_ptr_array_add(core->resuming, job);
    else if (job->record.resuming)
        g_ptr_array_remove(core->resuming, job);
}

void job_unindex(struct core *core, struct job *job)
{
    review_withdraw(core, job);
    book(core, job, false);
    namesakes_remove(core, job);
    shelves_remove(core, job);
    if (job->member)
        array_uncount(job);
}

void job_index_unreviewed(struct core *core, struct job *job)
{
    book(core, job, true);
    if (job->member)
        array_count(job);
    namesakes_add(core, job);
    shelves_add(core, job);
    if (job->record.state != JOB_STATE__PENDING)
        drop_shape(core, job);
}

void job_index_as_stored(struct core *core, struct job *job)
{
    job_index_unreviewed(core, job);
    review(core, job);
}

void jobs_set_aside(struct core *core)
{
    for (GTreeNode *node = g_tree_node_first(core->jobs); node; node = g_tree_node_next(node)) {
        struct job *job = g_tree_node_value(node);
        review_withdraw(core, job);
        usage_book(core, job, false);
        if (job->holding)
            holdings_give_back(core, job);
        drop_shape(core, job);
    }
}

void jobs_take_up(struct core *core)
{
    quotas_follow_site(core);
    core->job_changes++;
    for (GTreeNode *node = g_tree_node_first(core->jobs); node; node = g_tree_node_next(node)) {
        struct job *job = g_tree_node_value(node);
        usage_book(core, job, true);
        if (job_state_is_active(job->record.state))
            holdings_take(core, job);
    }
    for (GTreeNode *node = g_tree_node_first(core->jobs); node; node = g_tree_node_next(node)) {
        struct job *job = g_tree_node_value(node);
        if (job->record.state == JOB_STATE__PENDING || job_is_staging_out(&job->record))
            review(core, job);
    }
    queue_judge_afresh(core->queue);
}

void job_mark_changed(struct core *core, struct job *job)
{
    core->job_changes++;
    gazette_note(core, GAZETTE_JOB, job->record.id);
    if (job->changed_link.data || core->sink.stores_no_jobs)
        return;
    job->changed_link.data = job;
    g_queue_push_tail_link(&core->changed_jobs, &job->changed_link);
}

void job_index(struct core *core, struct job *job)
{
    job_mark_changed(core, job);
    job_index_as_stored(core, job);
}

void job_touch(struct core *core, struct job *job)
{
    job_mark_changed(core, job);
    review(core, job);
}

void job_store(struct core *core, struct job *job)
{
    if (!job->changed_link.data)
        return;
    g_queue_unlink(&core->changed_jobs, &job->changed_link);
    job->changed_link.data = NULL;
    changes_put_job(&core->changes, job_record(job));
}

struct job *job_split(struct core *core, struct job *job, const struct indexset *wanted)
{
    if (!indexset_overlaps(&job->member->tasks, wanted))
        return NULL;
    if (indexset_contains_all(wanted, &job->member->tasks))
        return job;

    job_unindex(core, job);
    struct indexset taken = {0};
    indexset_take(&job->member->tasks, wanted, &taken);
    free(g_steal_pointer(&job->member->part.tasks));
    Job record = job->record;
    record.id = core->next_job_id++;
    struct job *part = job_add(core, &record, &taken);
    if (job->entry.shape)
        part->entry.shape = shape_share(job->entry.shape);
    job_index(core, part);
    job_index(core, job);
    return part;
}
