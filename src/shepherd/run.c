/* The calls of run.h that begin a run and keep its time. */
#include <limits.h>
#include <signal.h>
#include <sys/wait.h>

#include "base/alloc.h"
#include "base/clock.h"
#include "base/io.h"
#include "base/log.h"
#include "model/job.h"
#include "shepherd/callers.h"
#include "shepherd/run_state.h"

uint64_t run_job_id(const struct run *run)
{
    return run->launch->job->id;
}

bool run_has_script(const struct run *run)
{
    return job_has_script_at(run->launch->job, run->launch->position);
}

void run_start(struct run *run)
{
    timetable_set_running(&run->timetable, true, clock_steady_ms());
    if (containment_create(run->launch, run->node, run->tmp_folder, &run->containment,
                           &run->failure) ||
        (run_has_script(run) && script_start(&run->script, run->launch, run->ended.id, run->node,
                                             run->containment, &run->failure))) {
        run_blame_failure(run, END_CAUSE__NEVER_STARTED);
        run_finish(run);
        return;
    }
    run->phase = WORKING;
    sampler_begin(&run->sampler, clock_steady_ms());
    run->steps.containment = run->containment;
    run->ended.outcome = &run->outcome;
    if (run_has_script(run))
        log_job(LOG_LEVEL_DEBUG, run_job_id(run), "the script is pid %d", (int)run->script.pid);
}

static void blame_prolog(struct run *run)
{
    run_blame_failure(run, END_CAUSE__NEVER_STARTED);
    run->ended.node_fault = run->failure.message;
    run_finish(run);
}

static void start_prolog(struct run *run)
{
    run->phase = PREPARING;
    run->prolog_began_ms = clock_steady_ms();
    if (prolog_start(&run->prolog, run->launch, run->node, &run->failure))
        blame_prolog(run);
}

void run_reap_prolog(struct run *run)
{
    int status = 0;
    if (waitpid(run->prolog.pid, &status, WNOHANG) <= 0)
        return;
    if (prolog_finish(&run->prolog, status, &run->failure)) {
        blame_prolog(run);
        return;
    }
    /* Its time counts, so that the limit falls at the same moment on all the job's nodes. */
    run->timetable.before_ms = clock_steady_ms() - run->prolog_began_ms;
    run->phase = UNSTARTED;
    run_obey(run, &run->first_orders);
}

struct run *run_begin(const Launch *launch, AttemptId *id, const struct node *node,
                      struct tmp_folder *tmp_folder, int64_t start_ms)
{
    const Job *job = launch->job;
    const WarningSignal *warning = job->request->batch->warning;
    struct run *run = xmalloc(sizeof *run);
    *run = (struct run){
        .launch = launch,
        .node = node,
        .tmp_folder = tmp_folder,
        .script = {.complaints = -1, .log = -1},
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
    run_obey(run, &orders); /* which starts it, or is put off until the prolog is over */
    return run;
}

void run_free(struct run *run)
{
    io_close(&run->script.complaints);
    io_close(&run->script.log);
    steps_free(&run->steps);
    arena_free(&run->arena);
    free(run);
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

static int64_t keep_time_working(struct run *run, int64_t now_ms)
{
    if (now_ms >= timetable_warning_due_ms(&run->timetable)) {
        const WarningSignal *warning = run->launch->job->request->batch->warning;
        run->timetable.warned = true;
        run_signal(run, warning->signal, warning_target(warning), 0);
    }
    if (now_ms >= run->freeze_at_ms)
        run_freeze(run);
    if (now_ms >= timetable_limit_due_ms(&run->timetable)) {
        run->steps_end_for = STEP_END_CAUSE__STEP_TIMED_OUT;
        run_stop(run, END_CAUSE__TIMED_OUT, STOP_CAUSE__FOR_TIME_LIMIT, NULL);
    }
    int64_t next_ms = LESSER(timetable_warning_due_ms(&run->timetable), run->freeze_at_ms);
    return LESSER(next_ms, timetable_limit_due_ms(&run->timetable));
}

static int64_t keep_steps_time(struct run *run, int64_t now_ms)
{
    bool had_steps = run->steps.running;
    int64_t next_ms = steps_keep_time(&run->steps, now_ms);
    if (had_steps && !run_may_have_steps(run) && run->phase == ENDING && !run->script.pid)
        run_wind_down(run, LEFTOVER_PATIENCE_MS, LEFTOVER_GRACE_MS);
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
        next_ms = run_keep_time_ending(run, now_ms);
    next_ms = LESSER(next_ms, steps_next_ms);
    return next_ms == TIMETABLE_NEVER ? -1 : (int)LESSER(next_ms - now_ms, INT_MAX);
}

Ended *run_end(struct run *run)
{
    return run->phase == OVER ? &run->ended : NULL;
}
