#include "core/storage/staging.h"

#include <inttypes.h>

#include "base/time_units.h"
#include "core/audit/notices.h"
#include "core/jobs/arrays.h"
#include "core/jobs/jobs.h"
#include "core/jobs/lifecycle.h"
#include "core/storage/errands.h"
#include "core/storage/staging_paths.h"
#include "core/storage/transfers.h"
#include "model/limits.h"
#include "model/staging.h"
#include "model/wire.h"

enum {
    MOST_INTERRUPTIONS = 6,
    FIRST_PAUSE_MS = 1000,
};

static StagingProgress progress_of(const Job *record)
{
    return record->staging ? *record->staging : (StagingProgress)STAGING_PROGRESS__INIT;
}

static void set_progress(struct job *job, const StagingProgress *progress)
{
    UNUSED AUTO_FREE StagingProgress *old = job->record.staging;
    job->record.staging = wire_clone(progress);
}

bool staging_is_awaited(const Job *record)
{
    const Staging *staging = record->request->staging;
    return staging && staging->n_in > 0 && !progress_of(record).is_in;
}

int64_t staging_review(struct core *core, struct job *job)
{
    const Job *record = &job->record;
    if (job->member)
        transfers_look_again(core);
    bool is_inward = record->state == JOB_STATE__PENDING && record->reason == REASON__STAGE_IN;
    StagingProgress progress = progress_of(record);
    if ((!is_inward && !job_is_staging_out(record)) || progress.errand_id)
        return 0;
    if (progress.retry_ms > core->now_ms)
        return progress.retry_ms;
    transfers_add(core, job, is_inward ? ERRAND__KIND__STAGE_IN : ERRAND__KIND__STAGE_OUT);
    return 0;
}

/* The records that an errand may be for. The caller owns the list. */
static GPtrArray *list_served(const struct core *core, const Errand *errand)
{
    GPtrArray *served = g_ptr_array_new();
    const struct array *array = errand->whole_array ? array_find(core, errand->job_id) : NULL;
    for (GList *link = array ? array->members.head : NULL; link; link = link->next)
        g_ptr_array_add(served, link->data);
    if (!errand->whole_array && job_find(core, errand->job_id))
        g_ptr_array_add(served, job_find(core, errand->job_id));
    return served;
}

void staging_send_errand(struct core *core, struct job *job, Errand__Kind kind,
                         filesystem_set needs, size_t node)
{
    const JobRequest *request = job->record.request;
    Errand errand = ERRAND__INIT;
    errand.kind = kind;
    errand.whole_array =
        job->member && kind == ERRAND__KIND__STAGE_IN && !staging_paths_vary(request->staging);
    errand.job_id = errand.whole_array ? job_serial(job) : job->record.id;
    AUTO_BUF struct buf arguments = {0};
    buf_add_with_nul(&arguments, "copy");
    buf_add_with_nul(&arguments, "--");
    staging_paths_add_arguments(&arguments, job, kind);
    AUTO_FREE char *name =
        xasprintf("the %s of job %" PRIu64, errand_kind_name(kind), errand.job_id);
    AUTO_ARENA struct arena arena = {0};
    uint32_t umask = job_batch(job, &arena)->umask;
    const struct job *sent =
        errands_start(core, &(struct errand_order){&errand, job->record.owner, name, umask, needs,
                                                   node, &arguments});

    g_autoptr(GPtrArray) served = list_served(core, &errand);
    for (guint i = 0; i < served->len; i++) {
        struct job *each = served->pdata[i];
        StagingProgress progress = progress_of(&each->record);
        if (each != job && (each->record.state != JOB_STATE__PENDING || progress.is_in))
            continue;
        progress.errand_id = sent->record.id;
        progress.node = (char *)core->site->nodes[node].name;
        set_progress(each, &progress);
        job_touch(core, each);
    }
}

static void end_inward(struct core *core, struct job *job, StagingProgress progress)
{
    progress.is_in = !*progress.failure;
    set_progress(job, &progress);
    if (progress.is_in) {
        job_touch(core, job);
        return;
    }
    job_unindex(core, job);
    job_explain(job, job->record.staging->failure);
    job->record.end_ms = core->now_ms;
    lifecycle_close(core, job, JOB_STATE__FAILED, REASON__STAGE_IN_FAILED);
}

/* Once for an array, whose tasks mostly fail alike. */
static void tell_owner(struct core *core, const struct job *job, const char *failure)
{
    if (job->member && job->member->array->was_told_of_stage_out)
        return;
    if (job->member)
        job->member->array->was_told_of_stage_out = true;
    AUTO_ARENA struct arena arena = {0};
    Notice notice = NOTICE__INIT;
    notice.topic = "staging";
    notice.subject =
        arena_printf(&arena, "The files of job %" PRIu64 " were not staged out", job_serial(job));
    notice.text =
        arena_printf(&arena,
                     "%s\n%sThey are where the job left them, and no purge takes them for "
                     "%d days.\nTo try again: drover restage %" PRIu64,
                     failure, job->member ? "More of its tasks may fail like this.\n" : "",
                     STAGING_KEPT_DAYS, job_serial(job));
    notice.users = &job->record.owner->user_name;
    notice.n_users = 1;
    notices_send(core, &notice);
}

