#include "cli/sge/qsub_wait.h"

#include <inttypes.h>
#include <string.h>

#include "base/clock.h"
#include "base/say.h"
#include "cli/calls.h"
#include "cli/embedding.h"
#include "cli/report.h"
#include "cli/sge/common.h"
#include "cli/signals.h"
#include "dialect/sge/record.h"
#include "model/job.h"
#include "model/job_number.h"

enum {
    LOOK_PERIOD_MS = 50,
    START_PATIENCE_MS = 1000, /* for a job that has been given a reason to wait */
};

struct wait {
    const struct sge_options *options;
    struct arena *arena;
    JobFilter filter;
    struct signals signals;
    bool was_interrupted;
};

static bool is_undisturbed(void *context, UNUSED int64_t waited_s)
{
    struct wait *wait = context;
    wait->was_interrupted |= signals_next(wait->signals.fd) != 0;
    return !wait->was_interrupted;
}

static int give_up(struct wait *wait, const char *why)
{
    say_to(stderr, "%s", why);

    struct err err;
    return call_cancel_jobs(&wait->filter, wait->arena, &err) ? report_failure(&err) : EXIT_FAILURE;
}

static int await_start(struct wait *wait)
{
    for (int64_t since_ms = clock_steady_ms(); is_undisturbed(wait, 0);) {
        AUTO_ARENA struct arena arena = {0};
        JobList *list = NULL;
        struct err err;
        if (call_list_jobs(&wait->filter, true, &arena, &list, &err))
            return report_failure(&err);
        const Job *waiting = NULL;
        for (size_t i = 0; i < list->n_jobs; i++)
            if (list->jobs[i]->state == JOB_STATE__PENDING && list->jobs[i]->attempt == 0)
                waiting = list->jobs[i];
        if (!waiting) {
            say_to(stderr, "Your immediate job %" PRIu64 " has been successfully scheduled.",
                   wait->filter.jobs[0]->id);
            return EXIT_SUCCESS;
        }
        if (waiting->reason && clock_steady_ms() - since_ms > START_PATIENCE_MS)
            break;
        clock_sleep_ms(LOOK_PERIOD_MS);
    }
    return give_up(wait, "Your qsub request could not be scheduled, try again later.");
}

/* `job` is NULL for a single one that succeeded. */
static int tell_end(const struct wait *wait, const Job *job)
{
    const char *id =
        arena_printf(wait->arena, "%" PRIu64 "%s%s", wait->filter.jobs[0]->id,
                     job && job->array ? "." : "", job && job->array ? job->array->tasks : "");
    const Outcome *outcome = job ? job->outcome : NULL;
    bool exited = !job || job->state == JOB_STATE__COMPLETED ||
                  (job->state == JOB_STATE__FAILED && outcome && !outcome->signal);
    int status = !exited ? EXIT_FAILURE : outcome ? (int)outcome->exit_status : EXIT_SUCCESS;
    const char *signal = outcome && outcome->signal ? sigabbrev_np((int)outcome->signal) : NULL;
    if (exited && (status || !wait->options->terse))
        say_to(status ? stderr : stdout, "Job %s exited with exit code %d.", id, status);
    else if (!exited && signal)
        say_to(stderr, "Job %s exited because of signal SIG%s", id, signal);
    else if (!exited)
        say_to(stderr, "Unable to run job %s", id);
    if (job && !exited && *job->explanation)
        report_note("job %s: %s", id, job->explanation);
    else if (job && job->state == JOB_STATE__TIMEOUT)
        report_note("job %s reached its time limit", id);
    return status;
}

/* The status is that of the first task to have failed. */
static int tell_tasks(struct wait *wait)
{
    ListHistory history = LIST_HISTORY__INIT;
    history.filter = &wait->filter;
    JobList *list = NULL;
    struct err err;
    if (call_list_history(&history, wait->arena, &list, &err))
        return report_failure(&err);
    jobs_sort_by_number(list->jobs, list->n_jobs);
    int status = EXIT_SUCCESS;
    for (size_t i = 0; i < list->n_jobs; i++) {
        int own = tell_end(wait, list->jobs[i]);
        status = status ? status : own;
    }
    return status;
}

static int await_end(struct wait *wait)
{
    Waited *waited = NULL;
    struct err err;
    if (call_wait_for_jobs(wait->filter.jobs, 1, &(struct client_ticker){is_undisturbed, wait},
                           wait->arena, &waited, &err))
        return wait->was_interrupted ? give_up(wait, "Interrupted!") : report_failure(&err);
    return wait->options->range.tasks ? tell_tasks(wait) : tell_end(wait, waited->worst);
}

int qsub_wait(const struct sge_options *options, uint64_t job_id, struct arena *arena)
{
    if (options->now != SGE_YES && options->sync != SGE_YES)
        return EXIT_SUCCESS;
    struct wait wait = {options, arena, *job_filter_new(job_ref_new(job_id, arena), arena), {-1}};
    struct err err;
    if (signals_catch(&wait.signals, (int[]){SIGINT, SIGTERM, 0}, &err))
        return report_failure(&err);
    /* Whoever reads the id may want it now. A failure stays on the stream, for main() to report. */
    fflush(stdout);
    int status = options->now == SGE_YES ? await_start(&wait) : EXIT_SUCCESS;
    if (!status && options->sync == SGE_YES && embedding_allows_waiting())
        status = await_end(&wait);
    signals_release(&wait.signals, true);
    return status;
}
