#include "core/jobs/actions.h"

#include <inttypes.h>
#include <signal.h>
#include <string.h>

#include "core/access/permission.h"
#include "core/accounts/bounds.h"
#include "core/audit/audit_calls.h"
#include "core/jobs/edits.h"
#include "core/jobs/jobs.h"
#include "core/jobs/lifecycle.h"
#include "core/jobs/lookup.h"
#include "core/jobs/parts.h"
#include "core/jobs/screening.h"
#include "core/jobs/user_jobs.h"
#include "core/listing/filter.h"
#include "core/nodes/orders.h"
#include "core/steps/steps.h"
#include "core/storage/staging.h"
#include "model/job.h"
#include "model/staging.h"
#include "model/wire.h"

enum {
    MOST_FAILURES_LISTED = 100, /* of jobs that were not named */
    MOST_JOBS_NAMED = 200000,   /* so that a failure for each still fits in one reply */
    MOST_IN_A_SLICE = 1000,
    MOST_LOOKED_AT = 10000,
    MOST_EDITS = 256,
    MOST_NOTE_BYTES = 1024,
};

struct job *deed_target(const struct deed *deed)
{
    return deed->tasks->run_count ? job_split(deed->core, deed->job, deed->tasks) : deed->job;
}

void deed_find_tasks(const struct deed *deed, struct indexset *tasks)
{
    if (!deed->tasks->run_count) {
        indexset_copy(tasks, &deed->job->member->tasks);
        return;
    }
    AUTO_INDEXSET struct indexset all = {0};
    indexset_copy(&all, &deed->job->member->tasks);
    indexset_take(&all, deed->tasks, tasks);
}

size_t deed_task_count(const struct deed *deed)
{
    if (!deed->job->member)
        return 1;
    AUTO_INDEXSET struct indexset tasks = {0};
    deed_find_tasks(deed, &tasks);
    return indexset_count(&tasks);
}

enum err_code deed_wrong_state(const struct deed *deed, enum err_code code, struct err *err)
{
    JobState state = deed->job->record.state;
    bool ended = job_state_is_final(state);
    return err_set(err, ended ? ERR_JOB_ENDED : code, "job %" PRIu64 " %s %s", deed->job->record.id,
                   ended ? "has already ended as" : "is", lifecycle_state_name(state));
}

Hold deed_hold(const struct deed *deed)
{
    bool is_own = deed->job->record.owner->uid == deed->caller->identity->uid;
    bool is_staff = permission_allows(deed->caller, OPERATION_LIFT_ADMINISTRATORS_HOLD, NULL);
    if (deed->act->action == JOB_ACTION__USER_HOLD && is_staff)
        return HOLD__BY_USER;
    return GREATER(deed->job->record.hold,
                   is_staff && !is_own ? HOLD__BY_ADMINISTRATOR : HOLD__BY_USER);
}

void deed_put_hold(const struct deed *deed, struct job *job, Hold hold)
{
    if (hold != job->record.hold)
        job->record.held_by_uid = deed->caller->identity->uid;
    job->record.hold = hold;
    job->record.in_error &= hold != HOLD__NOT_HELD;
}

static enum err_code cancel_step(const struct deed *deed, struct err *err)
{
    struct step *step = NULL;
    TRY(step_look_up(deed->job, deed->ref->step, &step, err));
    step_cancel(deed->core, deed->job, step, deed->caller->identity, "");
    return ERR_NONE;
}

static bool names_step(const struct deed *deed)
{
    return deed->ref && deed->ref->has_step;
}

static enum err_code cancel(const struct deed *deed, struct err *err)
{
    if (names_step(deed))
        return cancel_step(deed, err);
    struct job *job = deed_target(deed);
    if (!job->record.cancelled_by_user) {
        job->record.cancelled_by_user = true;
        job->record.cancelled_by_uid = deed->caller->identity->uid;
        job_mark_changed(deed->core, job); /* it may be stopping already */
    }
    if (job->record.state == JOB_STATE__PENDING)
        lifecycle_end(deed->core, job, JOB_STATE__CANCELLED, REASON__NO_REASON);
    else
        lifecycle_stop(deed->core, job, JOB_STATE__CANCELLED);
    return ERR_NONE;
}

static enum err_code leave_note(const struct deed *deed, struct err *err)
{
    if (deed->job->record.request->interactive)
        return err_set(err, ERR_UNSUPPORTED, "an interactive job has no error file for a message");
    if (strlen(deed->act->note) > MOST_NOTE_BYTES)
        return err_set(err, ERR_TOO_BIG, "a message may have at most %d bytes", MOST_NOTE_BYTES);
    return orders_note(deed->core, deed->job, deed->act->note, err);
}

