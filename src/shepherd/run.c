#include "shepherd/run.h"

#include <limits.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include "base/alloc.h"
#include "base/clock.h"
#include "base/duration.h"
#include "base/log.h"
#include "model/job.h"
#include "model/limits.h"
#include "model/wire.h"
#include "shepherd/callers.h"
#include "shepherd/containment.h"
#include "shepherd/errand.h"
#include "shepherd/job_hooks.h"
#include "shepherd/sampler.h"
#include "shepherd/script.h"
#include "shepherd/timetable.h"
#include "shepherd/warning.h"

enum {
    NOTE_PATIENCE_MS = 5000,    /* for a slow file system; a later note may be lost to SIGKILL */
    LEFTOVER_PATIENCE_MS = 500, /* for a `tee` to finish writing */
    LEFTOVER_GRACE_MS = 2000,
    FOLLOWER_SLACK_S = 2, /* so that a job's first node is the first to reach the time limit */
    REFREEZE_PAUSE_MS = 20,
    GUEST_CHECK_MS = 20,
    FIRST_KILL_PAUSE_MS = 50,
    LONGEST_KILL_PAUSE_MS = 6400,
};

enum phase {
    UNSTARTED, /* launched while suspended */
    WORKING,
    ENDING, /* told to stop, or its script has exited */
    OVER,
    PREPARING, /* before all of those, while the prolog runs */
};

struct run {
    const Launch *launch;
    Launch moved;
    const struct node *node;
    enum phase phase;
    struct containment *containment; /* NULL unless it is WORKING or ENDING */
    struct script script;            /* its pid is 0 once it is reaped */
    pid_t note_writer;
    struct prolog prolog;
    Orders first_orders; /* to be obeyed when the prolog is over */
    int64_t began_ms;
    struct timetable timetable;
    struct warnings warnings;
    struct sampler sampler;
    struct steps steps;
    StepEndCause steps_end_for;
    int64_t freeze_at_ms;
    uint32_t stop_signal; /* if it is to be sent in place of SIGTERM */
    int64_t terminate_at_ms;
    int64_t kill_at_ms;
    int64_t kill_pause_ms;
    Ended ended;
    Outcome outcome;
    struct err failure;
    bool is_superseded;
    bool is_hurried; /* it is killed as soon as its note is written */
    bool is_childless;
    bool is_measured;
};

static uint64_t job_id(const struct run *run)
{
    return run->launch->job->id;
}

static bool has_script(const struct run *run)
{
    return job_has_script_at(run->launch->job, run->launch->position);
}

static void finish(struct run *run)
{
    run->outcome.run_ms = timetable_run_ms(&run->timetable, clock_steady_ms());
    run->ended.end_ms = clock_wall_ms();
    run->ended.unwarned = !run->warnings.was_heard;
    sampler_finish(&run->sampler, run->containment, clock_steady_ms());
    run->ended.series = sampler_series(&run->sampler);
    containment_destroy(run->containment);
    run->containment = NULL;
    run->steps.containment = NULL;
    step_ends_attach(&run->steps.ends, &run->ended);
    run->phase = OVER;
}

static void blame_failure(struct run *run, EndCause cause)
{
    run->ended.cause = cause;
    run->ended.explanation = run->failure.message;
}

static void start(struct run *run)
{
    if (containment_create(run->launch, run->node, &run->containment, &run->failure) ||
        (has_script(run) && script_start(&run->script, run->launch, run->ended.id, run->node,
                                         run->containment, &run->failure))) {
        blame_failure(run, END_CAUSE__NEVER_STARTED);
        finish(run);
        return;
    }
    run->phase = WORKING;
    sampler_begin(&run->sampler, clock_steady_ms());
    run->steps.containment = run->containment;
    run->ended.outcome = &run->outcome;
    if (has_script(run))
        log_job(LOG_LEVEL_DEBUG, job_id(run), "the script is pid %d", (int)run->script.pid);
}

static void freeze(struct run *run)
{
    containment_freeze(run->containment, PART_WHOLE_JOB, true);
    bool is_partial = containment_is_freezing(run->containment, PART_WHOLE_JOB);
    run->freeze_at_ms = is_partial ? clock_steady_ms() + REFREEZE_PAUSE_MS : TIMETABLE_NEVER;
}

