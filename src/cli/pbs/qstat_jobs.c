/* qstat_jobs.c - the listings of jobs: all, those of some queues, or those named. */
#include <ctype.h>
#include <string.h>

#include "base/time_units.h"
#include "cli/calls.h"
#include "cli/pbs/qstat.h"
#include "cli/survey.h"
#include "model/job.h"
#include "model/job_number.h"
#include "model/wire.h"

enum {
    HISTORY_DAYS = 14, /* as Pro keeps; a job that is named is found at any age */
    FLUSH_BYTES = 64 << 10,
};

static const struct pbs_kind kind = {"Job Id: ", 4, "Job", "Job_Id", "Jobs"};

/* The whole of every job that is named and in the controller's memory. */
struct named_jobs {
    JobList *list;
    Job **by_id;
};

struct lister {
    struct qstat *qstat;
    struct buf out;
    size_t rows;   /* that have been shown */
    size_t found;  /* of the operand's, shown or not */
    size_t hidden; /* of those, for having ended */
    bool is_named;
};

/* What a running job has used is known only to its nodes, which tell only its owner. */
static const Outcome *measure(const Job *job, struct arena *arena)
{
    StepGranted *granted = NULL;
    struct err unreported;
    if (survey_get_grant(job->id, NULL, arena, &granted, &unreported))
        return NULL;
    Outcome *used = wire_new(arena, &outcome__descriptor);
    const struct survey_answer *answers = survey_nodes(granted, arena);
    for (size_t i = 0; i < granted->step->n_shares; i++) {
        if (!answers[i].reply)
            return NULL;
        for (size_t j = 0; j < answers[i].reply->n_usage; j++) {
            const StepUsage *usage = answers[i].reply->usage[j];
            used->user_cpu_us += usage->user_cpu_us;
            used->system_cpu_us += usage->system_cpu_us;
            used->peak_memory_kib += GREATER(usage->peak_memory_kib, usage->memory_kib);
        }
    }
    return used;
}

static void show_in_full(struct lister *lister, struct pbs_row row)
{
    AUTO_PBS_RECORD struct pbs_record record = {0};
    if (lister->is_named && row.state == 'R' && row.kind != PBS_ARRAY)
        row.used = measure(row.job, &record.arena);
    pbs_describe_job(&record, &lister->qstat->view, &row);
    pbs_print_record(&lister->qstat->printer, &record);
}

static void flush(struct lister *lister)
{
    fwrite(buf_text(&lister->out), 1, lister->out.len, stdout);
    buf_truncate(&lister->out, 0);
}

static void show(void *context, const struct pbs_row *row)
{
    struct lister *lister = context;
    const struct qstat *qstat = lister->qstat;
    bool is_hidden = qstat->hides_ended && pbs_row_has_ended(row) && row->state != 'X';
    lister->found++;
    lister->hidden += is_hidden;
    if (is_hidden || (qstat->states && !strchr(qstat->states, row->state)))
        return;
    if (qstat->only_ids) {
        pbs_add_row_id(&lister->out, &qstat->view, row);
        buf_add_char(&lister->out, '\n');
    } else if (qstat->full) {
        show_in_full(lister, *row);
    } else {
        if (lister->rows++ == 0)
            pbs_add_header(&lister->out, &qstat->view, &qstat->layout);
        pbs_add_row(&lister->out, &qstat->view, &qstat->layout, row);
    }
    if (lister->out.len > FLUSH_BYTES)
        flush(lister);
}

/* With its tasks, an array has a row of its own only in Pro's qstat, and there only without -J. */
static void show_with_tasks(struct lister *lister, const struct pbs_row *row, const char *tasks)
{
    const struct qstat *qstat = lister->qstat;
    if (qstat->only_arrays && row->kind != PBS_ARRAY)
        return;
    bool with_tasks = *tasks || (qstat->with_tasks && row->kind == PBS_ARRAY);
    bool heads_tasks =
        qstat->view.flavour == DIALECT__PBS_PRO && !qstat->only_arrays && !qstat->only_ids;
    if (!with_tasks || (!*tasks && heads_tasks))
        show(lister, row);
    if (with_tasks)
        pbs_each_task(&qstat->view, row, tasks, show, lister);
}

