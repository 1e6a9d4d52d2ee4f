#include "cli/own/overview.h"

#include <inttypes.h>

#include "base/indexset.h"
#include "base/text.h"
#include "cli/own/load.h"
#include "model/job.h"
#include "sheet/forms.h"

enum {
    BAR_COLUMNS = 30
};

static void add_count(struct buf *out, uint64_t count)
{
    buf_printf(out, "%" PRIu64, count);
}

static void add_bar(struct buf *out, const char *label, struct amount amount,
                    void (*add_value)(struct buf *, uint64_t))
{
    if (amount.total == 0)
        return;
    double part = (double)LESSER(amount.used, amount.total) / (double)amount.total;
    size_t filled = (size_t)(part * BAR_COLUMNS);
    buf_printf(out, "%-7s[", label);
    buf_add_repeated(out, '#', filled);
    buf_add_repeated(out, '.', BAR_COLUMNS - filled);
    buf_printf(out, "] %3.0f%%  ", 100 * part);
    add_value(out, amount.used);
    buf_add_text(out, " of ");
    add_value(out, amount.total);
    buf_add_char(out, '\n');
}

static size_t task_count(const Job *job)
{
    AUTO_INDEXSET struct indexset tasks = {0};
    struct err err;
    return job->array && !indexset_parse(&tasks, job->array->tasks, &err) ? indexset_count(&tasks)
                                                                          : 1;
}

static void add_jobs(struct buf *out, const JobList *jobs, bool only_own)
{
    size_t running = 0;
    size_t suspended = 0;
    size_t waiting = 0;
    for (size_t i = 0; i < jobs->n_jobs; i++) {
        const Job *job = jobs->jobs[i];
        if (job->state == JOB_STATE__PENDING)
            waiting += task_count(job);
        else if (job->state == JOB_STATE__SUSPENDED)
            suspended++;
        else
            running++;
    }
    buf_printf(out, "%-7s%zu running, %zu waiting", only_own ? "Yours" : "Jobs", running, waiting);
    if (suspended)
        buf_printf(out, ", %zu suspended", suspended);
    buf_add_char(out, '\n');
}

void overview_add(struct buf *out, const ClusterInfo *cluster, const JobList *jobs, bool only_own)
{
    struct load load = {0};
    for (size_t i = 0; i < cluster->n_nodes; i++)
        load_add(&load, cluster->nodes[i]);
    text_add_printable(out, cluster->name);
    buf_printf(out, "\n%-7s", "Nodes");
    const char *separator = "";
    for (enum node_condition condition = 0; condition < NODE_CONDITION_COUNT; condition++) {
        if (load.nodes[condition] == 0)
            continue;
        buf_printf(out, "%s%zu %s", separator, load.nodes[condition],
                   node_condition_word(condition));
        separator = ", ";
    }
    buf_add_char(out, '\n');
    add_bar(out, "CPUs", load.cpus, add_count);
    add_bar(out, "Memory", load.memory_bytes, sheet_add_bytes);
    add_bar(out, "GPUs", load.gpus, add_count);
    add_jobs(out, jobs, only_own);
}

static int compare_places(const void *left, const void *right)
{
    const Job *a = *(Job *const *)left;
    const Job *b = *(Job *const *)right;
    int order = COMPARE(a->state == JOB_STATE__PENDING, b->state == JOB_STATE__PENDING);
    if (!order && a->state == JOB_STATE__PENDING)
        order = COMPARE(b->priority, a->priority);
    return order ? order : COMPARE(a->id, b->id);
}

void overview_sort(JobList *jobs)
{
    if (jobs->n_jobs > 1)
        qsort(jobs->jobs, jobs->n_jobs, sizeof(Job *), compare_places);
}
