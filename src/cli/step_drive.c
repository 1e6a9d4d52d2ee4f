#include "cli/step_drive.h"

#include <inttypes.h>
#include <poll.h>

#include "base/clock.h"
#include "cli/allocation.h"
#include "cli/report.h"
#include "cli/signals.h"
#include "cli/task_states.h"
#include "model/job.h"
#include "model/limits.h"
#include "tree/session.h"

enum {
    GATHERING_MS = 50, /* for tasks that end together to share a line */
    SECOND_INTERRUPT_MS = 1000,
    INTERRUPT_GRACE_MS = 2000,
    TERMINATION_GRACE_MS = KILL_GRACE_S * 1000,
    LAST_WORDS_MS = 2000, /* for output from a step that has lost a node, and for a cause */
    SIGNAL_STATUS = 128,
};

struct drive {
    const struct step_manner *manner;
    const Step *step;
    const char *name; /* "StepId=12.0" */
    struct session *session;
    struct attendance *attendance;
    struct task_states *tasks;
    struct signals signals;
    int64_t interrupt_ms; /* when the last came */
    bool report_is_due;
    bool has_seen_an_end;
    bool is_ending; /* at srun's own wish */
    bool has_said_why;
    bool is_over; /* the controller has no more to say */
    bool was_cut_short;
    bool ran_out_of_memory;
};

#define NOTE(drive, ...) ((drive)->manner->is_quiet ? (void)0 : report_note(__VA_ARGS__))

static void kill_tasks(void *context)
{
    session_signal(((struct drive *)context)->session, SIGKILL);
}

static void give_up(void *context)
{
    struct drive *drive = context;
    drive->was_cut_short = true;
    session_give_up(drive->session);
}

static void end_tasks(struct drive *drive, int signal, int64_t grace_ms)
{
    drive->is_ending = true;
    session_signal(drive->session, SIGCONT);
    if (signal)
        session_signal(drive->session, signal);
    session_after(drive->session, grace_ms, kill_tasks, drive);
}

static void report_ends(void *context)
{
    struct drive *drive = context;
    drive->report_is_due = false;
    task_states_report(drive->tasks);
}

static void stop_waiting(void *context)
{
    struct drive *drive = context;
    NOTE(drive, "First task exited %" PRId64 "s ago", drive->manner->wait_s);
    if (!drive->manner->is_quiet)
        task_states_show(drive->tasks);
    NOTE(drive, "Terminating %s", drive->name);
    drive->is_ending = true;
    kill_tasks(drive);
}

static void on_node_started(void *context, uint32_t node)
{
    struct drive *drive = context;
    const StepShare *share = drive->step->shares[node];
    task_states_node_started(drive->tasks, node);
    if (drive->manner->is_verbose)
        report_note("Node %s, %zu tasks started", share->node, share->n_ranks);
}

static void on_task_ended(void *context, const TaskExit *exit, bool expected)
{
    struct drive *drive = context;
    task_states_task_ended(drive->tasks, exit,
                           expected || (drive->manner->hides_statuses && !*exit->failure));
    if (!drive->report_is_due)
        session_after(drive->session, GATHERING_MS, report_ends, drive);
    if (!drive->has_seen_an_end && drive->manner->wait_s)
        session_after(drive->session, drive->manner->wait_s * 1000, stop_waiting, drive);
    drive->report_is_due = drive->has_seen_an_end = true;
}

static void on_killing(void *context, const Abort *abort)
{
    struct drive *drive = context;
    task_states_report(drive->tasks);
    if (abort)
        report_error("%s", abort->message);
    NOTE(drive, "Terminating %s", drive->name);
    drive->is_ending = true;
}

static void on_warning(UNUSED void *context, const char *text)
{
    report_note("%s", text);
}

static void on_interrupt(struct drive *drive)
{
    int64_t now_ms = clock_steady_ms();
    bool is_second = drive->interrupt_ms && now_ms - drive->interrupt_ms <= SECOND_INTERRUPT_MS;
    drive->interrupt_ms = now_ms;
    if (drive->is_ending) {
        NOTE(drive, "forcing job termination");
        kill_tasks(drive);
        give_up(drive);
    } else if (is_second || drive->manner->quits_on_interrupt) {
        NOTE(drive, "sending Ctrl-C to %s", drive->name);
        end_tasks(drive, SIGINT, INTERRUPT_GRACE_MS);
    } else if (drive->manner->passes_interrupt) {
        NOTE(drive, "sending Ctrl-C to %s", drive->name);
        session_signal(drive->session, SIGINT);
    } else {
        report_note("interrupt (one more within 1 sec to abort)");
        task_states_show(drive->tasks);
    }
}

/* srun gets SIGTERM whenever the job around it is stopped, so the tasks must keep their grace. */
static void on_termination(struct drive *drive, int signal)
{
    if (drive->is_ending)
        return;
    if (!drive->has_said_why)
        NOTE(drive, "forcing job termination");
    end_tasks(drive, drive->has_said_why ? 0 : signal, TERMINATION_GRACE_MS);
}

static void on_signals(void *context)
{
    struct drive *drive = context;
    for (int signal = 0; (signal = signals_next(drive->signals.fd));) {
        if (signal == SIGINT)
            on_interrupt(drive);
        else if (signal == SIGTERM || signal == SIGHUP || signal == SIGQUIT)
            on_termination(drive, signal);
        else
            session_signal(drive->session, signal);
    }
}

