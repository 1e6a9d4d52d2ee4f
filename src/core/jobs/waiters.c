#include "core/jobs/waiters.h"

#include "core/jobs/jobs.h"
#include "core/jobs/progress.h"
#include "core/listing/filter.h"
#include "model/job.h"
#include "model/limits.h"
#include "model/wire.h"

struct waiter {
    peer_id peer;
    GArray *targets;
    struct watch *watches; /* one for each target */
    size_t unfinished;
    uint32_t exit_status;
    Job *worst; /* a clone, since the job may be forgotten before the rest end */
};

static void consider(struct waiter *waiter, struct job *job)
{
    uint32_t status = job_exit_status(&job->record);
    if (status <= waiter->exit_status)
        return;
    waiter->exit_status = status;
    free(waiter->worst);
    AUTO_ARENA struct arena arena = {0};
    waiter->worst = wire_clone(job_record(job, &arena));
    waiter->worst->payload_hashes = NULL;
}

static void answer(struct core *core, const struct waiter *waiter)
{
    Waited waited = WAITED__INIT;
    waited.exit_status = waiter->exit_status;
    waited.worst = waiter->worst;
    Reply reply = REPLY__INIT;
    reply.body_case = REPLY__BODY_WAITED;
    reply.waited = &waited;
    core->sink.to_waiter(core->sink.context, waiter->peer, &reply);
    waiters_remove(core, waiter->peer);
}

static void look(struct core *core, struct watch *watch, UNUSED const struct indexset *tasks)
{
    struct waiter *waiter = watch->owner;
    struct target target = g_array_index(waiter->targets, struct target, watch - waiter->watches);
    struct progress progress = progress_of(core, target);
    if (!progress.ended) {
        watch_set(core->watches, watch, target);
        return;
    }
    if (progress.job)
        consider(waiter, progress.job);
    for (GList *link = progress.array ? progress.array->members.head : NULL; link;
         link = link->next)
        consider(waiter, link->data);
    if (--waiter->unfinished == 0)
        answer(core, waiter);
}

static enum err_code add_target(const struct core *core, GArray *targets, struct target target,
                                const JobRef *ref, struct err *err)
{
    if (!progress_of(core, target).known)
        return filter_no_such_job(ref, err);
    if (targets->len >= LIMIT_WAITED_FOR)
        return err_set(err, ERR_TOO_BIG, "at most %d jobs or tasks can be named in one wait",
                       LIMIT_WAITED_FOR);
    g_array_append_val(targets, target);
    return ERR_NONE;
}

static enum err_code add_targets(const struct core *core, GArray *targets, const JobRef *ref,
                                 struct err *err)
{
    if (!*ref->tasks)
        return add_target(core, targets, (struct target){ref->id}, ref, err);
    AUTO_INDEXSET struct indexset tasks = {0};
    TRY(indexset_parse(&tasks, ref->tasks, err));
    INDEXSET_FOR_EACH (task, &tasks)
        TRY(add_target(core, targets, (struct target){ref->id, true, task}, ref, err));
    return ERR_NONE;
}

enum err_code waiters_add(struct core *core, peer_id peer, const WaitForJobs *wait, struct err *err)
{
    if (wait->n_jobs == 0)
        return err_set(err, ERR_INVALID, "no job was named");
    g_autoptr(GArray) targets = g_array_new(false, false, sizeof(struct target));
    for (size_t i = 0; i < wait->n_jobs; i++)
        TRY(add_targets(core, targets, wait->jobs[i], err));

    struct waiter *waiter = xmalloc(sizeof *waiter);
    *waiter = (struct waiter){peer, g_array_ref(targets),
                              xcalloc(targets->len, sizeof *waiter->watches), targets->len};
    g_hash_table_add(core->waiters, waiter);
    for (guint i = 0; i < targets->len; i++) {
        waiter->watches[i] = (struct watch){look, waiter};
        watch_soon(core->watches, &waiter->watches[i]);
    }
    return ERR_NONE;
}

void waiters_remove(struct core *core, peer_id peer)
{
    struct waiter *waiter = g_hash_table_lookup(core->waiters, &peer);
    if (!waiter)
        return;
    g_hash_table_remove(core->waiters, waiter);
    for (guint i = 0; i < waiter->targets->len; i++)
        watch_cancel(core->watches, &waiter->watches[i]);
    g_array_unref(waiter->targets);
    free(waiter->watches);
    free(waiter->worst);
    free(waiter);
}

void waiters_remove_all(struct core *core)
{
    g_autoptr(GList) all = g_hash_table_get_keys(core->waiters);
    for (GList *link = all; link; link = link->next)
        waiters_remove(core, ((struct waiter *)link->data)->peer);
}