static void set_suspended(struct run *run, bool suspended)
{
    if (run->timetable.running != suspended)
        return;
    timetable_set_running(&run->timetable, !suspended, clock_steady_ms());
    uint32_t notice = run->launch->job->request->batch->suspend_signal;
    run->freeze_at_ms = TIMETABLE_NEVER;
    if (run->phase == UNSTARTED) {
        start(run);
    } else if (suspended && notice) {
        run_signal(run, notice, SIGNAL_TARGET__EVERY_PROCESS, 0);
        run->freeze_at_ms = clock_steady_ms() + SUSPEND_NOTICE_S * INT64_C(1000);
    } else if (suspended) {
        freeze(run);
    } else {
        containment_freeze(run->containment, PART_WHOLE_JOB, false);
    }
}

/* SIGTERM after `patience_ms`, and SIGKILL `grace_ms` after that, unless either is due sooner. */
static void wind_down(struct run *run, int64_t patience_ms, int64_t grace_ms)
{
    int64_t terminate_at_ms = clock_steady_ms() + patience_ms;
    run->terminate_at_ms = LESSER(run->terminate_at_ms, terminate_at_ms);
    run->kill_at_ms = LESSER(run->kill_at_ms, terminate_at_ms + grace_ms);
    run->phase = ENDING;
    steps_stop(&run->steps, run->steps_end_for, run->kill_at_ms);
}

static int64_t stop_grace_ms(const struct run *run)
{
    return run->stop_signal == SIGKILL ? 0 : (int64_t)KILL_GRACE_S * 1000;
}

static void stop(struct run *run, EndCause cause, const char *why, const Preemption *preemption)
{
    AUTO_BUF struct buf farewell = {0};
    if (preemption)
        warnings_add_farewell(&farewell, preemption);
    run->ended.cause = cause;
    if (run->phase == UNSTARTED) {
        finish(run);
        return;
    }
    log_job(LOG_LEVEL_DEBUG, job_id(run), "stopping%s", why);
    /* The note goes first, so that it comes before whatever the job says in reply. */
    if (has_script(run))
        run->note_writer = script_leave_note(run->launch->job, "CANCELLED", why, farewell.data);
    run->stop_signal = run->launch->job->request->batch->stop_signal;
    wind_down(run, run->note_writer > 0 ? NOTE_PATIENCE_MS : 0, stop_grace_ms(run));
}

/* Without a note, since the output may be another attempt's by now. */
static void kill_superseded(struct run *run)
{
    if (run->phase == UNSTARTED || run->phase == WORKING)
        run->ended.cause = END_CAUSE__STOPPED;
    run->is_superseded = true;
    if (run->phase == UNSTARTED)
        finish(run);
    else
        wind_down(run, 0, 0);
}

static const char *words_for(StopCause cause)
{
    if (cause == STOP_CAUSE__FOR_REQUEUE)
        return " DUE TO JOB REQUEUE";
    if (cause == STOP_CAUSE__FOR_PREEMPTION)
        return PREEMPTION_WORDS;
    if (cause == STOP_CAUSE__FOR_TIME_LIMIT)
        return " DUE TO TIME LIMIT";
    return cause == STOP_CAUSE__FOR_NODE_FAILURE ? " DUE TO NODE FAILURE" : "";
}

/* Before its start a job is given its CPUs as if they had come with its launch. */
static void move(struct run *run, const Confinement *confinement)
{
    if (!run->containment) {
        run->moved = *run->launch;
        run->moved.confinement = wire_clone(confinement);
        run->launch = &run->moved;
    } else if (containment_move(run->containment, confinement, &run->failure)) {
        log_job(LOG_LEVEL_ERROR, job_id(run), "%s", run->failure.message);
    }
}

static void put_off(struct run *run, const Orders *orders)
{
    run->first_orders.time_limit_s = orders->time_limit_s;
    run->first_orders.suspended = orders->suspended;
    if (orders->stop != STOP_CAUSE__KEEP_RUNNING)
        run->first_orders.stop = orders->stop;
    if (orders->confinement)
        move(run, orders->confinement);
}

static void hurry(struct run *run)
{
    if (run->phase != ENDING)
        return;
    run->is_hurried = true;
    wind_down(run, run->note_writer > 0 ? NOTE_PATIENCE_MS : 0, 0);
}

static bool would_be_heard(struct run *run, uint32_t number, SignalTarget target)
{
    if (target == SIGNAL_TARGET__STEPS || !run->containment)
        return run->steps.running != NULL;
    uint32_t bit = number < 32 ? UINT32_C(1) << (number - 1) : 0;
    AUTO_PROCESSES struct processes all = containment_list(run->containment, PART_WHOLE_JOB);
    for (size_t i = 0; i < all.count; i++)
        if (!(all.items[i].deaf_to & bit) &&
            (target != SIGNAL_TARGET__SCRIPT || all.items[i].pid == run->script.pid))
            return true;
    return all.count == 0 && run->script.pid; /* which has yet to reach its cgroup */
}

