#include "core/namesakes.h"

#include <string.h>

#include "core/dependencies.h"
#include "core/jobs.h"
#include "model/job.h"

static int compare_names(const struct job *a, const struct job *b)
{
    if (a->record.owner->uid != b->record.owner->uid)
        return COMPARE(a->record.owner->uid, b->record.owner->uid);
    return strcmp(a->record.request->name, b->record.request->name);
}

static int compare(const void *left, const void *right, UNUSED void *context)
{
    const struct job *a = left;
    const struct job *b = right;
    int order = compare_names(a, b);
    if (order == 0)
        order = COMPARE(job_state_is_active(b->record.state), job_state_is_active(a->record.state));
    if (order == 0)
        order = COMPARE(job_serial(a), job_serial(b));
    if (order == 0 && a->member)
        order = COMPARE(a->member->tasks.runs->first, b->member->tasks.runs->first);
    return order;
}

static void review_behind(struct core *core, const struct job *job, GSequenceIter *next)
{
    if (g_sequence_iter_is_end(next))
        return;
    struct job *behind = g_sequence_get(next);
    if (compare_names(job, behind) == 0)
        dependencies_reconsider(core, behind);
}

void namesakes_add(struct core *core, struct job *job)
{
    if (job_state_is_final(job->record.state))
        return;
    job->by_name = g_sequence_insert_sorted(core->by_name, job, compare, NULL);
    review_behind(core, job, g_sequence_iter_next(job->by_name));
}

void namesakes_remove(struct core *core, struct job *job)
{
    if (!job->by_name)
        return;
    GSequenceIter *next = g_sequence_iter_next(job->by_name);
    g_sequence_remove(g_steal_pointer(&job->by_name));
    review_behind(core, job, next);
}

bool namesakes_is_first(const struct job *job)
{
    return g_sequence_iter_is_begin(job->by_name) ||
           compare_names(job, g_sequence_get(g_sequence_iter_prev(job->by_name))) != 0;
}