static enum err_code send_signal(const struct deed *deed, struct err *err)
{
    if (!job_state_is_active(deed->job->record.state))
        return deed_wrong_state(deed, ERR_JOB_NOT_RUNNING, err);
    if (*deed->act->note)
        return leave_note(deed, err);
    if (deed->act->signal >= NSIG)
        return err_set(err, ERR_INVALID, "there is no signal %u", deed->act->signal);
    if ((unsigned)deed->act->signal_target > SIGNAL_TARGET__EVERY_PROCESS)
        return err_set(err, ERR_UNSUPPORTED,
                       "the controller does not know this target of a signal");
    struct step *step = NULL;
    if (names_step(deed))
        TRY(step_look_up(deed->job, deed->ref->step, &step, err));
    else if (deed->act->signal_target == SIGNAL_TARGET__ONE_STEP)
        return err_set(err, ERR_INVALID, "no step was named");
    return orders_signal(deed->core, deed->job, deed->act->signal,
                         step ? SIGNAL_TARGET__ONE_STEP : deed->act->signal_target,
                         step ? step->record : NULL, err);
}

static enum err_code hold(const struct deed *deed, UNUSED struct err *err)
{
    struct job *job = deed_target(deed);
    deed_put_hold(deed, job, deed_hold(deed));
    job_touch(deed->core, job);
    return ERR_NONE;
}

static enum err_code release(const struct deed *deed, struct err *err)
{
    if (deed->job->record.hold == HOLD__NOT_HELD)
        return ERR_NONE;
    if (deed->job->record.hold == HOLD__BY_ADMINISTRATOR)
        TRY(permission_check(deed->caller, OPERATION_LIFT_ADMINISTRATORS_HOLD, NULL, err));
    struct job *job = deed_target(deed);
    job->record.hold = HOLD__NOT_HELD;
    job->record.in_error = false;
    job_touch(deed->core, job);
    return ERR_NONE;
}

static enum err_code requeue(const struct deed *deed, struct err *err)
{
    const Job *record = &deed->job->record;
    if (record->request->interactive)
        return err_set(err, ERR_NOT_REQUEUEABLE, "job %" PRIu64 " has no script to run again",
                       record->id);
    if (job_is_staging_out(record))
        return err_set(err, ERR_JOB_NOT_RUNNING,
                       "job %" PRIu64 " is staging out its files; wait for that, or cancel it",
                       record->id);
    if (!lifecycle_may_run_again(deed->job))
        return err_set(err, ERR_NOT_REQUEUEABLE, "job %" PRIu64 " %s", record->id,
                       record->request->no_requeue ? "was submitted with --no-requeue"
                                                   : "has been restarted too often");
    if (record->state == JOB_STATE__PENDING ||
        (record->state == JOB_STATE__COMPLETING && record->stopping_as == JOB_STATE__CANCELLED))
        return deed_wrong_state(deed, ERR_JOB_NOT_RUNNING, err);
    Job waiting = *record;
    waiting.state = JOB_STATE__PENDING;
    TRY(bounds_check_queued(deed->core, &waiting, deed_task_count(deed), deed->job, err));
    struct job *job = deed_target(deed);
    if (deed->act->action == JOB_ACTION__REQUEUE_HOLD)
        deed_put_hold(deed, job, deed_hold(deed));
    if (job_state_is_final(job->record.state))
        lifecycle_run_again(deed->core, job);
    else
        lifecycle_stop(deed->core, job, JOB_STATE__REQUEUED);
    return ERR_NONE;
}

static enum err_code suspend(const struct deed *deed, struct err *err)
{
    if (deed->job->record.state != JOB_STATE__RUNNING && !deed->job->record.resuming)
        return deed_wrong_state(deed, ERR_JOB_NOT_RUNNING, err);
    lifecycle_suspend(deed->core, deed->job);
    return ERR_NONE;
}

static enum err_code resume(const struct deed *deed, struct err *err)
{
    if (deed->job->record.state != JOB_STATE__SUSPENDED)
        return deed_wrong_state(deed, ERR_JOB_NOT_SUSPENDED, err);
    lifecycle_set_resuming(deed->core, deed->job);
    return ERR_NONE;
}

static enum err_code restage(const struct deed *deed, struct err *err)
{
    if (!staging_keeps_data(deed->core, &deed->job->record))
        return err_set(err, ERR_JOB_NOT_RUNNING,
                       "job %" PRIu64 " has no failed stage-out to try again",
                       deed->job->record.id);
    staging_retry(deed->core, deed->job);
    return ERR_NONE;
}

