#include "core/jobs/jobs.h"

#include <string.h>

#include "core/accounts/usage.h"
#include "core/jobs/arrays.h"
#include "core/jobs/blobs.h"
#include "core/jobs/holdings.h"
#include "core/jobs/interner.h"
#include "core/jobs/namesakes.h"
#include "core/jobs/review.h"
#include "core/jobs/user_jobs.h"
#include "core/listing/change_feed.h"
#include "core/listing/shelves.h"
#include "core/steps/steps.h"
#include "core/storage/errands.h"
#include "model/job.h"
#include "model/staging.h"
#include "model/wire.h"
#include "model/wire_fields.h"

struct job *job_find(const struct core *core, uint64_t id)
{
    return job_table_find(&core->jobs, id);
}

int jobs_compare_ids(const void *a, const void *b)
{
    return COMPARE(((const struct job *)a)->record.id, ((const struct job *)b)->record.id);
}

uint64_t job_serial(const struct job *job)
{
    return job->member ? job->member->part.id : job->record.id;
}

uint64_t job_task_count(const struct job *job)
{
    return job->member ? indexset_count(&job->member->tasks) : 1;
}

const char *job_name(const struct job *job)
{
    return particulars_name(job->particulars);
}

Batch *job_batch(const struct job *job, struct arena *arena)
{
    return particulars_batch(job->particulars, arena);
}

const Batch *record_batch(const struct core *core, const Job *record, struct arena *arena)
{
    return record->request->batch ? record->request->batch
                                  : job_batch(job_find(core, record->id), arena);
}

void job_spell_tasks(struct job *job)
{
    if (!job->member || job->member->part.tasks)
        return;
    struct buf text = {0};
    indexset_format(&text, &job->member->tasks);
    job->member->part.tasks = buf_take(&text);
}

Job *job_brief_record(struct job *job, struct arena *arena)
{
    job_spell_tasks(job);
    Job *record = arena_copy(arena, &job->record, sizeof *record);
    record->request = arena_copy(arena, record->request, sizeof *record->request);
    record->request->name = (char *)job_name(job);
    record->request->comment = (char *)particulars_comment(job->particulars);
    return record;
}

