#include "sched/forecast/forecast_jobs.h"

#include "base/macros.h"

struct follower {
    struct forecast_job *job;
    const struct prerequisite *prerequisite;
    struct follower *next;
};

void forecast_jobs_init(struct forecast_jobs *jobs, struct queue *queue, struct arena *arena,
                        int64_t now_ms)
{
    *jobs = (struct forecast_jobs){
        .queue = queue,
        .arena = arena,
        .by_id = g_hash_table_new(NULL, NULL),
        .arrays = g_hash_table_new(NULL, NULL),
        .events = g_array_new(false, false, sizeof(struct forecast_event)),
        .now_ms = now_ms,
    };
}

static void dismiss_job(UNUSED void *id, void *value, void *queue)
{
    struct forecast_job *job = value;
    if (queue_has(&job->entry))
        queue_remove(queue, &job->entry);
}

static void dismiss_array(UNUSED void *group, void *array, UNUSED void *context)
{
    g_queue_clear(&((struct forecast_array *)array)->throttled);
}

void forecast_jobs_free(struct forecast_jobs *jobs)
{
    g_hash_table_foreach(jobs->by_id, dismiss_job, jobs->queue);
    g_hash_table_foreach(jobs->arrays, dismiss_array, NULL);
    g_hash_table_destroy(jobs->arrays);
    g_array_unref(jobs->events);
}

static struct forecast_event *event_at(const struct forecast_jobs *jobs, size_t position)
{
    return &g_array_index(jobs->events, struct forecast_event, position);
}

static bool is_sooner(const struct forecast_event *a, const struct forecast_event *b)
{
    if (a->at_ms != b->at_ms || a->kind != b->kind || !a->job)
        return a->at_ms != b->at_ms ? a->at_ms < b->at_ms : a->kind < b->kind;
    return a->job->entry.id < b->job->entry.id;
}

void forecast_jobs_add_event(struct forecast_jobs *jobs, struct forecast_event event)
{
    size_t at = jobs->events->len;
    g_array_append_val(jobs->events, event);
    for (; at > 0 && is_sooner(&event, event_at(jobs, (at - 1) / 2)); at = (at - 1) / 2)
        *event_at(jobs, at) = *event_at(jobs, (at - 1) / 2);
    *event_at(jobs, at) = event;
}

int64_t forecast_jobs_next_event_ms(const struct forecast_jobs *jobs)
{
    return jobs->events->len > 0 ? event_at(jobs, 0)->at_ms : 0;
}

struct forecast_event forecast_jobs_take_event(struct forecast_jobs *jobs)
{
    size_t count = jobs->events->len - 1;
    struct forecast_event first = *event_at(jobs, 0);
    struct forecast_event last = *event_at(jobs, count);
    size_t at = 0;
    for (size_t child = 1; child < count; at = child, child = 2 * at + 1) {
        child += child + 1 < count && is_sooner(event_at(jobs, child + 1), event_at(jobs, child));
        if (!is_sooner(event_at(jobs, child), &last))
            break;
        *event_at(jobs, at) = *event_at(jobs, child);
    }
    *event_at(jobs, at) = last;
    g_array_set_size(jobs->events, (guint)count);
    return first;
}

struct forecast_job *forecast_jobs_cancel_end(struct forecast_jobs *jobs,
                                              const struct holding *holding)
{
    struct forecast_event *event = event_at(jobs, 0);
    while (event->holding != holding)
        event++;
    event->holding = NULL;
    return event->job;
}

struct forecast_job *forecast_jobs_add(struct forecast_jobs *jobs, uint64_t id, uint64_t group,
                                       size_t waiting, size_t running)
{
    struct forecast_job *job = arena_alloc(jobs->arena, sizeof *job);
    *job = (struct forecast_job){.entry.id = id, .progress = {waiting, waiting + running}};
    g_hash_table_insert(jobs->by_id, GSIZE_TO_POINTER(id), job);
    if (!group)
        return job;
    job->array = g_hash_table_lookup(jobs->arrays, GSIZE_TO_POINTER(group));
    if (!job->array) {
        job->array =
            arena_copy(jobs->arena, &(struct forecast_array){0}, sizeof(struct forecast_array));
        g_hash_table_insert(jobs->arrays, GSIZE_TO_POINTER(group), job->array);
    }
    job->array->progress.unstarted += waiting;
    job->array->progress.unfinished += waiting + running;
    job->array->busy += running;
    return job;
}

