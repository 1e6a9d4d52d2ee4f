#include "core/jobs/review.h"

#include "base/time_units.h"
#include "core/accounts/bounds.h"
#include "core/accounts/entitlement.h"
#include "core/accounts/usage.h"
#include "core/jobs/arrays.h"
#include "core/jobs/dependencies.h"
#include "core/jobs/jobs.h"
#include "core/jobs/lifecycle.h"
#include "core/jobs/mail.h"
#include "core/jobs/terms.h"
#include "core/reservations/reserved_jobs.h"
#include "core/storage/needs.h"
#include "core/storage/quotas.h"
#include "core/storage/staging.h"
#include "core/storage/transfers.h"
#include "model/job.h"
#include "model/limits.h"

enum {
    CHORE_PERIOD_MS = 5000,
    VICTIMS_REST_MS = 1000,
};

int64_t review_chore_time_ms(int64_t due_ms)
{
    return (due_ms + CHORE_PERIOD_MS - 1) / CHORE_PERIOD_MS * CHORE_PERIOD_MS;
}

uint32_t review_priority(const JobRequest *request)
{
    if (request->priority)
        return request->priority;
    return (uint32_t)GREATER((int64_t)QUEUE_USUAL_PRIORITY - request->nice, 1);
}

int review_compare_timers(const void *left, const void *right)
{
    const struct job *a = left;
    const struct job *b = right;
    /* An array's own record has its lowest id, so its tasks go first, and in slices. */
    return a->wake_ms != b->wake_ms ? COMPARE(a->wake_ms, b->wake_ms)
                                    : COMPARE(b->record.id, a->record.id);
}

/* Files that a failed stage-out left are kept for as long as was promised. */
static bool may_go_early(const struct job *job)
{
    return job_state_is_final(job->record.state) && !job->record.request->staging;
}

static void set_timer(struct core *core, struct job *job, int64_t wake_ms)
{
    if (job->wake_ms == wake_ms && job->may_go_early == may_go_early(job))
        return;
    if (job->wake_ms)
        g_tree_remove(job->may_go_early ? core->ended : core->timers, job);
    job->wake_ms = wake_ms;
    job->may_go_early = may_go_early(job);
    if (wake_ms)
        g_tree_insert(job->may_go_early ? core->ended : core->timers, job, NULL);
}

/* How much sooner than usual ended jobs are forgotten at present. */
static int64_t haste_ms(const struct core *core)
{
    if (g_tree_nnodes(core->ended) <= ENDED_JOBS_LISTED)
        return 0;
    return (ENDED_JOBS_LISTED_S - ENDED_JOBS_LISTED_AT_LEAST_S) * INT64_C(1000);
}

static struct job *first_in(GTree *timers)
{
    GTreeNode *node = g_tree_node_first(timers);
    return node ? g_tree_node_key(node) : NULL;
}

struct job *review_first_timer(const struct core *core)
{
    return first_in(core->timers);
}

struct job *review_first_ended(const struct core *core, int64_t *due_ms)
{
    struct job *ended = first_in(core->ended);
    *due_ms = ended ? GREATER(ended->wake_ms - haste_ms(core), 1) : 0;
    return ended;
}

static bool throttle_allows(const struct membership *member)
{
    const struct array *array = member->array;
    return !member->part.throttle || array->active + array->queued < member->part.throttle;
}

static int compare_tasks(const void *left, const void *right, UNUSED void *context)
{
    const struct job *a = left;
    const struct job *b = right;
    return COMPARE(a->member->tasks.runs->first, b->member->tasks.runs->first);
}

/* Besides the next. */
static uint32_t tasks_let_through(const struct membership *member)
{
    size_t room = member->part.throttle - member->array->active - member->array->queued;
    return (uint32_t)LESSER(room, indexset_count(&member->tasks)) - 1;
}

static void enqueue(struct core *core, struct job *job)
{
    struct membership *member = job->member;
    if (member && !throttle_allows(member)) {
        job->record.reason = REASON__ARRAY_THROTTLE;
        member->throttled =
            g_sequence_insert_sorted(member->array->throttled, job, compare_tasks, NULL);
        return;
    }
    job->record.reason = REASON__NO_REASON;
    job->entry.id = job->record.id;
    job->entry.terms = &job->contract->terms;
    job->entry.since_ms = job->record.eligible_ms;
    job->entry.priority = job->record.priority;
    job->entry.serial = job_serial(job);
    job->entry.task = member ? member->tasks.runs->first : 0;
    job->entry.more_tasks =
        member && !member->part.throttle ? (uint32_t)indexset_count(&member->tasks) - 1 : 0;
    job->entry.throttled_tasks = member && member->part.throttle ? tasks_let_through(member) : 0;
    queue_add(core->queue, &job->entry);
    if (member)
        member->array->queued++;
}