/* The notes come after the signals, which would reach their writers too. */
static void tell_of_preemption(struct run *run, const Orders *orders)
{
    if (!orders->preemption)
        return;
    const Job *job = run->launch->job;
    SignalTarget target = SIGNAL_TARGET__EVERY_PROCESS;
    bool is_warning = warnings_take(&run->warnings, job, orders, &target);
    if (is_warning && orders->preemption->signal) {
        run->warnings.was_heard |= would_be_heard(run, orders->preemption->signal, target);
        run_signal(run, orders->preemption->signal, target, 0);
    }
    if (is_warning && has_script(run))
        warnings_note_warning(job, orders->preemption);
    if (has_script(run))
        warnings_note_suspension(&run->warnings, job, orders);
}

void run_obey(struct run *run, const Orders *orders)
{
    steps_obey(&run->steps, orders);
    if (run->phase == WORKING && (orders->stop || orders->superseded))
        run->steps_end_for = steps_end_cause(orders->stop);
    if (run->phase == PREPARING) {
        put_off(run, orders);
        return;
    }
    if (orders->superseded && run->phase != OVER)
        kill_superseded(run);
    if (orders->at_once)
        hurry(run);
    if (run->phase != UNSTARTED && run->phase != WORKING)
        return;
    if (orders->stop != STOP_CAUSE__KEEP_RUNNING) {
        stop(run, END_CAUSE__STOPPED, words_for(orders->stop),
             orders->stop == STOP_CAUSE__FOR_PREEMPTION ? orders->preemption : NULL);
        if (orders->at_once)
            hurry(run);
        if (orders->stop == STOP_CAUSE__FOR_END && run->phase == ENDING)
            wind_down(run, 0, LEFTOVER_GRACE_MS);
        return;
    }
    int64_t limit_s = orders->time_limit_s;
    if (limit_s >= 0 && run->launch->position > 0)
        limit_s = LESSER(limit_s, DURATION_LONGEST_S) + FOLLOWER_SLACK_S;
    timetable_set_limit(&run->timetable, limit_s, clock_steady_ms());
    if (orders->confinement)
        move(run, orders->confinement);
    set_suspended(run, orders->suspended);
    if (run->phase == WORKING)
        tell_of_preemption(run, orders);
}

static void blame_prolog(struct run *run)
{
    blame_failure(run, END_CAUSE__NEVER_STARTED);
    run->ended.node_fault = run->failure.message;
    finish(run);
}

static void start_prolog(struct run *run)
{
    run->phase = PREPARING;
    run->began_ms = clock_steady_ms();
    if (prolog_start(&run->prolog, run->launch, run->node, &run->failure))
        blame_prolog(run);
}

static void reap_prolog(struct run *run)
{
    int status = 0;
    if (waitpid(run->prolog.pid, &status, WNOHANG) <= 0)
        return;
    if (prolog_finish(&run->prolog, status, &run->failure)) {
        blame_prolog(run);
        return;
    }
    /* Its time counts, so that the limit falls at the same moment on all the job's nodes. */
    run->timetable.before_ms = clock_steady_ms() - run->began_ms;
    run->phase = UNSTARTED;
    run_obey(run, &run->first_orders);
}

struct run *run_begin(const Launch *launch, AttemptId *id, const struct node *node,
                      int64_t start_ms)
{
    const Job *job = launch->job;
    const WarningSignal *warning = job->request->batch->warning;
    struct run *run = xmalloc(sizeof *run);
    *run = (struct run){
        .launch = launch,
        .node = node,
        .timetable.has_warning = warning && warning->signal,
        .timetable.warning_lead_ms = warning ? (int64_t)warning->seconds_before * 1000 : 0,
        .steps = {launch, node, &run->timetable},
        .steps_end_for = STEP_END_CAUSE__JOB_OVER,
        .freeze_at_ms = TIMETABLE_NEVER,
        .terminate_at_ms = TIMETABLE_NEVER,
        .kill_at_ms = TIMETABLE_NEVER,
        .kill_pause_ms = FIRST_KILL_PAUSE_MS,
        .ended = ENDED__INIT,
        .outcome = OUTCOME__INIT,
    };
    run->ended.id = id;
    run->ended.start_ms = start_ms;
    if (prolog_is_needed(launch))
        start_prolog(run);

    Orders orders = ORDERS__INIT;
    orders.time_limit_s = job->request->time_limit_s;
    orders.suspended = job->state == JOB_STATE__SUSPENDED;
    if (job->state == JOB_STATE__COMPLETING)
        orders.stop = STOP_CAUSE__FOR_CANCEL;
    run_obey(run, &orders);
    return run;
}

