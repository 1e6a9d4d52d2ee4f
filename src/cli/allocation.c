#include "cli/allocation.h"

#include <inttypes.h>
#include <poll.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/number.h"
#include "base/paths.h"
#include "base/text.h"
#include "cli/calls.h"
#include "cli/report.h"
#include "cli/signals.h"
#include "cli/slurm/common.h"
#include "dialect/dialect.h"
#include "dialect/slurm/environment.h"
#include "dialect/slurm/launchers.h"
#include "dialect/slurm/names.h"
#include "model/job.h"
#include "model/preemption.h"

enum {
    FIRST_NEWS_MS = 5000, /* is waited for, however little patience there is */
    HIGHEST_STATUS = 255,
};

struct wait {
    struct allocation *allocation;
    const char *context;
    int64_t since_ms;
    const Job *job; /* as last heard of */
    bool announced;
};

static int status_from(const char *variable, int usual)
{
    const char *text = getenv(variable);
    int64_t status = 0;
    struct err err;
    return text && !number_parse(text, 1, HIGHEST_STATUS, &status, &err) ? (int)status : usual;
}

int allocation_error_status(int usual)
{
    return status_from("SLURM_EXIT_ERROR", usual);
}

int allocation_busy_status(void)
{
    return status_from("SLURM_EXIT_IMMEDIATE", EXIT_FAILURE);
}

bool allocation_explain_end(struct buf *out, const Job *job)
{
    JobState end = job->state == JOB_STATE__COMPLETING ? job->stopping_as : job->state;
    if (end == JOB_STATE__CANCELLED && job->cancelled_by_user)
        buf_printf(out, "was cancelled by uid %u", job->cancelled_by_uid);
    else if (end == JOB_STATE__CANCELLED)
        buf_add_text(out, "was cancelled");
    else if (end == JOB_STATE__TIMEOUT)
        buf_add_text(out, "has exceeded its time limit");
    else if (end == JOB_STATE__NODE_FAIL)
        buf_add_text(out, "has lost a node");
    else if (end == JOB_STATE__DEADLINE)
        buf_add_text(out, "cannot end by its deadline");
    else if (end == JOB_STATE__PREEMPTED)
        buf_add_text(out, "has been preempted");
    else if (end == JOB_STATE__REQUEUED)
        buf_add_text(out, "is being requeued");
    else if (end == JOB_STATE__FAILED && *job->explanation)
        buf_add_text(out, "has failed");
    else
        return false;
    if (*job->explanation) {
        buf_printf(out, ": %s", job->explanation);
    } else if (job->preemption && end == JOB_STATE__PREEMPTED) {
        buf_add_text(out, ": ");
        preemption_add_cause(out, job->preemption);
    }
    return true;
}

static void withdraw(const struct allocation *allocation)
{
    struct arena *arena = allocation->arena;
    struct err err;
    if (call_cancel_jobs(job_filter_new(job_ref_new(allocation->job_id, arena), arena), arena,
                         &err))
        report_error("cannot cancel job %" PRIu64 ": %s", allocation->job_id, err.message);
}

static void announce(struct wait *wait)
{
    uint64_t id = wait->allocation->job_id;
    if (wait->announced || wait->allocation->is_quiet)
        return;
    wait->announced = true;
    if (wait->allocation->announces_pending)
        report_note("Pending job allocation %" PRIu64, id);
    report_note("job %" PRIu64 " queued and waiting for resources", id);
}

static void lose_patience(struct wait *wait)
{
    report_error("%s: Requested nodes are busy", wait->context);
    const Job *job = wait->job;
    if (job && job->reason && job->reason != REASON__RESOURCES)
        report_note("job %" PRIu64 " was waiting for this reason: %s", job->id,
                    slurm_reason_name(job->reason));
    wait->allocation->exit_status = allocation_busy_status();
}

static void report_early_end(const struct wait *wait)
{
    AUTO_BUF struct buf cause = {0};
    if (!allocation_explain_end(&cause, wait->job))
        buf_add_text(&cause, "has ended");
    report_note("Job allocation %" PRIu64 " has been revoked.", wait->job->id);
    report_error("%s: job %" PRIu64 " %s", wait->context, wait->job->id, buf_text(&cause));
}