static enum err_code fetch(struct qstat *qstat, JobFilter *filter, JobList **jobs, struct err *err)
{
    ListJobs asked = LIST_JOBS__INIT;
    asked.filter = filter;
    asked.brief = !qstat->full;
    asked.with_estimates = qstat->layout.with_start;
    return pbs_list_jobs(qstat->command, &asked, jobs, err);
}

static bool has_record(const JobList *jobs, const Job *job)
{
    Job *const *found =
        jobs->n_jobs ? bsearch(&job, jobs->jobs, jobs->n_jobs, sizeof(Job *), job_compare_numbers)
                     : NULL;
    return found != NULL;
}

/* History does not say why a job waits, so it only adds those that the controller has let go. */
static enum err_code add_history(struct qstat *qstat, JobFilter *filter, int64_t since_ms,
                                 JobList *jobs, struct err *err)
{
    struct arena *arena = &qstat->command->arena;
    JobList *past = NULL;
    TRY(pbs_list_history(qstat->command, filter, since_ms, &past, err));
    Job **all = arena_alloc(arena, (jobs->n_jobs + past->n_jobs) * sizeof(Job *));
    size_t count = 0;
    for (; count < jobs->n_jobs; count++)
        all[count] = jobs->jobs[count];
    for (size_t i = 0; i < past->n_jobs; i++)
        if (job_state_is_final(past->jobs[i]->state) && !has_record(jobs, past->jobs[i]))
            all[count++] = past->jobs[i];
    jobs_sort_by_number(all, count);
    jobs->jobs = all;
    jobs->n_jobs = count;
    return ERR_NONE;
}

/* An array's attributes and progress come from all its records, and in Pro one that has begun may
 * have no task running. */
static bool needs_only_active(const struct qstat *qstat)
{
    const char *active = qstat->view.flavour == DIALECT__PBS_PRO ? "RSE" : "RSEB";
    return qstat->states && !qstat->states[strspn(qstat->states, active)] && !qstat->full &&
           !qstat->layout.with_progress && !qstat->with_history;
}

static enum err_code list_matching(struct lister *lister, JobFilter *filter, struct err *err)
{
    JobState active[] = {JOB_STATE__RUNNING, JOB_STATE__SUSPENDED, JOB_STATE__COMPLETING};
    struct qstat *qstat = lister->qstat;
    JobFilter narrowed = *filter;
    if (needs_only_active(qstat)) {
        narrowed.states = active;
        narrowed.n_states = COUNT_OF(active);
    }
    JobList *jobs = NULL;
    TRY(fetch(qstat, &narrowed, &jobs, err));
    if (qstat->with_history)
        TRY(add_history(qstat, filter, qstat->view.now_ms - DAY_MS * HISTORY_DAYS, jobs, err));
    for (size_t at = 0; at < jobs->n_jobs;) {
        struct pbs_row row = pbs_first_row(&qstat->view, jobs->jobs + at, jobs->n_jobs - at);
        show_with_tasks(lister, &row, "");
        at += row.part_count;
    }
    return ERR_NONE;
}

static enum err_code list_destination(struct lister *lister, const char *destination,
                                      struct err *err)
{
    struct qstat *qstat = lister->qstat;
    ClusterInfo *cluster = NULL;
    const PartitionInfo *queue = NULL;
    if (*destination != '@')
        TRY(client_list_cluster(LIST_CLUSTER__EXTENT__NO_NODES, NULL, &qstat->command->arena,
                                &cluster, err));
    TRY(qstat_find_queue(qstat, cluster, destination, &queue, err));
    JobFilter filter = qstat->filter;
    if (queue) {
        filter.partitions = (char **)&queue->name;
        filter.n_partitions = 1;
    }
    return list_matching(lister, &filter, err);
}

/* The records of the job or array with this id, which may also be that of one task's own record, as
 * squeue can show it.  */
