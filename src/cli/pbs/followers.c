#include "cli/pbs/followers.h"

#include <inttypes.h>

#include "cli/calls.h"
#include "cli/pbs/common.h"
#include "dialect/pbs/options.h"
#include "model/wire.h"

struct follower {
    JobRef *ref;
    const Job *job;
    struct pbs_depend own;
};

static enum err_code find(struct q_command *command, const Dependency *term,
                          struct follower *follower, struct err *err)
{
    follower->ref = job_ref_new(term->job_id, &command->arena);
    JobFilter *filter = job_filter_new(follower->ref, &command->arena);
    ListJobs asked = LIST_JOBS__INIT;
    asked.filter = filter;
    JobList *jobs = NULL;
    TRY(pbs_list_jobs(command, &asked, &jobs, err));
    if (jobs->n_jobs == 0 || jobs->jobs[0]->state != JOB_STATE__PENDING)
        return err_set(err, ERR_BAD_DEPENDENCY, "there is no waiting job %" PRIu64 " to go before",
                       term->job_id);
    follower->job = jobs->jobs[0];
    const char *typed = pbs_attribute(follower->job->request, "depend");
    return pbs_parse_depend(typed ? typed : "", &command->arena, &follower->own, err);
}

enum err_code pbs_check_followers(struct q_command *command, const struct pbs_depend *depend,
                                  struct err *err)
{
    struct follower follower;
    for (size_t i = 0; depend->before && i < depend->before->n_terms; i++)
        TRY(find(command, depend->before->terms[i], &follower, err));
    return ERR_NONE;
}

static enum err_code add(struct q_command *command, const Dependency *term, uint64_t job_id,
                         struct err *err)
{
    struct arena *arena = &command->arena;
    struct follower follower;
    TRY(find(command, term, &follower, err));
    const Dependencies *had = follower.job->dependencies;
    Dependencies *all = wire_new(arena, &dependencies__descriptor);
    for (size_t i = 0; had && i < had->n_terms; i++)
        ARENA_PUSH(arena, all->terms, all->n_terms, had->terms[i]);
    Dependency *added = wire_new(arena, &dependency__descriptor);
    added->kind = term->kind;
    added->job_id = job_id;
    ARENA_PUSH(arena, all->terms, all->n_terms, added);

    JobEdit edit = JOB_EDIT__INIT;
    edit.field = JOB_FIELD__DEPENDENCIES;
    edit.dependencies = all;
    ActOnJobs act = ACT_ON_JOBS__INIT;
    act.action = JOB_ACTION__UPDATE;
    act.edits = &(JobEdit *){&edit};
    act.n_edits = 1;
    TRY(pbs_act(command, &act, follower.ref, err));
    size_t own = follower.own.after ? follower.own.after->n_terms : 0;
    if (!follower.own.on || all->n_terms != own + follower.own.on)
        return ERR_NONE;
    act.action = JOB_ACTION__RELEASE;
    act.n_edits = 0;
    return pbs_act(command, &act, follower.ref, err);
}

enum err_code pbs_add_followers(struct q_command *command, const struct pbs_depend *depend,
                                uint64_t job_id, struct err *err)
{
    for (size_t i = 0; depend->before && i < depend->before->n_terms; i++)
        TRY(add(command, depend->before->terms[i], job_id, err));
    return ERR_NONE;
}
