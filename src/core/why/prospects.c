#include "core/why/prospects.h"

#include "core/jobs/dispatch.h"
#include "core/jobs/jobs.h"
#include "core/jobs/namesakes.h"
#include "core/jobs/progress.h"
#include "core/jobs/review.h"
#include "core/jobs/terms.h"

/* A snapshot is taken on the event loop, so it has only a part of a longer queue. */
enum {
    MOST_PROSPECTS = 100000,
    PROSPECTS_OF_A_LONG_QUEUE = 30000,
};

/* What will become of one term, if every job succeeds. */
struct omen {
    Verdict verdict;
    int64_t met_ms;                   /* if it is met */
    struct prerequisite prerequisite; /* if it is undecided */
};

static struct omen foresee_namesake(const struct job *ahead)
{
    if (!ahead)
        return (struct omen){VERDICT__MET};
    return (struct omen){.prerequisite = {ahead->record.id}};
}

/* A task that follows its counterpart is taken to follow the whole array. */
static struct omen foresee_term(const struct core *core, const Dependency *term)
{
    if (term->verdict != VERDICT__UNDECIDED)
        return (struct omen){term->verdict, term->met_ms};
    struct progress progress =
        progress_of(core, (struct target){term->job_id, term->one_task, term->task});
    bool start = term->kind == DEPENDENCY_KIND__AFTER_START;
    bool any_end = start || term->kind == DEPENDENCY_KIND__AFTER_END;
    int64_t delay_ms = start ? term->delay_s * INT64_C(1000) : 0;
    if (!progress.known ||
        (!any_end && progress.failed != (term->kind == DEPENDENCY_KIND__AFTER_FAILURE)))
        return (struct omen){VERDICT__NEVER};
    if (start ? progress.started : progress.ended)
        return (struct omen){VERDICT__MET, progress.started_ms + delay_ms};
    return (struct omen){.prerequisite = {progress.job ? progress.job->record.id : term->job_id,
                                          !progress.job, start, delay_ms}};
}

static bool foresee_dependencies(const struct core *core, const Job *record, const struct job *job,
                                 struct arena *arena, struct prospect *prospect)
{
    const Dependencies *dependencies = record->dependencies;
    struct prerequisite *open = arena_alloc(arena, dependencies->n_terms * sizeof *open);
    size_t open_count = 0;
    size_t met_count = 0;
    int64_t met_ms = 0;
    for (size_t i = 0; i < dependencies->n_terms; i++) {
        const Dependency *term = dependencies->terms[i];
        struct omen omen = term->kind == DEPENDENCY_KIND__SINGLETON
                               ? foresee_namesake(namesakes_ahead(core, record, job))
                               : foresee_term(core, term);
        if (omen.verdict == VERDICT__UNDECIDED)
            open[open_count++] = omen.prerequisite;
        else if (omen.verdict == VERDICT__MET &&
                 (met_count++ == 0 || dependencies->any == (omen.met_ms < met_ms)))
            met_ms = omen.met_ms;
    }
    prospect->not_before_ms = GREATER(prospect->not_before_ms, met_ms);
    prospect->any = dependencies->any;
    prospect->prerequisites = open;
    prospect->prerequisite_count = dependencies->any && met_count > 0 ? 0 : open_count;
    return open_count + met_count >= (dependencies->any ? 1 : dependencies->n_terms);
}

/* `job` is NULL if the record is not one of the core's. */
static bool describe(struct core *core, const Job *record, const struct job *job,
                     struct arena *arena, struct prospect *prospect)
{
    const JobRequest *request = record->request;
    prospect->entry.terms = terms_of_job(core, record);
    prospect->entry.id = record->id;
    prospect->entry.priority = review_priority(request);
    prospect->entry.since_ms = record->eligible_ms;
    prospect->not_before_ms = GREATER(request->begin_ms, record->not_before_ms);
    prospect->not_after_ms = review_latest_start_ms(request);
    return record->hold == HOLD__NOT_HELD &&
           (!record->dependencies || foresee_dependencies(core, record, job, arena, prospect));
}

