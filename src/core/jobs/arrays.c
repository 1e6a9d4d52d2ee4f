#include "core/jobs/arrays.h"

#include "model/job.h"

struct array *array_find(const struct core *core, uint64_t id)
{
    return g_hash_table_lookup(core->arrays, &id);
}

void array_join(struct core *core, struct job *job, const ArrayPart *part, struct indexset *tasks)
{
    struct array *array = array_find(core, part->id);
    if (!array) {
        array = xmalloc(sizeof *array);
        *array = (struct array){.id = part->id,
                                .by_task = g_hash_table_new(NULL, NULL),
                                .groups = g_ptr_array_new(),
                                .throttled = g_sequence_new(NULL)};
        g_hash_table_add(core->arrays, array);
    }
    struct membership *member = xmalloc(sizeof *member);
    *member = (struct membership){array, *part, *tasks, .member_link.data = job};
    *tasks = (struct indexset){0};
    member->part.base = (ProtobufCMessage)PROTOBUF_C_MESSAGE_INIT(&array_part__descriptor);
    member->part.tasks = NULL;
    g_queue_push_tail_link(&array->members, &member->member_link);
    job->member = member;
    job->record.array = &member->part;
}

void array_leave(struct core *core, struct job *job)
{
    struct membership *member = g_steal_pointer(&job->member);
    struct array *array = member->array;
    g_queue_unlink(&array->members, &member->member_link);
    indexset_free(&member->tasks);
    free(member->part.tasks);
    free(member);
    if (!g_queue_is_empty(&array->members))
        return;
    g_hash_table_remove(core->arrays, array);
    g_hash_table_destroy(array->by_task);
    g_ptr_array_free(array->groups, true);
    g_sequence_free(array->throttled);
    free(array);
}

static void tally(struct array *array, JobState state, size_t step)
{
    if (state == JOB_STATE__PENDING)
        array->unstarted += step;
    if (job_state_is_active(state))
        array->active += step;
    if (!job_state_is_final(state))
        array->unfinished += step;
    else if (state != JOB_STATE__COMPLETED)
        array->failed += step;
}

static bool has_one_task(const struct membership *member)
{
    return member->tasks.run_count == 1 && member->tasks.runs->first == member->tasks.runs->last;
}

void array_count(struct job *job)
{
    struct array *array = job->member->array;
    tally(array, job->record.state, 1);
    array->last_start_ms = GREATER(array->last_start_ms, job->record.start_ms);
    array->last_end_ms = GREATER(array->last_end_ms, job->record.end_ms);
    if (job->record.staging)
        array->kept_until_ms = GREATER(array->kept_until_ms, job->record.staging->kept_until_ms);
    if (has_one_task(job->member))
        g_hash_table_insert(array->by_task, GUINT_TO_POINTER(job->member->tasks.runs->first), job);
    else
        g_ptr_array_add(array->groups, job);
}

void array_uncount(struct job *job)
{
    struct array *array = job->member->array;
    tally(array, job->record.state, (size_t)-1);
    if (has_one_task(job->member))
        g_hash_table_remove(array->by_task, GUINT_TO_POINTER(job->member->tasks.runs->first));
    else
        g_ptr_array_remove(array->groups, job);
}

struct job *array_find_task(const struct array *array, uint32_t task)
{
    struct job *job = g_hash_table_lookup(array->by_task, GUINT_TO_POINTER(task));
    for (guint i = 0; !job && i < array->groups->len; i++) {
        struct job *group = array->groups->pdata[i];
        if (indexset_contains(&group->member->tasks, task))
            job = group;
    }
    return job;
}

/* Whether first, last and step say which tasks there were. */
static bool is_regular(const ArrayPart *part)
{
    return part->step && part->count == (part->last - part->first) / part->step + 1;
}

bool array_had_task(const struct array *array, uint32_t task)
{
    const struct job *any = array->members.head->data;
    const ArrayPart *part = &any->member->part;
    return is_regular(part) && task >= part->first && task <= part->last &&
           (task - part->first) % part->step == 0;
}

bool array_keeps(const Job *record)
{
    return record->array && (record->id == record->array->id ||
                             record->state != JOB_STATE__COMPLETED || !is_regular(record->array));
}
