#include "core/jobs/namesakes.h"

#include <assert.h>
#include <string.h>

#include "core/jobs/dependencies.h"
#include "core/jobs/jobs.h"
#include "core/jobs/user_jobs.h"
#include "model/job.h"

/* A probe, which is no job of the core's, has its name in its record. */
static const char *name_of(const struct job *job)
{
    return job->particulars ? job_name(job) : job->record.request->name;
}

static int compare_names(const struct job *a, const struct job *b)
{
    return strcmp(name_of(a), name_of(b));
}

static int compare(const void *left, const void *right)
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
    return order ? order : COMPARE(a->record.id, b->record.id);
}

static bool belongs(const struct job *job)
{
    return job->is_indexed && !job_state_is_final(job->record.state);
}

/* NULL if the user has no job. */
static GTree *order_of(const struct core *core, uint32_t uid)
{
    struct user_jobs *user = user_jobs_find(core, uid);
    if (!user || user->by_name)
        return user ? user->by_name : NULL;
    user->by_name = g_tree_new(compare);
    JOBS_FOR_EACH (job, &user->jobs)
        if (belongs(job))
            g_tree_insert(user->by_name, job, NULL);
    return user->by_name;
}

/* NULL unless the job's place is in an order that has been made. */
static GTree *order_if_made(const struct core *core, const struct job *job)
{
    const struct user_jobs *user = user_jobs_find(core, job->record.owner->uid);
    return user && belongs(job) ? user->by_name : NULL;
}

static void review_behind(struct core *core, const struct job *job, GTreeNode *next)
{
    if (!next)
        return;
    struct job *behind = g_tree_node_key(next);
    if (compare_names(job, behind) == 0)
        dependencies_reconsider(core, behind);
}

void namesakes_add(struct core *core, struct job *job)
{
    GTree *order = order_if_made(core, job);
    if (order)
        review_behind(core, job, g_tree_node_next(g_tree_insert_node(order, job, NULL)));
}

void namesakes_remove(struct core *core, struct job *job)
{
    GTree *order = order_if_made(core, job);
    if (!order)
        return;
    UNUSED bool was_in_order = g_tree_remove(order, job);
    assert(was_in_order);
    review_behind(core, job, g_tree_upper_bound(order, job));
}

const struct job *namesakes_ahead(const struct core *core, const Job *record, const struct job *job)
{
    GTree *order = order_of(core, record->owner->uid);
    if (!order)
        return NULL;
    const struct job *sought = job ? job : &(struct job){*record};
    GTreeNode *own = g_tree_lower_bound(order, sought);
    GTreeNode *ahead = own ? g_tree_node_previous(own) : g_tree_node_last(order);
    return ahead && compare_names(sought, g_tree_node_key(ahead)) == 0 ? g_tree_node_key(ahead)
                                                                       : NULL;
}

GTreeNode *namesakes_from(const struct core *core, uint32_t uid, const char *name)
{
    JobRequest request = JOB_REQUEST__INIT;
    request.name = (char *)name;
    struct job first = {.record = {.request = &request, .state = JOB_STATE__RUNNING}};
    GTree *order = order_of(core, uid);
    return order ? g_tree_lower_bound(order, &first) : NULL;
}
