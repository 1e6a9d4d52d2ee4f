/* How a run ends: from a stop or its script's exit, by SIGTERM and SIGKILL, to its measuring. */
#include <signal.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include "base/clock.h"
#include "base/log.h"
#include "model/limits.h"
#include "shepherd/errand.h"
#include "shepherd/run_state.h"

enum {
    NOTE_PATIENCE_MS = 5000, /* for a slow file system; a later note may be lost to SIGKILL */
    GUEST_CHECK_MS = 20,
    LONGEST_KILL_PAUSE_MS = 6400,
};

void run_finish(struct run *run)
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

void run_blame_failure(struct run *run, EndCause cause)
{
    run->ended.cause = cause;
    run->ended.explanation = run->failure.message;
}

/* SIGTERM after `patience_ms`, and SIGKILL `grace_ms` after that, unless either is due sooner. */
void run_wind_down(struct run *run, int64_t patience_ms, int64_t grace_ms)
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

static const char *words_for(StopCause reason)
{
    if (reason == STOP_CAUSE__FOR_REQUEUE)
        return " DUE TO JOB REQUEUE";
    if (reason == STOP_CAUSE__FOR_PREEMPTION)
        return PREEMPTION_WORDS;
    if (reason == STOP_CAUSE__FOR_TIME_LIMIT)
        return " DUE TO TIME LIMIT";
    return reason == STOP_CAUSE__FOR_NODE_FAILURE ? " DUE TO NODE FAILURE" : "";
}

void run_stop(struct run *run, EndCause cause, StopCause reason, const Preemption *preemption)
{
    const char *why = words_for(reason);
    AUTO_BUF struct buf farewell = {0};
    if (preemption && reason == STOP_CAUSE__FOR_PREEMPTION)
        warnings_add_farewell(&farewell, preemption);
    run->ended.cause = cause;
    if (run->phase == UNSTARTED) {
        run_finish(run);
        return;
    }
    log_job(LOG_LEVEL_DEBUG, run_job_id(run), "stopping%s", why);
    /* The note goes first, so that it comes before whatever the job says in reply. */
    if (run_has_script(run))
        run->note_writer = script_leave_note(run->launch->job, "CANCELLED", why, farewell.data);
    run->stop_signal = run->launch->job->request->batch->stop_signal;
    run_wind_down(run, run->note_writer > 0 ? NOTE_PATIENCE_MS : 0, stop_grace_ms(run));
}

/* Without a note, since the output may be another attempt's by now. */
void run_kill_superseded(struct run *run)
{
    if (run->phase == UNSTARTED || run->phase == WORKING)
        run->ended.cause = END_CAUSE__STOPPED;
    run->is_superseded = true;
    if (run->phase == UNSTARTED)
        run_finish(run);
    else
        run_wind_down(run, 0, 0);
}

void run_hurry(struct run *run)
{
    if (run->phase != ENDING)
        return;
    run->is_hurried = true;
    run_wind_down(run, run->note_writer > 0 ? NOTE_PATIENCE_MS : 0, 0);
}

/* The steps of a job that was stopped have their whole grace to save their work in, and so has
 * the srun that carries their output. */
bool run_may_have_steps(const struct run *run)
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
            run_blame_failure(run, cause);
    } else if (WIFSIGNALED(status)) {
        run->outcome.signal = (uint32_t)WTERMSIG(status);
    } else {
        run->outcome.exit_status = (uint32_t)WEXITSTATUS(status);
    }
    /* A script that a warning has killed leaves behind the programs that are saving their work. */
    int64_t grace_left_ms = run->warnings.grace_end_ms - clock_steady_ms();
    if (run->launch->job->request->errand)
        errand_read_log(run->script.log, &run->ended, &run->arena);
    if (run->phase == WORKING || !run_may_have_steps(run))
        run_wind_down(run, GREATER(LEFTOVER_PATIENCE_MS, grace_left_ms), LEFTOVER_GRACE_MS);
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
        AUTO_BUF struct buf words = {0};
        containment_explain_memory(run->containment, PART_SCRIPT, &words);
        run->ended.explanation = arena_strdup(&run->arena, words.data);
        run->note_writer = script_note_out_of_memory(run->launch->job, run->ended.explanation);
    } else if (run_has_script(run) && run->ended.cause == END_CAUSE__EXITED &&
               !outcome->exit_status && !outcome->signal) {
        run->note_writer = script_remove_outputs(run->launch->job);
    }
    run->terminate_at_ms = TIMETABLE_NEVER;
    run->kill_at_ms = clock_steady_ms() + LEFTOVER_GRACE_MS;
    return run->note_writer > 0;
}

void run_reap(struct run *run)
{
    if (run->phase == PREPARING)
        run_reap_prolog(run);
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
                run_wind_down(run, 0, run->is_hurried ? 0 : stop_grace_ms(run));
        }
    }
    if (run->phase == WORKING && containment_has_failed(run->containment, &run->failure)) {
        run->ended.outcome = NULL;
        run_blame_failure(run, END_CAUSE__NEVER_STARTED);
        run_wind_down(run, 0, 0);
    }
    run->is_childless = pid < 0;
    if (run->phase == ENDING && run->is_childless && !run->steps.running &&
        containment_is_empty(run->containment, PART_WHOLE_JOB) &&
        (run->is_measured || !measure(run)))
        run_finish(run);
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

int64_t run_keep_time_ending(struct run *run, int64_t now_ms)
{
    if (now_ms >= run->terminate_at_ms) {
        run->terminate_at_ms = TIMETABLE_NEVER;
        terminate(run);
    }
    if (now_ms >= run->kill_at_ms) {
        size_t count = containment_kill(run->containment, PART_WHOLE_JOB);
        run->kill_at_ms = now_ms + run->kill_pause_ms;
        if (run->kill_pause_ms == LONGEST_KILL_PAUSE_MS / 2)
            log_job(LOG_LEVEL_WARNING, run_job_id(run), "%zu processes survive SIGKILL", count);
        run->kill_pause_ms = LESSER(run->kill_pause_ms * 2, LONGEST_KILL_PAUSE_MS);
    }
    int64_t next_ms = LESSER(run->terminate_at_ms, run->kill_at_ms);
    /* No signal tells of a guest's end. */
    return run->is_childless ? LESSER(next_ms, now_ms + GUEST_CHECK_MS) : next_ms;
}