void review_withdraw(struct core *core, struct job *job)
{
    if (job->record.request->staging)
        transfers_withdraw(core, job);
    struct membership *member = job->member;
    if (queue_has(&job->entry)) {
        queue_remove(core->queue, &job->entry);
        if (member)
            member->array->queued--;
    } else if (member && member->throttled) {
        g_sequence_remove(g_steal_pointer(&member->throttled));
    }
}

static void open_throttle(struct core *core, struct array *array)
{
    while (!g_sequence_is_empty(array->throttled)) {
        struct job *next = g_sequence_get(g_sequence_get_begin_iter(array->throttled));
        if (!throttle_allows(next->member))
            return;
        review_withdraw(core, next);
        enqueue(core, next);
    }
}

int64_t review_latest_start_ms(const JobRequest *request)
{
    if (!request->deadline_ms)
        return 0;
    return GREATER(request->deadline_ms - GREATER(request->time_limit_s, 1) * 1000, 1);
}

static bool is_doomed(const struct job *job)
{
    return job->record.reason == REASON__DEPENDENCY_FAILED &&
           job->record.request->cancel_if_dependency_fails;
}

bool review_is_unfit(Reason reason)
{
    return reason == REASON__NO_LONGER_FITS ||
           (reason >= REASON__ACCOUNT_INVALID && reason <= REASON__QOS_LEAST_GPUS);
}

/* Gives it a shape, or else the reason why it could never start as things are. */
static Reason find_shape(struct core *core, struct job *job)
{
    if (job->entry.shape)
        return REASON__NO_REASON;
    struct err err;
    Reason reason = REASON__NO_REASON;
    bool unfit = entitlement_check(core, &job->record, &reason, &err) ||
                 bounds_get_shape(core, &job->record, &job->entry.shape, &reason, &err);
    if (unfit && reason == REASON__NO_LONGER_FITS)
        needs_explain_misfit(core, &job->record, &err);
    if (unfit || job->is_unfit)
        job_explain(job, unfit ? err.message : "");
    job->is_unfit = unfit;
    return unfit ? reason : REASON__NO_REASON;
}

/* What keeps it out of the queue, and until when, if time alone will mend that. */
static Reason find_obstacle(struct core *core, struct job *job, int64_t *until_ms)
{
    Reason unfit = find_shape(core, job);
    int64_t ready_ms = 0;
    Verdict verdict = dependencies_verdict(core, job, &ready_ms);
    if (verdict == VERDICT__NEVER && job->record.request->cancel_if_dependency_fails)
        return REASON__DEPENDENCY_FAILED;
    if (job->record.hold != HOLD__NOT_HELD)
        return job->record.hold == HOLD__BY_USER ? REASON__HELD_BY_USER
                                                 : REASON__HELD_BY_ADMINISTRATOR;
    if (verdict != VERDICT__MET)
        return verdict == VERDICT__NEVER ? REASON__DEPENDENCY_FAILED : REASON__DEPENDENCY;
    if (ready_ms > core->now_ms) {
        *until_ms = ready_ms;
        return REASON__DEPENDENCY;
    }
    int64_t begin_ms = GREATER(job->record.request->begin_ms, job->record.not_before_ms);
    if (begin_ms > core->now_ms) {
        *until_ms = begin_ms;
        return REASON__BEGIN_TIME;
    }
    if (!unfit && staging_is_awaited(&job->record))
        return quotas_hold(core, &job->record, until_ms) ? REASON__OVER_QUOTA : REASON__STAGE_IN;
    Reason reason = unfit ? unfit : reserved_job_obstacle(core, job, until_ms);
    return !reason && quotas_hold(core, &job->record, until_ms) ? REASON__OVER_QUOTA : reason;
}

static int64_t review_waiting(struct core *core, struct job *job)
{
    int64_t until_ms = 0;
    dependencies_watch(core, job);
    Reason before = job->record.reason;
    bool was_unfit = job->is_unfit;
    bool was_shut_out = before == REASON__RESERVATION_GONE || before == REASON__RESERVATION_UNFIT;
    if (was_shut_out)
        job_explain(job, "");
    job->record.reason = find_obstacle(core, job, &until_ms);
    /* The store may still have the explanation that those two replaced. */
    if ((was_unfit && !job->is_unfit) || (was_shut_out && job->record.reason != before))
        job_mark_changed(core, job);
    if (is_doomed(job))
        return core->now_ms;
    if (job->record.reason == REASON__NO_REASON) {
        if (!job->record.eligible_ms) {
            job->record.eligible_ms = core->now_ms;
            job_mark_changed(core, job);
        }
        enqueue(core, job);
    }
    return sooner_ms(until_ms, review_latest_start_ms(job->record.request));
}

