#include "core/steps/step_calls.h"

#include <inttypes.h>

#include "core/access/permission.h"
#include "core/jobs/jobs.h"
#include "core/jobs/lifecycle.h"
#include "core/listing/filter.h"
#include "core/steps/step_queue.h"
#include "core/steps/steps.h"
#include "core/steps/ties.h"
#include "model/job.h"
#include "model/step.h"
#include "model/wire.h"

static enum err_code find_own(const struct core *core, const struct caller *caller, uint64_t id,
                              enum operation operation, struct job **job, struct err *err)
{
    *job = job_find(core, id);
    if (*job && !(*job)->record.request->errand)
        return permission_check(caller, operation, &(*job)->record, err);
    JobRef ref = JOB_REF__INIT;
    ref.id = id;
    filter_no_such_job(&ref, err);
    return ERR_NO_SUCH_JOB;
}

static void add_share(Step *step, const Job *job, uint32_t position, struct arena *arena)
{
    StepShare *share = wire_new(arena, &step_share__descriptor);
    share->node = job->placement->shares[position]->node;
    share->position = position;
    ARENA_PUSH(arena, step->shares, step->n_shares, share);
}

static enum err_code refuse_not_running(const Job *record, struct err *err)
{
    return err_set(err, job_state_is_final(record->state) ? ERR_JOB_ENDED : ERR_JOB_NOT_RUNNING,
                   "job %" PRIu64 " is not running", record->id);
}

/* One that exists only to be granted, with no shares yet. */
static Step step_for_grant(const Job *record, uint32_t id, uint32_t uid)
{
    Step step = STEP__INIT;
    step.job_id = record->id;
    step.attempt = record->attempt;
    step.id = id;
    step.uid = uid;
    return step;
}

static enum err_code grant_measuring(struct core *core, const struct caller *caller,
                                     struct job *job, const JoinStep *asked, struct err *err)
{
    const Job *record = &job->record;
    if (!job_state_is_active(record->state))
        return refuse_not_running(record, err);
    struct step *one = NULL;
    if (!asked->whole_job && asked->step != BATCH_STEP)
        TRY(step_look_up(job, asked->step, &one, err));
    AUTO_ARENA struct arena arena = {0};
    Step step = step_for_grant(record, BATCH_STEP, caller->identity->uid);
    size_t count = asked->whole_job ? record->placement->n_shares : 1;
    for (uint32_t i = 0; i < (one ? one->record->n_shares : count); i++)
        add_share(&step, record, one ? one->record->shares[i]->position : i, &arena);
    step_queue_grant(core, caller->peer, job, &step);
    return ERR_NONE;
}

static enum err_code grant_app(struct core *core, peer_id peer, struct job *job, struct err *err)
{
    const Job *record = &job->record;
    if (record->state != JOB_STATE__RUNNING)
        return refuse_not_running(record, err);
    AUTO_ARENA struct arena arena = {0};
    Step step = step_for_grant(record, APP_STEP, record->owner->uid);
    add_share(&step, record, 0, &arena);
    step_queue_grant(core, peer, job, &step);
    return ERR_NONE;
}

static enum err_code join(struct core *core, peer_id peer, struct job *job, uint32_t id,
                          struct err *err)
{
    if (id == APP_STEP)
        return grant_app(core, peer, job, err);
    struct step *step = NULL;
    TRY(step_look_up(job, id, &step, err));
    step_queue_grant(core, peer, job, step->record);
    return ERR_NONE;
}

/* What has ended already is left as it is, so a retry needs no stored answer. */
static enum err_code finish(struct core *core, struct job *job, const Finish *asked,
                            struct err *err)
{
    Job *record = &job->record;
    bool whole = !asked->has_step || asked->job_too;
    if (whole && !record->request->interactive)
        return err_set(err, ERR_INVALID, "job %" PRIu64 " ends with its script", record->id);
    struct step *step = asked->has_step ? step_find(job, asked->step) : NULL;
    if (step)
        step_finish(core, job, step, asked->outcome);
    if (whole && record->state == JOB_STATE__PENDING) {
        record->cancelled_by_user = true;
        record->cancelled_by_uid = record->owner->uid;
        lifecycle_end(core, job, JOB_STATE__CANCELLED, REASON__NO_REASON);
    } else if (whole && job_state_is_active(record->state)) {
        lifecycle_finish(core, job, asked->outcome);
    }
    return ERR_NONE;
}

enum err_code step_calls_answer(struct core *core, const struct caller *caller, const Call *call,
                                struct err *err)
{
    struct job *job = NULL;
    switch (call->body_case) {
    case CALL__BODY_CREATE_STEP:
        TRY(find_own(core, caller, call->create_step->job_id, OPERATION_START_STEP, &job, err));
        return step_queue_add(core, caller->peer, job, call, err);
    case CALL__BODY_JOIN_STEP:
        if (call->join_step->measure) {
            TRY(find_own(core, caller, call->join_step->job_id, OPERATION_MEASURE_JOB, &job, err));
            return grant_measuring(core, caller, job, call->join_step, err);
        }
        TRY(find_own(core, caller, call->join_step->job_id, OPERATION_JOIN_STEP, &job, err));
        return join(core, caller->peer, job, call->join_step->step, err);
    case CALL__BODY_ATTEND:
        TRY(find_own(core, caller, call->attend->job_id, OPERATION_DRIVE_JOB, &job, err));
        return ties_attend(core, caller->peer, job, call->attend, err);
    default:
        TRY(find_own(core, caller, call->finish->job_id, OPERATION_DRIVE_JOB, &job, err));
        return finish(core, job, call->finish, err);
    }
}