static JobList records_of(const struct named_jobs *live, uint64_t id)
{
    const JobList *list = live->list;
    JobList own = JOB_LIST__INIT;
    size_t first = 0;
    own.n_jobs = jobs_find_number(list->jobs, list->n_jobs, id, &first);
    own.jobs = own.n_jobs ? list->jobs + first : NULL;
    Job **task = own.n_jobs ? NULL
                            : bsearch(&(Job *){&(Job){.id = id}}, live->by_id, list->n_jobs,
                                      sizeof(Job *), job_compare_ids);
    if (task) {
        own.jobs = task;
        own.n_jobs = 1;
    }
    return own;
}

/* Pro knows a job for ever, and Torque for minutes. */
static enum err_code list_named(struct lister *lister, const struct named_jobs *live,
                                const JobRef *ref, struct err *err)
{
    struct qstat *qstat = lister->qstat;
    bool is_pro = qstat->view.flavour == DIALECT__PBS_PRO;
    lister->found = lister->hidden = 0;
    JobList jobs = records_of(live, ref->id);
    bool lacks_tasks = jobs.n_jobs && jobs.jobs[0]->array && (qstat->with_tasks || *ref->tasks);
    if (is_pro && (!jobs.n_jobs || lacks_tasks)) {
        JobFilter filter = qstat->filter;
        filter.jobs = &(JobRef *){job_ref_new(ref->id, &qstat->command->arena)};
        filter.n_jobs = 1;
        TRY(add_history(qstat, &filter, 0, &jobs, err));
    }
    if (jobs.n_jobs) {
        const Job *first = jobs.jobs[0];
        const char *tasks = job_number(first) == ref->id ? ref->tasks : first->array->tasks;
        struct pbs_row row = pbs_first_row(&qstat->view, jobs.jobs, jobs.n_jobs);
        show_with_tasks(lister, &row, tasks);
    }
    if (lister->found == 0 && !qstat->only_arrays && !qstat->users)
        return err_set(err, ERR_NO_SUCH_JOB, "there is no such job");
    if (is_pro && lister->found && lister->hidden == lister->found)
        return err_set(err, ERR_JOB_ENDED, "use -x or -H to see it");
    return ERR_NONE;
}

static bool names_job(const char *operand)
{
    return isdigit((unsigned char)*operand);
}

static enum err_code fetch_named(struct qstat *qstat, JobList **jobs, struct err *err)
{
    JobFilter filter = qstat->filter;
    for (char **operand = qstat->operands; *operand; operand++) {
        JobRef *ref = NULL;
        if (!names_job(*operand) || pbs_read_id(qstat->command, *operand, &ref, err))
            continue;
        ref->tasks = "";
        ARENA_PUSH(&qstat->command->arena, filter.jobs, filter.n_jobs, ref);
    }
    *jobs = wire_new(&qstat->command->arena, &job_list__descriptor);
    return filter.n_jobs ? fetch(qstat, &filter, jobs, err) : ERR_NONE;
}

static enum err_code list_operands(struct lister *lister, struct err *err)
{
    struct qstat *qstat = lister->qstat;
    struct named_jobs live = {0};
    TRY(fetch_named(qstat, &live.list, err));
    live.by_id = arena_alloc(&qstat->command->arena, (live.list->n_jobs + 1) * sizeof(Job *));
    for (size_t i = 0; i < live.list->n_jobs; i++)
        live.by_id[i] = live.list->jobs[i];
    qsort(live.by_id, live.list->n_jobs, sizeof(Job *), job_compare_ids);
    for (char **operand = qstat->operands; *operand; operand++) {
        JobRef *ref = NULL;
        lister->is_named = names_job(*operand);
        if (lister->is_named ? pbs_read_id(qstat->command, *operand, &ref, err) ||
                                   list_named(lister, &live, ref, err)
                             : list_destination(lister, *operand, err))
            qstat->status = pbs_fail(qstat->command, err, *operand);
    }
    return ERR_NONE;
}

enum err_code qstat_list_jobs(struct qstat *qstat, struct err *err)
{
    struct lister lister = {qstat};
    qstat->printer.kind = &kind;
    enum err_code code = *qstat->operands ? list_operands(&lister, err)
                                          : list_matching(&lister, &qstat->filter, err);
    flush(&lister);
    buf_free(&lister.out);
    return code;
}