static void end_outward(struct core *core, struct job *job, StagingProgress progress)
{
    bool is_called_off = progress.outward == STAGING_PROGRESS__OUTWARD__CALLED_OFF;
    bool failed = *progress.failure;
    JobState state = progress.script_state;
    Reason reason = progress.script_reason;
    if (failed && is_called_off) {
        progress.failure = "it was cancelled";
        state = JOB_STATE__CANCELLED;
        reason = REASON__NO_REASON;
    } else if (failed) {
        tell_owner(core, job, progress.failure);
        reason = state == JOB_STATE__COMPLETED ? REASON__STAGE_OUT_FAILED : reason;
        state = state == JOB_STATE__COMPLETED ? JOB_STATE__FAILED : state;
    }
    job_unindex(core, job);
    job->record.cancelled_by_user &= state == JOB_STATE__CANCELLED;
    progress.outward = failed ? STAGING_PROGRESS__OUTWARD__UNDONE : STAGING_PROGRESS__OUTWARD__DONE;
    progress.kept_until_ms =
        core->now_ms + (failed ? STAGING_KEPT_DAYS * DAY_S : ENDED_JOBS_LISTED_S) * INT64_C(1000);
    set_progress(job, &progress);
    lifecycle_close(core, job, state, reason);
}

static void hear(struct core *core, struct job *job, const Job *errand, char *failure)
{
    StagingProgress progress = progress_of(&job->record);
    progress.errand_id = 0;
    if (errand->state != JOB_STATE__COMPLETED && errand->state != JOB_STATE__FAILED &&
        progress.outward != STAGING_PROGRESS__OUTWARD__CALLED_OFF &&
        progress.interruptions < MOST_INTERRUPTIONS) {
        progress.retry_ms = core->now_ms + (FIRST_PAUSE_MS << progress.interruptions++);
        set_progress(job, &progress);
        job_touch(core, job);
        return;
    }
    progress.failure = failure;
    progress.interruptions = 0;
    if (job_is_staging_out(&job->record))
        end_outward(core, job, progress);
    else
        end_inward(core, job, progress);
}

void staging_errand_ended(struct core *core, const Job *errand)
{
    AUTO_ARENA struct arena arena = {0};
    char *failure = errand->state == JOB_STATE__COMPLETED ? "" : errands_failure(errand, &arena);
    g_autoptr(GPtrArray) served = list_served(core, errand->request->errand);
    for (guint i = 0; i < served->len; i++) {
        struct job *job = served->pdata[i];
        if (progress_of(&job->record).errand_id == errand->id)
            hear(core, job, errand, failure);
    }
    transfers_look_again(core);
}

bool staging_begin_out(struct job *job, JobState state)
{
    Job *record = &job->record;
    const Staging *staging = record->request->staging;
    if (!staging || staging->n_out == 0 || (!record->outcome && state != JOB_STATE__NODE_FAIL))
        return false;
    StagingProgress progress = progress_of(record);
    progress.outward = STAGING_PROGRESS__OUTWARD__DUE;
    progress.script_state = state;
    progress.script_reason = record->reason;
    set_progress(job, &progress);
    record->reason = REASON__STAGE_OUT;
    return true;
}

void staging_call_off(struct core *core, struct job *job)
{
    job->record.staging->outward = STAGING_PROGRESS__OUTWARD__CALLED_OFF;
    StagingProgress progress = progress_of(&job->record);
    struct job *errand = job_find(core, progress.errand_id);
    if (errand) {
        job_touch(core, job);
        lifecycle_stop(core, errand, JOB_STATE__CANCELLED);
        return;
    }
    progress.failure = "it was cancelled";
    end_outward(core, job, progress);
}

void staging_job_ended(struct core *core, struct job *job)
{
    struct job *errand = job_find(core, progress_of(&job->record).errand_id);
    if (!errand)
        return;
    job->record.staging->errand_id = 0;
    for (GList *link = job->member ? job->member->array->members.head : NULL; link;
         link = link->next)
        if (progress_of(&((struct job *)link->data)->record).errand_id == errand->record.id)
            return;
    lifecycle_stop(core, errand, JOB_STATE__CANCELLED);
}

void staging_reset(struct job *job, bool afresh)
{
    if (!job->record.staging)
        return;
    StagingProgress progress = STAGING_PROGRESS__INIT;
    progress.is_in = job->record.staging->is_in && !afresh;
    set_progress(job, &progress);
}

bool staging_keeps_data(const struct core *core, const Job *record)
{
    return record->staging && record->staging->outward == STAGING_PROGRESS__OUTWARD__UNDONE &&
           record->staging->kept_until_ms > core->now_ms;
}

void staging_retry(struct core *core, struct job *job)
{
    job_unindex(core, job);
    StagingProgress progress = progress_of(&job->record);
    progress.outward = STAGING_PROGRESS__OUTWARD__DUE;
    progress.failure = "";
    progress.kept_until_ms = 0;
    set_progress(job, &progress);
    job->record.reason = REASON__STAGE_OUT;
    if (job->member)
        job->member->array->was_told_of_stage_out = false;
    lifecycle_reopen(core, job);
}