static const struct action {
    enum err_code (*apply)(const struct deed *deed, struct err *err);
    enum operation operation;
    bool reaches_ended_jobs;
    bool goes_in_slices; /* so it must do no harm to apply it twice */
} actions[] = {
    [JOB_ACTION__CANCEL] = {cancel, OPERATION_CONTROL_JOB, .goes_in_slices = true},
    [JOB_ACTION__SIGNAL] = {send_signal, OPERATION_CHANGE_JOB},
    [JOB_ACTION__HOLD] = {hold, OPERATION_CONTROL_JOB, .goes_in_slices = true},
    [JOB_ACTION__USER_HOLD] = {hold, OPERATION_CONTROL_JOB, .goes_in_slices = true},
    [JOB_ACTION__RELEASE] = {release, OPERATION_CONTROL_JOB, .goes_in_slices = true},
    [JOB_ACTION__REQUEUE] = {requeue, OPERATION_CONTROL_JOB, true},
    [JOB_ACTION__REQUEUE_HOLD] = {requeue, OPERATION_CONTROL_JOB, true},
    [JOB_ACTION__SUSPEND] = {suspend, OPERATION_SUSPEND_JOB},
    [JOB_ACTION__RESUME] = {resume, OPERATION_SUSPEND_JOB},
    [JOB_ACTION__RESTAGE] = {restage, OPERATION_CONTROL_JOB, true},
    [JOB_ACTION__UPDATE] = {edits_apply, OPERATION_CHANGE_JOB},
};

struct sweep {
    struct deed deed;
    const struct filter *filter;
};

static bool is_about_state(enum err_code code)
{
    return code == ERR_JOB_ENDED || code == ERR_JOB_NOT_PENDING || code == ERR_JOB_NOT_RUNNING ||
           code == ERR_JOB_NOT_SUSPENDED;
}

static enum err_code apply_to(struct sweep *sweep, struct job *job, struct err *err)
{
    const struct action *action = &actions[sweep->deed.act->action];
    sweep->deed.job = job;
    TRY(permission_check(sweep->deed.caller, action->operation, &job->record, err));
    if (job_state_is_final(job->record.state) && !action->reaches_ended_jobs)
        return deed_wrong_state(&sweep->deed, ERR_JOB_ENDED, err);
    if (job->record.request->errand && sweep->deed.act->action != JOB_ACTION__CANCEL)
        return err_set(err, ERR_INVALID,
                       "job %" PRIu64 " is Drover's own, and can only be cancelled",
                       job->record.id);
    TRY(parts_check_action(&job->record, sweep->deed.ref, sweep->deed.act->action, err));
    AUTO_FREE char *audited = audit_deed_target(&sweep->deed);
    TRY(action->apply(&sweep->deed, err));
    if (audited)
        audit_deed(&sweep->deed, audited);
    sweep->deed.acted->job_count++;
    return ERR_NONE;
}

static void add_failure(struct sweep *sweep, const JobRef *ref, const struct err *err)
{
    Failure *failure = wire_new(sweep->deed.arena, &failure__descriptor);
    failure->code = err->code;
    failure->message = arena_strdup(sweep->deed.arena, err->message);
    failure->job = wire_copy(sweep->deed.arena, ref);
    ARENA_PUSH(sweep->deed.arena, sweep->deed.acted->failures, sweep->deed.acted->n_failures,
               failure);
}

/* Tasks in the wrong state are passed over, so long as the action reached some of the array. */
static enum err_code apply_to_named(struct sweep *sweep, const JobRef *ref, struct err *err)
{
    g_autoptr(GPtrArray) jobs = g_ptr_array_new();
    AUTO_INDEXSET struct indexset tasks = {0};
    JobAction action = sweep->deed.act->action;
    if (ref->has_step && action != JOB_ACTION__CANCEL && action != JOB_ACTION__SIGNAL)
        return err_set(err, ERR_INVALID, "a step can only be cancelled or signalled");
    TRY(lookup_jobs(sweep->deed.core, ref, jobs, &tasks, err));
    struct sweep narrowed = *sweep;
    narrowed.deed.tasks = &tasks;
    narrowed.deed.ref = ref;
    uint32_t count_before = sweep->deed.acted->job_count;
    err->code = ERR_NONE;
    for (guint i = 0; i < jobs->len; i++) {
        struct job *job = jobs->pdata[i];
        struct err refusal;
        if (filter_admits_as(sweep->filter, &job->record, job_name(job)) &&
            apply_to(&narrowed, job, &refusal) &&
            (!err->code || (is_about_state(err->code) && refusal.code != ERR_JOB_ENDED)))
            *err = refusal;
    }
    bool reached_some = sweep->deed.acted->job_count > count_before;
    return reached_some && is_about_state(err->code) ? ERR_NONE : err->code;
}

static bool matches(const struct sweep *sweep, const struct job *job)
{
    return !job_state_is_final(job->record.state) &&
           filter_admits_as(sweep->filter, &job->record, job_name(job)) &&
           permission_allows(sweep->deed.caller, actions[sweep->deed.act->action].operation,
                             &job->record);
}