/* How long to wait for more news: -1 for ever, and 0 if patience has run out. */
static int look_at_clock(struct wait *wait)
{
    int64_t waited_ms = clock_steady_ms() - wait->since_ms;
    if (!wait->job && waited_ms < FIRST_NEWS_MS)
        return (int)(FIRST_NEWS_MS - waited_ms);
    int64_t patience_s = wait->allocation->patience_s;
    int64_t left_ms = patience_s * 1000 - waited_ms;
    if (patience_s >= 0 && left_ms <= 0)
        return 0;
    announce(wait);
    return patience_s < 0 ? -1 : (int)LESSER(left_ms, INT32_MAX);
}

enum verdict {
    GRANTED,
    GONE,
    ABANDONED,
};

static enum verdict await_start(struct wait *wait, int signals)
{
    struct allocation *allocation = wait->allocation;
    for (;;) {
        int timeout_ms = look_at_clock(wait);
        if (timeout_ms == 0) {
            lose_patience(wait);
            return ABANDONED;
        }
        struct pollfd watched[] = {{attendance_fd(allocation->attendance), POLLIN},
                                   {signals, POLLIN}};
        poll(watched, COUNT_OF(watched), timeout_ms);
        if (watched[1].revents && signals_next(signals)) {
            report_note("Job allocation %" PRIu64 " has been revoked.", allocation->job_id);
            report_note("Job aborted due to signal");
            return ABANDONED;
        }
        News *news = NULL;
        struct err err;
        if (attendance_read(allocation->attendance, allocation->arena, &news, &err)) {
            slurm_report_failure(wait->context, &err);
            return ABANDONED;
        }
        wait->job = news ? news->job : wait->job;
        if (!news || news->job->state == JOB_STATE__PENDING)
            continue;
        if (news->job->state == JOB_STATE__RUNNING || news->job->state == JOB_STATE__SUSPENDED)
            return GRANTED;
        report_early_end(wait);
        return GONE;
    }
}

static enum err_code ask(struct wait *wait, Submit *submit, struct err *err)
{
    struct allocation *allocation = wait->allocation;
    submit->request->interactive = true;
    submit->request->no_requeue = true;
    Submitted *submitted = NULL;
    TRY(call_submit(submit, allocation->arena, &submitted, err));
    report_notices(submitted->notices, submitted->n_notices);
    allocation->job_id = submitted->job_id;
    if (allocation->on_queued)
        allocation->on_queued(allocation);
    wait->since_ms = clock_steady_ms();
    Attend attend = ATTEND__INIT;
    attend.job_id = allocation->job_id;
    return attendance_begin(&attend, &allocation->attendance, err);
}

bool allocation_obtain(struct allocation *allocation, Submit *submit, const char *context)
{
    struct wait wait = {allocation, context};
    struct err err;
    allocation->exit_status = allocation_error_status(EXIT_FAILURE);
    enum verdict verdict = ABANDONED;
    struct signals signals = {-1};
    if (ask(&wait, submit, &err) ||
        signals_catch(&signals, (int[]){SIGHUP, SIGINT, SIGQUIT, SIGTERM, 0}, &err))
        slurm_report_failure(context, &err);
    else
        verdict = await_start(&wait, signals.fd);
    signals_release(&signals, verdict != GRANTED);
    if (verdict == ABANDONED && allocation->job_id)
        withdraw(allocation);
    if (verdict == GRANTED && wait.announced)
        report_note("job %" PRIu64 " has been allocated resources", allocation->job_id);
    allocation->job = wait.job;
    allocation->waited_ms = clock_steady_ms() - wait.since_ms;
    return verdict == GRANTED;
}

void allocation_finish(Finish *finish)
{
    AUTO_ARENA struct arena arena = {0};
    struct err err;
    enum err_code code = client_ask(CALL__BODY_FINISH, finish, &arena, NULL, &err);
    if (code && code != ERR_JOB_ENDED && code != ERR_NO_SUCH_JOB)
        report_warning("cannot tell the controller that the work in job %" PRIu64 " is done: %s",
                       finish->job_id, err.message);
}

void allocation_leave(struct allocation *allocation)
{
    attendance_end(allocation->attendance);
    allocation->attendance = NULL;
}

void allocation_fill_variables(const Job *job, const char *cluster, struct variables *variables)
{
    for (char **entry = environ; *entry; entry++)
        if (!dialect_describes_job(*entry) || text_starts_with(*entry, "HOSTNAME="))
            ARENA_PUSH(variables->arena, variables->items, variables->count, *entry);
    AUTO_FREE char *program_folder = paths_program_folder();
    launchers_point_at(program_folder, variables);
    AUTO_BUF struct buf own = {0};
    environment_add_job_variables(
        &own, &(struct environment_facts){job, cluster, .audience = FOR_ALLOCATION});
    variables_put_strings(variables, own.data, own.len);
}
