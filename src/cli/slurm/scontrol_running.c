/* scontrol_running.c - the commands of scontrol about what runs on a node. */
#include <inttypes.h>
#include <limits.h>
#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/number.h"
#include "cli/calls.h"
#include "cli/report.h"
#include "cli/slurm/scontrol.h"
#include "cli/survey.h"
#include "dialect/slurm/display.h"
#include "dialect/slurm/job_id.h"
#include "model/job.h"
#include "model/step.h"

static enum err_code find_jobs(JobRef *ref, struct arena *arena, JobList **jobs, struct err *err)
{
    JobState states[] = {JOB_STATE__RUNNING, JOB_STATE__SUSPENDED, JOB_STATE__COMPLETING};
    JobFilter filter = JOB_FILTER__INIT;
    filter.jobs = &ref;
    filter.n_jobs = ref != NULL;
    filter.states = states;
    filter.n_states = COUNT_OF(states);
    return call_list_jobs(&filter, true, arena, jobs, err);
}

/* A job starts only when all its nodes are up, so there is never anything to wait for. */
enum err_code scontrol_wait_job(struct scontrol_request *request, struct err *err)
{
    struct slurm_job_id id;
    JobList *jobs = NULL;
    TRY(slurm_parse_job_id(request->words[0], request->arena, &id, err));
    TRY(find_jobs(id.ref, request->arena, &jobs, err));
    request->failed = jobs->n_jobs == 0;
    if (request->failed)
        report_note("Job %s is not running", id.text);
    else if (!request->scontrol->quiet)
        report_note("Nodes are ready for job %s", id.text);
    return ERR_NONE;
}

static const char *this_node(struct arena *arena)
{
    const char *name = getenv("SLURMD_NODENAME");
    char host[HOST_NAME_MAX + 1] = "";
    if (name && *name)
        return name;
    gethostname(host, HOST_NAME_MAX);
    return arena_strndup(arena, host, strcspn(host, "."));
}

struct process {
    const Job *job;
    const char *step;
    uint32_t pid;
};

struct census {
    const char *node;
    const char *step; /* NULL for all */
    struct arena *arena;
    struct process *processes;
    size_t count;
};

static void add_step(struct census *census, const Job *job, const StepUsage *usage)
{
    const char *step = usage->step == BATCH_STEP ? SLURM_BATCH_STEP
                                                 : arena_printf(census->arena, "%u", usage->step);
    for (size_t i = 0; i < usage->n_pids && (!census->step || strcmp(census->step, step) == 0); i++)
        ARENA_PUSH(census->arena, census->processes, census->count,
                   ((struct process){job, step, usage->pids[i]}));
}

static enum err_code add_job(struct census *census, const Job *job, struct err *err)
{
    StepGranted *granted = NULL;
    TRY(survey_get_grant(job->id, NULL, census->arena, &granted, err));
    const struct survey_answer *answers = survey_nodes(granted, census->arena);
    for (size_t i = 0; i < granted->step->n_shares; i++) {
        if (strcmp(granted->step->shares[i]->node, census->node) != 0)
            continue;
        if (answers[i].trouble)
            return err_set(err, ERR_UNREACHABLE, "%s: %s", census->node, answers[i].trouble);
        for (size_t j = 0; answers[i].reply && j < answers[i].reply->n_usage; j++)
            add_step(census, job, answers[i].reply->usage[j]);
    }
    return ERR_NONE;
}

/* With no job named, it passes over other people's, and those that have just ended. */
static enum err_code take_census(struct census *census, JobRef *ref, struct err *err)
{
    JobList *jobs = NULL;
    TRY(find_jobs(ref, census->arena, &jobs, err));
    for (size_t i = 0; i < jobs->n_jobs; i++)
        if (job_is_on_node(jobs->jobs[i], census->node) && add_job(census, jobs->jobs[i], err) &&
            (ref || err->code == ERR_UNREACHABLE))
            return err->code;
    return ERR_NONE;
}

enum err_code scontrol_list_pids(struct scontrol_request *request, struct err *err)
{
    struct arena *arena = request->arena;
    struct slurm_job_id id = {0};
    if (request->count > 0 && strcmp(request->words[0], "*") != 0)
        TRY(slurm_parse_job_id(request->words[0], arena, &id, err));
    if (id.ref)
        id.ref->has_step = false;
    struct census census = {request->count > 1 ? request->words[1] : this_node(arena), id.step,
                            arena};
    TRY(take_census(&census, id.ref, err));
    if (census.count == 0)
        return err_set(err, ERR_INVALID, "There are no steps%s%s on node %.80s",
                       id.ref ? " of job " : "", id.ref ? id.text : "", census.node);
    puts("PID      JOBID    STEPID   LOCALID GLOBALID");
    for (size_t i = 0; i < census.count; i++)
        printf("%-8u %-8" PRIu64 " %-8s %-7s %-8s\n", census.processes[i].pid,
               census.processes[i].job->id, census.processes[i].step, "-", "-");
    return ERR_NONE;
}

static void print_end(const Job *job)
{
    int64_t now_ms = clock_wall_ms();
    int64_t end_ms = job_expected_end_ms(job, now_ms);
    if (!end_ms) {
        printf("Slurm JobId=%" PRIu64 " has no time limit\n", job->id);
        return;
    }
    AUTO_BUF struct buf date = {0};
    slurm_format_date(&date, end_ms);
    printf("Slurm JobId=%" PRIu64 " ends at %s\nJob remaining time is %" PRId64 " seconds\n",
           job->id, buf_text(&date), GREATER(end_ms - now_ms, 0) / 1000);
}

enum err_code scontrol_pid_info(struct scontrol_request *request, struct err *err)
{
    int64_t pid = 0;
    TRY(number_parse(request->words[0], 1, INT32_MAX, &pid, err));
    struct census census = {this_node(request->arena), NULL, request->arena};
    TRY(take_census(&census, NULL, err));
    for (size_t i = 0; i < census.count; i++) {
        if (census.processes[i].pid == pid) {
            print_end(census.processes[i].job);
            return ERR_NONE;
        }
    }
    return err_set(err, ERR_INVALID, "process %" PRId64 " is in none of your jobs on node %.80s",
                   pid, census.node);
}