static bool explain_step(struct buf *out, const Step *step)
{
    JobState end = job_state_is_final(step->state) ? step->state : step->stopping_as;
    if (step->outcome && step->outcome->out_of_memory)
        buf_add_text(out, "ran Out Of Memory");
    else if (end == JOB_STATE__CANCELLED && step->cancelled_by_user)
        buf_printf(out, "was cancelled by uid %u", step->cancelled_by_uid);
    else if (end == JOB_STATE__TIMEOUT)
        buf_add_text(out, "has exceeded its time limit");
    else if (end == JOB_STATE__NODE_FAIL)
        buf_add_text(out, "has lost a node");
    else if (*step->explanation)
        buf_add_text(out, "has ended");
    else
        return false;
    if (*step->explanation)
        buf_printf(out, ": %s", step->explanation);
    return true;
}

static void say_why(struct drive *drive, const News *news)
{
    AUTO_BUF struct buf cause = {0};
    if (drive->has_said_why)
        return;
    if (allocation_explain_end(&cause, news->job))
        report_error("Job step aborted: job %" PRIu64 " %s", news->job->id, cause.data);
    else if (news->step && explain_step(&cause, news->step))
        report_error("Job step aborted: %s %s", drive->name, cause.data);
    drive->has_said_why = cause.len > 0;
}

/* True if the step's end is one that its nodes may never tell of. */
static bool read_news(struct drive *drive)
{
    AUTO_ARENA struct arena arena = {0};
    News *news = NULL;
    struct err err;
    if (attendance_read(drive->attendance, &arena, &news, &err)) {
        report_error("the controller no longer knows of %s: %s", drive->name, err.message);
        drive->is_over = true;
    }
    if (!news)
        return false;
    say_why(drive, news);
    drive->ran_out_of_memory |=
        news->step && news->step->outcome && news->step->outcome->out_of_memory;
    drive->is_over = !news->step || job_state_is_final(news->step->state);
    return drive->is_over &&
           (news->step ? news->step->state : news->job->state) == JOB_STATE__NODE_FAIL;
}

static void on_news(void *context)
{
    struct drive *drive = context;
    if (read_news(drive))
        session_after(drive->session, LAST_WORDS_MS, give_up, drive);
    if (drive->is_over)
        session_stop_mending(drive->session);
}

static void await_end(struct drive *drive, bool or_a_cause)
{
    int64_t until_ms = clock_steady_ms() + LAST_WORDS_MS;
    struct pollfd news = {attendance_fd(drive->attendance), POLLIN};
    while (!drive->is_over && !(or_a_cause && drive->has_said_why) &&
           poll(&news, 1, (int)GREATER(until_ms - clock_steady_ms(), 0)) > 0)
        read_news(drive);
}

static void finish(const Step *step, Outcome outcome, bool job_too)
{
    Finish finish = FINISH__INIT;
    finish.job_id = step->job_id;
    finish.has_step = true;
    finish.step = step->id;
    finish.outcome = &outcome;
    finish.job_too = job_too;
    allocation_finish(&finish);
}

void step_abandon(const StepGranted *granted, bool job_too)
{
    Outcome outcome = OUTCOME__INIT;
    outcome.exit_status = EXIT_FAILURE;
    finish(granted->step, outcome, job_too);
}

static enum err_code open_session(struct drive *drive, const StepGranted *granted, struct err *err)
{
    struct session_setup setup = {
        .granted = granted,
        .plan = drive->manner->plan,
        .events = {.node_started = on_node_started,
                   .task_ended = on_task_ended,
                   .killing = on_killing,
                   .warning = on_warning},
        .context = drive,
    };
    TRY(session_new(&setup, &drive->session, err));
    TRY(signals_catch(&drive->signals,
                      (int[]){SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGALRM, 0},
                      err));
    session_watch(drive->session, drive->signals.fd, on_signals, drive);
    session_watch(drive->session, attendance_fd(drive->attendance), on_news, drive);
    return ERR_NONE;
}

static int run(struct drive *drive, bool job_too)
{
    struct err err;
    enum err_code code = session_run(drive->session, &err);
    task_states_report(drive->tasks);
    if (code)
        report_error("%s: %s", drive->name, err.message);
    Outcome outcome = session_outcome(drive->session);
    bool unfinished = code || drive->was_cut_short;
    if (unfinished && !outcome.signal && !outcome.exit_status)
        outcome.exit_status = EXIT_FAILURE;
    signals_release(&drive->signals, true);
    /* Only the controller knows that it was the memory limit, say, that killed a task. */
    if ((outcome.signal || outcome.exit_status) && !drive->was_cut_short)
        await_end(drive, true);
    outcome.out_of_memory = drive->ran_out_of_memory;
    finish(drive->step, outcome, job_too);
    return (int)(outcome.signal ? SIGNAL_STATUS + outcome.signal : outcome.exit_status);
}

int step_drive(const struct step_manner *manner, const StepGranted *granted,
               struct attendance *attendance, bool job_too)
{
    const Step *step = granted->step;
    AUTO_FREE char *name = xasprintf("StepId=%" PRIu64 ".%u", step->job_id, step->id);
    struct drive drive = {
        manner,         step, name, .attendance = attendance, .tasks = task_states_new(step),
        .signals = {-1}};
    struct err err;
    int status = allocation_error_status(EXIT_FAILURE);
    if (open_session(&drive, granted, &err)) {
        report_error("%s", err.message);
        step_abandon(granted, job_too);
    } else {
        status = run(&drive, job_too);
    }
    session_free(drive.session);
    /* The job's next step would otherwise be laid out around the nodes that have yet to report. */
    drive.has_said_why = true;
    if (!job_too && !drive.was_cut_short)
        await_end(&drive, false);
    task_states_free(drive.tasks);
    return status;
}
