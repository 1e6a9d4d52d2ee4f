#include "core/why/explain.h"

#include "core/access/permission.h"
#include "core/jobs/jobs.h"
#include "core/jobs/lookup.h"
#include "core/jobs/screening.h"
#include "core/listing/listing.h"
#include "core/why/obstacles.h"
#include "core/why/trials.h"
#include "model/wire.h"

/* Kept between the rounds. */
struct inquiry {
    Explanation *explanation;
    struct trials *trials; /* NULL if nothing waits */
};

static struct job *first_waiting(const GPtrArray *jobs)
{
    struct job *first = NULL;
    for (guint i = 0; i < jobs->len; i++) {
        struct job *job = jobs->pdata[i];
        if (job->record.state == JOB_STATE__PENDING &&
            (!first || job->member->tasks.runs->first < first->member->tasks.runs->first))
            first = job;
    }
    return first;
}

static enum err_code open_inquiry(struct core *core, const struct caller *caller, const JobRef *ref,
                                  struct arena *lasting, struct inquiry *inquiry, struct err *err)
{
    g_autoptr(GPtrArray) jobs = g_ptr_array_new();
    AUTO_INDEXSET struct indexset tasks = {0};
    if (lookup_jobs(core, ref, jobs, &tasks, err) && err->code != ERR_NO_SUCH_JOB)
        return err->code;
    struct job *job = first_waiting(jobs);
    AUTO_ARENA struct arena arena = {0};
    Explanation found = EXPLANATION__INIT;
    found.now_ms = core->now_ms;
    if (job) {
        found.job = listing_view(job_brief_record(job, &arena), "", true, &arena);
        found.may_change = permission_allows(caller, OPERATION_CHANGE_JOB, &job->record);
        obstacles_find(core, job, &tasks, &arena, &found);
    }
    inquiry->explanation = wire_copy(lasting, &found);
    if (job)
        inquiry->trials = trials_begin(core, caller, job, inquiry->explanation, lasting);
    return ERR_NONE;
}

enum err_code explain_job(struct core *core, const struct caller *caller, const JobRef *ref,
                          struct arena *arena, Explanation **explanation, struct err *err)
{
    if (!ref)
        return err_set(err, ERR_INVALID, "no job was named");
    struct outlook_notes *notes = outlook_notes(caller->outlook);
    if (!notes->data) {
        struct inquiry opened = {0};
        TRY(open_inquiry(core, caller, ref, &notes->arena, &opened, err));
        notes->data = arena_copy(&notes->arena, &opened, sizeof opened);
    }
    const struct inquiry *inquiry = notes->data;
    if (inquiry->trials)
        trials_go_on(inquiry->trials, core, caller);
    if (outlook_is_due(caller->outlook) || screenings_are_awaited(caller->screenings))
        return err_set(err, ERR_TRY_LATER, "the advice has yet to be checked");
    *explanation = wire_copy(arena, inquiry->explanation);
    return ERR_NONE;
}
