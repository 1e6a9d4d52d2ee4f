#include "dialect/slurm/history_filter.h"

#include <strings.h>

#include "dialect/slurm/history_fields.h"
#include "dialect/slurm/names.h"

void slurm_history_filter_free(struct slurm_history_filter *filter)
{
    free(filter->gids);
    strlist_free(&filter->features);
    strlist_free(&filter->reasons);
}

void slurm_history_settle_window(struct slurm_history_filter *filter, int64_t now_ms,
                                 int64_t midnight_ms)
{
    if (!filter->until_ms && filter->names_states)
        filter->until_ms = filter->since_ms;
    /* Instants are typed and shown in whole seconds, so the window takes in all of its last. */
    filter->until_ms = filter->until_ms ? filter->until_ms / 1000 * 1000 + 999 : INT64_MAX;
    if (filter->since_ms)
        filter->since_ms = filter->since_ms / 1000 * 1000;
    else if (!filter->names_jobs)
        filter->since_ms = filter->names_states ? now_ms : midnight_ms;
}

/* A span with no beginning never was, and one with no end goes on. */
static bool overlaps(const struct slurm_history_filter *filter, int64_t from_ms, int64_t to_ms)
{
    return from_ms && from_ms <= filter->until_ms && (!to_ms || to_ms >= filter->since_ms);
}

static int64_t eligible_by(const Job *job, int64_t now_ms)
{
    int64_t eligible_ms = slurm_eligible_ms(job);
    return eligible_ms <= now_ms ? eligible_ms : 0;
}

/* The states that the job had at some moment of the window. */
static uint32_t states_in_window(const struct slurm_history_filter *filter, const Job *job,
                                 int64_t now_ms)
{
    uint32_t states = 0;
    if (overlaps(filter, eligible_by(job, now_ms), job->start_ms ? job->start_ms : job->end_ms))
        states |= SLURM_STATE_BIT(JOB_STATE__PENDING);
    if (overlaps(filter, job->start_ms, job->end_ms))
        states |= SLURM_STATE_BIT(JOB_STATE__RUNNING);
    if (overlaps(filter, job->suspend_ms, job->end_ms))
        states |= SLURM_STATE_BIT(JOB_STATE__SUSPENDED);
    if (job->state <= JOB_STATE__PREEMPTED && overlaps(filter, job->end_ms, job->end_ms))
        states |= SLURM_STATE_BIT(job->state);
    return states;
}

static bool fits_window(const struct slurm_history_filter *filter, const Job *job, int64_t now_ms)
{
    if (filter->names_states)
        return filter->states & states_in_window(filter, job, now_ms);
    if (filter->names_jobs || job->state != JOB_STATE__PENDING)
        return true;
    /* A job that is between two attempts was eligible before, and must not drop out of sight. */
    return job->attempt > 0 || overlaps(filter, eligible_by(job, now_ms), 0);
}

static bool is_within(struct slurm_bounds bounds, int64_t value)
{
    return !bounds.given || (value >= bounds.least && value <= bounds.most);
}

static bool fits_group(const struct slurm_history_filter *filter, const Job *job)
{
    for (size_t i = 0; i < filter->gid_count; i++)
        if (filter->gids[i] == job->owner->gid)
            return true;
    return filter->gid_count == 0;
}

static bool fits_reason(const struct slurm_history_filter *filter, const Job *job)
{
    for (size_t i = 0; i < filter->reasons.count; i++)
        if (strcasecmp(filter->reasons.items[i], slurm_reason_name(slurm_history_reason(job))) == 0)
            return true;
    return filter->reasons.count == 0;
}

static bool fits_features(const struct slurm_history_filter *filter, const Job *job)
{
    if (filter->features.count == 0)
        return true;
    const Resources *resources = job->request->resources;
    AUTO_STRLIST struct strlist requested = {0};
    for (size_t i = 0; i < resources->n_chunks; i++)
        strlist_split(&requested, resources->chunks[i]->constraint, "&|() ");
    for (size_t i = 0; i < filter->features.count; i++)
        if (!strings_contain(requested.items, requested.count, filter->features.items[i]))
            return false;
    return true;
}

bool slurm_history_shows(const struct slurm_history_filter *filter, const Job *job, int64_t now_ms)
{
    struct job_size size = {0};
    if (filter->nodes.given || filter->cpus.given)
        size = job_size(job);
    int64_t limit_s = job->request->time_limit_s;
    return fits_window(filter, job, now_ms) && is_within(filter->nodes, (int64_t)size.nodes) &&
           is_within(filter->cpus, (int64_t)size.cpus) &&
           is_within(filter->limit_s, limit_s == TIME_UNLIMITED ? INT64_MAX : limit_s) &&
           fits_group(filter, job) && fits_reason(filter, job) && fits_features(filter, job);
}