void run_note(const struct run *run, const char *note)
{
    if (run->script.pid)
        script_leave_note(run->launch->job, "NOTIFIED", "", note);
}

void run_signal(const struct run *run, uint32_t number, SignalTarget target, uint32_t step)
{
    if (target == SIGNAL_TARGET__SCRIPT && run->script.pid)
        kill(run->script.pid, (int)number);
    else if (target == SIGNAL_TARGET__EVERY_PROCESS && run->containment)
        containment_signal(run->containment, PART_WHOLE_JOB, (int)number);
    else if (target == SIGNAL_TARGET__STEPS || target == SIGNAL_TARGET__ONE_STEP)
        steps_signal(&run->steps, number, target == SIGNAL_TARGET__ONE_STEP ? &step : NULL);
}

void run_answer(struct run *run, ProtobufCBinaryData call, int connection)
{
    callers_answer(&run->steps, run->script.pid != 0, sampler_series(&run->sampler), call,
                   connection);
}

struct step_ends *run_step_ends(struct run *run)
{
    return &run->steps.ends;
}

/* The steps of a job that was stopped have their whole grace to save their work in, and so has
 * the srun that carries their output. */
static bool may_have_steps(const struct run *run)
{
    return run->steps.running || run->launch->job->placement->n_shares > 1;
}

static void script_ended(struct run *run, int status)
{
    run->script.pid = 0;
    EndCause cause = END_CAUSE__EXITED;
    if (script_failed_to_start(&run->script, &cause, &run->failure)) {
        run->ended.outcome = NULL;
        if (run->phase == WORKING)
            blame_failure(run, cause);
    } else if (WIFSIGNALED(status)) {
        run->outcome.signal = (uint32_t)WTERMSIG(status);
    } else {
        run->outcome.exit_status = (uint32_t)WEXITSTATUS(status);
    }
    /* A script that a warning has killed leaves behind the programs that are saving their work. */
    int64_t grace_left_ms = run->warnings.grace_end_ms - clock_steady_ms();
    if (run->launch->job->request->errand)
        errand_read_log(run->script.log, &run->ended);
    if (run->phase == WORKING || !may_have_steps(run))
        wind_down(run, GREATER(LEFTOVER_PATIENCE_MS, grace_left_ms), LEFTOVER_GRACE_MS);
}

/* Returns whether a child has been started to tell the job's owner that memory ran out. */
static bool measure(struct run *run)
{
    Outcome *outcome = &run->outcome;
    run->is_measured = true;
    containment_measure(run->containment, PART_SCRIPT, outcome);
    if (outcome->exit_status || outcome->signal)
        outcome->out_of_memory |= containment_step_ran_out_of_memory(run->containment);
    if (!run->ended.outcome || run->is_superseded)
        return false;
    if (outcome->out_of_memory) {
        struct buf words = {0};
        containment_explain_memory(run->containment, PART_SCRIPT, &words);
        run->ended.explanation = buf_take(&words);
        run->note_writer = script_note_out_of_memory(run->launch->job, run->ended.explanation);
    } else if (has_script(run) && run->ended.cause == END_CAUSE__EXITED && !outcome->exit_status &&
               !outcome->signal) {
        run->note_writer = script_remove_outputs(run->launch->job);
    }
    run->terminate_at_ms = TIMETABLE_NEVER;
    run->kill_at_ms = clock_steady_ms() + LEFTOVER_GRACE_MS;
    return run->note_writer > 0;
}

void run_reap(struct run *run)
{
    if (run->phase == PREPARING)
        reap_prolog(run);
    if (!run->containment)
        return;
    struct rusage usage;
    int status = 0;
    pid_t pid = 0;
    while ((pid = wait4(-1, &status, WNOHANG | __WALL, &usage)) > 0) {
        containment_reaped(run->containment, pid, &usage);
        steps_reaped(&run->steps, pid, status);
        if (pid == run->script.pid) {
            script_ended(run, status);
        } else if (pid == run->note_writer) {
            run->note_writer = 0;
            if (run->terminate_at_ms != TIMETABLE_NEVER)
                wind_down(run, 0, run->is_hurried ? 0 : stop_grace_ms(run));
        }
    }
    if (run->phase == WORKING && containment_has_failed(run->containment, &run->failure)) {
        run->ended.outcome = NULL;
        blame_failure(run, END_CAUSE__NEVER_STARTED);
        wind_down(run, 0, 0);
    }
    run->is_childless = pid < 0;
    if (run->phase == ENDING && run->is_childless && !run->steps.running &&
        containment_is_empty(run->containment, PART_WHOLE_JOB) &&
        (run->is_measured || !measure(run)))
        finish(run);
}