static bool is_throttled(const struct forecast_job *job)
{
    return job->array && job->prospect->throttle && job->array->busy >= job->prospect->throttle;
}

static void enqueue(struct forecast_jobs *jobs, struct forecast_job *job)
{
    if (!job->entry.since_ms)
        job->entry.since_ms = jobs->now_ms;
    job->entry.more_tasks = job->prospect->throttle ? 0 : (uint32_t)job->progress.unstarted - 1;
    if (job->prospect->throttle && job->array)
        job->entry.throttled_tasks = (uint32_t)LESSER(
            job->progress.unstarted - 1, job->prospect->throttle - job->array->busy - 1);
    queue_add(jobs->queue, &job->entry);
    if (job->array)
        job->array->busy++;
}

void forecast_jobs_ready(struct forecast_jobs *jobs, struct forecast_job *job)
{
    if (job->dropped)
        return;
    if (job->ready_ms > jobs->now_ms)
        forecast_jobs_add_event(jobs, (struct forecast_event){job->ready_ms, FORECAST_READY, job});
    else if (is_throttled(job))
        g_queue_push_tail(&job->array->throttled, job);
    else
        enqueue(jobs, job);
}

static struct progress_count *find_progress(const struct forecast_jobs *jobs,
                                            const struct prerequisite *prerequisite)
{
    void *id = GSIZE_TO_POINTER(prerequisite->id);
    if (prerequisite->whole_group) {
        struct forecast_array *array = g_hash_table_lookup(jobs->arrays, id);
        return array ? &array->progress : NULL;
    }
    struct forecast_job *job = g_hash_table_lookup(jobs->by_id, id);
    return job ? &job->progress : NULL;
}

void forecast_jobs_prepare(struct forecast_jobs *jobs, struct forecast_job *job)
{
    const struct prospect *prospect = job->prospect;
    job->ready_ms = prospect->not_before_ms;
    job->unmet = LESSER(prospect->prerequisite_count, prospect->any ? 1 : SIZE_MAX);
    for (size_t i = 0; i < prospect->prerequisite_count; i++) {
        struct progress_count *progress = find_progress(jobs, &prospect->prerequisites[i]);
        if (!progress)
            continue;
        struct follower follower = {job, &prospect->prerequisites[i], progress->followers};
        progress->followers = arena_copy(jobs->arena, &follower, sizeof follower);
    }
    if (prospect->not_after_ms)
        forecast_jobs_add_event(
            jobs, (struct forecast_event){prospect->not_after_ms, FORECAST_DEADLINE, job});
    if (job->unmet == 0 && job->ready_ms < FOREVER_MS)
        forecast_jobs_ready(jobs, job);
}

static void count_down(struct forecast_jobs *jobs, struct progress_count *progress, bool start)
{
    if (--*(start ? &progress->unstarted : &progress->unfinished) > 0)
        return;
    for (const struct follower *at = progress->followers; at; at = at->next) {
        struct forecast_job *job = at->job;
        if (at->prerequisite->start != start || job->unmet == 0)
            continue;
        job->ready_ms = GREATER(job->ready_ms, jobs->now_ms + at->prerequisite->delay_ms);
        if (--job->unmet == 0 && job->ready_ms < FOREVER_MS)
            forecast_jobs_ready(jobs, job);
    }
}

void forecast_jobs_started(struct forecast_jobs *jobs, struct forecast_job *job)
{
    queue_remove(jobs->queue, &job->entry);
    count_down(jobs, &job->progress, true);
    if (job->array)
        count_down(jobs, &job->array->progress, true);
    if (job->progress.unstarted == 0)
        return;
    if (is_throttled(job))
        g_queue_push_head(&job->array->throttled, job);
    else
        enqueue(jobs, job);
}

static void open_throttle(struct forecast_jobs *jobs, struct forecast_array *array)
{
    array->busy--;
    while (array->throttled.head && !is_throttled(array->throttled.head->data))
        forecast_jobs_ready(jobs, g_queue_pop_head(&array->throttled));
}

void forecast_jobs_ended(struct forecast_jobs *jobs, struct forecast_job *job)
{
    count_down(jobs, &job->progress, false);
    if (!job->array)
        return;
    count_down(jobs, &job->array->progress, false);
    open_throttle(jobs, job->array);
}

void forecast_jobs_drop(struct forecast_jobs *jobs, struct forecast_job *job)
{
    job->dropped = true;
    if (!queue_has(&job->entry))
        return;
    queue_remove(jobs->queue, &job->entry);
    if (job->array)
        open_throttle(jobs, job->array);
}
