#include "core/jobs/lookup.h"

#include "core/jobs/arrays.h"
#include "core/jobs/jobs.h"
#include "core/listing/filter.h"
#include "model/components.h"
#include "model/limits.h"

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

/* A heterogeneous job has the ids that follow its own, and no record has those. */
static struct job *find_with_components(const struct core *core, const JobRef *ref)
{
    struct job *job = job_find(core, ref->id);
    for (uint64_t back = 1; !job && !ref->component && back < LESSER(ref->id, LIMIT_COMPONENTS);
         back++)
        job = job_find(core, ref->id - back);
    if (!job || (job->record.id == ref->id && !ref->component))
        return job;
    uint64_t position = ref->component ? ref->component - 1 : ref->id - job->record.id;
    return position < components_count(job->record.request->resources) ? job : NULL;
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
        add_if_found(jobs, find_with_components(core, ref));
    return jobs->len > before ? ERR_NONE : filter_no_such_job(ref, err);
}
