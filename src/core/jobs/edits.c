#include "core/jobs/edits.h"

#include <string.h>

#include "base/strlist.h"
#include "core/access/permission.h"
#include "core/accounts/bounds.h"
#include "core/jobs/admission.h"
#include "core/jobs/dependencies.h"
#include "core/jobs/edit_fields.h"
#include "core/jobs/jobs.h"
#include "core/jobs/review.h"
#include "core/jobs/screening.h"
#include "core/nodes/orders.h"
#include "core/reservations/reserved_jobs.h"
#include "core/storage/job_paths.h"
#include "model/job.h"
#include "model/wire.h"

enum {
    MOST_NOTICES = 20
};

/* What a job that has started may change gives it nothing more to use. */
static enum err_code screen_draft(struct job_draft *draft, struct err *err)
{
    const struct deed *deed = draft->deed;
    const Job *record = &deed->job->record;
    if (!deed->core->site->submit_hook.program || record->state != JOB_STATE__PENDING)
        return ERR_NONE;
    AUTO_BUF struct buf old = {0};
    AUTO_BUF struct buf edited = {0};
    wire_pack(&old, job_record(deed->job, draft->arena)->request);
    wire_pack(&edited, draft->request);
    if (old.len == edited.len && memcmp(old.data, edited.data, old.len) == 0)
        return ERR_NONE;
    return screening_pass(deed->core->site, deed->caller, record->id, record->owner,
                          &draft->request, draft->arena, err);
}

static void pass_on_notices(const struct deed *deed, const Submitted *remarks)
{
    Acted *acted = deed->acted;
    for (size_t i = 0; acted && i < remarks->n_notices && acted->n_notices < MOST_NOTICES; i++)
        if (!strings_contain(acted->notices, acted->n_notices, remarks->notices[i]))
            ARENA_PUSH(deed->arena, acted->notices, acted->n_notices,
                       arena_strdup(deed->arena, remarks->notices[i]));
}

static enum err_code check_draft(const struct job_draft *draft, struct err *err)
{
    const struct deed *deed = draft->deed;
    const JobRequest *old = deed->job->record.request;

    /* An owner may undo their own niceness, but not an administrator's demotion. */
    uint32_t priority = review_priority(draft->request);
    if (priority > review_priority(old) &&
        (old->priority || draft->request->priority || draft->request->nice < 0))
        TRY(permission_check(deed->caller, OPERATION_RAISE_PRIORITY, NULL, err));

    if (deed->job->record.state != JOB_STATE__PENDING) {
        TRY(admission_check(draft->request, err));
        if (time_rank(draft->request->time_limit_s) > time_rank(old->time_limit_s)) {
            TRY(permission_check(deed->caller, OPERATION_EXTEND_RUNNING_JOB, NULL, err));
            TRY(bounds_check_extension(deed->core, deed->job, draft->request->time_limit_s, err));
        }
        return reserved_job_check_limit(deed->core, &deed->job->record,
                                        draft->request->time_limit_s, err);
    }
    struct shape *shape = NULL;
    Submitted remarks = SUBMITTED__INIT;
    struct applicant applicant = {deed->job->record.owner, deed->caller->roster,
                                  deed_task_count(deed), deed->job, &remarks};
    applicant.runs_the_cluster =
        deed->caller->is_administrator && deed->caller->identity->uid == applicant.owner->uid;
    job_paths_follow_edits(deed->core, deed->act, &deed->job->record, draft->request->batch,
                           draft->arena);
    TRY(admission_admit(deed->core, &applicant, draft->request, draft->arena, &shape, err));
    enum err_code code = reserved_job_admit(deed->core, deed->caller, deed->job->record.owner,
                                            draft->request, shape_demand(shape), err);
    queue_release_shape(deed->core->queue, shape);
    if (!code)
        pass_on_notices(deed, &remarks);
    return code;
}

static void set_array_throttle(struct core *core, const struct array *array, uint32_t throttle)
{
    for (GList *link = array->members.head; link; link = link->next)
        ((struct job *)link->data)->member->part.throttle = throttle;
    for (GList *link = array->members.head; link; link = link->next)
        job_touch(core, link->data);
}

static void adopt_draft(const struct job_draft *draft)
{
    struct core *core = draft->deed->core;
    bool new_dependencies = draft->dependencies != draft->deed->job->record.dependencies;
    struct job *job = deed_target(draft->deed);
    job_unindex(core, job);
    job_replace_request(core, job, draft->request);
    if (new_dependencies) {
        dependencies_unwatch(core, job);
        free(job->record.dependencies);
        job->record.dependencies = wire_clone(draft->dependencies);
    }
    deed_put_hold(draft->deed, job, draft->hold);
    job->record.not_before_ms = draft->not_before_ms;
    job_index(core, job);
    if (job->member && job->member->part.throttle != draft->throttle)
        set_array_throttle(core, job->member->array, draft->throttle);
    if (job_state_is_active(job->record.state))
        orders_send(core, job);
}

static enum err_code make_draft(const struct deed *deed, struct arena *arena,
                                struct job_draft *draft, struct err *err)
{
    const Job *record = &deed->job->record;
    *draft = (struct job_draft){
        .deed = deed,
        .arena = arena,
        .request = wire_copy(arena, job_record(deed->job, arena)->request),
        .dependencies = record->dependencies,
        .hold = record->hold,
        .not_before_ms = record->not_before_ms,
        .throttle = record->array ? record->array->throttle : 0,
    };
    for (size_t i = 0; i < deed->act->n_edits; i++)
        TRY(edit_fields_apply(draft, deed->act->edits[i], err));
    return ERR_NONE;
}

enum err_code edits_apply(const struct deed *deed, struct err *err)
{
    AUTO_ARENA struct arena arena = {0};
    struct job_draft draft;
    TRY(make_draft(deed, &arena, &draft, err));
    TRY(screen_draft(&draft, err));
    if (deed->only_screens)
        return ERR_NONE;
    TRY(check_draft(&draft, err));
    adopt_draft(&draft);
    return ERR_NONE;
}

enum err_code edits_rehearse(const struct deed *deed, bool screened, struct arena *arena,
                             Job *record, struct err *err)
{
    struct job_draft draft;
    TRY(make_draft(deed, arena, &draft, err));
    if (screened)
        TRY(screen_draft(&draft, err));
    TRY(check_draft(&draft, err));
    *record = deed->job->record;
    record->request = draft.request;
    record->dependencies = draft.dependencies;
    record->hold = draft.hold;
    record->not_before_ms = draft.not_before_ms;
    if (record->array) {
        record->array = arena_copy(arena, record->array, sizeof *record->array);
        record->array->throttle = draft.throttle;
    }
    return ERR_NONE;
}
