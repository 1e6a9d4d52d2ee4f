#include "core/namesakes.h"

#include <assert.h>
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

GTree *namesakes_new(void)
{
    return g_tree_new(compare);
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
    if (job_state_is_final(job->record.state))
        return;
    job->by_name = g_tree_insert_node(core->by_name, job, NULL);
    review_behind(core, job, g_tree_node_next(job->by_name));
}

void namesakes_remove(struct core *core, struct job *job)
{
    if (!job->by_name)
        return;
    GTreeNode *next = g_tree_node_next(job->by_name);
    UNUSED bool was_in_order = g_tree_remove(core->by_name, job);
    assert(was_in_order);
    job->by_name = NULL;
    review_behind(core, job, next);
}

/* `ahead` may be NULL. */
static const struct job *if_namesake(const struct job *job, GTreeNode *ahead)
{
    return ahead && compare_names(job, g_tree_node_key(ahead)) == 0 ? g_tree_node_key(ahead) : NULL;
}

bool namesakes_is_first(const struct job *job)
{
    return !if_namesake(job, g_tree_node_previous(job->by_name));
}

const struct job *namesakes_ahead(const struct core *core, const Job *record, const struct job *job)
{
    if (job)
        return if_namesake(job, g_tree_node_previous(job->by_name));
    struct job newcomer = {.record = *record};
    GTreeNode *behind = g_tree_upper_bound(core->by_name, &newcomer);
    return if_namesake(&newcomer,
                       behind ? g_tree_node_previous(behind) : g_tree_node_last(core->by_name));
}