Job *job_record(struct job *job, struct arena *arena)
{
    Job *record = job_brief_record(job, arena);
    record->request->batch = job_batch(job, arena);
    record->payload_hashes = blobs_hashes(particulars_payload(job->particulars), arena);
    return record;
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

/* It takes over the particulars, and the record's references to its owner and request. */
static struct job *add(struct core *core, const Job *record, struct particulars *particulars,
                       struct indexset *tasks)
{
    struct job *job = xmalloc(sizeof *job);
    *job = (struct job){*record, particulars};
    job->record.base = (ProtobufCMessage)PROTOBUF_C_MESSAGE_INIT(&job__descriptor);
    job->record.explanation = (char *)protobuf_c_empty_string;
    job_explain(job, record->explanation);
    job->record.payload_hashes = NULL;
    job->record.dependencies = wire_clone(record->dependencies);
    job->record.placement = wire_clone(record->placement);
    job->run = record->placement ? xcalloc(1, sizeof *job->run) : NULL;
    job->record.outcome = wire_clone(record->outcome);
    job->record.series = wire_clone(record->series);
    job->record.billing = wire_clone(record->billing);
    job->record.staging = wire_clone(record->staging);
    job->record.preemption = wire_clone(record->preemption);
    job->record.last_preemption = wire_clone(record->last_preemption);
    if (record->array)
        array_join(core, job, record->array, tasks);
    job_table_add(&core->jobs, record->id, job);
    job_table_add(&user_jobs_get(core, record->owner->uid)->jobs, record->id, job);
    return job;
}

/* Gives the particulars, and sets record->request to the rest. NULL if it is malformed. */
static struct particulars *divide_request(struct core *core, struct bytes request,
                                          struct held_payload payload, Job *record)
{
    AUTO_BUF struct buf shared = {0};
    struct particulars *particulars = particulars_new(
        request, payload, &user_jobs_get(core, record->owner->uid)->batches, &shared);
    if (!particulars)
        return NULL;
    record->request = intern_packed(core->interner, &job_request__descriptor,
                                    (struct bytes){buf_text(&shared), shared.len});
    const Resources *resources = record->request ? record->request->resources : NULL;
    if (resources && resources->n_chunks > 0)
        return particulars;
    particulars_release(particulars, core->blobs, NULL);
    return NULL;
}

struct job *job_add_packed(struct core *core, const Job *rest, struct bytes owner,
                           struct bytes request, struct indexset *tasks)
{
    Job record = *rest;
    struct held_payload payload;
    record.owner = intern_packed(core->interner, &owner__descriptor, owner);
    if (!record.owner || !blobs_hold(core->blobs, record.payload_hashes, &payload))
        return NULL;
    struct particulars *particulars = divide_request(core, request, payload, &record);
    return particulars ? add(core, &record, particulars, tasks) : NULL;
}

struct job *job_add(struct core *core, const Job *record, struct indexset *tasks)
{
    AUTO_BUF struct buf packed = {0};
    wire_pack(&packed, record->owner);
    size_t length = packed.len;
    wire_pack(&packed, record->request);
    return job_add_packed(core, record, (struct bytes){packed.data, length},
                          (struct bytes){packed.data + length, packed.len - length}, tasks);
}

static void drop_shape(struct core *core, struct job *job)
{
    if (job->entry.shape)
        queue_release_shape(core->queue, g_steal_pointer(&job->entry.shape));
}

/* For an unindexed job. It leaves the tables and the interner alone. */
static void free_job(struct core *core, struct job *job, struct changes *changes)
{
    review_forget(core, job);
    steps_drop(core, job);
    drop_shape(core, job);
    if (job->member)
        array_leave(core, job);
    particulars_release(job->particulars, core->blobs, changes);
    job_explain(job, "");
    free(job->record.dependencies);
    free(job->record.placement);
    free(job->record.outcome);
    free(job->record.series);
    free(job->record.billing);
    free(job->record.staging);
    free(job->record.preemption);
    free(job->record.last_preemption);
    free(job->run);
    free(job);
}

void job_remove(struct core *core, struct job *job)
{
    const Owner *owner = job->record.owner;
    const JobRequest *request = job->record.request;
    job_unindex(core, job);
    job_table_remove(&core->jobs, job->record.id);
    user_jobs_remove(core, job);
    free_job(core, job, &core->changes);
    intern_release(core->interner, owner);
    intern_release(core->interner, request);
}

void jobs_free(struct core *core)
{
    g_hash_table_remove_all(core->users);
    struct job_cursor cursor = {&core->jobs, UINT64_MAX};
    for (struct job *job = NULL; (job = job_cursor_previous(&cursor));) {
        job_unindex(core, job);
        job_table_remove(&core->jobs, job->record.id);
        free_job(core, job, NULL);
    }
}

void job_set_request(struct core *core, struct job *job, const JobRequest *request)
{
    JobRequest *old = job->record.request;
    job->record.request = intern(core->interner, request);
    intern_release(core->interner, old);
    drop_shape(core, job);
}

void job_replace_request(struct core *core, struct job *job, const JobRequest *whole)
{
    AUTO_BUF struct buf packed = {0};
    wire_pack(&packed, whole);
    JobRequest *old_request = job->record.request;
    struct particulars *old = job->particulars;
    job->particulars = divide_request(core, (struct bytes){packed.data, packed.len},
                                      blobs_hold_again(particulars_payload(old)), &job->record);
    particulars_release(old, core->blobs, &core->changes);
    intern_release(core->interner, old_request);
    drop_shape(core, job);
}

const struct holding *job_holding(const struct job *job)
{
    return job->run ? job->run->holding : NULL;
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
    if (holding)
        job_table_add(&core->active, job->record.id, job);
    else
        job_table_remove(&core->active, job->record.id);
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
    job->is_indexed = false;
    if (job->member)
        array_uncount(job);
}

void job_index_unreviewed(struct core *core, struct job *job)
{
    book(core, job, true);
    if (job->member)
        array_count(job);
    job->is_indexed = true;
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

void jobs_set_aside(struct core *core, const struct job_table *jobs)
{
    JOBS_FOR_EACH (job, jobs) {
        review_withdraw(core, job);
        usage_book(core, job, false);
        holdings_give_back(core, job);
        drop_shape(core, job);
    }
}

void jobs_take_up(struct core *core, const struct job_table *jobs)
{
    core->job_changes++;
    JOBS_FOR_EACH (job, jobs) {
        usage_book(core, job, true);
        if (job_state_is_active(job->record.state))
            holdings_take(core, job);
    }
    g_autoptr(GHashTable) reviewed = review_new_round();
    JOBS_FOR_EACH (job, jobs)
        if (job->record.state == JOB_STATE__PENDING || job_is_staging_out(&job->record))
            review_in_round(core, job, reviewed);
    queue_judge_afresh(core->queue);
}

void job_mark_changed(struct core *core, struct job *job)
{
    core->job_changes++;
    change_feed_note(core, CHANGE_FEED_JOB, job->record.id);
    if (job->is_unsaved || core->sink.stores_no_jobs)
        return;
    job->is_unsaved = true;
    g_array_append_val(core->changed_jobs, job->record.id);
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

/* They are most of a record, and are packed already. */
static void pack_owner_and_request(const struct core *core, const struct job *job,
                                   struct buf *packed, struct arena *arena)
{
    struct bytes shared = intern_bytes(core->interner, job->record.request);
    AUTO_BUF struct buf request = {0};
    buf_add(&request, shared.data, shared.length);
    particulars_pack(job->particulars, &request, arena);
    wire_put_field(packed, (struct wire_field){JOB_OWNER_FIELD,
                                               intern_bytes(core->interner, job->record.owner)});
    wire_put_field(packed, (struct wire_field){JOB_REQUEST_FIELD, {request.data, request.len}});
}

void job_store(struct core *core, struct job *job)
{
    if (!job->is_unsaved)
        return;
    job->is_unsaved = false;
    AUTO_ARENA struct arena arena = {0};
    Job *record = job_brief_record(job, &arena);
    struct job_key key = changes_job_key(record);
    record->owner = NULL;
    record->request = NULL;
    record->payload_hashes = blobs_hashes(particulars_payload(job->particulars), &arena);
    AUTO_BUF struct buf packed = {0};
    wire_pack(&packed, record);
    pack_owner_and_request(core, job, &packed, &arena);
    changes_put_packed_job(&core->changes, key, (struct bytes){packed.data, packed.len});
}

void jobs_store(struct core *core)
{
    for (guint i = 0; i < core->changed_jobs->len; i++) {
        struct job *job = job_find(core, g_array_index(core->changed_jobs, uint64_t, i));
        if (job)
            job_store(core, job);
    }
    g_array_set_size(core->changed_jobs, 0);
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
    record.owner = intern(core->interner, record.owner);
    record.request = intern(core->interner, record.request);
    struct job *part = add(core, &record, particulars_share(job->particulars), &taken);
    if (job->entry.shape)
        part->entry.shape = shape_share(job->entry.shape);
    job_index(core, part);
    job_index(core, job);
    return part;
}

struct job *job_split_first_task(struct core *core, struct job *job)
{
    if (!job->member)
        return job;
    uint32_t task = job->member->tasks.runs->first;
    return job_split(core, job, &(struct indexset){&(struct index_run){task, task, 1}, 1});
}
