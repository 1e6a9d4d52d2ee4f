#include "core/jobs/user_jobs.h"

#include "base/alloc.h"
#include "model/job.h"

static void free_user(void *item)
{
    struct user_jobs *user = item;
    job_table_clear(&user->jobs);
    if (user->by_name)
        g_tree_destroy(user->by_name);
    batch_history_free(&user->batches);
    free(user);
}

GHashTable *user_jobs_new_index(void)
{
    return g_hash_table_new_full(NULL, NULL, NULL, free_user);
}

struct user_jobs *user_jobs_find(const struct core *core, uint32_t uid)
{
    return g_hash_table_lookup(core->users, GUINT_TO_POINTER(uid));
}

struct user_jobs *user_jobs_get(struct core *core, uint32_t uid)
{
    struct user_jobs *user = user_jobs_find(core, uid);
    if (!user) {
        user = xcalloc(1, sizeof *user);
        g_hash_table_insert(core->users, GUINT_TO_POINTER(uid), user);
    }
    return user;
}

void user_jobs_remove(struct core *core, const struct job *job)
{
    struct user_jobs *user = user_jobs_find(core, job->record.owner->uid);
    job_table_remove(&user->jobs, job->record.id);
    if (user->jobs.count == 0)
        g_hash_table_remove(core->users, GUINT_TO_POINTER(job->record.owner->uid));
}

static bool wants_only_active(const JobFilter *filter)
{
    for (size_t i = 0; i < filter->n_states; i++)
        if (!job_state_is_active(filter->states[i]) &&
            (filter->states[i] != JOB_STATE__PENDING || !*filter->nodes))
            return false;
    return filter->n_states > 0;
}

const struct job_table *user_jobs_narrow(const struct core *core, const JobFilter *filter)
{
    static const struct job_table none = {0};
    const struct job_table *jobs =
        filter && wants_only_active(filter) ? &core->active : &core->jobs;
    if (!filter || filter->n_uids != 1)
        return jobs;
    const struct user_jobs *user = user_jobs_find(core, filter->uids[0]);
    if (!user)
        return &none;
    return user->jobs.count < jobs->count ? &user->jobs : jobs;
}
