#include "core/lookup.h"

#include "core/arrays.h"
#include "core/filter.h"
#include "core/jobs.h"

static void add_if_found(GPtrArray *jobs, struct job *job)
{
    if (job)
        g_ptr_array_add(jobs, job);
}

static void add_members(const struct array *array, const struct indexset *tasks, GPtrArray *jobs)
{
    if (indexset_count(tasks) == 1) {
        add_if_found(jobs, array_find_task(array, tasks->runs->first));
        return;
    }
    for (GList *link = array->members.head; link; link = link->next) {
        struct job *job = link->data;
        if (tasks->run_count == 0 || indexset_overlaps(&job->member->tasks, tasks))
            g_ptr_array_add(jobs, job);
    }
}

enum err_code lookup_jobs(const struct core *core, const JobRef *ref, GPtrArray *jobs,
                          struct indexset *tasks, struct err *err)
{
    guint before = jobs->len;
    if (*ref->tasks)
        TRY(indexset_parse(tasks, ref->tasks, err));
    const struct array *array = array_find(core, ref->id);
    if (array && (*ref->tasks || !ref->record_only))
        add_members(array, tasks, jobs);
    else if (!*ref->tasks)
        add_if_found(jobs, job_find(core, ref->id));
    return jobs->len > before ? ERR_NONE : filter_no_such_job(ref, err);
}