static int64_t keep_time_working(struct run *run, int64_t now_ms)
{
    if (now_ms >= timetable_warning_due_ms(&run->timetable)) {
        const WarningSignal *warning = run->launch->job->request->batch->warning;
        run->timetable.warned = true;
        SignalTarget target = warning->to_script ? SIGNAL_TARGET__SCRIPT : SIGNAL_TARGET__STEPS;
        run_signal(run, warning->signal,
                   warning->to_every_process ? SIGNAL_TARGET__EVERY_PROCESS : target, 0);
    }
    if (now_ms >= run->freeze_at_ms)
        freeze(run);
    if (now_ms >= timetable_limit_due_ms(&run->timetable)) {
        run->steps_end_for = STEP_END_CAUSE__STEP_TIMED_OUT;
        stop(run, END_CAUSE__TIMED_OUT, " DUE TO TIME LIMIT", NULL);
    }
    int64_t next_ms = LESSER(timetable_warning_due_ms(&run->timetable), run->freeze_at_ms);
    return LESSER(next_ms, timetable_limit_due_ms(&run->timetable));
}

static void terminate(struct run *run)
{
    if (run->stop_signal) {
        run_signal(run, run->stop_signal, SIGNAL_TARGET__EVERY_PROCESS, 0);
        if (!run->timetable.running)
            containment_freeze(run->containment, PART_WHOLE_JOB, false);
    } else {
        containment_terminate(run->containment, PART_WHOLE_JOB);
    }
    run->stop_signal = 0;
}

static int64_t keep_time_ending(struct run *run, int64_t now_ms)
{
    if (now_ms >= run->terminate_at_ms) {
        run->terminate_at_ms = TIMETABLE_NEVER;
        terminate(run);
    }
    if (now_ms >= run->kill_at_ms) {
        size_t count = containment_kill(run->containment, PART_WHOLE_JOB);
        run->kill_at_ms = now_ms + run->kill_pause_ms;
        if (run->kill_pause_ms == LONGEST_KILL_PAUSE_MS / 2)
            log_job(LOG_LEVEL_WARNING, job_id(run), "%zu processes survive SIGKILL", count);
        run->kill_pause_ms = LESSER(run->kill_pause_ms * 2, LONGEST_KILL_PAUSE_MS);
    }
    int64_t next_ms = LESSER(run->terminate_at_ms, run->kill_at_ms);
    /* No signal tells of a guest's end. */
    return run->is_childless ? LESSER(next_ms, now_ms + GUEST_CHECK_MS) : next_ms;
}

static int64_t keep_steps_time(struct run *run, int64_t now_ms)
{
    bool had_steps = run->steps.running;
    int64_t next_ms = steps_keep_time(&run->steps, now_ms);
    if (had_steps && !may_have_steps(run) && run->phase == ENDING && !run->script.pid)
        wind_down(run, LEFTOVER_PATIENCE_MS, LEFTOVER_GRACE_MS);
    return next_ms;
}

int run_keep_time(struct run *run)
{
    int64_t now_ms = clock_steady_ms();
    int64_t next_ms = TIMETABLE_NEVER;
    if (run->phase == WORKING)
        next_ms = keep_time_working(run, now_ms);
    if (run->phase == WORKING) {
        int64_t sample_ms = sampler_keep_time(&run->sampler, run->containment, now_ms);
        next_ms = LESSER(next_ms, sample_ms);
    }
    int64_t steps_next_ms = keep_steps_time(run, now_ms);
    if (run->phase == ENDING && !run->script.pid)
        run_reap(run); /* there may be no child to announce the end */
    if (run->phase == ENDING)
        next_ms = keep_time_ending(run, now_ms);
    next_ms = LESSER(next_ms, steps_next_ms);
    return next_ms == TIMETABLE_NEVER ? -1 : (int)LESSER(next_ms - now_ms, INT_MAX);
}

Ended *run_end(struct run *run)
{
    return run->phase == OVER ? &run->ended : NULL;
}