/* When an ended job may be forgotten; 0 while its array needs it. */
static int64_t forgetting_time_ms(const struct job *job)
{
    int64_t end_ms = job->record.end_ms;
    int64_t kept_until_ms = job->record.staging ? job->record.staging->kept_until_ms : 0;
    if (array_keeps(&job->record)) {
        if (job->member->array->unfinished > 0)
            return 0;
        end_ms = job->member->array->last_end_ms;
        kept_until_ms = job->member->array->kept_until_ms;
    }
    return review_chore_time_ms(
        GREATER(end_ms + ENDED_JOBS_LISTED_S * INT64_C(1000), kept_until_ms));
}

int64_t review_rest_ms(const struct core *core, const Job *record)
{
    int64_t until_ms = record->suspend_ms + VICTIMS_REST_MS;
    if (!record->resuming || !record->preemption || record->suspend_ms > core->now_ms ||
        until_ms <= core->now_ms)
        return 0;
    const struct job *claimant = job_find(core, record->preemption->for_job);
    return claimant && claimant->record.state == JOB_STATE__PENDING ? until_ms : 0;
}

void review(struct core *core, struct job *job)
{
    review_withdraw(core, job);
    reserved_job_track(core, job, job->record.state == JOB_STATE__PENDING);
    job->record.priority = job->record.hold ? 0 : review_priority(job->record.request);
    int64_t wake_ms = review_rest_ms(core, &job->record);
    if (job->record.state == JOB_STATE__PENDING)
        wake_ms = review_waiting(core, job);
    else
        dependencies_unwatch(core, job);
    if (job_state_is_final(job->record.state))
        wake_ms = forgetting_time_ms(job);
    if (job->record.request->staging)
        wake_ms = sooner_ms(wake_ms, staging_review(core, job));
    set_timer(core, job, sooner_ms(wake_ms, mail_due_ms(core, job)));
    if (job->member)
        open_throttle(core, job->member->array);
}

static guint hash_asking(const void *job)
{
    const Job *record = &((const struct job *)job)->record;
    return g_direct_hash(record->owner) * 31 + g_direct_hash(record->request);
}

static gboolean ask_alike(const void *left, const void *right)
{
    const Job *a = &((const struct job *)left)->record;
    const Job *b = &((const struct job *)right)->record;
    return a->owner == b->owner && a->request == b->request;
}

GHashTable *review_new_round(void)
{
    return g_hash_table_new(hash_asking, ask_alike);
}

void review_in_round(struct core *core, struct job *job, GHashTable *round)
{
    bool wants_shape = job->record.state == JOB_STATE__PENDING && !job->entry.shape;
    const struct job *alike = wants_shape ? g_hash_table_lookup(round, job) : NULL;
    if (alike && alike->entry.shape && !job->is_unfit)
        job->entry.shape = shape_share(alike->entry.shape);
    review(core, job);
    if (wants_shape && !alike)
        g_hash_table_add(round, job);
}

void review_forget(struct core *core, struct job *job)
{
    set_timer(core, job, 0);
    reserved_job_track(core, job, false);
    dependencies_unwatch(core, job);
}

static void retire(struct core *core, struct job *job)
{
    job_store(core, job);
    changes_retire_job(&core->changes, &job->record);
    usage_keep(core, &job->record);
    job_remove(core, job);
}

static void wake_ended(struct core *core, struct job *job)
{
    int64_t due_ms = forgetting_time_ms(job);
    if (!due_ms || due_ms - (job->may_go_early ? haste_ms(core) : 0) > core->now_ms) {
        set_timer(core, job, due_ms);
    } else if (array_keeps(&job->record)) {
        /* All at once, or what was left would pass for an array in which the rest succeeded. */
        GQueue *members = &job->member->array->members;
        for (guint left = members->length; left > 0; left--)
            retire(core, g_queue_peek_head(members));
    } else {
        retire(core, job);
    }
}

void review_wake(struct core *core, struct job *job)
{
    int64_t latest_ms = review_latest_start_ms(job->record.request);
    if (job_state_is_final(job->record.state))
        wake_ended(core, job);
    else if (mail_send_due(core, job) || job_state_is_active(job->record.state))
        review(core, job);
    else if (is_doomed(job))
        lifecycle_end(core, job, JOB_STATE__CANCELLED, REASON__DEPENDENCY_FAILED);
    else if (latest_ms && latest_ms <= core->now_ms)
        lifecycle_end(core, job, JOB_STATE__DEADLINE, REASON__DEADLINE_MISSED);
    else
        job_touch(core, job);
}