static void apply_if_it_matches(struct sweep *sweep, struct job *job)
{
    struct err err;
    if (matches(sweep, job) && apply_to(sweep, job, &err) && !is_about_state(err.code) &&
        sweep->deed.acted->n_failures < MOST_FAILURES_LISTED) {
        JobRef ref = JOB_REF__INIT;
        ref.id = job->record.id;
        add_failure(sweep, &ref, &err);
    }
}

/* The id with which the slice that ends before `end_id` begins; 0 if it takes all that are left. */
static uint64_t find_slice(const struct sweep *sweep, const struct job_table *jobs, uint64_t end_id)
{
    struct job_cursor cursor = {jobs, end_id};
    for (size_t seen = 0, taken = 0; seen < MOST_LOOKED_AT && taken < MOST_IN_A_SLICE; seen++) {
        const struct job *job = job_cursor_previous(&cursor);
        if (!job)
            return 0;
        taken += matches(sweep, job);
    }
    return cursor.passed_id;
}

/* The latest go first, so that none starts in the room, or upon the end, of one that went before.
 */
static void apply_to_slice(struct sweep *sweep, const struct job_table *jobs, ActionProgress so_far)
{
    const struct core *core = sweep->deed.core;
    uint64_t end_id = so_far.reached_id ? so_far.reached_id : core->next_job_id;
    uint64_t first_id = find_slice(sweep, jobs, end_id);
    struct job_cursor cursor = {jobs, GREATER(first_id, 1) - 1};
    for (struct job *job = NULL; (job = job_cursor_next(&cursor)) && job->record.id < end_id;)
        apply_if_it_matches(sweep, job);

    /* Tasks that have left their arrays since the last slice have new ids. */
    cursor.passed_id = GREATER(so_far.next_id, end_id) - 1;
    for (struct job *job = NULL; (job = job_cursor_next(&cursor));)
        if (job_serial(job) < end_id)
            apply_if_it_matches(sweep, job);
    if (!first_id)
        return;
    so_far = (ActionProgress)ACTION_PROGRESS__INIT;
    so_far.reached_id = first_id;
    so_far.next_id = core->next_job_id;
    sweep->deed.acted->progress = arena_copy(sweep->deed.arena, &so_far, sizeof so_far);
}

static void apply_to_matching(struct sweep *sweep)
{
    const ActOnJobs *act = sweep->deed.act;
    const struct job_table *jobs = user_jobs_narrow(sweep->deed.core, act->filter);
    if (act->progress && actions[act->action].goes_in_slices) {
        apply_to_slice(sweep, jobs, *act->progress);
        return;
    }
    JOBS_FOR_EACH (job, jobs)
        apply_if_it_matches(sweep, job);
}

static void apply_to_all(struct sweep *sweep)
{
    const JobFilter *asked = sweep->deed.act->filter;
    struct err err;
    if (asked->n_jobs == 0)
        apply_to_matching(sweep);
    for (size_t i = 0; i < asked->n_jobs; i++)
        if (apply_to_named(sweep, asked->jobs[i], &err))
            add_failure(sweep, asked->jobs[i], &err);
}

enum err_code actions_apply(struct core *core, const struct caller *caller, const ActOnJobs *act,
                            struct arena *arena, Acted *acted, struct err *err)
{
    if ((unsigned)act->action >= COUNT_OF(actions) || !actions[act->action].apply || !act->filter)
        return err_set(err, ERR_UNSUPPORTED, "the controller does not know this action on jobs");
    if (act->filter->n_jobs > MOST_JOBS_NAMED || act->n_edits > MOST_EDITS)
        return err_set(err, ERR_TOO_BIG, "one request may name at most %d jobs and %d changes",
                       MOST_JOBS_NAMED, MOST_EDITS);
    AUTO_FILTER struct filter *filter = NULL;
    TRY(filter_new(act->filter, &filter, err));
    static const struct indexset all_tasks = {0};
    struct sweep sweep = {{core, caller, act, NULL, &all_tasks, .acted = acted, .arena = arena},
                          filter};
    if (act->action == JOB_ACTION__UPDATE && core->site->submit_hook.program) {
        Acted unused = ACTED__INIT;
        struct sweep trial = sweep;
        trial.deed.acted = &unused;
        trial.deed.only_screens = true;
        apply_to_all(&trial);
        if (screenings_are_awaited(caller->screenings))
            return err_set(err, ERR_TRY_LATER, "the site has yet to judge the change");
        screenings_list_notices(caller->screenings, arena, &acted->notices, &acted->n_notices);
    }
    apply_to_all(&sweep);
    return ERR_NONE;
}