bool prospects_describe_new(struct core *core, const Job *record, struct shape *shape,
                            struct arena *arena, struct prospect *prospect)
{
    *prospect = (struct prospect){.entry = {.shape = shape, .serial = record->id}, .copies = 1};
    return describe(core, record, NULL, arena, prospect);
}

static bool time_will_free(const struct job *job)
{
    Reason reason = job->record.reason;
    return queue_has(&job->entry) || reason == REASON__DEPENDENCY || reason == REASON__BEGIN_TIME ||
           reason == REASON__ARRAY_THROTTLE;
}

bool prospects_describe_changed(struct core *core, const struct job *job, const Job *record,
                                struct shape *shape, struct arena *arena, struct prospect *prospect)
{
    const struct membership *member = job->member;
    *prospect =
        (struct prospect){.entry = {.shape = shape, .serial = job_serial(job)}, .copies = 1};
    /* Nobody knows how long a stage-in will take. */
    if (record->state != JOB_STATE__PENDING || !shape || job->record.reason == REASON__STAGE_IN)
        return false;
    if (member) {
        prospect->entry.task = member->tasks.runs->first;
        prospect->copies = (uint32_t)indexset_count(&member->tasks);
        prospect->group = member->array->id;
        prospect->throttle = record->array->throttle;
    }
    return describe(core, record, job, arena, prospect);
}

bool prospects_describe(struct core *core, struct job *job, struct arena *arena,
                        struct prospect *prospect)
{
    return prospects_describe_changed(core, job, &job->record, job->entry.shape, arena, prospect) &&
           time_will_free(job);
}

/* A task that cannot start still keeps its array from ending. */
static bool add_job(struct core *core, struct job *job, struct snapshot *snapshot)
{
    if (job->member && job_holding(job))
        snapshot_group_holding(snapshot, job->record.id, job->member->array->id);
    AUTO_ARENA struct arena arena = {0};
    struct prospect prospect;
    if (!prospects_describe(core, job, &arena, &prospect)) {
        if (!prospect.group)
            return false;
        prospect.not_before_ms = FOREVER_MS;
    }
    snapshot_add(snapshot, &prospect);
    return true;
}

struct front {
    struct core *core;
    struct snapshot *snapshot;
    GHashTable *arrays; /* those whose running tasks it knows */
};

static void add_entry(struct queue_entry *entry, void *context)
{
    const struct front *front = context;
    struct job *job = job_of_entry(entry);
    add_job(front->core, job, front->snapshot);
    if (!job->member || !g_hash_table_add(front->arrays, job->member->array))
        return;
    for (GList *link = job->member->array->members.head; link; link = link->next)
        if (job_holding(link->data))
            add_job(front->core, link->data, front->snapshot);
}

/* Under the default policy the oldest jobs are not the first, so the queue says which are. */
struct snapshot *prospects_snapshot(struct core *core, size_t *count)
{
    struct snapshot *snapshot = snapshot_new(core->queue);
    size_t queued = queue_counts(core->queue).entries;
    size_t most = queued > MOST_PROSPECTS ? PROSPECTS_OF_A_LONG_QUEUE : MOST_PROSPECTS;
    size_t added = 0;
    if (queued > MOST_PROSPECTS && core->site->policy == SITE_POLICY_DEFAULT) {
        g_autoptr(GHashTable) arrays = g_hash_table_new(NULL, NULL);
        queue_visit_first(core->queue, most, add_entry, &(struct front){core, snapshot, arrays});
    } else {
        struct job_cursor cursor = {&core->jobs};
        for (struct job *job = NULL; added < most && (job = job_cursor_next(&cursor));)
            added += add_job(core, job, snapshot);
    }
    *count = GREATER(added, queued);
    return snapshot;
}
